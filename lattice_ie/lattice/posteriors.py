"""Forward-backward and the best path."""

from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Ints, kernel, unsigned
from lattice_ie.lattice.batch import LatticeBatch, Topology
from lattice_ie.lattice.vocabulary import NO_WORD

_TIE = 1e-9  # The earlier arc keeps a tie, whatever the order of summing did to the last digits.
_OVERFLOWING = 1e250
_ROUNDED_AWAY = 1e-30  # What a producer's posterior of 0 stands for, so that no state is a dead end.


class Flow(NamedTuple):
    """The lattices as Markov chains: each path has its posterior as the product of its steps.

    Every backward probability is then 1, so the posterior of a run of arcs is the occupancy of its first
    state times the arcs' probabilities, with no logarithm in sight.
    """

    probability: Floats
    """Of taking an arc, given its source."""
    stop: Floats
    """Of ending at a state, given the state."""
    occupancy: Floats
    """Of passing through a state."""
    log_prob: Floats
    """Of each lattice: the sum over all its paths."""
    best_arcs: Ints
    """The arcs of each lattice's best path in turn."""
    best_offsets: Ints


def log_weights(batch: LatticeBatch) -> tuple[Floats, Floats]:
    """The natural log weight of each arc and each final state, at the scales in force."""
    arcs, states = batch.arcs, batch.states
    settings = np.array([(h.lm_scale, h.acoustic_scale, h.follows_posteriors) for h in batch.headers], float)
    arc_weight, final_weight = np.empty(len(arcs.word)), np.empty(len(states.time))
    _scale_costs(
        batch.topology,
        settings.reshape(-1, 3),
        (arcs.graph_cost, arcs.acoustic_cost, states.graph_cost, states.acoustic_cost),
        np.empty(0) if arcs.posterior is None else arcs.posterior,
        arc_weight,
        final_weight,
    )
    return arc_weight, final_weight


def forward_backward(batch: LatticeBatch) -> Flow:
    """The sums are taken over plain probabilities, each relative to the best path from its state.

    That needs one vectorized `exp` in all. It overflows only where a state has some 10^250 paths near its
    best, and then the sums themselves, taken in logarithms, serve as the reference.
    """
    topology = batch.topology
    starts = topology.state_offsets[:-1]
    for is_exact in (False, True):
        weight, final = log_weights(batch)
        reference = viterbi(topology, weight, final)
        best_arcs, best_offsets = best_paths(topology, weight, final, reference)
        if is_exact:
            reference = log_backward(topology, weight, final)
        _push(topology, weight, final, reference)
        step, stop = np.exp(weight, out=weight), final
        backward = stop.copy()
        _backward(topology, step, backward)
        if backward.max(initial=0.0) < _OVERFLOWING:
            break
    log_prob = reference[starts] + np.log(backward[starts])
    occupancy = np.zeros(len(stop))
    occupancy[starts] = 1.0
    _forward(topology, step, backward, occupancy)
    return Flow(step, stop / backward, occupancy, log_prob, best_arcs, best_offsets)


def viterbi(topology: Topology, weight: Floats, final: Floats) -> Floats:
    """The weight of the best way on from each state."""
    onward = final.copy()
    _viterbi(topology, weight, onward)
    return onward


def log_backward(topology: Topology, weight: Floats, final: Floats) -> Floats:
    """The weight of all the ways on from each state."""
    onward = final.copy()
    _log_backward(topology, weight, onward)
    return onward


def best_paths(topology: Topology, weight: Floats, final: Floats, onward: Floats) -> tuple[Ints, Ints]:
    """The arcs of each lattice's best path in turn, and where each path begins among them."""
    arcs, offsets = np.empty(len(final), np.int32), np.zeros(len(topology.state_offsets), np.int32)
    _trace_best_paths(topology, weight, final, onward, arcs, offsets)
    return arcs[: offsets[-1]], offsets


def path_ends(topology: Topology, arcs: Ints, offsets: Ints) -> Ints:
    """The state that each lattice's path ends in."""
    ends, has_arcs = topology.state_offsets[:-1].copy(), offsets[1:] > offsets[:-1]
    ends[has_arcs] = topology.target[arcs[offsets[1:][has_arcs] - 1]]
    return ends


def costs_of(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return -np.log(probabilities)


def arc_posteriors(batch: LatticeBatch, flow: Flow) -> Floats:
    return flow.occupancy.take(batch.topology.source) * flow.probability


def best_texts(batch: LatticeBatch, flow: Flow) -> list[str]:
    """Each lattice's best path, without fillers."""
    words = batch.arcs.word[flow.best_arcs]
    spoken = np.flatnonzero(batch.vocabulary.key_of_word[words] != NO_WORD)
    return batch.vocabulary.texts(words[spoken], np.searchsorted(spoken, flow.best_offsets).astype(np.int32))


@kernel
def _scale_costs(
    topology: Topology,
    settings: Floats,
    costs: tuple[Floats, Floats, Floats, Floats],
    posterior: Floats,
    arc_weight: Floats,
    final_weight: Floats,
) -> None:
    arc_graph, arc_acoustic, final_graph, final_acoustic = costs
    offsets = topology.arc_offsets
    for lattice in range(len(settings)):
        lm_scale, acoustic_scale = settings[lattice, 0], settings[lattice, 1]
        first, end = topology.state_offsets[lattice], topology.state_offsets[lattice + 1]
        for state in range(unsigned(first), unsigned(end)):
            is_final = final_graph[state] + final_acoustic[state] < np.inf
            cost = lm_scale * final_graph[state] + acoustic_scale * final_acoustic[state]
            final_weight[state] = -cost if is_final else -np.inf
        if not settings[lattice, 2]:
            for arc in range(unsigned(offsets[first]), unsigned(offsets[end])):
                arc_weight[arc] = -lm_scale * arc_graph[arc] - acoustic_scale * arc_acoustic[arc]
            continue
        for state in range(first, end):
            leaving = 0.0
            for arc in range(offsets[state], offsets[state + 1]):
                leaving += posterior[arc] + _ROUNDED_AWAY
            for arc in range(offsets[state], offsets[state + 1]):
                arc_weight[arc] = np.log((posterior[arc] + _ROUNDED_AWAY) / leaving)


@kernel
def _viterbi(topology: Topology, weight: Floats, best: Floats) -> None:
    """best[s] = max(final[s], weight[a] + best[target[a]])"""
    for arc in range(len(weight) - 1, -1, -1):
        source = unsigned(topology.source[arc])
        best[source] = max(best[source], weight[arc] + best[unsigned(topology.target[arc])])


@kernel
def _log_backward(topology: Topology, weight: Floats, total: Floats) -> None:
    """total[s] = log(exp(final[s]) + sum of exp(weight[a] + total[target[a]]))"""
    for arc in range(len(weight) - 1, -1, -1):
        source = unsigned(topology.source[arc])
        total[source] = np.logaddexp(total[source], weight[arc] + total[unsigned(topology.target[arc])])


@kernel
def _trace_best_paths(
    topology: Topology, weight: Floats, final: Floats, best: Floats, arcs: Ints, offsets: Ints
) -> None:
    count = 0
    for lattice in range(len(offsets) - 1):
        state = topology.state_offsets[lattice]
        while final[state] < best[state] - _TIE:
            arc = topology.arc_offsets[state]
            while weight[arc] + best[unsigned(topology.target[arc])] < best[state] - _TIE:
                arc += 1
            arcs[count], state = arc, topology.target[arc]
            count += 1
        offsets[lattice + 1] = count


@kernel
def _push(topology: Topology, weight: Floats, final: Floats, reference: Floats) -> None:
    """Make both relative to the reference. Few states are final, so their `exp` is taken here."""
    for arc in range(len(weight)):
        onward = weight[arc] + reference[unsigned(topology.target[arc])]
        weight[arc] = onward - reference[unsigned(topology.source[arc])]
    for state in range(len(final)):
        final[state] = np.exp(final[state] - reference[state]) if final[state] > -np.inf else 0.0


@kernel
def _backward(topology: Topology, step: Floats, total: Floats) -> None:
    """total[s] = stop[s] + sum of step[a] * total[target[a]]"""
    for arc in range(len(step) - 1, -1, -1):
        total[unsigned(topology.source[arc])] += step[arc] * total[unsigned(topology.target[arc])]


@kernel
def _forward(topology: Topology, step: Floats, backward: Floats, occupancy: Floats) -> None:
    """Make each state's steps sum to 1; then occupancy[t] = sum of occupancy[source[a]] * step[a]."""
    for arc in range(len(step)):
        source, target = unsigned(topology.source[arc]), unsigned(topology.target[arc])
        step[arc] *= backward[target] / backward[source]
        occupancy[target] += occupancy[source] * step[arc]
