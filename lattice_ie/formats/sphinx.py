"""The lattices of PocketSphinx and Sphinx-3, in their own format."""

import math
import re
from collections.abc import Iterator

import numpy as np

from lattice_ie.errors import LatticeError
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.sketch import Sketch
from lattice_ie.formats.slf_draft import SPHINX_SCALE
from lattice_ie.formats.spelled import Spelled, attempt, build_spelled
from lattice_ie.formats.stream import Stream
from lattice_ie.lattice.assemble import IS_EMPTY
from lattice_ie.lattice.batch import Header

_USUAL_SHIFT = 0.01
_USUAL_BASE = b"1.0001"
_SOUND_ALONE = (
    "has no language-model scores, so its paths are weighed by sound alone. "
    "Have the decoder write SLF, which carries its posteriors."
)
_NO_BASE = "has no `# -logbase` line, so PocketSphinx's 1.0001 is assumed."

_COUNT = rb"[ \t]++(\d{1,9}+)"
_LINE_END = rb"[ \t]*+(?:\n|\Z)"
_REST = rb"(?!\S)[^\n]*+\n?"
_GAP = re.compile(rb"(?:\s*+#[^\n]*+)*+\s*+")
_LOG_BASE = re.compile(rb"#[ \t]*+-logbase[ \t]++(\S+)")
_END = re.compile(rb"End" + _LINE_END)
_NODE = re.compile(rb"\s*+(\d{1,9}+)[ \t]++(\S++)" + _COUNT + rb"(?:[ \t]++-?\d++){2}" + _REST)
_NODES = re.compile(rb"(?:" + _NODE.pattern + rb")*+")
_ROWS = re.compile(rb"(?:\s*+\d{1,9}+[ \t]++\d{1,9}+[ \t]++-?\d{1,18}+" + _LINE_END + rb")*+")
_LAST_LINE = re.compile(rb"\n[ \t]*+" + _END.pattern)


def read_sphinx(stream: Stream, context: Context) -> Iterator[Outcome]:
    if not context.will_rescore:
        context.warn_once(stream.name, _SOUND_ALONE)
    return build_spelled(_lattices(stream, context), context)


def frame_shift(context: Context) -> float:
    return context.options.frame_shift or _USUAL_SHIFT


def score_unit(log_base: bytes) -> float:
    """The natural logarithm that a score of 1 stands for."""
    try:
        if 1 < float(log_base) < math.inf:
            return math.log(float(log_base))
    except ValueError:
        pass
    raise LatticeError(f"has a logbase of {log_base[:40].decode(errors='replace')}, which cannot be.")


class _Cursor:
    """Takes one lattice's sections in turn, passing over comments."""

    def __init__(self, text: bytes, first_line: int) -> None:
        self.text = text
        self._first_line = first_line
        self._at = 0

    def take(self, pattern: re.Pattern[bytes], what: str = "") -> re.Match[bytes]:
        gap = _GAP.match(self.text, self._at)
        at = gap.end() if gap else self._at
        if found := pattern.match(self.text, at):
            self._at = found.end()
            return found
        if self.text.find(b"\n", at) < 0:
            raise LatticeError("is cut short: it has no End line.")
        number = self._first_line + self.text.count(b"\n", 0, at)
        shown = self.text[at : at + 60].split(b"\n")[0].decode(errors="replace")
        raise LatticeError(f"is damaged: line {number} is not {what}: {shown!r}.")

    def count(self, name: str, or_else: str = "") -> int:
        return int(self.take(re.compile(name.encode() + _COUNT + _REST), f"{or_else}the {name} line")[1])


def _lattices(stream: Stream, context: Context) -> Iterator[Spelled]:
    text = stream.whole().replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    *closed, rest = _LAST_LINE.split(text)
    parts = [part + b"\nEnd\n" for part in closed] + ([] if closed and _GAP.fullmatch(rest) else [rest])
    first_line = 1
    for part in parts:
        header = context.header(stream.next_name(), stream)
        header.scale_with_lm = (
            SPHINX_SCALE if context.options.acoustic_scale is None else header.acoustic_scale
        )
        yield attempt(header, _lattice, _Cursor(part, first_line), context)
        first_line += part.count(b"\n")


def _lattice(header: Header, cursor: _Cursor, context: Context) -> Spelled:
    """A word lies on the edges that leave its node. The final node's word gets an arc of its own."""
    n_frames, n_nodes = cursor.count("Frames"), cursor.count("Nodes")
    nodes = sorted(
        (int(node), word, int(frame)) for node, word, frame in _NODE.findall(cursor.take(_NODES)[0])
    )
    initial, final = cursor.count("Initial", "a node or "), cursor.count("Final")
    cursor.count("BestSegAscr")
    cursor.take(_ROWS)
    cursor.take(re.compile(rb"Edges" + _REST), "the Edges line")
    source, target, score = np.fromstring(cursor.take(_ROWS)[0], np.int64, sep=" ").reshape(-1, 3).T
    cursor.take(_END, "an edge or the End line")
    if len(nodes) != n_nodes:
        raise LatticeError(f"is damaged: it promises {n_nodes} nodes and has {len(nodes)}.")
    if not nodes:
        raise LatticeError(IS_EMPTY)
    numbers, words, frames = zip(*nodes, strict=True)
    if numbers != tuple(range(n_nodes)):
        raise LatticeError(f"is damaged: its nodes are not numbered from 0 to {n_nodes - 1}.")
    if max(initial, final, source.max(initial=0), target.max(initial=0)) >= n_nodes:
        raise LatticeError("refers to a node that it does not have.")
    log_base = _LOG_BASE.search(cursor.text)
    if not log_base:
        context.warn_once(header.source, _NO_BASE)
    unit, shift = score_unit(log_base[1] if log_base else _USUAL_BASE), frame_shift(context)
    time = np.array([*frames, max(n_frames, frames[final])]) * shift
    header.stored_states, header.stored_arcs = n_nodes, len(source)
    header.timing, header.frame_shift, header.duration = "exact", shift, float(time[-1])
    source = np.append(source, final)
    sketch = Sketch(
        header,
        n_nodes + 1,
        source,
        np.append(target, n_nodes),
        acoustic_cost=np.append(score * -unit, 0.0),
        time=time,
        start=initial,
        finals={n_nodes: 0.0},
    )
    return Spelled(sketch, np.array(words, object)[source].tolist())
