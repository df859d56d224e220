"""Where each key occurs. An entry is 64 bits: a story, a slot in it, how many slots it spans, and a weight.

A slot is a token of the story's best path. A key's entries are in order, in chunks that fill a page.
"""

import sqlite3
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.jit import Bools, Floats, Longs, kernel

SLOT_BITS = 20
_SPAN_BITS, _WEIGHT_BITS = 4, 8
_PLACE_SHIFT = _SPAN_BITS + _WEIGHT_BITS
_WEIGHTS = np.linspace(0, 1, 1 << _WEIGHT_BITS) ** 2  # Small posteriors get the finer steps.
_GRAINS = 2.0**24  # A float64 adds whole numbers of them exactly, up to a weight of 500 million.
_ENTRY, _CHUNK = np.dtype("<i8"), 490


class Occurrences(NamedTuple):
    """In order of place."""

    place: Longs
    """The story's number and the slot, as one number."""
    span: Longs
    weight: Floats

    @property
    def story(self) -> Longs:
        return self.place >> SLOT_BITS

    @property
    def slot(self) -> Longs:
        return self.place & (1 << SLOT_BITS) - 1

    def only(self, rows: NDArray[Any] | slice) -> "Occurrences":
        return Occurrences(self.place[rows], self.span[rows], self.weight[rows])

    def within(self, stories: Longs) -> "Occurrences":
        """The stories must be in order."""
        rows = np.empty(len(self.place), np.int64)
        firsts = self.place.searchsorted(stories << SLOT_BITS)
        return self.only(rows[: _rows_within(self.place, stories, firsts, rows)])


@kernel
def _rows_within(place: Longs, stories: Longs, firsts: Longs, rows: Longs) -> int:
    count = row = 0
    for index, story in enumerate(stories):
        row = max(row, firsts[index])
        while row < len(place) and place[row] >> SLOT_BITS == story:
            rows[count] = row
            count, row = count + 1, row + 1
    return count


def running_sums(weights: Floats) -> Floats:
    """From 0. They are exact, so that no score depends on the order in which stories were added."""
    return np.append(0.0, np.cumsum(np.rint(weights * _GRAINS)) / _GRAINS)


def exact_sum(weights: Floats) -> float:
    return float(np.rint(weights * _GRAINS).sum()) / _GRAINS


def entries_of(slot: Longs, span: Longs, weight: Floats) -> Longs:
    """Without their story."""
    steps = np.rint(np.sqrt(weight.clip(0, 1)) * (len(_WEIGHTS) - 1)).astype(np.int64)
    return np.asarray(slot << _PLACE_SHIFT | span.clip(0, (1 << _SPAN_BITS) - 1) << _WEIGHT_BITS | steps)


def in_story(entries: Longs, number: int) -> Longs:
    return entries | number << SLOT_BITS + _PLACE_SHIFT


def story_of(entries: Longs) -> Longs:
    return entries >> SLOT_BITS + _PLACE_SHIFT


def occurrences_of(entries: Longs) -> Occurrences:
    spans = entries >> _WEIGHT_BITS & (1 << _SPAN_BITS) - 1
    return Occurrences(entries >> _PLACE_SHIFT, spans, _WEIGHTS.take(entries & len(_WEIGHTS) - 1))


def read(database: sqlite3.Connection, key: str) -> Longs:
    chunks = database.execute("SELECT entries FROM postings WHERE key = ? ORDER BY first, id", [key])
    return np.frombuffer(b"".join([chunk for (chunk,) in chunks]), _ENTRY)


def size(database: sqlite3.Connection, key: str) -> int:
    """To the next whole chunk."""
    return _CHUNK * int(database.execute("SELECT count(*) FROM postings WHERE key = ?", [key]).fetchone()[0])


def append(database: sqlite3.Connection, new: Mapping[str, Longs]) -> None:
    """Their stories must be later than all that are there."""
    changed, added = [], []
    latest = "SELECT id, entries FROM postings WHERE key = ? ORDER BY first DESC, id DESC LIMIT 1"
    for key, entries in new.items():
        row, old = database.execute(latest, [key]).fetchone() or (None, b"")
        room = _CHUNK - len(old) // _ENTRY.itemsize if row else 0
        if room:
            changed.append((_last_story(entries[:room]), old + _stored(entries[:room]), row))
        for chunk in (entries[first : first + _CHUNK] for first in range(room, len(entries), _CHUNK)):
            added.append((key, _last_story(chunk[:1]), _last_story(chunk), _stored(chunk)))
    database.executemany("UPDATE postings SET last = ?, entries = ? WHERE id = ?", changed)
    database.executemany("INSERT INTO postings (key, first, last, entries) VALUES (?, ?, ?, ?)", added)


def purge(database: sqlite3.Connection) -> None:
    """Drop the entries of the stories that are gone."""
    gone = np.array(database.execute("SELECT number FROM gone").fetchall(), np.int64).ravel()
    is_gone: Bools = np.zeros(gone.max(initial=0) + 2, bool)
    is_gone[gone] = True
    touched = "SELECT id FROM postings WHERE EXISTS (SELECT 1 FROM gone WHERE number BETWEEN first AND last)"
    for (row,) in database.execute(touched).fetchall():
        entries = np.frombuffer(
            database.execute("SELECT entries FROM postings WHERE id = ?", [row]).fetchone()[0], _ENTRY
        )
        kept = entries[~is_gone.take(story_of(entries), mode="clip")]
        if not len(kept):
            database.execute("DELETE FROM postings WHERE id = ?", [row])
        elif len(kept) < len(entries):
            database.execute("UPDATE postings SET entries = ? WHERE id = ?", [_stored(kept), row])
    database.execute("DELETE FROM gone")


def _last_story(entries: Longs) -> int:
    return int(entries[-1]) >> SLOT_BITS + _PLACE_SHIFT


def _stored(entries: Longs) -> bytes:
    return entries.astype(_ENTRY, copy=False).tobytes()
