"""What an index keeps about a recording besides its words: date, metadata, sound file and known stories."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.formats.data_kaldi import wav_scp_entries
from lattice_ie.index.records import RecordingInfo
from lattice_ie.pipeline.listening import Boundaries
from lattice_ie.text.dates import parse_day
from lattice_ie.vocabulary.metadata import Metadata, read_metadata

AUDIO_TYPES = {
    ".wav": "audio/wav",
    ".flac": "audio/flac",
    ".mp3": "audio/mpeg",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".m4a": "audio/mp4",
    ".mp4": "video/mp4",
    ".webm": "video/webm",
}


class Catalogue:
    """It reads and checks everything at once, so that a wrong date does not stop a job halfway."""

    def __init__(
        self,
        metadata: PathLike | None,
        audio: PathLike | Iterable[PathLike],
        boundaries: Boundaries,
        data: PathLike | None,
        decoded: Mapping[str, Path],
    ) -> None:
        """`decoded` grows as the job hears sound files."""
        self._decoded = decoded
        self._metadata, self._boundaries = (
            Metadata() if metadata is None else read_metadata(metadata),
            boundaries,
        )
        self._dates: dict[str, str] = {}
        for name, fields in self._metadata.fields.items():
            try:
                for value in (value for column, value in fields.items() if column.lower() == "date"):
                    self._dates[name] = parse_day(value).isoformat()
            except ValueError as error:
                raise LatticeIEError(f"{metadata}: for {name}, the date {error}.") from None
        self._audio = _in_wav_scp(Path(data) / "wav.scp") if data is not None else {}
        self._audio |= audio_files(audio)

    def updated(self, info: RecordingInfo, date: str | None) -> RecordingInfo:
        """What is not given again stays as it was. `date` is a document's own."""
        info, keys = msgspec.structs.replace(info), self._metadata.keys_named(info.recording)
        for key in keys:
            info.metadata = info.metadata | self._metadata.fields[key]
        if listed := [self._dates[key] for key in keys if key in self._dates]:
            info.date = listed[0]
        elif date:
            try:
                info.date = parse_day(date).isoformat()
            except ValueError as error:
                raise LatticeIEError(f"the date {error}.") from None
        sound = self._audio.get(info.recording) or self._decoded.get(info.recording)
        if sound and sound.suffix.lower() in AUDIO_TYPES:
            info.audio = str(sound.resolve())
        return with_boundaries(info, self._boundaries)


def with_boundaries(info: RecordingInfo, boundaries: Boundaries) -> RecordingInfo:
    """It is changed in place."""
    if spans := boundaries.spans.get(info.recording):
        # The stories of an earlier part stay, unless these take their names or their place.
        names = {each.story for each in spans}
        first, last = min(each.start for each in spans), max(each.end for each in spans)
        kept = [
            each
            for each in info.boundaries
            if each[0] not in names and not (each[1] < last and first < each[2])
        ]
        info.boundaries = sorted(
            [*kept, *((each.story, each.start, each.end) for each in spans)], key=lambda each: each[1:]
        )
    return info


def audio_files(audio: PathLike | Iterable[PathLike]) -> dict[str, Path]:
    """Those given and those below the folders given, by stem."""
    found: dict[str, Path] = {}
    for path in as_paths(audio):
        if not path.exists():
            raise LatticeIEError(f"{path}: no such file or folder.")
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        found |= {each.stem: each for each in files if each.suffix.lower() in AUDIO_TYPES}
    return found


def _in_wav_scp(path: Path) -> dict[str, Path]:
    """Its plain files. Commands are never run."""
    files = {name: Path(entry) for name, entry in wav_scp_entries(path).items() if not entry.endswith("|")}
    return {
        name: file for name, file in files.items() if file.suffix.lower() in AUDIO_TYPES and file.is_file()
    }
