"""Audio or CTC output to a stream of lattices, with each recording's new words."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lattice_ie.audio.clips import Clip, Placer, Source
from lattice_ie.audio.cutting import Cut, Cutter, Utterance, cut_matrix
from lattice_ie.audio.engine import Joined
from lattice_ie.errors import InputError
from lattice_ie.formats.matrices import Matrix, read_matrices, read_matrix
from lattice_ie.formats.segments import Corpus
from lattice_ie.formats.shards import Shard
from lattice_ie.formats.tally import Tally
from lattice_ie.pipeline.ear import Answer, Ear, Question
from lattice_ie.pipeline.execution import map_in_order
from lattice_ie.pipeline.recognisers import DecodeOptions
from lattice_ie.pipeline.spreading.journal import Journal
from lattice_ie.pipeline.spreading.workers import Task, here

_LOG = logging.getLogger("lattice_ie")


class Heard(NamedTuple):
    utterance: Utterance
    lattice: bytes
    """As SLF."""
    joined: list[Joined]
    scores: Matrix | None
    """The CTC model's output, if it was asked for."""
    has_words: bool


class _Note(NamedTuple):
    utterance: Utterance
    joined: list[Joined]
    key: bytes | None


class Progress:
    """In bytes of the files."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sizes = {each.path: each.path.stat().st_size for each in sources if each.path.is_file()}
        self._begun, self._last, self.total = 0, 0, sum(self._sizes.values())

    def after(self, utterance: Utterance) -> int:
        if (size := self._sizes.pop(utterance.clip.source.path, None)) is not None:
            self._begun, self._last = self._begun + size, size
        share = min(utterance.end / utterance.partition.duration, 1) if utterance.partition else 1
        return self._begun - round(self._last * (1 - share))


class Hearing(ExitStack):
    """It loads and checks its models at once, and holds them until it is closed."""

    def __init__(
        self,
        sources: Sequence[Source],
        corpus: Corpus,
        options: DecodeOptions,
        jobs: int,
        shard: Shard | None,
        tally: Tally,
        keeps_scores: bool = False,
    ) -> None:
        super().__init__()
        self._sources, self._options, self._jobs, self._placer = sources, options, jobs, Placer(corpus)
        self._shard, self._tally, self._keeps_scores = shard, tally, keeps_scores
        self._ids = {source.name for source in sources} | set(corpus.segments or ())
        self._n_clips, self._undescribed = 0, list[str]()
        self.ear = self.enter_context(closing(Ear(sources, options, jobs, keeps_scores)))
        self._cutter = self.enter_context(Cutter(options.partition_model, jobs, options.allow_commands))

    def heard(self, scheduler: str | None = None, resume: Path | None = None) -> Iterator[Heard | InputError]:
        setting = asdict(self._options) | {"keeps_scores": self._keeps_scores}
        journal = self.enter_context(Journal[Answer](resume, Answer, setting))
        for note, fresh in self._answers(self._tasks(journal), scheduler):
            if isinstance(note, InputError) or isinstance(fresh, InputError):
                yield note if isinstance(note, InputError) else fresh
                continue
            answer = fresh or journal.get(note.key)
            assert answer
            if fresh:
                journal.put(note.key, fresh)
            yield Heard(note.utterance, answer.lattice, note.joined, answer.matrix, answer.has_words)
        self._warn_if_undescribed()

    def _answers(
        self, tasks: Iterator[Task[_Note | InputError]], scheduler: str | None
    ) -> Iterator[tuple[Any, Any]]:
        if not scheduler:
            return map_in_order(partial(here, self.ear), tasks, self._jobs)
        from lattice_ie.pipeline.spreading.cluster import on_cluster, with_absolute_paths

        options = DecodeOptions(**with_absolute_paths(asdict(self._options)))
        example = self._sources[0]._replace(path=self._sources[0].path.absolute())
        return on_cluster(scheduler, partial(Ear, [example], options, 1, self._keeps_scores), tasks)

    def _tasks(self, journal: Journal[Answer]) -> Iterator[Task[_Note | InputError]]:
        for source in self._sources:
            for clip, scores in self._clips(source):
                if isinstance(clip, InputError):
                    yield Task(clip, None)
                elif self._shard and not self._shard.has(clip.recording):
                    self._tally.of_other_shards += 1
                else:
                    try:
                        yield from self._tasks_of(clip, scores, journal)
                    except InputError as failure:
                        yield Task(failure, None)

    def _clips(self, source: Source) -> Iterator[tuple[Clip | InputError, Matrix | None]]:
        for entry in [(source.name, None)] if source.name else read_matrices(source.path):
            if isinstance(entry, InputError):
                yield entry, None
            else:
                yield from ((clip, entry[1]) for clip in self._placer.clips(source, entry[0]))

    def _tasks_of(
        self, clip: Clip, scores: Matrix | None, journal: Journal[Answer]
    ) -> Iterator[Task[_Note | InputError]]:
        keys = tuple(dict.fromkeys(key for name in clip.names for key in self.ear.metadata.keys_named(name)))
        self._n_clips += 1
        self._undescribed += [clip.id] * (not keys)
        joined = self.ear.new_words_of(keys).joined
        for utterance, signal in self._cuts(clip, scores):
            if utterance.id != clip.id and utterance.id in self._ids:
                cause = f"would have a piece {utterance.id}, another's id. Rename one."
                raise InputError(str(clip.source.path), cause)
            question = Question(
                utterance.id, str(clip.source.path), round(utterance.end - utterance.start, 3), keys, signal
            )
            key = journal.key(question.described)
            yield Task(_Note(utterance, joined, key), None if key in journal else partial(_alone, question))

    def _cuts(self, clip: Clip, scores: Matrix | None) -> Iterator[Cut]:
        source, cutter = clip.source, self._cutter
        if source.is_sound:
            return cutter.partitioned_if_long(clip) if self._options.partition else cutter.at_pauses(clip)
        if scores is None:
            scores = read_matrix(source.entry or "", source.path, source.name or "")
        assert self.ear.recogniser.ctc
        return cut_matrix(
            clip, scores, self.ear.recogniser.ctc.frame_shift, self.ear.recogniser.ctc.tokens.blank
        )

    def _warn_if_undescribed(self) -> None:
        if self.ear.metadata.recordings and (lacking := self._undescribed):
            hint = " If the files are utterances of its recordings, give --data." * (
                len(lacking) == self._n_clips
            )
            counts = f"{len(lacking)} of the {self._n_clips} files or segments"
            _LOG.warning(
                "%s: says nothing of %s, such as %s.%s", self._options.metadata, counts, lacking[0], hint
            )


def _alone(question: Question, travels: bool) -> tuple[Question]:
    return (question,)
