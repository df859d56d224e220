"""Which audio to decode, and where it lies in its recording."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.formats.segments import Corpus
from lattice_ie.formats.writing.labels import token

_READABLE = {".wav", ".flac", ".opus", ".ogg", ".oga", ".mp3", ".aif", ".aiff", ".au", ".caf", ".sph", ".w64"}
_UNREADABLE = {".m4a", ".mp4", ".aac", ".wma", ".webm", ".amr"}
"""These are listed too, so that they fail by name and are not silently left out."""


class Clip(NamedTuple):
    """A file, or the part of one that a segment names."""

    path: Path
    id: str
    recording: str
    speaker: str | None = None
    offset: float = 0.0
    """Where it starts in the recording."""
    span: tuple[float, float | None] = (0.0, None)
    """Where it starts and ends in the file."""


def list_audio(inputs: list[Path]) -> list[Path]:
    """The files that are named, and those with an audio extension below the folders. Each comes once."""
    files: dict[Path, Path] = {}
    for path in inputs:
        if not path.exists():
            raise LatticeIEError(f"{path}: no such file or folder.")
        found = list(_audio_below(path)) if path.is_dir() else [path]
        if not found:
            logging.getLogger("lattice_ie").warning("%s: has no audio files.", path)
        for file in found:
            files.setdefault(file.parent.resolve() / file.name, file)
    if not files:
        raise LatticeIEError("There is no audio to decode.")
    return list(files.values())


def _audio_below(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in _READABLE | _UNREADABLE and not is_hidden and not path.is_dir():
            yield path


def clips_of(files: list[Path], corpus: Corpus) -> Iterator[Clip | InputError]:
    """The corpus's segments may name a file as an utterance, or as a recording to take segments from."""
    segments, by_recording = corpus.segments or {}, defaultdict(list)
    for utterance, segment in segments.items():
        by_recording[segment.recording].append((utterance, segment))
    taken: dict[str, Path] = {}
    for path in files:
        name = token(path.stem.encode(errors="backslashreplace").decode())
        if taken.setdefault(name, path) != path:
            yield InputError(str(path), f"would have the id {name}, as {taken[name]} has. Rename one.")
        elif name in by_recording:
            for utterance, (_, start, end, _) in by_recording[name]:
                yield Clip(path, token(utterance), name, corpus.speakers.get(utterance), start, (start, end))
        elif name in segments:
            yield Clip(path, name, segments[name].recording, corpus.speakers.get(name), segments[name].start)
        elif corpus.segments is None:
            yield Clip(path, name, name, corpus.speakers.get(name))
        else:
            yield InputError(str(path), "is neither an utterance nor a recording in the segments of --data.")
