"""SRILM's n-best lists, in its three forms. A file holds one utterance."""

import math
import re
from collections.abc import Callable, Iterator

from lattice_ie.errors import LatticeError
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.hypotheses import Hypothesis, merged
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

_USUAL_LM_WEIGHT = 8
_LOG10 = math.log(10)
_BYTELOG = 1024 * math.log(1.0001)
_FRAME_SECONDS = 0.01
_PAUSE = b"-pau-"
_TIMED_FIELDS = 11
_HMM_STATE = re.compile(rb"-\d\Z")

_Parser = Callable[[list[bytes]], Hypothesis]
"""Raises ValueError for fields that are not a hypothesis."""


def read(stream: Stream, context: Context) -> Iterator[Outcome]:
    lines = [line for line in lines_of(stream) if not line.fields[0].startswith(b"##")]
    first = lines[0].fields[0] if lines else b""
    if parse := {b"NBestList1.0": _with_one_score, b"NBestList2.0": _with_times}.get(first):
        del lines[0]
    else:
        parse = _with_one_score if first.startswith(b"(") else _with_two_scores
    header = context.header(stream.stem, stream, 1 / _USUAL_LM_WEIGHT if parse is _with_two_scores else 1.0)
    return build_spelled([attempt(header, _lattice, lines, parse)], context, _word)


def _lattice(header: Header, lines: list[Line], parse: _Parser) -> Spelled:
    hypotheses = []
    for line in lines:
        try:
            hypotheses.append(parse(line.fields))
        except ValueError:
            raise line.damage("is not a hypothesis") if line.is_closed else LatticeError(CUT_SHORT) from None
    return merged(header, hypotheses)


def _with_two_scores(fields: list[bytes]) -> Hypothesis:
    acoustic, language, count, *words = fields
    # The count may leave out pauses and sentence marks, and may take in each part of a multiword.
    if not 0 <= int(count) <= len(words) + b"".join(words).count(b"_"):
        raise ValueError
    return Hypothesis(words, -float(language) * _LOG10, -float(acoustic) * _LOG10)


def _with_one_score(fields: list[bytes]) -> Hypothesis:
    return Hypothesis(fields[1:], _total_cost(fields[0]), 0.0)


def _with_times(fields: list[bytes]) -> Hypothesis:
    words: list[bytes] = []
    ends: list[float] = []
    graph_cost, last_frame = 0.0, -math.inf
    for at in range(1, len(fields), _TIMED_FIELDS):
        match fields[at : at + _TIMED_FIELDS]:
            case [word, b"(", b"st:", first, b"et:", last, b"g:", language, b"a:", _, b")"]:
                start = float(first)
            case _:
                raise ValueError
        # Phones lie within their word. States should too, but their times can be wrong.
        if float(last) <= last_frame or _HMM_STATE.search(word):
            continue
        if start > (ends[-1] if ends else 0.0):
            words.append(b"")
            ends.append(start)
        elif ends:
            ends[-1] = start
        last_frame = float(last)  # This is when the word's last frame begins.
        words.append(word)
        ends.append(round(last_frame + _FRAME_SECONDS, 6))
        graph_cost -= float(language) * _BYTELOG
    return Hypothesis(words, graph_cost, _total_cost(fields[0]) - graph_cost, ends)


def _total_cost(field: bytes) -> float:
    if not (field.startswith(b"(") and field.endswith(b")")):
        raise ValueError
    return -float(field[1:-1]) * _BYTELOG


def _word(spelling: bytes) -> bytes:
    return b"" if spelling == _PAUSE else spelling
