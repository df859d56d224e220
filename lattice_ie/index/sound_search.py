"""Finding a word by its sound: an alignment of its phones with those of stories' best paths.

All places are tried at once, a phone of the word at a time. For that, no two heard phones in a row may be
extra.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.index.analysis import BEGINS_SLOT, NO_PHONE
from lattice_ie.index.postings import SLOT_BITS
from lattice_ie.jit import Floats, Ints, Longs
from lattice_ie.vocabulary.recovery.sounds import Confusion

_INSIDE_A_WORD = -1.5  # For a match that begins or ends there.
_NEVER = -100.0
_STEPS, _LENGTH_BITS = 64, 9  # A score's low bits count the heard phones that it has used.


class SoundMatches(NamedTuple):
    place: Longs
    span: Longs
    score: Floats
    """Log odds against chance."""


def _fixed(scores: NDArray[Any] | float) -> Ints:
    return np.asarray(np.rint(np.multiply(scores, _STEPS)).astype(np.int32) << _LENGTH_BITS)


class Heard:
    """The phones of some stories, end to end."""

    def __init__(self, numbers: Sequence[int], phones: Sequence[bytes], confusion: Confusion) -> None:
        marked = np.frombuffer(b"".join(each + bytes([BEGINS_SLOT | NO_PHONE]) for each in phones), np.uint8)
        is_edge, sizes = marked >= BEGINS_SLOT, np.array([len(each) + 1 for each in phones], np.int64)
        slot = np.cumsum(is_edge, dtype=np.int64)
        self._place = slot + (
            (np.array(numbers, np.int64) << SLOT_BITS) - slot[np.cumsum(sizes) - sizes]
        ).repeat(sizes)
        heard = (marked & NO_PHONE).astype(np.intp).clip(max=len(confusion.insertion))[:-1]
        self._at_edge, self._deletion = (
            np.where(is_edge, 0, _fixed(_INSIDE_A_WORD)),
            _fixed(confusion.deletion),
        )
        self._insertion = _fixed(np.append(confusion.insertion, _NEVER)).take(heard) + 1
        self._heard_for = cache(
            lambda said: (_fixed(np.append(confusion.substitution[:, said], _NEVER)) + 1).take(heard)
        )
        self._aligned = {b"": self._at_edge}

    def matches(self, sound: bytes, least: float) -> SoundMatches:
        """They do not overlap."""
        totals = self._align(sound) + self._at_edge
        past = np.flatnonzero(totals >= round(max(least, 1.0) * _STEPS) << _LENGTH_BITS)
        if not len(past):
            return SoundMatches(past, past, np.empty(0))
        totals = totals[past]
        first = past - (totals & (1 << _LENGTH_BITS) - 1)
        run = np.cumsum(first >= np.append(0, past[:-1]))
        order = np.lexsort((-totals, run))
        best = order[np.searchsorted(run, np.arange(run[0], run[-1] + 1))]
        place = self._place[first[best]]
        return SoundMatches(
            place, self._place[past[best] - 1] + 1 - place, (totals[best] >> _LENGTH_BITS) / _STEPS
        )

    def _align(self, sound: bytes) -> Ints:
        """The best score of the sound, ending before each phone. A pair of words goes on from its first."""
        known = max((each for each in self._aligned if sound.startswith(each)), key=len)
        scores = self._aligned[known]
        for said in sound[len(known) :]:
            matched, scores = scores[:-1] + self._heard_for(said), scores + self._deletion[said]
            np.maximum(scores[1:], matched, out=scores[1:])
            np.maximum(scores[1:], scores[:-1] + self._insertion, out=scores[1:])
        self._aligned[sound] = scores
        return scores
