"""Which audio to decode, and where it lies in its recording."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.inputs import SPECIFIER
from lattice_ie.formats.segments import Corpus
from lattice_ie.formats.sound_files import has_sound_name
from lattice_ie.formats.specifiers import is_command, located, script_rows
from lattice_ie.formats.stream import open_stream
from lattice_ie.formats.writing.labels import token

_IN_ARCHIVE = re.compile(r".+:[0-9]{1,18}")


class Source(NamedTuple):
    """A sound file, an archive of matrices, or a line of a script."""

    path: Path
    name: str | None
    """None for an archive, whose entries have their own."""
    entry: str | None = None
    """A command or a place in an archive, which the script `path` gives."""

    @property
    def is_command(self) -> bool:
        return self.entry is not None and is_command(self.entry)

    @property
    def is_sound(self) -> bool:
        return self.name is not None and (self.entry is None or self.is_command)


class Clip(NamedTuple):
    """A source, or the part of one that a segment names."""

    source: Source
    id: str
    recording: str
    speaker: str | None = None
    offset: float = 0.0
    """Where it starts in the recording."""
    span: tuple[float, float | None] = (0.0, None)
    """Where it starts and ends in the source."""
    is_segment: bool = False

    @property
    def names(self) -> list[str]:
        """What metadata may call it."""
        path = self.source.path
        return list(
            dict.fromkeys([self.recording, self.id, *([] if self.source.entry else [path.stem, path.name])])
        )


def list_audio(inputs: Iterable[PathLike]) -> list[Source]:
    """Of a folder, the files with an audio extension below it. Each comes once."""
    sources: dict[Source, Source] = {}
    for each in inputs:
        path, kinds = Path(each), [Path(each).suffix[1:].lower()]
        if (specifier := SPECIFIER.fullmatch(str(each))) and not path.exists():
            path, kinds = Path(specifier[2]), specifier[1].split(",")
        if not path.exists():
            raise LatticeIEError(f"{path}: no such file or folder.")
        if path.is_dir():
            found = list(map(_file, _audio_below(path)))
        else:
            found = (
                _in_script(path)
                if "scp" in kinds
                else [Source(path, None) if "ark" in kinds else _file(path)]
            )
        if not found:
            logging.getLogger("lattice_ie").warning("%s: has no audio files.", path)
        for source in found:
            sources.setdefault(source._replace(path=source.path.parent.resolve() / source.path.name), source)
    if not sources:
        raise LatticeIEError("There is no audio to decode.")
    return list(sources.values())


def _file(path: Path) -> Source:
    return Source(path, token(path.stem.encode(errors="backslashreplace").decode()))


def _audio_below(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if has_sound_name(path) and not is_hidden and not path.is_dir():
            yield path


def _in_script(path: Path) -> list[Source]:
    with open_stream(path) as script:
        # Ids are written as UTF-8, whatever the locale or the script's encoding.
        rows = [(os.fsencode(key).decode(errors="backslashreplace"), at) for key, at in script_rows(script)]
    for key, place in rows:
        if not place:
            raise LatticeIEError(f"{path}: names no file for {key}.")
    return [
        Source(path, key, place)
        if is_command(place) or _IN_ARCHIVE.fullmatch(place)
        else Source(located(place, path), key)
        for key, place in rows
    ]


class Placer:
    """The corpus's segments may name a source as an utterance, or as a recording to take segments from."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._taken = corpus, dict[str, Path]()
        self._by_recording = defaultdict(list)
        for utterance, segment in (corpus.segments or {}).items():
            self._by_recording[segment.recording].append((utterance, segment))

    def clips(self, source: Source, name: str) -> Iterator[Clip | InputError]:
        segments, speakers = self._corpus.segments, self._corpus.speakers
        if name in self._taken:
            yield InputError(
                str(source.path), f"would have the id {name}, as {self._taken[name]} has. Rename one."
            )
            return
        self._taken[name] = source.path
        if segments is None:
            yield Clip(source, name, name, speakers.get(name))
        elif name in self._by_recording and (source.is_sound or name not in segments):
            for utterance, (_, start, end, _) in self._by_recording[name]:
                yield Clip(source, token(utterance), name, speakers.get(utterance), start, (start, end), True)
        elif name in segments:
            recording, start, *_ = segments[name]
            yield Clip(source, name, recording, speakers.get(name), start, is_segment=True)
        elif name not in self._corpus.without_speech:
            cause = "is neither an utterance nor a recording in the segments of --data."
            yield InputError(str(source.path), cause, None if source.path.stem == name else name)


def clips_of(sources: Iterable[Source], corpus: Corpus) -> Iterator[Clip | InputError]:
    placer = Placer(corpus)
    return (clip for source in sources if source.name for clip in placer.clips(source, source.name))
