"""The tables of words and costs that Kaldi's `nbest-to-linear` writes."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from lattice_ie.errors import InputError, LatticeError
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.hypotheses import Hypothesis, merged
from lattice_ie.formats.kaldi_setup import find_acoustic_scale
from lattice_ie.formats.kaldi_tables import MISCOUNTED, Cells, Entry, entries_of, table_beside, translate_ids
from lattice_ie.formats.sketch import build
from lattice_ie.formats.spelled import (
    CUT_SHORT,
    Line,
    Spelled,
    attempt,
    build_spelled,
    in_groups,
)
from lattice_ie.formats.stream import Stream, open_stream
from lattice_ie.lattice.batch import Header

_OWN_NAME = re.compile(r"words(_text)?")
_GRAPH_NAMES = ("graph_cost", "lm_cost", "lmwt")
_ACOUSTIC_NAMES = ("acoustic_cost", "ac_cost", "acwt")
_RANK = re.compile(r"(?<=.)-[0-9]{1,9}\Z")
_HEAD_BYTES = 1 << 16


def read(stream: Stream, context: Context) -> Iterator[Outcome]:
    costs = _Costs(stream, _GRAPH_NAMES), _Costs(stream, _ACOUSTIC_NAMES)
    scale, holds_words = find_acoustic_scale(stream, context), _holds_words(stream)
    lattices = (
        attempt(context.header(name, stream, scale), _lattice, list(entries), *costs)
        for name, entries in groupby(entries_of(stream), lambda entry: _utterance(entry[0]))
    )
    if holds_words:
        yield from build_spelled(lattices, context)
        return
    for group in in_groups(lattices):
        translate_ids(group, stream, context)
        yield from build([each.sketch for each in group], context)


class _Costs:
    def __init__(self, stream: Stream, names: tuple[str, ...]) -> None:
        self._path = table_beside(stream, [_OWN_NAME.sub(name, stream.path.name) for name in names])
        if self._path is None:
            raise InputError(
                stream.name,
                f"is a Kaldi n-best list, but no table of its {names[0].replace('_', ' ')}s lies beside it. "
                f"Give the tables one name, with `words` in this one and `{names[0]}` in that.",
            )
        try:
            with open_stream(self._path) as table:
                self._costs = {key: _cost(value) for key, value in entries_of(table)}
        except InputError as error:
            raise InputError(stream.name, f"cannot be read because of {error}") from None
        self.counts = Counter(map(_utterance, self._costs))
        self.last_key = next(reversed(self._costs), None)

    def of(self, key: str) -> float:
        if math.isnan(cost := self._costs.get(key, math.nan)):
            raise LatticeError(f"has no cost for {key} in {self._path}.")
        return cost


def _lattice(header: Header, entries: list[Entry], graph: _Costs, acoustic: _Costs) -> Spelled:
    hypotheses = [Hypothesis(_words(value), graph.of(key), acoustic.of(key)) for key, value in entries]
    last_key, last = entries[-1]
    if isinstance(last, Line) and not last.is_closed and last_key != graph.last_key:
        raise LatticeError(CUT_SHORT)
    if not len(entries) == len(dict(entries)) == graph.counts[header.id]:
        raise LatticeError(
            f"is cut short or out of order: it has {len(entries)} hypotheses in a row, and costs for "
            f"{graph.counts[header.id]}. The hypotheses of an utterance must follow each other, once each."
        )
    return merged(header, hypotheses)


def _utterance(key: str) -> str:
    return _RANK.sub("", key)


def _holds_words(stream: Stream) -> bool:
    """Rather than ids. Some words are numbers and some ids are damaged, so the majority decides."""
    head = stream.data[:_HEAD_BYTES].tobytes()
    fields = [field for line in head.splitlines() for field in line.split()[1:]]
    return b" \0B\4" not in head and 2 * sum(map(bytes.isdigit, fields)) < len(fields)


def _words(value: Line | Cells) -> list[bytes]:
    if isinstance(value, Line):
        return value.fields[1:]
    if value.integers[:1].tolist() != [len(value.integers) - 1]:
        raise LatticeError(MISCOUNTED)
    return [b"%d" % word for word in value.integers[1:].tolist()]


def _cost(value: Line | Cells) -> float:
    """NaN if the entry is not one number."""
    try:
        (cost,) = value.floats.tolist() if isinstance(value, Cells) else value.fields[1:]
        return float(cost)
    except ValueError:
        return math.nan
