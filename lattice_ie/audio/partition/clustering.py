"""Which excerpts have the same speaker.

Excerpts come in batches. Each batch is clustered bottom-up together with the speakers so far.
"""

import itertools
from array import array
from typing import NamedTuple

import numpy as np

from lattice_ie.audio.partition.excerpts import Excerpt
from lattice_ie.audio.partition.gaussians import allowance, frame_counts, misfit
from lattice_ie.audio.partition.records import Voice
from lattice_ie.audio.partition.voices import voice_of
from lattice_ie.jit import Floats, Longs

_BATCH = 150
_REMEMBERED = 200  # Speakers. The limit keeps time linear and memory flat.
_APART, _OVERLAP = 250.0, 5.0
"""Log likelihoods: for two speakers in one window, and for each frame in which both speak."""


class _Cluster(NamedTuple):
    label: int
    """The number of one of its excerpts."""
    moments: Floats
    voice_counts: Longs


class Clustering:
    def __init__(self) -> None:
        self._waiting: list[Excerpt] = []
        self._clusters: list[_Cluster] = []
        """The one heard last comes last."""
        self._parents = array("q")
        """For each excerpt, another of its cluster. They lead to the label."""
        self._voices: dict[int, Voice] = {}

    def add(self, excerpt: Excerpt) -> None:
        self._waiting.append(excerpt)
        if len(self._waiting) == _BATCH:
            self._settle()

    def finish(self) -> tuple[list[int], dict[int, Voice]]:
        """Each excerpt's label, and each label's voice."""
        if self._waiting:
            self._settle()
        self._forget(len(self._clusters))
        labels = np.array(self._parents)
        while (labels != labels[labels]).any():
            labels = labels[labels]
        return labels.tolist(), self._voices

    def _settle(self) -> None:
        known, first = len(self._clusters), len(self._parents)
        excerpts = enumerate(self._waiting, first)
        members = self._clusters + [_Cluster(at, each.moments, each.voice_counts) for at, each in excerpts]
        labels, moments, counts = map(np.array, zip(*members, strict=True))
        groups = _merged(moments, np.pad(_objections(self._waiting), (known, 0)), known)
        self._parents.extend(labels[known:])
        self._clusters, self._waiting = [], []
        for group in reversed(dict.fromkeys(groups[::-1].tolist())):
            own = groups == group
            label = int(labels[own][0])
            for member in labels[own]:
                self._parents[member] = label
            self._clusters.append(_Cluster(label, moments[own].sum(axis=0), counts[own].sum(axis=0)))
        self._forget(max(len(self._clusters) - _REMEMBERED, 0))

    def _forget(self, count: int) -> None:
        self._voices |= {each.label: voice_of(each.voice_counts) for each in self._clusters[:count]}
        del self._clusters[:count]


def _objections(excerpts: list[Excerpt]) -> Floats:
    """For each pair, the segmentation model's evidence that they have two speakers."""
    objections = np.zeros((len(excerpts), len(excerpts)))
    for (row, one), (column, other) in itertools.combinations(enumerate(excerpts), 2):
        if one.window == other.window and one.local_speaker != other.local_speaker:
            pairs = itertools.product(one.runs, other.runs)
            frames = sum(
                max(min(first[1], second[1]) - max(first[0], second[0]), 0) for first, second in pairs
            )
            objections[row, column] = objections[column, row] = _APART + _OVERLAP * frames
    return objections


def _merged(moments: Floats, objections: Floats, known: int) -> Longs:
    """Each member's group. The first `known` members were too unlike to merge before."""
    moments, misfits = moments.copy(), misfit(moments)
    rivals = _BATCH if known else len(moments)
    groups, costs = np.arange(len(moments)), np.full((len(moments), len(moments)), np.inf)

    def compare(one: int, others: Longs) -> None:
        losses = (
            misfit(moments[one] + moments[others]) - misfits[one] - misfits[others] + objections[one, others]
        )
        counts = frame_counts(moments)
        costs[one, others] = costs[others, one] = losses / allowance(counts[one], counts[others], rivals)

    for member in range(known, len(moments)):
        compare(member, groups[:member])
    while costs.min() < 1:
        kept, gone = divmod(int(costs.argmin()), len(moments))
        groups[groups == gone] = kept
        moments[kept] += moments[gone]
        misfits[kept] = misfit(moments[kept])
        objections[kept] = objections[:, kept] = np.maximum(objections[kept], objections[gone])
        costs[gone] = costs[:, gone] = np.inf
        compare(kept, np.setdiff1d(groups, kept))
    return groups
