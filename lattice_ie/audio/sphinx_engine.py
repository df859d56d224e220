"""PocketSphinx as a recogniser whose lattices have full language-model scores."""

import multiprocessing
import os
import signal as signals
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import NamedTuple

from lattice_ie.audio.engine import Joined, Signal, from_slf, lasting
from lattice_ie.audio.open_vocabulary import class_members, relevance
from lattice_ie.audio.sphinx import AddedWord, Recognition, recognise
from lattice_ie.audio.sphinx_lm import CLASS_PROBABILITIES, bundled_model
from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.context import Context
from lattice_ie.formats.options import ReadOptions
from lattice_ie.lattice.batch import Header, LatticeBatch
from lattice_ie.lattice.prune import prune_by_beam
from lattice_ie.lm.classes import Members
from lattice_ie.lm.rescoring import Blend, Rescorer
from lattice_ie.vocabulary.new_words import find_words
from lattice_ie.vocabulary.pronouncer import english_pronouncer

# The decoder's own last pass has 9.5 and 0.07, and inserts too many words.
_LM_WEIGHT = 11.0
_WORD_COST = 1.5
_BEAM = 10.0
_DENSITY = 150
# The search drops a word whose pronunciation is a little off, unless it has many and thinks the word
# likely. All the new words share these allowances, so that a long list does not crowd out the old words.
_ALL_PRONUNCIATIONS, _FEWEST_PRONUNCIATIONS, _MOST_PRONUNCIATIONS = 3000, 2, 24
_ALL_SEARCH_PROBABILITY, _MOST_SEARCH_PROBABILITY = 0.2, 0.02


class Additions(NamedTuple):
    words: list[AddedWord]
    members: Members


def _start_worker(ends_on_interrupt: bool) -> None:
    """After a kill of its parent, a worker would otherwise wait for ever."""
    signals.signal(signals.SIGINT, signals.SIG_DFL if ends_on_interrupt else signals.SIG_IGN)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


class SphinxEngine:
    """PocketSphinx holds the interpreter lock, so with several jobs threads hand their audio to processes."""

    def __init__(self, jobs: int = 1) -> None:
        self._model, self._pool = bundled_model(), None
        if jobs > 1:
            # Where Ctrl-C ends this process, it ends them at once and with no traceback.
            handler = signals.getsignal(signals.SIGINT)
            is_ours = getattr(handler, "__module__", None) == "lattice_ie.cli.main"
            is_fatal = is_ours or handler is signals.default_int_handler
            starter = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(jobs, starter, _start_worker, (is_fatal,))

    def additions(self, texts: Sequence[str]) -> tuple[Additions, list[Joined], list[str]]:
        """The words of the texts that the bundled model lacks."""
        found = find_words(texts, lambda word: self._model.token_of(word) is not None) if texts else []
        if not found:
            return Additions([], {}), [], []
        n_best = min(max(_ALL_PRONUNCIATIONS // len(found), _FEWEST_PRONUNCIATIONS), _MOST_PRONUNCIATIONS)
        guesses = english_pronouncer().pronounce([new.written for new in found], n_best)
        sounds = {new.word: [phones for phones, _ in each] for new, each in zip(found, guesses, strict=True)}
        members = class_members([new for new in found if sounds[new.word]], len(found))
        joined = [
            Joined(word, token, CLASS_PROBABILITIES[token] * share, sounds[word])
            for word, (token, share) in members.items()
        ]
        least = min(_ALL_SEARCH_PROBABILITY * relevance(len(found)) / len(found), _MOST_SEARCH_PROBABILITY)
        added = [AddedWord(each.word, max(each.probability, least), each.pronunciations) for each in joined]
        return Additions(added, members), joined, [word for word in sounds if word not in members]

    def lattice(self, signal: Signal, additions: Additions, header: Header) -> LatticeBatch | None:
        if (recognition := self._recognise(signal.tobytes(), additions.words)) is None:
            return None
        # The decoder notes when each word begins, so the last has no end.
        batch = lasting(from_slf(recognition.lattice, header.source, Context(ReadOptions(), ())), header)
        batch.headers[0].scale_with_lm = 1 / _LM_WEIGHT
        model, blend = self._model.with_members(additions.members), Blend(word_cost=_WORD_COST)
        return prune_by_beam(Rescorer(model, batch.vocabulary, blend=blend)(batch), _BEAM, _DENSITY)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _recognise(self, audio: bytes, added: list[AddedWord]) -> Recognition | None:
        try:
            return (
                self._pool.submit(recognise, audio, added).result() if self._pool else recognise(audio, added)
            )
        except BrokenExecutor:
            raise LatticeIEError(
                "A decoding process died, perhaps for want of memory. Try fewer --jobs."
            ) from None
