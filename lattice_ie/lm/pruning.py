"""Cutting a back-off model down: in words, in order, and by relative entropy (Stolcke, 1998)."""

from collections.abc import Collection
from itertools import islice

import numpy as np

from lattice_ie.jit import Floats, Ints
from lattice_ie.lm.classes import CLASSES
from lattice_ie.lm.mixing import renormalized
from lattice_ie.lm.model import LanguageModel, compile_model
from lattice_ie.lm.ngrams import BEGIN, END, NEVER, UNKNOWN, Ngrams, Order, distinct_rows

_MARKS = {BEGIN, END, UNKNOWN, UNKNOWN.upper(), *CLASSES}
_SMALLEST = 1e-9


def with_fewer_words(ngrams: Ngrams, allowed: Collection[str] | None, size: int | None) -> Ngrams:
    """Keeps the `size` most probable of the `allowed` words, and tokens such as `<s>` and `<unk>`."""
    unigrams = ngrams.orders[0]
    ranked = (ngrams.words[each] for each in unigrams.ids[np.argsort(-unigrams.log_prob, kind="stable"), 0])
    wanted = (word for word in ranked if word not in _MARKS and (allowed is None or word in allowed))
    return without_words(ngrams, set(ngrams.words) - _MARKS.union(islice(wanted, size)))


def without_words(ngrams: Ngrams, words: Collection[str]) -> Ngrams:
    stays = np.array([word not in words for word in ngrams.words])
    new_ids = (np.cumsum(stays) - 1).astype(np.int32)
    kept = (order.take(np.flatnonzero(stays[order.ids].all(axis=1))) for order in ngrams.orders)
    unigrams, *longer = (order._replace(ids=new_ids[order.ids]) for order in kept if len(order.ids))
    left = [word for word in ngrams.words if word not in words]
    return renormalized(Ngrams(left, [scaled_unigrams(unigrams, left, 1.0), *longer]))


def scaled_unigrams(unigrams: Order, words: list[str], total: float) -> Order:
    """Some toolkits give `<s>` a probability, though it is never predicted."""
    counts = unigrams.ids[:, 0] != (words.index(BEGIN) if BEGIN in words else -1)
    shift = np.log10(total / (10 ** unigrams.log_prob[counts]).sum())
    return unigrams._replace(log_prob=unigrams.log_prob + shift * counts)


def pruned(ngrams: Ngrams, threshold: float) -> Ngrams:
    """Drops each n-gram whose loss alone would raise the perplexity by less than that share."""
    model, orders = compile_model(ngrams), ngrams.orders[:1]
    needed = np.empty((0, len(ngrams.orders)), np.int32)
    for order in reversed(ngrams.orders[1:]):
        first, rank = distinct_rows(np.concatenate([order.ids, needed]))
        is_history = np.bincount(rank[len(order.ids) :], minlength=len(first))[rank[: len(order.ids)]] > 0
        kept = order.take(is_history | (np.expm1(_divergence(model, order)) >= threshold))
        needed = kept.ids[:, :-1]
        if len(kept.ids):
            orders.insert(1, kept)
    return renormalized(truncated(Ngrams(ngrams.words, orders), len(orders)))


def truncated(ngrams: Ngrams, order: int) -> Ngrams:
    *lower, top = ngrams.orders[:order]
    return Ngrams(ngrams.words, [*lower, top._replace(backoff=np.zeros(len(top.ids)))])


def _divergence(model: LanguageModel, order: Order) -> Floats:
    """The relative entropy between the model and the model without each n-gram."""
    own, lower = (
        np.maximum(10**each, 10**NEVER)
        for each in (order.log_prob, model.last_word_log_probs(order.ids[:, 1:]))
    )
    first, history = distinct_rows(order.ids[:, :-1])
    own_left, lower_left = (
        np.maximum(1 - np.bincount(history, each), _SMALLEST)[history] for each in (own, lower)
    )
    old_weight, new_weight = own_left / lower_left, (own_left + own) / (lower_left + lower)
    change = own * np.log(lower * new_weight / own) + own_left * np.log(new_weight / old_weight)
    divergence: Floats = -_probabilities(model, order.ids[first, :-1])[history] * change
    return divergence


def _probabilities(model: LanguageModel, histories: Ints) -> Floats:
    """A sentence begins as often as one ends, though a model gives `<s>` no probability."""
    opening = histories[:, :1]
    if BEGIN in model.word_ids and END in model.word_ids:
        opening = np.where(opening == model.word_ids[BEGIN], model.word_ids[END], opening)
    beginnings = [opening, *(histories[:, :length] for length in range(2, histories.shape[1] + 1))]
    return np.asarray(10 ** sum(map(model.last_word_log_probs, beginnings)))
