"""From arcs in any order to a batch: checking, trimming and topological sorting."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from lattice_ie.errors import InputError
from lattice_ie.jit import Floats, Ints, inlined, kernel, unsigned, wide
from lattice_ie.lattice.batch import Arcs, Header, LatticeBatch, States, Topology, take
from lattice_ie.lattice.vocabulary import Vocabulary

_SOUND, _EMPTY, _NO_PATH, _CYCLE, _BAD_STATE, _BAD_COST, _REFUSED = range(7)
IS_EMPTY = "is empty: the recogniser found no path."
HAS_CYCLE = "has a cycle, so it is a grammar or a graph and not a lattice."
_CAUSES = {
    _EMPTY: IS_EMPTY,
    _NO_PATH: "has no path from its start to a final state.",
    _CYCLE: HAS_CYCLE,
    _BAD_STATE: "refers to a state that it does not have.",
    _BAD_COST: "has a score that is not a number or is infinitely good.",
}
_REACHED, _ENDS, _USEFUL = 1, 2, 3
_WORST_COST = 1e100  # Beyond it, either way, sums could overflow.


class Edges(NamedTuple):
    """Lattices as a file holds them. States count from 0 within each lattice; arcs come in any order."""

    state_offsets: Ints
    arc_offsets: Ints
    """Lattice `i` has the arcs from `arc_offsets[i]` up to `arc_offsets[i + 1]`."""
    start: Ints
    source: Ints
    target: Ints


@dataclass(frozen=True)
class Draft:
    headers: list[Header]
    edges: Edges
    arcs: Arcs
    states: States
    vocabulary: Vocabulary
    frame_labels: Ints | None = None


class _Costs(NamedTuple):
    arc_graph: Floats
    arc_acoustic: Floats
    final_graph: Floats
    final_acoustic: Floats


class _Work(NamedTuple):
    """Scratch columns. The first five are by state, for one lattice at a time."""

    first_arc: Ints
    unsorted_inputs: Ints
    order: Ints
    """The states in topological order."""
    marks: Ints
    number: Ints
    by_source: Ints
    """Arcs, grouped by their source."""
    in_order: Ints
    """Arcs, in the `order` of their sources."""


def assemble(draft: Draft, faults: dict[int, str]) -> tuple[LatticeBatch, list[InputError]]:
    """The sound lattices, without their dead ends and sorted, and why each of the others is left out.

    `faults` holds the lattices that the caller has already found wanting, and why.
    """
    edges, n_lattices = draft.edges, len(draft.headers)
    n_states, n_arcs = int(edges.state_offsets[-1]), int(edges.arc_offsets[-1])
    work = _Work(*(np.empty(size + 2, np.int32) for size in [2 * n_states] * 5 + [n_arcs] * 2))
    built = Topology(*(np.empty(size + 1, np.int32) for size in (n_lattices, n_states, n_arcs, n_arcs)))
    state_rows, arc_rows = np.empty(n_states + 1, np.int32), np.empty(n_arcs + 1, np.int32)
    verdicts = np.full(n_lattices, _SOUND, np.int32)
    verdicts[list(faults)] = _REFUSED
    costs = _Costs(draft.arcs.graph_cost, draft.arcs.acoustic_cost, *draft.states[1:3])
    n_lattices, n_states, n_arcs, moved = _assemble(edges, costs, work, built, state_rows, arc_rows, verdicts)
    sizes = (n_lattices + 1, n_states + 1, n_arcs, n_arcs)
    batch = LatticeBatch(
        list(compress(draft.headers, (verdicts == _SOUND).tolist())),
        Topology(*(column[:size] for column, size in zip(built, sizes, strict=True))),
        take(draft.arcs, arc_rows[:n_arcs].astype(np.intp) if moved else slice(n_arcs)),
        take(draft.states, state_rows[:n_states].astype(np.intp) if moved else slice(n_states)),
        draft.vocabulary,
        draft.frame_labels,
    )
    failed = np.flatnonzero(verdicts).tolist()
    return batch, [draft.headers[i].failure(faults.get(i) or _CAUSES[verdicts[i]]) for i in failed]


def rewire(batch: LatticeBatch, source: Ints, target: Ints, arcs: Arcs) -> LatticeBatch:
    """The batch's states with other arcs, given in order of source. Every lattice must keep a path."""
    state_offsets = batch.topology.state_offsets
    arc_offsets = np.searchsorted(source, state_offsets).astype(np.int32)
    first_state = np.repeat(state_offsets[:-1], np.diff(arc_offsets))
    starts = np.zeros(len(batch), np.int32)
    edges = Edges(state_offsets, arc_offsets, starts, source - first_state, target - first_state)
    rewired, failures = assemble(
        Draft(batch.headers, edges, arcs, batch.states, batch.vocabulary, batch.frame_labels), {}
    )
    if failures:
        raise failures[0]
    return replace(rewired, aligner=batch.aligner if arcs.frame_count is not None else None)


@kernel
def _assemble(
    edges: Edges,
    costs: _Costs,
    work: _Work,
    built: Topology,
    state_rows: Ints,
    arc_rows: Ints,
    verdicts: Ints,
) -> tuple[int, int, int, bool]:
    """Returns the numbers of lattices, states and arcs built, and whether any row is not where it was."""
    n_lattices = n_states = n_arcs = built.state_offsets[0] = built.arc_offsets[0] = 0
    moved = False
    for lattice in range(len(verdicts)):
        first, end = edges.state_offsets[lattice], edges.state_offsets[lattice + 1]
        low, high = edges.arc_offsets[lattice], edges.arc_offsets[lattice + 1]
        source, target, start, size = (
            edges.source[low:high],
            edges.target[low:high],
            edges.start[lattice],
            end - first,
        )
        own = _Costs(
            costs.arc_graph[low:high],
            costs.arc_acoustic[low:high],
            costs.final_graph[first:end],
            costs.final_acoustic[first:end],
        )
        if verdicts[lattice] == _SOUND:
            verdicts[lattice] = _EMPTY if size == 0 or start == -1 else _check(source, target, start, own)
        if verdicts[lattice] != _SOUND:
            moved = True
            continue
        kept_states, kept_arcs = wide(size), len(source)
        states, arcs, ends = state_rows[n_states:], arc_rows[n_arcs:], built.arc_offsets[n_states:]
        sources, targets = built.source[n_arcs:], built.target[n_arcs:]
        is_trim, is_sorted = _is_trim(source, target, start, own, work.marks), _is_sorted(source, target)
        if is_trim and is_sorted:
            for state in range(size):
                states[state] = first + state
            for arc in range(len(source)):
                sources[arc], targets[arc], arcs[arc] = (
                    n_states + source[arc],
                    n_states + target[arc],
                    low + arc,
                )
        else:
            moved = True
            if not _sort(source, target, size, is_sorted, work):
                verdicts[lattice] = _CYCLE
                continue
            if not is_trim:
                kept_states, kept_arcs = _trim(source, target, start, own, work)
            if not kept_states:
                verdicts[lattice] = _NO_PATH
                continue
            for rank in range(kept_states):
                work.number[unsigned(work.order[rank])], states[rank] = (
                    n_states + rank,
                    first + work.order[rank],
                )
            for rank in range(kept_arcs):
                row = unsigned(work.in_order[rank])
                sources[rank], targets[rank] = (
                    work.number[unsigned(source[row])],
                    work.number[unsigned(target[row])],
                )
                arcs[rank] = low + work.in_order[rank]
        _find_ends(sources[:kept_arcs], n_states, ends[: kept_states + 1])
        n_lattices, n_states, n_arcs = n_lattices + 1, n_states + kept_states, n_arcs + kept_arcs
        built.state_offsets[n_lattices] = n_states
    return n_lattices, n_states, n_arcs, moved


@inlined
def _find_ends(sources: Ints, first_state: int, offsets: Ints) -> None:
    """Fill in `offsets` after its first, which is where these sorted arcs begin."""
    end = offsets[0]
    for state in range(1, len(offsets)):
        offsets[state] = 0
    for arc in range(len(sources)):
        offsets[unsigned(sources[arc] - first_state + 1)] = end + arc + 1
    for state in range(1, len(offsets)):
        end = offsets[state] = max(end, offsets[state])


@inlined
def _check(source: Ints, target: Ints, start: int, costs: _Costs) -> int:
    size = len(costs.final_graph)
    has_states, has_costs = 0 <= start < size, True
    for arc in range(len(source)):
        has_states &= (min(source[arc], target[arc]) >= 0) & (max(source[arc], target[arc]) < size)
        has_costs &= (costs.arc_graph[arc] > -_WORST_COST) & (costs.arc_acoustic[arc] > -_WORST_COST)
    for state in range(size):
        has_costs &= (costs.final_graph[state] > -_WORST_COST) & (costs.final_acoustic[state] > -_WORST_COST)
    return _BAD_STATE if not has_states else _SOUND if has_costs else _BAD_COST


@inlined
def _is_sorted(source: Ints, target: Ints) -> bool:
    is_sorted = len(source) == 0 or source[-1] < target[-1]
    for arc in range(len(source) - 1):
        is_sorted &= (source[arc] <= source[arc + 1]) & (source[arc] < target[arc])
    return bool(is_sorted)


@inlined
def _is_trim(source: Ints, target: Ints, start: int, costs: _Costs, marks: Ints) -> bool:
    """Without cycles, all states are useful if each has a way in and a way out. That needs no search."""
    size = len(costs.final_graph)
    has_way_in, has_way_out = marks[:size], marks[size : 2 * size]
    for state in range(size):
        has_way_in[state], has_way_out[state] = state == start, _is_final(costs, state)
    is_trim = True
    for arc in range(len(source)):
        has_way_in[unsigned(target[arc])] = has_way_out[unsigned(source[arc])] = 1
        is_trim &= _is_open(costs, arc)
    for state in range(2 * size):
        is_trim &= marks[state] == 1
    return is_trim


@inlined
def _sort(source: Ints, target: Ints, size: int, is_sorted: bool, work: _Work) -> bool:
    """Kahn's algorithm, unless the order is already right. False if there is a cycle."""
    if is_sorted:
        for state in range(size):
            work.order[state] = state
        for arc in range(len(source)):
            work.in_order[arc] = arc
        return True
    for state in range(size + 2):
        work.first_arc[state] = work.unsorted_inputs[state] = 0
    for arc in range(len(source)):
        work.first_arc[source[arc] + 2] += 1
        work.unsorted_inputs[target[arc]] += 1
    n_ready = n_arcs = n_sorted = 0
    for state in range(size):
        work.first_arc[state + 2] += work.first_arc[state + 1]
        work.order[n_ready] = state
        n_ready += work.unsorted_inputs[state] == 0
    for arc in range(len(source)):
        work.by_source[work.first_arc[source[arc] + 1]] = arc
        work.first_arc[source[arc] + 1] += 1
    while n_sorted < n_ready:
        state = work.order[n_sorted]
        n_sorted += 1
        for index in range(work.first_arc[state], work.first_arc[state + 1]):
            arc = work.in_order[n_arcs] = work.by_source[index]
            n_arcs += 1
            work.unsorted_inputs[target[arc]] -= 1
            work.order[n_ready] = target[arc]
            n_ready += work.unsorted_inputs[target[arc]] == 0
    return n_sorted == size


@inlined
def _trim(source: Ints, target: Ints, start: int, costs: _Costs, work: _Work) -> tuple[int, int]:
    """Keep in `order` and `in_order` what the start reaches and what reaches an end, and count that."""
    for state in range(len(costs.final_graph)):
        work.marks[state] = _ENDS * _is_final(costs, state)
    work.marks[start] |= _REACHED
    for rank in range(len(source)):
        forward, backward = work.in_order[rank], work.in_order[len(source) - 1 - rank]
        if _is_open(costs, forward):
            work.marks[target[forward]] |= work.marks[source[forward]] & _REACHED
        if _is_open(costs, backward):
            work.marks[source[backward]] |= work.marks[target[backward]] & _ENDS
    n_states = n_arcs = 0
    for rank in range(len(costs.final_graph)):
        state = work.order[n_states] = work.order[rank]
        n_states += work.marks[state] == _USEFUL
    for rank in range(len(source)):
        arc = work.in_order[n_arcs] = work.in_order[rank]
        n_arcs += _is_open(costs, arc) & (work.marks[source[arc]] & work.marks[target[arc]] == _USEFUL)
    return n_states, n_arcs


@inlined
def _is_final(costs: _Costs, state: int) -> bool:
    return bool(costs.final_graph[state] + costs.final_acoustic[state] < _WORST_COST)


@inlined
def _is_open(costs: _Costs, arc: int) -> bool:
    return bool(costs.arc_graph[arc] + costs.arc_acoustic[arc] < _WORST_COST)
