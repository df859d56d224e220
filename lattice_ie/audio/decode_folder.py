"""The folder that `decode` and `partition` write: lattices, and the tables that make it a data folder."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from lattice_ie.audio.cutting import Utterance, speaker_name, turns_of
from lattice_ie.audio.engine import Joined
from lattice_ie.audio.partition.records import Partition
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import replacing_packed
from lattice_ie.formats.matrices import Matrix, write_matrix
from lattice_ie.formats.rttm import Diarization
from lattice_ie.lattice.turns import Turn, Turns
from lattice_ie.vocabulary.output_folder import check_folder, replacing_folder

_LATTICES, _NEW_WORDS, _EMISSIONS = "lattices.slf.gz", "new_words.tsv", "emissions.ark"
_ALWAYS = (_LATTICES, "segments", "utt2spk", _NEW_WORDS)
_SOMETIMES = ("wav.scp", "rttm", "spk2gender", "speakers.tsv", _EMISSIONS, "tokens.txt", "frame_shift")
_HEADINGS = {
    _NEW_WORDS: "recording\tword\tclass\tprobability\tpronunciations\n",
    "speakers.tsv": "speaker\trecording\tgender\tbandwidth\tseconds\n",
}


class DecodeFolder(ExitStack):
    """Its files take their names together at the end. A failed run leaves the earlier ones alone."""

    def __init__(
        self, folder: Path, inputs: Iterable[Path], command: str, given: Diarization | None = None
    ) -> None:
        """The `given` speakers take the place of those that partitioning finds."""
        super().__init__()
        self._given = (given or Diarization()).by_recording()
        self._turns = {recording: Turns(turns) for recording, turns in self._given.items()}
        self._folder, self._inputs, self._command = folder, list(inputs), command
        if command == "partition" and (folder / _LATTICES).exists():
            raise LatticeIEError(f"{folder}: holds lattices, which -o would remove. Give it a new folder.")
        # Earlier releases left no record of their files, but always wrote these four.
        self._adopted = _ALWAYS if all((folder / name).exists() for name in _ALWAYS) else ()
        check_folder(folder, (*_ALWAYS, *_SOMETIMES), command, self._adopted)
        own = {(folder / name).resolve() for name in ("", *_ALWAYS, *_SOMETIMES)}
        for path in self._inputs:
            if path.resolve() in own:
                raise LatticeIEError(f"{path}: is among the inputs, and -o would overwrite it.")
        self._scratch: Path | None = None
        self._files: dict[str, BinaryIO] = {}
        self._recordings: set[str] = set()

    def add(self, utterance: Utterance, lattice: bytes | None = None, joined: Sequence[Joined] = ()) -> None:
        clip, name, speaker, start, end, partition, has_speech = utterance
        if turns := self._turns.get(clip.recording):
            speaker, partition = clip.speaker or turns.main_speaker(start, end), None
        is_listed = has_speech or lattice is not None
        self._write("segments", [f"{name} {clip.recording} {start:.3f} {end:.3f}"] * is_listed)
        self._write("utt2spk", [f"{name} {speaker}"] * bool(speaker and is_listed))
        if lattice is not None:
            self._file(_LATTICES).write(lattice)
            self._file(_NEW_WORDS)
        if clip.recording in self._recordings:
            return
        self._recordings.add(clip.recording)
        for word, token, probability, pronunciations in joined:
            phones = ", ".join(map(" ".join, pronunciations))
            self._write(_NEW_WORDS, [f"{clip.recording}\t{word}\t{token}\t{probability:.3g}\t{phones}"])
        source = clip.source
        if source.is_sound and source.name == clip.recording and source.path.is_file():
            place = source.entry or str(source.path.absolute())
            self._write("wav.scp", [f"{clip.recording} {place}"] * place.isprintable())
        if turns:
            self._add_turns(clip.recording, self._given[clip.recording])
        if partition:
            self._add_speakers(clip.recording, partition)

    def add_emissions(
        self, utterance: str, log_probs: Matrix, tokens: Sequence[str], frame_shift: float
    ) -> None:
        if _EMISSIONS not in self._files:
            self._write("tokens.txt", (f"{token} {number}" for number, token in enumerate(tokens)))
            self._write("frame_shift", [f"{frame_shift:g}"])
        write_matrix(self._file(_EMISSIONS), utterance, log_probs)

    def _add_turns(self, recording: str, turns: Iterable[Turn]) -> None:
        for start, end, speaker in turns:
            self._write(
                "rttm", [f"SPEAKER {recording} 1 {start:.3f} {end - start:.3f} <NA> <NA> {speaker} <NA> <NA>"]
            )

    def _add_speakers(self, recording: str, partition: Partition) -> None:
        turns, seconds = turns_of(recording, partition), defaultdict[str, float](float)
        self._add_turns(recording, turns)
        for start, end, speaker in turns:
            seconds[speaker] += end - start
        for number, (gender, bandwidth) in enumerate(partition.voices):
            name = speaker_name(recording, number)
            self._write(
                "speakers.tsv", [f"{name}\t{recording}\t{gender or ''}\t{bandwidth}\t{seconds[name]:.1f}"]
            )
            self._write("spk2gender", [f"{name} {gender[0]}"] if gender else [])

    def _write(self, name: str, lines: Iterable[str]) -> None:
        self._file(name).write("".join(f"{line}\n" for line in lines).encode())

    def _file(self, name: str) -> BinaryIO:
        if self._scratch is None:
            self._scratch = self.enter_context(
                replacing_folder(self._folder, self._inputs, self._command, self._adopted)
            )
        if name not in self._files:
            self._files[name] = self.enter_context(replacing_packed(self._scratch / name))
            self._files[name].write(_HEADINGS.get(name, "").encode())
        return self._files[name]
