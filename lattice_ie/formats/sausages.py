"""Kaldi's confusion networks, as `lattice-mbr-decode` writes them."""

import re
from collections.abc import Iterator

import numpy as np

from lattice_ie.errors import InputError, LatticeError
from lattice_ie.formats.confusion import Bin, Spans, network
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.kaldi_setup import find_frame_shift
from lattice_ie.formats.kaldi_tables import MISCOUNTED, Cells, entries_of, table_beside, translate_ids
from lattice_ie.formats.sketch import Sketch, build
from lattice_ie.formats.spelled import CUT_SHORT, Line, Spelled, attempt, in_groups
from lattice_ie.formats.stream import Stream, open_stream
from lattice_ie.lattice.batch import Header

_OWN_NAME = re.compile(r"sausages|(?<![a-z])sau(?![a-z])")


def read_sausages(stream: Stream, context: Context) -> Iterator[Outcome]:
    times = _Times(stream, context)
    lattices = (
        attempt(context.header(key, stream), _sausage, value, times) for key, value in entries_of(stream)
    )
    for group in in_groups(lattices):
        translate_ids(group, stream, context)
        sketches = [each.sketch for each in group]
        times.to_seconds([sketch for sketch in sketches if sketch.header.duration is not None])
        yield from build(sketches, context)


class _Times:
    """The table of each bin's start and end in frames, if one lies beside the sausages."""

    def __init__(self, stream: Stream, context: Context) -> None:
        self._stream = stream
        self._context = context
        self._shift: float | None = None
        self.spans: dict[str, Spans] = {}
        name = stream.path.name
        renamed = [_OWN_NAME.sub(other, name) for other in ("sausage_times", "times")]
        self._path = table_beside(stream, [*renamed, f"{name}.times", f"{stream.stem}.times"])
        if self._path:
            try:
                with open_stream(self._path) as table:
                    self.spans.update((key, _spans(value)) for key, value in entries_of(table))
            except (InputError, OSError) as error:
                context.warn_once(stream.name, f"has times that cannot all be read: {error}")

    def fitting(self, key: str, n_bins: int) -> Spans | None:
        if self._path is None:
            return None
        if len(self.spans.get(key, ())) == n_bins:
            self._stream.origin.times_from = str(self._path)
            return self.spans.get(key)
        warning = f"has utterances whose keys or bins {self._path} does not match. They get no times."
        self._context.warn_once(self._stream.name, warning)
        return None

    def to_seconds(self, sketches: list[Sketch]) -> None:
        if not sketches:
            return
        shift = self._shift
        if shift is None:
            frames = {each.header.id: round(each.header.duration or 0) for each in sketches}
            shift, is_known = find_frame_shift(self._stream, self._context, frames)
            self._shift = shift if is_known else None
        for sketch in sketches:
            sketch.time = np.asarray(sketch.time) * shift
            sketch.header.frame_shift, sketch.header.duration = shift, float(sketch.time[-1])


def _sausage(header: Header, value: Line | Cells, times: _Times) -> Spelled:
    bins = _text_bins(value) if isinstance(value, Line) else _binary_bins(value)
    if isinstance(value, Line) and not value.is_closed and len(bins) < len(times.spans.get(header.id, ())):
        raise LatticeError(CUT_SHORT)
    return network(header, bins, times.fitting(header.id, len(bins)))


def _text_bins(line: Line) -> list[Bin]:
    *closed, rest = b" ".join(line.fields[1:]).split(b"]")
    if rest and not line.is_closed:
        raise LatticeError(CUT_SHORT)
    bins = [text.split() for text in closed]
    try:
        if not rest and all(len(fields) % 2 and fields[0] == b"[" for fields in bins):
            return [
                Bin([b"" if word == b"0" else word for word in fields[1::2]], list(map(float, fields[2::2])))
                for fields in bins
            ]
    except ValueError:
        pass
    raise line.damage("is not a row of `[ id posterior ... ]`")


def _binary_bins(cells: Cells) -> list[Bin]:
    integers, floats = cells.integers.tolist(), cells.floats.tolist()
    bins, at = [], 1
    while at < len(integers) and integers[at] >= 0:
        first, at = at + 1, at + 1 + 2 * integers[at]
        words = [b"%d" % word if word else b"" for word in integers[first:at:2]]
        bins.append(Bin(words, floats[first + 1 : at : 2]))
    if at != len(integers) or integers[0] != len(bins):
        raise LatticeError(MISCOUNTED)
    return bins


def _spans(value: Line | Cells) -> Spans:
    """No rows, if the entry is not pairs of numbers."""
    try:
        numbers = value.floats[1:].tolist() if isinstance(value, Cells) else value.fields[1:]
        spans = np.array([float(number) for number in numbers if number != b";"]).reshape(-1, 2)
    except ValueError:
        return np.empty((0, 2))
    return spans if (np.abs(spans) < 2**31).all() else spans[:0]
