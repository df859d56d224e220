"""The Python Lattice Format of Moses, cdec and Joshua: a lattice a line. It is parsed, never evaluated."""

import re
from collections.abc import Iterator

import numpy as np

from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.plf_scan import ENDS_EARLY, scan
from lattice_ie.formats.scanning import NOT_UTF8
from lattice_ie.formats.stream import Stream
from lattice_ie.lattice.assemble import Draft, Edges
from lattice_ie.lattice.batch import Arcs, States, offsets_of, owners

_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))")
_NOT_LOGS = "has scores that look like probabilities, but they are read as natural logarithms. Convert them."


def read_plf(stream: Stream, context: Context) -> Iterator[Outcome]:
    lines_done = 0

    def parse() -> tuple[int, list[Outcome]]:
        nonlocal lines_done
        text = stream.data.tobytes()
        # Blank lines wait for a lattice to follow, because those at the end of the file are not utterances.
        end = len((text if stream.is_complete else text[: text.rfind(b"\n") + 1]).rstrip())
        if not end:
            return 0, []
        outcomes = _outcomes(stream, context, end, lines_done + 1)
        lines_done += text.count(b"\n", 0, end) + 1
        return len(text) if stream.is_complete else text.index(b"\n", end) + 1, outcomes

    return stream.parse(parse)


def _outcomes(stream: Stream, context: Context, end: int, first_line: int) -> list[Outcome]:
    lines, arcs = scan(stream.data[:end], context.spellings)
    stem, headers, faults = stream.stem, [], {}
    for index, (n_states, n_arcs, fault_column) in enumerate(lines.tolist()):
        header = context.header(f"{stem}-{first_line + index}", stream)
        header.stored_states, header.stored_arcs = n_states, n_arcs
        headers.append(header)
        if fault_column == ENDS_EARLY:
            faults[index] = "is cut short: its line ends before its brackets close."
        elif fault_column:
            faults[index] = f"is damaged: its line is not PLF at byte {fault_column}."
    state_offsets, arc_offsets = offsets_of(lines["states"]), offsets_of(lines["arcs"])
    word, score = context.spellings.mapped(context.word_cache(_word).ids)[arcs["word"]], arcs["score"]
    faults.update(dict.fromkeys(owners(arc_offsets)[word < 0].tolist(), NOT_UTF8))
    if ((score > 0) & (score <= 1)).all() and (score < 1).any():
        context.warn_once(stream.name, _NOT_LOGS)
    final_cost = np.full(state_offsets[-1], np.inf)
    final_cost[state_offsets[1:][lines["states"] > 0] - 1] = 0.0
    starts = np.zeros(len(lines), np.int32)
    draft = Draft(
        headers,
        Edges(state_offsets, arc_offsets, starts, arcs["source"].copy(), arcs["target"].copy()),
        Arcs(word, -score, np.zeros(len(arcs))),
        States(np.zeros(len(final_cost)), final_cost, final_cost),
        context.vocabulary,
    )
    batch, failures = context.build(draft, faults)
    return [*failures, batch]


def _word(spelling: bytes) -> bytes:
    return b"" if spelling == b"*EPS*" else _ESCAPE.sub(_unescaped, spelling)


def _unescaped(escape: re.Match[bytes]) -> bytes:
    byte, code_point, character = escape.groups()
    if code_point:
        return chr(int(code_point, 16)).encode(errors="surrogatepass")
    return bytes([int(byte, 16)]) if byte else character
