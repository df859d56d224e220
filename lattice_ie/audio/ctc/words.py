"""The search's vocabulary: the LM's words, a recording's new ones, and those that an utterance spells."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lattice_ie.audio.ctc.tokens import Tokens
from lattice_ie.audio.ctc.trie import ENTRY, Trie, empty_trie
from lattice_ie.audio.sphinx_lm import CLASS_PROBABILITIES
from lattice_ie.errors import LatticeIEError
from lattice_ie.lm.automaton import LN_10
from lattice_ie.lm.model import NO_ID, LanguageModel
from lattice_ie.lm.ngrams import NEVER, UNKNOWN
from lattice_ie.text.keys import is_filler
from lattice_ie.text.written import without_accents
from lattice_ie.vocabulary.lexicon import Lexicon
from lattice_ie.vocabulary.model_edits import class_tokens

_LOG_UNKNOWN, _LOG_LETTER = -14.0, -1.0
"""A word that only the greedy path spells has this log probability, and this more for each letter."""


class Entry(NamedTuple):
    word: str
    spelling: str
    token: int
    """In the LM. With none, the word is a unigram whose probability is its share."""
    log_share: float


class Words(NamedTuple):
    trie: Trie
    known: list[str]
    """The word of each of the first entries. It is long, and so is never copied."""
    added: list[str]

    def word_of(self, entry: int) -> str:
        return self.known[entry] if entry < len(self.known) else self.added[entry - len(self.known)]


class Wordbook:
    def __init__(self, tokens: Tokens, model: LanguageModel, lexicon: Lexicon | None) -> None:
        self._tokens, self._model, self._lexicon = tokens, model, lexicon
        self._letters = frozenset("".join(tokens.texts))
        self._unigrams = np.append(model.automaton.unigrams["log_prob"] * LN_10, 0.0)
        self._unknown = model.word_ids.get(class_tokens(model, [UNKNOWN])[UNKNOWN] or "", NO_ID)
        words, spellings, ids, shares = self._known() if lexicon is None else self._listed(lexicon)
        if not any(map(self.can_say, spellings)):
            raise LatticeIEError(
                "The tokens spell none of the language model's words. Check --lm and --lexicon."
            )
        self._spellings = frozenset(spellings)
        self.words = Words(self._extended(empty_trie(), spellings, ids, shares), words, [])
        self._is_upper = sum(map(str.isupper, words[:1000])) > sum(map(str.islower, words[:1000]))

    def spelling(self, word: str) -> str:
        """In the model's letters. The dot of an initial is not said, and a model may lack accents."""
        lower = word.lower()
        if self._letters.issuperset(lower):
            return lower
        return without_accents(lower.replace(".", "") if lower.count(".") == 1 else lower)

    def can_say(self, spelling: str) -> bool:
        return bool(spelling) and self._letters.issuperset(spelling)

    def has(self, word: str) -> bool:
        if self._tokens.are_phones and self._lexicon:
            return self._in_case(word) in self._lexicon.pronunciations and bool(self._model.token_of(word))
        return self.spelling(word) in self._spellings

    def member(self, word: str, spelling: str, kind: str, share: float) -> Entry:
        """Where the LM lacks the class, the word is as probable as if it had it."""
        token = self._model.word_ids.get(kind)
        if token is not None and kind != UNKNOWN:
            return Entry(self._in_case(word), spelling, token, math.log(share))
        return self._as_unknown(word, spelling, math.log(CLASS_PROBABILITIES[kind] * share))

    def probability(self, entry: Entry) -> float:
        """As a unigram."""
        return math.exp(self._unigrams[entry.token] + entry.log_share)

    def with_entries(self, words: Words, entries: Sequence[Entry]) -> Words:
        if not entries:
            return words
        added, spellings, ids, shares = zip(*entries, strict=True)
        return Words(self._extended(words.trie, spellings, ids, shares), words.known, [*words.added, *added])

    def spelled_entries(self, spelled: Iterable[str]) -> list[Entry]:
        """For those of the greedy path's words that the LM lacks."""
        unknown = (word for word in dict.fromkeys(spelled) if word not in self._spellings)
        return [
            self._as_unknown(word, word, _LOG_UNKNOWN + _LOG_LETTER * len(word))
            for word in (() if self._tokens.are_phones else unknown)
        ]

    def _as_unknown(self, word: str, spelling: str, log_prob: float) -> Entry:
        """With that probability as a unigram, and the contexts of `<unk>` if the LM has learnt any."""
        return Entry(self._in_case(word), spelling, self._unknown, log_prob - self._unigrams[self._unknown])

    def _in_case(self, word: str) -> str:
        return word.upper() if self._is_upper else word

    def _known(self) -> tuple[list[str], list[str], list[int], list[float]]:
        model = self._model
        is_said = (model.automaton.unigrams["log_prob"] > NEVER).tolist()
        ids = [
            at
            for at, word in enumerate(model.words)
            if is_said[at] and (word.isalpha() or not is_filler(word))
        ]
        words = [*map(model.words.__getitem__, ids), *model.members]
        shares = [0.0] * len(ids) + [math.log(share) for _, share in model.members.values()]
        ids += [model.word_ids[token] for token, _ in model.members.values()]
        return words, list(map(self.spelling, words)), ids, shares

    def _listed(self, lexicon: Lexicon) -> tuple[list[str], list[str], list[int], list[float]]:
        rows = [
            (word, spelling, *found)
            for word, variants in lexicon.pronunciations.items()
            if not is_filler(word) and (found := self._model.token_of(word))
            for spelling in dict.fromkeys(map(self._tokens.spelling, variants))
        ]
        words, spellings, ids, shares = map(list, zip(*rows, strict=True)) if rows else ([], [], [], [])
        return words, spellings, ids, shares

    def _extended(
        self, trie: Trie, spellings: Sequence[str], ids: Sequence[int], shares: Sequence[float]
    ) -> Trie:
        entries = np.zeros(len(ids), ENTRY)
        entries["token"], entries["log_share"] = ids, shares
        return trie.extended(spellings, entries, self._unigrams[entries["token"]] + entries["log_share"])
