"""Cutting an utterance down to the runs of words that can be trusted."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from lattice_ie.errors import LatticeIEError
from lattice_ie.pipeline.harvesting.heard import Heard

_PAUSE = 0.1
_LONGEST_PAUSE = 1.0
"""A longer one may hold music, or speech that was missed."""
_MARGIN = 0.15
_WORDS_FOR_A_PAUSE = 2
"""How many a stretch gives up at either end, to be cut in a pause."""


@dataclass(frozen=True)
class Limits:
    min_confidence: float
    min_seconds: float
    max_seconds: float

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise LatticeIEError(
                f"--min-confidence must lie between 0 and 1, but is {self.min_confidence:g}."
            )
        if not 0.1 <= self.min_seconds < self.max_seconds:
            raise LatticeIEError(
                f"--min-seconds must be 0.1 or more and under --max-seconds, but they are "
                f"{self.min_seconds:g} and {self.max_seconds:g}."
            )


class Stretch(NamedTuple):
    start: float
    end: float
    speaker: str | None
    words: range
    """Among those of its utterance."""


class Cutter:
    """Cut `i` lies before word `i` of the utterance."""

    def __init__(self, heard: Heard, limits: Limits) -> None:
        self._header, self._words, self._limits = heard.header, heard.words, limits
        first, last = heard.header.span
        before = [-math.inf, *(word.end for word in heard.words)]
        after = [*(word.start for word in heard.words), math.inf]
        self._gaps = [later - earlier for earlier, later in zip(before, after, strict=True)]
        margins = [min(gap / 2, _MARGIN) for gap in self._gaps]
        self._starts = [max(at - margin, first or 0.0) for at, margin in zip(after, margins, strict=True)]
        self._ends = [min(at + margin, last or math.inf) for at, margin in zip(before, margins, strict=True)]
        self._noisy = set[int]()
        for start, end in heard.noises:
            cut = bisect_left(after, (start + end) / 2)
            self._noisy.add(cut)
            self._starts[cut] = min(max(self._starts[cut], end), after[cut])
            self._ends[cut] = max(min(self._ends[cut], start), before[cut])

    def stretches(self, agreements: Sequence[int | None]) -> Iterator[Stretch]:
        """`agreements` numbers the run that each word shares with the captions; None if it is in none."""
        runs = list(self._runs(agreements))
        if self._header.timing != "exact":  # Only its ends are known to lie between words.
            start, end = self._header.span
            is_whole = bool(runs) and runs[0][:2] == (0, len(self._words))
            if (
                is_whole
                and end
                and self._limits.min_seconds <= end - (start or 0) <= self._limits.max_seconds
            ):
                yield Stretch(start or 0.0, end, runs[0][2], range(len(self._words)))
            return
        for first, last, speaker in runs:
            for start, end in self._pieces(*self._at_pauses(first, last)):
                yield Stretch(self._starts[start], self._ends[end], speaker, range(start, end))

    def _runs(self, agreements: Sequence[int | None]) -> Iterator[tuple[int, int, str | None]]:
        """Their first and last cuts, and their speaker."""
        header, lowest, breaks = self._header, self._limits.min_confidence, 0
        kinds: list[tuple[int, int, str | None] | None] = []
        for at, (word, agreement) in enumerate(zip(self._words, agreements, strict=True)):
            breaks += word.follows < lowest or self._gaps[at] > _LONGEST_PAUSE or at in self._noisy
            turn = header.turns.speaker_at(word.start, word.end) if header.turns else None
            is_trusted = agreement is not None and round(word.confidence, 6) >= lowest
            kinds.append((breaks, agreement or 0, turn or header.speaker) if is_trusted else None)
        for kind, run in groupby(range(len(kinds)), kinds.__getitem__):
            if kind:
                members = list(run)
                yield members[0], members[-1] + 1, kind[2]

    def _at_pauses(self, first: int, last: int) -> tuple[int, int]:
        """A boundary with a doubtful word is doubtful too, so a pause nearby is the better cut."""
        for cut in range(first, min(first + _WORDS_FOR_A_PAUSE + 1, last)):
            if self._gaps[cut] >= _PAUSE and self._seconds(cut, last) >= self._limits.min_seconds:
                first = cut
                break
        for cut in range(last, max(last - _WORDS_FOR_A_PAUSE - 1, first), -1):
            if self._gaps[cut] >= _PAUSE and self._seconds(first, cut) >= self._limits.min_seconds:
                return first, cut
        return first, last

    def _pieces(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """A run that is too long is cut in its longest pauses."""
        shortest, longest = self._limits.min_seconds, self._limits.max_seconds
        while first < last and self._seconds(first, last) > longest:
            cuts = []
            for cut in range(first + 1, last):
                if self._seconds(first, cut) > longest:
                    break
                if self._seconds(first, cut) >= shortest:
                    cuts.append((self._seconds(cut, last) >= shortest, round(self._gaps[cut], 2), cut))
            if cuts:
                yield first, max(cuts)[2]
            first = max(cuts)[2] if cuts else first + 1
        if first < last and self._seconds(first, last) >= shortest:
            yield first, last

    def _seconds(self, first: int, last: int) -> float:
        return self._ends[last] - self._starts[first]
