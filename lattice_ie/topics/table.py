"""Bags of terms as the rows of a sparse matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lattice_ie.jit import Floats, Longs
from lattice_ie.topics.counting import NO_TERM
from lattice_ie.topics.meanings import Meanings, Singles
from lattice_ie.topics.terms import Bag, joined

Sparse = Any
"""SciPy's `csr_array`."""
_PAIR_BITS = 32


@dataclass(frozen=True)
class Table:
    """It has a column only for each term that occurs, so that its cost does not follow a model's size."""

    counts: Sparse
    terms: Longs
    """The id of each column, in rising order."""
    pair_counts: Sparse
    pairs: Longs
    """The key of each of their columns."""

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def rows(self, rows: NDArray[Any]) -> "Table":
        return Table(self.counts[rows], self.terms, self.pair_counts[rows], self.pairs)

    @property
    def sizes(self) -> Floats:
        return np.asarray(self.counts.sum(axis=1))


def table_of(bags: Sequence[Bag], least: float = 0.0) -> Table:
    """Counts under `least` are left out."""
    whole, row = joined(bags), np.repeat(np.arange(len(bags)), [len(bag.term) for bag in bags])
    is_kept = whole.expected >= least
    row, previous, term = row[is_kept], whole.previous[is_kept], whole.term[is_kept]
    count = whole.expected[is_kept]
    is_pair = previous != NO_TERM
    keys = previous[is_pair].astype(np.int64) << _PAIR_BITS | term[is_pair]
    return Table(
        *_compact(len(bags), row, term.astype(np.int64), count),
        *_compact(len(bags), row[is_pair], keys, count[is_pair]),
    )


def split_pairs(keys: Longs) -> tuple[Longs, Longs]:
    return keys >> _PAIR_BITS, keys & (1 << _PAIR_BITS) - 1


def _compact(n_rows: int, row: Longs, keys: Longs, count: Floats) -> tuple[Sparse, Longs]:
    distinct, column = np.unique(keys, return_inverse=True)
    return csr_array((count, (row, column)), shape=(n_rows, len(distinct))), distinct


def times_rows(counts: Sparse, rows: Longs, weights: Sparse) -> Floats:
    """`counts @ weights[rows]`, where a row past the last is all zeros."""
    known = np.flatnonzero(rows < weights.shape[0])
    return np.asarray((counts[:, known] @ weights[rows[known]]).toarray(), float)


def spread_rows(matrix: Sparse, rows: Longs, n_rows: int) -> Sparse:
    """With its rows at those places of a taller matrix."""
    entries = matrix.tocoo()
    return csr_array((entries.data, (rows[entries.row], entries.col)), (n_rows, matrix.shape[1]), np.float32)


def with_values(matrix: Sparse, values: NDArray[Any]) -> Sparse:
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def by_row(matrix: Sparse, values: NDArray[Any]) -> NDArray[Any]:
    """Each row's value, once for each of its entries."""
    return np.repeat(values, np.diff(matrix.indptr))


def unit_sparse_rows(matrix: Sparse) -> Sparse:
    lengths = np.sqrt(with_values(matrix, matrix.data**2).sum(axis=1)).clip(min=1e-9)
    return with_values(matrix, matrix.data / by_row(matrix, lengths))


def summed_meanings(weights: Sparse, terms: Longs, meanings: Meanings) -> Singles:
    return np.asarray(weights.astype(np.float32) @ meanings.vectors(terms))
