"""The tracker on an index's stories."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import msgspec
import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.alerts.matching import Match, whole_story
from lattice_ie.index.alerts.profiles import Profile
from lattice_ie.index.analysis import STOPPED
from lattice_ie.index.searching import Index
from lattice_ie.topics.terms import Bag
from lattice_ie.topics.tracking.tracker import Description, Tracker

_LEAST_PAST, _MOST_PAST = 300, 2000


class Follower:
    """It remembers the stories that it has counted, so keep one while the index is the same."""

    def __init__(self, index: Index) -> None:
        self._index, self._ids = index, {"": 0}
        self._story_bag = lru_cache(2 * _MOST_PAST)(lambda number: self._bag(self._counts(number)))

    def description(self, profile: Profile, state: sqlite3.Connection) -> Description:
        keywords = [*profile.keywords, *(each.rpartition(":")[2] for each in profile.entities)]
        examples = [self._bag(self._example(name, state)) for name in profile.example_stories]
        examples += map(self._text_bag, profile.examples)
        description = Description(profile.name, self._text_bag(" ".join(keywords)), examples)
        if not any(len(each.term) for each in [description.keywords, *examples]):
            raise LatticeIEError("the tracker needs keywords, entities or examples that are not stop words.")
        return description

    def matches(
        self, followed: Sequence[tuple[Profile, Description]], after: int
    ) -> Iterator[tuple[Profile, Match]]:
        """In the stories whose numbers are over `after`."""
        if not (numbers := self._index.numbers(after=after)):
            return
        past = np.flatnonzero(self._index.census().is_there[: after + 1])[-_MOST_PAST:].tolist()
        past += numbers[: max(_LEAST_PAST - len(past), 0)]  # With no background, nothing would stand out.
        tracker = Tracker([each for _, each in followed], map(self._story_bag, past))
        for number in numbers:
            scores = tracker.score(self._story_bag(number)).tolist()
            for (profile, _), score in zip(followed, scores, strict=True):
                if score < profile.threshold:
                    continue
                layout, strength = self._index.layout(number), score / (score + profile.threshold)
                if layout.story.story not in profile.example_stories:
                    yield profile, whole_story(number, layout, "tracker", profile.name, score, strength)

    def _example(self, name: str, state: sqlite3.Connection) -> dict[str, float]:
        """As it was when first used: the story may since have been cut anew or removed."""
        if row := state.execute("SELECT counts FROM examples WHERE story = ?", [name]).fetchone():
            return msgspec.json.decode(row[0], type=dict[str, float])
        with self._index.snapshot() as database:
            row = database.execute("SELECT number FROM stories WHERE name = ?", [name]).fetchone()
        if row is None:
            raise LatticeIEError(f"the example story {name!r} is not in the index.")
        counts = self._counts(row[0])
        state.execute("INSERT INTO examples VALUES (?, ?)", [name, msgspec.json.encode(counts)])
        return counts

    def _counts(self, number: int) -> dict[str, float]:
        return self._index.analyser.counts(self._index.story(number).words)

    def _text_bag(self, text: str) -> Bag:
        keys = map(self._index.analyser.key, self._index.analyser.tokens_of(text))
        return self._bag(Counter(key for key in keys if not key.startswith(STOPPED)))

    def _bag(self, counts: Mapping[str, float]) -> Bag:
        terms = np.array([self._ids.setdefault(key, len(self._ids)) for key in counts], np.int32)
        return Bag(np.zeros_like(terms), terms, np.array([*counts.values()], float))
