"""The folder that `decode` writes: lattices, and the tables that make it a data folder."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lattice_ie.audio.open_vocabulary import Additions
from lattice_ie.audio.sphinx_lm import CLASS_PROBABILITIES
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import replacing
from lattice_ie.formats.writing.destination import Destination

_LATTICES = "lattices.slf.gz"
_TABLES = _SEGMENTS, _SPEAKERS, _NEW_WORDS = "segments", "utt2spk", "new_words.tsv"


class Utterance(NamedTuple):
    id: str
    recording: str
    speaker: str | None
    start: float
    end: float


class DecodeFolder(ExitStack):
    """Its files take their names together at the end. A failed run leaves the earlier ones alone."""

    def __init__(self, folder: Path, inputs: Iterable[Path]) -> None:
        super().__init__()
        _check(folder, inputs)
        self._folder = folder
        self._lattices = self.enter_context(Destination(folder / _LATTICES, ()))
        self._tables: dict[str, BinaryIO] = {}
        self._recordings: set[str] = set()

    def add(self, utterance: Utterance, lattice: bytes, additions: Additions) -> None:
        name, recording, speaker, start, end = utterance
        if not self._tables:
            self._tables = {table: self.enter_context(replacing(self._folder / table)) for table in _TABLES}
            self._write(_NEW_WORDS, "recording\tword\tclass\tprobability\tpronunciations")
        self._lattices.write(lattice)
        self._write(_SEGMENTS, f"{name} {recording} {start:.3f} {end:.3f}")
        if speaker:
            self._write(_SPEAKERS, f"{name} {speaker}")
        for word, _, pronunciations in () if recording in self._recordings else additions.words:
            token, share = additions.members[word]
            probability, phones = CLASS_PROBABILITIES[token] * share, ", ".join(map(" ".join, pronunciations))
            self._write(_NEW_WORDS, f"{recording}\t{word}\t{token}\t{probability:.3g}\t{phones}")
        self._recordings.add(recording)

    def _write(self, table: str, line: str) -> None:
        self._tables[table].write(f"{line}\n".encode())


def _check(folder: Path, inputs: Iterable[Path]) -> None:
    if folder.exists() and not folder.is_dir():
        raise LatticeIEError(f"{folder}: is a file. -o takes a folder.")
    own = [folder / name for name in (_LATTICES, *_TABLES)]
    overwritten = {path.resolve() for path in (folder, *own)}
    for path in inputs:
        if path.resolve() in overwritten:
            raise LatticeIEError(f"{path}: is among the inputs, and -o would overwrite it.")
    present = [path for path in own if path.exists()]
    if present and present != own:
        raise LatticeIEError(f"{present[0]}: was not written by decode, and -o would overwrite it.")
