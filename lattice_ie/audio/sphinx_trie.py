"""PocketSphinx's binary language models.

The file is a trie whose root level is the newest word: an n-gram's children put one older word before it.
Levels below the root are bit-packed rows, whose weights are indices into tables of 65,536 values.
"""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lattice_ie.errors import LatticeIEError
from lattice_ie.lm.ngrams import Ngrams, Order

LOG_BASE = 1.0001
"""Of all PocketSphinx's scores."""
_MAGIC = b"Trie Language Model"
_TO_LOG10 = math.log10(LOG_BASE)
_WEIGHT_BITS = 16
_UNIGRAM = np.dtype([("log_prob", "<f4"), ("backoff", "<f4"), ("children", "<u4")])


def read_trie(path: Path) -> Ngrams:
    data = path.read_bytes()
    if not data.startswith(_MAGIC):
        raise LatticeIEError(f"{path}: is not a binary language model of PocketSphinx.")
    try:
        return _parse(_Cursor(data))
    except (ValueError, IndexError):
        raise LatticeIEError(f"{path}: is damaged or cut short. Install pocketsphinx again.") from None


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, len(_MAGIC)

    def take(self, dtype: str | np.dtype[np.void], count: int) -> np.ndarray:
        values = np.frombuffer(self._data, dtype, count, self._at)
        self._at += values.nbytes
        return values

    def number(self, dtype: str) -> int:
        return int(self.take(dtype, 1)[0])

    def columns(self, count: int, widths: list[int]) -> list[NDArray[np.int64]]:
        """The fields of `count` bit-packed rows and of the one that closes them."""
        row_bits = sum(widths)
        packed = self.take("u1", ((count + 1) * row_bits + 7) // 8 + 8)
        windows = np.ndarray(len(packed) - 7, "<i8", packed.data, strides=(1,))
        bit, columns = np.arange(count + 1) * row_bits, []
        for width in widths:
            columns.append(windows[bit >> 3] >> (bit & 7) & (1 << width) - 1)
            bit += width
        return columns


def _parse(cursor: _Cursor) -> Ngrams:
    order = cursor.number("u1")
    counts: list[int] = cursor.take("<u4", order).tolist()
    cursor.number("<i4")  # The kind of quantization, of which there is only one.
    tables = [cursor.take("<f4", 1 << _WEIGHT_BITS) * _TO_LOG10 for _ in range(2 * order - 3)]
    unigrams = cursor.take(_UNIGRAM, counts[0] + 1)
    ids, children = np.arange(counts[0], dtype=np.int32)[:, None], unigrams["children"].astype(np.int64)
    orders = [Order(ids, unigrams["log_prob"][:-1] * _TO_LOG10, unigrams["backoff"][:-1] * _TO_LOG10)]
    word_bits = counts[0].bit_length()
    for level in range(1, order):
        # The header may count more rows than the level above points to.
        used, parents = slice(children[-1]), np.repeat(ids, np.diff(children), axis=0)
        if level < order - 1:
            widths = [word_bits, _WEIGHT_BITS, _WEIGHT_BITS, counts[level + 1].bit_length()]
            word, backoff_bin, prob_bin, children = cursor.columns(counts[level], widths)
            backoff, children = tables[2 * level - 1][backoff_bin[used]], children[: len(parents) + 1]
        else:
            word, prob_bin = cursor.columns(counts[level], [word_bits, _WEIGHT_BITS])
            backoff = np.zeros(len(parents), np.float32)
        ids = np.column_stack([word[used].astype(np.int32), parents])
        orders.append(Order(ids, tables[2 * level - 2][prob_bin[used]], backoff))
    words = cursor.take("u1", cursor.number("<i4")).tobytes().decode().split("\0")[: counts[0]]
    return Ngrams(words, orders)
