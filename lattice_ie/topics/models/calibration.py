"""Posteriors from scores, by one logistic regression that all topics share.

No topic has a bias of its own, which would bring back the mix of topics that the training set had.
"""

from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Longs

_N_BEST = 10
# What little data falls back on: a topic's score, its best rival's, a bias, and the rest.
PRIOR = np.array([3.0, -2.0, -0.5, 0.0, 0.0, 0.0, 0.0, 0.0])
_PULL, _NEWTON_STEPS = 3.0, 30
_NO_RIVAL = -1.0


class Ranking(NamedTuple):
    """The best few topics of each story, the best first."""

    topics: Longs
    scores: Floats
    sizes: Floats
    """By story: how many terms it has."""

    @property
    def confidence(self) -> Floats:
        """The ALERT report's n-best measure: the best score's lead on the middle ones, over its lead on the
        last."""
        best, middle, last = self.scores[:, 0], self.scores[:, 1:-1], self.scores[:, -1]
        if not middle.shape[1]:
            return (best > last).astype(float)
        return np.asarray((best - middle.mean(axis=1)) / (best - last).clip(min=1e-9))

    def features(self) -> Floats:
        scores = self.scores
        is_best = np.broadcast_to(np.arange(scores.shape[1]) == 0, scores.shape)
        second = scores[:, 1:2] if scores.shape[1] > 1 else _NO_RIVAL
        rival = np.where(is_best, second, scores[:, :1])
        doubt = np.broadcast_to(3 / np.sqrt(self.sizes[:, None] + 5), scores.shape)
        columns = [scores, rival, np.ones(scores.shape), is_best, is_best * self.confidence[:, None]]
        return np.stack([*columns, doubt, doubt * scores, doubt * rival], axis=2)


def ranking_of(scores: Floats, sizes: Floats) -> Ranking:
    n_best = min(_N_BEST, scores.shape[1])
    best = np.sort(np.argpartition(-scores, n_best - 1, axis=1)[:, :n_best], axis=1)
    topics = np.take_along_axis(
        best, np.argsort(-np.take_along_axis(scores, best, 1), axis=1, kind="stable"), 1
    )
    return Ranking(topics, np.take_along_axis(scores, topics, 1), sizes)


def posteriors(ranking: Ranking, weights: Floats) -> Floats:
    """They keep the order of the scores."""
    return np.minimum.accumulate(_logistic(ranking.features() @ weights), axis=1)


def fit_calibration(features: Floats, is_right: Floats, importance: Floats) -> Floats:
    """A row for each topic of each ranking. Newton's method, with steps halved until they gain."""

    def loss(weights: Floats) -> float:
        logits = features @ weights
        return float(
            importance @ (np.logaddexp(0, logits) - is_right * logits)
            + _PULL / 2 * ((weights - PRIOR) ** 2).sum()
        )

    weights = PRIOR
    for _ in range(_NEWTON_STEPS):
        probability = _logistic(features @ weights)
        slope = features.T @ (importance * (probability - is_right)) + _PULL * (weights - PRIOR)
        curve = (features.T * importance * probability * (1 - probability)) @ features + _PULL * np.eye(
            len(weights)
        )
        step, before = np.linalg.solve(curve, slope), loss(weights)
        if slope @ step < 1e-6:
            break
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step
    return weights


def _logistic(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))
