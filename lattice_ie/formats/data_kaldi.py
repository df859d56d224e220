"""The tables of a Kaldi data folder."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import numbered_lines
from lattice_ie.formats.segments import Corpus, Segment, seconds

_Value = TypeVar("_Value")


def is_kaldi_folder(folder: Path) -> bool:
    names = ("segments", "utt2spk", "utt2dur", "wav.scp", "reco2file_and_channel")
    return any((folder / name).exists() for name in names)


def read_kaldi_folder(folder: Path) -> Corpus:
    segments = _read(folder / "segments", "utterance recording start end", _segment)
    return Corpus(
        segments if (folder / "segments").exists() else None,
        _read(folder / "utt2spk", "utterance speaker", lambda speaker: str(speaker)),
        _read(folder / "utt2dur", "utterance seconds", seconds),
        _read(folder / "reco2file_and_channel", "recording file channel", lambda file, side: (file, side)),
    )


def wav_scp_entries(path: Path) -> dict[str, str]:
    rows = (line.strip().split(maxsplit=1) for _, line in (numbered_lines(path) if path.is_file() else ()))
    return {row[0]: row[-1] for row in rows}


def _read(path: Path, form: str, parse: Callable[..., _Value]) -> dict[str, _Value]:
    table: dict[str, _Value] = {}
    for number, line in numbered_lines(path) if path.exists() else ():
        utterance, *fields = line.split()
        try:
            if utterance[-1] in ',;"':
                raise ValueError(utterance)
            value = parse(*fields)
        except (TypeError, ValueError):
            mend = " Kaldi's tables have spaces or tabs, decimal points and no quotes." * bool(
                {*',;"'} & {*line}
            )
            raise LatticeIEError(
                f"{path}: line {number} is not a valid '{form}': {line[:80]!r}.{mend}"
            ) from None
        if table.setdefault(utterance, value) != value:
            raise LatticeIEError(f"{path}: line {number} lists {utterance} a second time.")
    return table


def _segment(recording: str, start: str, end: str, channel: str | None = None) -> Segment:
    segment = Segment(recording, seconds(start), None if float(end) == -1 else seconds(end), channel)
    if segment.end is not None and segment.end < segment.start:
        raise ValueError(end)
    return segment
