"""Finding mentions: composition without building the composed lattice.

The search goes depth first through word sequences. For one sequence it holds every way of having just read
it, merged by (start, lattice state, grammar subset). Their total mass is the sequence's expected count, and
no mention that begins with the sequence can have a higher posterior. So a sequence whose count is under the
floor is dropped with all its continuations, and no result changes.
"""

from typing import Any, NamedTuple

import numpy as np

from lattice_ie.errors import OverBudgetError
from lattice_ie.grammar.grouping import Groups, group_matches
from lattice_ie.grammar.lexicon import FILLER, UNKNOWN
from lattice_ie.grammar.subsets import (
    EMPTY,
    EVERY_TYPE,
    Subsets,
    closed,
    move,
    next_closing_rule,
    opened,
    root,
    union,
)
from lattice_ie.grammar.sweep import NEGLIGIBLE, Chain, sweep
from lattice_ie.jit import Ints, Records, inlined, kernel, record_type, routine, scratch, unsigned, wide
from lattice_ie.lattice.frontier import MAX_WALKERS, Frontier, add, clear, is_waiting, pop, size, spend

_MAX_WORDS = 16_000_000
_SEED = record_type(
    mass=np.float64,
    start=np.int64,
    subset=np.int32,
    arc=np.int32,
    parent=np.int32,  # The seed of the word before, or 0.
    next=np.int32,  # The next seed of this sequence, or 0.
)
_SEQUENCE = record_type(first_seed=np.int32, seeds_in_use=np.int32, length=np.int32)
_TALLY = record_type(count=np.float64, first_seed=np.int64)


class Search(NamedTuple):
    seeds: Records
    """From index 1: the arcs by which waiting sequences, and those that they grew from, were read."""
    waiting: Records
    """A stack of sequences."""
    tally: Records
    """By symbol, for the word after the current sequence."""
    tallied: Ints
    likely: Ints
    """The arcs of a lattice whose words reach the floor."""
    arcs: Ints
    """The arcs that spell the mentions found."""


def new_search(n_symbols: int, n_arcs: int) -> Search:
    return Search(
        scratch(MAX_WALKERS, _SEED),
        scratch(MAX_WALKERS, _SEQUENCE),
        scratch(n_symbols, _TALLY),
        np.empty(n_symbols + 1, np.int32),
        np.empty(n_arcs + 1, np.int32),
        scratch(_MAX_WORDS, np.int32),
    )


@kernel
def find_mentions(
    chain: Chain,
    subsets: Subsets,
    frontier: Frontier,
    context: Frontier,
    search: Search,
    groups: Groups,
    floor: float,
) -> tuple[int, int]:
    """Fill `groups.mentions` and `search.arcs`, and return how many there are of each."""
    n_mentions = n_arcs = 0
    for lattice in range(len(chain.state_offsets) - 1):
        frontier.steps[0] = 0
        n_tallied, n_seeds = _read_first_words(chain, subsets, context, search, lattice, floor)
        n_waiting = length = 0
        while True:
            n_waiting = _stack_sequences(search, n_tallied, n_seeds, n_waiting, length + 1, floor)
            if not n_waiting:
                break
            n_waiting -= 1
            sequence = search.waiting[n_waiting]
            n_seeds, length = sequence["seeds_in_use"], sequence["length"]
            _resume(chain, frontier, search, sequence["first_seed"])
            n_matches = _record_matches(chain, subsets, frontier, context, groups.matches)
            n_tallied = _tally_next_words(chain, frontier, search)
            if n_matches:
                first = n_mentions
                n_mentions = group_matches(groups, subsets.rule_type, n_matches, first, floor, frontier)
                for index in range(first, n_mentions):
                    groups.mentions[index]["lattice"] = lattice
                    n_arcs = _spell(chain, search, groups.mentions[index], length, n_arcs)
            if _any_reaches(search, n_tallied, floor):
                n_seeds = _read_next_words(chain, subsets, frontier, search, n_seeds, floor)
    return n_mentions, n_arcs


@routine
def _read_first_words(
    chain: Chain, subsets: Subsets, context: Frontier, search: Search, lattice: int, floor: float
) -> tuple[int, int]:
    """A sequence may begin on any arc, after any of the left contexts that can precede it."""
    first, end = chain.state_offsets[lattice], chain.state_offsets[lattice + 1]
    low, high = chain.arc_offsets[first], chain.arc_offsets[end]
    source, symbol, probability = chain.source[low:high], chain.symbol[low:high], chain.probability[low:high]
    rules = root(subsets, EVERY_TYPE)
    free, has_contexts = opened(subsets, rules), subsets.sets[rules]["reads_words"]
    if has_contexts:
        sweep(chain, subsets, context, first, EMPTY, rules)
    n_tallied, n_seeds = 0, 1
    for arc in range(len(source)):
        mass = chain.occupancy[unsigned(source[arc])] * probability[arc]
        n_tallied = _tally(search.tally, search.tallied, n_tallied, symbol[arc], mass)
    search.tally[FILLER]["count"] = search.tally[UNKNOWN]["count"] = 0.0
    n_likely = 0
    for arc in range(len(source)):  # A branch here would be mispredicted too often.
        search.likely[unsigned(n_likely)] = low + arc
        n_likely += search.tally[unsigned(symbol[arc])]["count"] >= floor
    for arc in search.likely[:n_likely]:
        state = chain.source[arc]
        index = context.head[state] if has_contexts else -1
        while index:
            if has_contexts:
                before = context.walkers[index]
                subset = union(subsets, opened(subsets, before["tag"]), free)
                mass, index = before["mass"], before["next"]
            else:
                subset, mass, index = free, chain.occupancy[state], 0
            n_seeds = _sow(chain, subsets, search, n_seeds, arc, mass, chain.position[state], subset, 0)
    return n_tallied, n_seeds


@inlined
def _resume(chain: Chain, frontier: Frontier, search: Search, index: int) -> None:
    clear(frontier)
    while index:
        seed = search.seeds[index]
        add(frontier, chain.target[seed["arc"]], seed["start"], seed["subset"], seed["mass"], index)
        index = seed["next"]


@routine
def _record_matches(
    chain: Chain, subsets: Subsets, frontier: Frontier, context: Frontier, matches: Records
) -> int:
    """Credit each rule with the mass for which it is the first of its type to match."""
    count, subset = 0, EMPTY
    first_rule = second_rule = len(subsets.rule_type)
    is_sure = False
    for index in range(1, size(frontier)):
        walker = frontier.walkers[index]
        if not subsets.sets[walker["tag"]]["closes"]:
            continue
        if walker["tag"] != subset:  # Mostly all walkers have one subset, and it one rule with no context.
            subset = walker["tag"]
            first_rule = next_closing_rule(subsets, subset, 0)
            second_rule = next_closing_rule(subsets, subset, first_rule + 1)
            is_sure = subsets.sets[closed(subsets, subset, first_rule, True)]["is_final"]
        rule = first_rule
        while rule < len(subsets.rule_type):
            mass = walker["mass"]
            if rule != first_rule or not is_sure:
                mass *= _share_of_rule(chain, subsets, context, walker["state"], subset, rule)
            if mass >= NEGLIGIBLE:
                if count == len(matches):
                    raise OverBudgetError
                match = matches[count]
                match["start"], match["end"] = walker["start"], chain.position[walker["state"]]
                match["mass"], match["rule"], match["origin"] = mass, rule, walker["origin"]
                count += 1
            rule = second_rule if rule == first_rule else next_closing_rule(subsets, subset, rule + 1)
    return count


@routine
def _share_of_rule(
    chain: Chain, subsets: Subsets, context: Frontier, state: int, subset: int, rule: int
) -> float:
    """The probability that this rule's right context follows, and that of no earlier rule of its type."""
    share = 0.0
    for inclusive in (False, True):
        right = closed(subsets, subset, rule, inclusive)
        followed = 1.0 if subsets.sets[right]["is_final"] else 0.0
        if right != EMPTY and not followed:
            followed = sweep(chain, subsets, context, state, right, EMPTY)
        share += followed if inclusive else -followed
    return share


@inlined
def _tally_next_words(chain: Chain, frontier: Frontier, search: Search) -> int:
    """Cross any fillers, and sum the mass of each word that can come next."""
    n_tallied = 0
    while is_waiting(frontier):
        state = pop(frontier)
        index = frontier.head[state]
        while index:
            walker = frontier.walkers[index]
            index = walker["next"]
            spend(frontier, 10 + chain.arc_offsets[state + 1] - chain.arc_offsets[state])
            for arc in range(chain.arc_offsets[state], chain.arc_offsets[state + 1]):
                mass = walker["mass"] * chain.probability[arc]
                if chain.symbol[arc] != FILLER:
                    n_tallied = _tally(search.tally, search.tallied, n_tallied, chain.symbol[arc], mass)
                elif mass >= NEGLIGIBLE:
                    add(frontier, chain.target[arc], walker["start"], walker["tag"], mass, walker["origin"])
    search.tally[UNKNOWN]["count"] = 0.0
    return n_tallied


@inlined
def _tally(tally: Records, tallied: Ints, n_tallied: int, symbol: int, mass: float) -> int:
    entry = tally[unsigned(symbol)]
    is_new = entry["count"] == 0.0
    tallied[unsigned(n_tallied)] = symbol
    entry["count"] += mass + 1e-300  # Never 0 again, so listed once.
    return n_tallied + wide(is_new)


@inlined
def _any_reaches(search: Search, n_tallied: int, floor: float) -> bool:
    highest = 0.0
    for symbol in search.tallied[:n_tallied]:
        highest = max(highest, search.tally[unsigned(symbol)]["count"])
    return highest >= floor


@routine
def _read_next_words(
    chain: Chain, subsets: Subsets, frontier: Frontier, search: Search, n_seeds: int, floor: float
) -> int:
    for index in range(1, size(frontier)):
        walker = frontier.walkers[index]
        start, subset, origin = walker["start"], walker["tag"], walker["origin"]
        if subsets.sets[subset]["reads_words"]:
            for arc in range(chain.arc_offsets[walker["state"]], chain.arc_offsets[walker["state"] + 1]):
                if search.tally[chain.symbol[arc]]["count"] >= floor:
                    n_seeds = _sow(
                        chain, subsets, search, n_seeds, arc, walker["mass"], start, subset, origin
                    )
    return n_seeds


@inlined
def _sow(
    chain: Chain,
    subsets: Subsets,
    search: Search,
    n_seeds: int,
    arc: int,
    mass: float,
    start: int,
    subset: int,
    parent: int,
) -> int:
    """Read the arc's word, if the grammar takes it. Returns the new number of seeds."""
    tally, mass = search.tally[chain.symbol[arc]], mass * chain.probability[arc]
    after = move(subsets, subset, chain.symbol[arc]) if mass >= NEGLIGIBLE else EMPTY
    if after == EMPTY:
        tally["count"] -= mass
        return n_seeds
    if n_seeds == len(search.seeds):
        raise OverBudgetError
    if len(chain.confidence):
        mass *= chain.confidence[arc]
    seed = search.seeds[n_seeds]
    seed["mass"], seed["start"], seed["subset"], seed["arc"] = mass, start, after, arc
    seed["parent"], seed["next"], tally["first_seed"] = parent, tally["first_seed"], n_seeds
    return n_seeds + 1


@inlined
def _stack_sequences(
    search: Search, n_tallied: int, n_seeds: int, n_waiting: int, length: int, floor: float
) -> int:
    """Stack the sequences that were just read and may still reach the floor, and clear the tally."""
    for index in range(n_tallied):
        tally = search.tally[search.tallied[index]]
        if tally["first_seed"] and tally["count"] >= floor:
            sequence = search.waiting[n_waiting]
            sequence["first_seed"], sequence["seeds_in_use"] = tally["first_seed"], n_seeds
            sequence["length"] = length
            n_waiting += 1
        tally["count"], tally["first_seed"] = 0.0, 0
    return n_waiting


@routine
def _spell(chain: Chain, search: Search, mention: Any, length: int, n_arcs: int) -> int:
    """Note the mention's arcs, and whether its words can overlap themselves, as in "twenty twenty twenty"."""
    if n_arcs + length > len(search.arcs):
        raise OverBudgetError
    arcs, seed = search.arcs[n_arcs : n_arcs + length], mention["origin"]
    for index in range(length - 1, -1, -1):
        arcs[index], seed = search.seeds[seed]["arc"], search.seeds[seed]["parent"]
    mention["first_word"], mention["n_words"], mention["may_repeat"] = n_arcs, length, False
    if mention["first_start"] < mention["last_start"] and mention["first_end"] < mention["last_end"]:
        for period in range(1, length):
            index = period
            while index < length and chain.symbol[arcs[index]] == chain.symbol[arcs[index - period]]:
                index += 1
            if index == length and search.tally[chain.symbol[arcs[length - period]]]["count"] >= NEGLIGIBLE:
                mention["may_repeat"] = True
                break
    return n_arcs + length
