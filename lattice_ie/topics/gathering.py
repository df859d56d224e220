"""All that is counted in the passages of a batch."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.grammar.matcher import LOWEST_LISTED, Matcher
from lattice_ie.jit import Floats
from lattice_ie.lattice.batch import LatticeBatch, offsets_of, owners
from lattice_ie.lattice.posteriors import Flow, arc_posteriors, costs_of, forward_backward
from lattice_ie.topics.passages import Passages
from lattice_ie.topics.posteriors import find_topics
from lattice_ie.topics.recording import Part
from lattice_ie.topics.terms import Bag, Terms, joined
from lattice_ie.topics.thesaurus import Indexer

_FAINT = 0.02


class TopicGrammar(NamedTuple):
    whole: Matcher
    """For the posterior of an utterance. It does not mark entities."""
    placed: Matcher
    """For where in it the matches lie."""


class Counting(NamedTuple):
    """For the lattices of one language."""

    terms: Terms
    pairs: bool = False
    grammar: Matcher | None = None
    """Each of its types counts as a term."""
    leanings: Floats | None = None
    """By term: what is added to the log weight of an arc that has it, to suit the lattices to a domain."""
    topic_grammar: TopicGrammar | None = None
    indexer: Indexer | None = None

    def parts(self, batch: LatticeBatch, flow: Flow, cut: Passages) -> list[Part]:
        passage_of_state, n_passages, leant = cut.of_states(batch), len(cut.passages), flow
        if self.leanings is not None and len(flow.best_arcs) < len(flow.probability):
            leant = _leant(batch, flow, self.terms.by_word(self.leanings))
        bags = self.terms.count(batch, leant, passage_of_state, n_passages, pairs=self.pairs)
        for passage, kind, posterior in _matches(self.grammar, batch, flow, cut) if self.grammar else ():
            match = Bag(np.zeros(1, np.int32), self.terms.ids([f"<{kind}>"]), np.array([posterior]))
            bags[passage] = joined([bags[passage], match])
        arcs = np.flatnonzero(arc_posteriors(batch, leant) >= _FAINT)
        words = _by_passage(
            passage_of_state[batch.topology.source[arcs]], self.terms.readings(batch)[arcs], n_passages
        )
        utterances = [batch.headers[lattice].id for lattice in owners(cut.offsets).tolist()]
        parts = list(map(Part, utterances, cut.passages, bags, words))
        if self.indexer:
            passages, concepts, counts = self.indexer.counts(batch, flow, passage_of_state)
            columns = (_by_passage(passages, concepts, n_passages), _by_passage(passages, counts, n_passages))
            for part, concept, count in zip(parts, *columns, strict=True):
                part.concepts = concept, count
        return parts


def _by_passage(passages: NDArray[Any], values: NDArray[Any], n_passages: int) -> list[NDArray[Any]]:
    values = values[np.argsort(passages, kind="stable")]
    return [
        values[start:end]
        for start, end in pairwise(offsets_of(np.bincount(passages, minlength=n_passages)).tolist())
    ]


def add_topics(
    parts: list[Part], grammar: TopicGrammar, batch: LatticeBatch, flow: Flow, cut: Passages
) -> None:
    """In an utterance of several passages, which as a rule has one path, matches are taken as independent."""
    if len(parts) > len(batch):
        for passage, kind, posterior in _matches(grammar.placed, batch, flow, cut):
            matched = parts[passage].matched
            matched[kind] = 1 - (1 - matched.get(kind, 0.0)) * (1 - min(posterior, 1.0))
    with grammar.whole.on(batch, flow) as matching:
        for topics, (start, end) in zip(find_topics(matching), pairwise(cut.offsets.tolist()), strict=True):
            if end - start == 1:
                parts[start].matched = {each.topic: each.posterior for each in topics}


def _matches(
    matcher: Matcher, batch: LatticeBatch, flow: Flow, cut: Passages
) -> Iterator[tuple[int, str, float]]:
    """The passage, type and posterior of each mention."""
    grammar = matcher.grammar
    with matcher.on(batch, flow) as matching:
        table = matching.mentions(LOWEST_LISTED).table
    for lattice, start, rule, posterior in table[["lattice", "start", "rule", "posterior"]].tolist():
        yield (
            int(cut.holding(lattice, start)),
            grammar.tables.types[grammar.machine.rule_type[rule]],
            posterior,
        )


def _leant(batch: LatticeBatch, flow: Flow, by_word: Floats) -> Flow:
    arcs = batch.arcs._replace(graph_cost=costs_of(flow.probability) - by_word[batch.arcs.word])
    headers = [each.with_own_weights(acoustic_scale=0.0) for each in batch.headers]
    states = batch.states._replace(graph_cost=costs_of(flow.stop))
    return forward_backward(replace(batch, headers=headers, arcs=arcs, states=states))
