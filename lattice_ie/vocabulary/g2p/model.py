"""A joint-sequence model: an n-gram over units of letters and phones."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lattice_ie.jit import Ints, Longs
from lattice_ie.vocabulary.g2p.search import best_paths, space_for
from lattice_ie.vocabulary.g2p.trie import TICK, Trie
from lattice_ie.vocabulary.lexicon import Phones

Unit = tuple[str, Phones]
"""Letters, and the phones that they stand for."""
Scored = list[tuple[Phones, float]]
"""Pronunciations, best first."""
BEGIN, END, FIRST_UNIT = range(3)
"""Labels. From FIRST_UNIT on they number the units."""
MAX_LENGTH = 64
"""Of a spelling, and of a pronunciation that is learnt from."""
_HASH_FACTOR = 0x9E3779B97F4A7C15
_NO_LABELS = (0, 0)


@dataclass(frozen=True)
class JointModel:
    units: list[Unit]
    """Sorted by their letters."""
    trie: Trie
    start = 1 + BEGIN

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset("".join(self._labels))

    @cached_property
    def tie_breakers(self) -> list[int]:
        """A few ticks for each unit. Stored costs are coarse, and OpenFst would settle ties its own way."""
        return [zlib.crc32(b"%d" % number) % 251 for number in range(len(self.units))]

    def decoder(self, n: int) -> Callable[[str], Scored]:
        """Gives a spelling's `n` best pronunciations, with the natural log of each one's joint probability.

        A decoder has its own scratch space, and is for one thread.
        """
        space = space_for(self.trie, n)

        def decode(spelling: str) -> Scored:
            if len(spelling) > MAX_LENGTH:
                return []
            paths = best_paths(self.trie, self.start, self._spans(spelling), self._effects, space)
            found = ((self._phones(labels[:-1]), -TICK * cost) for labels, cost in paths)
            return [(phones, log_prob) for phones, log_prob in found if phones]

        return decode

    def _phones(self, labels: list[int]) -> Phones:
        return tuple(phone for label in labels for phone in self.units[label - FIRST_UNIT][1])

    def _spans(self, spelling: str) -> Ints:
        lengths = range(1, self._longest + 1)
        spans = [
            [self._labels.get(spelling[max(end - length, 0) : end], _NO_LABELS) for length in lengths]
            for end in range(len(spelling) + 1)
        ]
        return np.array([*spans, [(END, END + 1), *[_NO_LABELS] * (self._longest - 1)]], np.int32)

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._labels))

    @cached_property
    def _labels(self) -> dict[str, tuple[int, int]]:
        """The range of the labels that have these letters."""
        ranges: dict[str, tuple[int, int]] = {}
        for label, (letters, _) in enumerate(self.units, FIRST_UNIT):
            ranges[letters] = ranges.get(letters, (label,))[0], label + 1
        return ranges

    @cached_property
    def _effects(self) -> Longs:
        ids: dict[str, int] = {}
        rows = [(1, 0, 0)] * FIRST_UNIT
        for (_, phones), ticks in zip(self.units, self.tie_breakers, strict=True):
            term = 0
            for phone in phones:
                term = term * _HASH_FACTOR + ids.setdefault(phone, len(ids) + 1)
            rows.append((_HASH_FACTOR ** len(phones) % 2**64, term % 2**64, ticks))
        return np.array(rows, np.uint64).view(np.int64)
