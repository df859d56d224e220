"""Rows whose values have names: JSON objects, or a table with a header."""

import csv
import io
import json
import re
from collections.abc import Callable
from pathlib import Path

from lattice_ie.errors import LatticeIEError

SEPARATORS = "\t,;|"
MOST_TITLE_ROWS = 10

Rows = list[tuple[int, list[tuple[str, object]]]]
"""Each row's line number, and its names with their values. A name may come twice."""


def named_rows(path: Path, text: str, is_key: Callable[[str], bool]) -> Rows | None:
    """None if the text is not JSON, and no line near its top has a column that `is_key`."""
    return _json_rows(path, text) if is_json(text) else _table_rows(path, text, is_key)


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


def _table_rows(path: Path, text: str, is_key: Callable[[str], bool]) -> Rows | None:
    lines = io.StringIO(text).readlines()
    filled = [(at, line) for at, line in enumerate(lines) if line.strip()][:MOST_TITLE_ROWS]
    is_named_table = path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    for at, line in filled if is_named_table else filled[:1]:
        for separator in SEPARATORS:
            if separator in line and any(map(is_key, line.rstrip("\n").split(separator))):
                return _rows_under_header(path, lines[at:], at, separator)
    return None


def _rows_under_header(path: Path, lines: list[str], skipped: int, separator: str) -> Rows:
    # With tabs, a quotation mark that opens a title is more often text than quoting.
    is_quoted = separator != "\t" or any(re.search(r'(^|\t)"[^\t]*"(\t|$)', line) for line in lines)
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
    )
    rows: Rows = []
    try:
        header = next(reader)
        for cells in reader:
            if any(cell.strip() for cell in cells) and cells != header:
                columns = header + [""] * (len(cells) - len(header))
                rows.append((skipped + reader.line_num, list(zip(columns, cells, strict=False))))
    except csv.Error as error:
        raise LatticeIEError(f"{path}: line {skipped + reader.line_num} is not CSV: {error}.") from None
    return rows
