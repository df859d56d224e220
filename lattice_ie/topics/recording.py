"""A recording as a row of passages, each with what was counted in it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.formats.stories import StorySpan
from lattice_ie.jit import Floats, Ints
from lattice_ie.lattice.batch import Header
from lattice_ie.topics.passages import Passage
from lattice_ie.topics.terms import Bag, Terms, joined

_LEAD_WORDS = 20


@dataclass(slots=True)
class Part:
    utterance: str
    passage: Passage
    bag: Bag
    words: Ints
    """The readings of its arcs that are not faint."""
    entities: list[Any] = field(default_factory=list)
    matched: dict[str, float] = field(default_factory=dict)
    """The posteriors of a topic grammar's topics."""
    concepts: tuple[Ints, Floats] | None = None
    """Those of a thesaurus, and their counts."""
    timed_words: Any = None
    """For an index."""


def with_lead(parts: Sequence[Part]) -> Bag:
    """News says first what it is about, so a story's opening counts up to twice."""
    whole, words_before = (
        joined(each.bag for each in parts),
        accumulate((each.passage.n_words for each in parts), initial=0),
    )
    weights = [1 + math.exp(-before / _LEAD_WORDS) for before in islice(words_before, len(parts))]
    return whole._replace(
        expected=whole.expected * np.repeat(weights, [len(each.bag.term) for each in parts])
    )


class Stretch(NamedTuple):
    """A story or a window."""

    name: str
    start: float | None
    end: float | None
    first: int
    past: int
    """It has the recording's parts from `first` up to this one."""


class Recording:
    def __init__(self, name: str, parts: list[Part], terms: Terms) -> None:
        """Channels and Kaldi's jobs may give the parts in any order."""
        self.name, self.terms = name, terms
        self.utterances: list[tuple[Header, list[Part]]] = []
        """As they were read. Two may have one id."""
        self.is_timed = all(each.passage.middle is not None for each in parts)
        self.parts = sorted(parts, key=lambda each: each.passage.middle or 0.0) if self.is_timed else parts
        self.word_offsets = np.cumsum([0, *(each.passage.n_words for each in self.parts)])

    def bag(self, stretch: Stretch) -> Bag:
        return joined(each.bag for each in self.parts[stretch.first : stretch.past])

    def stretch(self, name: str, first: int, past: int) -> Stretch:
        passages = [each.passage for each in self.parts[first:past]]
        passages = [each for each in passages if each.n_words] or passages
        start = min((each.start for each in passages if each.start is not None), default=None)
        end = max((each.end for each in passages if each.end is not None), default=None)
        return Stretch(name, start, end, first, past)

    def whole(self) -> Stretch:
        return self.stretch(self.name, 0, len(self.parts))

    def within(self, spans: Sequence[StorySpan]) -> Iterator[Stretch]:
        """A passage lies where its middle does. The recording must be timed."""
        middles = np.array([each.passage.middle for each in self.parts], float)
        for span in spans:
            first, past = np.searchsorted(middles, [span.start, span.end]).tolist()
            yield Stretch(span.story, span.start, span.end, first, past)
