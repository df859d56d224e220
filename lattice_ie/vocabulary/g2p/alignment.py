"""Many-to-many alignment of letters and phones, learnt by expectation-maximisation."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Ints, Longs, inlined, kernel, routine, unsigned, wide
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.vocabulary.g2p.model import MAX_LENGTH, Unit
from lattice_ie.vocabulary.lexicon import Phones

_ROUNDS = 8
_MAX_SLOTS = 1 << 23
_FLOOR, _UNDERFLOW = 1e-9, 1e-290
_PAIR_POWER = 1.25
"""Of the weight of a unit of several letters. Longer units would otherwise win by being fewer."""


class _Strings(NamedTuple):
    chunks: Ints
    """For each length and place, an id for the symbols that begin there. Longer chunks have higher ids."""
    offsets: Ints


class _Table(NamedTuple):
    """A hash table of units, by their two chunks. A key of 0 is empty."""

    keys: Longs
    weights: Floats
    counts: Floats
    room: Longs


def align(entries: Sequence[tuple[str, Phones]], shapes: Sequence[tuple[int, int]]) -> list[list[Unit]]:
    """Each entry as units of the given shapes (letters, phones); none if no such units spell it."""
    sizes = np.array(shapes, np.int32)
    letters, phones = (
        _chunked([entry[side] for entry in entries], int(sizes[:, side].max())) for side in range(2)
    )
    n_edges = len(shapes) * int(np.diff(letters.offsets).astype(np.int64) @ (np.diff(phones.offsets) + 1))
    n_slots = min(2 * n_edges + 2, _MAX_SLOTS, 16 * len(entries) + (1 << 19))
    table = _Table(np.zeros(n_slots, np.int64), np.ones(n_slots), np.zeros(n_slots), np.array([n_slots - 1]))
    grid = (MAX_LENGTH + 1, MAX_LENGTH + 1)
    slots, forward, backward = np.empty((*grid, len(shapes)), np.int32), np.empty(grid), np.empty(grid)
    for _ in range(_ROUNDS):
        table.counts[:] = 0
        _expect(letters, phones, sizes, table, slots, forward, backward)
        table.weights[:] = np.maximum(table.counts / max(table.counts.sum(), 1), _FLOOR)
        table.weights[table.keys >> 32 > letters.chunks[1].max()] **= _PAIR_POWER
    chosen = np.full(letters.offsets[-1], -1, np.int32)
    _choose(letters, phones, sizes, table, slots, forward, np.empty(grid, np.int32), chosen)
    units: dict[Unit, Unit] = {}
    shape_at, aligned = chosen.tolist(), []
    for (word, sounds), (first, end) in zip(entries, pairwise(letters.offsets.tolist()), strict=True):
        row, i, j = [], 0, 0
        for shape in shape_at[first:end]:
            if shape >= 0:
                a, b = shapes[shape]
                unit = word[i : i + a], sounds[j : j + b]
                row.append(units.setdefault(unit, unit))
                i, j = i + a, j + b
        aligned.append(row)
    return aligned


def _chunked(strings: Sequence[Sequence[str]], longest: int) -> _Strings:
    ids: dict[str, int] = defaultdict(count(1).__next__)
    symbols = np.array([ids[symbol] for string in strings for symbol in string] + [0] * longest)
    chunks = np.zeros((longest + 1, len(symbols) - longest + 1), np.int32)
    for length in range(1, longest + 1):
        keys = chunks[length - 1].astype(np.int64) << 32 | symbols[length - 1 :][: chunks.shape[1]]
        chunks[length] = np.unique(keys, return_inverse=True)[1] + chunks[length - 1].max() + 1
    return _Strings(chunks, offsets_of(list(map(len, strings))))


@inlined
def _slot(table: _Table, key: int) -> int:
    """The unit's place, which it is given if it is new. -1 if there is no more room."""
    keys = table.keys
    slot = wide(unsigned((key ^ key >> 29) * -0x61C8864680B583EB >> 32)) * len(keys) >> 32
    while keys[slot] and keys[slot] != key:
        slot = slot + 1 if slot + 1 < len(keys) else 0
    if not keys[slot]:
        if 4 * table.room[0] < len(keys):
            return -1
        keys[slot] = key
        table.room[0] -= 1
    return slot


@routine
def _find_units(
    letters: _Strings, phones: _Strings, entry: int, sizes: Ints, table: _Table, slots: Ints
) -> tuple[int, int]:
    """Fill in the unit of each shape that ends at each point of the grid, or -1. Gives the grid's corner."""
    first_letter, first_phone = letters.offsets[entry], phones.offsets[entry]
    n_letters, n_phones = letters.offsets[entry + 1] - first_letter, phones.offsets[entry + 1] - first_phone
    most = len(phones.chunks) - 1
    for i in range(n_letters + 1):
        for j in range(n_phones + 1):
            for shape in range(len(sizes)):
                a, b = sizes[shape, 0], sizes[shape, 1]
                slots[i, j, shape] = -1
                if a <= i and 0 <= j - b <= most * (i - a) and n_phones - j <= most * (n_letters - i):
                    spelling = wide(letters.chunks[a, first_letter + i - a])
                    slots[i, j, shape] = _slot(table, spelling << 32 | phones.chunks[b, first_phone + j - b])
    return n_letters, n_phones


@kernel
def _expect(
    letters: _Strings,
    phones: _Strings,
    sizes: Ints,
    table: _Table,
    slots: Ints,
    forward: Floats,
    backward: Floats,
) -> None:
    for entry in range(len(letters.offsets) - 1):
        n_letters, n_phones = _find_units(letters, phones, entry, sizes, table, slots)
        for i in range(n_letters + 1):
            for j in range(n_phones + 1):
                forward[i, j], backward[i, j] = 0.0 if i + j else 1.0, 0.0
                for shape in range(len(sizes)):
                    slot = slots[i, j, shape]
                    if slot >= 0:
                        forward[i, j] += (
                            forward[i - sizes[shape, 0], j - sizes[shape, 1]] * table.weights[slot]
                        )
        if forward[n_letters, n_phones] < _UNDERFLOW:
            continue
        backward[n_letters, n_phones] = 1 / forward[n_letters, n_phones]
        for i in range(n_letters, 0, -1):
            for j in range(n_phones + 1):
                for shape in range(len(sizes)):
                    slot = slots[i, j, shape]
                    if slot >= 0:
                        before = i - sizes[shape, 0], j - sizes[shape, 1]
                        onward = table.weights[slot] * backward[i, j]
                        backward[before] += onward
                        table.counts[slot] += forward[before] * onward


@kernel
def _choose(
    letters: _Strings,
    phones: _Strings,
    sizes: Ints,
    table: _Table,
    slots: Ints,
    best: Floats,
    via: Ints,
    chosen: Ints,
) -> None:
    """Mark the first letter of each unit on the best alignment with the unit's shape."""
    for entry in range(len(letters.offsets) - 1):
        n_letters, n_phones = _find_units(letters, phones, entry, sizes, table, slots)
        for i in range(n_letters + 1):
            for j in range(n_phones + 1):
                best[i, j] = i + j == 0
                for shape in range(len(sizes)):
                    slot = slots[i, j, shape]
                    if slot >= 0:
                        weight = best[i - sizes[shape, 0], j - sizes[shape, 1]] * table.weights[slot]
                        # Rounding must not settle which of two like letters is the silent one.
                        if weight > best[i, j] * (1 + 1e-9):
                            best[i, j], via[i, j] = weight, shape
        i, j = n_letters, n_phones
        while i and best[i, j]:
            shape = via[i, j]
            i, j = i - sizes[shape, 0], j - sizes[shape, 1]
            chosen[letters.offsets[entry] + i] = shape
