"""The German ALERT system's model: windows of five characters, quantised, as a unigram's observations.

It needs no lexicon, so it sees the parts of a compound and most of a misspelt word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lattice_ie.jit import Floats, Longs
from lattice_ie.topics.meanings import Singles
from lattice_ie.topics.models.ngrams import Unigram, fit_unigram, per_term
from lattice_ie.topics.table import Sparse, Table

_REPEATS = np.array([1, 2, 3, 2, 1])  # Three frames of three characters hold the middle ones again.
_LETTERS, _PROTOTYPES, _ROUNDS = 32, 1000, 20
_MOST_WINDOWS = 20_000  # The commonest ones place the prototypes.
_SHARPNESS, _STEP, _BATCH = 4.0, 0.05, 4000


class Characters(NamedTuple):
    prototypes: Singles
    """A window goes to the column that has the greatest product with it. The last row is a bias."""
    topics: Unigram
    """Over the prototypes."""

    def scores(self, table: Table, names: Sequence[str]) -> Floats:
        counts = _quantised(*_windows(table, names), self.prototypes)
        return per_term(self.topics.log_ratios(counts, np.arange(counts.shape[1])), counts.sum(axis=1))


def fit_characters(table: Table, labels: Sparse, names: Sequence[str], by_information: bool) -> Characters:
    counts, vectors = _windows(table, names)
    frequency = counts.sum(axis=0)
    common = np.argsort(-frequency, kind="stable")[: min(_MOST_WINDOWS, np.count_nonzero(frequency))]
    prototypes = _k_means(vectors[common], np.sqrt(frequency[common]))
    if by_information:
        prototypes = _most_informative(
            prototypes, vectors[common], (counts[:, common].sqrt().T @ labels).tocsr()
        )
    size = prototypes.shape[1]
    return Characters(
        prototypes, fit_unigram(_quantised(counts, vectors, prototypes), np.arange(size), labels, size)
    )


def _windows(table: Table, names: Sequence[str]) -> tuple[Sparse, Sparse]:
    """The count of each window in each row, and each window's vector with a 1 at its end."""
    width, numbers = len(_REPEATS), dict[str, int]()
    entries = [
        (column, numbers.setdefault(padded[at : at + width], len(numbers)))
        for column, term in enumerate(table.terms.tolist())
        for padded in [f" {names[term]} ".ljust(width)]
        for at in range(len(padded) - width + 1)
    ]
    of_terms = csr_array(
        (np.ones(len(entries)), np.array(entries, int).reshape(-1, 2).T), (len(table.terms), len(numbers))
    )
    letters = np.array([*map(ord, "".join(numbers))], int).reshape(-1, width) % _LETTERS
    places = np.pad(letters, ((0, 0), (0, 1))) + _LETTERS * np.arange(width + 1)
    values = np.tile(np.sqrt([*_REPEATS, 1], dtype=np.float32), len(numbers))
    offsets = np.arange(len(numbers) + 1) * (width + 1)
    return table.counts @ of_terms, csr_array(
        (values, places.ravel(), offsets), (len(numbers), width * _LETTERS + 1)
    )


def _nearest(vectors: Sparse, prototypes: Singles) -> Longs:
    blocks = (vectors[first : first + _BATCH] @ prototypes for first in range(0, vectors.shape[0], _BATCH))
    return np.concatenate([np.empty(0, np.int64), *(block.argmax(axis=1) for block in blocks)])


def _membership(nearest: Longs, weights: Floats, size: int) -> Sparse:
    return csr_array((weights, nearest, np.arange(len(nearest) + 1)), (len(nearest), size))


def _quantised(counts: Sparse, vectors: Sparse, prototypes: Singles) -> Sparse:
    nearest = _nearest(vectors, prototypes)
    return counts @ _membership(nearest, np.ones(len(nearest)), prototypes.shape[1])


def _k_means(vectors: Sparse, weights: Floats) -> Singles:
    size = min(_PROTOTYPES, len(weights))
    chosen = np.random.default_rng(0).choice(len(weights), size, replace=False, p=weights / weights.sum())
    centres: Singles = vectors[chosen].toarray().T.copy()
    for is_last in [False] * _ROUNDS + [True]:
        centres[-1] = -0.5 * (centres[:-1] ** 2).sum(axis=0)
        if not is_last:
            sums = (vectors.T @ _membership(_nearest(vectors, centres), weights, size)).toarray()
            np.divide(sums, sums[-1], out=centres, where=sums[-1] > 0, casting="same_kind")
    return centres


def _most_informative(prototypes: Singles, vectors: Sparse, by_topic: Sparse) -> Singles:
    """Gradient ascent on the mutual information of prototypes and topics, with soft assignments."""
    prototypes, scale = prototypes.copy(), np.zeros_like(prototypes)
    by_topic = by_topic.astype(np.float32)
    for turn in range(1, _ROUNDS + 1):
        shares = vectors @ (np.float32(_SHARPNESS) * prototypes)
        np.exp((shares - shares.max(axis=1, keepdims=True)).clip(min=-30), out=shares)
        shares /= shares.sum(axis=1, keepdims=True)
        joint = by_topic.T @ shares + np.float32(0.01)
        worth = by_topic @ np.log(joint / joint.sum(axis=0))
        gradient = vectors.T @ (shares * (worth - (shares * worth).sum(axis=1, keepdims=True)))
        scale += (gradient**2 - scale) / turn
        prototypes += _STEP * gradient / (np.sqrt(scale) + 1e-2)
    return prototypes
