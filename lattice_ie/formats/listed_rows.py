"""Tables whose columns have a known order, so that they need no header."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.cells import (
    COMMENT,
    SEPARATORS,
    TableHeader,
    cell_rows,
    column_name,
    find_header,
    is_comment,
    line_cells,
    rows_under,
)

Rows = Iterator[tuple[int, list[str]]]


class Layout(NamedTuple):
    form: str
    """A row, for messages."""
    columns: tuple[str, ...]
    required: int
    """The first so many columns must be filled."""
    synonyms: Mapping[str, str] = {}
    is_numeric: bool = False
    """Every row has a digit, and spaces may part its cells."""
    is_prose: bool = False


def listed_rows(path: Path, text: str, layout: Layout) -> Rows:
    """Each row's line number and a cell for each column. A header may reorder the columns and add others."""
    lines, width = text.split("\n"), len(layout.columns)

    def is_header(names: list[str]) -> bool:
        """It takes two names, since one may be an ordinary word of the list."""
        known = {layout.synonyms.get(name, name) for name in names} & {*layout.columns}
        return len(known) >= (layout.required if layout.is_numeric else 2)

    header = find_header(
        ["" if COMMENT.match(line) else line for line in lines],
        is_header,
        SEPARATORS + " " * layout.is_numeric,
    )
    rows = list(_named(path, lines, header, layout) if header else _bare(path, lines, layout))
    # Where one cell is enough, a title is told by the empty row under it and the fuller rows below.
    is_titled = len(rows) > 2 and len(rows[0][1]) == 1 and not lines[rows[0][0]].strip(SEPARATORS + " ")
    is_titled = is_titled and all(len(cells) > 1 for _, cells in rows[1:])
    for at, (number, cells) in enumerate(rows):
        cells += [""] * (width - len(cells))
        if len(cells) > width or not all(cells[: layout.required]) or is_titled:
            mend = " With more columns it needs a header." if len(cells) > width else ""
            mend = mend or ("" if at or header else " A title needs a header under it, or `# ` before it.")
            raise LatticeIEError(
                f"{path}: line {number} is not {layout.form}: {lines[number - 1][:80]!r}.{mend}"
            )
        yield number, cells


def _named(path: Path, lines: list[str], header: TableHeader, layout: Layout) -> Rows:
    above = line_cells(lines[header.at - 1], header.separator) if header.at else []
    if len(above) >= max(2, layout.required) and all(above) and not is_comment(above):
        raise LatticeIEError(
            f"{path}: line {header.at + 1} is a header with a row above it. "
            "Put the header first, or an empty row between it and a title."
        )
    names = list(map(column_name, header.names))
    # A column under its own name wins over a synonym.
    places = {layout.synonyms.get(name): at for at, name in reversed(list(enumerate(names)))}
    places |= {name: at for at, name in enumerate(names)}
    for name in layout.columns[: layout.required]:
        if name not in places:
            raise LatticeIEError(f'{path}: line {header.at + 1} is a header with no column named "{name}".')
    if header.separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    for number, row in rows_under(path, lines, header, is_prose=layout.is_prose):
        yield number, [row[places[name]][1] if name in places else "" for name in layout.columns]


def _bare(path: Path, lines: list[str], layout: Layout) -> Rows:
    is_above = layout.is_numeric
    for number, cells in cell_rows(path, lines, _separator(path, lines, layout), is_prose=layout.is_prose):
        is_above = is_above and (is_comment(cells) or not re.search(r"\d", lines[number - 1]))
        if not is_above and not is_comment(cells):
            is_spaced = layout.is_numeric and len(cells) < layout.required
            yield number, " ".join(cells).split() if is_spaced else cells


def _separator(path: Path, lines: list[str], layout: Layout) -> str:
    """Tabs, unless there are none and another sign parts the rows as it would not part a name."""
    rows = [line for line in lines if line.strip() and not COMMENT.match(line)]
    if any("\t" in row for row in rows):
        return "\t"
    is_csv = ".csv" in map(str.lower, path.suffixes)
    is_sure = layout.is_numeric or (is_csv and layout.required > 1)
    for separator in ";,|":
        parted = [row for row in rows if separator in row]
        # Most rows will do, since a title has none. In a typed CSV, so does a row with no second cell.
        is_usual = 2 * len(parted) > len(rows) or (is_csv and layout.required == 1)
        tight = re.compile(rf"[{separator}](?! |\d{{3}})")
        if is_usual and (is_sure or any(tight.search(re.sub('"[^"]*"', "_", row)) for row in parted)):
            return separator
    return "\t"
