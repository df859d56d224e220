"""The best way to cut a row of units, and the probability of each story, given the stories' scores."""

import math

import numpy as np

from lattice_ie.jit import Floats, Longs, kernel


def best_edges(scores: Floats) -> list[int]:
    """Viterbi. Where each story begins, and where the last ends."""
    came_from = np.zeros(len(scores) + 1, np.int64)
    _viterbi(scores, np.zeros(len(scores) + 1), came_from)
    edges = [len(scores)]
    while edges[-1]:
        edges.append(int(came_from[edges[-1]]))
    return edges[::-1]


def story_posteriors(scores: Floats) -> tuple[Floats, float]:
    """With the log of the sum over all ways to cut."""
    forward, backward = np.zeros((2, len(scores) + 1))
    _forward(np.ascontiguousarray(scores.T), forward)
    _forward(np.ascontiguousarray(scores[::-1, ::-1]), backward)
    logs = forward[:-1, None] + scores + backward[-2::-1] - forward[-1]
    return np.triu(np.exp(logs.clip(-50.0, 0.0))), float(forward[-1])


@kernel
def _viterbi(scores: Floats, best: Floats, came_from: Longs) -> None:
    for last in range(len(scores)):
        best[last + 1] = -np.inf
        for first in range(last + 1):
            if best[first] + scores[first, last] > best[last + 1]:
                best[last + 1], came_from[last + 1] = best[first] + scores[first, last], first


@kernel
def _forward(by_last: Floats, total: Floats) -> None:
    for last in range(len(by_last)):
        best, mass = -np.inf, 0.0
        for first in range(last + 1):
            best = max(best, total[first] + by_last[last, first])
        for first in range(last + 1):
            behind = best - total[first] - by_last[last, first]
            if behind < 30.0:
                mass += math.exp(-behind)
        total[last + 1] = best + math.log(mass)
