"""What news is like at large: how likely each term is, and how much it says about a story's subject."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Longs
from lattice_ie.topics.terms import Bag
from lattice_ie.topics.tracking.entries import Entries

_FAINTEST = 0.01
_UNSEEN_COUNT, _TERMS_OF_A_LANGUAGE = 1.0, 5_000
_LEAST_LENGTH = 1.0


class Counts(NamedTuple):
    """Each term once."""

    term: Longs
    value: Floats


def damped_counts(bag: Bag) -> Counts:
    """A word that was said is likely to be said again, so repeats count by their logarithm."""
    terms, which = np.unique(bag.term, return_inverse=True)
    counts = np.bincount(which, bag.expected, len(terms)).astype(float)
    terms, counts = terms[counts >= _FAINTEST], counts[counts >= _FAINTEST]
    return Counts(terms.astype(np.int64), np.minimum(counts, 1 + np.log(np.maximum(counts, 1))))


def stacked(rows: Sequence[Counts]) -> Entries:
    """Its columns are term ids."""
    terms, values = map(np.concatenate, zip(Counts(np.empty(0, np.int64), np.empty(0)), *rows, strict=True))
    row = np.arange(len(rows)).repeat([len(each.term) for each in rows])
    return Entries(row, terms, values, (len(rows), int(terms.max(initial=0)) + 1))


class Background:
    """Terms are numbered anew: those of the stories, then `other_terms`, then one number for all the rest."""

    def __init__(self, stories: Sequence[Counts], other_terms: Longs) -> None:
        counts = stacked(stories)
        seen = np.flatnonzero(np.bincount(counts.column))
        terms = np.concatenate([seen, np.setdiff1d(other_terms, seen)])
        self.n_seen, self.unknown = len(seen), len(terms)
        self._numbers = np.full(terms.max(initial=0) + 2, self.unknown)
        self._numbers[terms] = np.arange(len(terms))
        self.counts = counts = self.renumbered(counts)
        totals = counts.column_sums(counts.value)
        self.probability = (totals + _UNSEEN_COUNT) / (totals.sum() + _UNSEEN_COUNT * _TERMS_OF_A_LANGUAGE)
        weight = _topicality(counts)
        # A typical word weighs 1, however many stories there are.
        shares = self.probability[: self.n_seen]
        mean_square = shares @ weight[: self.n_seen] ** 2 + max(1 - shares.sum(), 0) * weight[-1] ** 2
        self.weight = weight / np.sqrt(mean_square)

    def numbers(self, terms: Longs) -> Longs:
        return self._numbers.take(terms, mode="clip")

    def renumbered(self, matrix: Entries) -> Entries:
        return matrix._replace(column=self.numbers(matrix.column), shape=(matrix.shape[0], self.unknown + 1))

    def per_length(self, counts: Entries) -> Entries:
        """A story's length is that of its vector of weighted counts, so figures and padding add little."""
        squares = counts.row_sums((counts.value * self.weight[counts.column]) ** 2)
        return counts._replace(value=counts.value / np.sqrt(squares + _LEAST_LENGTH**2)[counts.row])

    def vectors(self, counts: Entries) -> Entries:
        """The product of two is the stories' likeness, from 0 to 1."""
        return counts._replace(value=self.per_length(counts).value * self.weight[counts.column])


def _topicality(counts: Entries) -> Floats:
    """A term that names a subject is in few stories, but is repeated in those. One that is very rare links
    no stories."""
    stories = counts.column_sums(np.minimum(counts.value, 1))
    repeats = counts.column_sums(np.clip((counts.value - 1) / np.log(2), 0, 1))
    rarity = np.log((counts.shape[0] + 2) / (stories + 1))
    reach = (stories + 2) / (stories + 2 + np.sqrt(counts.shape[0]) / 4)
    weight: Floats = rarity**1.5 * (repeats + 0.3) / (stories + 3) * reach
    return weight
