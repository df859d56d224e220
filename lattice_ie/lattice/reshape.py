"""The same paths in the shapes that file formats ask for."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from lattice_ie.jit import Bools
from lattice_ie.lattice.batch import (
    Arcs,
    LatticeBatch,
    States,
    Topology,
    by_arc,
    by_state,
    durations,
    look_up,
    offsets_of,
    owners,
    take,
)
from lattice_ie.lattice.fillers import remove_fillers
from lattice_ie.lattice.posteriors import forward_backward, log_weights
from lattice_ie.lattice.vocabulary import NO_WORD

_Columns = TypeVar("_Columns", Arcs, States)


def with_posteriors_as_costs(batch: LatticeBatch) -> LatticeBatch:
    """Lattices that follow their producer's posteriors would be weighed anew once they lost an arc."""
    follows = [header.follows_posteriors for header in batch.headers]
    if not any(follows):
        return batch
    cost = np.where(by_arc(batch, follows), -log_weights(batch)[0], batch.arcs.graph_cost)
    headers = [
        header.with_own_weights(acoustic_scale=0.0) if follow else header
        for header, follow in zip(batch.headers, follows, strict=True)
    ]
    return replace(batch, headers=headers, arcs=batch.arcs._replace(graph_cost=cost))


def with_offsets_in_times(batch: LatticeBatch) -> LatticeBatch:
    """Times that count from the recording's start, for a format that has no place for an offset."""
    offsets = [header.offset or 0.0 for header in batch.headers]
    if not any(offsets):
        return batch
    headers = [
        header.changed(offset=None, end=None, duration=header.duration and header.duration + offset)
        for header, offset in zip(batch.headers, offsets, strict=True)
    ]
    states = batch.states._replace(time=batch.states.time + by_state(batch, offsets))
    return replace(batch, headers=headers, states=states)


def with_spans(batch: LatticeBatch) -> LatticeBatch:
    """Aligned if that can be done. A word that still marks only its onset runs on to the next."""
    batch = batch.aligned()
    marks_onsets = np.array([header.words_mark_onsets for header in batch.headers])
    if not marks_onsets.any():
        return batch
    flow = forward_backward(batch)
    is_word = look_up(batch.vocabulary.key_of_word, batch.arcs.word) != NO_WORD
    spanned = remove_fillers(batch, flow, is_word | ~by_arc(batch, marks_onsets))
    spanned.states.graph_cost[:] -= by_state(spanned, flow.log_prob)
    return replace(spanned, headers=[header.changed(words_mark_onsets=False) for header in spanned.headers])


def with_one_end(batch: LatticeBatch, is_needed: Bools) -> LatticeBatch:
    """Those lattices get a new last state, their only final one. Epsilons carry the final weights to it."""
    if not is_needed.any():
        return batch
    states, lattice = batch.states, owners(batch.topology.state_offsets)
    finals = np.flatnonzero(states.is_final & is_needed[lattice])
    old, ends = take(states, finals), batch.topology.state_offsets[1:]
    arcs = Arcs(np.zeros(len(finals), np.int32), old.graph_cost, old.acoustic_cost)
    arcs = arcs._replace(frame_start=old.frame_start, frame_count=old.frame_count)
    closed = np.where(is_needed[lattice], np.inf, np.stack([states.graph_cost, states.acoustic_cost]))
    states = states._replace(graph_cost=closed[0], acoustic_cost=closed[1])
    time, free = np.maximum(durations(batch), states.time[ends - 1])[is_needed], np.zeros(is_needed.sum())
    added = np.cumsum(is_needed)
    number = np.arange(len(lattice)) + (added - is_needed)[lattice]
    states = _inserted(states, ends[is_needed], States(time, free, free))
    return _with_arcs(
        batch, states, is_needed, number, number[finals], (ends + added - 1)[lattice[finals]], arcs
    )


def from_time_zero(batch: LatticeBatch) -> LatticeBatch:
    """A lattice that starts late gets an epsilon for the time before."""
    starts = batch.topology.state_offsets[:-1]
    is_late = batch.states.time[starts] > 0
    if not is_late.any():
        return batch
    zeros, never = np.zeros(is_late.sum()), np.full(is_late.sum(), np.inf)
    number = np.arange(len(batch.states.time)) + by_state(batch, np.cumsum(is_late))
    states, target = (
        _inserted(batch.states, starts[is_late], States(zeros, never, never)),
        number[starts[is_late]],
    )
    return _with_arcs(
        batch, states, is_late, number, target - 1, target, Arcs(zeros.astype(np.int32), zeros, zeros)
    )


def _with_arcs(
    batch: LatticeBatch, states: States, has_grown: Bools, number: Any, source: Any, target: Any, arcs: Arcs
) -> LatticeBatch:
    """`number` is each old state's row in `states`. The arcs to add are in order of source."""
    old = batch.topology
    rows = np.searchsorted(number[old.source], source, "right")
    source, target = (
        np.insert(number[ends], rows, more).astype(np.int32)
        for ends, more in ((old.source, source), (old.target, target))
    )
    state_offsets = offsets_of(np.diff(old.state_offsets) + has_grown)
    arc_offsets = offsets_of(np.bincount(source, minlength=len(states.time)))
    topology = Topology(state_offsets, arc_offsets, source, target)
    return replace(batch, topology=topology, arcs=_inserted(batch.arcs, rows, arcs), states=states)


def _inserted(table: _Columns, rows: Any, more: _Columns) -> _Columns:
    """A column that `more` lacks is filled with zeros."""
    columns: list[Any] = [
        None if column is None else np.insert(column, rows, 0 if new is None else new)
        for column, new in zip(table, more, strict=True)
    ]
    return type(table)(*columns)
