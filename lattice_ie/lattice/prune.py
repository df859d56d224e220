"""Pruning by posterior, by beam and by density. A best path always stays."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from lattice_ie.jit import Bools, Bytes, Floats, Longs, kernel, unsigned
from lattice_ie.lattice.batch import LatticeBatch, Topology, by_arc, by_state, take
from lattice_ie.lattice.posteriors import Flow, arc_posteriors, best_paths, log_weights, path_ends, viterbi
from lattice_ie.lattice.vocabulary import NO_WORD

_ROUNDING = 1e-7  # The arcs of one path must not fall on both sides of a cut.


def prune(batch: LatticeBatch, flow: Flow, min_posterior: float) -> LatticeBatch:
    """Drop the arcs of lower posterior, and whatever that cuts off."""
    keep = arc_posteriors(batch, flow) >= min_posterior
    keep[flow.best_arcs] = True
    return restricted(batch, keep, batch.states.is_final)


def prune_by_beam(batch: LatticeBatch, beam: float, density: float | None = None) -> LatticeBatch:
    """Keep what lies on a path within `beam` of the best, in natural logarithms at the scales in force.

    With `density`, each lattice's beam narrows until it has at most so many arcs for each best-path word.
    """
    topology, (weight, final) = batch.topology, log_weights(batch)
    onward = viterbi(topology, weight, final)
    best_arcs, best_offsets = best_paths(topology, weight, final, onward)
    arc_slack, final_slack = weight, final
    _to_slack(topology, arc_slack, final_slack, onward, np.full(len(final), np.inf))
    arc_beam = final_beam = np.array(min(beam, 1e300) + _ROUNDING)
    if density is not None:
        first_arcs = topology.first_arcs
        is_word = batch.vocabulary.key_of_word[batch.arcs.word[best_arcs]] != NO_WORD
        n_words = np.diff(np.searchsorted(np.flatnonzero(is_word), best_offsets)).clip(min=1)
        beams = np.full(len(batch), arc_beam)
        for lattice, (first, end) in enumerate(pairwise(first_arcs.tolist())):
            if (limit := int(density * n_words[lattice])) < end - first:
                first_lost = np.partition(arc_slack[first:end], limit)[limit]
                beams[lattice] = min(beams[lattice], first_lost - _ROUNDING)
        arc_beam = by_arc(batch, beams)
        final_beam = by_state(batch, beams)
    keep, may_end = arc_slack <= arc_beam, final_slack <= final_beam
    keep[best_arcs] = True
    may_end[path_ends(topology, best_arcs, best_offsets)] = True
    return restricted(batch, keep, may_end)


def restricted(batch: LatticeBatch, keep: Bools, may_end: Bools) -> LatticeBatch:
    """The complete paths of kept arcs. Every lattice must have one."""
    old, n_states, n_arcs = batch.topology, len(may_end), len(keep)
    new = Topology(*(np.empty(len(column) + 1, np.int32) for column in old))
    states, arcs, number = (np.empty(size + 1, np.intp) for size in (n_states, n_arcs, n_states))
    n_states, n_arcs = _compact(old, keep, may_end, np.zeros(n_states, np.uint8), number, new, states, arcs)
    kept = take(batch.states, states[:n_states])
    graph_cost, acoustic_cost = (np.where(may_end[states[:n_states]], cost, np.inf) for cost in kept[1:3])
    kept = kept._replace(graph_cost=graph_cost, acoustic_cost=acoustic_cost)
    if kept.frame_count is not None:
        kept.frame_count[graph_cost == np.inf] = 0
    sizes = (len(batch) + 1, n_states + 1, n_arcs, n_arcs)
    return replace(
        batch,
        topology=Topology(*(column[:size] for column, size in zip(new, sizes, strict=True))),
        arcs=batch.arcs if n_arcs == len(keep) else take(batch.arcs, arcs[:n_arcs]),
        states=kept,
    )


@kernel
def _to_slack(topology: Topology, weight: Floats, final: Floats, onward: Floats, slack: Floats) -> None:
    """Turn each weight into how far the best path through it falls short of the lattice's best."""
    for lattice in range(len(topology.state_offsets) - 1):
        slack[topology.state_offsets[lattice]] = 0.0
    for arc in range(len(weight)):
        source, target = unsigned(topology.source[arc]), unsigned(topology.target[arc])
        weight[arc] = slack[source] + (onward[source] - (weight[arc] + onward[target]))
        slack[target] = min(slack[target], weight[arc])
    for state in range(len(final)):
        final[state] = slack[state] + (onward[state] - final[state])


@kernel
def _compact(
    old: Topology,
    keep: Bools,
    may_end: Bools,
    marks: Bytes,
    number: Longs,
    new: Topology,
    states: Longs,
    arcs: Longs,
) -> tuple[int, int]:
    for state in range(len(marks)):
        marks[state] = may_end[state]
    for arc in range(len(keep) - 1, -1, -1):
        marks[unsigned(old.source[arc])] |= keep[arc] & marks[unsigned(old.target[arc])]
    # From here a state is 1 if it leads to an end, and 3 if the start also leads to it.
    for lattice in range(len(old.state_offsets) - 1):
        marks[old.state_offsets[lattice]] = 3
    n_states = n_arcs = 0
    for arc in range(len(keep)):
        stays = keep[arc] & (marks[unsigned(old.source[arc])] >> 1) & marks[unsigned(old.target[arc])]
        marks[unsigned(old.target[arc])] |= 2 * stays
        arcs[unsigned(n_arcs)] = arc
        n_arcs += stays
    for state in range(len(marks)):
        number[state], states[unsigned(n_states)], new.arc_offsets[state + 1] = n_states, state, 0
        n_states += marks[state] == 3
    number[len(marks)], new.arc_offsets[0] = n_states, 0
    for arc in range(n_arcs):
        source = new.source[arc] = number[unsigned(old.source[unsigned(arcs[arc])])]
        new.target[arc] = number[unsigned(old.target[unsigned(arcs[arc])])]
        new.arc_offsets[unsigned(source + 1)] = arc + 1
    for state in range(n_states):
        new.arc_offsets[state + 1] = max(new.arc_offsets[state + 1], new.arc_offsets[state])
    for lattice in range(len(old.state_offsets)):
        new.state_offsets[lattice] = number[old.state_offsets[lattice]]
    return n_states, n_arcs
