"""The entity lattice: words in; out come the entities' words between their tags, and no others."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from lattice_ie.entities.tag_walk import (
    OUTSIDE,
    READING,
    TAGGED_STEP,
    Candidates,
    Walks,
    walk_with_guesses,
)
from lattice_ie.grammar.compiled import NO_TYPE, Grammar
from lattice_ie.grammar.matcher import LOWEST_LISTED, Matching
from lattice_ie.jit import Floats, Ints, scratch
from lattice_ie.lattice.assemble import Draft, Edges, assemble
from lattice_ie.lattice.batch import Arcs, LatticeBatch, States, offsets_of, owners
from lattice_ie.lattice.frontier import MAX_WALKERS
from lattice_ie.lattice.posteriors import Flow, forward_backward, log_weights
from lattice_ie.lattice.vocabulary import NO_WORD, Vocabulary

Tags = Mapping[str, tuple[int, int]]
"""The word ids of each type's opening and closing tag."""

_MAX_STEPS = 8_000_000
_MAX_READINGS = 10_000


class _Transducer(NamedTuple):
    """States and arcs in any order, numbered through the whole batch."""

    state: Ints
    """The state of the word lattice that each state stands for."""
    final_cost: Floats
    source: Ints
    target: Ints
    word: Ints
    output: Ints
    cost: Floats


def add_tags(grammar: Grammar, vocabulary: Vocabulary) -> Tags:
    """Only the reader's thread may add words, so call this before any batch is read."""
    types = [kind for kind in grammar.tables.types if kind != NO_TYPE]
    opening, closing = (vocabulary.add([f"<{end}{kind}>" for kind in types]).tolist() for end in ("", "/"))
    return dict(zip(types, zip(opening, closing, strict=True), strict=True))


def entity_lattice(
    matching: Matching, flow: Flow, tags: Tags, floor: float = LOWEST_LISTED
) -> tuple[LatticeBatch, Ints]:
    """Every path once, with its own weight, and each arc's output word. `flow` is what the matcher was given.

    A path is tagged with those of its mentions whose posterior reaches `floor`. Where they overlap, the one
    with more words wins, then that of the earlier rule, then the one that begins first. A mention of no type
    competes too, but gets no tags. Tags lie on arcs of their own, with no word and no cost. The scales have
    been applied to the costs, and the headers say so.
    """
    candidates = _candidates(matching, floor)
    space = matching.space
    walks = Walks(
        scratch(_MAX_STEPS, TAGGED_STEP),
        scratch(MAX_WALKERS, np.bool_),
        np.empty(_MAX_READINGS, READING),
    )
    n_steps, n_walkers = walk_with_guesses(matching.chain, space.subsets, space.frontier, candidates, walks)
    steps, state = walks.steps[:n_steps], space.frontier.walkers["state"][1 : n_walkers + 1]
    cost, final_cost = _costs(matching.batch, flow)
    opening, is_tagged, closing = (
        column[steps["place"]] for column in _tags_by_place(matching, candidates, tags)
    )
    word = matching.batch.arcs.word[steps["arc"]]
    transducer = _Transducer(
        state,
        np.where(walks.may_end[:n_walkers], final_cost[state], np.inf),
        steps["source"],
        steps["target"],
        word,
        word * is_tagged,
        cost[steps["arc"]],
    )
    tagged = _with_tags(_with_tags(transducer, opening, before=True), closing, before=False)
    return _as_batch(tagged, matching.batch)


def _candidates(matching: Matching, floor: float) -> Candidates:
    mentions, chain = matching.mentions(floor), matching.chain
    first_symbols = matching.symbol_of_word[mentions.words[mentions.table["first_word"]]]
    keys = mentions.table["lattice"].astype(np.int64) << 32 | first_symbols
    order = np.argsort(keys, kind="stable")
    mentions, keys = replace(mentions, table=mentions.table.take(order)), keys[order]
    words, offsets = mentions.spelled()
    rule_type = matching.grammar.machine.rule_type
    last_of_type = np.zeros(len(matching.grammar.tables.types), np.int32)
    np.maximum.at(last_of_type, rule_type, np.arange(len(rule_type)))
    arc_keys = owners(chain.arc_offsets[chain.state_offsets]).astype(np.int64) << 32 | chain.symbol
    return Candidates(
        mentions.table,
        offsets,
        matching.symbol_of_word[words],
        owners(offsets),
        last_of_type[rule_type[mentions.table["rule"]]],
        np.searchsorted(keys, arc_keys, "left"),
        np.searchsorted(keys, arc_keys, "right"),
    )


def _costs(batch: LatticeBatch, flow: Flow) -> tuple[Floats, Floats]:
    """Of arcs and final states. Bridging fillers divides by the total, so that is put back."""
    weight, final = log_weights(batch)
    lost = flow.log_prob - forward_backward(batch).log_prob
    return -weight, -final - lost[owners(batch.topology.state_offsets)]


def _tags_by_place(matching: Matching, candidates: Candidates, tags: Tags) -> Ints:
    """Three rows, by word of a candidate: the tag before it, whether it is written, and the tag after it."""
    grammar, offsets = matching.grammar, candidates.offsets
    by_type = [(NO_WORD, NO_WORD) if kind == NO_TYPE else tags[kind] for kind in grammar.tables.types]
    opening, closing = np.array(by_type, np.int32)[grammar.machine.rule_type[candidates.table["rule"]]].T
    rows = np.zeros((3, offsets[-1] + 1), np.int32)  # The last column is that of OUTSIDE.
    rows[0, offsets[:-1]], rows[2, offsets[1:] - 1] = opening, closing
    rows[1, :OUTSIDE] = opening[candidates.mention_at] != NO_WORD
    return rows


def _with_tags(old: _Transducer, tag: Ints, *, before: bool) -> _Transducer:
    """Put an arc for `tag[a]` before or after each arc `a` that has one. Arcs at one state share theirs."""
    arcs = np.flatnonzero(tag)
    ends = (old.source if before else old.target).copy()
    keys, shared = np.unique(ends[arcs].astype(np.int64) << 32 | tag[arcs], return_inverse=True)
    outer, outputs = (keys >> 32).astype(np.int32), keys.astype(np.int32)
    inner = np.arange(len(keys), dtype=np.int32) + len(old.state)
    ends[arcs] = inner[shared]
    added = _Transducer(
        old.state[outer],
        np.full(len(keys), np.inf),
        outer if before else inner,
        inner if before else outer,
        np.full(len(keys), NO_WORD, np.int32),
        outputs,
        np.zeros(len(keys)),
    )
    moved = old._replace(source=ends) if before else old._replace(target=ends)
    columns: Iterable[tuple[Any, Any]] = zip(moved, added, strict=True)
    return _Transducer._make(np.concatenate(parts) for parts in columns)


def _as_batch(transducer: _Transducer, words: LatticeBatch) -> tuple[LatticeBatch, Ints]:
    """Assembling drops the walks whose guesses were wrong."""
    lattice = owners(words.topology.state_offsets)[transducer.state]
    arc_lattice = lattice[transducer.source]
    states, arcs = np.argsort(lattice, kind="stable"), np.argsort(arc_lattice, kind="stable")
    state_offsets, arc_offsets = (
        offsets_of(np.bincount(each, minlength=len(words))) for each in (lattice, arc_lattice)
    )
    number = np.empty(len(states), np.int32)
    number[states] = np.arange(len(states)) - state_offsets[lattice[states]]
    ends = (number[transducer.source[arcs]], number[transducer.target[arcs]])
    draft = Draft(
        [header.with_own_weights() for header in words.headers],
        Edges(state_offsets, arc_offsets, np.zeros(len(words), np.int32), *ends),
        # The outputs borrow a column, so as to be sorted with their arcs.
        Arcs(
            transducer.word[arcs], transducer.cost[arcs], np.zeros(len(arcs)), heard=transducer.output[arcs]
        ),
        States(
            words.states.time[transducer.state[states]], transducer.final_cost[states], np.zeros(len(states))
        ),
        words.vocabulary,
    )
    batch, failures = assemble(draft, {})
    if failures:
        raise failures[0]
    return replace(batch, arcs=batch.arcs._replace(heard=None)), cast(Ints, batch.arcs.heard)
