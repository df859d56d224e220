"""The rows of an automaton in text, as k2 and OpenFst print them, alone or in a Kaldi table."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lattice_ie.errors import LatticeError
from lattice_ie.formats.context import Outcome
from lattice_ie.formats.scanning import (
    NEWLINE,
    Interned,
    Spellings,
    count_newlines,
    intern,
    line_end,
    scan_float,
    scan_integer,
    skip_blanks,
    token_end,
)
from lattice_ie.formats.sketch import Sketch
from lattice_ie.formats.stream import Stream
from lattice_ie.jit import Bytes, Ints, Records, inlined, kernel, record_type, unsigned

NO_INTEGER = -2
ROW = record_type(
    at=np.int64,
    n_fields=np.int32,  # Lists are not counted. A blank line has none.
    source=np.int32,
    target=np.int32,
    third=np.int32,  # This and the next as integers,
    fourth=np.int32,
    third_word=np.int32,  # and as spellings.
    fourth_word=np.int32,
    last=np.float64,
    list_start=np.int32,  # Of the first list in brackets.
    list_count=np.int32,  # -1 if there is none.
)
_OPENING, _CLOSING, _MINUS = b"[]-"
_UP_TO_BLANK_LINE = re.compile(rb".*\n[ \t\r]*\n", re.DOTALL)


class Entry(NamedTuple):
    key: str | None
    rows: Records
    lists: Ints


def read_entries(
    stream: Stream,
    spellings: Spellings,
    sketch_of: Callable[[Entry], Sketch],
    build: Callable[[list[Sketch]], list[Outcome]],
    *,
    is_table: bool,
) -> Iterator[Outcome]:
    """In a table a blank line ends each entry, and a line of one field at its start is its key."""

    def parse() -> tuple[int, list[Outcome]]:
        data = stream.data
        if not stream.is_complete:
            whole = _UP_TO_BLANK_LINE.match(data.data) if is_table else None
            data = data[: whole.end() if whole else 0]
        return len(data), build(list(map(sketch_of, _entries(data, spellings, is_table))))

    return stream.parse(parse, counts_lines=True)


def check_rows(stream: Stream, rows: Records, is_sound: np.ndarray, kind: str) -> None:
    if not is_sound.all():
        line, text = stream.line_at(int(rows["at"][is_sound.argmin()]), width=60)
        raise LatticeError(f"is damaged: line {line} is not a row of {kind}: {text!r}.")


def _entries(data: Bytes, spellings: Spellings, is_table: bool) -> Iterator[Entry]:
    n_lines = count_newlines(data) + 1
    rows, lists = np.empty(n_lines, ROW), np.empty(len(data) // 2 + 1, np.int32)
    _scan_rows(data, rows, lists, spellings.with_room(2 * n_lines, len(data)))
    blanks = np.flatnonzero(rows["n_fields"] == 0)
    if not is_table:
        rows, blanks = np.delete(rows, blanks), blanks[:0]
    for blank, end in pairwise([-1, *blanks.tolist(), len(rows)]):
        own, key = rows[blank + 1 : end], None
        if is_table and len(own) and own[0]["n_fields"] == 1:
            line = data[own[0]["at"] : own[0]["at"] + 1024].tobytes()
            own, key = own[1:], line.split()[0].decode(errors="backslashreplace")
        if len(own) or key:
            yield Entry(key, own, lists)


@kernel
def _scan_rows(data: Bytes, rows: Records, lists: Ints, words: Interned) -> None:
    at = n_listed = 0
    for row in rows:
        at = row["at"] = skip_blanks(data, min(at, len(data)))
        row["source"] = row["target"] = row["third"] = row["fourth"] = NO_INTEGER
        row["n_fields"] = row["third_word"] = row["fourth_word"] = 0
        row["last"], row["list_start"], row["list_count"] = np.nan, n_listed, -1
        while at < len(data) and data[unsigned(at)] != NEWLINE:
            end, field = token_end(data, at), row["n_fields"]
            if data[unsigned(at)] == _OPENING and field >= 3 and (end == at + 1 or data[at + 1] == _CLOSING):
                count, at = _scan_list(data, at + 1, lists[n_listed:])
                if count < 0:
                    row["source"] = NO_INTEGER
                elif row["list_count"] < 0:
                    row["list_count"], n_listed = count, n_listed + count
            else:
                integer, stop = _signed(data, at)
                integer = integer if stop == end else NO_INTEGER
                number, stop = scan_float(data, at)
                row["last"], row["n_fields"] = number if stop == end else np.nan, field + 1
                if field == 0:
                    row["source"] = integer
                elif field == 1:
                    row["target"] = integer
                elif field == 2:
                    row["third"], row["third_word"] = integer, intern(data, at, end, words)
                elif field == 3 and (integer != NO_INTEGER or np.isnan(row["last"]) or _goes_on(data, end)):
                    row["fourth"], row["fourth_word"] = integer, intern(data, at, end, words)
                at = end
            at = skip_blanks(data, at)
        at += 1


@inlined
def _goes_on(data: Bytes, at: int) -> bool:
    at = skip_blanks(data, at)
    return bool(at < len(data) and data[unsigned(at)] != NEWLINE)


@inlined
def _signed(data: Bytes, at: int) -> tuple[int, int]:
    """-1 is the only negative label."""
    value, end = scan_integer(data, at + (data[unsigned(at)] == _MINUS))
    if data[unsigned(at)] == _MINUS:
        return (-1 if value == 1 else NO_INTEGER), end
    return (value if value >= 0 else NO_INTEGER), end


@inlined
def _scan_list(data: Bytes, at: int, items: Ints) -> tuple[int, int]:
    """The number of words up to the closing bracket, or -1, and where the list ends."""
    count = 0
    while True:
        at = skip_blanks(data, at)
        if at < len(data) and data[unsigned(at)] == _CLOSING:
            return count, at + 1
        item, at = _signed(data, at) if at < len(data) else (NO_INTEGER, at)
        if item == NO_INTEGER:
            return -1, line_end(data, at)
        items[count] = item
        count += item > 0
