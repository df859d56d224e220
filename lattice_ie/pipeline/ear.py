"""One utterance's sound to its lattice, here or on a worker."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lattice_ie.audio.clips import Source
from lattice_ie.audio.engine import Joined, Signal, as_slf
from lattice_ie.audio.sound import is_silent
from lattice_ie.errors import InputError, OverBudgetError
from lattice_ie.formats.matrices import Matrix
from lattice_ie.lattice.batch import Header
from lattice_ie.pipeline.recognisers import DecodeOptions, Recogniser
from lattice_ie.vocabulary.metadata import Metadata, fingerprint, read_metadata

_LOG = logging.getLogger("lattice_ie")


class Question(NamedTuple):
    id: str
    source: str
    duration: float
    keys: tuple[str, ...]
    """Of its rows in the metadata."""
    signal: Signal

    def described(self) -> bytes:
        return repr(self[:-1]).encode(errors="backslashreplace") + self.signal.tobytes()


class Answer(msgspec.Struct):
    lattice: bytes
    """As SLF."""
    has_words: bool = False
    scores: bytes = b""
    n_tokens: int = 0

    @property
    def matrix(self) -> Matrix | None:
        return np.frombuffer(self.scores, np.float32).reshape(-1, self.n_tokens) if self.scores else None


class NewWords(NamedTuple):
    additions: Any
    joined: list[Joined]
    fingerprint: str | None


class Ear:
    """Threads may share one."""

    def __init__(
        self, sources: Sequence[Source], options: DecodeOptions, jobs: int, keeps_scores: bool
    ) -> None:
        self.metadata = Metadata() if options.metadata is None else read_metadata(options.metadata)
        self.recogniser, self._keeps_scores = Recogniser(sources, options, jobs), keeps_scores
        self.new_words_of = lru_cache(maxsize=16 + 2 * jobs)(self._new_words)

    def __call__(self, question: Question) -> Answer | InputError:
        name, source, duration, keys, signal = question
        header, acoustic = Header(name, source, 0, 0, duration=duration), self.recogniser.acoustic
        additions, _, searched_for = self.new_words_of(keys)
        try:
            if is_silent(signal) if signal.ndim == 1 else not signal.size:
                return Answer(as_slf(None, header))
            signal = acoustic(signal) if acoustic else signal
            batch = self.recogniser.engine.lattice(signal, additions, header)
        except InputError as failure:
            return failure
        except OverBudgetError:
            return header.failure("has a lattice too large to score. Is it speech?")
        has_words = batch is not None and bool(batch.vocabulary.key_of_word[batch.arcs.word].any())
        answer = Answer(as_slf(batch, header.changed(searched_for=searched_for)), has_words)
        if self._keeps_scores:
            answer.scores, answer.n_tokens = signal.astype(np.float32).tobytes(), signal.shape[1]
        return answer

    def close(self) -> None:
        self.recogniser.close()

    def _new_words(self, keys: tuple[str, ...]) -> NewWords:
        texts = self.metadata.texts(*keys)
        additions, joined, left_out = self.recogniser.engine.additions(texts)
        if left_out:
            _LOG.warning(
                "new words left out, as the recogniser cannot say them: %s", ", ".join(left_out[:10])
            )
        return NewWords(additions, joined, fingerprint(texts))
