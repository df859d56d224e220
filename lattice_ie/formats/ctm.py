"""CTM: rows of `file channel start duration word [confidence]`."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lattice_ie.errors import InputError
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.ctm_rows import Rows, Table, read_table
from lattice_ie.formats.lines import is_utf_8, shown
from lattice_ie.formats.spellings import NOT_UTF_8, look_up_words
from lattice_ie.formats.stream import Stream
from lattice_ie.formats.transcripts import FORK, JOIN, NEXT_BRANCH, NO_CONFIDENCE, Words, build_transcripts
from lattice_ie.jit import Ints, Longs
from lattice_ie.lattice.batch import Header, offsets_of
from lattice_ie.lattice.vocabulary import NO_WORD

_MARKS = {b"<ALT_BEGIN>": FORK, b"<ALT>": NEXT_BRANCH, b"<ALT_END>": JOIN, b"@": NO_WORD}
_TAG = re.compile(rb"(?<!\\);.*")
_FORM = "'file channel start duration word'"


def read_ctm(stream: Stream, context: Context) -> Iterator[Outcome]:
    """One lattice for each channel of each file, in order of first appearance."""
    table = read_table(stream)
    headers, faults = _headers(table, stream.name), dict[int, str]()
    for index, names in enumerate(table.channels):
        if not is_utf_8(b" ".join(names)):
            faults[index] = NOT_UTF_8
    yield from _blame_short_rows(table, faults, stream.name)
    if table.damage and headers:
        faults.setdefault(int(table.rows.transcript[-1]), "may have lost words where the file breaks off.")

    rows = table.rows._replace(word=_word_ids(table, faults, stream, context))
    rows = rows.take(np.flatnonzero(rows.word != NO_WORD))
    rows = rows.take(np.argsort(rows.transcript, kind="stable"))
    rows = rows.take(_spoken_order(rows, faults))
    offsets = offsets_of(np.bincount(rows.transcript, minlength=len(headers)))
    words = Words(rows.word, rows.start, rows.end, np.where(rows.word < 0, NO_CONFIDENCE, rows.confidence))
    yield from build_transcripts(
        headers, offsets, words, context, faults, lambda row: f"line {rows.line[row]}"
    )
    if table.damage:
        raise table.damage
    if not headers and not table.short_rows:
        raise InputError(stream.name, f"has no rows of {_FORM}.")


def _headers(table: Table, source: str) -> list[Header]:
    n_channels = Counter(file for file, _ in table.channels)
    headers = [
        Header(
            shown(file if n_channels[file] == 1 else file + b"-" + channel),
            source,
            0,
            0,
            timing="exact",
            recording=shown(file),
            channel=shown(channel),
        )
        for file, channel in table.channels
    ]
    for index in np.unique(table.rows.transcript[table.rows.line > table.exact_until]).tolist():
        headers[index].timing = "approximate"
    return headers


def _blame_short_rows(table: Table, faults: dict[int, str], source: str) -> Iterator[InputError]:
    """A row that stops before its channel fails every channel of its file."""
    named: dict[tuple[bytes, ...], list[int]] = {}
    for index, (file, channel) in enumerate(table.channels if table.short_rows else ()):
        named[file, channel] = [index]
        named.setdefault((file,), []).append(index)
    for names, line in table.short_rows.items():
        fault = f"has a row that is not {_FORM} (line {line})."
        for index in named.get(names, ()):
            faults.setdefault(index, fault)
        if names not in named:
            yield InputError(source, fault, shown(b"-".join(names)[:80]))


def _word_ids(table: Table, faults: dict[int, str], stream: Stream, context: Context) -> Ints:
    """Of each row. The rows of an ALT block's frame get the marks that stand for them."""
    rows = table.rows
    bare = [_TAG.sub(b"", each).replace(rb"\;", b";") if b";" in each else each for each in table.spellings]
    marks = np.array([_MARKS.get(each.upper(), NO_WORD) for each in bare], np.int32)
    spellings = [b"" if each.upper() in _MARKS else each for each in bare]
    ids, complaints = look_up_words(spellings, len(rows.word), stream, context)
    for row in np.flatnonzero(np.isin(rows.word, list(complaints))).tolist():
        faults.setdefault(int(rows.transcript[row]), f"(line {rows.line[row]}) {complaints[rows.word[row]]}")
    return np.where(marks < 0, marks, ids)[rows.word]


def _spoken_order(rows: Rows, faults: dict[int, str]) -> Longs:
    """The rows by time, with each ALT block kept together. This gives a fork the time of its first word."""
    # A mark comes before its branch's words, and a block that holds no words is left out.
    place, branch = rows.start.copy(), np.arange(len(rows.word))
    start, is_kept = np.where(rows.word < 0, -np.inf, rows.start), rows.word >= 0
    for marks in _blocks(rows, faults):
        block = slice(marks[0], marks[-1] + 1)
        if is_kept[block].any():
            place[block] = rows.start[marks[0]] = rows.end[marks[0]] = start[block][is_kept[block]].min()
            is_kept[block] = True
            for mark, following in pairwise(marks):
                branch[mark:following] = mark
    order = np.lexsort((start, branch, place, rows.transcript))
    return order[is_kept[order]]


def _blocks(rows: Rows, faults: dict[int, str]) -> Iterator[list[int]]:
    """The rows of the marks of each sound ALT block. Rows must be grouped by transcript."""
    unclosed: dict[int, list[int]] = {}
    misplaced: list[int] = []
    for row in np.flatnonzero(rows.word < 0).tolist():
        transcript, mark = int(rows.transcript[row]), rows.word[row]
        if (mark == FORK) == (transcript in unclosed):
            misplaced.append(row)
        elif mark == JOIN:
            yield [*unclosed.pop(transcript), row]
        else:
            unclosed.setdefault(transcript, []).append(row)
    for row in misplaced + [marks[0] for marks in unclosed.values()]:
        fault = f"has an ALT block that is nested, not begun or not ended (line {rows.line[row]})."
        faults.setdefault(int(rows.transcript[row]), fault)
