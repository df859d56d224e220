"""Tables as people type them and spreadsheets save them. docs/tables.md says what is accepted."""

import csv
import functools
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import read_packed_text

SEPARATORS = "\t,;|"
COMMENT = re.compile(r" *#+(\s|$)")
"""A topic may be called `#metoo` and a word `#0`, so a comment has a space after its signs."""

_HEADER_WITHIN = 20
_WRAPPING = re.compile(r'\A\s*(```\w*|"?sep=."?)[ \t]*$', re.MULTILINE)
_QUOTED_CELL = re.compile(r'(?<![^\t\n]) *"(?:[^"\t]|"")*+" *(?![^\t\n])')
_LONGEST_CELL = 2**31 - 1


class TableHeader(NamedTuple):
    at: int
    """The index of its line."""
    separator: str
    names: list[str]
    """As they are written."""


def typed_text(path: Path) -> str:
    """Without Excel's `sep=` line or a Markdown fence. Lines keep their numbers."""
    text = read_packed_text(path).replace("\xa0", " ")
    if "\0" in text[:100]:
        raise LatticeIEError(f"{path}: is not UTF-8 text. Save the file as UTF-8.")
    if found := _WRAPPING.match(text):
        text = text.replace(found[1], "", 1)
        return text.rstrip().removesuffix("```") if found[1].startswith("`") else text
    return text


def tidy(cell: str) -> str:
    """A name must not change with the editor that saved it. Ids from other files are left as they are."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


@functools.lru_cache(1024)
def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip(' \t"#:').lower())


def decimal_point(number: str) -> str:
    """Many locales save a decimal comma. But 1,200 could be either that or thousands, so it stays."""
    return number if re.fullmatch(r"[1-9]\d{0,2},\d{3}", number) else number.replace(",", ".")


def is_named_table(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))


def find_header(
    lines: list[str], is_header: Callable[[list[str]], bool], separators: str = SEPARATORS
) -> TableHeader | None:
    """The first line near the top whose column names are those of a header."""
    filled = ((at, line) for at, line in enumerate(lines) if line.strip(SEPARATORS + " "))
    for at, line in islice(filled, _HEADER_WITHIN):
        # A line with no separator is one column, as it would be between tabs.
        for separator in [each for each in separators if each in line] or "\t":
            names = line_cells(line, separator)
            if is_header(list(map(column_name, names))):
                return TableHeader(at, separator, names)
    return None


def line_cells(line: str, separator: str) -> list[str]:
    """Of a line that may be no row at all."""
    return _trimmed(_parsed([line], separator))


def cell_rows(
    path: Path, lines: list[str], separator: str, start: int = 0, *, is_prose: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row from `start` with the number of its line, and without the empty cells at its end.

    Blank rows are left out. In prose a quotation mark may open a cell and yet be text.
    """
    has_quoting = not is_prose or separator != "\t" or _QUOTED_CELL.search("\n".join(lines[start:]))
    numbered = enumerate(islice(lines, start, None), start + 1)
    for number, line in numbered:
        if has_quoting and '"' in line and not COMMENT.match(line):
            try:
                cells = _trimmed(_quoted_row(line, numbered, separator, is_prose))
            except csv.Error:
                raise LatticeIEError(
                    f"{path}: line {number} has a cell that opens with a quote and does not close with one. "
                    "Put the whole cell in quotes and double those inside it."
                ) from None
        else:
            cells = _trimmed(line.split(separator))
        if cells:
            yield number, cells


def is_comment(cells: list[str]) -> bool:
    return COMMENT.match(cells[0]) is not None


def rows_under(
    path: Path, lines: list[str], header: TableHeader, *, is_prose: bool = False, may_overflow: bool = False
) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Each row's headings with their cells. A heading may come twice, and the header again."""
    names = list(map(column_name, header.names))
    has_comments = names[0] not in ("text", "title")
    for number, cells in cell_rows(path, lines, header.separator, header.at + 1, is_prose=is_prose):
        is_header = cells[0].lower() == header.names[0].lower() and list(map(column_name, cells)) == names
        if is_header or (has_comments and is_comment(cells)):
            continue
        extra = len(cells) - len(names)
        if extra > 0 and not may_overflow:
            raise LatticeIEError(
                f"{path}: line {number} has more cells than the header. "
                f"Name every column, and quote a cell that holds {header.separator!r}."
            )
        yield number, list(zip(header.names + [""] * extra, cells + [""] * -extra, strict=True))


def _quoted_row(line: str, rest: Iterator[tuple[int, str]], separator: str, is_prose: bool) -> list[str]:
    taken = [f"{line}\n"]

    def source() -> Iterator[str]:
        yield taken[0]
        for _, later in rest:
            taken.append(f"{later}\n")
            yield taken[-1]

    cells = _parsed(source(), separator)
    # A stray quote would swallow the rows after it.
    if not is_prose or any("\n" in cell for cell in cells):
        padding = re.compile(rf'" +(?=[{separator}\n])')
        _parsed([padding.sub('"', each) for each in taken], separator, is_strict=True)
    return cells


def _parsed(lines: list[str] | Iterator[str], separator: str, is_strict: bool = False) -> list[str]:
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=is_strict))
    finally:
        csv.field_size_limit(limit)


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
