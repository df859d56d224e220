"""Running a grammar forward over a lattice without remembering the words: for contexts and for topics."""

from typing import NamedTuple

from lattice_ie.grammar.lexicon import FILLER
from lattice_ie.grammar.subsets import EMPTY, Subsets, move, union
from lattice_ie.jit import Floats, Ints, Longs, inlined, routine, wide
from lattice_ie.lattice.frontier import Frontier, add, clear, is_waiting, pop, spend

NEGLIGIBLE = 1e-14
"""A walk with less mass is dropped. The budget of steps is too small for that to add up to much."""


class Chain(NamedTuple):
    """A batch as a grammar sees it. `Topology`, `Flow` and `positions` explain the columns."""

    state_offsets: Ints
    arc_offsets: Ints
    source: Ints
    target: Ints
    word: Ints
    symbol: Ints
    probability: Floats
    occupancy: Floats
    position: Longs
    confidence: Floats
    """By arc, or empty. It weighs a mention's own words, and not its contexts."""


@routine
def sweep(chain: Chain, subsets: Subsets, frontier: Frontier, start: int, subset: int, restart: int) -> float:
    """The probability that the words after state `start` lead from `subset` to a final state at least once.

    `restart` is added before every word, so that a match may begin anywhere. Mass that reaches a final
    state goes no further, and so counts once. The frontier is left holding the mass at each state.
    """
    reached = 0.0
    clear(frontier)
    add(frontier, start, 0, subset, 1.0, 0)
    while is_waiting(frontier):
        state = pop(frontier)
        index = frontier.head[state]
        while index:
            walker = frontier.walkers[index]
            index = walker["next"]
            spend(frontier, chain.arc_offsets[state + 1] - chain.arc_offsets[state])
            for arc in range(chain.arc_offsets[state], chain.arc_offsets[state + 1]):
                mass = walker["mass"] * chain.probability[arc]
                if mass < NEGLIGIBLE:
                    continue
                after = wide(walker["tag"])
                if chain.symbol[arc] != FILLER:
                    after = move_anywhere(subsets, after, restart, chain.symbol[arc])
                if subsets.sets[after]["is_final"]:
                    reached += mass
                elif after != EMPTY or restart != EMPTY:
                    add(frontier, chain.target[arc], 0, after, mass, 0)
    return reached


@inlined
def move_anywhere(subsets: Subsets, subset: int, restart: int, symbol: int) -> int:
    """`restart` is kept out of the subsets, which then stay small, and are mostly EMPTY."""
    return union(subsets, move(subsets, subset, symbol), move(subsets, restart, symbol))
