"""From timed words to lattices: a path of words and pauses, which may fork into alternatives."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lattice_ie.formats.context import Context, Outcome
from lattice_ie.jit import Bools, Floats, Ints, inlined, kernel
from lattice_ie.lattice.assemble import Draft, Edges
from lattice_ie.lattice.batch import Arcs, Header, States, owners
from lattice_ie.lattice.positions import MAX_SECONDS
from lattice_ie.lattice.vocabulary import NO_WORD

FORK, NEXT_BRANCH, JOIN = -1, -2, -3
"""In place of a word id, these enclose and part equally likely branches. Forks do not nest."""
NO_CONFIDENCE = -1.0

_ROUNDED_UP = 1.01
_SLACK_SECONDS = 0.5
_NOT_PROBABILITIES = "has confidences that are not probabilities, so they are ignored. Scale them to 0 to 1."


class Words(NamedTuple):
    """A row for each word, in spoken order."""

    word: Ints
    start: Floats
    """Seconds, on the same clock as the header's `offset`. A fork starts with its earliest word."""
    end: Floats
    confidence: Floats


class _Paths(NamedTuple):
    state_offsets: Ints
    arc_offsets: Ints
    source: Ints
    target: Ints
    row: Ints
    """Of each arc's word, or -1."""
    time: Floats
    final_cost: Floats


def build_transcripts(
    headers: list[Header],
    offsets: Ints,
    words: Words,
    context: Context,
    faults: dict[int, str],
    name_row: Callable[[int], str],
) -> list[Outcome]:
    """Transcript `i` has the rows from `offsets[i]` up to `offsets[i + 1]`. This sets each `duration`."""
    if not headers:
        return []
    owner = owners(offsets)

    def refuse(is_faulty: Bools, cause: str) -> None:
        rows = np.flatnonzero(is_faulty & (words.word >= 0))
        for row in rows[np.unique(owner[rows], return_index=True)[1]].tolist():
            faults.setdefault(int(owner[row]), f"has {cause} ({name_row(row)}).")

    is_timed = np.array([header.timing != "absent" for header in headers])[owner]
    is_sound = (words.start >= 0) & (words.start <= words.end) & (words.end <= MAX_SECONDS)
    refuse(is_timed & ~is_sound, f"a word whose times are not a span between 0 and {MAX_SECONDS} s")
    origin = np.array([header.offset or 0.0 for header in headers])[owner]
    refuse(is_timed & (words.start < origin - _SLACK_SECONDS), "a word that comes before its own start")
    start, end = (
        (np.where(is_timed & is_sound, time, origin) - origin).clip(min=0.0).round(6)
        for time in (words.start, words.end)
    )
    confidence = _probabilities(words.confidence, headers[0].source, context)
    if confidence is not None:
        refuse(np.isnan(confidence), "a confidence that is not a probability")

    paths = _paths_of(offsets, words.word, start, end)
    durations = np.maximum.reduceat(paths.time, paths.state_offsets[:-1]).tolist()
    sizes = zip(np.diff(paths.state_offsets).tolist(), np.diff(paths.arc_offsets).tolist(), strict=True)
    for header, duration, size in zip(headers, durations, sizes, strict=True):
        header.duration = None if header.timing == "absent" else duration
        header.stored_states, header.stored_arcs = size
    free = np.zeros(len(paths.row))
    arcs = Arcs(np.append(words.word, np.int32(NO_WORD))[paths.row], free, free)
    if confidence is not None:
        arcs = arcs._replace(confidence=np.append(confidence, 1.0)[paths.row])
    starts = np.zeros(len(headers), np.int32)
    edges = Edges(paths.state_offsets, paths.arc_offsets, starts, paths.source, paths.target)
    states = States(paths.time, paths.final_cost, np.zeros(len(paths.time)))
    batch, failures = context.build(Draft(headers, edges, arcs, states, context.vocabulary), faults)
    context.fit_to_segments(batch)
    return [*failures, batch]


def _probabilities(stated: Floats, source: str, context: Context) -> Floats | None:
    """1 where none is stated, and NaN for a damaged one. None if the file has no use for the column."""
    is_stated = stated != NO_CONFIDENCE
    if not is_stated.any():
        return None
    is_damaged = is_stated & ~((stated >= 0) & (stated <= _ROUNDED_UP))
    # Among logarithms or percentages, the few values that pass for probabilities are none either.
    n_plausible = np.count_nonzero(~is_damaged & (stated > 0))
    if not n_plausible or n_plausible < np.count_nonzero(is_damaged):
        context.warn_once(source, _NOT_PROBABILITIES)
        return None
    return np.where(is_damaged, np.nan, np.where(is_stated, np.minimum(stated, 1.0), 1.0))


def _paths_of(offsets: Ints, word: Ints, start: Floats, end: Floats) -> _Paths:
    room = 2 * len(word) + len(offsets)
    paths = _Paths(
        np.zeros_like(offsets),
        np.zeros_like(offsets),
        np.empty(room, np.int32),
        np.empty(room, np.int32),
        np.empty(room, np.int32),
        np.zeros(room),
        np.full(room, np.inf),
    )
    _cut_overlaps(offsets, word, start, end)
    _lay_paths(offsets, word, start, end, paths)
    arcs, states = slice(paths.arc_offsets[-1]), slice(paths.state_offsets[-1])
    return paths._replace(
        source=paths.source[arcs],
        target=paths.target[arcs],
        row=paths.row[arcs],
        time=paths.time[states],
        final_cost=paths.final_cost[states],
    )


@kernel
def _cut_overlaps(offsets: Ints, word: Ints, start: Floats, end: Floats) -> None:
    """A word ends no later than the next on its path starts."""
    for transcript in range(len(offsets) - 1):
        limit = after_join = np.inf
        for row in range(offsets[transcript + 1] - 1, offsets[transcript] - 1, -1):
            if word[row] == JOIN:
                after_join = limit
            elif word[row] == NEXT_BRANCH:
                limit = after_join
            else:
                end[row], limit = min(end[row], limit), start[row]


@kernel
def _lay_paths(offsets: Ints, word: Ints, start: Floats, end: Floats, paths: _Paths) -> None:
    n_arcs = 0
    for transcript in range(len(offsets) - 1):
        time = paths.time[paths.state_offsets[transcript] :]
        state = fork = join = 0
        n_states, n_branches, cost = 1, 0, 0.0
        for row in range(offsets[transcript], offsets[transcript + 1]):
            if word[row] == FORK:
                fork, join, n_states, n_branches = state, n_states, n_states + 1, 0
            elif word[row] < 0:
                n_arcs, n_branches = _add_arc(paths, n_arcs, state, join, -1), n_branches + 1
                time[join] = max(time[join], time[state])
                state = join if word[row] == JOIN else fork
                cost += math.log(n_branches) if word[row] == JOIN else 0.0  # So that the paths sum to 1.
            else:
                if start[row] > time[state]:
                    n_arcs, time[n_states] = _add_arc(paths, n_arcs, state, n_states, -1), start[row]
                    state, n_states = n_states, n_states + 1
                n_arcs = _add_arc(paths, n_arcs, state, n_states, row)
                time[n_states] = max(time[state], end[row])
                state, n_states = n_states, n_states + 1
        paths.final_cost[paths.state_offsets[transcript] + state] = cost
        paths.state_offsets[transcript + 1] = paths.state_offsets[transcript] + n_states
        paths.arc_offsets[transcript + 1] = n_arcs


@inlined
def _add_arc(paths: _Paths, n_arcs: int, source: int, target: int, row: int) -> int:
    paths.source[n_arcs], paths.target[n_arcs], paths.row[n_arcs] = source, target, row
    return n_arcs + 1
