"""The daily update of a vocabulary of fixed size, and the measure of what it gains."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from lattice_ie.errors import LatticeIEError
from lattice_ie.lm.automaton import ROOT
from lattice_ie.lm.mixing import fit_weights, mix
from lattice_ie.lm.model import LanguageModel, compile_model
from lattice_ie.lm.ngrams import END, UNKNOWN
from lattice_ie.lm.pruning import without_words
from lattice_ie.lm.training import kneser_ney
from lattice_ie.text.keys import is_filler

Sentences = Sequence[Sequence[str]]

_WEIGHT_RANGE = (0.05, 0.5)
"""One day's text is too narrow to be trusted beyond this."""
_FEWEST_TO_FIT = 20
_WORDS_SAID = 12


class Coverage(msgspec.Struct, frozen=True):
    vocabulary: int
    oov_rate: float | None
    """The percentage of the held-out words that the model lacks."""
    perplexity: float | None


def least_likely(model: LanguageModel, seen: Counter[str], count: int) -> list[str]:
    """Words that the texts use are not unlikely, whatever the old model says, so they go last."""
    frequencies = _frequencies(model).tolist()
    ranked = sorted(
        (seen[word], frequencies[at], word) for at, word in enumerate(model.words) if not is_filler(word)
    )
    return [word for _, _, word in ranked[:count]]


def _frequencies(model: LanguageModel) -> NDArray[np.float64]:
    """Roughly how often the model says each word. A Kneser-Ney unigram counts only a word's contexts."""
    unigrams, moves, histories = model.automaton
    moves = np.concatenate([unigrams, moves[moves["key"] != 0]])
    state, word = moves["key"] >> 32, moves["key"] & 0xFFFFFFFF
    target = np.where(word == model.word_ids.get(END, -1), model.start, moves["next"])
    probability, backoff = 10 ** moves["log_prob"].astype(float), 10 ** histories["backoff"].astype(float)
    backoff[ROOT] = 0
    mass, total = np.bincount([model.start], [1.0], len(histories)), np.zeros(len(model.words))
    for _ in range(_WORDS_SAID):
        backing = mass
        for _ in model.offsets[2:]:
            backing = np.bincount(histories["shorter"], backing * backoff, len(histories))
            mass = mass + backing
        flow = mass[state] * probability
        flow /= flow.sum()
        total += np.bincount(word, flow, len(total))
        mass = np.bincount(target, flow, len(histories))
    return total


def adapted(
    old: LanguageModel, removed: Sequence[str], recent: Sentences, today: Sentences, weight: float | None
) -> tuple[LanguageModel, float]:
    """The old model less some words, mixed with one of the texts; and the weight of that one.

    The texts are in the new vocabulary. A weight is fitted on the last tenth of today's.
    """
    kept = compile_model(without_words(old.ngrams(), set(removed)))

    def model_of(sentences: Sentences) -> LanguageModel:
        ngrams = kneser_ney(sentences, len(kept.offsets) - 1)
        # The texts bring an <unk> of their own, which is no use to a model without one.
        return compile_model(ngrams if UNKNOWN in kept.word_ids else without_words(ngrams, {UNKNOWN}))

    if weight is None and len(today) >= _FEWEST_TO_FIT:
        cut = len(today) * 9 // 10
        fitted = fit_weights([kept, model_of([*recent, *today[:cut]])], today[cut:])[1]
        weight = float(np.clip(fitted, *_WEIGHT_RANGE))
    weight = weight or _WEIGHT_RANGE[0]
    return compile_model(mix([kept, model_of([*recent, *today])], [1 - weight, weight])), weight


def compared(models: Sequence[LanguageModel], held_out: Sentences) -> tuple[list[Coverage], int]:
    """Perplexity is over the tokens that all the models know, as it would otherwise reward a model for
    lacking rare words. Their number comes second."""
    sizes = [sum(not is_filler(word) for word in model.words) for model in models]
    if not held_out:
        return [Coverage(size, None, None) for size in sizes], 0
    scores = [model.word_scores(held_out) for model in models]
    shared = np.all([is_known for _, is_known, _ in scores], axis=0)
    is_word = np.ones(len(shared), bool)
    is_word[scores[0][2][1:] - 1] = False
    if not (shared & is_word).any():
        raise LatticeIEError("The held-out text has no word that the model knows.")
    return [
        Coverage(
            size,
            round(100 * float(np.mean(~is_known[is_word])), 4),
            round(math.exp(-log_probs[shared].mean()), 3),
        )
        for size, (log_probs, is_known, _) in zip(sizes, scores, strict=True)
    ], int(shared.sum())


def respelled(sentences: Sentences, spellings: Mapping[str, str], unknown: str) -> list[list[str]]:
    return [[spellings.get(word, unknown) for word in words] for words in sentences]
