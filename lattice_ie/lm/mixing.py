"""Linear mixtures of models, as one back-off model."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.jit import Floats
from lattice_ie.lm.model import NO_ID, LanguageModel, compile_model
from lattice_ie.lm.ngrams import NEVER, Ngrams, Order, distinct_rows

_MAX_ROUNDS = 1000
_SMALLEST = 1e-9


def mix(models: Sequence[LanguageModel], weights: Sequence[float]) -> Ngrams:
    """Every n-gram that any model lists gets the mixture's probability.

    A model gives none to a word it lacks.
    """
    words = list(dict.fromkeys(word for model in models for word in model.words))
    ids = {word: number for number, word in enumerate(words)}
    listed = [
        (np.array([ids[word] for word in model.words], np.int32), model.ngrams().orders) for model in models
    ]
    own_ids = [np.array([model.word_ids.get(word, NO_ID) for word in words], np.int32) for model in models]
    orders = []
    for index in range(max(len(each) for _, each in listed)):
        rows = np.concatenate([shared[own[index].ids] for shared, own in listed if index < len(own)])
        rows = rows[distinct_rows(rows)[0]]
        parts = zip(models, own_ids, weights, strict=True)
        mixed = sum(weight * 10 ** model.last_word_log_probs(own[rows]) for model, own, weight in parts)
        orders.append(Order(rows, np.log10(np.maximum(mixed, 10**NEVER)), np.zeros(len(rows))))
    return renormalized(Ngrams(words, orders))


def fit_weights(
    models: Sequence[LanguageModel], sentences: Sequence[Sequence[str]], folds: bool = False
) -> Floats:
    """Those under which the sentences are most probable. Words that no model knows have no say."""
    scores = (model.word_scores(sentences, folds) for model in models)
    probabilities = np.array(
        [np.where(is_known, np.exp(log_probs), 0.0) for log_probs, is_known, _ in scores]
    )
    probabilities = probabilities[:, probabilities.any(axis=0)]
    if not probabilities.size:
        raise LatticeIEError("The held-out text has no word that the models know.")
    weights = np.full(len(models), 1 / len(models))
    for _ in range(_MAX_ROUNDS):
        before, weights = weights, weights * (probabilities / (weights @ probabilities)).mean(axis=1)
        if np.abs(weights - before).max() < 1e-7:
            break
    return weights


def renormalized(ngrams: Ngrams) -> Ngrams:
    """With the back-off weights under which every history's probabilities sum to 1."""
    orders = list(ngrams.orders)
    for index, (order, longer) in enumerate(pairwise(ngrams.orders)):
        shorter = compile_model(Ngrams(ngrams.words, orders[: index + 1]))
        first, rank = distinct_rows(np.concatenate([order.ids, longer.ids[:, :-1]]))
        own, lower = (
            1 - np.bincount(rank[len(order.ids) :], 10**log_probs, len(first))[rank[: len(order.ids)]]
            for log_probs in (longer.log_prob, shorter.last_word_log_probs(longer.ids[:, 1:]))
        )
        orders[index] = order._replace(
            backoff=np.log10(np.maximum(own, _SMALLEST) / np.maximum(lower, _SMALLEST))
        )
    return Ngrams(ngrams.words, orders)
