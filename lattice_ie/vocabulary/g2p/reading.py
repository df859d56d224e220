"""Reading a written word aloud: by the lexicon, by its parts, letter by letter, or by the model."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

from lattice_ie.text.spoken import spoken_words
from lattice_ie.text.written import without_accents
from lattice_ie.vocabulary.g2p.entries import folded, look_up, with_plain_marks
from lattice_ie.vocabulary.g2p.model import MAX_LENGTH, Scored
from lattice_ie.vocabulary.g2p.respelling import respelled
from lattice_ie.vocabulary.g2p.storage import Learnt
from lattice_ie.vocabulary.lexicon import WORD_START, Phones

_WEIGHED = 5
"""Probabilities are shares among at least this many of the model's best."""
_DOUBT = 0.05
"""The share of the other readings, where one kind is all but certain."""
_ENGLISH_SIGNS = ("the", "and", "with")
_INITIALS = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]?")
_BREAK = re.compile(r"[\s_/.,:-]+")
_NUMBER_OR_SIGN = re.compile(r"(\d+(?:[.,]\d+)*(?:(?:st|nd|rd|th|s)\b)?|[&+@%])")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_NAME_PREFIX = re.compile(r"(Mac|Mc|Fitz|De|Del|Di|Du|La|Le|Van)[A-Z]")
_NO_VOWELS = re.compile(r"[b-df-hj-np-tv-xz]{2,6}")
_ACRONYM_LOG_PROB = {2: -6.0, 3: -12.0, 4: -18.5, 5: -25.0, 6: -32.0}
"""By length: capitals that the model finds less probable than this are more likely letters than a word."""


class Reader:
    """For one thread. Its methods give probabilities, and nothing for what they cannot read."""

    def __init__(self, learnt: Learnt, n: int) -> None:
        self._learnt, self._n, self._width = learnt, n, max(n, _WEIGHED)
        self._decode = learnt.model.decoder(self._width)
        self._has_pieces = WORD_START in learnt.model.letters
        self._is_english = all(map(self._entries, _ENGLISH_SIGNS))

    def read(self, word: str) -> Scored:
        word = with_plain_marks(word).strip()
        if len(word) > 2 * MAX_LENGTH:
            return []
        own = self._entries(word)
        if len(own) >= self._n or (own and self._has_pieces):
            return _even(own)[: self._n]
        guesses = [each for each in self._unlisted(word) if each[0] not in own]
        return _mixed(_even(own), guesses, _DOUBT / max(len(own), 1))[: self._n]

    def _entries(self, word: str) -> list[Phones]:
        key = folded(word)
        found = look_up(self._learnt.entries, key) or look_up(self._learnt.borrowed, key)
        if found or self._learnt.model.letters >= set(key) or without_accents(key) == key:
            return found
        return self._entries(without_accents(key))

    def _part(self, word: str) -> Scored:
        if len(word) == 1 and word.isupper() and (name := self._spelled_out(word)):
            return name
        return _even(self._entries(word)) or self._unlisted(word)

    def _unlisted(self, word: str) -> Scored:
        if self._has_pieces:
            return self._joined(_shares(self._sounded(WORD_START + part)) for part in word.split())
        if word[-2:].lower() == "'s" and (found := self._possessive(self._part(word[:-2]))):
            return found
        if word.strip("'\"") != word and (found := _even(self._entries(word.strip("'\"")))):
            return found
        if _INITIALS.fullmatch(word) and (found := self._spelled_out(word.replace(".", ""))):
            return found
        parts = self._parts(word)
        return self._whole(word) if parts == [word] else self._joined(map(self._part, parts))

    def _parts(self, word: str) -> list[str]:
        if self._is_english and len(pieces := _NUMBER_OR_SIGN.split(word)) > 1:
            pieces[1::2] = (" ".join(spoken_words(piece)) for piece in pieces[1::2])
            word = " ".join(pieces)
        parts = [part for part in _BREAK.split(word) if part]
        return _HUMP.split(word) if parts == [word] and not _NAME_PREFIX.match(word) else parts

    def _whole(self, word: str) -> Scored:
        sounded = self._sounded(word)
        if _NO_VOWELS.fullmatch(word.lower()) and self._is_english:
            is_plural = word[:-1].isupper() and word[-1] == "s"
            letters = self._possessive(self._spelled_out(word[:-1])) if is_plural else []
            return _mixed(letters or self._spelled_out(word), _shares(sounded), _DOUBT)
        if word.isupper() and word.isalpha() and len(word) in _ACRONYM_LOG_PROB and sounded:
            odds = math.exp(min(_ACRONYM_LOG_PROB[len(word)] - sounded[0][1], 3) / 2)
            return _mixed(_shares(sounded), self._spelled_out(word), odds / (1 + odds))
        if len(word) > 2 and word[:-1].isupper() and word[-1] == "s":
            return self._possessive(self._part(word[:-1])) or _shares(sounded)
        return _shares(sounded)

    def _sounded(self, word: str) -> Scored:
        """With the model's own log probabilities."""
        spelling = respelled(
            folded(word), self._learnt.model.letters, self._is_english and not self._has_pieces
        )
        return self._decode(spelling) if spelling and spelling.strip("'" + WORD_START) else []

    def _spelled_out(self, letters: str) -> Scored:
        # A lexicon lists a letter's name with a dot, or after the word that is spelled the same.
        names = (self._entries(letter + ".")[:1] or self._entries(letter)[-1:] for letter in letters)
        return self._joined(map(_even, names))

    def _possessive(self, stems: Scored) -> Scored:
        endings = self._learnt.possessives
        if not stems or stems[0][0][-1] not in endings:
            return []
        return [(stem + endings[stem[-1]], share) for stem, share in stems if stem[-1] in endings]

    def _joined(self, parts: Iterable[Scored]) -> Scored:
        joined: Scored = [((), 1.0)]
        for part in parts:
            joined = _ranked((head + tail, p * q) for head, p in joined for tail, q in part)[: self._width]
        return [each for each in joined if each[0]]


def _even(pronunciations: list[Phones]) -> Scored:
    return [(phones, 1 / len(pronunciations)) for phones in pronunciations]


def _shares(log_probs: Scored) -> Scored:
    weights = [(phones, math.exp(log_prob - log_probs[0][1])) for phones, log_prob in log_probs]
    total = sum(weight for _, weight in weights)
    return [(phones, weight / total) for phones, weight in weights]


def _mixed(first: Scored, second: Scored, share_of_second: float) -> Scored:
    if not (first and second):
        return first or second
    weighted = ((first, 1 - share_of_second), (second, share_of_second))
    return _ranked((phones, p * share) for each, share in weighted for phones, p in each)


def _ranked(readings: Iterable[tuple[Phones, float]]) -> Scored:
    totals: dict[Phones, float] = defaultdict(float)
    for phones, probability in readings:
        totals[phones] += probability
    return sorted(totals.items(), key=lambda each: -each[1])
