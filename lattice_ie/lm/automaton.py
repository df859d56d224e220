"""A back-off model as an automaton, whose states are the histories that matter."""

import math
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Bools, Floats, Ints, Records, inlined, kernel, record_type, unsigned, wide
from lattice_ie.lm.ngrams import Order, concatenated, distinct_rows

ROOT = 0
"""The empty history.

Every n-gram is a node after it, in order of length: first each word, at its id plus 1.
"""
LN_10 = math.log(10)
MOVE = record_type(key=np.int64, log_prob=np.float32, next=np.int32)
HISTORY = record_type(backoff=np.float32, shorter=np.int32)
NODE = record_type(parent=np.int32, word=np.int32, log_prob=np.float32)
_LOAD = 0.6


class Automaton(NamedTuple):
    """Logarithms are stored in base 10, as they were read."""

    unigrams: Records
    moves: Records
    """A hash table on the state and the word. A key of 0 is empty."""
    histories: Records


def build(orders: list[Order]) -> tuple[Automaton, Records, list[int]]:
    """With the nodes, from which the n-grams can be had again, and where each length's begin."""
    orders = [orders[0].take(np.argsort(orders[0].ids[:, 0])), *orders[1:]]
    while True:
        offsets = np.cumsum([1, *(len(order.ids) for order in orders)]).tolist()
        automaton = Automaton(
            np.zeros(len(orders[0].ids), MOVE),
            np.zeros(int((offsets[-1] - offsets[1]) / _LOAD) + 2, MOVE),
            np.zeros(offsets[-2], HISTORY),
        )
        nodes = np.zeros(offsets[-1], NODE)
        for index, (order, first) in enumerate(zip(orders, offsets, strict=False)):
            columns = (np.ascontiguousarray(order.ids, np.int32), *(each.astype(float) for each in order[1:]))
            _insert(automaton, nodes, first, *columns)
            if len(orphans := np.flatnonzero(nodes["parent"][first : offsets[index + 1]] < 0)):
                orders[index - 1] = _with_histories(orders[index - 1], order.ids[orphans, :-1])
                break
        else:
            break
    matters = automaton.histories["backoff"] != 0
    matters[nodes["parent"]] = True
    _shorten(automaton, nodes, matters, np.empty(len(nodes), np.int32))
    return automaton, nodes, offsets


def _with_histories(order: Order, histories: Ints) -> Order:
    """Some pruners drop a history and keep what follows it. It gets the probability that back-off gives."""
    ids = histories[distinct_rows(histories)[0]]
    more = Order(ids, np.full(len(ids), np.nan), np.zeros(len(ids)))
    return concatenated([order, more])


@inlined
def step(automaton: Automaton, state: int, word: int) -> tuple[float, int]:
    """The natural log probability of a word in a state, and the state after it.

    A negative word, which the model lacks, gets the back-off weights alone.
    """
    total = 0.0
    while state != ROOT:
        move = automaton.moves[_slot(automaton, state, word)]
        if move["key"]:
            return (total + move["log_prob"]) * LN_10, wide(move["next"])
        history = automaton.histories[unsigned(state)]
        total, state = total + history["backoff"], wide(history["shorter"])
    if word < 0:
        return total * LN_10, ROOT
    move = automaton.unigrams[unsigned(word)]
    return (total + move["log_prob"]) * LN_10, wide(move["next"])


@inlined
def _slot(automaton: Automaton, state: int, word: int) -> int:
    """Where the move is, or would be."""
    key, moves = state << 32 | word, automaton.moves
    slot = unsigned(wide(unsigned((key ^ key >> 29) * -0x61C8864680B583EB >> 32)) * len(moves) >> 32)
    while moves[slot]["key"] and moves[slot]["key"] != key:
        slot = unsigned(slot + 1 if slot + 1 < len(moves) else 0)
    return slot


@kernel
def _insert(
    automaton: Automaton, nodes: Records, first: int, ids: Ints, log_prob: Floats, backoff: Floats
) -> None:
    """Until `_shorten`, a move leads to its own n-gram's node.

    One whose history is lacking gets the parent -1.
    """
    for row in range(len(ids)):
        node, parent, word = nodes[first + row], ROOT, wide(ids[row, -1])
        for earlier in ids[row, :-1]:
            if parent == ROOT:
                parent = wide(earlier) + 1
            elif parent > 0:
                move = automaton.moves[_slot(automaton, parent, earlier)]
                parent = wide(move["next"]) if move["key"] else -1
        node["parent"], node["word"], node["log_prob"] = parent, word, log_prob[row]
        if parent < 0:
            continue
        if np.isnan(log_prob[row]):
            node["log_prob"] = step(automaton, parent, word)[0] / LN_10
        if first + row < len(automaton.histories):
            history = automaton.histories[first + row]
            history["backoff"] = backoff[row]
            if parent != ROOT:
                history["shorter"] = step(automaton, automaton.histories[parent]["shorter"], word)[1]
        move = automaton.unigrams[word] if parent == ROOT else automaton.moves[_slot(automaton, parent, word)]
        move["key"], move["log_prob"], move["next"] = parent << 32 | word, node["log_prob"], first + row


@kernel
def _shorten(automaton: Automaton, nodes: Records, matters: Bools, state_after: Ints) -> None:
    """A history with no continuation and no back-off weight is as good as a shorter one."""
    histories = automaton.histories
    state_after[ROOT] = ROOT
    for node in range(1, len(nodes)):
        parent, shorter = nodes[node]["parent"], ROOT
        if node < len(histories):
            shorter = wide(histories[node]["shorter"])
        elif parent != ROOT:
            shorter = step(automaton, histories[parent]["shorter"], nodes[node]["word"])[1]
        state_after[node] = node if node < len(histories) and matters[node] else state_after[shorter]
    for move in automaton.unigrams:
        move["next"] = state_after[move["next"]]
    for move in automaton.moves:
        move["next"] = state_after[move["next"]]
    for history in histories:
        history["shorter"] = state_after[history["shorter"]]


@kernel
def score_runs(automaton: Automaton, start: int, words: Ints, offsets: Ints, log_probs: Floats) -> None:
    """Each word's natural log probability, each run from `start`."""
    for run in range(len(offsets) - 1):
        state = start
        for index in range(offsets[run], offsets[run + 1]):
            log_probs[index], state = step(automaton, state, words[index])
