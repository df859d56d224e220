"""Finding a word by its sound: an alignment of its phones with those of stories' best paths."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lattice_ie.index.analysis import NO_PHONE
from lattice_ie.index.postings import SLOT_BITS
from lattice_ie.jit import Bytes, Floats, Longs, Records, kernel, record_type, unsigned
from lattice_ie.vocabulary.recovery.sounds import Confusion

_MATCH = record_type(first=np.int64, past=np.int64, score=np.float64)
_BEGINS = 0x80
_INSIDE_A_WORD = -1.5  # For a match that begins or ends there.


class SoundMatches(NamedTuple):
    place: Longs
    span: Longs
    score: Floats
    """Log odds against chance."""


class Heard:
    """The phones of some stories, end to end."""

    def __init__(self, numbers: Sequence[int], phones: Sequence[bytes]) -> None:
        self._phones = np.frombuffer(
            b"".join(each + bytes([_BEGINS | NO_PHONE]) for each in phones), np.uint8
        )
        sizes, slot = (
            np.array([len(each) + 1 for each in phones], np.int64),
            np.cumsum(self._phones >> 7, dtype=np.int64),
        )
        origins = (np.array(numbers, np.int64) << SLOT_BITS) - slot[np.cumsum(sizes) - sizes]
        self._place = slot + origins.repeat(sizes)

    def matches(self, sound: bytes, confusion: Confusion, least: float) -> SoundMatches:
        """They do not overlap."""
        said, found = np.frombuffer(sound, np.uint8), np.empty(len(self._phones), _MATCH)
        costs = (
            np.ascontiguousarray(confusion.substitution[:, said]),
            confusion.deletion[said],
            confusion.insertion,
        )
        rows = np.empty(len(said) + 1), np.empty(len(said) + 1, np.int64)
        found = found[: _align(self._phones, *costs, least, *rows, found)]
        first = self._place[found["first"]]
        return SoundMatches(first, self._place[found["past"] - 1] + 1 - first, found["score"])


@kernel
def _align(
    heard: Bytes,
    substitution: Floats,
    deletion: Floats,
    insertion: Floats,
    least: float,
    score: Floats,
    start: Longs,
    found: Records,
) -> int:
    """`score[i]` is that of the word's first i phones, ending here."""
    n_found, size = 0, len(deletion)
    score[:] = -np.inf
    for at in range(len(heard) - 1):
        phone = unsigned(heard[at] & NO_PHONE)
        if phone >= len(insertion):
            score[:] = -np.inf
            continue
        diagonal, diagonal_start = 0.0 if heard[at] & _BEGINS else _INSIDE_A_WORD, at
        fresh, left, left_start = diagonal, -np.inf, at
        for said in range(size):
            best, origin = diagonal + substitution[phone, said], diagonal_start
            old, old_start = score[said + 1], start[said + 1]
            if old + insertion[phone] > best:
                best, origin = old + insertion[phone], old_start
            if left + deletion[said] > best:
                best, origin = left + deletion[said], left_start
            score[said + 1], start[said + 1], left, left_start = best, origin, best, origin
            fresh += deletion[said]
            diagonal, diagonal_start = (old, old_start) if old > fresh else (fresh, at)
        total = left + (0.0 if heard[at + 1] & _BEGINS else _INSIDE_A_WORD)
        if total >= least:
            if n_found and found[n_found - 1]["past"] > left_start:
                if found[n_found - 1]["score"] >= total:
                    continue
                n_found -= 1
            match = found[n_found]
            match["first"], match["past"], match["score"] = left_start, at + 1, total
            n_found += 1
    return n_found
