"""A thesaurus typed in a spreadsheet: a header, and then a concept a row."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lattice_ie.errors import GrammarError
from lattice_ie.formats.cells import TableHeader, find_header, rows_under, tidy, typed_text
from lattice_ie.formats.thesaurus import Entry, Label

_HEADINGS = {
    "id": "id|code|uri",
    "label": "label|preflabel|term|descriptor|concept|name",
    "parent": "parents?(id|label)?|broader(term)?",
    "synonyms": r"(synonyms?|altlabels?)\d*",
}
_BETWEEN_ITEMS = re.compile(r"[;|\n]")
_COMMA = re.compile(r",(?!\d)")

Row = dict[str, list[str]]
"""The filled cells under each kind of heading."""


def is_thesaurus_table(path: Path) -> bool:
    """A grammar's table is none, whatever words it lists and whatever columns it adds."""
    lines = typed_text(path).split("\n")
    if not (header := _header(lines)):
        return False
    is_under_a_row = header.at and "\t" in lines[header.at - 1].strip()
    return "words" not in lines[header.at].lower() and not is_under_a_row


def add_tables(paths: list[Path], entries: dict[str, Entry]) -> None:
    """A row with the id of an earlier concept adds to it. A parent is an id, or a label that only one has."""
    parents: list[tuple[Entry, str]] = []
    for path in paths:
        for source, row in _rows(path):
            name, label = " ".join(row["id"] or row["label"]), " ".join(row["label"])
            if not label and name not in entries:
                raise GrammarError(f"{source}: has no label.")
            entry = entries.setdefault(name, Entry(source))
            if label:
                known = [each.text for each in entry.labels if each.is_preferred and not each.tag]
                if known and label not in known:
                    raise GrammarError(f"{source}: the id {name!r} is already that of {known[0]!r}.")
                entry.labels.append(Label(label, is_preferred=True))
            entry.labels += [Label(text) for cell in row["synonyms"] for text in _items(cell)]
            parents += [(entry, cell) for cell in row["parent"]]
    if not parents:
        return
    named = defaultdict[str, set[str]](set)
    for name, entry in entries.items():
        for text in (name, *(each.text for each in entry.labels if each.is_preferred)):
            named[text.casefold()].add(name)
    for entry, cell in parents:
        for parent in [cell] if cell.casefold() in named else _items(cell):
            first, *others = [parent] if parent in entries else sorted(named.get(parent.casefold(), [parent]))
            if others:
                raise GrammarError(
                    f"{entry.source}: the parent {parent!r} may be {first!r} or {others[0]!r}. Give its id."
                )
            entry.parents.append(first)


def _items(cell: str) -> list[str]:
    """Commas part them only where nothing else does, since a label may hold one."""
    separator = _BETWEEN_ITEMS if _BETWEEN_ITEMS.search(cell) else _COMMA
    return [item.strip() for item in separator.split(cell) if item.strip()]


def _header(lines: list[str]) -> TableHeader | None:
    def is_header(names: list[str]) -> bool:
        kinds = set(map(_kind, names))
        return bool({"label", "id"} & kinds and {"parent", "synonyms"} & kinds)

    return find_header(lines, is_header)


def _kind(heading: str) -> str:
    bare = re.sub(r"[\W_]", "", heading.lower())
    return next((kind for kind, names in _HEADINGS.items() if re.fullmatch(names, bare)), "")


def _rows(path: Path) -> Iterator[tuple[str, Row]]:
    lines = typed_text(path).split("\n")
    if not (header := _header(lines)):
        raise GrammarError(
            f"{path}: is neither SKOS (.ttl, .rdf, .nt, .jsonld) nor a table with the header "
            "label<TAB>parent<TAB>synonyms."
        )
    kinds, is_empty = list(map(_kind, header.names)), True
    for number, cells in rows_under(path, lines, header):
        row: Row = defaultdict(list)
        for kind, (_, cell) in zip(kinds, cells, strict=True):
            row[kind] += ["\n".join(map(tidy, cell.split("\n")))] if cell else []
        is_empty = False
        yield f"{path}: line {number}", row
    if is_empty:
        raise GrammarError(f"{path}: has no concepts.")
