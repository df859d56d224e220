"""The runs of recognised words that captions also have, word for word.

Runs are grown from shared trigrams, each tried at a few places only, so time is linear in the words.
Unlike an alignment by edit distance, this bears a missing hour, a repeat, or a script in another order.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

_SEED = 3
_PLACES_TRIED = 8
_NO_ACCIDENT = 8
"""So many words in a row are found wherever the captions have them."""
_NEAR = 60


class _Match(NamedTuple):
    start: int
    end: int
    place: int
    """Of its first word in the captions."""

    def leads_to(self, other: "_Match") -> bool:
        skipped = other.place - self.place - (self.end - self.start)
        return -_SEED < skipped <= _NEAR and other.start - self.end <= _NEAR


class Captions:
    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        self._places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for place in range(len(words) - _SEED + 1):
            self._places[tuple(words[place : place + _SEED])].append(place)

    def agreeing(self, heard: Sequence[str]) -> list[range]:
        """In order. A short run may be a stock phrase from elsewhere, so it needs a neighbour near it."""
        matches = list(self._matches(heard))
        in_order = {each for pair in pairwise(matches) if pair[0].leads_to(pair[1]) for each in pair}
        return [
            range(each.start, each.end)
            for each in matches
            if each in in_order or each.end - each.start >= _NO_ACCIDENT or len(self._words) <= _NEAR
        ]

    def _matches(self, heard: Sequence[str]) -> Iterator[_Match]:
        start = expected = 0
        while start < len(heard):
            places = self._places.get(tuple(heard[start : start + _SEED]), [])
            first = max(bisect_left(places, expected) - _PLACES_TRIED // 2, 0)
            nearest = sorted(places[first : first + _PLACES_TRIED], key=lambda place: abs(place - expected))
            grown = (self._grown(heard, start, place) for place in nearest)
            if match := max(grown, key=lambda each: each.end, default=None):
                yield match
                start, expected = match.end, match.place + match.end - match.start
            else:
                start += 1

    def _grown(self, heard: Sequence[str], start: int, place: int) -> _Match:
        length, most = _SEED, min(len(heard) - start, len(self._words) - place)
        while length < most and heard[start + length] == self._words[place + length]:
            length += 1
        return _Match(start, start + length, place)
