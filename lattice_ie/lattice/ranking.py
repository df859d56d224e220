"""The best paths that spell different strings.

The search is over prefixes of words. Each holds the best way to every state that spells it, so no string is
found twice, and the best completion from a state is known, so the best string under a prefix is reached
without a detour. Only the words that it passes by are queued.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lattice_ie.errors import OverBudgetError
from lattice_ie.jit import Floats, Ints, Longs, Records, inlined, kernel, record_type, scratch, unsigned, wide
from lattice_ie.lattice.batch import LatticeBatch, States, Topology, owners, take
from lattice_ie.lattice.posteriors import log_weights, viterbi
from lattice_ie.lattice.vocabulary import NO_WORD

_MAX_ROOM = 20_000_000
_MAX_STEPS = 2_000_000_000
_ROUNDING = 1e-6
_WALKER = record_type(weight=np.float64, state=np.int32, parent=np.int32, arc=np.int32)
_QUEUED = record_type(key=np.float64, first=np.int32, end=np.int32, symbol=np.int32)
"""In a heap, lowest key first. A candidate is a prefix's run of walkers and the word that follows it."""
_ENDS_HERE = NO_WORD


class _Graph(NamedTuple):
    arc_offsets: Ints
    target: Ints
    symbol: Ints
    weight: Floats
    final: Floats
    onward: Floats


class _Space(NamedTuple):
    walkers: Records
    candidates: Records
    leaders: Records
    """The weights of the n best strings known so far, so the first is the one to beat."""
    open_states: Records
    walker_at: Ints
    best_by_symbol: Floats
    symbols: Ints


def ranked_paths(batch: LatticeBatch, symbol: Ints, n: int) -> tuple[LatticeBatch, Ints]:
    """A one-path lattice for each of the n best strings, and how many each lattice gave.

    `symbol` is what each arc adds to a string, or 0.
    """
    topology, (weight, final) = batch.topology, log_weights(batch)
    graph = _Graph(*topology[1::2], symbol, weight, final, viterbi(topology, weight, final))
    n_symbols = int(symbol.max(initial=0)) + 1
    room = min(_MAX_ROOM, 1_000_000 + 8 * n * len(final))
    space = _Space(
        scratch(room, _WALKER),
        scratch(room, _QUEUED),
        np.empty(n + 1, _QUEUED),
        np.empty(len(final) + 1, _QUEUED),
        np.zeros(len(final), np.int32),
        np.full(n_symbols, -np.inf),
        np.empty(n_symbols + 1, np.int32),
    )
    arcs, states = scratch(room, np.intp), scratch(room, np.intp)
    state_offsets, first_paths = scratch(room, np.int32), np.zeros(len(batch) + 1, np.int32)
    _search(graph, topology.state_offsets, n, space, arcs, states, state_offsets, first_paths)
    origin = owners(first_paths)
    state_offsets = state_offsets[: len(origin) + 1]
    n_states, ends = int(state_offsets[-1]), state_offsets[1:] - 1
    arc_offsets, source = np.empty(n_states + 1, np.int32), np.empty(n_states - len(origin), np.int32)
    _chain(state_offsets, arc_offsets, source)
    last = take(batch.states, states[ends])
    columns = [batch.states.time[states[:n_states]]]
    for column, nothing in zip(last[1:], (np.inf, np.inf, 0, 0), strict=True):
        if column is not None:
            columns.append(np.full(n_states, nothing, column.dtype))
            columns[-1][ends] = column
    paths = replace(
        batch,
        headers=list(map(batch.headers.__getitem__, origin.tolist())),
        topology=Topology(state_offsets, arc_offsets, source, source + 1),
        arcs=take(batch.arcs._replace(posterior=None), arcs[: len(source)]),
        states=States(*columns),
    )
    return paths, np.diff(first_paths)


@kernel
def _chain(state_offsets: Ints, arc_offsets: Ints, source: Ints) -> None:
    for path in range(len(state_offsets) - 1):
        for state in range(unsigned(state_offsets[path]), unsigned(state_offsets[path + 1])):
            arc_offsets[state] = state - path
        for state in range(unsigned(state_offsets[path]), unsigned(state_offsets[path + 1] - 1)):
            source[unsigned(state - path)] = state
    arc_offsets[-1] = len(source)


@kernel
def _search(
    graph: _Graph,
    starts: Ints,
    n: int,
    space: _Space,
    arcs: Longs,
    states: Longs,
    state_offsets: Ints,
    first_paths: Ints,
) -> None:
    walkers, leaders, best = space.walkers, space.leaders, space.best_by_symbol
    n_paths = 0
    for lattice in range(len(starts) - 1):
        n_leaders = _push(leaders, 0, graph.onward[starts[lattice]], 0, 0, 0)
        n_walkers, n_open = _reach(space, 0, 0, 0, starts[lattice], 0.0, -1, -1)
        first = n_candidates = steps = 0
        while n_paths - first_paths[lattice] < n:
            floor = leaders[0]["key"] if n_leaders == n else -np.inf
            lowest = floor - _ROUNDING * (1 + abs(floor))
            # Let the prefix's walkers cross epsilons, and note the best string after each next word.
            n_symbols, last = 0, -1
            while n_open:
                state = wide(space.open_states[0]["first"])
                n_open = _pop(space.open_states, n_open)
                walker = wide(space.walker_at[unsigned(state)])
                weight = walkers[walker]["weight"]
                if weight + graph.final[state] > best[_ENDS_HERE]:
                    space.symbols[n_symbols] = _ENDS_HERE
                    n_symbols += best[_ENDS_HERE] == -np.inf
                    best[_ENDS_HERE], last = weight + graph.final[state], walker
                steps += 1 + graph.arc_offsets[state + 1] - graph.arc_offsets[state]
                for arc in range(unsigned(graph.arc_offsets[state]), unsigned(graph.arc_offsets[state + 1])):
                    symbol, target = unsigned(graph.symbol[arc]), unsigned(graph.target[arc])
                    total = weight + graph.weight[arc] + graph.onward[target]
                    if total < lowest:
                        continue
                    if symbol == NO_WORD:
                        n_walkers, n_open = _reach(
                            space, first, n_walkers, n_open, target, weight + graph.weight[arc], walker, arc
                        )
                    else:
                        space.symbols[n_symbols] = symbol
                        n_symbols += best[symbol] == -np.inf
                        best[symbol] = max(best[symbol], total)
            if steps > _MAX_STEPS or n_candidates + n_symbols >= len(space.candidates):
                raise OverBudgetError
            chosen, end = wide(space.symbols[0]), n_walkers
            for index in range(1, n_symbols):
                chosen = wide(space.symbols[index]) if best[space.symbols[index]] > best[chosen] else chosen
            for index in range(n_symbols):
                other = wide(space.symbols[index])
                if other != chosen and (n_leaders < n or best[other] > leaders[0]["key"]):
                    n_candidates = _push(space.candidates, n_candidates, -best[other], first, end, other)
                    n_leaders = _pop(leaders, n_leaders) if n_leaders == n else n_leaders
                    n_leaders = _push(leaders, n_leaders, best[other], 0, 0, 0)
                best[other] = -np.inf
            if not n_symbols:  # Only costs too large to add up lead here.
                raise OverBudgetError
            while chosen == _ENDS_HERE and n_paths - first_paths[lattice] < n:
                if last < 0:
                    last = _best_ending(graph, walkers, first, end)
                _trace(walkers, last, arcs, states, state_offsets, n_paths)
                n_paths, last = n_paths + 1, -1
                if not n_candidates:
                    break
                candidate = space.candidates[0]
                first, end, chosen = (
                    wide(candidate["first"]),
                    wide(candidate["end"]),
                    wide(candidate["symbol"]),
                )
                n_candidates = _pop(space.candidates, n_candidates)
            if chosen == _ENDS_HERE:
                break
            parents, first = first, n_walkers
            for walker in range(parents, end):
                state, weight = wide(walkers[walker]["state"]), walkers[walker]["weight"]
                for arc in range(unsigned(graph.arc_offsets[state]), unsigned(graph.arc_offsets[state + 1])):
                    if graph.symbol[arc] == chosen:
                        n_walkers, n_open = _reach(
                            space,
                            first,
                            n_walkers,
                            n_open,
                            graph.target[arc],
                            weight + graph.weight[arc],
                            walker,
                            arc,
                        )
        first_paths[lattice + 1] = n_paths


@inlined
def _reach(
    space: _Space, first: int, n_walkers: int, n_open: int, state: int, weight: float, parent: int, arc: int
) -> tuple[int, int]:
    """Bring a walker to a state, for the prefix whose walkers begin at `first`."""
    index = wide(space.walker_at[unsigned(state)])
    if not (first <= index < n_walkers and space.walkers[index]["state"] == state):
        if n_walkers == len(space.walkers):
            raise OverBudgetError
        index = space.walker_at[unsigned(state)] = n_walkers
        n_walkers, n_open = n_walkers + 1, _push(space.open_states, n_open, float(state), state, 0, 0)
    elif weight <= space.walkers[index]["weight"]:
        return n_walkers, n_open
    walker = space.walkers[unsigned(index)]
    walker["weight"], walker["state"], walker["parent"], walker["arc"] = weight, state, parent, arc
    return n_walkers, n_open


@inlined
def _best_ending(graph: _Graph, walkers: Records, first: int, end: int) -> int:
    best, highest = first, -np.inf
    for index in range(first, end):
        if walkers[index]["weight"] + graph.final[walkers[index]["state"]] > highest:
            best, highest = index, walkers[index]["weight"] + graph.final[walkers[index]["state"]]
    return best


@inlined
def _trace(walkers: Records, last: int, arcs: Longs, states: Longs, state_offsets: Ints, path: int) -> None:
    end, walker = wide(state_offsets[path]), last
    while walker >= 0:
        end, walker = end + 1, wide(walkers[unsigned(walker)]["parent"])
    if end >= len(states):
        raise OverBudgetError
    state_offsets[path + 1], walker = end, last
    for row in range(end - 1, state_offsets[path], -1):
        step = walkers[unsigned(walker)]
        states[unsigned(row)], arcs[unsigned(row - path - 1)] = step["state"], step["arc"]
        walker = wide(step["parent"])
    states[state_offsets[path]] = walkers[walker]["state"]


@inlined
def _push(heap: Records, size: int, key: float, first: int, end: int, symbol: int) -> int:
    slot = size
    while slot and heap[unsigned((slot - 1) >> 1)]["key"] > key:
        heap[unsigned(slot)] = heap[unsigned((slot - 1) >> 1)]
        slot = (slot - 1) >> 1
    item = heap[unsigned(slot)]
    item["key"], item["first"], item["end"], item["symbol"] = key, first, end, symbol
    return size + 1


@inlined
def _pop(heap: Records, size: int) -> int:
    size -= 1
    slot, child = 0, 1
    while child < size:
        child += heap[unsigned(child + 1)]["key"] < heap[unsigned(child)]["key"]
        if heap[unsigned(child)]["key"] >= heap[unsigned(size)]["key"]:
            break
        heap[unsigned(slot)] = heap[unsigned(child)]
        slot, child = child, 2 * child + 1
    heap[unsigned(slot)] = heap[unsigned(size)]
    return size
