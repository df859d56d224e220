"""The expected count of each concept's labels. On each path, a match that lies inside another is left out.

A mention's posterior would not do: it cannot tell on which paths a longer label takes the words.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lattice_ie.errors import OverBudgetError
from lattice_ie.grammar.lexicon import FILLER
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.grammar.subsets import (
    EMPTY,
    EVERY_TYPE,
    Subsets,
    halves,
    move,
    next_closing_rule,
    opened,
    pair,
    root,
)
from lattice_ie.grammar.sweep import NEGLIGIBLE, Chain, sweep
from lattice_ie.jit import Floats, Ints, Longs, Records, kernel, record_type, routine, scratch, wide
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.lattice.frontier import MAX_WALKERS, Frontier, add, clear, is_waiting, pop, spend
from lattice_ie.lattice.posteriors import Flow
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.topics.thesaurus.tree import Thesaurus

_ROW = record_type(count=np.float64, passage=np.int32, rule=np.int32)


class _Tally(NamedTuple):
    rows: Records
    """From index 1."""
    last_row: Ints
    """By rule, or 0."""
    n_rows: Longs


class Indexer:
    """Binds a thesaurus to a vocabulary. Threads may share one."""

    def __init__(self, thesaurus: Thesaurus, vocabulary: Vocabulary) -> None:
        self.thesaurus = thesaurus
        self._matcher = Matcher(thesaurus.grammar, vocabulary)

    def counts(self, batch: LatticeBatch, flow: Flow, passage_of_state: Ints) -> tuple[Ints, Ints, Floats]:
        """Passages, concept numbers and counts, sorted, with each pair once.

        A match belongs to the passage of the state where it starts. Concepts with one label share it.
        """
        concept_of_rule = self.thesaurus.concept_of_rule
        if len(passage_of_state) != len(flow.stop):
            raise ValueError("Each state needs a passage.")
        # The matcher would take the fillers out of such lattices, and number their states anew.
        headers = [each.changed(words_mark_onsets=False) for each in batch.headers]
        tally = _Tally(scratch(MAX_WALKERS, _ROW), np.zeros_like(concept_of_rule), np.zeros(1, np.int64))
        with self._matcher.on(replace(batch, headers=headers), flow) as matching:
            space, chain = matching.space, matching.chain_with_errors()
            passages = np.ascontiguousarray(passage_of_state, np.int32)
            _count(chain, flow.stop, passages, space.subsets, space.context, space.frontier, tally)
        rows, width = tally.rows[1 : tally.n_rows[0] + 1], 2 * len(self.thesaurus.concepts)
        keys = rows["passage"].astype(np.int64) * width + concept_of_rule[rows["rule"]]
        pairs, pair_of_row = np.unique(keys, return_inverse=True)
        passage, concept = np.array(np.divmod(pairs, width), np.int32)
        return passage, concept, np.bincount(pair_of_row, rows["count"]).astype(np.float64)


@kernel
def _count(
    chain: Chain,
    stop: Floats,
    passages: Ints,
    subsets: Subsets,
    context: Frontier,
    frontier: Frontier,
    tally: _Tally,
) -> None:
    """A sweep finds the matches under way at each state. Then those that begin there are followed."""
    beginnings = opened(subsets, root(subsets, EVERY_TYPE))
    for lattice in range(len(chain.state_offsets) - 1):
        frontier.steps[0] = 0
        sweep(chain, subsets, context, chain.state_offsets[lattice], EMPTY, beginnings)
        for state in range(chain.state_offsets[lattice], chain.state_offsets[lattice + 1]):
            clear(frontier)
            for arc in range(chain.arc_offsets[state], chain.arc_offsets[state + 1]):
                if chain.symbol[arc] == FILLER or move(subsets, beginnings, chain.symbol[arc]) == EMPTY:
                    continue
                index = context.head[state]
                while index:
                    before = context.walkers[index]
                    index = before["next"]
                    walks = pair(subsets, beginnings, wide(before["tag"]))
                    _read(chain, subsets, frontier, tally, passages[state], arc, walks, EMPTY, before["mass"])
            if is_waiting(frontier):
                _follow(chain, stop, subsets, frontier, tally, passages[state])


@routine
def _follow(
    chain: Chain, stop: Floats, subsets: Subsets, frontier: Frontier, tally: _Tally, passage: int
) -> None:
    while is_waiting(frontier):
        state = pop(frontier)
        index = frontier.head[state]
        while index:
            walker = frontier.walkers[index]
            index, walks, longest, mass = walker["next"], wide(walker["tag"]), walker["start"], walker["mass"]
            spend(frontier, chain.arc_offsets[state + 1] - chain.arc_offsets[state])
            _credit(subsets, tally, passage, longest, mass * stop[state])
            for arc in range(chain.arc_offsets[state], chain.arc_offsets[state + 1]):
                _read(chain, subsets, frontier, tally, passage, arc, walks, longest, mass)


@routine
def _read(
    chain: Chain,
    subsets: Subsets,
    frontier: Frontier,
    tally: _Tally,
    passage: int,
    arc: int,
    walks: int,
    longest: int,
    mass: float,
) -> None:
    """`walks` pairs the subset of the matches being followed with that of those which began earlier.

    `longest` is the subset in which the longest so far ended. It is credited once nothing can cover it.
    """
    mass *= chain.probability[arc]
    if mass < NEGLIGIBLE:
        return
    if chain.symbol[arc] != FILLER:
        own, earlier = halves(subsets.sets, walks)
        own, earlier = move(subsets, own, chain.symbol[arc]), move(subsets, earlier, chain.symbol[arc])
        if subsets.sets[earlier]["closes"]:
            longest = EMPTY
        elif subsets.sets[own]["closes"]:
            longest = own
        if not subsets.sets[own]["reads_words"] and (
            longest == EMPTY or not subsets.sets[earlier]["reads_words"]
        ):
            _credit(subsets, tally, passage, longest, mass)
            return
        walks = pair(subsets, own, earlier)
    add(frontier, chain.target[arc], longest, walks, mass, 0)


@routine
def _credit(subsets: Subsets, tally: _Tally, passage: int, subset: int, mass: float) -> None:
    """Share the mass among the rules that end in the subset."""
    if subset == EMPTY or mass < NEGLIGIBLE:
        return
    n_sharing, first = 0, next_closing_rule(subsets, subset, 0)
    rule = first
    while rule < len(subsets.rule_type):
        n_sharing, rule = n_sharing + 1, next_closing_rule(subsets, subset, rule + 1)
    rule = first
    while rule < len(subsets.rule_type):
        if not tally.last_row[rule] or tally.rows[tally.last_row[rule]]["passage"] != passage:
            tally.n_rows[0] += 1
            if tally.n_rows[0] == len(tally.rows):
                raise OverBudgetError
            tally.last_row[rule] = tally.n_rows[0]
        row = tally.rows[tally.last_row[rule]]
        row["passage"], row["rule"] = passage, rule
        row["count"] += mass / n_sharing
        rule = next_closing_rule(subsets, subset, rule + 1)
