"""A thesaurus from its files: compiled once for each content and language, and kept in the cache."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from lattice_ie.bundle import DAMAGE, read_bundle, write_bundle
from lattice_ie.cache import cached
from lattice_ie.errors import CacheError, GrammarError
from lattice_ie.formats.thesaurus import Concept, hierarchy, usual_language
from lattice_ie.formats.thesaurus_skos import SYNTAXES, read_skos
from lattice_ie.formats.thesaurus_table import add_tables, is_thesaurus_table
from lattice_ie.grammar.compiled import Grammar, grammar_from
from lattice_ie.grammar.thesaurus.building import build_grammar
from lattice_ie.text.spoken import language_code

_VERSION = 2
"""Raise it whenever the same files would compile to something else."""


class CompiledThesaurus(NamedTuple):
    grammar: Grammar
    """Its types are the concepts, in order."""
    concepts: list[Concept]
    is_hint: list[bool]
    """By rule."""


def is_thesaurus(path: Path) -> bool:
    return _is_skos(path) or is_thesaurus_table(path)


def compiled_thesaurus(paths: list[Path], language: str | None) -> CompiledThesaurus:
    if not paths:
        raise GrammarError("A thesaurus needs at least one file.")
    recipe = hashlib.sha256(repr((language, [path.suffix for path in paths])).encode())
    for path in paths:
        if not path.is_file():
            raise GrammarError(f"{path}: no such thesaurus file.")
    for path in paths[1:]:
        recipe.update(hashlib.sha256(path.read_bytes()).digest())

    def write(file: BinaryIO) -> None:
        grammar, *tree = _compile(paths, language)
        write_bundle(file, _VERSION, grammar.members() | {"tree.json": msgspec.json.encode(tree)})

    for anew in (False, True):
        with suppress(CacheError, *DAMAGE):
            kept = cached(paths[0], f"{recipe.hexdigest()[:32]}.thesaurus{_VERSION}", write, anew=anew)
            members = read_bundle(kept, _VERSION)
            tree = msgspec.json.decode(members["tree.json"], type=tuple[list[Concept], list[bool]])
            return CompiledThesaurus(grammar_from(members), *tree)
    return _compile(paths, language)


def _is_skos(path: Path) -> bool:
    return path.suffix.lower() in SYNTAXES


def _compile(paths: list[Path], language: str | None) -> CompiledThesaurus:
    graphs = list(filter(_is_skos, paths))
    entries = read_skos(graphs) if graphs else {}
    add_tables([path for path in paths if path not in graphs], entries)
    language = language or usual_language(entries)
    concepts, labels = hierarchy(entries, language)
    grammar, is_hint = build_grammar(concepts, labels, language_code(language))
    return CompiledThesaurus(grammar, concepts, is_hint)
