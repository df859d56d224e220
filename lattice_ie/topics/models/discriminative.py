"""The default model: a linear one over a story's terms and their meanings, plus its unigram score."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from lattice_ie.jit import Floats
from lattice_ie.topics.meanings import Meanings, Singles, unit_rows
from lattice_ie.topics.models.ngrams import Unigram
from lattice_ie.topics.models.svm import fit_svms
from lattice_ie.topics.table import (
    Sparse,
    Table,
    by_row,
    spread_rows,
    summed_meanings,
    times_rows,
    unit_sparse_rows,
    with_values,
)

_COST, _BALANCE = 1.0, 0.7
_MEANING, _UNIGRAM = 0.6, 1.0
_FEW_STORIES, _LEAST_WORTH = 4.0, 0.1
_LEAST_WEIGHT = 0.01


class Discriminative(NamedTuple):
    worth: Singles
    """By term: how much it tells of the topic. The last is for any term that training lacked."""
    of_terms: Sparse
    of_meanings: Singles
    """By dimension and topic. The last row is a bias."""

    def scores(self, table: Table, unigram: Unigram, meanings: Meanings) -> Floats:
        terms, meaning = _features(table, self.worth, meanings)
        # In single precision, the printed digits would depend on a story's place among the others.
        linear = times_rows(terms, table.terms, self.of_terms) + meaning.astype(float) @ self.of_meanings
        return np.asarray(linear + _UNIGRAM * unigram.scores(table))


def fit_discriminative(table: Table, labels: Sparse, meanings: Meanings, n_terms: int) -> Discriminative:
    worth = _worth(table, labels, n_terms)
    terms, meaning = _features(table, worth, meanings)
    n_own = terms.shape[1]
    least = np.append(np.full(n_own, _LEAST_WEIGHT), np.zeros(meaning.shape[1]))
    weights = fit_svms(
        hstack([terms, csr_array(meaning)], format="csr"), labels, _COST * story_weights(labels), least
    )
    return Discriminative(
        worth, spread_rows(weights[:n_own], table.terms, n_terms), weights[n_own:].toarray()
    )


def story_weights(labels: Sparse) -> Floats:
    """Rare topics weigh more, since a feed seldom has the mix of topics that the training set had."""
    rarity = with_values(labels, 1 / labels.sum(axis=0)[labels.indices]).max(axis=1).toarray().ravel()
    is_off_topic = rarity == 0
    rarity[is_off_topic] = 1 / max(is_off_topic.sum(), labels.shape[0] / labels.shape[1])
    return np.asarray(rarity**_BALANCE / (rarity**_BALANCE).mean())


def _features(table: Table, worth: Singles, meanings: Meanings) -> tuple[Sparse, Singles]:
    """The square root damps repeats. It also lifts a term that the recogniser's general LM has made faint."""
    counts, own_worth = table.counts, worth[table.terms.clip(max=len(worth) - 1)]
    terms = unit_sparse_rows(with_values(counts, np.sqrt(counts.data) * own_worth[counts.indices]))
    vague = with_values(counts, np.sqrt(counts.data * own_worth[counts.indices]))
    meaning = _MEANING * unit_rows(summed_meanings(vague, table.terms, meanings))
    return terms, np.pad(meaning, ((0, 0), (0, 1)), constant_values=1.0)


def _worth(table: Table, labels: Sparse, n_terms: int) -> Singles:
    """Mostly how far a term's stories keep to a few topics, had all topics been equally common."""
    has_term = with_values(table.counts, table.counts.data.clip(max=1.0))
    n_stories, sizes = has_term.sum(axis=0), labels.sum(axis=0)
    is_off_topic = labels.sum(axis=1) == 0
    if is_off_topic.any():
        labels, sizes = (
            hstack([labels, csr_array(is_off_topic[:, None])]),
            np.append(sizes, is_off_topic.sum()),
        )
    rates = (has_term.T @ labels).tocsr()
    # Each topic has a few more stories, which hold the term as often as all stories do.
    floor = _FEW_STORIES * (n_stories + 1) / len(table)
    inverse = 1 / (sizes + _FEW_STORIES)
    unseen = by_row(rates, floor) * inverse[rates.indices]
    seen = unseen + rates.data * inverse[rates.indices]
    total = floor * inverse.sum() + with_values(rates, seen - unseen).sum(axis=1)
    spread = floor * (np.log(floor) * inverse.sum() + inverse @ np.log(inverse))
    spread += with_values(rates, seen * np.log(seen) - unseen * np.log(unseen)).sum(axis=1)
    information = np.log(len(sizes)) - np.log(total) + spread / total
    by_term = np.full(n_terms + 1, _LEAST_WORTH, np.float32)
    by_term[table.terms] += information * n_stories / (n_stories + 2)
    return by_term
