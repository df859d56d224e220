"""Audio or CTC output to a stream of lattices, with each recording's new words."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from functools import lru_cache
from typing import Any, NamedTuple

from lattice_ie.audio.clips import Clip, Placer, Source
from lattice_ie.audio.cutting import Cut, Cutter, Utterance, cut_matrix
from lattice_ie.audio.engine import Joined, Signal, as_slf
from lattice_ie.audio.sound import is_silent
from lattice_ie.errors import InputError, OverBudgetError
from lattice_ie.formats.matrices import Matrix, read_matrices, read_matrix
from lattice_ie.formats.segments import Corpus
from lattice_ie.lattice.batch import Header
from lattice_ie.pipeline.execution import map_in_order
from lattice_ie.pipeline.recognisers import DecodeOptions, Recogniser
from lattice_ie.vocabulary.metadata import Metadata, fingerprint, read_metadata

_LOG = logging.getLogger("lattice_ie")


class Heard(NamedTuple):
    utterance: Utterance
    lattice: bytes
    """As SLF."""
    joined: list[Joined]
    scores: Matrix | None
    """The CTC model's output."""


class _NewWords(NamedTuple):
    additions: Any
    joined: list[Joined]
    fingerprint: str | None


class _Task(NamedTuple):
    utterance: Utterance
    signal: Signal
    new_words: _NewWords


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

    def __init__(self, sources: Sequence[Source], corpus: Corpus, options: DecodeOptions, jobs: int) -> None:
        super().__init__()
        self._sources, self._options, self._jobs, self._placer = sources, options, jobs, Placer(corpus)
        self._metadata = Metadata() if options.metadata is None else read_metadata(options.metadata)
        self._ids = {source.name for source in sources} | set(corpus.segments or ())
        self._n_clips, self._undescribed = 0, list[str]()
        self.recogniser = self.enter_context(closing(Recogniser(sources, options, jobs)))
        self._cutter = self.enter_context(Cutter(options.partition_model, jobs, options.allow_commands))
        self._new_words_of = lru_cache(maxsize=16)(self._new_words)

    def __iter__(self) -> Iterator[Heard | InputError]:
        yield from map_in_order(self._hear, self._tasks(), self._jobs)
        self._warn_if_undescribed()

    def _tasks(self) -> Iterator[_Task | InputError]:
        for source in self._sources:
            for entry in [(source.name or "", None)] if source.name else read_matrices(source.path):
                if isinstance(entry, InputError):
                    yield entry
                    continue
                for clip in self._placer.clips(source, entry[0]):
                    try:
                        yield from [clip] if isinstance(clip, InputError) else self._tasks_of(clip, entry[1])
                    except InputError as failure:
                        yield failure

    def _tasks_of(self, clip: Clip, scores: Matrix | None) -> Iterator[_Task]:
        keys = tuple(dict.fromkeys(key for name in clip.names for key in self._metadata.keys_named(name)))
        self._n_clips += 1
        self._undescribed += [clip.id] * (not keys)
        new_words = self._new_words_of(keys)
        for utterance, signal in self._cuts(clip, scores):
            if utterance.id != clip.id and utterance.id in self._ids:
                cause = f"would have a piece {utterance.id}, another's id. Rename one."
                raise InputError(str(clip.source.path), cause)
            yield _Task(utterance, signal, new_words)

    def _cuts(self, clip: Clip, scores: Matrix | None) -> Iterator[Cut]:
        source, cutter = clip.source, self._cutter
        if source.is_sound:
            return cutter.partitioned_if_long(clip) if self._options.partition else cutter.at_pauses(clip)
        if scores is None:
            scores = read_matrix(source.entry or "", source.path, source.name or "")
        assert self.recogniser.ctc
        return cut_matrix(clip, scores, self.recogniser.ctc.frame_shift, self.recogniser.ctc.tokens.blank)

    def _new_words(self, keys: tuple[str, ...]) -> _NewWords:
        texts = self._metadata.texts(*keys)
        additions, joined, left_out = self.recogniser.engine.additions(texts)
        if left_out:
            _LOG.warning(
                "new words left out, as the recogniser cannot say them: %s", ", ".join(left_out[:10])
            )
        return _NewWords(additions, joined, fingerprint(texts))

    def _hear(self, task: _Task | InputError) -> Heard | InputError:
        if isinstance(task, InputError):
            return task
        utterance, signal, (additions, joined, searched_for) = task
        duration, acoustic = round(utterance.end - utterance.start, 3), self.recogniser.acoustic
        header = Header(utterance.id, str(utterance.clip.source.path), 0, 0, duration=duration)
        try:
            if is_silent(signal) if signal.ndim == 1 else not signal.size:
                return Heard(utterance, as_slf(None, header), joined, None)
            signal = acoustic(signal) if acoustic else signal
            batch = self.recogniser.engine.lattice(signal, additions, header)
            lattice = as_slf(batch, header.changed(searched_for=searched_for))
            return Heard(utterance, lattice, joined, signal if signal.ndim == 2 else None)
        except InputError as failure:
            return failure
        except OverBudgetError:
            return header.failure("has a lattice too large to score. Is it speech?")

    def _warn_if_undescribed(self) -> None:
        if self._metadata.recordings and (lacking := self._undescribed):
            hint = " If the files are utterances of its recordings, give --data." * (
                len(lacking) == self._n_clips
            )
            counts = f"{len(lacking)} of the {self._n_clips} files or segments"
            _LOG.warning(
                "%s: says nothing of %s, such as %s.%s", self._options.metadata, counts, lacking[0], hint
            )
