"""OpenFst's `vector` layout, which Kaldi's binary lattices share."""

import struct
from typing import NamedTuple

import numpy as np

from lattice_ie.formats.kaldi_binary import MAGIC
from lattice_ie.formats.openfst_binary import SYMBOLS_MAGIC
from lattice_ie.formats.writing.cells import Cells, packed
from lattice_ie.jit import Bytes, Floats, Ints, Longs, inlined, kernel, unsigned, wide
from lattice_ie.lattice.batch import Topology

STANDARD, PLAIN, COMPACT = 1, 2, 3
"""Arc types, by the fields in a weight before its frame labels."""
_NAMES = {STANDARD: b"standard", PLAIN: b"lattice4", COMPACT: b"compactlattice44"}
_VERSION, _EXPANDED_AND_MUTABLE = 2, 3


class Weights(NamedTuple):
    """Of arcs or of states. What an arc type has no room for may be empty."""

    cost: Floats
    acoustic_cost: Floats = np.empty(0)
    frame_start: Ints = np.empty(0, np.int32)
    frame_count: Ints = np.empty(0, np.int32)


def counted(text: bytes) -> bytes:
    return struct.pack("<i", len(text)) + text


def symbol_table(name: str, symbols: dict[int, str]) -> bytes:
    head = (
        struct.pack("<i", SYMBOLS_MAGIC)
        + counted(name.encode())
        + struct.pack("<qq", max(symbols) + 1, len(symbols))
    )
    pairs = (
        counted(text.encode(errors="replace")) + struct.pack("<q", label) for label, text in symbols.items()
    )
    return head + b"".join(pairs)


def preamble(arc_type: int, flags: int = 0) -> bytes:
    """A header, up to the start state. The count of states follows, and then that of arcs, which is 0."""
    names = counted(b"vector") + counted(_NAMES[arc_type])
    return MAGIC + names + struct.pack("<iiQq", _VERSION, flags, _EXPANDED_AND_MUTABLE, 0)


def encode_fsts(
    heads: Cells,
    topology: Topology,
    labels: tuple[Ints, Ints],
    arc_type: int,
    arcs: Weights,
    finals: Weights,
    frame_labels: Ints,
) -> Cells:
    """Each lattice's head, which ends with its header, and then its states."""
    n_frames = int(arcs.frame_count.sum(dtype=np.int64) + finals.frame_count.sum(dtype=np.int64))
    n_fields = (arc_type + 3) * len(arcs.cost) + (arc_type + 2) * len(finals.cost) + n_frames
    data = np.empty(4 * n_fields + int((heads.end - heads.start).sum()), np.uint8)
    offsets = np.zeros(len(heads.start) + 1, np.int64)
    _encode(heads, topology, *labels, arc_type, arcs, finals, frame_labels, data, offsets)
    return packed(data, offsets)


def counts(topology: Topology) -> Cells:
    """The end of each header."""
    sizes = np.zeros((len(topology.state_offsets) - 1, 2), "<i8")
    sizes[:, 0] = np.diff(topology.state_offsets)
    return packed(sizes.view(np.uint8).ravel(), np.arange(0, sizes.nbytes + 1, 16))


@kernel
def _encode(
    heads: Cells,
    topology: Topology,
    inputs: Ints,
    outputs: Ints,
    arc_type: int,
    arcs: Weights,
    finals: Weights,
    frame_labels: Ints,
    data: Bytes,
    offsets: Longs,
) -> None:
    for lattice in range(len(offsets) - 1):
        begin, size = offsets[lattice], heads.end[lattice] - heads.start[lattice]
        for index in range(size):
            data[np.uint64(begin + index)] = heads.data[np.uint64(heads.start[lattice] + index)]
        begin += size
        fields, at = data[begin : begin + (len(data) - begin) // 4 * 4].view(np.int32), 0
        first = topology.state_offsets[lattice]
        for state in range(unsigned(first), unsigned(topology.state_offsets[lattice + 1])):
            at = _put_weight(fields, at, arc_type, finals, state, frame_labels)
            low, high = topology.arc_offsets[state], topology.arc_offsets[state + 1]
            fields[unsigned(at)], fields[unsigned(at + 1)] = high - low, 0
            at += 2
            for arc in range(unsigned(low), unsigned(high)):
                fields[unsigned(at)], fields[unsigned(at + 1)] = inputs[arc], outputs[arc]
                at = _put_weight(fields, at + 2, arc_type, arcs, arc, frame_labels)
                fields[unsigned(at)] = topology.target[arc] - first
                at += 1
        offsets[lattice + 1] = begin + 4 * at


@inlined
def _put_weight(fields: Ints, at: int, arc_type: int, weights: Weights, row: int, frame_labels: Ints) -> int:
    fields[unsigned(at)] = np.float32(weights.cost[unsigned(row)]).view(np.int32)
    if arc_type == STANDARD:
        return at + 1
    fields[unsigned(at + 1)] = np.float32(weights.acoustic_cost[unsigned(row)]).view(np.int32)
    if arc_type == PLAIN:
        return at + 2
    count = wide(weights.frame_count[unsigned(row)]) if len(weights.frame_count) else 0
    fields[unsigned(at + 2)] = count
    if count:
        start, to = np.uint64(weights.frame_start[unsigned(row)]), np.uint64(at + 3)
        for index in range(np.uint64(count)):
            fields[to + index] = frame_labels[start + index]
    return at + 3 + count
