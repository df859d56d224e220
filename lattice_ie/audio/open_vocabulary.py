"""A recording's new words, as the decoder and the language model each take them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lattice_ie.audio.sphinx import AddedWord
from lattice_ie.audio.sphinx_lm import CLASS_PROBABILITIES, bundled_model
from lattice_ie.lm.classes import Members
from lattice_ie.vocabulary.new_words import NewWord, find_words
from lattice_ie.vocabulary.pronouncer import english_pronouncer

_PRONUNCIATIONS = 4
_SEARCH_BONUS = 1.0
"""The search prunes a word whose probability it overrates less; the lattice is scored without this."""


class Additions(NamedTuple):
    words: list[AddedWord]
    members: Members
    unpronounced: list[str]


def additions_for(texts: Sequence[str]) -> Additions:
    """The words of the texts that the bundled model lacks."""
    found = find_words(texts, lambda word: bundled_model().token_of(word) is not None) if texts else []
    if not found:
        return Additions([], {}, [])
    words = [new.word for new in found]
    sounds = dict(zip(words, english_pronouncer().pronounce(words, _PRONUNCIATIONS), strict=True))
    members = _members([new for new in found if sounds[new.word]])
    added = [
        AddedWord(
            word, CLASS_PROBABILITIES[token] * share * _SEARCH_BONUS, [each for each, _ in sounds[word]]
        )
        for word, (token, share) in members.items()
    ]
    return Additions(added, members, [word for word in words if word not in members])


def _members(found: list[NewWord]) -> Members:
    totals: Counter[str] = Counter()
    for new in found:
        totals[new.word_class] += new.count
    return {new.word: (new.word_class, new.count / totals[new.word_class]) for new in found}
