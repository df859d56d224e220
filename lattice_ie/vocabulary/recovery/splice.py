"""Adding recovered names to a batch, weighed so that each has the posterior it was given.

A name is a chain of new arcs. Epsilons lead to it from the states where its match began, and from it to
those where the match ended, so the words on either side keep their own rivals and posteriors.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lattice_ie.jit import Bools, Floats, Ints, Longs
from lattice_ie.lattice.assemble import Draft, Edges, assemble
from lattice_ie.lattice.batch import Arcs, LatticeBatch, States, by_arc, offsets_of, owners, take
from lattice_ie.lattice.posteriors import (
    arc_posteriors,
    best_texts,
    forward_backward,
    log_backward,
    log_weights,
)
from lattice_ie.lattice.vocabulary import NO_WORD
from lattice_ie.vocabulary.recovery.choice import Recovery
from lattice_ie.vocabulary.recovery.graph import WordGraph
from lattice_ie.vocabulary.recovery.wording import heard_for, spelled_like

_Columns = TypeVar("_Columns", Arcs, States)
_ROUNDS = 4
_LEAST_SHARE = 1e-3
"""Of the likeliest state's occupancy, for another state of the same place to be joined to a name."""
_USUAL_ACOUSTIC_SCALE = 0.1


class _NewArc(NamedTuple):
    source: int
    target: int
    log_weight: float
    word: str = ""
    heard: str = ""
    acoustic_cost: float = 0.0
    frame_count: int = 0


class Splicer:
    def __init__(self, graph: WordGraph) -> None:
        self._graph, self._batch = graph, graph.batch
        self._weight, self._final = log_weights(graph.batch)
        self._onward = log_backward(graph.batch.topology, self._weight, self._final)
        self._texts = best_texts(graph.batch, graph.flow)
        self._arcs: list[_NewArc] = []
        self._frames: list[Ints] = []
        self._states: list[tuple[int, float]] = []
        """The lattice and time of each new state. They are numbered after all the old ones."""
        self._wanted: list[tuple[int, float, float]] = []
        """For each name: its first word's new arc, its posterior, and what it leaves to the old words."""

    def add(self, lattice: int, recovery: Recovery) -> None:
        graph, time, candidate = self._graph, self._batch.states.time, recovery.candidate
        starts, entering = self._likely_states(graph.edges.source[candidate.edges[0]])
        ends, leaving = self._likely_states(graph.edges.target[candidate.edges[-1]])
        shares = offsets_of([len(sound) for sound in candidate.entry.sounds]).astype(float)
        shares /= shares[-1]
        start, end = time[starts].max(), time[ends].min()
        tick = self._batch.headers[lattice].frame_shift or 0.01
        inner = (start + np.rint(shares[1:-1] * (end - start) / tick) * tick).clip(start, max(start, end))
        first = len(time) + len(self._states)
        self._states += [(lattice, each) for each in (start, *inner.tolist(), end)]

        # A state's old paths weigh `onward`, so these weights give the name its odds whichever way it is met.
        into, out_of = self._onward[starts], np.log(leaving / leaving.sum()) - self._onward[ends]
        odds = np.log(recovery.posterior / recovery.left / entering.sum())
        ways_in = zip(starts.tolist(), (into - into.max()).tolist(), strict=True)
        self._arcs += [_NewArc(state, first, weight) for state, weight in ways_in]
        self._wanted.append((len(self._arcs), recovery.posterior, recovery.left))
        self._add_words(lattice, recovery, first, shares, odds + into.max() + out_of.max())
        ways_out = zip(ends.tolist(), (out_of - out_of.max()).tolist(), strict=True)
        self._arcs += [_NewArc(first + len(shares) - 1, state, weight) for state, weight in ways_out]

    def spliced(self) -> LatticeBatch:
        """Names that lie close together shift each other's posteriors, so the weights are refined in turn."""
        batch, rows, is_changed = self._assembled()
        n_old = len(self._weight)
        weight = np.append(self._weight, [arc.log_weight for arc in self._arcs])[rows]
        trial = replace(
            batch,
            headers=[h.with_own_weights(acoustic_scale=1.0) for h in batch.headers],
            arcs=Arcs(batch.arcs.word, -weight, np.zeros(len(weight))),
            states=States(batch.states.time, -log_weights(batch)[1], np.zeros(len(batch.states.time))),
        )
        firsts, wanted, left = map(np.array, zip(*self._wanted, strict=True))
        named = np.argsort(rows)[n_old + firsts]
        for _ in range(_ROUNDS):
            got = arc_posteriors(trial, forward_backward(trial))[named].clip(1e-12, 1 - 1e-12)
            has_no_rival = left + wanted > 1 - 1e-9
            excess = got / wanted * np.where(has_no_rival, (1 - wanted) / (1 - got), 1.0)
            trial.arcs.graph_cost[named] += np.log(excess).clip(-3.0, 3.0)
        arcs = self._with_costs(batch, rows >= n_old, trial.arcs.graph_cost)
        if arcs.posterior is not None:
            posterior = arc_posteriors(trial, forward_backward(trial))
            arcs = arcs._replace(posterior=np.where(is_changed, posterior, arcs.posterior))
        return replace(batch, arcs=arcs)

    def _likely_states(self, place: int) -> tuple[Longs, Floats]:
        """With their occupancies."""
        states = self._graph.states_at(place)
        occupancy = self._graph.flow.occupancy[states]
        is_likely = occupancy >= _LEAST_SHARE * occupancy.max()
        return states[is_likely], occupancy[is_likely].clip(min=1e-300)

    def _add_words(self, lattice: int, recovery: Recovery, first: int, shares: Floats, weight: float) -> None:
        batch, candidate, vocabulary = self._batch, recovery.candidate, self._batch.vocabulary
        path, name, header = self._graph.arc[candidate.edges], candidate.entry.name, batch.headers[lattice]
        heard = [word for word in batch.arcs.word[path].tolist() if vocabulary.key_of_word[word] != NO_WORD]
        if candidate.evidence.is_in_lattice:
            heard = candidate.best_words or heard
        in_place = heard_for(name.words, [vocabulary.surface[word] for word in heard])
        scale = 0.0 if header.follows_posteriors else header.acoustic_scale
        cost = batch.arcs.acoustic_cost[path].sum() + candidate.cost / (scale or _USUAL_ACOUSTIC_SCALE)
        n_frames = 0
        if batch.frame_labels is not None and batch.arcs.frame_start is not None:
            runs = zip(batch.arcs.frame_start[path], batch.arcs.frame_count[path], strict=True)  # type: ignore
            frames = np.concatenate([batch.frame_labels[start : start + count] for start, count in runs])
            self._frames.append(frames)
            n_frames = len(frames)
        words = zip(
            spelled_like(name, self._texts[lattice]), in_place, pairwise(shares.tolist()), strict=True
        )
        for state, (word, was, (before, after)) in enumerate(words, first):
            count = round(after * n_frames) - round(before * n_frames)
            own = weight if state == first else 0.0
            self._arcs.append(_NewArc(state, state + 1, own, word, was, cost * (after - before), count))

    def _assembled(self) -> tuple[LatticeBatch, Ints, Bools]:
        """The batch, each arc's row among the old arcs and then the new, and whether its lattice changed."""
        batch, old = self._batch, self._batch.topology
        new_lattices, new_times = map(np.array, zip(*self._states, strict=True))
        lattice = np.append(owners(old.state_offsets), new_lattices)
        state_order, state_offsets = np.argsort(lattice, kind="stable"), offsets_of(np.bincount(lattice))
        number = (np.argsort(state_order) - state_offsets[lattice]).astype(np.int32)
        never, none = np.full(len(new_times), np.inf), np.zeros(len(new_times), np.int32)
        states = take(_appended(batch.states, States(new_times, never, never, none, none)), state_order)

        source = np.append(old.source, [arc.source for arc in self._arcs])
        target = np.append(old.target, [arc.target for arc in self._arcs])
        order = np.argsort(lattice[source], kind="stable").astype(np.int32)
        arc_offsets = offsets_of(np.bincount(lattice[source], minlength=len(batch)))
        starts = np.zeros(len(batch), np.int32)
        edges = Edges(state_offsets, arc_offsets, starts, number[source[order]], number[target[order]])
        arcs = self._all_arcs()
        labels = None if batch.frame_labels is None else np.concatenate([batch.frame_labels, *self._frames])
        # The rows ride through the sorting in the place of the words.
        rows = Arcs(order, np.zeros(len(order)), np.zeros(len(order)))
        built, failures = assemble(Draft(batch.headers, edges, rows, states, batch.vocabulary, labels), {})
        if failures:
            raise failures[0]
        is_changed = by_arc(built, np.bincount(new_lattices, minlength=len(batch)) > 0)
        return replace(built, arcs=take(arcs, built.arcs.word)), built.arcs.word, is_changed

    def _all_arcs(self) -> Arcs:
        batch, old = self._batch, self._batch.arcs
        *_, words, heard, acoustic_cost, counts = zip(*self._arcs, strict=True)
        zeros, count = np.zeros(len(words)), np.array(counts, np.int32)
        n_frames = 0 if batch.frame_labels is None else len(batch.frame_labels)
        frame_start = np.where(count > 0, offsets_of(count)[:-1] + n_frames, 0)
        ids, heard_ids = batch.vocabulary.add(list(words)), batch.vocabulary.add(list(heard))
        new = Arcs(ids, zeros, np.array(acoustic_cost), zeros, zeros + 1, frame_start, count, heard_ids)
        return _appended(old._replace(heard=np.zeros_like(old.word)) if old.heard is None else old, new)

    @staticmethod
    def _with_costs(batch: LatticeBatch, is_new: Bools, cost: Floats) -> Arcs:
        """The graph cost makes up a new arc's scaled cost. If it has no weight, the acoustic cost must."""
        arcs, new = batch.arcs, np.flatnonzero(is_new)
        lattice = np.searchsorted(batch.topology.first_arcs, new, "right") - 1
        for arc, header in zip(new.tolist(), map(batch.headers.__getitem__, lattice.tolist()), strict=True):
            if header.follows_posteriors:
                continue
            if header.lm_scale:
                arcs.graph_cost[arc] = (
                    cost[arc] - header.acoustic_scale * arcs.acoustic_cost[arc]
                ) / header.lm_scale
            elif header.acoustic_scale:
                arcs.acoustic_cost[arc] = cost[arc] / header.acoustic_scale
        return arcs


def _appended(table: _Columns, more: _Columns) -> _Columns:
    """With the columns that `table` has."""
    columns: list[Any] = [
        None if old is None else np.append(old, new).astype(old.dtype)  # type: ignore[arg-type]
        for old, new in zip(table, more, strict=True)
    ]
    return type(table)(*columns)
