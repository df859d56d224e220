"""A CTM file's rows as columns. Any row may belong to any lattice, so the whole file is read first."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.errors import InputError
from lattice_ie.formats.lines import chunks_of_lines
from lattice_ie.formats.spellings import DistinctWords
from lattice_ie.formats.stream import Stream
from lattice_ie.formats.transcripts import NO_CONFIDENCE
from lattice_ie.jit import Floats, Ints, Longs

APPROXIMATE = b";; times are approximate"
_BLANKS = (b"NA", b"<NA>", b"N/A", b"NONE", b"NULL", b"-", b"*")
_WIDTH = 6


class Rows(NamedTuple):
    line: Longs
    transcript: Ints
    word: Ints
    start: Floats
    """NaN where the field is not a number; likewise the next two."""
    end: Floats
    confidence: Floats

    def take(self, rows: Longs) -> "Rows":
        return Rows._make(column[rows] for column in self)


@dataclass
class Table:
    rows: Rows = field(init=False)
    channels: list[tuple[bytes, bytes]] = field(init=False)
    """The file and channel that each number in `rows.transcript` stands for."""
    spellings: list[bytes] = field(init=False)
    """Likewise for `rows.word`."""
    short_rows: dict[tuple[bytes, ...], int] = field(default_factory=dict)
    """The first line that has too few fields, by as much of a file and channel as it has."""
    exact_until: float = math.inf
    """The line of the comment which says that times are approximate."""
    damage: InputError | None = None


def read_table(stream: Stream) -> Table:
    table, spellings = Table(), DistinctWords()
    transcripts: dict[Any, int] = defaultdict(count().__next__)

    def columns(first_line: int, lines: list[bytes]) -> Rows:
        numbers, fields = _split(first_line, lines, table)
        file, channel, start, duration, word, confidence = (fields[each::_WIDTH] for each in range(_WIDTH))
        starts = _numbers(start)
        with np.errstate(over="ignore", invalid="ignore"):
            ends = starts + _numbers(duration)
        return Rows(
            np.array(numbers, np.int64),
            np.fromiter(map(transcripts.__getitem__, zip(file, channel, strict=True)), np.int32),
            spellings.number(word),
            starts,
            ends,
            np.fromiter(map(_confidence, confidence), float),
        )

    chunks = [columns(1, [])]
    try:
        for first_line, lines in chunks_of_lines(stream):
            chunks.append(columns(first_line, lines))
    except InputError as error:
        table.damage = error
    table.rows = Rows._make(map(np.concatenate, zip(*chunks, strict=True)))
    table.channels, table.spellings = list(transcripts), spellings.distinct()
    return table


def _split(first_line: int, lines: list[bytes], table: Table) -> tuple[list[int], list[bytes]]:
    """The numbers of the lines that are rows, and six fields of each in one list."""
    numbers, fields = [], []
    for number, row in enumerate(map(bytes.split, lines), first_line):
        if not row:
            continue
        if row[0].startswith(b";;"):
            if b" ".join(row).startswith(APPROXIMATE):
                table.exact_until = min(table.exact_until, number)
        elif len(row) < _WIDTH - 1:
            table.short_rows.setdefault(tuple(row[:2]), number)
        else:
            numbers.append(number)
            fields += row[:_WIDTH] if len(row) >= _WIDTH else [*row, _BLANKS[0]]
    return numbers, fields


def _numbers(fields: list[bytes]) -> Floats:
    try:
        return np.fromiter(map(float, fields), float)
    except ValueError:
        return np.fromiter(map(_number, fields), float)


def _number(text: bytes) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


@lru_cache(maxsize=2048)
def _confidence(text: bytes) -> float:
    return NO_CONFIDENCE if text.upper() in _BLANKS or text.startswith(b";;") else _number(text)
