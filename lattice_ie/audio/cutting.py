"""Clips as utterances that are short enough to decode."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lattice_ie.audio.clips import Clip, Source
from lattice_ie.audio.engine import Signal
from lattice_ie.audio.partition.records import Partition
from lattice_ie.audio.sound import Piece, Samples, cut_out, read_blocks, read_pieces
from lattice_ie.errors import InputError
from lattice_ie.files import PathLike
from lattice_ie.formats.matrices import Matrix
from lattice_ie.formats.specifiers import NOT_RUN
from lattice_ie.lattice.turns import Turn

if TYPE_CHECKING:
    from lattice_ie.audio.partition.partitioner import Partitioner

_LONGEST, _EARLIEST_CUT, _LATEST_CUT, _PAUSE = 30.0, 10.0, 28.0, 0.3


class Utterance(NamedTuple):
    clip: Clip
    id: str
    speaker: str | None
    start: float
    """In the recording."""
    end: float
    partition: Partition | None = None
    """Of the whole clip."""
    has_speech: bool = True


Cut = tuple[Utterance, Signal]


def speaker_name(recording: str, speaker: int) -> str:
    """Speakers are told apart within a recording only."""
    return f"{recording}-s{speaker + 1}"


def turns_of(recording: str, partition: Partition) -> list[Turn]:
    return [
        Turn(round(start, 3), round(end, 3), speaker_name(recording, speaker))
        for start, end, speaker in partition.turns
    ]


class Cutter(ExitStack):
    def __init__(self, partition_model: PathLike | None, jobs: int, allows_commands: bool) -> None:
        super().__init__()
        self._partition_model, self._jobs, self._allows_commands = partition_model, jobs, allows_commands
        self._copied: Source | None = None

    def at_pauses(self, clip: Clip) -> Iterator[Cut]:
        return _numbered(clip, read_pieces(self._file(clip.source), *clip.span))

    def partitioned_if_long(self, clip: Clip) -> Iterator[Cut]:
        """A segment is somebody's word that all of it is speech."""
        cuts = self.at_pauses(clip)
        first = next(cuts)
        return chain([first], cuts) if clip.is_segment or first[0].id == clip.id else self.partitioned(clip)

    def partitioned(self, clip: Clip) -> Iterator[Cut]:
        utterances, damage = self._found(clip)
        if utterances and not utterances[0].has_speech:
            yield utterances[0], np.empty(0, np.int16)
        else:
            blocks = _until_damage(read_blocks(self._file(clip.source)), [])
            yield from zip(
                utterances, cut_out(blocks, ((each.start, each.end) for each in utterances)), strict=True
            )
        if damage:
            raise damage[0]

    def utterances(self, clip: Clip) -> Iterator[Utterance]:
        """Those of `partitioned`, without reading the sound again."""
        utterances, damage = self._found(clip)
        yield from utterances
        if damage:
            raise damage[0]

    def _found(self, clip: Clip) -> tuple[list[Utterance], list[InputError]]:
        """Up to any damage. A recording with no speech is one utterance."""
        damage: list[InputError] = []
        partition = self._partitioner(_until_damage(read_blocks(self._file(clip.source)), damage))
        utterances = [
            _utterance(clip, number, start, end)._replace(
                speaker=speaker_name(clip.id, speaker), partition=partition
            )
            for number, (start, end, speaker) in enumerate(partition.pieces, 1)
        ]
        if not utterances and not damage:
            return [_utterance(clip, None, 0.0, partition.duration)._replace(has_speech=False)], []
        if clip.speaker:
            return [each._replace(speaker=clip.speaker, partition=None) for each in utterances], damage
        return utterances, damage

    @cached_property
    def _partitioner(self) -> "Partitioner":
        from lattice_ie.audio.partition.partitioner import Partitioner

        return Partitioner(self._partition_model, self._jobs)

    @cached_property
    def _copy(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory()), "sound")

    def _file(self, source: Source) -> Path:
        """Sound is read more than once, so that of a command or a pipe is kept until the next."""
        if not source.is_command and not source.path.is_fifo():
            return source.path
        if source.entry and not self._allows_commands:
            raise InputError(str(source.path), NOT_RUN, source.name)
        if source != self._copied:
            self._copied = None
            with self._copy.open("wb") as copy:
                if not source.entry:
                    with source.path.open("rb") as pipe:
                        shutil.copyfileobj(pipe, copy)
                elif status := subprocess.run(source.entry.rstrip(" |"), shell=True, stdout=copy).returncode:
                    raise InputError(
                        str(source.path), f"has a command that failed with exit code {status}.", source.name
                    )
            self._copied = source
        return self._copy


def cut_matrix(clip: Clip, scores: Matrix, frame_shift: float, blank: int) -> Iterator[Cut]:
    """A long one is cut where the blank has led longest."""
    first, last = (None if time is None else round(time / frame_shift) for time in clip.span)
    scores, cuts = scores[first:last], [0]
    longest, earliest, latest, pause = (
        max(round(each / frame_shift), 1) for each in (_LONGEST, _EARLIEST_CUT, _LATEST_CUT, _PAUSE)
    )
    while len(scores) - cuts[-1] > longest:
        is_blank = scores[cuts[-1] + earliest : cuts[-1] + latest].argmax(axis=1) == blank
        cuts.append(cuts[-1] + earliest + int(np.convolve(is_blank, np.hanning(3 * pause), "same").argmax()))
    for number, (start, end) in enumerate(zip(cuts, [*cuts[1:], len(scores)], strict=True), 1):
        times = start * frame_shift, end * frame_shift
        yield _utterance(clip, None if len(cuts) == 1 else number, *times), scores[start:end]


def _numbered(clip: Clip, pieces: Iterable[Piece]) -> Iterator[Cut]:
    for number, piece in enumerate(pieces, 1):
        times = piece.start, piece.start + piece.duration
        yield _utterance(clip, None if piece.is_whole else number, *times), piece.samples


def _utterance(clip: Clip, number: int | None, start: float, end: float) -> Utterance:
    name = clip.id if number is None else f"{clip.id}-{number:04}"
    return Utterance(clip, name, clip.speaker, round(clip.offset + start, 3), round(clip.offset + end, 3))


def _until_damage(blocks: Iterator[Samples], damage: list[InputError]) -> Iterator[Samples]:
    try:
        yield from blocks
    except InputError as error:
        damage.append(error)
