"""A CTC model's output, a class LM and perhaps a lexicon, as a recogniser."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lattice_ie.audio.ctc.lattices import lattice_of
from lattice_ie.audio.ctc.search import Weights, search
from lattice_ie.audio.ctc.tokens import Tokens
from lattice_ie.audio.ctc.words import Entry, Wordbook, Words
from lattice_ie.audio.engine import Joined, Signal
from lattice_ie.audio.open_vocabulary import class_members
from lattice_ie.files import PathLike
from lattice_ie.lattice.batch import Header, LatticeBatch
from lattice_ie.lattice.prune import prune_by_beam
from lattice_ie.lm.model import LanguageModel
from lattice_ie.text.spoken import is_english
from lattice_ie.vocabulary.lexicon import Phones, read_lexicon
from lattice_ie.vocabulary.metadata import Metadata
from lattice_ie.vocabulary.new_words import NewWord, find_words
from lattice_ie.vocabulary.pronouncer import english_pronouncer, pronouncer_for
from lattice_ie.vocabulary.recovery.recoverer import Recoverer
from lattice_ie.vocabulary.spelling import speller_of

_WEIGHTS = Weights(lm=0.7, word_cost=1.0, beam=15.0)
_LATTICE_BEAM = 15.0
_POSTERIOR_SCALE = 0.35  # A CTC model is much too sure of its errors.
_DENSITY = 150
_WIDER = (1, 2, 4)
_PRONUNCIATIONS = 4


class Additions(NamedTuple):
    words: Words
    recoverer: Recoverer | None
    """A model of letters writes a strange name as it sounds, often too far from its spelling for the
    search."""


class CtcEngine:
    def __init__(
        self,
        tokens: Sequence[str],
        source: str,
        frame_shift: float,
        model: LanguageModel,
        lexicon: PathLike | None,
        language: str,
        weights: Mapping[str, float],
    ) -> None:
        """`source` names the tokens in messages, and `weights` replace those of `Weights`."""
        self._weights = _WEIGHTS._replace(**weights)
        listed = None if lexicon is None else read_lexicon(lexicon)
        are_phones = listed is not None and listed.style != "pieces" and speller_of(listed) is None
        self.tokens, self.frame_shift = Tokens(tokens, source, are_phones), frame_shift
        self._model, self._lexicon, self._language = model, lexicon, language
        self._wordbook = Wordbook(self.tokens, model, listed)

    def additions(self, texts: Sequence[str]) -> tuple[Additions, list[Joined], list[str]]:
        """The texts' unknown words, and their names even if known: the LM thinks most names too rare."""
        book, found = self._wordbook, self._wanted(texts)
        sounds = self._sounds(found)
        members = class_members([each for each in found if sounds[each.word]], len(found))
        entries, joined = list[Entry](), list[Joined]()
        for word, (kind, share) in members.items():
            entries += [book.member(word, spelling, kind, share) for spelling in sounds[word].values()]
            joined.append(Joined(word, kind, book.probability(entries[-1]), list(sounds[word])))
        recoverer = None
        if found and is_english(self._language) and not self.tokens.are_phones:
            recoverer = Recoverer(Metadata(list(texts)), pronouncer=english_pronouncer())
        additions = Additions(book.with_entries(book.words, entries), recoverer)
        return additions, joined, [word for word in sounds if not sounds[word]]

    def lattice(self, signal: Signal, additions: Additions, header: Header) -> LatticeBatch | None:
        if signal.shape[1] != len(self.tokens.names):
            raise header.failure(
                f"has {signal.shape[1]} columns, but there are {len(self.tokens.names)} tokens."
            )
        if not np.isfinite(signal.max(axis=1)).all():
            raise header.failure("has scores that are not numbers.")
        if signal.min() >= 0 and np.allclose(signal.sum(axis=1), 1, atol=0.05):
            raise header.failure("holds probabilities. Give their logarithms, or logits.")
        log_probs, book = self.tokens.normalised(signal), self._wordbook
        words = book.with_entries(additions.words, book.spelled_entries(self.tokens.greedy_words(log_probs)))
        header = header.changed(
            acoustic_scale=1 / self._weights.lm, frame_shift=self.frame_shift, timing="exact"
        )
        for factor in _WIDER:
            weights = self._weights._replace(beam=self._weights.beam * factor)
            found = search(log_probs, self.tokens, words.trie, self._model, weights)
            if batch := lattice_of(found, words.word_of, weights, _LATTICE_BEAM * weights.lm, header):
                batch = prune_by_beam(batch, _LATTICE_BEAM, _DENSITY)
                batch = additions.recoverer(batch) if additions.recoverer else batch
                return _less_sure(batch)
        raise header.failure("fits no row of the lexicon's words. Are the lexicon and tokens this model's?")

    def close(self) -> None:
        pass

    def _wanted(self, texts: Sequence[str]) -> list[NewWord]:
        if not texts:
            return []
        unknown = find_words(texts, self._wordbook.has, self._language)
        names = [each for each in find_words(texts, None, self._language) if each.is_name]
        return list({each.word: each for each in (*unknown, *names)}.values())

    def _sounds(self, found: list[NewWord]) -> dict[str, dict[Phones, str]]:
        """For each word, its pronunciations with their spellings in the trie."""
        if not (self.tokens.are_phones and self._lexicon and found):
            spelled = {each.word: self._wordbook.spelling(each.word) for each in found}
            return {
                word: {tuple(each): each} if self._wordbook.can_say(each) else {}
                for word, each in spelled.items()
            }
        guesses = pronouncer_for(self._lexicon).pronounce([each.written for each in found], _PRONUNCIATIONS)
        return {
            new.word: {phones: self.tokens.spelling(phones) for phones, _ in each}
            for new, each in zip(found, guesses, strict=True)
        }


def _less_sure(batch: LatticeBatch) -> LatticeBatch:
    (header,) = batch.headers
    header.posterior_scale = _POSTERIOR_SCALE
    header.lm_scale *= _POSTERIOR_SCALE
    header.acoustic_scale *= _POSTERIOR_SCALE
    return batch
