"""Stretches as a Kaldi data folder or as Lhotse manifests."""

import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lattice_ie.files import replacing_packed
from lattice_ie.pipeline.harvesting.sources import Source
from lattice_ie.vocabulary.output_folder import write_lines

MAIN_FILES = {"kaldi": "text", "lhotse": "supervisions.jsonl.gz"}

_SORTS_BEFORE_SEPARATOR = re.compile(r"[\x00-\-\s]")


class Example(NamedTuple):
    speaker: str
    recording: str
    start: float
    end: float
    text: str
    confidence: float
    """Of its least sure word."""

    @property
    def id(self) -> str:
        place = f"{round(self.start * 100):07d}-{round(self.end * 100):07d}"
        return f"{self.speaker}-{self.recording}-{place}"


def speaker_id(name: str) -> str:
    """Kaldi needs utterances and speakers in one order, and `a-b-1` would come before `a-c`, said by `a`."""
    return _SORTS_BEFORE_SEPARATOR.sub("_", name)


def write_kaldi(folder: Path, examples: Iterable[Example], sources: dict[str, Source]) -> None:
    rows = _by_id(examples)
    write_lines(folder / "text", (f"{name} {each.text}" for name, each in rows))
    write_lines(folder / "utt2spk", (f"{name} {each.speaker}" for name, each in rows))
    places = (f"{name} {each.recording} {each.start:.2f} {each.end:.2f}" for name, each in rows)
    write_lines(folder / "segments", places)
    speakers = groupby(rows, lambda row: row[1].speaker)
    write_lines(folder / "spk2utt", (" ".join([who, *(name for name, _ in said)]) for who, said in speakers))
    if sources:
        write_lines(folder / "wav.scp", (f"{name} {sources[name].location}" for name in sorted(sources)))


def write_lhotse(folder: Path, examples: Iterable[Example], sources: dict[str, Source]) -> None:
    # Lhotse joins manifests lazily only if both are in order of recording.
    rows = sorted(_by_id(examples), key=lambda row: (row[1].recording, row[1].start))
    _write_manifest(folder / MAIN_FILES["lhotse"], (_supervision(*row) for row in rows))
    if sources:
        _write_manifest(folder / "recordings.jsonl.gz", (_recording(*row) for row in sorted(sources.items())))


def _by_id(examples: Iterable[Example]) -> list[tuple[str, Example]]:
    """Python's order of strings is that of `LC_ALL=C sort`."""
    return sorted({each.id: each for each in examples}.items())


def _supervision(name: str, example: Example) -> dict[str, Any]:
    return {
        "id": name,
        "recording_id": example.recording,
        "start": example.start,
        "duration": round(example.end - example.start, 2),
        "channel": 0,
        "text": example.text,
        "speaker": example.speaker,
        "custom": {"confidence": round(example.confidence, 4)},
    }


def _recording(name: str, source: Source) -> dict[str, Any]:
    return {
        "id": name,
        "sources": [{"type": "file", "channels": [0], "source": source.location}],
        "sampling_rate": source.rate,
        "num_samples": source.samples,
        "duration": source.samples / source.rate,
        "channel_ids": [0],
    }


def _write_manifest(path: Path, items: Iterable[dict[str, Any]]) -> None:
    with replacing_packed(path) as file:
        for item in items:
            file.write(msgspec.json.encode(item) + b"\n")
