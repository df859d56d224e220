"""k2 lattices: text, dictionaries that `torch.save` wrote, and `Fsa` objects in memory."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from lattice_ie.errors import InputError, LatticeError
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.frames import Clock
from lattice_ie.formats.fst_rows import Entry, check_rows, read_entries
from lattice_ie.formats.k2_saved import Fsa, split
from lattice_ie.formats.kaldi_setup import find_symbol_table
from lattice_ie.formats.sketch import Sketch, build
from lattice_ie.formats.stream import Stream
from lattice_ie.formats.symbols import SymbolTable
from lattice_ie.jit import Ints
from lattice_ie.lattice.batch import Header, LatticeBatch, offsets_of, owners

_PRINTED = re.compile(rb"(?:k2\.Fsa|FsaVec\[\d+\]): (.*?)(?=properties_str|FsaVec\[|\Z)", re.DOTALL)
_BATCH_ARCS = 100_000


def read_text(stream: Stream, context: Context) -> Iterator[Outcome]:
    if _PRINTED.search(stream.data[:1024].tobytes()):
        stream.data = np.frombuffer(bytearray(b"\n\n".join(_PRINTED.findall(stream.whole()))), np.uint8)
    file = _File(stream, context)
    return read_entries(stream, context.spellings, file.sketch_of_text, file.build, is_table=True)


def read_torch(stream: Stream, context: Context) -> Iterator[Outcome]:
    from lattice_ie.formats.torch_file import load

    return read_live(load(stream.whole(), stream.name), stream, context)


def read_live(lattices: Any, stream: Stream, context: Context) -> Iterator[Outcome]:
    """An `Fsa` or what its `as_dict()` gives, where `ids` and `frame_shift` may have been added."""
    saved = lattices.as_dict() if hasattr(lattices, "as_dict") else lattices
    if not isinstance(saved, Mapping) or "arcs" not in saved:
        raise InputError(stream.name, "is neither a k2.Fsa nor the dictionary that its as_dict() gives.")
    try:
        fsas, ids, shift = split(saved), saved.get("ids"), saved.get("frame_shift")
        ids = [ids] if isinstance(ids, str) else ids
        if ids is not None and (
            len(ids) != len(fsas) or not all(isinstance(each, str | int) for each in ids)
        ):
            raise ValueError(f"its ids are not {len(fsas)} names, one for each lattice")
        if shift is not None and not 1e-6 <= shift <= 1:
            raise ValueError("its frame_shift is not in seconds")
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(stream.name, f"is not a whole k2 lattice: {error}.") from None
    file, sketches, n_arcs = _File(stream, context, shift), [], 0
    for index, fsa in enumerate(fsas):
        name = stream.stem if len(fsas) == 1 else f"{stream.stem}-{index + 1}"
        sketches.append(file.sketch(str(ids[index]) if ids else name, fsa))
        n_arcs += len(fsa.source)
        if n_arcs > _BATCH_ARCS or index == len(fsas) - 1:
            yield from file.build(sketches)
            sketches, n_arcs = [], 0


class _File:
    def __init__(self, stream: Stream, context: Context, shift: float | None = None) -> None:
        self._stream = stream
        self._context = context
        self._clock = Clock(stream, context, shift)
        self._states_shift = shift is not None or context.options.frame_shift is not None

    @cached_property
    def _symbols(self) -> SymbolTable:
        return find_symbol_table(self._stream, self._context)

    def build(self, sketches: list[Sketch]) -> list[Outcome]:
        outcomes = build(sketches, self._context)
        return [self._timed(each) if isinstance(each, LatticeBatch) else each for each in outcomes]

    def sketch_of_text(self, entry: Entry) -> Sketch:
        name = entry.key or self._stream.next_name()
        try:
            return self.sketch(name, _parse(entry, self._stream))
        except LatticeError as error:
            return Sketch(Header(name, self._stream.name, 0, 0), fault=str(error))

    def sketch(self, name: str, fsa: Fsa) -> Sketch:
        header = self._context.header(name, self._stream, None if fsa.lm_score is None else 1.0)
        header.stored_states, header.stored_arcs = fsa.n_states, len(fsa.source)
        ends = np.concatenate([[0, fsa.n_states - 1], fsa.source, fsa.target])
        if not fsa.n_states:
            return Sketch(header)
        if ends.min() < 0 or ends.max() >= fsa.n_states or fsa.label.min(initial=0) < -1:
            return Sketch(header, fault="refers to a state or a label that cannot be.")
        states, ends = np.unique(ends, return_inverse=True)  # Ids may have gaps.
        source, target = np.split(ends[2:], 2)
        self._stream.origin.has_tokens |= fsa.words is not None
        sketch = Sketch(
            header, len(states), source, target, finals={int(ends[1]): 0.0}, graph_cost=-fsa.score
        )
        if fsa.lm_score is not None:
            with np.errstate(invalid="ignore"):
                acoustic_cost = np.where(fsa.score == -np.inf, 0.0, fsa.lm_score - fsa.score)
            sketch.graph_cost, sketch.acoustic_cost = (
                np.where(fsa.score == -np.inf, np.inf, -fsa.lm_score),
                acoustic_cost,
            )
        if fsa.words is not None or self._states_shift:
            sketch.frame_label = np.minimum(fsa.label, 2**31 - 2) + 1  # As Kaldi counts, where 0 is no frame.
        ids = fsa.label if fsa.words is None else fsa.words
        if fsa.word_offsets is not None:
            ids = _spread(sketch, fsa.word_offsets, ids)
        return sketch.with_ids(np.maximum(ids, 0, dtype=np.int32), self._symbols)

    def _timed(self, batch: LatticeBatch) -> LatticeBatch:
        batch = self._clock.timed(batch)
        for header in batch.headers:
            header.words_mark_onsets = header.timing != "absent"
        return batch


def _spread(sketch: Sketch, offsets: Ints, words: Ints) -> Ints:
    """One word for each arc. An arc's further words get arcs of their own after it, which take no time."""
    counts = np.diff(offsets)
    first = np.where(counts > 0, np.append(words, 0)[offsets[:-1]], 0)
    arc = owners(offsets)
    further = np.flatnonzero(np.arange(len(words)) > offsets[arc])
    if not len(further):
        return first
    arc, new = arc[further], sketch.n_states + np.arange(len(further))
    is_last, is_second = further == offsets[arc + 1] - 1, further == offsets[arc] + 1
    target = np.append(sketch.target, np.where(is_last, np.asarray(sketch.target)[arc], new + 1))
    target[arc[is_second]] = new[is_second]
    sketch.source, sketch.target, sketch.n_states = np.append(sketch.source, new), target, int(new[-1]) + 1
    for name in ("graph_cost", "acoustic_cost", "frame_label"):
        if getattr(sketch, name) is not None:
            setattr(sketch, name, np.pad(getattr(sketch, name), (0, len(new))))
    return np.append(first, words[further])


def _parse(entry: Entry, stream: Stream) -> Fsa:
    """`source target label [aux labels] [lists] score`, and then the final state."""
    if not len(entry.rows):
        none = np.empty(0, np.int32)
        return Fsa(0, none, none, none, np.empty(0))
    arcs, final = entry.rows[:-1], entry.rows[-1]
    if final["n_fields"] != 1 or not len(arcs):
        raise LatticeError("is cut short: it does not end with its final state on a line alone.")
    width, has_lists = (
        int(np.median(arcs["n_fields"])),
        2 * np.count_nonzero(arcs["list_count"] >= 0) > len(arcs),
    )
    is_sound = (
        (arcs["n_fields"] == width) & ((arcs["list_count"] >= 0) == has_lists) & ~np.isnan(arcs["last"])
    )
    is_sound &= (np.minimum(arcs["source"], arcs["target"]) >= 0) & (arcs["third"] >= -1)
    check_rows(stream, arcs, is_sound & ((width <= 4) | (arcs["fourth"] >= -1)), "a k2 Fsa")
    if final["source"] != max(arcs["target"].max(), arcs["source"].max() + 1):
        raise LatticeError("is cut short or damaged: its last line is not its highest state.")
    if ((arcs["target"] == final["source"]) != (arcs["third"] == -1)).any():
        raise LatticeError(
            "is cut short or damaged: the label -1 does not mark the arcs into its last state."
        )
    score = arcs["last"] if width > 3 else np.zeros(len(arcs))
    fsa = Fsa(int(final["source"]) + 1, arcs["source"], arcs["target"], arcs["third"], score)
    # Columns have no names. icefall's `tokens` repeats the labels, so it is not the words.
    if width > 4 and not (has_lists and ((arcs["fourth"] == 0) | (arcs["fourth"] == fsa.label)).all()):
        return fsa._replace(words=arcs["fourth"])
    if not has_lists:
        return fsa
    offsets = offsets_of(arcs["list_count"])
    return fsa._replace(word_offsets=offsets, words=entry.lists[arcs[0]["list_start"] :][: offsets[-1]])
