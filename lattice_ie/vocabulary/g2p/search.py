"""The cheapest distinct pronunciations of a spelling, found exactly.

Backing off is a move that reads nothing, as in the exported transducer, so that the two agree.
"""

from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Ints, Longs, Records, inlined, kernel, record_type, scratch, unsigned, wide
from lattice_ie.vocabulary.g2p.trie import ROOT, TICKS_A_STEP, Trie, child_from, state_after

_PATH = record_type(sound=np.int64, cost=np.int32, before=np.int32, label=np.int32)
"""`sound` is a hash of the phones so far."""
_CELL = record_type(state=np.int32, n_paths=np.int32)
"""A state at one place in the spelling, which owns a run of paths, cheapest first."""
_MAX_CELLS = 1 << 17


class Space(NamedTuple):
    cells: Records
    paths: Records
    cell_of: Ints
    """A state's last cell, which may be stale."""
    width: int


def space_for(trie: Trie, width: int) -> Space:
    paths = scratch(_MAX_CELLS * width, _PATH)
    return Space(scratch(_MAX_CELLS, _CELL), paths, scratch(len(trie.shorter), np.int32), width)


def best_paths(
    trie: Trie, start: int, spans: Ints, effects: Longs, space: Space
) -> list[tuple[list[int], int]]:
    """The labels and cost of each.

    `spans[end, length - 1]` is the range of the labels that spell so many letters before `end`. A label's
    row of `effects` is the factor and the term by which it changes a hash, and the ticks that it adds.
    """
    labels, costs = np.empty((space.width, len(spans)), np.int32), np.empty(space.width, np.int32)
    found = _search(trie, start, spans, effects, space, np.empty(len(spans) + 1, np.int32), labels, costs)
    rows = zip(labels[:found].tolist(), costs.tolist(), strict=False)
    return [(row[: row.index(-1)][::-1], cost) for row, cost in rows]


@kernel
def _search(
    trie: Trie,
    start: int,
    spans: Ints,
    effects: Longs,
    space: Space,
    first_cell: Ints,
    labels: Ints,
    costs: Ints,
) -> int:
    cells, paths, _, width = space
    first_cell[0] = 0
    n_cells = first_cell[1] = _offer(trie, space, 0, 0, state_after(trie, start), 0, 0, -1, -1)
    for end in range(1, len(spans)):
        for length in range(1, min(end, spans.shape[1]) + 1):
            low, high = spans[end, length - 1, 0], spans[end, length - 1, 1]
            for cell in range(first_cell[end - length], first_cell[end - length + 1] if low < high else 0):
                state = cells[cell]["state"]
                for node in range(child_from(trie, state, low), trie.first_child[state + 1]):
                    label = trie.nodes.label[node]
                    if label >= high:
                        break
                    price = TICKS_A_STEP * wide(trie.nodes.cost[node]) + effects[label, 2]
                    after = state_after(trie, node)
                    for path in range(cell * width, cell * width + cells[cell]["n_paths"]):
                        sound = paths[path]["sound"] * effects[label, 0] + effects[label, 1]
                        cost = paths[path]["cost"] + price
                        n_cells = _offer(
                            trie, space, first_cell[end], n_cells, after, sound, cost, path, label
                        )
        first_cell[end + 1] = n_cells
    # The last label ends the word, and leads to the root.
    if not first_cell[-2] < n_cells < len(cells):
        return 0
    for rank in range(cells[n_cells - 1]["n_paths"]):
        path = (n_cells - 1) * width + rank
        costs[rank] = paths[path]["cost"]
        for index in range(labels.shape[1]):
            labels[rank, index] = paths[path]["label"]
            path = max(paths[path]["before"], 0)
    return wide(cells[n_cells - 1]["n_paths"])


@inlined
def _offer(
    trie: Trie,
    space: Space,
    first: int,
    n_cells: int,
    state: int,
    sound: int,
    cost: int,
    before: int,
    label: int,
) -> int:
    """Give a path to a state and those that it backs off to, until one has no use for it."""
    cells, paths, cell_of, width = space
    while True:
        cell = wide(cell_of[unsigned(state)])
        if not (first <= cell < n_cells and cells[cell]["state"] == state):
            if n_cells == len(cells):
                return n_cells
            cell = cell_of[state] = n_cells
            cells[cell]["state"], cells[cell]["n_paths"] = state, 0
            n_cells += 1
        low, size = cell * width, wide(cells[cell]["n_paths"])
        if size == width and paths[low + size - 1]["cost"] <= cost:
            return n_cells
        slot = low
        while slot < low + size and paths[slot]["sound"] != sound:
            slot += 1
        if slot < low + size:
            if paths[slot]["cost"] <= cost:
                return n_cells
        elif size < width:
            cells[cell]["n_paths"] += 1
        else:
            slot -= 1
        while slot > low and paths[slot - 1]["cost"] > cost:
            paths[slot] = paths[slot - 1]
            slot -= 1
        path = paths[slot]
        path["sound"], path["cost"], path["before"], path["label"] = sound, cost, before, label
        if state == ROOT:
            return n_cells
        state, cost = (
            wide(trie.shorter[unsigned(state)]),
            cost + TICKS_A_STEP * wide(trie.nodes.backoff[unsigned(state)]),
        )
