"""Interpolated, modified Kneser-Ney estimation (Chen and Goodman, 1998)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.jit import Floats, Ints
from lattice_ie.lm.ngrams import BEGIN, END, NEVER, UNKNOWN, Ngrams, Order

_UNKNOWN, _BEGIN, _END = range(3)
_USUAL_DISCOUNTS = (0.5, 1.0, 1.5)


class _Counted(NamedTuple):
    ids: Ints
    count: Any
    history: Any
    """The row of all its words but the last, among the shorter n-grams; `suffix` is that of all but the
    first."""
    suffix: Any


def kneser_ney(
    sentences: Iterable[Sequence[str]],
    order: int,
    *,
    vocabulary: Iterable[str] | None = None,
    min_counts: Sequence[int] = (),
) -> Ngrams:
    """With a `vocabulary`, other words are `<unk>`. `min_counts` are for bigrams and up; the last repeats."""
    ids: dict[str, int] = defaultdict(count().__next__)
    for word in (UNKNOWN, BEGIN, END, *(vocabulary or ())):
        ids[word]
    number = ids.__getitem__ if vocabulary is None else lambda word: ids.get(word, _UNKNOWN)
    marked = ((BEGIN, *(word for word in words if word != BEGIN and word != END), END) for words in sentences)
    tokens = np.fromiter(map(number, chain.from_iterable(marked)), np.int32)
    if not np.count_nonzero(tokens > _END):
        raise LatticeIEError("There are no words to train on.")
    tables = _count(tokens, len(ids), order)
    limits = np.maximum.accumulate([0, *min_counts, *[max(min_counts, default=0)] * order])
    orders: list[Order] = []
    lower, kept = np.array([1 / (len(ids) - 1)]), []
    for table, longer, limit in zip(tables, [*tables[1:], None], limits, strict=False):
        kept.append(table.count >= limit)
        lower, weights = _interpolated(table, _adjusted(table, longer), kept[-1], lower)
        if orders:
            orders[-1].backoff[:] = np.log10(weights)
        orders.append(Order(table.ids, np.log10(lower), np.zeros(len(lower))))
    orders[0].log_prob[_BEGIN] = NEVER
    return Ngrams(list(ids), [each.take(rows) for each, rows in zip(orders, kept, strict=True) if rows.any()])


def _count(tokens: Ints, n_words: int, order: int) -> list[_Counted]:
    none = np.zeros(n_words, np.intp)
    tables = [
        _Counted(
            np.arange(n_words, dtype=np.int32)[:, None], np.bincount(tokens, minlength=n_words), none, none
        )
    ]
    row_at = tokens.astype(np.int64)  # Of the n-gram that ends at each place, or -1.
    for _ in range(order - 1):
        places = np.flatnonzero((row_at[:-1] >= 0) & (tokens[1:] != _BEGIN)) + 1
        if not len(places):
            break
        keys, rows, counts = np.unique(
            row_at[places - 1] * n_words + tokens[places], return_inverse=True, return_counts=True
        )
        suffix, (history, word) = np.empty(len(keys), np.intp), np.divmod(keys, n_words)
        suffix[rows] = row_at[places]
        tables.append(
            _Counted(
                np.column_stack([tables[-1].ids[history], word.astype(np.int32)]), counts, history, suffix
            )
        )
        row_at = np.full(len(tokens), -1)
        row_at[places] = rows
    return tables


def _adjusted(table: _Counted, longer: _Counted | None) -> Any:
    """Below the top, an n-gram counts the different words before it, unless it begins a sentence."""
    counts = table.count if longer is None else np.bincount(longer.suffix, minlength=len(table.ids))
    return np.where(table.ids[:, 0] == _BEGIN, table.count * (table.ids.shape[1] > 1), counts)


def _interpolated(table: _Counted, counts: Any, is_kept: Any, lower: Floats) -> tuple[Floats, Floats]:
    """Each n-gram's probability, and each history's weight for the shorter one."""
    discounted = np.where(is_kept, counts - np.array([0, *_discounts(counts)])[np.minimum(counts, 3)], 0)
    totals, held = (np.bincount(table.history, each, len(lower)) for each in (counts, discounted))
    totals = np.maximum(totals, 1)
    weights = 1 - held / totals
    return discounted / totals[table.history] + weights[table.history] * lower[table.suffix], weights


def _discounts(counts: Any) -> Sequence[float]:
    """For n-grams seen once, twice, and more often. A small text may not have the counts to tell."""
    times = np.bincount(np.minimum(counts, 5), minlength=5)
    if not times[1:5].all():
        return _USUAL_DISCOUNTS
    ratio = times[1] / (times[1] + 2 * times[2])
    discounts = [k - (k + 1) * ratio * times[k + 1] / times[k] for k in (1, 2, 3)]
    return discounts if min(discounts) > 0 else _USUAL_DISCOUNTS
