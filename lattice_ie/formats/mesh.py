"""SRILM's word meshes."""

import math
from collections.abc import Iterator

import numpy as np

from lattice_ie.errors import LatticeError
from lattice_ie.formats.confusion import Bin, Spans, network
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.lines import shown
from lattice_ie.formats.spelled import (
    CUT_SHORT,
    Line,
    Spelled,
    attempt,
    build_spelled,
    lines_of,
)
from lattice_ie.formats.stream import Stream
from lattice_ie.lattice.batch import Header

_NO_WORDS = (b"*DELETE*", b"-pau-")


def read_mesh(stream: Stream, context: Context) -> Iterator[Outcome]:
    return build_spelled(_meshes(stream, context), context)


def _meshes(stream: Stream, context: Context) -> Iterator[Spelled]:
    mesh = _Mesh()

    def finished() -> Spelled:
        return attempt(context.header(mesh.name or stream.next_name(), stream), mesh.lattice)

    for line in lines_of(stream):
        if mesh.ends_before(line):
            yield finished()
            mesh = _Mesh()
        mesh.add(line)
    yield finished()


class _Mesh:
    def __init__(self) -> None:
        self.name = ""
        self._n_bins: int | None = None
        self._total = math.nan
        self._bins: dict[int, Bin] = {}
        self._word_spans: dict[tuple[int, bytes], tuple[float, float]] = {}
        self._bin_ends: dict[int, float] = {}
        self._fault: LatticeError | None = None
        self._may_be_cut = False

    def ends_before(self, line: Line) -> bool:
        has_body = self._n_bins is not None or bool(self._bins)
        return (line.fields[0] == b"numaligns" and has_body) or (
            line.fields[0] == b"name" and (has_body or bool(self.name))
        )

    def add(self, line: Line) -> None:
        try:
            self._parse(line)
        except ValueError:
            fault = (
                line.damage("does not belong in a word mesh") if line.is_closed else LatticeError(CUT_SHORT)
            )
            self._fault = self._fault or fault

    def lattice(self, header: Header) -> Spelled:
        if self._fault:
            raise self._fault
        if self._n_bins is None:
            raise LatticeError("is cut short or damaged: it has no numaligns line.")
        if len(self._bins) != self._n_bins:
            raise LatticeError(f"is cut short or damaged: it has {len(self._bins)} of {self._n_bins} bins.")
        if sorted(self._bins) != list(range(self._n_bins)):
            raise LatticeError(f"is damaged: its bins are not numbered from 0 to {self._n_bins - 1}.")
        bins = [self._bins[index] for index in range(self._n_bins)]
        if self._may_be_cut and self._only_last_falls_short(bins):
            raise LatticeError(CUT_SHORT)
        return network(header, bins, self._spans(bins))

    def _parse(self, line: Line) -> None:
        match line.fields:
            case [b"align", index, *pairs] if len(pairs) % 2 == 0 and int(index) not in self._bins:
                words = [b"" if word in _NO_WORDS else word for word in pairs[::2]]
                self._bins[int(index)] = Bin(words, list(map(float, pairs[1::2])))
                self._may_be_cut = not line.is_closed
            case [b"info", index, word, start, duration, *_]:
                self._word_spans[int(index), word] = _time(start), _time(start) + _time(duration)
            case [b"time", index, end]:
                self._bin_ends[int(index)] = _time(end)
            case [b"name", *name]:
                self.name = shown(b" ".join(name))
            case [b"numaligns", count]:
                self._n_bins = int(count)
            case [b"posterior", total]:
                self._total = float(total)
            case [b"posterior" | b"transposterior" | b"reference" | b"hyps", *_]:
                pass
            case [first, *_] if not first.startswith(b"#"):
                raise ValueError

    def _only_last_falls_short(self, bins: list[Bin]) -> bool:
        *others, last = (sum(each.weights) - self._total for each in bins)
        slack = 1e-3 * self._total
        return bool(others) and all(abs(excess) <= slack for excess in others) and last < -slack

    def _spans(self, bins: list[Bin]) -> Spans | None:
        """A bin has the span of its most probable word that has one."""
        if not self._word_spans and not self._bin_ends:
            return None
        spans = np.full((len(bins), 2), np.nan)
        for index, each in enumerate(bins):
            choices = zip(each.weights, each.words, strict=True)
            timed = [(weight, word) for weight, word in choices if (index, word) in self._word_spans]
            if timed:
                spans[index] = self._word_spans[index, max(timed)[1]]
            else:
                spans[index, 1] = self._bin_ends.get(index, np.nan)
        return spans if (spans > 0).any() else None


def _time(field: bytes) -> float:
    if not math.isfinite(seconds := float(field)):
        raise ValueError
    return seconds
