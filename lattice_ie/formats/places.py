"""Where the words of hypotheses without times lie, relative to each other.

Depth alone would part a name from itself wherever hypotheses differ both before and after it.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

_MOST_GUIDES = 100
_MOST_COMPARISONS = 1_000_000

Span = tuple[float, float]


class _Guide(NamedTuple):
    words: list[bytes]
    pairs: set[tuple[bytes, bytes]]
    spans: list[Span]


def places(hypotheses: list[list[bytes]]) -> list[list[Span]]:
    """In the first hypothesis each word takes one place. Each other follows the most similar before it."""
    guides: list[_Guide] = []
    found = []
    for words in hypotheses:
        pairs = set(pairwise([b"", *words, b""]))
        if guides:
            differences = [len(guide.pairs) - 2 * len(pairs & guide.pairs) for guide in guides]
            spans = _lined_up(words, guides[differences.index(min(differences))], len(hypotheses[0]))
        else:
            spans = _spread(len(words), 0, len(words))
        found.append(spans)
        if len(guides) < _MOST_GUIDES:
            guides.append(_Guide(words, pairs, spans))
    return found


def common_length(one: Sequence[object], other: Sequence[object]) -> int:
    differences = (at for at, (mine, theirs) in enumerate(zip(one, other, strict=False)) if mine != theirs)
    return next(differences, min(len(one), len(other)))


def _lined_up(words: list[bytes], guide: _Guide, last_place: float) -> list[Span]:
    """Words that the guide has too take its spans. The others share the room between those."""
    spans: list[Span] = []
    for mine, theirs, length in _equal_runs(words, guide.words):
        if length:
            spans += _spread(mine - len(spans), spans[-1][1] if spans else 0, guide.spans[theirs][0])
            spans += guide.spans[theirs : theirs + length]
    return spans + _spread(len(words) - len(spans), spans[-1][1] if spans else 0, last_place)


def _equal_runs(one: list[bytes], other: list[bytes]) -> list[tuple[int, int, int]]:
    """Where each starts in both, and its length."""
    front = common_length(one, other)
    back = common_length(one[front:][::-1], other[front:][::-1])
    mine, theirs = one[front : len(one) - back], other[front : len(other) - back]
    runs = [(0, 0, front)]
    if 1 < len(mine) * len(theirs) <= _MOST_COMPARISONS:
        blocks = SequenceMatcher(None, mine, theirs).get_matching_blocks()
        runs += [(front + at, front + their_at, length) for at, their_at, length in blocks]
    return [*runs, (len(one) - back, len(other) - back, back)]


def _spread(count: int, start: float, end: float) -> list[Span]:
    return list(pairwise([*(start + (end - start) * index / count for index in range(count)), end]))
