"""Fitting a scorer, and calibrating it on documents that it has not seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Bools, Floats, Longs
from lattice_ie.topics.meanings import Meanings
from lattice_ie.topics.models.calibration import PRIOR, Ranking, fit_calibration, ranking_of
from lattice_ie.topics.models.discriminative import story_weights
from lattice_ie.topics.models.scorer import Method, Scorer, fit_scorer
from lattice_ie.topics.table import Sparse, Table, by_row, with_values

_FOLDS, _ENOUGH_HELD_OUT, _SCORES_A_BLOCK = 5, 2500, 4_000_000
_OFF_TOPIC_SHARE = 0.1  # Of stories, where the training set does not show it.
_SHORT_STORY = np.log([2, 80])  # Terms.


class Learnt(NamedTuple):
    scorer: Scorer
    calibration: Floats
    n_held_out: int
    held_out_hits: int


class _Trial(NamedTuple):
    ranking: Ranking
    is_right: Bools
    importance: Floats
    is_as_given: bool


def learn(
    method: Method,
    table: Table,
    labels: Sparse,
    meanings: Meanings,
    names: Sequence[str],
    on_step: Callable[[int, int], object],
) -> Learnt:
    folds, trials = _folds(labels), list[_Trial]()
    n_folds = min(_FOLDS, -(-_ENOUGH_HELD_OUT * _FOLDS // len(table)))
    has_off_topic, weights = not labels.sum(axis=1).all(), story_weights(labels)
    for fold in range(n_folds):
        on_step(fold, n_folds + 1)
        seen, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)[:_ENOUGH_HELD_OUT]
        if len(held_out) and table.rows(seen).counts.nnz:
            scorer = fit_scorer(method, table.rows(seen), labels[seen], meanings, names)
            for rows in np.array_split(held_out, -(-len(held_out) * labels.shape[1] // _SCORES_A_BLOCK)):
                score = partial(scorer.scores, meanings=meanings, names=names)
                trials += _trials(
                    score, table.rows(rows), labels[rows].toarray() > 0, weights[rows], has_off_topic
                )
    on_step(n_folds, n_folds + 1)
    plain = [each.is_right[:, 0] for each in trials if each.is_as_given]
    scorer = fit_scorer(method, table, labels, meanings, names)
    return Learnt(scorer, _calibrated(trials), sum(map(len, plain)), int(sum(each.sum() for each in plain)))


def _folds(labels: Sparse) -> Longs:
    """Each topic is spread over the folds. The only document of a topic is in none."""
    sizes = labels.sum(axis=0)
    rarest = with_values(labels, labels.indices + len(sizes) * (sizes.max() + 1 - sizes[labels.indices]))
    order = np.random.default_rng(0).permutation(labels.shape[0])
    order = order[np.argsort(rarest.max(axis=1).toarray().ravel()[order], kind="stable")]
    folds = np.empty(len(order), np.int64)
    folds[order] = np.arange(len(order)) % _FOLDS
    folds[labels @ (sizes == 1) > 0] = -1
    return folds


def _trials(
    score: Callable[[Table], Floats], table: Table, is_on: Bools, weights: Floats, has_off_topic: bool
) -> Iterator[_Trial]:
    """The documents as they are and cut short.

    Without its own topics, each also stands for a story on none.
    """
    for is_as_given, each in [(True, table), (False, _thinned(table))]:
        scores = score(each)
        ranking = ranking_of(scores, each.sizes)
        yield _Trial(ranking, np.take_along_axis(is_on, ranking.topics, 1), weights / 2, is_as_given)
        if not has_off_topic:
            lowest = scores.min(axis=1, keepdims=True, initial=np.inf, where=~is_on).clip(max=0.0)
            ranking = ranking_of(np.where(is_on, lowest, scores), each.sizes)
            yield _Trial(ranking, np.zeros(ranking.topics.shape, bool), weights / 2 * _OFF_TOPIC_SHARE, False)


def _thinned(table: Table) -> Table:
    """A spoken story is shorter than most articles, and the recogniser loses some of its words."""
    random = np.random.default_rng(0)
    share = (
        np.exp(random.uniform(_SHORT_STORY[0], _SHORT_STORY[1], len(table))) / table.sizes.clip(min=1.0)
    ).clip(max=0.8)

    def thin(counts: Sparse, kept: Floats) -> Sparse:
        return with_values(
            counts, random.binomial(counts.data.round().astype(int), by_row(counts, kept)).astype(float)
        )

    return replace(table, counts=thin(table.counts, share), pair_counts=thin(table.pair_counts, share))


def _calibrated(trials: list[_Trial]) -> Floats:
    if not trials:
        return PRIOR
    features = [each.ranking.features().reshape(each.is_right.size, -1) for each in trials]
    is_right = np.concatenate([each.is_right.ravel() for each in trials]).astype(float)
    importance = np.concatenate([each.importance.repeat(each.is_right.shape[1]) for each in trials])
    return fit_calibration(np.vstack(features), is_right, importance)
