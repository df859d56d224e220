"""A grammar from whatever the user has: a compiled file, a Python module, a FAR or FST, a TSV or a thesaurus.

A source is compiled each time it is loaded. Only a thesaurus is cached, and by its content.
"""

import functools
import os
import sys
import traceback
import types
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from lattice_ie.errors import GrammarError, LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.kaldi_binary import MAGIC
from lattice_ie.formats.symbols import read_symbols
from lattice_ie.grammar.compiled import Grammar, read_compiled
from lattice_ie.grammar.patterns import Rule, as_pattern, from_fst, phrases
from lattice_ie.grammar.tables import read_table
from lattice_ie.text.spoken import language_code

GrammarSource = Grammar | PathLike | Iterable[Rule]
Labels = Literal["bytes", "words"]

_BUILT_IN = Path(__file__).parent / "built_in"
_LONGEST_ENTRY = 10_000
_ENTITY_TYPES = {"pers", "org", "gsp", "loc", "fac", "prod"}
_read_once = functools.cache(read_compiled)
_FAR_MAGICS = [number.to_bytes(4, "little") for number in (2125656924, 5656924)]


def load_grammar(
    source: GrammarSource,
    *,
    words: PathLike | None = None,
    labels: Labels | None = None,
    language: str | None = None,
) -> Grammar:
    """Read or compile a grammar. `words` and `labels` say how to read an FST that has no symbol table.

    `language` chooses among the labels of a thesaurus.
    """
    if isinstance(source, Grammar):
        return source
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if not path.exists() and str(source) in _built_in_files():
            return built_in_grammar(str(source))
        if not path.is_file():
            raise GrammarError(f"{path}: no such grammar file.")
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"PK\3\4":
            return read_compiled(path)
        if magic in (MAGIC, *_FAR_MAGICS):
            from lattice_ie.grammar.foreign import read_fst_rules

            source = read_fst_rules(path, None if words is None else read_symbols(Path(words)), labels)
        elif path.suffix == ".py":
            source = _module_rules(path)
        else:
            from lattice_ie.grammar.thesaurus.loading import compiled_thesaurus, is_thesaurus

            if is_thesaurus(path):
                return compiled_thesaurus([path], language).grammar
            source = _table_rules(path)
    from lattice_ie.grammar.builder import compile_rules

    try:
        return compile_rules(source)
    except RecursionError:
        raise GrammarError("A pattern is nested hundreds deep. Use one_of, repeat or a phrase.") from None


def built_in_grammar(language: str) -> Grammar:
    available, code = _built_in_files(), language_code(language)
    if code not in available:
        raise GrammarError(
            f"There is no built-in grammar for the language {language!r}, only for "
            f"{', '.join(sorted(available))}. Pass your own with --grammar."
        )
    return _read_once(available[code])


def _built_in_files() -> dict[str, Path]:
    return {path.stem: path for path in _BUILT_IN.glob("*.grammar")}


def _table_rules(path: Path) -> list[Rule]:
    """One rule for each type; but words that an earlier line gave another type go into a later rule."""
    rows = read_table(path, ("type", "words", "value"), required=2)
    kinds, listed, values = map(set, zip(*rows, strict=True))
    if len(longest := max(listed, key=len)) > _LONGEST_ENTRY:
        raise GrammarError(f"{path}: the entry {longest[:40]!r}... has over {_LONGEST_ENTRY:,} characters.")
    for place, cells in (("second", listed), ("third", values)):
        if cells <= _ENTITY_TYPES and not kinds <= _ENTITY_TYPES:
            raise GrammarError(
                f"{path}: has its types in the {place} column. Put them first, or add a header."
            )
    types_of: dict[str, dict[str, int]] = {}
    entries: dict[tuple[int, str], list[tuple[str, str]]] = {}
    spellings = {kind: kind for kind in kinds & _ENTITY_TYPES}
    for written, words, value in rows:
        kind = spellings.setdefault(written.casefold(), written)
        ranks = types_of.setdefault(words.casefold(), {})
        entries.setdefault((ranks.setdefault(kind, len(ranks)), kind), []).append((words, value or words))
    return [Rule(key[1], phrases(entries[key])) for key in sorted(entries, key=lambda key: key[0])]


def _module_rules(path: Path) -> Iterable[Rule]:
    """Run the file as a member of a throw-away package, so that it can import its neighbours afresh."""
    package = types.ModuleType(f"_grammar_{os.urandom(8).hex()}")
    package.__path__ = [str(path.absolute().parent)]
    sys.modules[package.__name__] = package
    # Python would trust a cached file that was edited within the same second.
    wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    names: dict[str, Any] = {
        "__file__": str(path.absolute()),
        "__package__": package.__name__,
        "__name__": package.__name__,
    }
    try:
        exec(compile(path.read_bytes(), names["__file__"], "exec"), names)
    except Exception as error:
        own = [
            f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(package.__path__[0])
        ]
        where = f"{own[-1].filename}: line {own[-1].lineno}" if own else path
        kind = "" if isinstance(error, LatticeIEError) else f"{type(error).__name__}: "
        is_neighbour = isinstance(error, ModuleNotFoundError) and path.with_name(f"{error.name}.py").exists()
        hint = ". Import a neighbour as `from .name import ...`." if is_neighbour else ""
        raise GrammarError(f"{where}: {kind}{error}{hint}") from error
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        for name in [name for name in sys.modules if name.startswith(package.__name__)]:
            del sys.modules[name]
    rules = names.get("RULES")
    if isinstance(rules, Mapping):
        return [
            Rule(kind, from_fst(each) if hasattr(each, "arcs") else as_pattern(each))
            for kind, each in rules.items()
        ]
    if not isinstance(rules, list | tuple):
        raise GrammarError(
            f"{path}: must define RULES, as a list of Rule or as a dict from type to pattern or FST."
        )
    return rules
