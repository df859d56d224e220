"""The kernel that takes expected counts of terms, and of pairs of them, from lattices.

Each path is read as a text would be: the longest compound at a place takes its words, and stop words are
passed over. Walks that have the same last term and the same unfinished compound are merged.
"""

from typing import NamedTuple

import numpy as np

from lattice_ie.errors import OverBudgetError
from lattice_ie.jit import Floats, Ints, Longs, Records, inlined, kernel, record_type, routine, wide
from lattice_ie.lattice.batch import Topology
from lattice_ie.lattice.frontier import Frontier, add, clear, is_waiting, pop, spend
from lattice_ie.lattice.posteriors import Flow

NO_TERM, ROOT = 0, 0
NODE = record_type(parent=np.int32, token=np.int32, term=np.int32, depth=np.int32)
COUNT = record_type(passage=np.int32, previous=np.int32, term=np.int32, count=np.float64)
_BREAK = 0  # The token that ends any compound.
_FAINT = 1e-9  # A walk with less mass forgets its last term, or dense lattices would have millions of pairs.


class Tables(NamedTuple):
    token_offsets: Ints
    """By reading of a word."""
    tokens: Ints
    term_of_token: Ints
    n_compound_tokens: int
    """The tokens under this number are those that compounds have."""
    nodes: Records
    """A trie of the compounds, in the order of `edges`. A node has a term if a compound ends there."""
    edges: Longs
    """Each node's parent and token as one number."""


class Tally(NamedTuple):
    counts: Records
    slots: Ints
    """A hash table of rows of `counts`, each plus one."""
    size: Longs
    waiting: Ints
    """Room for the tokens of the longest compound, and one more."""
    keeps_pairs: bool


@kernel
def count_terms(
    topology: Topology,
    words: Ints,
    confidence: Floats,
    flow: Flow,
    passage_of_state: Ints,
    tables: Tables,
    frontier: Frontier,
    tally: Tally,
) -> None:
    for lattice in range(len(topology.state_offsets) - 1):
        clear(frontier)
        frontier.steps[0] = 0
        add(frontier, topology.state_offsets[lattice], NO_TERM, ROOT, 1.0, 0)
        while is_waiting(frontier):
            state = pop(frontier)
            passage, index = passage_of_state[state], wide(frontier.head[state])
            while index:
                walker = frontier.walkers[index]
                index = walker["next"]
                _read(
                    tables,
                    tally,
                    passage,
                    walker["start"],
                    walker["tag"],
                    _BREAK,
                    walker["mass"] * flow.stop[state],
                )
                spend(frontier, topology.arc_offsets[state + 1] - topology.arc_offsets[state])
                for arc in range(topology.arc_offsets[state], topology.arc_offsets[state + 1]):
                    previous, node = walker["start"], wide(walker["tag"])
                    mass, target = walker["mass"] * flow.probability[arc], topology.target[arc]
                    first, end = tables.token_offsets[words[arc]], tables.token_offsets[words[arc] + 1]
                    if len(confidence) and first < end and confidence[arc] < 1.0:
                        # If the word is wrong, some unknown word was said.
                        _read(tables, tally, passage, previous, node, _BREAK, mass * (1.0 - confidence[arc]))
                        add(frontier, target, NO_TERM, ROOT, mass * (1.0 - confidence[arc]), 0)
                        mass *= confidence[arc]
                    for at in range(first, end):
                        previous, node = _read(
                            tables, tally, passage, previous, node, tables.tokens[at], mass
                        )
                    if passage_of_state[target] != passage:
                        _read(tables, tally, passage, previous, node, _BREAK, mass)
                        previous, node = NO_TERM, ROOT
                    add(frontier, target, previous if mass > _FAINT else NO_TERM, node, mass, 0)


@routine
def _read(
    tables: Tables, tally: Tally, passage: int, previous: int, node: int, token: int, mass: float
) -> tuple[int, int]:
    """Count the terms that this token settles. Returns the last of them, and the unfinished compound."""
    waiting, n_waiting = tally.waiting, tables.nodes[node]["depth"] + 1
    waiting[n_waiting - 1] = token
    for at in range(n_waiting - 2, -1, -1):
        waiting[at], node = tables.nodes[node]["token"], wide(tables.nodes[node]["parent"])
    first = 0
    while first < n_waiting:
        term, end, node = tables.term_of_token[waiting[first]], first + 1, ROOT
        for at in range(first, n_waiting):
            node = _child(tables, node, waiting[at])
            if node == ROOT:
                break
            if tables.nodes[node]["term"] != NO_TERM:
                term, end = tables.nodes[node]["term"], at + 1
        if node != ROOT:
            break
        if term != NO_TERM and mass > 0.0:
            _tally(tally, passage, previous, term, mass)
            previous = wide(term) if tally.keeps_pairs else NO_TERM
        first = end
    return previous, node


@inlined
def _child(tables: Tables, node: int, token: int) -> int:
    if token == _BREAK or token >= tables.n_compound_tokens:
        return ROOT
    edge, low, high = node * tables.n_compound_tokens + token, 0, len(tables.edges)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if tables.edges[middle] <= edge else (low, middle)
    return low if tables.edges[low] == edge else ROOT


@inlined
def _tally(tally: Tally, passage: int, previous: int, term: int, mass: float) -> None:
    mask = len(tally.slots) - 1
    slot = ((passage * 1_000_003 + previous) * 998_244_353 + term) * 6_364_136_223_846_793_005 >> 32 & mask
    while tally.slots[slot]:
        row = tally.counts[tally.slots[slot] - 1]
        if row["term"] == term and row["passage"] == passage and row["previous"] == previous:
            row["count"] += mass
            return
        slot = (slot + 1) & mask
    if tally.size[0] == len(tally.counts):
        raise OverBudgetError
    row = tally.counts[tally.size[0]]
    row["passage"], row["previous"], row["term"], row["count"] = passage, previous, term, mass
    tally.size[0] += 1
    tally.slots[slot] = tally.size[0]
