"""OpenFst's binary `vector` and `const` automata."""

import struct
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.formats.kaldi_binary import MAGIC
from lattice_ie.jit import Floats, Ints, kernel, unsigned, wide

SYMBOLS_MAGIC = 2125658996
HAS_INPUT_SYMBOLS, HAS_OUTPUT_SYMBOLS, _IS_ALIGNED = 1, 2, 4
_WEIGHTS = {b"standard": "<f4", b"log": "<f4", b"log64": "<f8", b"tropical64": "<f8"}
_ALIGNMENT = 16


class CutShortError(Exception):
    pass


class Fst(NamedTuple):
    start: int
    final_cost: Floats
    source: Any
    target: Any
    label: Ints
    cost: Floats
    symbols: dict[int, bytes] | None = None


class _Cursor:
    def __init__(self, data: bytes, at: int) -> None:
        self.data = data
        self.at = at

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.data) - self.at:
            raise CutShortError
        self.at += size
        return memoryview(self.data)[self.at - size : self.at]

    def numbers(self, form: str) -> tuple[int, ...]:
        return struct.unpack(form, self.take(struct.calcsize(form)))

    def string(self) -> bytes:
        return bytes(self.take(*self.numbers("<i")))

    def table(self, dtype: np.dtype[Any], count: int, is_aligned: bool) -> Any:
        self.take(-self.at % _ALIGNMENT * is_aligned)
        return np.frombuffer(self.take(count * dtype.itemsize), dtype)

    def symbols(self) -> dict[int, bytes]:
        if self.numbers("<i") != (SYMBOLS_MAGIC,):
            raise ValueError("its symbol table is damaged")
        self.string()
        pairs = [(self.string(), self.numbers("<q")[0]) for _ in range(self.numbers("<qq")[1])]
        return {label: spelling for spelling, label in pairs}


def parse_fst(data: bytes, at: int) -> tuple[Fst, int]:
    """The automaton at this place, and where it ends. A ValueError says what is wrong with it."""
    cursor = _Cursor(data, at)
    if cursor.take(len(MAGIC)) != MAGIC:
        raise ValueError("it is not a binary FST")
    kind, arc_type = cursor.string(), cursor.string()
    if kind not in (b"vector", b"const") or arc_type not in _WEIGHTS:
        named = (kind + b" " + arc_type)[:60].decode(errors="replace")
        raise ValueError(f"its type is {named!r}. Use fstconvert --fst_type=vector, or a Kaldi archive")
    version, flags, _, start, n_states, n_arcs = cursor.numbers("<iiQqqq")
    if not (-1 <= start < 2**31 and -1 <= n_states < 2**31):
        raise ValueError("it has an impossible count")
    inputs, outputs = (
        cursor.symbols() if flags & has else None for has in (HAS_INPUT_SYMBOLS, HAS_OUTPUT_SYMBOLS)
    )
    weight = np.dtype(_WEIGHTS[arc_type])
    arc = np.dtype(
        [("input", "<i4"), ("output", "<i4"), ("cost", weight), ("target", "<i4")], align=kind == b"const"
    )
    source: Any
    if kind == b"const":
        state = np.dtype([("cost", weight), ("first", "<u4"), ("count", "<u4"), ("epsilons", "V8")])
        is_aligned = version == 1 or bool(flags & _IS_ALIGNED)
        states, arcs = cursor.table(state, n_states, is_aligned), cursor.table(arc, n_arcs, is_aligned)
        if states["count"].sum() != n_arcs:
            raise ValueError("its counts of arcs disagree")
        final_cost, source = states["cost"], np.repeat(np.arange(n_states), states["count"])
    else:
        final_cost, source, arcs = _vector(cursor, n_states, weight, arc)
    symbols = outputs or (inputs if (arcs["input"] == arcs["output"]).all() else None)
    with np.errstate(invalid="ignore"):
        final_cost, cost = final_cost.astype(float), arcs["cost"].astype(float)
    return Fst(start, final_cost, source, arcs["target"], arcs["output"].copy(), cost, symbols), cursor.at


def _vector(
    cursor: _Cursor, n_states: int, weight: np.dtype[Any], arc: np.dtype[Any]
) -> tuple[Any, Ints, Any]:
    fields = np.frombuffer(cursor.data, np.int32, (len(cursor.data) - cursor.at) // 4, cursor.at)
    weight_size = weight.itemsize // 4
    counts = np.empty(len(fields) // 3 if n_states < 0 else min(n_states, len(fields) // 3), np.int32)
    found, used = _count_arcs(fields, weight_size, counts)
    if found < n_states or (n_states < 0 and used < len(fields)):
        raise CutShortError
    cursor.take(4 * used)
    counts = counts[:found]
    sizes = np.stack([np.full(found, weight_size), np.full(found, 2), counts * (weight_size + 3)], axis=1)
    part, fields = np.repeat(np.tile(np.arange(3, dtype=np.int8), found), sizes.ravel()), fields[:used]
    return (
        fields[part == 0].view(weight),
        np.repeat(np.arange(found, dtype=np.int32), counts),
        fields[part == 2].view(arc),
    )


@kernel
def _count_arcs(fields: Ints, weight_size: int, counts: Ints) -> tuple[int, int]:
    """A state is a weight, a long count, and its arcs. Returns how many are whole, and their fields."""
    at = 0
    for state in range(len(counts)):
        if at + weight_size + 2 > len(fields) or fields[at + weight_size + 1]:
            return state, at
        counts[state] = fields[at + weight_size]
        end = at + weight_size + 2 + wide(unsigned(counts[state])) * (weight_size + 3)
        if end > len(fields):
            return state, at
        at = end
    return len(counts), at
