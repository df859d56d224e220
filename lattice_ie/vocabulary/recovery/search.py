"""A beam search of the trie of names against the word graph, from word boundary to word boundary.

A token's score is the log odds of its phones against chance. With the prior of its trie node, that is about
the log odds that a name is being said, so one threshold suits any list: a long one must match better.
"""

from typing import NamedTuple

import numpy as np

from lattice_ie.errors import OverBudgetError
from lattice_ie.jit import Ints, Records, inlined, kernel, record_type, routine, scratch, unsigned
from lattice_ie.vocabulary.recovery.graph import Edges
from lattice_ie.vocabulary.recovery.names import Trie
from lattice_ie.vocabulary.recovery.sounds import Confusion

POSTERIOR_WEIGHT = 0.4
"""Of a heard word's log posterior in a score. Errors are what is sought, so rivals count for much."""
_FLOOR = -7.0
_LEAST_MATCH = -2.0
_MAX_TOKENS = 20_000
_MAX_ARRIVALS = 40_000_000
_ROOT = 0
_TOKEN = record_type(score=np.float64, node=np.int32, parent=np.int32)
_ARRIVAL = record_type(
    score=np.float64,
    node=np.int32,
    edge=np.int32,
    parent=np.int32,  # The arrival over the edge before, or 0.
    next=np.int32,  # Another arrival at the same place, or 0.
    start=np.int32,  # The place where the name began.
)


class _Space(NamedTuple):
    waiting: Records
    """The tokens at a place."""
    tokens: Records
    advanced: Records
    slot: Ints
    """By trie node: its row in the tokens being gathered, if that row agrees."""
    last_arrival: Ints
    """By place, from the lattice's first."""
    arrivals: Records
    matches: Ints


class Search:
    """One thread's scratch space."""

    def __init__(self) -> None:
        self._tokens = [np.zeros(_MAX_TOKENS, _TOKEN) for _ in range(3)]
        self._arrivals, self._matches = scratch(_MAX_ARRIVALS, _ARRIVAL), scratch(_MAX_ARRIVALS, np.int32)
        self._slot = np.zeros(0, np.int32)

    def matches(self, edges: Edges, first: int, end: int, trie: Trie, confusion: Confusion) -> Records:
        """The arrivals that complete a name between these places."""
        if len(self._slot) < len(trie.phone):
            self._slot = np.zeros(len(trie.phone), np.int32)
        waiting, tokens, advanced = self._tokens
        last_arrival = np.zeros(end - first, np.int32)
        space = _Space(waiting, tokens, advanced, self._slot, last_arrival, self._arrivals, self._matches)
        return self._arrivals.take(self._matches[: _search(edges, first, end, trie, confusion, space)])

    def path(self, edge: int, parent: int) -> list[int]:
        """The edges of one of the latest matches."""
        edges = [edge]
        while parent:
            _, _, edge, parent, _, _ = self._arrivals[parent].item()
            edges.append(edge)
        return edges[::-1]


@kernel
def _search(edges: Edges, first: int, end: int, trie: Trie, confusion: Confusion, space: _Space) -> int:
    n_arrivals, n_matches = 1, 0
    for place in range(first, end):
        if edges.offsets[place] == edges.offsets[place + 1]:
            continue
        n_waiting = _gather(trie, confusion, space, space.last_arrival[place - first])
        sound, tokens, n_tokens, is_word = -1, space.waiting, 0, False
        for edge in range(edges.offsets[place], edges.offsets[place + 1]):
            if edges.sound[edge] != sound:  # A word is read once for all the places where it ends.
                sound, tokens, n_tokens = edges.sound[edge], space.waiting, n_waiting
                phones = edges.phones[edges.phone_offsets[sound] : edges.phone_offsets[sound + 1]]
                is_word = len(phones) > 0
                for index in range(len(phones)):
                    advanced = space.tokens if index % 2 else space.advanced
                    n_tokens = _hear(trie, confusion, space.slot, tokens[:n_tokens], phones[index], advanced)
                    tokens = advanced
            if n_arrivals + n_tokens > len(space.arrivals):
                raise OverBudgetError
            doubt, target = POSTERIOR_WEIGHT * edges.log_posterior[edge], edges.target[edge] - first
            for index in range(n_tokens):
                node, parent = tokens[index]["node"], tokens[index]["parent"]
                score = tokens[index]["score"] + doubt
                if node == _ROOT or score + trie.prior[node] < _FLOOR or not (is_word or parent):
                    continue
                arrival = space.arrivals[n_arrivals]
                arrival["score"], arrival["node"], arrival["edge"] = score, node, edge
                arrival["start"] = space.arrivals[parent]["start"] if parent else place
                arrival["parent"], arrival["next"] = parent, space.last_arrival[target]
                space.last_arrival[target] = space.matches[n_matches] = n_arrivals
                n_matches += is_word and trie.is_end[node] and score + trie.prior[node] >= _LEAST_MATCH
                n_arrivals += 1
    return n_matches


@routine
def _gather(trie: Trie, confusion: Confusion, space: _Space, arrival: int) -> int:
    """The names that may begin at a place, and the best arrival at each trie node."""
    count = _offer(trie, space.slot, space.waiting, 0, _ROOT, 0.0, 0)
    count = _skip_phones(trie, confusion, space.slot, space.waiting, count)
    while arrival:
        each = space.arrivals[arrival]
        count = _offer(trie, space.slot, space.waiting, count, each["node"], each["score"], arrival)
        arrival = each["next"]
    return count


@routine
def _hear(trie: Trie, confusion: Confusion, slot: Ints, tokens: Records, phone: int, after: Records) -> int:
    count, insertion, substitution = 0, confusion.insertion[phone], confusion.substitution[phone]
    for index in range(len(tokens)):
        node, score, parent = unsigned(tokens[index]["node"]), tokens[index]["score"], tokens[index]["parent"]
        count = _offer(trie, slot, after, count, node, score + insertion, parent)
        for child in range(unsigned(trie.first_child[node]), unsigned(trie.first_child[node + 1])):
            gain = substitution[unsigned(trie.phone[child])]
            count = _offer(trie, slot, after, count, child, score + gain, parent)
    return _skip_phones(trie, confusion, slot, after, count)


@inlined
def _skip_phones(trie: Trie, confusion: Confusion, slot: Ints, tokens: Records, count: int) -> int:
    """Add the tokens that follow from phones of a name going unheard."""
    index = 0
    while index < count:
        node, score, parent = unsigned(tokens[index]["node"]), tokens[index]["score"], tokens[index]["parent"]
        index += 1
        for child in range(unsigned(trie.first_child[node]), unsigned(trie.first_child[node + 1])):
            loss = confusion.deletion[unsigned(trie.phone[child])]
            count = _offer(trie, slot, tokens, count, child, score + loss, parent)
    return count


@inlined
def _offer(trie: Trie, slot: Ints, tokens: Records, count: int, node: int, score: float, parent: int) -> int:
    """Keep the better token for a node. Returns the new number of tokens."""
    if score + trie.prior[unsigned(node)] < _FLOOR:
        return count
    row = slot[unsigned(node)]
    if row >= count or tokens[unsigned(row)]["node"] != node:
        if count == len(tokens):
            return count
        row = slot[unsigned(node)] = count
        count += 1
    elif tokens[unsigned(row)]["score"] >= score:
        return count
    token = tokens[unsigned(row)]
    token["node"], token["score"], token["parent"] = node, score, parent
    return count
