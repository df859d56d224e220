"""A thesaurus typed in a spreadsheet: a header, and then a concept a row."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lattice_ie.errors import GrammarError
from lattice_ie.files import read_text
from lattice_ie.formats.thesaurus import Entry, Label

_HEADINGS = {
    "id": "id|code|uri",
    "label": "label|preflabel|term|descriptor|concept|name",
    "parent": "parents?(id|label)?|broader(term)?",
    "synonyms": r"(synonyms?|altlabels?)\d*",
}
_HEADER_WITHIN = 20
_BETWEEN_ITEMS = re.compile(r"[;|\n]")
_COMMA = re.compile(r",(?!\d)")

Row = dict[str, list[str]]
"""The filled cells under each kind of heading."""


def is_thesaurus_table(path: Path) -> bool:
    """A grammar's table is none, whatever words it lists and whatever columns it adds."""
    lines = read_text(path).split("\n", _HEADER_WITHIN)
    if not (header := _header(lines)):
        return False
    return "words" not in lines[header[0]].lower() and not any(
        "\t" in line.strip() for line in lines[: header[0]]
    )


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


def _header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """Its index, its delimiter, and the kind of each column."""
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in "\t,;":
            kinds = [_kind(heading) for heading in line.split(delimiter)]
            if {"label", "id"} & {*kinds} and {"parent", "synonyms"} & {*kinds}:
                return index, delimiter, kinds
    return None


def _kind(heading: str) -> str:
    bare = re.sub(r"[\W_]", "", heading.lower())
    return next((kind for kind, names in _HEADINGS.items() if re.fullmatch(names, bare)), "")


def _rows(path: Path) -> Iterator[tuple[str, Row]]:
    lines = read_text(path).split("\n")
    if not (header := _header(lines)):
        raise GrammarError(
            f"{path}: is neither SKOS (.ttl, .rdf, .nt, .jsonld) nor a table with the header "
            "label<TAB>parent<TAB>synonyms."
        )
    index, delimiter, kinds = header
    body = io.StringIO("\n".join(lines[index + 1 :]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    source, is_empty = f"{path}: line {index + 2}", True
    try:
        for written in reader:
            cells = [re.sub(r"[^\S\n]+", " ", cell).strip() for cell in written]
            if any(cells) and not cells[0].startswith("# ") and list(map(_kind, cells)) != kinds:
                if any(cells[len(kinds) :]):
                    raise GrammarError(f"{source}: has more cells than the header. Join synonyms with |.")
                row: Row = defaultdict(list)
                for kind, cell in zip(kinds, cells, strict=False):
                    row[kind] += [cell] if cell else []
                is_empty = False
                yield source, row
            source = f"{path}: line {index + 2 + reader.line_num}"
    except csv.Error as error:
        raise GrammarError(f"{source}: has a badly quoted cell ({error}).") from None
    if is_empty:
        raise GrammarError(f"{path}: has no concepts.")
