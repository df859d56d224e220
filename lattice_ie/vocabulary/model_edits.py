"""Words put into and taken out of an n-gram model, which sums to one after each change."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from lattice_ie.lattice.batch import offsets_of, owners
from lattice_ie.lm.classes import Members
from lattice_ie.lm.mixing import renormalized
from lattice_ie.lm.model import LanguageModel, compile_model
from lattice_ie.lm.ngrams import BEGIN, END, UNKNOWN, Ngrams, Order, concatenated
from lattice_ie.lm.pruning import scaled_unigrams
from lattice_ie.vocabulary.classes import NAME_CLASSES

_RESERVE = 10.0
"""The count that a class keeps for words still unknown, so that one new word does not take all of it."""
_LEAST_UNKNOWN = -4.0
_MOST_FOR_UNIGRAMS = 0.1
_MOST_COPIES = 500_000

_log = logging.getLogger(__name__)


def class_tokens(model: LanguageModel, classes: Collection[str]) -> dict[str, str | None]:
    """What stands for each class in this model: its own token, `<name>`, `<unk>` or nothing."""
    unknown = _usable_unknown(model)
    any_name = "<name>" if "<name>" in model.word_ids else unknown
    return {
        each: each
        if each in model.word_ids and each != UNKNOWN
        else any_name
        if each in NAME_CLASSES
        else unknown
        for each in classes
    }


def _usable_unknown(model: LanguageModel) -> str | None:
    """An `<unk>` that training never saw has too little probability to share out."""
    for token in (UNKNOWN, UNKNOWN.upper(), "<oov>", "<OOV>", "[unk]"):
        number = model.word_ids.get(token)
        if number is not None and (
            model.automaton.unigrams["log_prob"][number] >= _LEAST_UNKNOWN
            or (model.nodes["word"][model.offsets[1] :] == number).any()
        ):
            return token
    return None


def joined_members(members: Members, counts: Mapping[str, tuple[str, float]]) -> Members:
    """Old and new members share their class by their counts. The old ones' follow from what they left."""
    taken: dict[str, float] = defaultdict(float)
    sizes = Counter(token for token, _ in members.values())
    for token, share in members.values():
        taken[token] += share
    old_totals = {
        token: _RESERVE / (1 - each) if each < 1 - 1e-6 else sizes[token] for token, each in taken.items()
    }
    everyone = {word: (token, share * old_totals[token]) for word, (token, share) in members.items()} | dict(
        counts
    )
    totals = {token: _RESERVE for token, _ in everyone.values()}
    for token, count in everyone.values():
        totals[token] += count
    return {word: (token, count / totals[token]) for word, (token, count) in everyone.items()}


def with_unigrams(ngrams: Ngrams, counts: Mapping[str, float]) -> Ngrams:
    """Each occurrence of a new word is worth the mean probability of a word, which the old ones pay for."""
    shares = np.array(list(counts.values()), float) / len(ngrams.words)
    shares *= min(1.0, _MOST_FOR_UNIGRAMS / shares.sum())
    ids = np.arange(len(counts), dtype=np.int32)[:, None] + len(ngrams.words)
    old = scaled_unigrams(ngrams.orders[0], ngrams.words, 1 - shares.sum())
    unigrams = concatenated([old, Order(ids, np.log10(shares), np.zeros(len(ids)))])
    return renormalized(Ngrams([*ngrams.words, *counts], [unigrams, *ngrams.orders[1:]]))


def with_members_listed(model: LanguageModel) -> Ngrams:
    """A plain model, with a copy of each n-gram of a class for each member. The token keeps what is left."""
    ngrams = model.ngrams()
    members = {word: each for word, each in model.members.items() if word not in model.word_ids}
    if not members:
        return ngrams
    tokens = np.array([*range(len(model.words)), *(model.word_ids[token] for token, _ in members.values())])
    shares = np.array([0.0] * len(model.words) + [share for _, share in members.values()])
    shares[: len(model.words)] = np.maximum(1 - np.bincount(tokens, shares), 1e-99)
    sizes = np.bincount(tokens)
    by_token, first, log_shares = np.argsort(tokens, kind="stable"), offsets_of(sizes), np.log10(shares)
    orders = []
    for order in _within_budget(model, ngrams, sizes).orders:
        has_class = sizes[order.ids].max(axis=1) > 1
        copies = order.take(has_class)
        for column in range(order.ids.shape[1]):
            offsets = offsets_of(sizes[copies.ids[:, column]])
            rows = owners(offsets)
            copies = copies.take(rows)
            copies.ids[:, column] = by_token[
                first[copies.ids[:, column]] + np.arange(len(rows)) - offsets[rows]
            ]
        copies = copies._replace(log_prob=copies.log_prob + log_shares[copies.ids[:, -1]])
        orders.append(concatenated([order.take(~has_class), copies]))
    orders[0] = orders[0].take(np.argsort(orders[0].ids[:, 0]))
    return Ngrams([*model.words, *members], orders)


def _within_budget(model: LanguageModel, ngrams: Ngrams, sizes: NDArray[np.intp]) -> Ngrams:
    """Two classes in an n-gram multiply its copies. Those with the least probability for each copy go."""
    unigrams, *longer = ngrams.orders
    copies = [sizes[order.ids].prod(axis=1, dtype=float) for order in longer]
    if sum((each - 1).sum() for each in copies) <= _MOST_COPIES:
        return ngrams
    rows = [np.flatnonzero(each > 1) for each in copies]
    worth = [_log_joint(model, o.ids[r]) - np.log(c[r]) for o, r, c in zip(longer, rows, copies, strict=True)]
    values = np.concatenate(worth)
    best_first = np.argsort(-values)
    costs = np.cumsum(np.concatenate([c[r] - 1 for c, r in zip(copies, rows, strict=True)])[best_first])
    bar = values[best_first[np.searchsorted(costs, _MOST_COPIES, side="right")]]
    # An n-gram is worth no more than its history, so none is left without one.
    kept = [
        order.take(np.delete(np.arange(len(order.ids)), row[value <= bar]))
        for order, row, value in zip(longer, rows, worth, strict=True)
    ]
    _log.warning(
        f"the ARPA file backs off for the {np.count_nonzero(values <= bar)} rarest of the {len(values)} "
        "n-grams with new words, which keeps it small. G.fst and the class model have them all"
    )
    return renormalized(Ngrams(ngrams.words, [unigrams, *(order for order in kept if len(order.ids))]))


def _log_joint(model: LanguageModel, ids: NDArray[np.int32]) -> NDArray[np.float64]:
    offsets = np.arange(0, ids.size + 1, ids.shape[1], dtype=np.int32)
    log_probs = model.log_probs(ids.ravel(), offsets).reshape(ids.shape)
    if BEGIN in model.word_ids and END in model.word_ids:
        # Sentences begin as often as they end.
        log_probs[ids == model.word_ids[BEGIN]] = (
            np.log(10) * model.automaton.unigrams["log_prob"][model.word_ids[END]]
        )
    return np.asarray(np.minimum(log_probs, 0).sum(axis=1))


def with_words(model: LanguageModel, words: Mapping[str, tuple[str, float]]) -> LanguageModel:
    """The model with new words, each given with its class and its count."""
    tokens = class_tokens(model, {each for each, _ in words.values()})
    joining = {word: (token, count) for word, (each, count) in words.items() if (token := tokens[each])}
    members = joined_members(model.members, joining) if joining else model.members
    if alone := {word: count for word, (_, count) in words.items() if word not in joining}:
        model = compile_model(with_unigrams(model.ngrams(), alone))
    return model.with_members(members)
