"""PLF lines as columns. The grammar has a fixed depth, so no nesting can exhaust a stack."""

import numpy as np

from lattice_ie.formats.scanning import (
    Interned,
    Spellings,
    count_newlines,
    intern,
    line_end,
    scan_float,
    skip_blanks,
)
from lattice_ie.jit import Bytes, Records, inlined, kernel, record_type, routine

ARC = record_type(source=np.int32, target=np.int32, word=np.int32, score=np.float64)
LINE = record_type(states=np.int32, arcs=np.int32, fault_column=np.int32)
"""`fault_column` counts bytes from 1. It is 0 in a sound line, and `ENDS_EARLY` in one that is cut short."""
ENDS_EARLY = -1

_OPEN, _CLOSE, _OPEN_BRACE, _CLOSE_BRACE, _COMMA, _COLON = b"(){},:"
_QUOTE, _DOUBLE_QUOTE, _BACKSLASH, _UNICODE_PREFIX = b"'\"\\u"
_FARTHEST = 1 << 30


def scan(data: Bytes, spellings: Spellings) -> tuple[Records, Records]:
    """The lines, and their arcs, whose words number spellings. `data` ends inside its last line."""
    capacity = int(np.count_nonzero((data == _QUOTE) | (data == _DOUBLE_QUOTE))) // 2 + 1
    lines, arcs = np.zeros(count_newlines(data) + 1, LINE), np.empty(capacity, ARC)
    return lines, arcs[: _scan(data, lines, arcs, spellings.with_room(capacity, len(data)))]


@kernel
def _scan(data: Bytes, lines: Records, arcs: Records, words: Interned) -> int:
    at = n_arcs = 0
    for index in range(len(lines)):
        end = line_end(data, at)
        line, first = data[:end], skip_blanks(data, at)
        if first < end:
            is_sound, stop, n_nodes, count = _lattice(line, first, arcs[n_arcs:], words)
            if is_sound:
                lines[index]["states"], lines[index]["arcs"] = n_nodes + (n_nodes > 0), count
                n_arcs += count
            else:
                lines[index]["fault_column"] = ENDS_EARLY if stop >= end else stop - at + 1
        at = end + 1
    return n_arcs


@routine
def _lattice(line: Bytes, at: int, arcs: Records, words: Interned) -> tuple[bool, int, int, int]:
    """Whether it is sound, where reading stopped, and the numbers of nodes and arcs."""
    n_nodes = n_arcs = 0
    if not _is(line, at, _OPEN):
        return False, at, 0, 0
    at = skip_blanks(line, at + 1)
    while _is(line, at, _OPEN):
        at = skip_blanks(line, at + 1)
        while _is(line, at, _OPEN):
            start, end, at = _quoted(line, skip_blanks(line, at + 1))
            if end < 0:
                return False, at, 0, 0
            score, distance, at = _score_and_distance(line, _past_comma(line, at))
            if distance < 0:
                return False, at, 0, 0
            arc = arcs[n_arcs]
            arc["source"], arc["target"], arc["score"] = n_nodes, n_nodes + distance, score
            arc["word"] = intern(line, start, end, words)
            n_arcs, at = n_arcs + 1, _past_comma(line, at + 1)
        if not _is(line, at, _CLOSE):
            return False, at, 0, 0
        n_nodes, at = n_nodes + 1, _past_comma(line, at + 1)
    if not _is(line, at, _CLOSE):
        return False, at, 0, 0
    at = _past_comma(line, at + 1)
    return at == len(line), at, n_nodes, n_arcs


@routine
def _score_and_distance(line: Bytes, at: int) -> tuple[float, int, int]:
    """Up to the arc's closing bracket. Several scores add up. The distance is -1 if the arc is unsound."""
    score = last = 0.0
    count = 0
    while not _is(line, at, _CLOSE):
        score += last
        last, end = _features(line, at) if _is(line, at, _OPEN_BRACE) else scan_float(line, at)
        at = skip_blanks(line, end)
        if np.isnan(last) or not (_is(line, at, _COMMA) or _is(line, at, _CLOSE)):
            return score, -1, at
        count, at = count + 1, _past_comma(line, at)
    if count == 1:  # cdec lets a distance of 1 be left out.
        return last, 1, at
    is_distance = count > 0 and 0 <= last < _FARTHEST and last == np.floor(last)
    return score, int(last) if is_distance else -1, at


@routine
def _features(line: Bytes, at: int) -> tuple[float, int]:
    """The sum of a dictionary's values, or NaN, and where it ends."""
    total, at = 0.0, skip_blanks(line, at + 1)
    while not _is(line, at, _CLOSE_BRACE):
        _, end, at = _quoted(line, at)
        if end < 0 or not _is(line, at, _COLON):
            return np.nan, at
        value, at = scan_float(line, skip_blanks(line, at + 1))
        total, at = total + value, _past_comma(line, at)
    return total, at + 1


@routine
def _quoted(line: Bytes, at: int) -> tuple[int, int, int]:
    """Where a string's content starts and ends (-1 if there is none), and where the next thing starts."""
    at += _is(line, at, _UNICODE_PREFIX)
    if not (_is(line, at, _QUOTE) or _is(line, at, _DOUBLE_QUOTE)):
        return at, -1, at
    end = at + 1
    while end < len(line) and line[end] != line[at]:
        end += 2 if line[end] == _BACKSLASH else 1
    if end >= len(line):
        return at, -1, end
    return at + 1, end, skip_blanks(line, end + 1)


@routine
def _past_comma(line: Bytes, at: int) -> int:
    at = skip_blanks(line, at)
    return skip_blanks(line, at + 1) if _is(line, at, _COMMA) else at


@inlined
def _is(line: Bytes, at: int, character: int) -> bool:
    return bool(at < len(line) and line[at] == character)
