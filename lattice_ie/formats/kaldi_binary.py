"""Kaldi's binary lattice archives: entries of a key, a space and an OpenFst vector FST."""

import re
from typing import Any

import numpy as np

from lattice_ie.formats.kaldi_columns import (
    BAD_COUNT,
    CUT_SHORT,
    NOT_A_LATTICE,
    SOUND,
    Columns,
    begin_entry,
    new_columns,
)
from lattice_ie.formats.scanning import single, skip_space, token_end
from lattice_ie.jit import Bytes, Ints, inlined, kernel, unsigned, wide

MAGIC = b"\xd6\xfd\xb2\x7e"
_VECTOR = re.compile(b" " + MAGIC + b"\6\0\0\0vector")
_LONGEST_KEY = 1024
_ARC_TYPES = (b"compactlattice44", b"compactlattice84", b"lattice4", b"lattice8")
_PREAMBLES = [MAGIC + b"\6\0\0\0vector" + len(name).to_bytes(4, "little") + name for name in _ARC_TYPES]
_PREAMBLE_BYTES = np.array([list(preamble.ljust(34, b"\0")) for preamble in _PREAMBLES], np.uint8)
_PREAMBLE_SIZES = np.array([len(preamble) for preamble in _PREAMBLES])
_FLAGS, _START, _N_STATES, _HEADER_SIZE = 1, 4, 6, 10
"""After the preamble everything is in fields of four bytes, and is counted in them."""


def parse_binary(data: Bytes, at_end: bool) -> tuple[int, int, Columns]:
    """The bytes used, the number of entries, and their columns.

    A faulty entry is the last, and only its key counts as used.
    """
    size = len(data)
    columns = new_columns(entries=size // 64, states=size // 16, arcs=size // 20, frames=size // 4)
    used, count = _parse_entries(data, at_end, columns)
    entry = columns.entries[max(count, 1)]
    # A count that is too high looks like a cut, until another entry turns up inside this one.
    is_stuck = not count and used < size
    if (is_stuck or (count and entry["verdict"] == CUT_SHORT)) and next_entry(data, entry["key_end"] + 2)[1]:
        entry["verdict"], count = BAD_COUNT, max(count, 1)
    if count and entry["verdict"] != SOUND:
        used = min(int(entry["key_end"]) + 2, size)
    return used, count, columns


def next_entry(data: Bytes, at: int) -> tuple[int, bool]:
    """Where the next entry begins and True; or how much can be skipped before more is read, and False."""
    found = _VECTOR.search(data.data, at)
    return (
        (entry_start(data.data, found.start() + 1), True)
        if found
        else (max(len(data) - _LONGEST_KEY, 0), False)
    )


def entry_start(data: Any, after_key: int) -> int:
    """An FST's last byte is the high one of a small number, so a key begins after a control character."""
    before = bytes(data[max(after_key - _LONGEST_KEY, 0) : after_key - 1])
    return after_key - 1 - len(re.split(rb"[\0- ]", before)[-1])


@kernel
def _parse_entries(data: Bytes, at_end: bool, columns: Columns) -> tuple[int, int]:
    at = count = 0
    while True:
        at = skip_space(data, at)
        if at == len(data):
            return at, count
        entry = columns.entries[count + 1]
        begin_entry(columns, count + 1)
        entry["key_start"], entry["key_end"] = at, token_end(data, at)
        end = entry["key_end"] + 1
        kind = _arc_type(data, end)
        if kind < 0:
            entry["verdict"] = CUT_SHORT if end + _PREAMBLE_BYTES.shape[1] > len(data) else NOT_A_LATTICE
        else:
            end += _PREAMBLE_SIZES[kind]
            fields = data[end : end + (len(data) - end) // 4 * 4].view(np.int32)
            if kind == 0:  # With constant arguments, the usual type gets a loop of its own.
                entry["verdict"], n_fields = _parse_fst(fields, False, False, columns, entry)
            else:
                entry["verdict"], n_fields = _parse_fst(fields, kind >= 2, kind % 2 == 1, columns, entry)
            end += 4 * n_fields
        if entry["verdict"] == CUT_SHORT and not at_end:
            return at, count
        count += 1
        if entry["verdict"] != SOUND:
            return len(data), count
        at = end


@inlined
def _parse_fst(
    fields: Ints, is_plain: bool, is_double: bool, columns: Columns, entry: Any
) -> tuple[int, int]:
    """Each state is a final weight and a count of arcs; each arc two labels, a weight and a target."""
    size, at = len(fields), _HEADER_SIZE
    if size < _HEADER_SIZE:
        return CUT_SHORT, at
    start, n_states = _long(fields, _START), _long(fields, _N_STATES)
    if fields[_FLAGS] or not (0 <= n_states < 2**31 and -1 <= start < 2**31):
        return BAD_COUNT, at
    first_row, n_arcs, frames = wide(entry["states"]), wide(entry["arcs"]), wide(entry["frames"])
    weight_size = (4 if is_double else 2) + (0 if is_plain else 1)
    for state in range(n_states):
        if at + weight_size + 2 > size:
            return CUT_SHORT, at
        row = unsigned(first_row + state)
        columns.final_graph_cost[row], columns.final_acoustic_cost[row] = _costs(fields, at, is_double)
        at += weight_size
        n_frames = 0 if is_plain else wide(fields[unsigned(at - 1)])
        columns.final_frame_start[row], columns.final_frame_count[row] = frames, n_frames
        if n_frames:
            if n_frames < 0 or at + n_frames + 2 > size:
                return (BAD_COUNT if n_frames < 0 else CUT_SHORT), at
            at, frames = _copy_frames(fields, at, n_frames, columns.frame_labels, frames)
        degree = _long(fields, at)
        if not 0 <= degree < 2**31:
            return BAD_COUNT, at
        at += 2
        for _ in range(degree):
            if at + weight_size + 3 > size:
                return CUT_SHORT, at
            arc, label_at, word = unsigned(n_arcs), at, fields[unsigned(at + 1)]
            columns.graph_cost[arc], columns.acoustic_cost[arc] = _costs(fields, at + 2, is_double)
            at += 2 + weight_size
            n_frames = wide(fields[unsigned(label_at)] != 0) if is_plain else wide(fields[unsigned(at - 1)])
            columns.frame_start[arc], columns.frame_count[arc] = frames, n_frames
            if n_frames or word < 0:
                if n_frames < 0 or word < 0:
                    return BAD_COUNT, at
                if is_plain:
                    _, frames = _copy_frames(fields, label_at, 1, columns.frame_labels, frames)
                elif at + n_frames + 1 > size:
                    return CUT_SHORT, at
                else:
                    at, frames = _copy_frames(fields, at, n_frames, columns.frame_labels, frames)
            columns.source[arc], columns.target[arc], columns.word[arc] = state, fields[unsigned(at)], word
            at, n_arcs = at + 1, n_arcs + 1
    entry["start"], entry["is_plain"] = start, is_plain
    entry["states"], entry["arcs"], entry["frames"] = first_row + n_states, n_arcs, frames
    return SOUND, at


@inlined
def _arc_type(data: Bytes, at: int) -> int:
    for kind in range(len(_PREAMBLE_SIZES)):
        matched = 0
        while (
            matched < min(_PREAMBLE_SIZES[kind], len(data) - at)
            and data[at + matched] == _PREAMBLE_BYTES[kind, matched]
        ):
            matched += 1
        if matched == _PREAMBLE_SIZES[kind]:
            return kind
    return -1


@inlined
def _long(fields: Ints, at: int) -> int:
    return wide(fields[unsigned(at + 1)]) << 32 | wide(unsigned(fields[unsigned(at)]))


@inlined
def _costs(fields: Ints, at: int, is_double: bool) -> tuple[Any, Any]:
    if is_double:
        return np.int64(_long(fields, at)).view(np.float64), np.int64(_long(fields, at + 2)).view(np.float64)
    return single(fields[unsigned(at)]), single(fields[unsigned(at + 1)])


@inlined
def _copy_frames(fields: Ints, at: int, count: int, labels: Ints, frames: int) -> tuple[int, int]:
    for index in range(count):
        labels[unsigned(frames + index)] = fields[unsigned(at + index)]
    return at + count, frames + count
