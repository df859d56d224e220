"""Sphinx-3's n-best lists."""

import math
from collections.abc import Iterator

from lattice_ie.errors import LatticeError
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.hypotheses import Hypothesis, merged
from lattice_ie.formats.lines import shown
from lattice_ie.formats.spelled import (
    Line,
    Spelled,
    attempt,
    build_spelled,
    lines_of,
)
from lattice_ie.formats.sphinx import frame_shift, score_unit
from lattice_ie.formats.stream import Stream
from lattice_ie.lattice.batch import Header


def read(stream: Stream, context: Context) -> Iterator[Outcome]:
    stream.origin.scale_from = "the header's langwt"
    return build_spelled(_lattices(stream, context), context)


def _lattices(stream: Stream, context: Context) -> Iterator[Spelled]:
    for lines in _lists(stream):
        first = lines[0].fields
        name = shown(first[1]) if len(first) == 2 and first[0] == b"#" else stream.next_name()
        yield attempt(context.header(name, stream), _lattice, lines, context)


def _lists(stream: Stream) -> Iterator[list[Line]]:
    """A list ends with its End line or, if it has lost that, before the next one's header."""
    lines: list[Line] = []
    for line in lines_of(stream):
        if lines and line.fields[0] == b"#" and lines[-1].fields[0] == b"T":
            yield lines
            lines = []
        lines.append(line)
        if _is_end(line):
            yield lines
            lines = []
    if lines:
        yield lines


def _is_end(line: Line) -> bool:
    return line.fields[0] in (b"End;", b"End")


def _lattice(header: Header, lines: list[Line], context: Context) -> Spelled:
    """The total is divided by the language weight. Undivided, one path would take all the probability."""
    if not _is_end(lines[-1]):
        raise LatticeError("is cut short: it has no End line.")
    settings = {fields[1]: fields[2] for _, fields, _ in lines if len(fields) == 3 and fields[0] == b"#"}
    for name in (b"logbase", b"langwt"):
        if name not in settings:
            raise LatticeError(f"has no `# {name.decode()}` line, so its scores cannot be weighed.")
    unit, weight = score_unit(settings[b"logbase"]), _language_weight(settings[b"langwt"])
    if context.options.acoustic_scale is None:
        header.acoustic_scale = 1 / weight
    header.frame_shift = shift = frame_shift(context)
    rows = (line for line in lines[:-1] if not line.fields[0].startswith(b"#"))
    return merged(header, [_hypothesis(line, unit, weight, shift) for line in rows])


def _language_weight(field: bytes) -> float:
    try:
        weight = float(field)
    except ValueError:
        weight = math.nan
    if not (weight == 0 or 1e-6 <= weight < 1e9):
        raise LatticeError(f"has a langwt of {shown(field[:40])}, which cannot be.")
    return weight or 1.0


def _hypothesis(line: Line, unit: float, weight: float, shift: float) -> Hypothesis:
    """What the total has beyond the acoustic score is the weighted LM score and the insertion penalties."""
    try:
        match line.fields:
            case [b"T", total, b"A", acoustic, b"L", _, *groups] if len(groups) % 4 == 1:
                words, ends = groups[3::4], [int(frame) * shift for frame in groups[::4]]
                words, ends = ([b"", *words], ends) if ends[0] else (words, ends[1:])
                graph_cost = (int(acoustic) - int(total)) * unit / weight
                return Hypothesis(words, graph_cost, -int(acoustic) * unit, ends)
    except (ValueError, OverflowError):
        pass
    raise line.damage("is not a hypothesis")
