"""Which excerpts have the same speaker."""

import numpy as np

from lattice_ie.audio.partition.features import CEPSTRA
from lattice_ie.audio.partition.statistics import Sums, frame_counts, moments

_BATCH = 100
_CHANCE, _DRIFT = 700.0, 1.5
_PRIOR = np.diag([0.0] + [5.0] * CEPSTRA)


class Clustering:
    def __init__(self) -> None:
        self._waiting: list[Sums] = []
        self._clusters: list[Sums] = []
        self._labels = np.empty(0, np.int64)

    def add(self, sums: Sums) -> None:
        self._waiting.append(sums)
        if len(self._waiting) == _BATCH:
            self._settle()

    def finish(self) -> tuple[list[int], list[Sums]]:
        """Each excerpt's cluster, and each cluster's sums."""
        if self._waiting:
            self._settle()
        return self._labels.tolist(), self._clusters

    def _settle(self) -> None:
        sums = np.array(self._clusters + self._waiting)
        labels = np.arange(len(sums))
        costs = np.array([_costs(row, sums) for row in sums])
        np.fill_diagonal(costs, np.inf)
        while costs.min() < 1:
            kept, gone = divmod(int(costs.argmin()), len(sums))
            sums[kept] += sums[gone]
            labels[labels == gone] = kept
            costs[gone] = costs[:, gone] = np.inf
            others = np.isfinite(costs[kept])
            costs[kept, others] = costs[others, kept] = _costs(sums[kept], sums[others])
        left, labels = np.unique(labels, return_inverse=True)
        self._labels = np.concatenate([labels[self._labels], labels[len(self._clusters) :]])
        self._clusters, self._waiting = list(sums[left]), []


def _spread(sums: Sums) -> Sums:
    counts = frame_counts(sums)
    return counts / 2 * (np.linalg.slogdet(moments(sums) + _PRIOR)[1] - (CEPSTRA + 1) * np.log(counts))  # type: ignore[no-any-return]


def _costs(one: Sums, others: Sums) -> Sums:
    loss = _spread(one + others) - _spread(one) - _spread(others)
    return loss / (_CHANCE + _DRIFT / (1 / frame_counts(one) + 1 / frame_counts(others)))
