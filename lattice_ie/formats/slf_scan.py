"""The node and link lines of HTK's Standard Lattice Format."""

from typing import Any, NamedTuple

import numpy as np

from lattice_ie.formats.scanning import (
    NEWLINE,
    SPACE,
    Interned,
    Spellings,
    count_newlines,
    intern,
    line_end,
    scan_float,
    scan_integer,
    single,
    skip_blanks,
    token_end,
)
from lattice_ie.jit import Bytes, Records, inlined, kernel, record_type, routine, unsigned, wide

NOT_GIVEN = -1
"""Of a spelling. A score or time that is not given is NaN."""
NODE = record_type(id=np.int32, word=np.int32, sublattice=np.int32, time=np.float64)
LINK = record_type(
    source=np.int32,
    target=np.int32,
    word=np.int32,
    acoustic=np.float64,
    language=np.float64,
    pronunciation=np.float64,
    posterior=np.float64,
)
ENTRY = record_type(
    begin=np.int64,
    body=np.int64,  # The header lies between `begin` and here.
    nodes=np.int64,  # As counted so far, through the whole chunk; so is `links`.
    links=np.int64,
    fault_at=np.int64,  # The first line that is not understood, or -1.
)


def _code(name: str) -> int:
    return int.from_bytes(name.encode())


_I, _J, _S, _E, _W, _L, _T, _A, _LM, _R, _P = map(_code, "IJSEWLtalrp")
_START, _END, _WORD, _TIME, _ACOUSTIC, _LANGUAGE = map(
    _code, ["START", "END", "WORD", "time", "acoustic", "language"]
)
_HEADER_OPENERS = tuple(map(_code, ["V", "VERSION", "U", "SUBLAT", "N", "NODES"]))
_EQUALS, _TILDE, _HASH, _FULL_STOP, _BACKSLASH, _QUOTE, _APOSTROPHE = map(ord, "=~#.\\\"'")
_NODE_LINE, _LINK_LINE, _HEADER_LINE, _OPENING_LINE, _BAD_LINE = range(5)


class Tables(NamedTuple):
    entries: Records
    """From index 1. Entry 0 is all zeros."""
    nodes: Records
    links: Records


def scan(data: Bytes, is_complete: bool, spellings: Spellings) -> tuple[int, Tables]:
    """The bytes used, and the whole lattices in them, whose words are numbers of spellings."""
    lines = count_newlines(data) + 2
    tables = Tables(np.empty(lines + 1, ENTRY), np.empty(lines, NODE), np.empty(lines, LINK))
    tables.entries[0] = 0
    used, count = _scan_lines(data, is_complete, tables, spellings.with_room(2 * lines, len(data)))
    return used, tables._replace(entries=tables.entries[: count + 1])


@kernel
def _scan_lines(data: Bytes, is_complete: bool, tables: Tables, words: Interned) -> tuple[int, int]:
    at = count = n_nodes = n_links = begin = body_end = 0
    body = fault_at = wide(-1)
    has_header = False
    while at <= len(data):
        line = skip_blanks(data, at)
        kind, at = _HEADER_LINE, line
        is_last = line == len(data)
        closes = is_last and is_complete
        if not (is_last or data[unsigned(line)] == NEWLINE or data[unsigned(line)] == _HASH):
            if data[unsigned(line)] == _FULL_STOP:
                closes, body_end = True, line_end(data, line)
            else:
                kind, at = _scan_line(data, line, tables.nodes[n_nodes], tables.links[n_links], words)
                closes = kind == _OPENING_LINE and body >= 0
                if kind == _NODE_LINE or kind == _LINK_LINE:
                    body, body_end = (line if body < 0 else body), at
                    n_nodes += kind == _NODE_LINE
                    n_links += kind == _LINK_LINE
                elif fault_at < 0 and (kind == _BAD_LINE or (kind == _HEADER_LINE and body >= 0)):
                    fault_at = line
                has_header = True
        if closes:
            if has_header:
                count += 1
                entry = tables.entries[count]
                entry["begin"], entry["body"], entry["fault_at"] = begin, line if body < 0 else body, fault_at
                entry["nodes"], entry["links"] = n_nodes, n_links
            begin = len(data) if is_last else body_end
            body = fault_at = -1
            has_header = kind == _OPENING_LINE
        end = line_end(data, at)
        at = end + 1 if end < len(data) or is_last else end
    return begin, count


@inlined
def _scan_line(data: Bytes, at: int, node: Any, link: Any, words: Interned) -> tuple[int, int]:
    """Fields come in any order, so both rows are filled before it is known which the line is."""
    node["id"] = link["source"] = link["target"] = NOT_GIVEN
    node["time"] = link["acoustic"] = link["language"] = link["pronunciation"] = link["posterior"] = np.nan
    word = word_end = sublattice = sublattice_end = 0
    is_link = opens = is_bad = False
    while at < len(data) and data[unsigned(at)] != NEWLINE:
        name, name_start = 0, at
        while (
            at < len(data)
            and data[unsigned(at)] > SPACE
            and data[unsigned(at)] != _EQUALS
            and data[unsigned(at)] != _TILDE
        ):
            name = name << 8 | wide(data[unsigned(at)])
            at += 1
        if at == len(data) or data[unsigned(at)] <= SPACE:
            is_bad = True
            at = skip_blanks(data, at)
            continue
        if at - name_start > 8:  # Too long for a code. Of such names only UTTERANCE matters.
            name = _HEADER_OPENERS[0] if data[name_start] == ord("U") else 0
        is_binary, value = data[unsigned(at)] == _TILDE, at + 1
        if is_binary and value + 4 > len(data):
            return _BAD_LINE, len(data)
        if name == _J or name == _S or name == _E or name == _I or name == _START or name == _END:
            number, at = (_big_endian(data, value), value + 4) if is_binary else scan_integer(data, value)
            if name == _S and (number < 0 or token_end(data, at) != at) and not is_link:  # SUBLAT
                opens, at = True, _string_end(data, value)
            elif number < 0:
                is_bad = True
            elif name == _I:
                node["id"] = number
            elif name == _S or name == _START:
                link["source"] = number
            elif name == _E or name == _END:
                link["target"] = number
            is_link |= name == _J or name == _E or name == _END
        elif _is_score(name):
            score, at = (
                (single(_big_endian(data, value)), value + 4) if is_binary else scan_float(data, value)
            )
            is_bad |= np.isnan(score)
            if name == _A or name == _ACOUSTIC:
                link["acoustic"] = score
            elif name == _LM or name == _LANGUAGE:
                link["language"] = score
            elif name == _P:
                link["posterior"] = score
            elif name == _R:
                link["pronunciation"] = score
            else:
                node["time"] = score
        else:
            at = value + 4 if is_binary else _string_end(data, value)
            if name == _W or name == _WORD:
                word, word_end = value, at
            elif name == _L:
                sublattice, sublattice_end = value, at
            else:
                opens |= name in _HEADER_OPENERS
        is_bad |= not is_binary and at < len(data) and data[unsigned(at)] > SPACE
        at = skip_blanks(data, at)
    if not is_link and node["id"] < 0:
        # Header values are free text: a path with a space in it does no harm.
        return (_OPENING_LINE if opens else _HEADER_LINE), at
    if is_bad or (is_link and min(link["source"], link["target"]) < 0):
        return _BAD_LINE, at
    node["word"] = link["word"] = intern(data, word, word_end, words) if word else NOT_GIVEN
    node["sublattice"] = intern(data, sublattice, sublattice_end, words) if sublattice else NOT_GIVEN
    return (_LINK_LINE if is_link else _NODE_LINE), at


@inlined
def _is_score(name: int) -> bool:
    is_short = name == _A or name == _LM or name == _T or name == _P or name == _R
    return is_short or name == _ACOUSTIC or name == _LANGUAGE or name == _TIME


@inlined
def _string_end(data: Bytes, start: int) -> int:
    """A quotation that is never closed is an ordinary word, as PocketSphinx writes `'em`."""
    if start < len(data) and (data[start] == _QUOTE or data[start] == _APOSTROPHE):
        at = start + 1
        while at < len(data) and data[unsigned(at)] != NEWLINE:
            if data[unsigned(at)] == data[start] and (at + 1 == len(data) or data[at + 1] <= SPACE):
                return at + 1
            at += (
                2
                if data[unsigned(at)] == _BACKSLASH and at + 1 < len(data) and data[at + 1] != NEWLINE
                else 1
            )
    at = start
    while at < len(data) and data[unsigned(at)] > SPACE:
        at += 2 if data[unsigned(at)] == _BACKSLASH and at + 1 < len(data) and data[at + 1] >= SPACE else 1
    return at


@routine
def _big_endian(data: Bytes, at: int) -> int:
    value = 0
    for byte in range(at, at + 4):
        value = value << 8 | wide(data[byte])
    return int(np.int32(value))
