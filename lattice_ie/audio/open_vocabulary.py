"""How probable a recording's new words are within their classes."""

from collections.abc import Sequence

from lattice_ie.lm.classes import Members
from lattice_ie.vocabulary.model_edits import joined_members
from lattice_ie.vocabulary.new_words import NewWord

_SHORT_LIST, _LEAST_RELEVANCE = 250, 0.25


def relevance(n_listed: int) -> float:
    """A long list is seldom about one recording, so it leaves more of each class to unknown words."""
    return min(max(_SHORT_LIST / n_listed, _LEAST_RELEVANCE), 1.0)


def class_members(words: Sequence[NewWord], n_listed: int) -> Members:
    members = joined_members({}, {new.word: (new.word_class, new.count) for new in words})
    return {word: (token, share * relevance(n_listed)) for word, (token, share) in members.items()}
