"""SKOS and SKOS-XL, in the usual RDF syntaxes. The parser fetches nothing."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lattice_ie.errors import GrammarError
from lattice_ie.files import read_text
from lattice_ie.formats.thesaurus import Entry, Label

SYNTAXES = {
    **dict.fromkeys([".ttl", ".n3", ".nt"], "ttl"),
    **dict.fromkeys([".rdf", ".xml", ".owl", ".skos"], "rdf"),
    **dict.fromkeys([".jsonld", ".json"], "jsonld"),
}
"""By a file's extension."""
_SKOS, _XL = "http://www.w3.org/2004/02/skos/core#", "http://www.w3.org/2008/05/skos-xl#"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_RETIRED, _DEPRECATED = (
    "http://cv.iptc.org/newscodes/ikos/retired",
    "http://www.w3.org/2002/07/owl#deprecated",
)
_LABELS = {space + name for space in (_SKOS, _XL) for name in ("prefLabel", "altLabel", "hiddenLabel")}
_NO_CONCEPTS = {_SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")}
_USED = {*_LABELS, _TYPE, _RETIRED, _DEPRECATED, _SKOS + "broader", _SKOS + "narrower", _XL + "literalForm"}
_BASE = "thesaurus:/"  # For relative ids, which must not depend on where the file lies.


def read_skos(paths: list[Path]) -> dict[str, Entry]:
    """The files are one graph, so one may hold the translations of another."""
    entries: dict[str, Entry] = {}
    types, wordings = defaultdict[str, set[str]](set), dict[str, Any]()
    labels, links = list[tuple[str, str, Any]](), list[tuple[str, str]]()
    for path in paths:
        for subject, predicate, value in _statements(path):
            entry = entries.get(subject) or entries.setdefault(subject, Entry(str(path)))
            if predicate in _LABELS:
                labels.append((subject, predicate, value))
            elif predicate == _TYPE:
                types[subject].add(value.value)
            elif predicate == _XL + "literalForm":
                wordings[subject] = value
            elif predicate == _SKOS + "broader":
                links.append((subject, _name(value)))
            elif predicate == _SKOS + "narrower":
                links.append((_name(value), subject))
            elif predicate == _RETIRED or value.value in ("true", "1"):
                entry.is_retired = True
    for subject, predicate, value in labels:
        literal = wordings.get(_name(value)) if predicate.startswith(_XL) else value
        if literal is not None and hasattr(literal, "language") and (text := " ".join(literal.value.split())):
            entries[subject].labels.append(Label(text, literal.language or "", "pref" in predicate))
    linked = {name for link in links for name in link}
    concepts = {
        name: entry
        for name, entry in entries.items()
        if not types[name] & _NO_CONCEPTS
        and (_SKOS + "Concept" in types[name] or (entry.labels and (name in linked or not types[name])))
    }
    for child, parent in links:
        if child in concepts and not types[parent] & _NO_CONCEPTS:
            concepts[child].parents.append(parent)
    if not concepts:
        raise GrammarError(f"{paths[0]}: has no SKOS concepts.")
    return concepts


def _statements(path: Path) -> Iterator[tuple[str, str, Any]]:
    import pyoxigraph

    syntax = pyoxigraph.RdfFormat.from_extension(SYNTAXES[path.suffix.lower()])
    try:
        for quad in pyoxigraph.parse(read_text(path), syntax, base_iri=_BASE, rename_blank_nodes=True):
            if (predicate := quad.predicate.value) in _USED:
                yield _name(quad.subject), predicate, quad.object
    except (SyntaxError, ValueError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        hint = " Nothing is fetched: put the @context in the file." if "remote context" in str(cause) else ""
        raise GrammarError(f"{path}: cannot be read as {syntax}: {cause}.{hint}") from None


def _name(node: Any) -> str:
    return str(getattr(node, "value", node)).removeprefix(_BASE)
