"""Rows whose values have names: JSON objects, or a table with a header."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.cells import (
    SEPARATORS,
    TableHeader,
    column_name,
    find_header,
    is_comment,
    is_named_table,
    line_cells,
    rows_under,
)

Rows = list[tuple[int, list[tuple[str, object]]]]
"""Each row's line number, and its names with their values. A name may come twice."""


def named_rows(
    path: Path, text: str, is_key: Callable[[str], bool], is_all_text: bool = False
) -> Rows | None:
    """None if the text is not JSON, and no line near its top has a column that `is_key`.

    If the other columns are all text, a row whose key comes first may have more cells than the header.
    """
    if is_json(text):
        return _json_rows(path, text)
    lines = text.split("\n")
    if (header := _header(path, lines, is_key)) is None:
        return None
    may_overflow = is_all_text and is_key(column_name(header.names[0]))
    rows = rows_under(path, lines, header, is_prose=True, may_overflow=may_overflow)
    return [(number, list(row)) for number, row in rows]


def _header(path: Path, lines: list[str], is_key: Callable[[str], bool]) -> TableHeader | None:
    """The key may also be a title, a word in a list, or stand between commas in prose."""
    header = find_header(lines, lambda names: len(names) > 1 and any(map(is_key, names)))
    if header is None:
        return lone_heading(path, lines, is_key)
    if is_named_table(path) or header.separator == "\t" or not any(map(str.strip, lines[: header.at])):
        return header
    below = next(filter(str.strip, lines[header.at + 1 :]), "")
    return header if 1 < len(line_cells(below, header.separator)) <= len(header.names) else None


def lone_heading(path: Path, lines: list[str], is_key: Callable[[str], bool]) -> TableHeader | None:
    """That of a `.csv` or `.tsv` with one column. It comes first, or after a title and an empty row."""
    header = find_header(lines, lambda names: len(names) == 1 and is_key(names[0]))
    if not header or not is_named_table(path) or is_comment(header.names):
        return None
    above = [line.strip(SEPARATORS + " ") for line in lines[: header.at]]
    is_top = not any(above) or (not above[-1] and sum(map(bool, above)) == 1)
    return header if is_top and not any("\t" in line.strip() for line in lines) else None


def is_json(text: str) -> bool:
    return re.match(r'\s*(\[\s*)?\{\s*"', text) is not None


def _json_rows(path: Path, text: str) -> Rows:
    """Objects one after another, on one line each or not, or in one array."""
    rows: Rows = []
    decoder, start, end, number = json.JSONDecoder(), re.compile(r"\S"), 0, 1
    while found := start.search(text, end):
        number += text.count("\n", end, found.start())
        try:
            value, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise LatticeIEError(f"{path}: line {error.lineno} is not JSON: {error.msg}.") from None
        for row in value if isinstance(value, list) else [value]:
            rows.append((number, list(row.items()) if isinstance(row, dict) else []))
        number += text.count("\n", found.start(), end)
    return rows
