"""Beam search through frames, the trie and the LM at once, so that no graph is compiled.

A state of the lattice is an LM state at the frame where a word begins. What is heard from there on does not
depend on the word before, so rival words meet in such states and none is lost where hypotheses merge.
"""

from typing import Any, NamedTuple

import numpy as np

from lattice_ie.audio.ctc.tokens import BEGINS, GOES_ON, LogProbs, Spellings, Tokens
from lattice_ie.audio.ctc.trie import NO_ENTRY, TRIE_ROOT, Trie, child_of
from lattice_ie.jit import (
    Floats,
    Ints,
    Longs,
    Records,
    inlined,
    kernel,
    record_type,
    routine,
    scratch,
    unsigned,
    wide,
)
from lattice_ie.lm.automaton import Automaton, step
from lattice_ie.lm.model import NO_ID, LanguageModel
from lattice_ie.lm.ngrams import END

START, FINAL = 0, 1
ARC = record_type(
    source=np.int32, target=np.int32, entry=np.int32, end=np.int32, language=np.float32, acoustic=np.float32
)
"""A word and the pause after it. `end` is the frame after its last token, and the scores are logarithms."""
_HYPOTHESIS = record_type(
    score=np.float64,
    acoustic=np.float32,
    language=np.float32,
    history=np.int32,
    node=np.int32,
    entry=np.int32,
    after=np.int32,
    token=np.int32,
    source=np.int32,
    end=np.int32,
)
"""Within a word it is at a `node`, and `language` is that node's best. After one it is back at the root,
with the word's `entry`, its true `language`, and the LM state `after` it. Both scores count from `source`."""
_Hypothesis = Any
_SLOT = record_type(key=np.int64, token=np.int32, frame=np.int32, value=np.int32)
_PROGRESS = record_type(
    cutoff=np.float64, frame=np.int64, n_next=np.int64, n_states=np.int64, n_arcs=np.int64
)
_TOKENS_A_FRAME = 32
_MOST_ACTIVE, _MOST_NEXT, _SLOTS = 1_000, 8_000, 1 << 15
_MOST_ARCS = 2_000_000
_BINS = 64


class Weights(NamedTuple):
    lm: float
    word_cost: float
    """On the LM's scale."""
    beam: float


class Found(NamedTuple):
    arcs: Records
    """With dead ends, and some twice. None leads to `FINAL` if every hypothesis died within a word."""
    frames: Ints
    """Of each state."""


class _Search(NamedTuple):
    trie: Trie
    automaton: Automaton
    weights: Weights
    kinds: Longs
    spellings: Spellings
    blank: int
    progress: Records
    slots: Records
    arcs: Records
    frames: Ints


def search(log_probs: LogProbs, tokens: Tokens, trie: Trie, model: LanguageModel, weights: Weights) -> Found:
    """The beam narrows until the arcs fit, as sound that is no speech can need."""
    likeliest = np.ascontiguousarray(np.argsort(-log_probs, axis=1)[:, :_TOKENS_A_FRAME])
    progress, slots = np.zeros(1, _PROGRESS), np.zeros(_SLOTS, _SLOT)
    arcs, frames = scratch(_MOST_ARCS, ARC), scratch(_MOST_ARCS + 2, np.int32)
    pools = np.zeros(_MOST_NEXT, _HYPOTHESIS), np.zeros(_MOST_NEXT, _HYPOTHESIS)
    of_tokens = tokens.kinds, tokens.spellings, tokens.blank
    work = _Search(trie, model.automaton, weights, *of_tokens, progress, slots, arcs, frames)
    _search(work, log_probs, likeliest, model.start, model.word_ids.get(END, NO_ID), *pools, np.zeros(_BINS))
    if progress["n_arcs"][0] == _MOST_ARCS:
        return search(log_probs, tokens, trie, model, weights._replace(beam=weights.beam * 0.7))
    return Found(arcs[: progress["n_arcs"][0]], frames[: progress["n_states"][0]])


@kernel
def _search(
    work: _Search,
    log_probs: LogProbs,
    likeliest: Longs,
    start: int,
    end_token: int,
    active: Records,
    following: Records,
    bins: Floats,
) -> None:
    progress, first, n_active = work.progress[0], active[0], 1
    first["after"], first["entry"], first["token"] = start, NO_ENTRY, work.blank
    progress["n_states"], work.frames[FINAL] = 2, len(log_probs)
    for frame in range(len(log_probs)):
        progress["frame"], progress["n_next"], progress["cutoff"] = frame, 0, -np.inf
        for index in range(n_active):
            _advance(work, active[index], log_probs[frame], likeliest[frame], following)
        n_active = _keep_best(following, progress["n_next"], work.weights.beam, bins, active)
        if progress["n_arcs"] == _MOST_ARCS:
            return
    for index in range(n_active):
        old = active[index]
        if old["node"] == TRIE_ROOT:
            _finish(work, old, old["entry"], old["language"], old["after"], end_token)
        entry = wide(work.trie.nodes[old["node"]]["entry"])
        while entry != NO_ENTRY:
            language, after = _word_score(work, old["history"], entry)
            _finish(work, old, entry, language, after, end_token)
            entry = wide(work.trie.entries[entry]["next"])


@inlined
def _advance(work: _Search, old: _Hypothesis, heard: LogProbs, likeliest: Longs, following: Records) -> None:
    progress, node, last = work.progress[0], wide(old["node"]), wide(old["token"])
    for token in (work.blank, last):
        new = _admit(
            work, following, old, old["score"] + heard[token], old["history"], node, old["entry"], token
        )
        if new >= 0:
            following[new]["acoustic"] += heard[token]
            if work.spellings.offsets[token] < work.spellings.offsets[token + 1]:
                following[new]["end"] = progress["frame"] + 1
    for token in likeliest:
        if old["score"] + heard[token] < progress["cutoff"]:
            break
        if token == work.blank or token == last:
            continue
        if node == TRIE_ROOT:
            _leave_word(
                work, following, old, old["entry"], old["language"], old["after"], token, heard[token]
            )
            continue
        child = TRIE_ROOT if work.kinds[token] == BEGINS else _descend(work, node, token)
        if child != TRIE_ROOT:
            best = work.trie.nodes[unsigned(child)]["best"]
            score = old["score"] + heard[token] + work.weights.lm * (best - old["language"])
            new = _admit(work, following, old, score, old["history"], child, NO_ENTRY, token)
            if new >= 0:
                following[new]["acoustic"] += heard[token]
                following[new]["language"], following[new]["end"] = best, progress["frame"] + 1
        entry = NO_ENTRY if work.kinds[token] == GOES_ON else wide(work.trie.nodes[unsigned(node)]["entry"])
        while entry != NO_ENTRY:
            language, after = _word_score(work, old["history"], entry)
            _leave_word(work, following, old, entry, language, after, token, heard[token])
            entry = wide(work.trie.entries[entry]["next"])


@inlined
def _word_score(work: _Search, history: int, entry: int) -> tuple[float, int]:
    word = work.trie.entries[unsigned(entry)]
    log_prob, after = step(work.automaton, history, word["token"])
    return log_prob + word["log_share"] - work.weights.word_cost, after


@routine
def _leave_word(
    work: _Search,
    following: Records,
    old: _Hypothesis,
    entry: int,
    language: float,
    after: int,
    token: int,
    heard: float,
) -> None:
    """The word is whole. The token is a separator, or begins the next."""
    progress, score = work.progress[0], old["score"] + heard + work.weights.lm * (language - old["language"])
    if work.spellings.offsets[token] == work.spellings.offsets[token + 1]:
        new = _admit(work, following, old, score, old["history"], TRIE_ROOT, entry, token)
        if new >= 0:
            following[new]["acoustic"] += heard
            following[new]["language"], following[new]["after"] = language, after
        return
    node = _descend(work, TRIE_ROOT, token)
    best = work.trie.nodes[unsigned(node)]["best"]
    score += work.weights.lm * best
    if node == TRIE_ROOT or score < progress["cutoff"] or progress["n_arcs"] == _MOST_ARCS:
        return
    # A token that can end one word and begin the next needs a blank between, so it gets a state of its own.
    slot, is_new = _slot(work, after << 32 | 0x7FFFFFFF, -1 if work.kinds[token] == GOES_ON else token)
    if slot < 0:
        return
    if is_new:
        work.slots[slot]["value"], work.frames[progress["n_states"]] = progress["n_states"], progress["frame"]
        progress["n_states"] += 1
    state = wide(work.slots[slot]["value"])
    _add_arc(work, old, state, entry, language)
    new = _admit(work, following, old, score, after, node, NO_ENTRY, token)
    if new >= 0:
        following[new]["acoustic"], following[new]["language"] = heard, best
        following[new]["source"], following[new]["end"] = state, progress["frame"] + 1


@inlined
def _descend(work: _Search, node: int, token: int) -> int:
    for at in range(work.spellings.offsets[token], work.spellings.offsets[token + 1]):
        node = child_of(work.trie.nodes, node, work.spellings.letters[at])
        if node == TRIE_ROOT:
            break
    return node


@inlined
def _admit(
    work: _Search,
    following: Records,
    old: _Hypothesis,
    score: float,
    history: int,
    node: int,
    entry: int,
    token: int,
) -> int:
    """Where the new hypothesis is, as a copy of the old with these changes. -1 if it is pruned or beaten."""
    progress = work.progress[0]
    if score < progress["cutoff"] or score == -np.inf or progress["n_next"] == _MOST_NEXT:
        return -1
    slot, is_new = _slot(work, history << 32 | (node if node else ~(entry + 1)) & 0xFFFFFFFF, token)
    if slot < 0:
        return -1
    if is_new:
        work.slots[slot]["value"] = progress["n_next"]
        progress["n_next"] += 1
    index = wide(work.slots[slot]["value"])
    if not is_new and following[index]["score"] >= score:
        return -1
    following[index] = old
    new = following[index]
    new["score"], new["history"], new["node"], new["entry"], new["token"] = score, history, node, entry, token
    progress["cutoff"] = max(progress["cutoff"], score - work.weights.beam)
    return index


@inlined
def _slot(work: _Search, key: int, token: int) -> tuple[int, bool]:
    """In a table that each frame finds empty. -1 if it is too crowded."""
    stamp = work.progress[0]["frame"] + 1
    first = ((key ^ key >> 29) + token * 0x632BE5AB) * -0x61C8864680B583EB >> 40
    for probe in range(first, first + 64):
        slot = work.slots[unsigned(probe & _SLOTS - 1)]
        if slot["frame"] != stamp:
            slot["key"], slot["token"], slot["frame"] = key, token, stamp
            return probe & _SLOTS - 1, True
        if slot["key"] == key and slot["token"] == token:
            return probe & _SLOTS - 1, False
    return -1, False


@routine
def _keep_best(following: Records, count: int, beam: float, bins: Floats, active: Records) -> int:
    """The best comes first, so that the next frame has a tight cutoff from its start."""
    best, n_kept, last_bin = 0, 0, 0
    for index in range(count):
        best = index if following[index]["score"] > following[best]["score"] else best
    top = following[best]["score"]
    if count > _MOST_ACTIVE:
        bins[:] = 0
        for index in range(count):
            bins[min(int((top - following[index]["score"]) / beam * _BINS), _BINS - 1)] += 1
        total = bins[0]
        while last_bin + 1 < _BINS and total + bins[last_bin + 1] <= _MOST_ACTIVE:
            last_bin, total = last_bin + 1, total + bins[last_bin + 1]
        beam *= (last_bin + 1) / _BINS
    for index in range(count):
        chosen = best if index == 0 else 0 if index == best else index
        if following[chosen]["score"] >= top - beam:
            active[n_kept] = following[chosen]
            n_kept += 1
    return n_kept


@routine
def _finish(work: _Search, old: _Hypothesis, entry: int, language: float, after: int, end_token: int) -> None:
    if work.progress[0]["n_arcs"] < _MOST_ARCS:
        ending = 0.0 if end_token == NO_ID else step(work.automaton, after, end_token)[0]
        _add_arc(work, old, FINAL, entry, language + ending)


@inlined
def _add_arc(work: _Search, old: _Hypothesis, target: int, entry: int, language: float) -> None:
    arc = work.arcs[work.progress[0]["n_arcs"]]
    arc["source"], arc["target"], arc["entry"], arc["end"] = old["source"], target, entry, old["end"]
    arc["language"], arc["acoustic"] = language, old["acoustic"]
    work.progress[0]["n_arcs"] += 1
