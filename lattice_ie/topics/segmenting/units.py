"""What the search knows of a recording: passages, or runs of them where they are very short."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Bools, Floats, Longs
from lattice_ie.text.terms import word_lists
from lattice_ie.topics.meanings import Meanings
from lattice_ie.topics.passages import Passage
from lattice_ie.topics.recording import Part
from lattice_ie.topics.table import Sparse, table_of, with_values
from lattice_ie.topics.terms import joined

CUES = {"pointing": 1, "linking": 1, "definite": 1, "personal": 8, "adding": 1000}
"""Each class of words, and how many words from a unit's start it counts."""
_LEAST_COUNT, _SHORT, _LONG_PAUSE = 0.02, 12, 1.0
_WORD = re.compile(r"[^\W_]+")


class Units(NamedTuple):
    counts: Sparse
    """At most 1, since a repeat within a sentence says nothing of its neighbours."""
    terms: Longs
    n_words: Floats
    cues: Floats
    """A column for each of CUES."""
    has_aside_phrase: Floats
    ends_sentence: Bools
    speakers: Longs
    """From 1, or 0 where nobody is known."""
    pauses: Floats
    """The seconds before each, or NaN."""

    @property
    def size(self) -> int:
        return len(self.n_words)

    def window(self, first: int, past: int) -> "Units":
        counts = self.counts[first:past]
        used = np.unique(counts.indices)
        return Units(counts[:, used], self.terms[used], *(column[first:past] for column in self[2:]))  # type: ignore[arg-type]

    def probability(self, meanings: Meanings, trust: float) -> Floats:
        """By term. General text counts as `trust` terms beside those of these units."""
        general, own = meanings.probability(self.terms), self.counts.sum(axis=0)
        return np.asarray(general + (own - general * own.sum()) / (own.sum() + trust))


def unit_edges(passages: Sequence[Passage]) -> list[int]:
    """A voice activity detector may cut speech into a few words at a time, which is too few to compare."""
    if sum(each.n_words for each in passages) >= _SHORT * len(passages):
        return list(range(len(passages) + 1))
    edges, n_words = [0], passages[0].n_words
    for at, (before, each) in enumerate(pairwise(passages), 1):
        is_break = (
            before.ends_sentence or before.speaker != each.speaker or _pause(before, each) >= _LONG_PAUSE
        )
        if n_words >= _SHORT or (n_words and is_break):
            edges.append(at)
            n_words = 0
        n_words += each.n_words
    return [*edges, len(passages)]


def units_of(parts: Sequence[Part], edges: list[int], language: str) -> Units:
    runs = [parts[first:past] for first, past in pairwise(edges)]
    table = table_of(
        [joined(each.bag for each in run) if run[1:] else run[0].bag for run in runs], _LEAST_COUNT
    )
    words = [_WORD.findall(" ".join(each.passage.text for each in run).lower()) for run in runs]
    lists = word_lists(language).get("cues", {})
    classes = [(set(lists.get(name, "").split()), reach) for name, reach in CUES.items()]
    phrases = [f" {phrase.strip()} " for phrase in lists.get("asides", "").split(",") if phrase]
    speakers: dict[str | None, int] = {None: 0}
    return Units(
        with_values(table.counts, table.counts.data.clip(max=1.0)),
        table.terms,
        np.array([sum(each.passage.n_words for each in run) for run in runs], float),
        np.array([[not cues.isdisjoint(own[:reach]) for cues, reach in classes] for own in words], float),
        np.array([any(map(f" {' '.join(own)} ".__contains__, phrases)) for own in words], float),
        np.array([run[-1].passage.ends_sentence for run in runs]),
        np.array([speakers.setdefault(run[0].passage.speaker, len(speakers)) for run in runs]),
        np.array([np.nan, *(_pause(before[-1].passage, run[0].passage) for before, run in pairwise(runs))]),
    )


def _pause(before: Passage, after: Passage) -> float:
    end, start = (
        before.speech[1] if before.speech else before.end,
        after.speech[0] if after.speech else after.start,
    )
    return np.nan if end is None or start is None else max(start - end, 0.0)
