"""A batch under one weighting of its paths, ready for questions about runs of words."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lattice_ie.entities.search import walks
from lattice_ie.entities.search.runs import Runs, runs_of, singles, slices
from lattice_ie.entities.search.walks import LIMITS, NONE, OCCURRENCE, PLACE, TOKEN, Graph
from lattice_ie.jit import Bools, Floats, Ints, Records, scratch
from lattice_ie.lattice.batch import LatticeBatch, look_up, owners
from lattice_ie.lattice.positions import positions
from lattice_ie.lattice.posteriors import Flow, arc_posteriors, costs_of
from lattice_ie.lattice.punctuation import before_marks
from lattice_ie.lattice.vocabulary import NO_WORD

_NEGLIGIBLE = 1e-9
_MOST_TOKENS = 2_000_000


class Located(NamedTuple):
    posterior: Floats
    arcs: Runs
    """The word arcs of the most probable match, or NONE for each."""

    @property
    def is_found(self) -> Bools:
        return np.asarray(self.arcs.items[self.arcs.offsets[:-1]] != NONE)


class Windows(NamedTuple):
    """Stretches of paths. Of each, only its core is of interest; the rest is context."""

    arcs: Runs
    core_start: Ints
    core_end: Ints


def limits_of(places: Records, keys: Runs) -> Records:
    """A match covers the middle of its place, so a path has one at most.

    "twenty twenty twenty" would have two of "twenty twenty", so there the first word is pinned too.
    """
    start, length, limits = places["start"], places["end"] - places["start"], np.empty(len(places), LIMITS)
    run = owners(keys.offsets)
    n_firsts = np.bincount(run, keys.items == keys.items[keys.offsets[run]], len(places))
    repeating = np.flatnonzero(n_firsts > 1)
    is_pinned = np.zeros(len(places), bool)
    is_pinned[repeating] = [
        any(each[at:] == each[:-at] for at in range(1, len(each))) for each in keys.only(repeating).tuples()
    ]
    limits["lattice"], limits["earliest"], limits["last_past"] = (
        places["lattice"],
        start - 2 * length,
        start + length // 2,
    )
    limits["latest"] = start + length // np.where(is_pinned, 2 * keys.lengths, 2)
    limits["first_past"] = np.where(is_pinned, limits["latest"], NONE)
    return limits


class View:
    def __init__(self, batch: LatticeBatch, flow: Flow, least: float = _NEGLIGIBLE) -> None:
        """No match begins with an arc whose posterior is under `least`."""
        self.batch, self.flow = batch, flow
        topology, key = batch.topology, look_up(batch.vocabulary.key_of_word, batch.arcs.word)
        position, lattice = positions(batch, key), owners(topology.state_offsets)
        counts = arc_posteriors(batch, flow) >= least
        counts[flow.best_arcs] = True
        arcs = np.flatnonzero(counts & (key != NO_WORD)).astype(np.int32)
        rank = np.empty(len(position), np.int64)
        rank[np.lexsort((position, lattice))] = np.arange(len(position))
        index = arcs[
            np.argsort(key[arcs].astype(np.int64) << 32 | rank[topology.source[arcs]], kind="stable")
        ]
        self.graph = Graph(topology, key, flow.probability, flow.occupancy, position, lattice, index)

        found, self.occurrence_of = np.empty(len(index), OCCURRENCE), np.zeros(len(key), np.int32)
        self.occurrences = found[: walks.group_arcs(self.graph, found, self.occurrence_of)]
        spoken = np.flatnonzero(key[flow.best_arcs] != NO_WORD)
        self.best = Runs(flow.best_arcs[spoken], np.searchsorted(spoken, flow.best_offsets).astype(np.int32))
        """The word arcs of each best path."""
        self.is_best = np.zeros(len(self.occurrences), bool)
        """By occurrence."""
        self.is_best[self.occurrence_of[self.best.items]] = True

    def certainty(self, arcs: Ints) -> Floats:
        """That each arc's word was said there."""
        posterior, confidence = (
            self.occurrences["posterior"][self.occurrence_of[arcs]],
            self.batch.arcs.confidence,
        )
        return np.asarray(posterior.clip(max=1.0) * (1.0 if confidence is None else confidence[arcs]))

    def places(self, arcs: Runs) -> Records:
        """Where each run of arcs lies."""
        graph, places = self.graph, np.empty(len(arcs.lengths), PLACE)
        first = graph.topology.source[arcs.items[arcs.offsets[:-1]]]
        last = graph.topology.target[arcs.items[arcs.offsets[1:] - 1]]
        places["lattice"], places["start"], places["end"] = (
            graph.lattice[first],
            graph.position[first],
            graph.position[last],
        )
        return places

    def locate(self, places: Records, keys: Runs) -> Located:
        """The posterior of each run of keys at its place, which takes its words' confidences into account."""
        posterior, arcs = np.zeros(len(places)), np.full(len(keys.items), NONE, np.int32)
        slots = np.zeros((2, len(self.graph.position)), np.int32)
        walks.locate(
            self.graph, limits_of(places, keys), *keys, scratch(_MOST_TOKENS, TOKEN), slots, posterior, arcs
        )
        if self.batch.arcs.confidence is not None and len(places):
            posterior *= np.multiply.reduceat(self.batch.arcs.confidence[arcs], keys.offsets[:-1])
        return Located(posterior.clip(max=1.0), Runs(arcs, keys.offsets))

    def find(self, wanted: Sequence[tuple[tuple[int, ...], int]]) -> Located:
        """Each run of keys, beginning with the occurrence whose row is beside it."""
        firsts = singles(self.occurrences["arc"][[row for _, row in wanted]])
        return self.locate(self.places(firsts), runs_of([run for run, _ in wanted]))

    def in_context(self, cores: Runs, reach: int) -> Windows:
        """Each run of arcs on the best path through it: the support string of Favre et al."""
        n_cores = len(cores.lengths)
        arcs, bounds = (
            np.empty(len(cores.items) + 2 * reach * n_cores, np.int32),
            np.empty((n_cores, 4), np.int32),
        )
        walks.add_context(self.graph, *self._best_arcs, *cores, reach, arcs, bounds)
        start, core_start, core_end, end = bounds.T
        return Windows(slices(arcs, start, end), core_start - start, core_end - start)

    def best_words_under(self, places: Records) -> Ints:
        """Two rows: where in `best` the words of each place begin, and where they end."""
        arcs, graph, bounds = self.best.items, self.graph, np.empty((2, len(places)), np.int32)
        middles = (
            graph.position[graph.topology.source[arcs]] + graph.position[graph.topology.target[arcs]]
        ) // 2
        walks.words_under(middles, self.best.offsets, places, bounds)
        return bounds

    @cached_property
    def is_recovered(self) -> Bools:
        """By arc."""
        heard = self.batch.arcs.heard
        return np.zeros(len(self.graph.key), bool) if heard is None else heard != NO_WORD

    @cached_property
    def before_break(self) -> Bools:
        """By arc: punctuation follows it."""
        return self._marked([header.breaks for header in self.batch.headers])

    @cached_property
    def before_stop(self) -> Bools:
        return self._marked([header.stops for header in self.batch.headers])

    def _marked(self, by_lattice: list[Ints | None]) -> Bools:
        return before_marks(self.batch, self.graph.key, self.graph.position, by_lattice)

    @cached_property
    def _best_arcs(self) -> tuple[Ints, Ints]:
        into, out_of = np.full((2, len(self.flow.stop)), NONE, np.int32)
        weight, final = -costs_of(self.flow.probability), -costs_of(self.flow.stop)
        walks.find_best_arcs(self.graph.topology, weight, final, into, out_of)
        return into, out_of
