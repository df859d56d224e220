"""A recording as a row of passages, each with what was counted in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.formats.stories import StorySpan
from lattice_ie.topics.passages import Passage
from lattice_ie.topics.terms import Bag, Terms, joined


@dataclass(slots=True)
class Part:
    utterance: str
    passage: Passage
    bag: Bag
    entities: list[Any] = field(default_factory=list)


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
        self.is_timed = all(each.passage.middle is not None for each in parts)
        self.parts = sorted(parts, key=lambda each: each.passage.middle or 0.0) if self.is_timed else parts
        self.word_offsets = np.cumsum([0, *(each.passage.n_words for each in self.parts)])

    def bag(self, stretch: Stretch) -> Bag:
        return joined(each.bag for each in self.parts[stretch.first : stretch.past])

    def stretch(self, name: str, first: int, past: int) -> Stretch:
        passages = [each.passage for each in self.parts[first:past]]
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
