"""A sparse matrix as a list of its entries, which is cheap to filter and reweigh, and its nearest rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from lattice_ie.jit import Floats, Longs, kernel

ByTopic = NDArray[np.float32]
"""It has a column for each topic."""


class Entries(NamedTuple):
    row: Longs
    column: Longs
    value: Floats
    shape: tuple[int, int]

    def transposed(self) -> "Entries":
        return Entries(self.column, self.row, self.value, (self.shape[1], self.shape[0]))

    def only(self, is_kept: NDArray[np.bool_]) -> "Entries":
        return Entries(self.row[is_kept], self.column[is_kept], self.value[is_kept], self.shape)

    def row_sums(self, values: Floats) -> Floats:
        return np.bincount(self.row, values, self.shape[0]).astype(float)

    def column_sums(self, values: Floats) -> Floats:
        return self.transposed().row_sums(values)

    def dense(self) -> ByTopic:
        return np.asarray(self._matrix().toarray())

    def times(self, table: ByTopic) -> ByTopic:
        return np.asarray(self._replace(shape=(self.shape[0], len(table)))._matrix().tocsr() @ table)

    def _matrix(self) -> Any:
        return coo_array((self.value.astype(np.float32), (self.row, self.column)), self.shape)


def nearest_rows(matrix: Entries, how_many: int) -> Entries:
    """For each row, its greatest products with other rows. The entries must be in the order of their rows."""
    n_rows, n_columns = matrix.shape
    order = np.argsort(matrix.column, kind="stable")
    nearest, products = np.zeros((n_rows, how_many), np.int64), np.zeros((n_rows, how_many))
    _find_nearest(
        np.searchsorted(matrix.row, np.arange(n_rows + 1)),
        matrix.column,
        matrix.value,
        np.searchsorted(matrix.column[order], np.arange(n_columns + 1)),
        matrix.row[order],
        matrix.value[order],
        np.zeros(n_rows),
        nearest,
        products,
    )
    links = Entries(np.arange(n_rows).repeat(how_many), nearest.ravel(), products.ravel(), (n_rows, n_rows))
    return links.only(links.value > 0)


@kernel
def _find_nearest(
    row_offsets: Longs,
    columns: Longs,
    row_values: Floats,
    column_offsets: Longs,
    rows: Longs,
    column_values: Floats,
    sums: Floats,
    nearest: Longs,
    products: Floats,
) -> None:
    for row in range(len(sums)):
        for own in range(row_offsets[row], row_offsets[row + 1]):
            for at in range(column_offsets[columns[own]], column_offsets[columns[own] + 1]):
                sums[rows[at]] += row_values[own] * column_values[at]
        sums[row] = 0.0
        best, last = products[row], products.shape[1] - 1
        for other in range(len(sums)):
            if sums[other] > best[last]:
                at = last
                while at and sums[other] > best[at - 1]:
                    best[at], nearest[row, at] = best[at - 1], nearest[row, at - 1]
                    at -= 1
                best[at], nearest[row, at] = sums[other], other
            sums[other] = 0.0
