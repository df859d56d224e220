"""The words that confusion networks choose: as CTM, Lhotse supervisions, JSON Lines or Kaldi's text."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from lattice_ie.formats.ctm_rows import APPROXIMATE
from lattice_ie.formats.writing.cells import Cells, blobs, decimals, integers, join, strings
from lattice_ie.formats.writing.labels import token
from lattice_ie.formats.writing.writer import Faults, Page, Setting, Writer
from lattice_ie.jit import Floats, Ints, Records
from lattice_ie.lattice.batch import Header, owners
from lattice_ie.lattice.networks import Networks

_NO_TIMES = "has no word times, which this format needs. --to text and --to jsonl do not."


class _TranscriptWriter(Writer):
    needs = "networks"

    def networks(self, page: Page) -> Networks:
        assert page.networks is not None
        return page.networks

    def texts(self, page: Page) -> list[str]:
        bins, offsets = self.networks(page).chosen()
        return page.batch.vocabulary.texts(bins["word"].copy(), offsets)

    def timed_words(self, page: Page) -> Iterator[list[tuple[str, float, float, float]]]:
        """For each lattice: word, start, end and confidence."""
        bins, offsets = self.networks(page).chosen()
        words = map(page.batch.vocabulary.surface.__getitem__, bins["word"].tolist())
        columns = (*_times(page, bins, offsets), bins["confidence"].round(6))
        rows = list(zip(words, *(column.tolist() for column in columns), strict=True))
        return (rows[first:end] for first, end in pairwise(offsets.tolist()))


class TextWriter(_TranscriptWriter):
    def encode(self, page: Page, faults: Faults) -> Cells:
        bins, offsets = self.networks(page).chosen()
        return join(strings(page.keys), join(b" ", self.labels.spelled(bins["word"])).grouped(offsets), b"\n")


class CtmWriter(_TranscriptWriter):
    """Segments wait until the end, because sclite wants each recording's words together and in order."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._is_marked = False
        self._segments: list[tuple[str, str, float, bytes]] = []

    def encode(self, page: Page, faults: Faults) -> Cells:
        headers, (bins, offsets) = page.batch.headers, self.networks(page).chosen()
        _need_times(headers, offsets, faults)
        files = [token(header.recording or key) for header, key in zip(headers, page.keys, strict=True)]
        channels = [token(header.channel or "1") for header in headers]
        start, end = _times(page, bins, offsets)
        numbers = (decimals(start), b" ", decimals((end - start).round(3)), b" ")
        rows = join(
            join(strings(files), b" ", strings(channels), b" ").take(owners(offsets)),
            *numbers,
            self.labels.spelled(bins["word"], _ctm_word),
            *(b" ", decimals(bins["confidence"].round(4)), b"\n"),
        ).grouped(offsets)
        waits = np.array([header.offset is not None for header in headers])
        for index in np.flatnonzero(waits).tolist():
            text = b"" if index in faults else rows.data[rows.start[index] : rows.end[index]].tobytes()
            self._segments.append((files[index], channels[index], headers[index].offset or 0.0, text))
        marks = [b""] * len(headers)
        for index, header in enumerate(headers):
            if header.timing == "approximate" and not self._is_marked and index not in faults:
                marks[index], self._is_marked = APPROXIMATE + b"\n", True
        return join(blobs(marks), rows.only_if(~waits))

    def closing(self) -> bytes:
        return b"".join(text for *_, text in sorted(self._segments))


class LhotseWriter(_TranscriptWriter):
    quotes_keys = True

    def encode(self, page: Page, faults: Faults) -> Cells:
        lines = []
        columns = (page.keys, page.batch.headers, self.texts(page), self.timed_words(page), page.entities)
        for index, (key, header, text, words, entities) in enumerate(zip(*columns, strict=True)):
            start = header.offset or 0.0
            duration = header.duration if header.end is None else header.end - start
            if duration is None:
                faults[index] = _NO_TIMES
            line: dict[str, Any] = {"id": key, "recording_id": header.recording or key, "start": start}
            line |= {"duration": round(duration or 0.0, 6), "channel": _channel_number(header), "text": text}
            line |= {"speaker": header.speaker} if header.speaker else {}
            line["custom"] = {"timing": header.timing, "entities": entities}
            if header.timing != "absent":
                named = [
                    (f"{each.type}:{each.value}", each.start, each.end, each.confidence) for each in entities
                ]
                line["alignment"] = {"word": _alignment(words), "entity": _alignment(named)}
            lines.append(msgspec.json.encode(line) + b"\n")
        return blobs(lines)


class JsonWriter(_TranscriptWriter):
    quotes_keys = True

    def encode(self, page: Page, faults: Faults) -> Cells:
        assert page.log_prob is not None
        lines = []
        all_bins = self._bins(page) if page.is_consensus else None
        columns = (
            page.keys,
            page.batch.headers,
            self.texts(page),
            self.timed_words(page),
            page.log_prob.tolist(),
        )
        for key, header, text, words, log_prob in zip(*columns, strict=True):
            line: dict[str, Any] = {
                "utterance": key,
                "recording": header.recording or key,
                "timing": header.timing,
                "text": text,
            }
            line["log_prob"] = round(log_prob, 6) + 0.0
            line["words"] = [
                dict(zip(("word", "start", "end", "confidence"), row, strict=True)) for row in words
            ]
            line |= {"bins": next(all_bins)} if all_bins else {}
            lines.append(msgspec.json.encode(line) + b"\n")  # NaN becomes null.
        return blobs(lines)

    def _bins(self, page: Page) -> Iterator[list[dict[str, Any]]]:
        networks, surface = self.networks(page), page.batch.vocabulary.surface
        entries = [
            {"word": surface[word] or None, "posterior": round(posterior, 6)}
            for word, posterior in _ranked(networks).tolist()
        ]
        times = (each.tolist() for each in _times(page, networks.bins, networks.bin_offsets))
        bins = [
            {"start": start, "end": end, "words": entries[slice(*bounds)]}
            for start, end, bounds in zip(*times, pairwise(networks.entry_offsets.tolist()), strict=True)
        ]
        return (bins[first:end] for first, end in pairwise(networks.bin_offsets.tolist()))


class SausagesWriter(_TranscriptWriter):
    """As `lattice-mbr-decode` writes them in text."""

    holds_ids = True
    can_spell = False

    def encode(self, page: Page, faults: Faults) -> Cells:
        networks = self.networks(page)
        entries = _ranked(networks)
        self.ids(page.batch, faults)
        pairs = join(
            integers(self.labels.ids(entries["word"].copy())), b" ", decimals(entries["posterior"]), b" "
        )
        bins = join(b" [ ", pairs.grouped(networks.entry_offsets), b"]").grouped(networks.bin_offsets)
        nothing = blobs([b" [ 0 1 ]"] * len(page.keys)).only_if(bins.start == bins.end)
        return join(strings(page.keys), bins, nothing, b"\n")


def _ranked(networks: Networks) -> Records:
    """The entries, the most probable first in each bin."""
    return networks.entries[np.lexsort((-networks.entries["posterior"], owners(networks.entry_offsets)))]


def _times(page: Page, bins: Records, offsets: Ints) -> tuple[Floats, Floats]:
    """From the recording's start; NaN where there are none."""
    headers = page.batch.headers
    origins = np.array([np.nan if h.timing == "absent" else h.offset or 0.0 for h in headers])[
        owners(offsets)
    ]
    return (bins["start"] + origins).round(3), (bins["end"] + origins).round(3)


def _need_times(headers: list[Header], offsets: Ints, faults: Faults) -> None:
    for index, header in enumerate(headers):
        if header.timing == "absent" and offsets[index + 1] > offsets[index]:
            faults[index] = _NO_TIMES


def _ctm_word(word: str) -> str:
    return token(word).replace(";", "\\;")


def _alignment(rows: list[tuple[str, float, float, float]]) -> list[tuple[str, float, float, float]]:
    return [(symbol, start, round(end - start, 6), score) for symbol, start, end, score in rows]


def _channel_number(header: Header) -> int:
    """Lhotse counts channels from 0, and CTM from A or 1."""
    channel = (header.channel or "A").upper()
    if channel.isdecimal():
        return max(int(channel) - 1, 0)
    return ord(channel) - ord("A") if len(channel) == 1 and "A" <= channel <= "Z" else 0
