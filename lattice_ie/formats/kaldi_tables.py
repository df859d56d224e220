"""Kaldi's tables of numbers, text or binary: sausages, their times, transcripts and costs."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.errors import InputError
from lattice_ie.formats.context import Context
from lattice_ie.formats.kaldi_setup import find_symbol_table
from lattice_ie.formats.lines import shown
from lattice_ie.formats.spelled import Line, Spelled, hand_out, lines_of
from lattice_ie.formats.stream import REST_LOST, Stream

MISCOUNTED = "is cut short or damaged: its counts do not fit its length."
_BINARY_ENTRY = re.compile(rb"\s*+([^\0- ]++) \0B((?:\x04.{4})*+)", re.DOTALL)
_CELL = np.dtype([("size", "u1"), ("value", "<i4")])
_LONGEST_KEY = 4096
_EXTENSION = re.compile(r"(\.txt|\.ark)?(\.gz)?$")


class Cells(NamedTuple):
    """A binary entry's numbers. Only their place tells which are which, so here they are both ways."""

    integers: NDArray[np.int32]

    @property
    def floats(self) -> NDArray[Any]:
        return self.integers.view("<f4")


Entry = tuple[str, Line | Cells]
"""A key and what it stands for. A line's first field is the key."""


def entries_of(stream: Stream) -> Iterator[Entry]:
    if _BINARY_ENTRY.match(stream.data.data):
        return _binary_entries(stream)
    return ((shown(line.fields[0]), line) for line in lines_of(stream))


def table_beside(stream: Stream, names: Iterable[str]) -> Path | None:
    """The first of these files that is there. It may be text beside binary, or gzipped beside plain."""
    for name in names:
        if name != stream.path.name:
            bare = _EXTENSION.sub("", name, count=1)
            others = (bare + kind + packing for kind in (".txt", ".ark", "") for packing in ("", ".gz"))
            for path in (path for each in (name, *others) for path in stream.beside(each)):
                return path
    return None


def translate_ids(group: list[Spelled], stream: Stream, context: Context) -> None:
    """Give the sketches their words, from the word ids that the file holds."""
    spellings = [word for each in group for word in each.words]
    numbers = {word: int(word) if word.isdigit() and len(word) < 10 else -1 for word in set(spellings)}
    numbers[b""] = 0
    ids = np.array([numbers[word] for word in spellings], np.int32)
    for sketch, word in hand_out(ids, group):
        sketch.fault = f"has {shown(word[:40])!r} where a word id should be."
    if ids.max(initial=0) == 0:
        return
    table = find_symbol_table(stream, context)
    lacking = hand_out(table.translate(np.maximum(ids, 0)), group)
    for sketch, word in lacking:
        sketch.fault = table.complaint(int(word))
        if len(lacking) > 1:  # One may be damage. More mean the wrong table, which would misspell the rest.
            raise sketch.header.failure(sketch.fault + REST_LOST)


def _binary_entries(stream: Stream) -> Iterator[Entry]:
    """Each number is led by its size, so an entry's end is found without trusting any count in it."""
    last_key = ""

    def parse() -> tuple[int, list[Entry]]:
        nonlocal last_key
        text, used = stream.data.tobytes(), 0
        entries: list[Entry] = []
        while found := _BINARY_ENTRY.match(text, used):
            if not stream.at_end and found.end() + _CELL.itemsize > len(text):
                return used, entries
            last_key, used = shown(found[1]), found.end()
            entries.append((last_key, Cells(np.frombuffer(found[2], _CELL)["value"].copy())))
        is_stuck = not used and (stream.is_complete or len(text) > _LONGEST_KEY)
        if is_stuck and text.strip():
            raise InputError(stream.name, f"is cut short or damaged in or after {last_key}." + REST_LOST)
        return used, entries

    return stream.parse(parse)
