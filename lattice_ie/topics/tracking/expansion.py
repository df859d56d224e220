"""Document expansion: a topic learns its words from unlabelled stories that are like its description."""

from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Bools
from lattice_ie.topics.tracking.background import Background
from lattice_ie.topics.tracking.entries import ByTopic, Entries, nearest_rows

_MOST_NEIGHBOURS = 30
_LINKING = 0.05  # Terms that are less of a story than this are not used to find its neighbours.
_STEPS, _GAIN = 3, 1.5
_OWN_SHARE = 0.08  # Of the description among the relevant stories. More suits events, and less broad topics.
_CONTRAST = 1.5  # How many times the average story is taken from the relevant ones.
_BACKGROUND = 0.4
_FEW_STORIES, _LITTLE_RELEVANCE = 50, 0.003
_TINY = 1e-20


class Expansion(NamedTuple):
    """A topic's model is `background_share` of the background, plus its `differences`."""

    differences: ByTopic
    """A row for each term that was seen."""
    background_share: ByTopic
    trust: ByTopic
    """From 0 to 1. It is low if there are few stories, or none is like the description."""


def expanded(background: Background, descriptions: Entries, is_source: Bools) -> Expansion:
    """`descriptions` has a vector for each topic. `is_source` says which stories may be learnt from."""
    stories, n_stories = _seen(background.vectors(background.counts), background), int(is_source.sum())
    stories = stories.only(is_source[stories.row])
    own = _seen(descriptions, background).transposed().dense()
    # The fourth power keeps a crowd of faintly similar stories from outvoting the few close ones.
    seeds = np.square(np.square(stories.times(own)))
    relevance = _spread(seeds, _links(stories, n_stories))
    relevance *= (1 - _OWN_SHARE) / np.maximum(relevance.sum(axis=0), _TINY)
    relevance -= _CONTRAST / n_stories
    lift = stories.transposed().times(relevance) + _OWN_SHARE * own
    # A difference means less in a term that varies much anyway.
    usual = np.sqrt(stories.column_sums(stories.value**2) / n_stories) + 0.01
    lift *= (background.weight[: background.n_seen] / usual).astype(np.float32)[:, None]

    probability = background.probability[: background.n_seen].astype(np.float32)
    floor = _BACKGROUND * np.sqrt(probability @ np.square(lift))
    differences = np.maximum(lift, -floor, out=lift) * probability[:, None]
    total, evidence = np.maximum(differences.sum(axis=0) + floor, _TINY), seeds.sum(axis=0)
    trust = evidence / (evidence + _LITTLE_RELEVANCE) * n_stories / (n_stories + _FEW_STORIES)
    return Expansion(differences / total, floor / total, trust)


def _seen(matrix: Entries, background: Background) -> Entries:
    return matrix.only(matrix.column < background.n_seen)._replace(shape=(matrix.shape[0], background.n_seen))


def _links(stories: Entries, n_stories: int) -> Entries:
    """Each story to its nearest neighbours, both ways. Those of a story with many links are weakened."""
    how_many = min(int(np.sqrt(n_stories) / 3) + 1, _MOST_NEIGHBOURS)
    one_way = nearest_rows(stories.only(stories.value >= _LINKING), how_many)
    row, column = np.append(one_way.row, one_way.column), np.append(one_way.column, one_way.row)
    value = np.tile(one_way.value, 2)
    degree = np.bincount(row, value, one_way.shape[0]) + 0.1
    return Entries(row, column, value / np.sqrt(degree[row] * degree[column]), one_way.shape)


def _spread(seeds: ByTopic, links: Entries) -> ByTopic:
    """Relevance flows on to neighbours, and so reaches stories that share no word with the description."""
    relevance = seeds
    for _ in range(_STEPS):
        relevance = _GAIN * links.times(relevance) + seeds
    return relevance
