"""Matrix products in which a row's result does not depend on the other rows.

BLAS sums in an order that follows a row's place, so its last digits would change with `--jobs` and `--shard`.
"""

import numpy as np
from numpy.typing import NDArray

from lattice_ie.jit import inlined, kernel

Singles = NDArray[np.float32]


def steady_product(rows: Singles, weights: Singles) -> Singles:
    """`rows @ weights`, for two matrices or two stacks of them."""
    product = np.zeros((*rows.shape[:-1], weights.shape[-1]), np.float32)
    for each in zip(rows, weights, product, strict=True) if rows.ndim == 3 else [(rows, weights, product)]:
        _multiply(*map(np.ascontiguousarray, each))
    return product


@kernel
def _multiply(rows: Singles, weights: Singles, product: Singles) -> None:
    """Two rows and eight weights at a time, which is what fits the registers."""
    n_rows, depth = rows.shape
    whole = depth - depth % 8
    for at in range(0, whole, 8):
        for row in range(0, n_rows - 1, 2):
            one, other = _eight(rows[row], at), _eight(rows[row + 1], at)
            first, second = product[row], product[row + 1]
            for column in range(len(first)):
                own = _eight(weights[:, column], at)
                first[column] += _dot(one, own)
                second[column] += _dot(other, own)
        if n_rows % 2:
            one, last = _eight(rows[n_rows - 1], at), product[n_rows - 1]
            for column in range(len(last)):
                last[column] += _dot(one, _eight(weights[:, column], at))
    for at in range(whole, depth):
        for row in range(n_rows):
            for column in range(product.shape[1]):
                product[row, column] += rows[row, at] * weights[at, column]


@inlined
def _eight(x: Singles, at: int) -> tuple[float, ...]:
    return x[at], x[at + 1], x[at + 2], x[at + 3], x[at + 4], x[at + 5], x[at + 6], x[at + 7]


@inlined
def _dot(x: tuple[float, ...], y: tuple[float, ...]) -> float:
    return ((x[0] * y[0] + x[1] * y[1]) + (x[2] * y[2] + x[3] * y[3])) + (
        (x[4] * y[4] + x[5] * y[5]) + (x[6] * y[6] + x[7] * y[7])
    )
