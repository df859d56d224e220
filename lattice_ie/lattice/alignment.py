"""True word times, from the frame labels that lie along each path.

A decoder puts a word's label anywhere near its frames. The frames themselves say where words begin and
end, and the k-th word's span belongs to the k-th label. So each state is split by what is pending on the
way to it: labels that lack a span, or spans that lack a label. Paths and their costs stay as they are.
"""

from typing import Any, NamedTuple

import numpy as np

from lattice_ie.jit import Bools, Floats, Ints, Records, inlined, kernel, record_type, routine, scratch, wide
from lattice_ie.lattice.assemble import Draft, Edges, assemble
from lattice_ie.lattice.batch import Arcs, LatticeBatch, States, Topology, by_state
from lattice_ie.lattice.idle_arcs import without_idle_arcs
from lattice_ie.lattice.vocabulary import NO_WORD

UNKNOWN, NONWORD, BEGIN, INTERNAL, END, SINGLETON, BLANK, SEPARATOR, LETTER, INITIAL = range(10)
"""The place of a phone in its word; from BLANK on, the part of a CTC token."""
MARK = record_type(role=np.int32, phone=np.int32, state=np.int32, is_loop=np.bool_, is_last=np.bool_)
"""What a frame label stands for. All but `role` describe an HMM transition."""
ALIGNED, MISFIT, TOO_LARGE = range(3)

_SPARE_ARCS = 4_000_000
_MAX_STEPS = 1_000_000_000
_MAX_PENDING = 2000
_NONE = -1
_ARC = record_type(source=np.int32, target=np.int32, word=np.int32, costs_of=np.int32)
_STATE = record_type(frame=np.int32, final_of=np.int32, pending=np.int32, next=np.int32, code=np.int64)
_HELD, _OPEN, _REACH, _N_WORDS, _N_SPANS, _FIXED = range(6)
"""What is pending, as integers: the label that the next is read against, where the unfinished word starts
and how far it reaches, two counts, and then the words or the spans' starts and ends."""
_COUNTS = record_type(states=np.int64, arcs=np.int64, pool=np.int64, steps=np.int64)


class _Input(NamedTuple):
    topology: Topology
    word: Ints
    frame_start: Ints
    frame_count: Ints
    final_start: Ints
    final_count: Ints
    is_final: Bools
    frame: Ints
    labels: Ints
    marks: Records


class _Output(NamedTuple):
    states: Records
    arcs: Records
    counts: Records
    pool: Ints
    first_split: Ints
    may_go_on: Bools
    """By input state: a self-loop may follow, so the last phone is not known to be over."""
    now: Ints
    """The fixed part of what is pending on the arc in hand."""
    words: Ints
    spans: Ints


def align(batch: LatticeBatch, marks: Records, soundless: list[int]) -> tuple[LatticeBatch, Ints]:
    """The batch without its frame labels, and each lattice's verdict. One not ALIGNED keeps its arcs.

    The `soundless` words have no frames of their own.
    """
    arcs, states = batch.arcs, batch.states
    shifts = np.array([header.frame_shift or 1.0 for header in batch.headers])
    frames: list[Any] = [arcs.frame_start, arcs.frame_count, states.frame_start, states.frame_count]
    given = _Input(
        batch.topology,
        np.where(np.isin(arcs.word, soundless), NO_WORD, arcs.word),
        *frames,
        states.is_final,  # type: ignore[call-arg]
        np.rint(states.time / by_state(batch, shifts)).astype(np.int32),
        batch.frame_labels,
        marks,
    )
    room = _SPARE_ARCS + 9 * len(arcs.word) + len(states.time)
    out = _Output(
        scratch(room, _STATE),
        scratch(room, _ARC),
        np.zeros(1, _COUNTS),
        scratch(16 * room, np.int32),
        np.full(len(states.time), _NONE, np.int32),
        np.zeros(len(states.time), bool),
        *(np.empty(size, np.int32) for size in (_FIXED, _MAX_PENDING + 2, 2 * _MAX_PENDING + 2)),
    )
    verdicts = np.array([ALIGNED if header.frame_shift else MISFIT for header in batch.headers], np.int32)
    state_offsets, arc_offsets = np.zeros(len(batch) + 1, np.int32), np.zeros(len(batch) + 1, np.int32)
    _align(given, out, verdicts, state_offsets, arc_offsets)

    new_states, new_arcs = out.states[: state_offsets[-1]], out.arcs[: arc_offsets[-1]]
    first = np.repeat(state_offsets[:-1], np.diff(arc_offsets))
    starts = np.zeros(len(batch), np.int32)
    draft = Draft(
        [
            header.changed(timing="exact", words_mark_onsets=False) if verdict == ALIGNED else header
            for header, verdict in zip(batch.headers, verdicts.tolist(), strict=True)
        ],
        Edges(state_offsets, arc_offsets, starts, new_arcs["source"] - first, new_arcs["target"] - first),
        Arcs(new_arcs["word"].copy(), *_costs(arcs[1:3], new_arcs["costs_of"], 0.0)),
        States(
            new_states["frame"] * np.repeat(shifts, np.diff(state_offsets)),
            *_costs(states[1:3], new_states["final_of"], np.inf),
        ),
        batch.vocabulary,
    )
    return without_idle_arcs(assemble(draft, {})[0]), verdicts


def _costs(columns: tuple[Floats, Floats], rows: Ints, otherwise: float) -> tuple[Floats, Floats]:
    graph, acoustic = (np.append(column, otherwise)[rows] for column in columns)
    return graph, acoustic


@kernel
def _align(given: _Input, out: _Output, verdicts: Ints, state_offsets: Ints, arc_offsets: Ints) -> None:
    topology, counts = given.topology, out.counts[0]
    _find_loops(given, out.may_go_on)
    for lattice in range(len(verdicts)):
        first, end = topology.state_offsets[lattice], topology.state_offsets[lattice + 1]
        if verdicts[lattice] == ALIGNED:
            verdicts[lattice] = _align_lattice(given, out, first, end)
        if verdicts[lattice] != ALIGNED:
            counts["states"], counts["arcs"] = state_offsets[lattice], arc_offsets[lattice]
            shift = counts["states"] - first
            for state in range(first, end):
                out.states[_new_state(out, given.frame[state])]["final_of"] = state
            for arc in range(topology.arc_offsets[first], topology.arc_offsets[end]):
                _new_arc(
                    out, topology.source[arc] + shift, topology.target[arc] + shift, given.word[arc], arc
                )
        state_offsets[lattice + 1], arc_offsets[lattice + 1] = counts["states"], counts["arcs"]


@routine
def _find_loops(given: _Input, may_go_on: Bools) -> None:
    for state in range(len(may_go_on)):
        if given.is_final[state] and given.final_count[state]:
            may_go_on[state] = _mark(given, given.labels[given.final_start[state]])["is_loop"]
    for arc in range(len(given.word) - 1, -1, -1):
        if given.frame_count[arc]:
            may_go_on[given.topology.source[arc]] |= _mark(given, given.labels[given.frame_start[arc]])[
                "is_loop"
            ]
        else:
            may_go_on[given.topology.source[arc]] |= may_go_on[given.topology.target[arc]]


@routine
def _align_lattice(given: _Input, out: _Output, first: int, end: int) -> int:
    topology, counts, now = given.topology, out.counts[0], out.now
    # Room is left to copy every lattice, and for the arcs of one step.
    room = len(out.arcs) - len(given.word) - len(given.frame) - 2 * _MAX_PENDING - 8
    counts["pool"] = counts["steps"] = 0
    now[_HELD], now[_OPEN], now[_REACH], now[_N_WORDS], now[_N_SPANS] = 0, _NONE, 0, 0, 0
    _split(out, first, 0, 0)
    for state in range(first, end):
        source, last_arc = wide(out.first_split[state]), topology.arc_offsets[state + 1]
        while source != _NONE:
            for arc in range(topology.arc_offsets[state], last_arc + given.is_final[state]):
                is_full = counts["pool"] + 2 * _MAX_PENDING + _FIXED > len(out.pool)
                if is_full or max(counts["arcs"], counts["states"]) > room or counts["steps"] > _MAX_STEPS:
                    return TOO_LARGE
                _load(out, out.states[source]["pending"])
                if arc < last_arc:
                    verdict = _follow(given, out, source, arc)
                else:
                    verdict = _finish(given, out, source, state)
                if verdict != ALIGNED:
                    return verdict
            source = wide(out.states[source]["next"])
    return ALIGNED


@inlined
def _follow(given: _Input, out: _Output, source: int, arc: int) -> int:
    now, target = out.now, given.topology.target[arc]
    if given.word[arc] != NO_WORD:
        out.words[now[_N_WORDS]] = given.word[arc]
        now[_N_WORDS] += 1
    frame = given.frame[given.topology.source[arc]]
    verdict = _read_frames(given, out, given.frame_start[arc], given.frame_count[arc], frame)
    if verdict != ALIGNED or now[_N_WORDS] > _MAX_PENDING:
        return max(verdict, MISFIT)
    held = given.marks[now[_HELD]]
    if held["is_last"] and not _is_unfinished(held) and not out.may_go_on[target]:
        _close(out)
        now[_HELD] = 0
    n_paired = min(now[_N_WORDS], now[_N_SPANS])
    _emit(out, source, _split(out, target, n_paired, given.frame[target]), n_paired, arc)
    return ALIGNED


@inlined
def _finish(given: _Input, out: _Output, source: int, state: int) -> int:
    now = out.now
    verdict = _read_frames(given, out, given.final_start[state], given.final_count[state], given.frame[state])
    held = given.marks[now[_HELD]]
    # A decoder that ran out of frames inside a word may not have given its label.
    is_cut_off = now[_OPEN] != _NONE and (_is_unfinished(held) or not held["is_last"])
    _close(out)
    n_paired = now[_N_WORDS]
    if verdict != ALIGNED or not 0 <= now[_N_SPANS] - n_paired <= is_cut_off:
        return max(verdict, MISFIT)
    target = source
    if n_paired:
        target = _new_state(out, out.spans[2 * n_paired - 1])
        _emit(out, source, target, n_paired, _NONE)
    out.states[target]["final_of"] = state
    return ALIGNED


@routine
def _read_frames(given: _Input, out: _Output, first: int, count: int, frame: int) -> int:
    now, previous = out.now, _NONE
    out.counts[0]["steps"] += count + 1
    for index in range(count):
        label = wide(given.labels[first + index])
        mark = _mark(given, label)
        if label == previous and mark["is_loop"]:
            now[_REACH] += now[_OPEN] != _NONE
            continue
        role, held, previous = mark["role"], given.marks[now[_HELD]], label
        if role == UNKNOWN or now[_N_SPANS] >= _MAX_PENDING - 1:
            return MISFIT
        if role >= BLANK:
            if role == SEPARATOR or (role == INITIAL and label != now[_HELD]):
                _close(out)
            now[_HELD] = label if role == INITIAL else 0
            if role < LETTER:
                continue
        elif now[_HELD] and not held["is_last"]:
            if mark["phone"] != held["phone"]:
                return MISFIT
            now[_HELD] = label
        elif not (mark["is_loop"] and mark["state"] == held["state"]):  # Kaldi puts a state's loops last.
            if _is_unfinished(held) != (role == INTERNAL or role == END):
                return MISFIT
            if not _is_unfinished(held):
                _close(out)
            now[_HELD] = label
        if role != NONWORD:
            now[_OPEN] = frame + index if now[_OPEN] == _NONE else now[_OPEN]
            now[_REACH] = frame + index + 1
    return ALIGNED


@inlined
def _mark(given: _Input, label: int) -> Any:
    return given.marks[label if 0 <= label < len(given.marks) else 0]


@inlined
def _is_unfinished(mark: Any) -> bool:
    return bool(mark["role"] == BEGIN or mark["role"] == INTERNAL)


@inlined
def _close(out: _Output) -> None:
    now = out.now
    if now[_OPEN] != _NONE:
        out.spans[2 * now[_N_SPANS]], out.spans[2 * now[_N_SPANS] + 1] = now[_OPEN], now[_REACH]
        now[_N_SPANS] += 1
        now[_OPEN], now[_REACH] = _NONE, 0


@inlined
def _load(out: _Output, at: int) -> None:
    for index in range(_FIXED):
        out.now[index] = out.pool[at + index]
    for index in range(out.now[_N_WORDS]):
        out.words[index] = out.pool[at + _FIXED + index]
    for index in range(2 * out.now[_N_SPANS]):
        out.spans[index] = out.pool[at + _FIXED + index]


@routine
def _split(out: _Output, state: int, n_paired: int, frame: int) -> int:
    """The split of `state` that has pending what is left of `now`. Its time is where that begins."""
    now, pool, counts = out.now, out.pool, out.counts[0]
    at = counts["pool"]
    n_words, n_spans = now[_N_WORDS] - n_paired, now[_N_SPANS] - n_paired
    pool[at + _HELD], pool[at + _OPEN], pool[at + _REACH] = now[_HELD], now[_OPEN], now[_REACH]
    pool[at + _N_WORDS], pool[at + _N_SPANS] = n_words, n_spans
    for index in range(n_words):
        pool[at + _FIXED + index] = out.words[n_paired + index]
    for index in range(2 * n_spans):
        pool[at + _FIXED + index] = out.spans[2 * n_paired + index]
    size, code = _FIXED + n_words + 2 * n_spans, 0
    for index in range(size):
        code = (code ^ wide(pool[at + index])) * 0x100000001B3
    split = wide(out.first_split[state])
    while split != _NONE:
        known, same = out.states[split], 0
        while known["code"] == code and same < size and pool[known["pending"] + same] == pool[at + same]:
            same += 1
        if same == size:
            return split
        split = wide(known["next"])
        counts["steps"] += 1
    split = _new_state(out, pool[at + _FIXED] if n_spans else frame if now[_OPEN] == _NONE else now[_OPEN])
    new = out.states[split]
    new["pending"], new["code"], new["next"] = at, code, out.first_split[state]
    out.first_split[state], counts["pool"] = split, at + size
    return split


@routine
def _emit(out: _Output, source: int, target: int, n_paired: int, costs_of: int) -> None:
    """A chain of the paired words, with an epsilon for each pause. Its first arc has the costs."""
    for index in range(n_paired):
        start, end = out.spans[2 * index], out.spans[2 * index + 1]
        if start > out.states[source]["frame"]:
            pause = _new_state(out, start)
            _new_arc(out, source, pause, NO_WORD, costs_of)
            source, costs_of = pause, _NONE
        arrives = index == n_paired - 1 and end == out.states[target]["frame"]
        onward = target if arrives else _new_state(out, end)
        _new_arc(out, source, onward, out.words[index], costs_of)
        source, costs_of = onward, _NONE
    if source != target:
        _new_arc(out, source, target, NO_WORD, costs_of)


@inlined
def _new_state(out: _Output, frame: int) -> int:
    state = wide(out.counts[0]["states"])
    out.counts[0]["states"] += 1
    out.states[state]["frame"], out.states[state]["final_of"] = frame, _NONE
    return state


@inlined
def _new_arc(out: _Output, source: int, target: int, word: int, costs_of: int) -> None:
    arc = out.arcs[out.counts[0]["arcs"]]
    out.counts[0]["arcs"] += 1
    arc["source"], arc["target"], arc["word"], arc["costs_of"] = source, target, word, costs_of
