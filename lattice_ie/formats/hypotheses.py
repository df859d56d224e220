"""An n-best list as one lattice, with a path for each hypothesis."""

from itertools import pairwise
from typing import NamedTuple

from lattice_ie.errors import LatticeError
from lattice_ie.formats.places import Span, common_length, places
from lattice_ie.formats.sketch import Sketch
from lattice_ie.formats.spelled import Spelled
from lattice_ie.lattice.assemble import IS_EMPTY
from lattice_ie.lattice.batch import Header

_PLACE_SECONDS = 1e-5  # Ten of the smallest steps that positions tell apart.


class Hypothesis(NamedTuple):
    words: list[bytes]
    """Empty for a pause."""
    graph_cost: float
    acoustic_cost: float
    ends: list[float] | None = None
    """In seconds. Each word starts where the one before ends, and the first at 0."""


def merged(header: Header, hypotheses: list[Hypothesis]) -> Spelled:
    """Shared beginnings form one tree and the rests another, which shares their endings.

    Each hypothesis crosses between the trees on an epsilon arc of its own. That arc carries all its costs, so
    sharing neither adds a path nor changes a weight.
    """
    if not hypotheses:
        raise LatticeError(IS_EMPTY)
    header.stored_arcs = sum(len(each.words) for each in hypotheses)
    header.stored_states = header.stored_arcs + len(hypotheses)
    hypotheses = sorted(
        hypotheses,
        key=lambda each: header.lm_scale * each.graph_cost + header.acoustic_scale * each.acoustic_cost,
    )
    paths = _paths(header, hypotheses)
    trees = _Trees()
    for hypothesis, path, n_shared in zip(hypotheses, paths, _shared_lengths(paths), strict=True):
        trees.add(hypothesis, path, n_shared)
    source, target, words, graph_cost, acoustic_cost = zip(*trees.arcs, strict=True)
    finals = dict.fromkeys(trees.finals.values(), 0.0)
    sketch = Sketch(
        header, len(trees.time), source, target, (), graph_cost, acoustic_cost, time=trees.time, finals=finals
    )
    return Spelled(sketch, list(words))


_Path = list[tuple[bytes, float]]
"""Words and their ends."""


class _Trees:
    def __init__(self) -> None:
        self.time = [0.0]
        self.arcs: list[tuple[int, int, bytes, float, float]] = []
        self.finals: dict[float, int] = {}
        self._after: dict[tuple[int, bytes, float], int] = {}
        self._before: dict[tuple[int, bytes, float], int] = {}

    def add(self, hypothesis: Hypothesis, path: _Path, n_shared: int) -> None:
        head, times = 0, [0.0, *(end for _, end in path)]
        for word, end in path[:n_shared]:
            if (key := (head, word, end)) not in self._after:
                self._after[key] = self._new_state(end)
                self.arcs.append((head, self._after[key], word, 0.0, 0.0))
            head = self._after[key]
        if times[-1] not in self.finals:
            self.finals[times[-1]] = self._new_state(times[-1])
        tail = self.finals[times[-1]]
        for index in reversed(range(n_shared, len(path))):
            word, start = path[index][0], times[index]
            if (key := (tail, word, start)) not in self._before:
                self._before[key] = self._new_state(start)
                self.arcs.append((self._before[key], tail, word, 0.0, 0.0))
            tail = self._before[key]
        self.arcs.append((head, tail, b"", hypothesis.graph_cost, hypothesis.acoustic_cost))

    def _new_state(self, time: float) -> int:
        self.time.append(time)
        return len(self.time) - 1


def _shared_lengths(paths: list[_Path]) -> list[int]:
    """How far each path goes along with some other. In sorted order that other is a neighbour."""
    lengths = [0] * len(paths)
    for one, other in pairwise(sorted(range(len(paths)), key=paths.__getitem__)):
        common = common_length(paths[one], paths[other])
        lengths[one], lengths[other] = max(lengths[one], common), common
    return lengths


def _paths(header: Header, hypotheses: list[Hypothesis]) -> list[_Path]:
    timed = [list(zip(each.words, each.ends, strict=True)) for each in hypotheses if each.ends is not None]
    if timed:
        times = [[0.0, *(each.ends or ())] for each in hypotheses]
        if not all(start <= end for own in times for start, end in pairwise(own)):
            raise LatticeError("has a hypothesis whose times run backwards.")
        header.timing, header.duration = "exact", max(own[-1] for own in times)
        return timed
    found = places([each.words for each in hypotheses])
    return [_untimed_path(each.words, spans) for each, spans in zip(hypotheses, found, strict=True)]


def _untimed_path(words: list[bytes], spans: list[Span]) -> _Path:
    """Places stand in for times, so that mentions are grouped by them. They are never shown."""
    path: _Path = []
    reached = 0.0
    for word, (start, end) in zip(words, spans, strict=True):
        if start > reached:
            path.append((b"", start * _PLACE_SECONDS))
        path.append((word, end * _PLACE_SECONDS))
        reached = end
    return path
