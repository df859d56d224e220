"""Who speaks when in one recording."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats

_DECIMALS = 6
_INSTANT = 1e-5  # A span of no length still lies in a turn.


class Turn(NamedTuple):
    start: float
    """Seconds from the start of the recording."""
    end: float
    speaker: str


class Turns:
    """Turns may overlap. On a tie, the one that began first wins."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        starts, ends, speakers = zip(*sorted(turns), strict=True)
        self._start, self._end = np.array(starts, float), np.array(ends, float)
        self._latest_end = np.maximum.accumulate(self._end)
        self._speakers: tuple[str, ...] = speakers

    def speaker_at(self, start: float, end: float) -> str | None:
        """The speaker of the turn that overlaps this span most."""
        first, overlaps = self._overlaps(start, end)
        return self._speakers[first + int(overlaps.argmax())] if overlaps.any() else None

    def main_speaker(self, start: float, end: float) -> str | None:
        """Who speaks longest in this span, over all their turns."""
        first, overlaps = self._overlaps(start, end)
        totals: dict[str, float] = {}
        for turn in np.flatnonzero(overlaps).tolist():
            speaker = self._speakers[first + turn]
            totals[speaker] = totals.get(speaker, 0.0) + overlaps[turn]
        return max(totals, key=totals.__getitem__, default=None)

    def _overlaps(self, start: float, end: float) -> tuple[int, Floats]:
        """The first turn that may overlap the span, and the seconds of overlap from that turn on."""
        end = max(end, start + _INSTANT)
        near = slice(int(self._latest_end.searchsorted(start, "right")), self._start.searchsorted(end))
        overlaps = np.minimum(self._end[near], end) - np.maximum(self._start[near], start)
        return near.start, np.maximum(overlaps, 0.0).round(_DECIMALS)
