"""OpenFst automata: binary, text, FAR archives, and Kaldi's tables of them. Output labels are the words."""

import re
import struct
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from lattice_ie.errors import InputError, LatticeError
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.fst_rows import Entry, check_rows, read_entries
from lattice_ie.formats.kaldi_binary import MAGIC, next_entry
from lattice_ie.formats.kaldi_setup import find_symbol_table
from lattice_ie.formats.openfst_binary import CutShortError, Fst, parse_fst
from lattice_ie.formats.scanning import NOT_UTF8
from lattice_ie.formats.sketch import Sketch, build
from lattice_ie.formats.stream import Stream
from lattice_ie.formats.symbols import SymbolTable
from lattice_ie.jit import Records
from lattice_ie.lattice.batch import Header

_KEY = re.compile(rb"\s*(\S+) ")
_FAR_HEADER_BYTES = 8
_CUT_SHORT = "is cut short or has a wrong count: the file ends inside it."
_AMBIGUOUS = (
    "has four columns of whole numbers, so the last may be a word or a cost. "
    "Compile it with fstcompile, with or without --acceptor."
)


def read_binary(stream: Stream, context: Context) -> Iterator[Outcome]:
    """One FST, or a FAR, in which each has its key before it as a counted string."""
    file, data = _File(stream, context), stream.whole()
    if data.startswith(MAGIC):
        yield from build([file.sketch_at(stream.stem, data, 0)[0]], context)
        return
    at, end = data.find(MAGIC), _FAR_HEADER_BYTES
    while at >= 0:
        lengths = (n for n in range(min(at - 4, 1024)) if data[at - n - 4 : at - n] == struct.pack("<i", n))
        key = data[at - next(lengths, 0) : at].decode(errors="backslashreplace")
        sketch, end = file.sketch_at(key or stream.next_name(), data, at)
        yield from build([sketch], context)
        at = data.find(MAGIC, max(end, at + 1))
    # The last is followed by an empty key, or by the entries' positions between two counts of them.
    ending = data[end:]
    if end >= 0 and ending != bytes(4) and not (len(ending) >= 16 and ending[:8] == ending[-8:]):
        raise InputError(stream.name, "is cut short: it does not end as a FAR does.")


def read_archive(stream: Stream, context: Context) -> Iterator[Outcome]:
    return stream.parse(_File(stream, context).parse_archive)


def read_text(stream: Stream, context: Context) -> Iterator[Outcome]:
    sketch_of, is_table = _File(stream, context).sketch_of_text, stream.origin.format != "openfst-text"
    return read_entries(
        stream, context.spellings, sketch_of, partial(build, context=context), is_table=is_table
    )


class _File:
    def __init__(self, stream: Stream, context: Context) -> None:
        self._stream = stream
        self._context = context

    @cached_property
    def _symbols(self) -> SymbolTable:
        return find_symbol_table(self._stream, self._context)

    def parse_archive(self) -> tuple[int, list[Outcome]]:
        data, used, sketches = self._stream.data.tobytes(), 0, []
        while data[used : used + 1024].strip():
            key = _KEY.match(data, used)
            name = (key[1] if key else data[used : used + 100]).decode(errors="backslashreplace")
            sketch, end = self.sketch_at(name, data, key.end() if key else len(data))
            if end < 0:
                end, is_found = next_entry(self._stream.data, key.end() if key else used)
                if not (is_found or self._stream.at_end):
                    break
                end = end if is_found else len(data)
            sketches.append(sketch)
            used = max(end, used + 1)
        return used, build(sketches, self._context)

    def sketch_at(self, name: str, data: bytes, at: int) -> tuple[Sketch, int]:
        """With where the FST ends, or -1 if it is damaged."""
        try:
            fst, end = parse_fst(data, at)
        except (CutShortError, ValueError) as error:
            cause = _CUT_SHORT if isinstance(error, CutShortError) else f"cannot be read: {error}."
            return Sketch(Header(name, self._stream.name, 0, 0), fault=cause), -1
        sketch = self._sketch(name, fst)
        if fst.label.min(initial=0) < 0:
            return Sketch(sketch.header, fault="is damaged: it has a negative label."), end
        if fst.symbols is None:
            return sketch.with_ids(fst.label, self._symbols), end
        labels, rows = np.unique(fst.label, return_inverse=True)
        spellings = [fst.symbols.get(label) if label else b"" for label in labels.tolist()]
        if None in spellings:
            return Sketch(sketch.header, fault="has a label that its own symbol table lacks."), end
        return self._spelled(sketch, rows, [each or b"" for each in spellings]), end

    def sketch_of_text(self, entry: Entry) -> Sketch:
        name, rows = entry.key or self._stream.next_name(), entry.rows
        arcs, finals = rows[rows["n_fields"] > 2], rows[rows["n_fields"] <= 2]
        try:
            width = 3 if _is_acceptor(arcs) else 4
            has_cost = (rows["n_fields"] == 2) | (rows["n_fields"] == width + 1)
            is_sound = np.where(has_cost, ~np.isnan(rows["last"]), np.isin(rows["n_fields"], (1, width)))
            is_sound &= (rows["source"] >= 0) & ((rows["n_fields"] <= 2) | (rows["target"] >= 0))
            check_rows(self._stream, rows, is_sound & (rows["list_count"] < 0), "an FST")
        except LatticeError as error:
            return Sketch(Header(name, self._stream.name, 0, 0), fault=str(error))
        # The first row's state is the start.
        ids = np.concatenate([arcs["source"], arcs["target"], finals["source"], rows["source"][:1]])
        states, numbers = np.unique(ids, return_inverse=True)
        source, target, ends, start = np.split(numbers, np.cumsum([len(arcs), len(arcs), len(finals)]))
        final_cost = np.full(len(states), np.inf)
        final_cost[ends] = np.where(finals["n_fields"] == 2, finals["last"], 0.0)
        column, cost = (
            "third" if width == 3 else "fourth",
            np.where(arcs["n_fields"] > width, arcs["last"], 0.0),
        )
        label = arcs[column].copy()
        sketch = self._sketch(name, Fst(int(start.sum()), final_cost, source, target, label, cost))
        if label.min(initial=0) >= 0:
            return sketch.with_ids(label, self._symbols)
        numbers, rows = np.unique(arcs[f"{column}_word"], return_inverse=True)
        return self._spelled(sketch, rows, [self._context.spellings[number] for number in numbers.tolist()])

    def _sketch(self, name: str, fst: Fst) -> Sketch:
        header = self._context.header(name, self._stream, acoustic_scale=None)
        header.stored_states, header.stored_arcs = len(fst.final_cost), len(fst.source)
        ends = np.flatnonzero(fst.final_cost != np.inf)
        finals = dict(zip(ends.tolist(), fst.final_cost[ends].tolist(), strict=True))
        return Sketch(
            header,
            len(fst.final_cost),
            fst.source,
            fst.target,
            graph_cost=fst.cost,
            start=fst.start,
            finals=finals,
        )

    def _spelled(self, sketch: Sketch, rows: Any, spellings: list[bytes]) -> Sketch:
        sketch.word = self._context.word_cache().ids(spellings)[rows]
        return Sketch(sketch.header, fault=NOT_UTF8) if (sketch.word < 0).any() else sketch


def _is_acceptor(arcs: Records) -> bool:
    """Four columns are an acceptor's row with a cost, or a transducer's without."""
    n_three, n_five = (np.count_nonzero(arcs["n_fields"] == width) for width in (3, 5))
    if n_three or n_five:
        return bool(n_three > n_five)
    if np.isnan(arcs["last"]).any() or (arcs["third_word"] == arcs["fourth_word"]).all():
        return False
    if (arcs["fourth"] < 0).any() or (arcs["third"] < 0).any() or not arcs["fourth"].any():
        return True
    raise LatticeError(_AMBIGUOUS)
