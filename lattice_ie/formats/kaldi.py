"""Kaldi lattice archives, compact and plain, binary and text."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from lattice_ie.errors import InputError
from lattice_ie.formats import kaldi_columns as verdicts
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.frames import Clock
from lattice_ie.formats.kaldi_binary import next_entry, parse_binary
from lattice_ie.formats.kaldi_columns import Columns
from lattice_ie.formats.kaldi_setup import find_acoustic_scale, find_symbol_table
from lattice_ie.formats.kaldi_text import MAX_STATE_ID, parse_text
from lattice_ie.formats.scanning import NOT_UTF8
from lattice_ie.formats.stream import REST_LOST, Stream
from lattice_ie.formats.symbols import SymbolTable
from lattice_ie.jit import Bools, Ints, Records
from lattice_ie.lattice.assemble import Draft, Edges
from lattice_ie.lattice.batch import Arcs, Header, States, look_up

_COUNTS = ("states", "arcs")
_BINARY_FAULTS = {
    verdicts.CUT_SHORT: "is cut short: the file ends inside it.",
    verdicts.NOT_A_LATTICE: "is not a binary Kaldi lattice.",
    verdicts.BAD_COUNT: "is damaged: it has an impossible count or label.",
}
_TEXT_FAULTS = {
    verdicts.BAD_ROW: "is not a row of a Kaldi lattice",
    verdicts.HUGE_STATE: f"has a state id over the limit of {MAX_STATE_ID}",
}


def read_binary(stream: Stream, context: Context) -> Iterator[Outcome]:
    return stream.parse(_Archive(stream, context).parse_binary)


def read_text(stream: Stream, context: Context) -> Iterator[Outcome]:
    return stream.parse(_Archive(stream, context).parse_text, counts_lines=True)


class _Archive:
    def __init__(self, stream: Stream, context: Context) -> None:
        self._stream = stream
        self._context = context
        self._acoustic_scale = find_acoustic_scale(stream, context)
        self._clock = Clock(stream, context)
        self._is_lost = False
        self._holds_words: bool | None = None

    @cached_property
    def _symbols(self) -> SymbolTable:
        return find_symbol_table(self._stream, self._context)

    def parse_binary(self) -> tuple[int, list[Outcome]]:
        data = self._stream.data
        if self._is_lost:
            skipped, is_found = next_entry(data, 0)
            self._is_lost = not is_found
            if skipped or self._is_lost:
                return len(data) if self._is_lost and self._stream.at_end else skipped, []
        used, count, columns = parse_binary(data, self._stream.at_end)
        if not count:
            return used, []
        entries = columns.entries[: count + 1]
        faults = {}
        if verdict := entries["verdict"][-1]:
            faults[count - 1], self._is_lost = _BINARY_FAULTS[verdict], True
        headers = self._headers(entries)
        words = self._translate(columns.word[: entries["arcs"][-1]], entries, headers, faults)
        return used, self._build(columns, entries, headers, words, faults)

    def parse_text(self) -> tuple[int, list[Outcome]]:
        used, count, columns = parse_text(
            self._stream.data, self._stream.is_complete, self._context.spellings
        )
        entries = columns.entries[: count + 1]
        faults = {}
        for index in np.flatnonzero(entries["verdict"][1:]).tolist():
            verdict, at = entries["verdict"][index + 1], entries["fault_at"][index + 1]
            line, row = self._stream.line_at(at, width=60)
            faults[index] = f"is damaged: line {line} {_TEXT_FAULTS[verdict]}: {row!r}."
        if not count:
            return used, []
        if used == len(self._stream.data) and _ends_in_the_middle(self._stream, columns, entries):
            faults.setdefault(count - 1, _BINARY_FAULTS[verdicts.CUT_SHORT])
        headers = self._headers(entries)
        words = self._spell(columns.word[: entries["arcs"][-1]], entries, headers, faults)
        return used, self._build(columns, entries, headers, words, faults)

    def _headers(self, entries: Records) -> list[Header]:
        text, name, lm_scale = self._stream.data.data, self._stream.name, self._context.options.lm_scale
        scales = (self._acoustic_scale, 1.0 if lm_scale is None else lm_scale)
        columns = (entries["key_start"][1:], entries["key_end"][1:], *(np.diff(entries[n]) for n in _COUNTS))
        return [
            Header(str(text[start:end], errors="backslashreplace").strip(), name, states, arcs, *scales)
            for start, end, states, arcs in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def _spell(self, numbers: Ints, entries: Records, headers: list[Header], faults: dict[int, str]) -> Ints:
        """Word ids for a text archive, which holds ids unless most of its first lattices hold words."""
        spellings = self._context.spellings
        ids = look_up(spellings.mapped(_as_ids), numbers)
        spelled = _first_arcs(entries, ids < 0)
        if self._holds_words is None and len(numbers):
            self._holds_words = 2 * len(spelled) >= int(np.count_nonzero(np.diff(entries["arcs"])))
        if self._holds_words:
            words = look_up(spellings.mapped(self._context.word_cache().ids), numbers)
            for index in _first_arcs(entries, words < 0):
                faults.setdefault(index, NOT_UTF8)
            return words
        for index, arc in spelled.items():
            word = spellings[numbers[arc]].decode(errors="replace")
            faults.setdefault(index, f"has {word[:40]!r} where the rest of the file has word ids.")
        return self._translate(np.maximum(ids, 0), entries, headers, faults)

    def _translate(self, ids: Ints, entries: Records, headers: list[Header], faults: dict[int, str]) -> Ints:
        if not ids.any():
            return ids
        words = self._symbols.translate(ids)
        lacking = [
            (i, self._symbols.complaint(ids[arc])) for i, arc in _first_arcs(entries, words < 0).items()
        ]
        if len(lacking) > 1:  # One may be damage. More mean the wrong table, which would misspell the rest.
            index, complaint = lacking[0]
            raise InputError(self._stream.name, complaint + REST_LOST, headers[index].id)
        for index, complaint in lacking:
            faults.setdefault(index, complaint)
        return words

    def _build(
        self, columns: Columns, entries: Records, headers: list[Header], words: Ints, faults: dict[int, str]
    ) -> list[Outcome]:
        n_frames = entries["frames"][-1]
        arcs = Arcs(words, columns.graph_cost, columns.acoustic_cost)
        states = States(
            np.zeros(entries["states"][-1]), columns.final_graph_cost, columns.final_acoustic_cost
        )
        if n_frames:
            arcs = arcs._replace(frame_start=columns.frame_start, frame_count=columns.frame_count)
            states = states._replace(
                frame_start=columns.final_frame_start, frame_count=columns.final_frame_count
            )
            for index in np.flatnonzero(entries["is_plain"][1:] & (np.diff(entries["frames"]) > 0)).tolist():
                headers[index].words_mark_onsets = True
        state_offsets, arc_offsets = (entries[name].copy() for name in _COUNTS)
        edges = Edges(state_offsets, arc_offsets, entries["start"][1:].copy(), columns.source, columns.target)
        labels = columns.frame_labels[:n_frames] if n_frames else None
        batch, failures = self._context.build(
            Draft(headers, edges, arcs, states, self._context.vocabulary, labels), faults
        )
        return [*failures, self._clock.timed(batch)]


def _as_ids(spellings: list[bytes]) -> Ints:
    return np.array([int(each) if each.isdigit() and len(each) < 10 else -1 for each in spellings], np.int32)


def _ends_in_the_middle(stream: Stream, columns: Columns, entries: Records) -> bool:
    """The last blank line is optional, so a cut shows only in states that lead nowhere."""
    if re.search(rb"\n[ \t\r]*\n\s*\Z", stream.data[-64:].tobytes()):
        return False
    states, arcs = (slice(*entries[name][-2:]) for name in _COUNTS)
    leads_on = np.isfinite(columns.final_graph_cost[states])
    leads_on[columns.source[arcs]] = True
    return not leads_on.all()


def _first_arcs(entries: Records, marked: Bools) -> dict[int, int]:
    """The lattices that have marked arcs, each with the first of them."""
    arcs = np.flatnonzero(marked)
    bounds = np.searchsorted(arcs, entries["arcs"])
    return {index: int(arcs[bounds[index]]) for index in np.flatnonzero(np.diff(bounds)).tolist()}
