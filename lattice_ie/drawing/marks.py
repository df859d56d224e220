"""The entities in a picture, and which words they are made of."""

from typing import NamedTuple

from lattice_ie.drawing.words import Word
from lattice_ie.text.keys import spoken_keys

_MAX_MARKS = 1000


class Mark(NamedTuple):
    type: str
    text: str
    value: str
    start: float
    """On the clock of the words."""
    end: float
    posterior: float
    accepted: bool

    def holds(self, word: Word) -> bool:
        return _is_during(word, self) and _keys(word.text) in _keys(self.text)

    def lies_on(self, path: list[Word]) -> bool:
        nearby = (word.text for word in path if word.start <= self.end and self.start <= word.end)
        return _keys(self.text) in _keys(" ".join(nearby))


def worth_showing(marks: list[Mark], min_posterior: float) -> list[Mark]:
    """The accepted ones first, then by posterior. A part or second reading of a better one is left out."""
    likely = (mark for mark in marks if mark.posterior >= min_posterior)
    ranked = sorted(likely, key=lambda mark: (not mark.accepted, -round(mark.posterior, 2), -len(mark.text)))
    shown: list[Mark] = []
    for mark in ranked[:_MAX_MARKS]:
        if not any(_is_during(mark, better) and _keys(mark.text) in _keys(better.text) for better in shown):
            shown.append(mark)
    return shown


def _is_during(inner: Word | Mark, outer: Mark) -> bool:
    return outer.start <= (inner.start + inner.end) / 2 <= outer.end


def _keys(text: str) -> str:
    """With spaces around, so that `in` finds whole words only."""
    return f" {' '.join(spoken_keys(text.split()))} "
