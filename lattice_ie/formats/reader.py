"""Inputs of any format as one stream of batches."""

import copy
import importlib
import io
import os
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any, TypeVar

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.inputs import Input, is_failed_job, list_inputs
from lattice_ie.formats.options import Format, ReadOptions
from lattice_ie.formats.shards import shard_of
from lattice_ie.formats.signs import format_of, why_unreadable
from lattice_ie.formats.sound_files import has_sound_name, is_sound
from lattice_ie.formats.stream import REST_LOST, STANDARD_INPUT, Stream, stream_of
from lattice_ie.formats.tally import Tally
from lattice_ie.lattice.batch import LatticeBatch, concatenate

_BATCH_ARCS = 25_000  # Enough to hide the cost of calling kernels, few enough to stay in the cache.
_BULK = 5
_FRAMES_AN_ARC = 10  # That take as much memory.
_READERS: dict[Format, str] = {
    "kaldi": "kaldi.read_binary",
    "kaldi-text": "kaldi.read_text",
    "slf": "slf.read_slf",
    "k2": "k2.read_text",
    "k2-torch": "k2.read_torch",
    "openfst": "openfst.read_binary",
    "openfst-text": "openfst.read_text",
    "openfst-archive": "openfst.read_archive",
    "openfst-archive-text": "openfst.read_text",
    "sphinx": "sphinx.read_sphinx",
    "plf": "plf.read_plf",
    "sausages": "sausages.read_sausages",
    "mesh": "mesh.read_mesh",
    "nbest": "nbest.read_nbest",
    "ctm": "ctm.read_ctm",
    "whisper": "whisper.read_whisper",
    "lhotse": "lhotse.read_lhotse",
    "documents": "documents.read_documents",
    "text": "documents.read_transcripts",
}
"""Modules of this folder and their functions. A module is imported when a file needs it."""
_SECOND_CHOICES: tuple[Format, ...] = (
    "sausages",
    "nbest",
    "openfst-archive",
    "openfst-archive-text",
    "whisper",
    "ctm",
    "openfst",
    "openfst-text",
    "lhotse",
)
_Outcome = TypeVar("_Outcome", bound=Outcome)
_Parser = Callable[[Stream, Context], Iterator[Outcome]]


class Reader:
    """Yields batches in input order, and an error for each file or utterance that is in none."""

    def __init__(
        self, inputs: Iterable[Any], options: ReadOptions, may_lack_words: Container[str] = ()
    ) -> None:
        """An input is a path, a specifier, or k2 lattices in memory."""
        self._given = [
            (
                each,
                list_inputs(each, options.allow_commands, self._wants)
                if isinstance(each, str | os.PathLike)
                else None,
            )
            for each in inputs
        ]
        self.context = Context(options, may_lack_words)
        self.paths = {each.path for _, listed in self._given for each in listed or ()}
        """The files that are or may be read. Those that a script names join them as it goes."""
        self.total_bytes = sum(_size(each) for _, listed in self._given for each in listed or ())
        self.bytes_read = 0
        self.steps: list[Callable[[LatticeBatch], LatticeBatch]] = []
        """What the job does to each batch first. That is left to its threads."""
        self.hear: Callable[[list[Path]], Iterator[Outcome]] | None = None
        """What turns sound files into lattices, with so many `jobs`."""
        self.jobs, self._has_heard, self._bulk = 1, False, 1
        self.shard, self.tally = shard_of(options.shard), Tally()
        self.first_format: str | None = None
        """That of the first lattice."""

    def __iter__(self) -> Iterator[Outcome]:
        return rebatched(self._counted(), self._bulk)

    def read_in_bulk(self) -> None:
        """For a job that needs little memory an arc. With fewer batches, less of its time goes to Python,
        where threads must take turns. A pipe's results would come later, and rescoring multiplies arcs."""
        self._bulk = _BULK if self.is_repeatable and not self.steps else 1

    @property
    def is_repeatable(self) -> bool:
        """Reading again gives the same, and is cheap."""
        inputs = [
            each
            for _, listed in self._given
            for each in ([Input(STANDARD_INPUT)] if listed is None else listed)
        ]
        are_files = not any(each.path == STANDARD_INPUT or each.path.is_fifo() for each in inputs)
        return are_files and not self.context.options.allow_commands and not self._has_heard

    def census(self) -> Counter[str]:
        """How many lattices each recording has, from a reading of its own. Empty if none can be made."""
        if not self.is_repeatable:
            return Counter()
        again = copy.copy(self)
        again.hear, again.paths = None, set()
        batches = (each for each in again._outcomes() if isinstance(each, LatticeBatch))
        return Counter(header.recording or header.id for batch in batches for header in batch.headers)

    def _counted(self) -> Iterator[Outcome]:
        found_any = False
        for outcome in self._outcomes():
            found_any = True
            if isinstance(outcome, LatticeBatch) and len(outcome):
                self.first_format = self.first_format or outcome.headers[0].origin.format
            for own in self._in_shard(outcome):
                self.tally.count(own)
                yield own
        if not found_any and not self.tally.of_other_shards:
            names = (str(name) if listed is not None else "k2's lattices" for name, listed in self._given)
            raise LatticeIEError(f"No lattices were found in {', '.join(names)}.")

    def _in_shard(self, outcome: Outcome) -> Iterator[Outcome]:
        """A file that fails may have held any recording, so every shard names it."""
        shard = self.shard
        if shard is None or (isinstance(outcome, InputError) and outcome.utterance is None):
            yield outcome
        elif isinstance(outcome, InputError):
            yield from [outcome] * (outcome.cause.endswith(REST_LOST) or self._wants(outcome.utterance or ""))
        else:
            first = 0
            for is_own, headers in groupby(
                outcome.headers, lambda each: shard.has(each.recording or each.id)
            ):
                past = first + len(list(headers))
                self.tally.of_other_shards += 0 if is_own else past - first
                yield from [outcome.between(first, past)] if is_own else ()
                first = past

    def _wants(self, utterance: str) -> bool:
        """Whether it is of this shard, told without reading it."""
        data = self.context.data
        is_own = not self.shard or self.shard.has((data and data.recording_of(utterance)) or utterance)
        self.tally.of_other_shards += not is_own
        return is_own

    def _heard(self, files: list[Path]) -> Iterator[Outcome]:
        self._has_heard = True
        return self.hear(files) if self.hear else iter(())

    def _outcomes(self) -> Iterator[Outcome]:
        for are_sounds, given in groupby(self._given, lambda each: self._is_sound(*each)):
            if are_sounds:
                yield from self._heard([Path(name) for name, _ in given])
                continue
            for name, listed in given:
                if listed is None:
                    from lattice_ie.formats.k2 import read_live

                    stream = stream_of(STANDARD_INPUT, io.BufferedReader(io.BytesIO()), "k2's lattices")
                    yield from self._parse(stream, "k2-torch", partial(read_live, name))
                else:
                    yield from self._read_all(name, listed)

    def _is_sound(self, name: Any, listed: list[Input] | None) -> bool:
        is_one_file = listed is not None and listed == [Input(Path(name))]
        return is_one_file and self.context.options.input_format is None and is_sound(Path(name))

    def _read_all(self, name: PathLike, listed: list[Input]) -> Iterator[Outcome]:
        """What may be a graph, a reference, a result or the audio is read only where lattices are lacking."""
        put_off: dict[Format, list[Input]] = {}
        has_lattices, has_failures, sounds = False, False, list[Path]()
        for each in listed:
            if not each.is_expected and has_sound_name(each.path):
                sounds.append(each.path)
                continue
            for outcome in self._read(each, put_off):
                has_lattices |= isinstance(outcome, LatticeBatch)
                has_failures |= isinstance(outcome, InputError)
                yield outcome
        for kind in filter(put_off.__contains__, _SECOND_CHOICES):
            if has_lattices:
                example = put_off[kind][0].path
                self.context.warn_once(
                    str(name), f"its {kind} files, such as {example}, are read only by name."
                )
                continue
            has_lattices = True
            self.bytes_read -= sum(map(_size, put_off[kind]))
            for each in put_off[kind]:
                yield from self._read(each._replace(is_expected=True), put_off)
        if sounds and not (has_lattices or has_failures or self.context.options.input_format):
            yield from self._heard(sounds)
        else:
            self.bytes_read += sum(_size(Input(path)) for path in sounds)

    def _read(self, each: Input, put_off: dict[Format, list[Input]]) -> Iterator[Outcome]:
        done = self.bytes_read + _size(each)
        try:
            for stream in each.streams():
                if isinstance(stream, InputError):
                    yield stream
                    continue
                self.paths.add(stream.path)
                named = self.context.options.input_format
                found = (
                    named
                    if named and each.is_expected
                    else format_of(stream, each.is_expected or bool(named))
                )
                if found and named not in (None, found):
                    continue
                if found in _SECOND_CHOICES and not (each.is_expected or named):
                    put_off.setdefault(found, []).append(each)
                elif found:
                    yield from self._parse(stream, found, _reader_of(found))
                elif each.is_expected or is_failed_job(stream):
                    yield InputError(stream.name, why_unreadable(stream))
        except InputError as error:
            yield error
        except OSError as error:
            yield InputError(str(each.path), f"{error.strerror}.")
        self.bytes_read = done

    def _parse(self, stream: Stream, found: Format, parse: _Parser) -> Iterator[Outcome]:
        before, stream.origin.format, stream.bulk = self.bytes_read, found, self._bulk
        if self.context.options.acoustic_scale is not None:
            stream.origin.scale_from = "--acoustic-scale"
        try:
            for outcome in parse(stream, self.context):
                for header in outcome.headers if isinstance(outcome, LatticeBatch) else ():
                    header.origin = stream.origin
                origin = stream.origin
                self.paths.update(filter(None, [origin.words, *chain.from_iterable(origin.marks)]))
                self.bytes_read = before + stream.bytes_read
                yield outcome
        except InputError as error:
            yield error
        except LatticeIEError as error:  # About a file beside this one.
            yield InputError(stream.name, f"cannot be read because of {error}")


def rebatched(outcomes: Iterable[_Outcome], bulk: int = 1) -> Iterator[_Outcome | LatticeBatch]:
    """Small batches that follow each other are joined."""
    waiting: list[LatticeBatch] = []
    n_arcs = 0
    for outcome in outcomes:
        if waiting and not (isinstance(outcome, LatticeBatch) and outcome.joins(waiting[0])):
            yield concatenate(waiting)
            waiting, n_arcs = [], 0
        if not isinstance(outcome, LatticeBatch):
            yield outcome
        elif len(outcome):
            waiting.append(outcome)
            n_frames = 0 if outcome.frame_labels is None else len(outcome.frame_labels)
            n_arcs += len(outcome.arcs.word) + len(outcome) + n_frames // _FRAMES_AN_ARC
        if n_arcs >= bulk * _BATCH_ARCS:
            yield concatenate(waiting)
            waiting, n_arcs = [], 0
    if waiting:
        yield concatenate(waiting)


def _size(each: Input) -> int:
    return each.path.stat().st_size if each.path.is_file() and not each.open else 0


def _reader_of(name: Format) -> _Parser:
    module, function = _READERS[name].split(".")
    return getattr(importlib.import_module(f"lattice_ie.formats.{module}"), function)  # type: ignore[no-any-return]
