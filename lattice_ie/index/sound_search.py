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
from lattice_ie.jit import Floats, Ints, Longs, kernel
from lattice_ie.vocabulary.recovery.sounds import Confusion

_INSIDE_A_WORD = -1.5  # For a match that begins or ends there.
_NEVER = -100.0
_STEPS, _LENGTH_BITS = 64, 9  # A score's low bits count the heard phones that it has used.
_LENGTH = (1 << _LENGTH_BITS) - 1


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
        scores, floor = self._align(sound), round(max(least, 1.0) * _STEPS) << _LENGTH_BITS
        past = np.empty(len(scores), np.int64)
        past = past[: _best_ends(scores, self._at_edge, floor, past)]
        totals = scores[past] + self._at_edge[past]
        place = self._place[past - (totals & _LENGTH)]
        return SoundMatches(place, self._place[past - 1] + 1 - place, (totals >> _LENGTH_BITS) / _STEPS)

    def _align(self, sound: bytes) -> Ints:
        """The best score of the sound, ending before each phone. A pair of words goes on from its first."""
        known = max((each for each in self._aligned if sound.startswith(each)), key=len)
        scores = self._aligned[known]
        for said in sound[len(known) :]:
            before, scores = scores, np.empty_like(scores)
            _say_phone(before, self._heard_for(said), self._deletion[said], self._insertion, scores)
        self._aligned[sound] = scores
        return scores


@kernel
def _say_phone(before: Ints, heard_for: Ints, deletion: int, insertion: Ints, scores: Ints) -> None:
    """The phone is dropped or heard, and then one heard phone may be extra."""
    for end in range(min(len(scores), 2)):
        scores[end] = before[end] + deletion
        if end:
            scores[end] = max(scores[end], before[0] + max(heard_for[0], deletion + insertion[0]))
    narrow = np.int32  # Eight of these fit a vector register.
    for at in range(len(scores) - 2):
        one = narrow(before[at + 1] + max(heard_for[at + 1], narrow(deletion + insertion[at + 1])))
        two = narrow(before[at] + heard_for[at] + insertion[at + 1])
        scores[at + 2] = max(narrow(before[at + 2] + deletion), one, two)


@kernel
def _best_ends(scores: Ints, at_edge: Ints, floor: int, past: Longs) -> int:
    """Of each run of overlapping matches that reach the floor, where the best ends. Returns their number."""
    count = last_end = best = 0
    for end in range(len(scores)):
        total = scores[end] + at_edge[end]
        if total >= floor:
            if end - (total & _LENGTH) >= last_end:
                count, best = count + 1, 0
            if total > best:
                past[count - 1], best = end, total
            last_end = end
    return count
