"""Words as phones, for finding what the recogniser spelt as other words. Outside English, letters serve."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from lattice_ie.text.spoken import is_english
from lattice_ie.text.written import without_accents
from lattice_ie.vocabulary.pronouncer import english_pronouncer
from lattice_ie.vocabulary.recovery.model import built_in_model
from lattice_ie.vocabulary.recovery.sounds import Confusion, Sounds

# Indexes store these numbers. Phones in one group are often heard for each other.
_GROUPS = """AA AO AH AW OW OY, AE EH ER EY AY, IH IY Y, UH UW W,
    B P, D T, G K, CH JH SH ZH, F V, DH TH, S Z, M N NG, L, R, HH"""
PHONES = _GROUPS.replace(",", "").split()
_GROUP_OF = np.array([at for at, group in enumerate(_GROUPS.split(",")) for _ in group.split()], np.uint8)
_LETTERS, _GRAM, _LONGEST = 32, 4, 40
_SAME, _OTHER, _GAP = 2.5, -2.5, -3.0


class Phonetics:
    """For one thread at a time."""

    def __init__(self, language: str) -> None:
        self._is_english, self._known = is_english(language), dict[str, bytes]()

    def phones(self, tokens: Iterable[str]) -> list[bytes]:
        tokens = list(tokens)
        if new := [token for token in dict.fromkeys(tokens) if token not in self._known]:
            self._known.update(zip(new, self._pronounced([each[:_LONGEST] for each in new]), strict=True))
        return [self._known[token] for token in tokens]

    def is_in_lexicon(self, token: str) -> bool:
        return self._is_english and english_pronouncer().knows(token)

    def grams(self, phones: bytes) -> list[str]:
        """The key of each run of a few phones, taken by their groups."""
        numbers = np.frombuffer(phones, np.uint8)
        spelt = ((_GROUP_OF[numbers] if self._is_english else numbers) + ord("@")).tobytes().decode()
        return ["~" + spelt[at : at + _GRAM] for at in range(len(spelt) - _GRAM + 1)]

    def perfect_score(self, phones: bytes) -> float:
        """Of a match in which each phone is heard as itself."""
        said = np.frombuffer(phones, np.uint8)
        return float(self.confusion.substitution[said, said].sum())

    @cached_property
    def confusion(self) -> Confusion:
        if not self._is_english:
            return Confusion(np.where(np.eye(_LETTERS), _SAME, _OTHER), *np.full((2, _LETTERS), _GAP))
        model = built_in_model()
        learnt, order = Sounds(english_pronouncer(), model).confusion, list(map(model.phones.index, PHONES))
        return Confusion(
            learnt.substitution[np.ix_(order, order)], learnt.deletion[order], learnt.insertion[order]
        )

    def _pronounced(self, tokens: list[str]) -> list[bytes]:
        if not self._is_english:
            return [
                bytes(ord(each) % _LETTERS for each in without_accents(token) if each.isalpha())
                for token in tokens
            ]
        said = english_pronouncer().pronounce(tokens, 1)
        return [bytes(map(PHONES.index, each[0][0])) if each else b"" for each in said]
