"""The path of a lattice that is the fewest edits from a reference.

Each state has a row: for each place in the reference, the fewest edits that turn a way from the state to the
end into the rest of the reference. A row is held in full only until the states before it have used it. For
tracing the path it is kept packed: neighbours differ by 1 at most, so their last two bits are enough.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lattice_ie.errors import OverBudgetError
from lattice_ie.jit import Bools, Bytes, Ints, inlined, kernel, routine, unsigned, wide
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.lattice.vocabulary import NO_WORD

MAX_STATE_CELLS = 1_600_000_000
"""A lattice's states times the reference's words. Packed, they take 500 MB."""
MAX_ARC_CELLS = 20_000_000_000
"""Its arcs times the reference's words: some seconds of work."""
_MAX_FULL_CELLS = 128_000_000
_BLOCK = 64
_UNREACHED = 1 << 30


class WordGraph(NamedTuple):
    """One lattice without its scores and times."""

    arc_offsets: Ints
    target: Ints
    word: Ints
    is_final: Bools


class Alignment(NamedTuple):
    words: Ints
    """The word ids of the path, without fillers."""
    substitutions: int
    deletions: int
    insertions: int

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions


class _Rows(NamedTuple):
    full: Ints
    """A pool of rows. The start state's is left at `slot[0]`."""
    slot: Ints
    """By state: where its row lies in the pool."""
    last_user: Ints
    """By state: the earliest state with an arc to it."""
    free_slots: Ints
    low_bits: Bytes
    """By state: four cells to a byte."""
    anchors: Ints
    """By state: the first cell of each block."""


def word_graph(batch: LatticeBatch, lattice: int) -> WordGraph:
    """A copy, so that keeping it does not keep the batch."""
    first, end = batch.topology.state_offsets[lattice : lattice + 2]
    offsets = batch.topology.arc_offsets[first : end + 1]
    arcs = slice(offsets[0], offsets[-1])
    is_final = np.isfinite(batch.states.graph_cost[first:end] + batch.states.acoustic_cost[first:end])
    return WordGraph(
        offsets - offsets[0], batch.topology.target[arcs] - first, batch.arcs.word[arcs].copy(), is_final
    )


def align_words(words: Ints, reference: Ints, key_of_word: Ints) -> Alignment:
    """One path. Traced from its end, it gets the kinds of error that Kaldi's compute-wer gives it."""
    states = np.arange(len(words) + 1, dtype=np.int32)
    offsets = np.append(states, states[-1])
    path = WordGraph(offsets, states[1:], words[::-1].copy(), states == len(words))
    found = closest_path([path], reference[::-1].copy(), key_of_word)
    return found._replace(words=found.words[::-1])


def closest_path(graphs: Sequence[WordGraph], reference: Ints, key_of_word: Ints) -> Alignment:
    """Through one or more graphs in turn. `reference` holds key ids."""
    for graph in graphs:
        if (
            len(graph.is_final) * len(reference) > MAX_STATE_CELLS
            or len(graph.word) * len(reference) > MAX_ARC_CELLS
        ):
            raise OverBudgetError
    # Only the rows between the graphs are kept, and the rest is worked out again on the way forward.
    endings = [np.arange(len(reference), -1, -1, dtype=np.int32)]
    for graph in graphs[:0:-1]:
        rows = _rows_of(graph, key_of_word, reference, endings[-1])
        endings.append(rows.full[rows.slot[0], : len(reference) + 1].copy())
    paths, edits = [], np.zeros(3, np.int32)
    for graph in graphs:
        ending = endings.pop()[-len(reference) - 1 :]
        rows, path = _rows_of(graph, key_of_word, reference, ending), np.empty(len(graph.is_final), np.int32)
        length, n_read = _trace(graph, key_of_word, reference, ending, rows, path, edits)
        paths.append(path[:length])
        reference = reference[n_read:]
    substitutions, deletions, insertions = edits.tolist()
    return Alignment(np.concatenate(paths), substitutions, deletions + len(reference), insertions)


def _rows_of(graph: WordGraph, key_of_word: Ints, reference: Ints, ending: Ints) -> _Rows:
    n_states, n_bytes = len(graph.is_final), len(reference) // 4 + 1
    n_slots = min(n_states, _MAX_FULL_CELLS // (4 * n_bytes))
    rows = _Rows(
        np.empty((n_slots, 4 * n_bytes), np.int32),
        np.empty(n_states, np.int32),
        np.empty(n_states, np.int32),
        np.arange(n_slots, dtype=np.int32),
        np.empty((n_states, n_bytes), np.uint8),
        np.empty((n_states, len(reference) // _BLOCK + 1), np.int32),
    )
    _fill(graph, key_of_word, reference, ending, rows)
    return rows


@kernel
def _fill(graph: WordGraph, key_of_word: Ints, reference: Ints, ending: Ints, rows: _Rows) -> None:
    """`ending` is the row of whatever follows a final state."""
    offsets, n_free = graph.arc_offsets, len(rows.free_slots)
    for state in range(len(graph.is_final) - 1, -1, -1):
        for arc in range(offsets[state], offsets[state + 1]):
            rows.last_user[graph.target[arc]] = state
    for state in range(len(graph.is_final) - 1, -1, -1):
        if not n_free:
            raise OverBudgetError
        n_free -= 1
        rows.slot[state] = rows.free_slots[n_free]
        row, is_final = rows.full[rows.slot[state]], graph.is_final[state]
        for place in range(len(ending)):
            row[place] = ending[place] if is_final else _UNREACHED
        for arc in range(offsets[state], offsets[state + 1]):
            _take_arc(row, rows.full[rows.slot[graph.target[arc]]], key_of_word[graph.word[arc]], reference)
        _allow_deletions(row, len(reference))
        _pack(row, rows.low_bits[state], rows.anchors[state])
        for arc in range(offsets[state], offsets[state + 1]):
            target = graph.target[arc]
            if rows.last_user[target] == state:
                rows.last_user[target], rows.free_slots[n_free] = -1, rows.slot[target]
                n_free += 1


@inlined
def _take_arc(row: Ints, after: Ints, key: int, reference: Ints) -> None:
    """Sums are narrowed at once, so that a vector instruction takes twice as many cells."""
    size = len(reference)
    if key == NO_WORD:
        for place in range(size + 1):
            row[place] = min(row[place], after[place])
        return
    for place in range(size):
        paired = unsigned(after[place + 1] + (reference[place] != key))
        row[place] = min(unsigned(row[place]), unsigned(after[place] + 1), paired)
    row[size] = min(row[size], after[size] + 1)


@inlined
def _allow_deletions(row: Ints, size: int) -> None:
    least = wide(row[size]) + size
    for place in range(size - 1, -1, -1):
        least = min(least, row[unsigned(place)] + place)
        row[unsigned(place)] = least - place


@inlined
def _pack(row: Ints, low_bits: Bytes, anchors: Ints) -> None:
    for byte in range(len(low_bits)):
        at = 4 * byte
        low_bits[byte] = (
            row[at] & 3 | (row[at + 1] & 3) << 2 | (row[at + 2] & 3) << 4 | (row[at + 3] & 3) << 6
        )
    for block in range(len(anchors)):
        anchors[block] = row[block * _BLOCK]


@routine
def _cell(low_bits: Bytes, anchors: Ints, state: int, place: int) -> int:
    edits = wide(anchors[state, place // _BLOCK])
    for at in range(place - place % _BLOCK + 1, place + 1):
        bits = wide(low_bits[state, at >> 2]) >> 2 * (at & 3)
        edits += ((bits - edits + 1) & 3) - 1
    return edits


@kernel
def _trace(
    graph: WordGraph, key_of_word: Ints, reference: Ints, ending: Ints, rows: _Rows, path: Ints, edits: Ints
) -> tuple[int, int]:
    """Fill `path`, and add to the substitutions, deletions and insertions in `edits`.

    Returns the path's length and how much of the reference it used.
    """
    bits, anchors = rows.low_bits, rows.anchors
    state = place = length = 0
    left = _cell(bits, anchors, state, place)
    while not (graph.is_final[state] and ending[place] == left):
        unpaired = paired = -1
        for arc in range(graph.arc_offsets[state], graph.arc_offsets[state + 1]):
            key, target = key_of_word[graph.word[arc]], graph.target[arc]
            if _cell(bits, anchors, target, place) + (key != NO_WORD) == left:
                unpaired = arc
                break
            can_pair = paired < 0 and key != NO_WORD and place < len(reference)
            if can_pair and _cell(bits, anchors, target, place + 1) + (key != reference[place]) == left:
                paired = arc
        if unpaired < 0 and place < len(reference) and _cell(bits, anchors, state, place + 1) + 1 == left:
            edits[1] += 1
            place += 1
        else:
            arc = paired if unpaired < 0 else unpaired
            key, state = key_of_word[graph.word[arc]], wide(graph.target[arc])
            if key != NO_WORD:
                path[length] = graph.word[arc]
                length += 1
                if unpaired < 0:
                    edits[0] += key != reference[place]
                    place += 1
                else:
                    edits[2] += 1
        left = _cell(bits, anchors, state, place)
    return length, place
