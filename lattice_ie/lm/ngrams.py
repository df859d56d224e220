"""A back-off model as its n-grams, in the form that is read, trained, changed and written."""

from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Ints

BEGIN, END, UNKNOWN = "<s>", "</s>", "<unk>"
NEVER = -99.0
"""What ARPA files write for the logarithm of 0."""


class Order(NamedTuple):
    """The n-grams of one length. Logarithms are in base 10."""

    ids: Ints
    """A row of word ids for each."""
    log_prob: Floats
    backoff: Floats

    def take(self, rows: np.ndarray) -> "Order":
        return Order(self.ids[rows], self.log_prob[rows], self.backoff[rows])


class Ngrams(NamedTuple):
    words: list[str]
    orders: list[Order]
    """The unigrams, which list every word once, then the bigrams, and so on."""


def concatenated(parts: list[Order]) -> Order:
    return Order(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def distinct_rows(ids: Ints) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, in the rows' sorted order, and each row's place among those."""
    rank = np.zeros(len(ids), np.int64)
    for column in ids.T:
        _, first, rank = np.unique(rank << 32 | column, return_index=True, return_inverse=True)
    return first, rank
