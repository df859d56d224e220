"""Kaldi's text lattice archives: entries of a key line, rows and a blank line."""

from typing import NamedTuple

import numpy as np

from lattice_ie.formats.kaldi_columns import BAD_ROW, HUGE_STATE, SOUND, Columns, begin_entry, new_columns
from lattice_ie.formats.scanning import (
    NEWLINE,
    SPACE,
    Interned,
    Spellings,
    count_newlines,
    eight_bytes,
    intern,
    line_end,
    scan_float,
    scan_integer,
    skip_blanks,
    skip_space,
    token_end,
)
from lattice_ie.jit import Bytes, Ints, inlined, kernel, scratch, unsigned

MAX_STATE_ID = 2**26 - 1
_COMMA, _UNDERSCORE = b",_"


class _Numbering(NamedTuple):
    """State ids may have gaps, so states are numbered as they appear."""

    row_of_id: Ints
    """Valid only where `id_of_row` agrees, so it never needs clearing."""
    id_of_row: Ints


def parse_text(data: Bytes, is_complete: bool, spellings: Spellings) -> tuple[int, int, Columns]:
    """The bytes used, the number of entries, and their columns, where `word` numbers a spelling."""
    lines = count_newlines(data) + 1
    columns = new_columns(entries=lines, states=2 * lines, arcs=lines, frames=len(data) // 2)
    numbering = _Numbering(scratch(MAX_STATE_ID + 1, np.int32), np.empty(2 * lines, np.int32))
    return *_parse_entries(
        data, is_complete, columns, numbering, spellings.with_room(lines, len(data))
    ), columns


@kernel
def _parse_entries(
    data: Bytes, is_complete: bool, columns: Columns, numbering: _Numbering, words: Interned
) -> tuple[int, int]:
    at = count = 0
    while True:
        at = skip_space(data, at)
        if at == len(data):
            return at, count
        entry = columns.entries[count + 1]
        begin_entry(columns, count + 1)
        entry["key_start"], entry["key_end"], entry["verdict"] = at, line_end(data, at), SOUND
        at = skip_blanks(data, entry["key_end"] + 1)
        while at < len(data) and data[unsigned(at)] != NEWLINE:
            end = at
            if entry["verdict"] == SOUND:
                entry["fault_at"] = at
                entry["verdict"], end = _parse_row(data, at, columns, count + 1, numbering, words)
            at = skip_blanks(data, line_end(data, end) + 1)
        if at >= len(data) and not is_complete:
            return int(entry["key_start"]), count
        count += 1
        at = min(at, len(data))


@inlined
def _parse_row(
    data: Bytes, at: int, columns: Columns, index: int, numbering: _Numbering, words: Interned
) -> tuple[int, int]:
    """`state [weight]`, `source target word [weight]` or `source target transition-id word [weight]`."""
    entry = columns.entries[index]
    source_id, at = scan_integer(data, at)
    second = skip_blanks(data, at)
    target_id, at = scan_integer(data, second)
    is_arc = target_id >= 0 and at < len(data) and data[unsigned(at)] <= SPACE
    if source_id < 0:
        return BAD_ROW, at
    if max(source_id, target_id if is_arc else 0) > MAX_STATE_ID:
        return HUGE_STATE, at
    source = _state(columns, index, numbering, source_id)
    entry["start"] = 0
    frames = entry["frames"]
    if is_arc:
        word = skip_blanks(data, at)
        word_end = token_end(data, word)
        at = skip_blanks(data, word_end)
        if word == word_end:
            return BAD_ROW, at
        if _is_word(data, at):
            transition_id, end = scan_integer(data, word)
            if transition_id < 0 or end != word_end:
                return BAD_ROW, at
            entry["is_plain"] = True
            columns.frame_labels[frames] = transition_id
            entry["frames"] += transition_id > 0
            word, word_end = at, token_end(data, at)
            at = skip_blanks(data, word_end)
    else:
        at = word = word_end = second
    graph_cost, acoustic_cost, at = _weight(data, at, columns, index)
    if at < 0:
        return BAD_ROW, second
    if is_arc:
        arc = entry["arcs"]
        entry["arcs"] += 1
        first = columns.entries[index - 1]["states"]
        columns.source[arc] = source - first
        columns.target[arc] = _state(columns, index, numbering, target_id) - first
        columns.word[arc] = intern(data, word, word_end, words)
        columns.graph_cost[arc], columns.acoustic_cost[arc] = graph_cost, acoustic_cost
        columns.frame_start[arc], columns.frame_count[arc] = frames, entry["frames"] - frames
    else:
        columns.final_graph_cost[source], columns.final_acoustic_cost[source] = graph_cost, acoustic_cost
        columns.final_frame_start[source], columns.final_frame_count[source] = (
            frames,
            entry["frames"] - frames,
        )
    return SOUND, at


@inlined
def _is_word(data: Bytes, at: int) -> bool:
    """Whether a fourth column is a word: it is there, and it has no comma or is not the last."""
    end = at
    while end < len(data) and data[unsigned(end)] > SPACE and data[unsigned(end)] != _COMMA:
        end += 1
    if end == len(data) or data[unsigned(end)] != _COMMA:
        return end > at
    if ord("+") <= data[unsigned(at)] <= ord("9"):  # A weight, whose frame labels need not be scanned twice.
        return False
    following = skip_blanks(data, token_end(data, end))
    return following < len(data) and data[unsigned(following)] != NEWLINE


@inlined
def _weight(data: Bytes, at: int, columns: Columns, index: int) -> tuple[float, float, int]:
    """`graph,acoustic[,id_id_..]` or nothing, up to the line's end. The position is -1 if it is neither."""
    if at == len(data) or data[unsigned(at)] == NEWLINE:
        return 0.0, 0.0, at
    graph_cost, at = scan_float(data, at)
    if at == len(data) or data[unsigned(at)] != _COMMA:
        return 0.0, 0.0, -1
    acoustic_cost, at = scan_float(data, at + 1)
    entry = columns.entries[index]
    if at < len(data) and data[unsigned(at)] == _COMMA:
        at, entry["frames"] = _frame_labels(data, at + 1, columns.frame_labels, entry["frames"])
        if at < 0:
            return 0.0, 0.0, -1
    at = skip_blanks(data, at)
    is_sound = (at == len(data) or data[unsigned(at)] == NEWLINE) and not np.isnan(graph_cost + acoustic_cost)
    return graph_cost, acoustic_cost, at if is_sound else -1


@inlined
def _frame_labels(data: Bytes, at: int, labels: Ints, count: int) -> tuple[int, int]:
    """Where the list ends, or -1, and the new count. Most of an archive is these, and most are repeats."""
    while at < len(data) and data[unsigned(at)] > SPACE:
        start = at
        label, at = scan_integer(data, at)
        if label < 0:
            return -1, count
        labels[unsigned(count)], count = label, count + 1
        if at == len(data) or data[unsigned(at)] != _UNDERSCORE:
            break
        at += 1
        size = at - start
        if size < 8 and at + 8 <= len(data):
            mask = (1 << 8 * size) - 1
            pattern = eight_bytes(data, start) & mask
            while at + 8 <= len(data) and eight_bytes(data, at) & mask == pattern:
                labels[unsigned(count)], count, at = label, count + 1, at + size
    return at, count


@inlined
def _state(columns: Columns, index: int, numbering: _Numbering, state_id: int) -> int:
    """The state's row in the final-weight columns."""
    entry, row = columns.entries[index], numbering.row_of_id[state_id]
    if columns.entries[index - 1]["states"] <= row < entry["states"] and numbering.id_of_row[row] == state_id:
        return int(row)
    row = numbering.row_of_id[state_id] = entry["states"]
    entry["states"] += 1
    numbering.id_of_row[row] = state_id
    columns.final_graph_cost[row] = columns.final_acoustic_cost[row] = np.inf
    columns.final_frame_start[row] = columns.final_frame_count[row] = 0
    return int(row)
