"""Removing the epsilons that take no time. Each path stays a path, with both its costs."""

import numpy as np

from lattice_ie.jit import Bools, Floats, Ints, Records, kernel, record_type, routine, scratch
from lattice_ie.lattice.assemble import rewire
from lattice_ie.lattice.batch import Arcs, LatticeBatch, Topology
from lattice_ie.lattice.vocabulary import NO_WORD

_MAX_GROWTH = 6
_WAY = record_type(source=np.int32, arc=np.int32, graph_cost=np.float64, acoustic_cost=np.float64)
"""An arc, with the costs of the idle ones that lead to it from `source`."""


def without_idle_arcs(batch: LatticeBatch) -> LatticeBatch:
    """A lattice that would grow too much stays as it is, as one with an arc for each frame will."""
    topology, arcs, time = batch.topology, batch.arcs, batch.states.time
    is_idle = (arcs.word == NO_WORD) & (time[topology.source] == time[topology.target])
    is_idle &= ~batch.states.is_final[topology.target]
    if not is_idle.any():
        return batch
    stack, ways = (scratch((_MAX_GROWTH + 2) * len(is_idle), _WAY) for _ in range(2))
    is_entered = np.zeros(len(time), bool)
    ways = ways[: _bypass(topology, is_idle, arcs.graph_cost, arcs.acoustic_cost, is_entered, stack, ways)]
    rows = ways["arc"].astype(np.intp)
    new = Arcs(arcs.word[rows], ways["graph_cost"].copy(), ways["acoustic_cost"].copy())
    return rewire(batch, ways["source"].copy(), topology.target[rows], new)


@kernel
def _bypass(
    topology: Topology,
    is_idle: Bools,
    graph_cost: Floats,
    acoustic_cost: Floats,
    is_entered: Bools,
    stack: Records,
    ways: Records,
) -> int:
    count, offsets = 0, topology.arc_offsets
    for lattice in range(len(topology.state_offsets) - 1):
        first, end, before = topology.state_offsets[lattice], topology.state_offsets[lattice + 1], count
        is_entered[first], steps_left = True, _MAX_GROWTH * (offsets[end] - offsets[first])
        for state in range(first, end):
            depth = _stack(offsets, state, state, 0.0, 0.0, stack, 0) if is_entered[state] else 0
            steps_left -= depth
            while depth and steps_left >= 0:
                depth -= 1
                way = ways[count] = stack[depth]
                arc, target = way["arc"], topology.target[way["arc"]]
                graph, acoustic = (
                    way["graph_cost"] + graph_cost[arc],
                    way["acoustic_cost"] + acoustic_cost[arc],
                )
                if is_idle[arc]:
                    steps_left -= offsets[target + 1] - offsets[target]
                    depth = _stack(offsets, state, target, graph, acoustic, stack, depth)
                else:
                    ways[count]["graph_cost"], ways[count]["acoustic_cost"] = graph, acoustic
                    is_entered[target], count = True, count + 1
        if steps_left < 0:
            count = before
            for arc in range(offsets[first], offsets[end]):
                ways[count]["source"], ways[count]["arc"] = topology.source[arc], arc
                ways[count]["graph_cost"], ways[count]["acoustic_cost"] = graph_cost[arc], acoustic_cost[arc]
                count += 1
    return count


@routine
def _stack(
    offsets: Ints, source: int, state: int, graph: float, acoustic: float, stack: Records, depth: int
) -> int:
    for arc in range(offsets[state + 1] - 1, offsets[state] - 1, -1):
        way = stack[depth]
        way["source"], way["arc"], way["graph_cost"], way["acoustic_cost"] = source, arc, graph, acoustic
        depth += 1
    return depth
