"""Filler removal."""

from dataclasses import replace

import numpy as np

from lattice_ie.errors import OverBudgetError
from lattice_ie.jit import Bools, Ints, Records, kernel, record_type, scratch
from lattice_ie.lattice.assemble import rewire
from lattice_ie.lattice.batch import Arcs, LatticeBatch, States, Topology
from lattice_ie.lattice.frontier import Frontier, add, clear, is_waiting, new_frontier, pop, spend
from lattice_ie.lattice.posteriors import Flow, costs_of
from lattice_ie.lattice.vocabulary import NO_WORD

_MAX_ARCS = 8_000_000
_ARC = record_type(source=np.int32, target=np.int32, word=np.int32, arc=np.int32, probability=np.float64)


def remove_fillers(batch: LatticeBatch, flow: Flow, is_word: Bools) -> LatticeBatch:
    """Let each word run on to where the next begins, summing over the fillers between them.

    `is_word` says which arcs are not fillers. One epsilon arc is left from the start to each first word,
    so that every word keeps its start time. Each word string keeps its posterior; the costs of the result
    are those of `flow`, so scales no longer apply to it.
    """
    found = scratch(_MAX_ARCS, _ARC)
    n_states = len(flow.stop)
    count = _bridge_fillers(batch.topology, batch.arcs.word, is_word, flow, new_frontier(n_states), found)
    found = found[:count]
    unscaled = replace(
        batch,
        headers=[header.with_own_weights() for header in batch.headers],
        states=States(batch.states.time, costs_of(flow.stop), np.zeros(n_states)),
        frame_labels=None,
    )
    arcs = Arcs(found["word"], costs_of(found["probability"]), np.zeros(len(found)))
    if batch.arcs.heard is not None:
        arcs = arcs._replace(heard=batch.arcs.heard[found["arc"]])
    return rewire(unscaled, found["source"], found["target"], arcs)


@kernel
def _bridge_fillers(
    topology: Topology, word: Ints, is_word: Bools, flow: Flow, frontier: Frontier, found: Records
) -> int:
    offsets, target = topology.arc_offsets, topology.target
    count = 0
    for lattice in range(len(flow.log_prob)):
        frontier.steps[0] = 0
        first = topology.state_offsets[lattice]
        for source in range(first, topology.state_offsets[lattice + 1]):
            for arc in range(offsets[source], offsets[source + 1]):
                if not is_word[arc] and source != first:
                    continue
                clear(frontier)
                add(frontier, target[arc], 0, 0, flow.probability[arc], 0)
                while is_waiting(frontier):
                    state = pop(frontier)
                    spend(frontier, 1 + offsets[state + 1] - offsets[state])
                    mass = frontier.walkers[frontier.head[state]]["mass"]
                    goes_on = flow.stop[state] > 0.0
                    for onward in range(offsets[state], offsets[state + 1]):
                        if not is_word[onward]:
                            add(frontier, target[onward], 0, 0, mass * flow.probability[onward], 0)
                        else:
                            goes_on = True
                    if goes_on:
                        if count == len(found):
                            raise OverBudgetError
                        bridge = found[count]
                        bridge["source"], bridge["target"], bridge["arc"] = source, state, arc
                        bridge["word"], bridge["probability"] = word[arc] if is_word[arc] else NO_WORD, mass
                        count += 1
    return count
