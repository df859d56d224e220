"""A recording's new words, as the decoder and the language model each take them."""

from collections.abc import Sequence
from typing import NamedTuple

from lattice_ie.audio.sphinx import AddedWord
from lattice_ie.audio.sphinx_lm import CLASS_PROBABILITIES, bundled_model
from lattice_ie.lm.classes import Members
from lattice_ie.vocabulary.model_edits import joined_members
from lattice_ie.vocabulary.new_words import find_words
from lattice_ie.vocabulary.pronouncer import english_pronouncer

# The search drops a word whose pronunciation is a little off, unless it has many and thinks the word
# likely. All the new words share these allowances, so that a long list does not crowd out the old words.
_ALL_PRONUNCIATIONS, _FEWEST_PRONUNCIATIONS, _MOST_PRONUNCIATIONS = 3000, 2, 24
_ALL_SEARCH_PROBABILITY, _MOST_SEARCH_PROBABILITY = 0.2, 0.02
# A long list is seldom about one recording, so it leaves more of each class to the words that stay unknown.
_SHORT_LIST, _LEAST_RELEVANCE = 250, 0.25


class Additions(NamedTuple):
    words: list[AddedWord]
    members: Members
    unpronounced: list[str]


def additions_for(texts: Sequence[str]) -> Additions:
    """The words of the texts that the bundled model lacks."""
    found = find_words(texts, lambda word: bundled_model().token_of(word) is not None) if texts else []
    if not found:
        return Additions([], {}, [])
    n_best = min(max(_ALL_PRONUNCIATIONS // len(found), _FEWEST_PRONUNCIATIONS), _MOST_PRONUNCIATIONS)
    guesses = english_pronouncer().pronounce([new.written for new in found], n_best)
    sounds = {new.word: [phones for phones, _ in each] for new, each in zip(found, guesses, strict=True)}
    members = joined_members({}, {new.word: (new.word_class, new.count) for new in found if sounds[new.word]})
    relevance = min(max(_SHORT_LIST / len(found), _LEAST_RELEVANCE), 1.0)
    members = {word: (token, share * relevance) for word, (token, share) in members.items()}
    least = min(_ALL_SEARCH_PROBABILITY * relevance / len(found), _MOST_SEARCH_PROBABILITY)
    added = [
        AddedWord(word, max(CLASS_PROBABILITIES[token] * share, least), sounds[word])
        for word, (token, share) in members.items()
    ]
    return Additions(added, members, [word for word in sounds if word not in members])
