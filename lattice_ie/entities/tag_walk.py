"""Splitting a lattice's states until every arc has one role in the entities of the paths through it.

Whether a word opens an entity depends on the words after it. So a walk guesses, and ends if the guess proves
wrong. It is right if each chosen match is completed and followed by its context, and each other match is not,
or overlaps a chosen one that outranks it. Just one choice on a path meets that test: the one made by taking
matches greedily in order of rank. So just one walk along each path survives.

A walker's tag is (left context, (forbidden, (required, (chosen, rivals)))). `forbidden` is the subset of the
right contexts that must not follow, and `required` a linked list of those that must. `chosen` is a match that
is under way, as (its next word in `Candidates.symbols`, subset), and `rivals` a linked list of the others.
"""

from typing import Any, NamedTuple

import numpy as np

from lattice_ie.errors import OverBudgetError
from lattice_ie.grammar.lexicon import FILLER
from lattice_ie.grammar.subsets import (
    EMPTY,
    EVERY_TYPE,
    Subsets,
    closed,
    halves,
    move,
    opened,
    pair,
    root,
    union,
)
from lattice_ie.grammar.sweep import Chain, move_anywhere
from lattice_ie.jit import Bools, Ints, Longs, Records, kernel, record_type, routine, wide
from lattice_ie.lattice.frontier import Frontier, add, clear, is_waiting, pop, size, spend

OUTSIDE = -1
_WRONG = -1
TAGGED_STEP = record_type(
    source=np.int32,  # Walkers, counted from 0.
    target=np.int32,
    arc=np.int32,
    place=np.int32,  # The arc's word in `Candidates.symbols`, or OUTSIDE.
)
READING = record_type(
    place=np.int32,
    subset=np.int32,  # Once the match is complete, that of its right context.
    is_complete=np.bool_,
    rank=np.int64,  # Higher for more words, and then for an earlier rule.
    n_read=np.int32,
)
"""A match that has just read a word."""


class Candidates(NamedTuple):
    """The mentions of a batch, in order of lattice and first symbol."""

    table: Records
    offsets: Ints
    """Where each mention's words begin in `symbols`."""
    symbols: Ints
    mention_at: Ints
    """For each of `symbols`."""
    last_rule: Ints
    """By mention: the last rule of its type."""
    first_opened: Longs
    """By arc, with `end_opened`: the mentions of its lattice that begin with its word."""
    end_opened: Longs


class Walks(NamedTuple):
    steps: Records
    may_end: Bools
    """By walker: none of its guesses is still open."""
    readings: Records


@kernel
def walk_with_guesses(
    chain: Chain, subsets: Subsets, frontier: Frontier, candidates: Candidates, walks: Walks
) -> tuple[int, int]:
    """Fill `walks`, and return the numbers of steps and walkers. The walkers stay in `frontier`."""
    clear(frontier)
    n_steps, unburdened = 0, _tag(subsets, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY)
    for lattice in range(len(chain.state_offsets) - 1):
        frontier.steps[0] = 0
        add(frontier, chain.state_offsets[lattice], 0, unburdened, 0.0, 0)
        while is_waiting(frontier):
            state = pop(frontier)
            walker = wide(frontier.head[state])
            while walker:
                n_steps = _leave(chain, subsets, frontier, candidates, walks, walker, n_steps)
                walker = wide(frontier.walkers[walker]["next"])
    return n_steps, size(frontier) - 1


@routine
def _leave(
    chain: Chain,
    subsets: Subsets,
    frontier: Frontier,
    candidates: Candidates,
    walks: Walks,
    walker: int,
    n_steps: int,
) -> int:
    """Take every arc from a walker, with every guess. Returns the new number of steps."""
    state, tag = frontier.walkers[walker]["state"], wide(frontier.walkers[walker]["tag"])
    left, rest = halves(subsets.sets, tag)
    forbidden, rest = halves(subsets.sets, rest)
    required, matches = halves(subsets.sets, rest)
    chosen, rules = halves(subsets.sets, matches)[0], root(subsets, EVERY_TYPE)
    walks.may_end[walker - 1] = chosen == EMPTY and required == EMPTY
    for arc in range(chain.arc_offsets[state], chain.arc_offsets[state + 1]):
        symbol = chain.symbol[arc]
        if symbol == FILLER:
            n_steps = _step(frontier, walks.steps, n_steps, walker, arc, chain.target[arc], tag, OUTSIDE)
            continue
        n_old, n_readings = _read(chain, subsets, candidates, walks.readings, arc, left, matches)
        n_tried = candidates.end_opened[arc] - candidates.first_opened[arc]
        spend(frontier, 20 + n_tried + 5 * n_readings * (1 + n_readings - n_old))
        still_required = _meet(subsets, required, symbol)
        if n_old == _WRONG or still_required == _WRONG:
            continue
        contexts = (
            move_anywhere(subsets, left, rules, symbol),
            move(subsets, forbidden, symbol),
            still_required,
        )
        # A chosen match goes on. Without one, the guesses are none, and each that begins here.
        for guess in range(n_old - 1, n_readings if chosen == EMPTY else n_old):
            choice = 0 if chosen != EMPTY else OUTSIDE if guess < n_old else guess
            after = _choose(subsets, walks.readings[:n_readings], choice, contexts)
            if after != _WRONG:
                place = OUTSIDE if choice == OUTSIDE else walks.readings[choice]["place"]
                n_steps = _step(frontier, walks.steps, n_steps, walker, arc, chain.target[arc], after, place)
    return n_steps


@routine
def _read(
    chain: Chain,
    subsets: Subsets,
    candidates: Candidates,
    readings: Records,
    arc: int,
    left: int,
    matches: int,
) -> tuple[int, int]:
    """List the matches that take an arc's word: the chosen one, its rivals, and those that begin here.

    Returns how many were under way, or _WRONG if the chosen one fails, and how many there are in all.
    """
    count, (chosen, rivals) = 0, halves(subsets.sets, matches)
    symbol, start, end = (
        chain.symbol[arc],
        chain.position[chain.source[arc]],
        chain.position[chain.target[arc]],
    )
    if chosen != EMPTY:
        place, subset = halves(subsets.sets, chosen)
        count = _extend(subsets, candidates, readings, count, place, subset, symbol, end)
        if not count:
            return _WRONG, 0
    while rivals != EMPTY:
        rival, rivals = halves(subsets.sets, rivals)
        place, subset = halves(subsets.sets, rival)
        count = _extend(subsets, candidates, readings, count, place, subset, symbol, end)
    n_old = count
    for row in range(candidates.first_opened[arc], candidates.end_opened[arc]):
        if candidates.table[row]["first_start"] <= start <= candidates.table[row]["last_start"]:
            begun = opened(subsets, union(subsets, left, root(subsets, EVERY_TYPE)))
            count = _extend(subsets, candidates, readings, count, candidates.offsets[row], begun, symbol, end)
    return n_old, count


@routine
def _extend(
    subsets: Subsets,
    candidates: Candidates,
    readings: Records,
    count: int,
    place: int,
    subset: int,
    symbol: int,
    end: int,
) -> int:
    """Add a match to `readings` if it takes a word that ends at `end`. Returns their new number."""
    row = candidates.mention_at[place]
    mention, is_complete = candidates.table[row], place + 1 == candidates.offsets[row + 1]
    is_in_place = end <= mention["last_end"] and (end >= mention["first_end"] or not is_complete)
    if symbol != candidates.symbols[place] or not is_in_place:
        return count
    subset = move(subsets, subset, symbol)
    if is_complete:
        subset = closed(subsets, subset, candidates.last_rule[row], True)
    if subset == EMPTY:
        return count
    if count == len(readings):
        raise OverBudgetError
    reading = readings[count]
    reading["place"], reading["subset"], reading["is_complete"] = place, subset, is_complete
    reading["rank"] = wide(mention["n_words"]) * len(subsets.rule_type) - mention["rule"]
    reading["n_read"] = place + 1 - candidates.offsets[row]
    return count + 1


@routine
def _meet(subsets: Subsets, required: int, symbol: int) -> int:
    """The contexts that are still required after a word, or _WRONG if one cannot follow."""
    still = EMPTY
    while required != EMPTY:
        context, required = halves(subsets.sets, required)
        context = move(subsets, context, symbol)
        if context == EMPTY:
            return _WRONG
        still = _require(subsets, still, context)
    return still


@routine
def _require(subsets: Subsets, required: int, context: int) -> int:
    rest, is_new = required, not subsets.sets[context]["is_final"]
    while is_new and rest != EMPTY:
        listed, rest = halves(subsets.sets, rest)
        is_new = listed != context
    return pair(subsets, context, required) if is_new else required


@routine
def _choose(subsets: Subsets, readings: Records, choice: int, contexts: tuple[int, int, int]) -> int:
    """The tag after giving a word to one of the readings or to none, or _WRONG."""
    left, forbidden, required = contexts
    chosen = rivals = EMPTY
    for index in range(len(readings) - 1, -1, -1):
        reading = readings[index]
        if index == choice:
            if reading["is_complete"]:
                required = _require(subsets, required, reading["subset"])
            else:
                chosen = pair(subsets, reading["place"] + 1, reading["subset"])
        elif choice != OUTSIDE and _outranks(readings[choice], reading):
            continue
        elif reading["is_complete"]:
            forbidden = union(subsets, forbidden, reading["subset"])
        else:
            rivals = pair(subsets, pair(subsets, reading["place"] + 1, reading["subset"]), rivals)
    if subsets.sets[forbidden]["is_final"]:
        return _WRONG
    return _tag(subsets, left, forbidden, required, chosen, rivals)


@routine
def _outranks(one: Any, other: Any) -> bool:
    """Of two with one rank, the one that began first does."""
    return bool((one["rank"], one["n_read"]) > (other["rank"], other["n_read"]))


@routine
def _tag(subsets: Subsets, left: int, forbidden: int, required: int, chosen: int, rivals: int) -> int:
    return pair(
        subsets, left, pair(subsets, forbidden, pair(subsets, required, pair(subsets, chosen, rivals)))
    )


@routine
def _step(
    frontier: Frontier, steps: Records, n_steps: int, walker: int, arc: int, state: int, tag: int, place: int
) -> int:
    if n_steps == len(steps):
        raise OverBudgetError
    step = steps[n_steps]
    step["source"], step["target"] = walker - 1, add(frontier, state, 0, tag, 0.0, 0) - 1
    step["arc"], step["place"] = arc, place
    return n_steps + 1
