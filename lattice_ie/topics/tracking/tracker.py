"""The tracker: it scores each story for every topic, and only then learns from it."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.jit import Floats, Longs
from lattice_ie.topics.terms import Bag
from lattice_ie.topics.tracking.background import Background, Counts, damped_counts, stacked
from lattice_ie.topics.tracking.models import TopicModels

THRESHOLD = 3.8
TOPIC_WEIGHT = 0.03
MOST_PAST, _MOST_RECENT = 10_000, 5_000
_SURE = 7.0  # A story that scores this much joins the topic's model.
_GROWTH, _LONGEST_WAIT = 0.4, 500


class Description(NamedTuple):
    """Its term ids must be those of the stories."""

    name: str
    keywords: Bag
    examples: Sequence[Bag]


class _Heard(NamedTuple):
    counts: Counts
    adopted_by: Longs


class Tracker:
    """Give `score` the stories in their order. A topic's scores do not depend on the other topics.

    `past` is earlier news, oldest first. `topic_weight` is the topic model's share beside the background.
    """

    def __init__(
        self,
        topics: Sequence[Description],
        past: Iterable[Bag] = (),
        *,
        expansion: bool = True,
        adaptation: bool = True,
        topic_weight: float = TOPIC_WEIGHT,
    ) -> None:
        if not 0 < topic_weight < 1:
            raise LatticeIEError(f"The topic weight must lie between 0 and 1, but is {topic_weight}.")
        self._descriptions = stacked(list(map(_probabilities, topics)))
        self._expands, self._adapts, self._topic_weight = expansion, adaptation, topic_weight
        self._past = deque((each for each in map(damped_counts, past) if len(each.term)), MOST_PAST)
        self._recent = deque[_Heard](maxlen=_MOST_RECENT)
        self._models: TopicModels | None = None
        self._wait = 0

    def score(self, bag: Bag) -> Floats:
        """For each topic, how far the story lies above ordinary ones, in units of their spread."""
        story = damped_counts(bag)
        if not len(story.term):
            return np.zeros(self._descriptions.shape[0])
        if self._models is None or not self._wait:
            self._models = None  # Two sets of models need not be in memory at once.
            self._models = self._estimated()
            # The waits grow with the work of an estimate, so time stays linear in the stream.
            self._wait = min(int(_GROWTH * (len(self._past) + len(self._recent))) + 1, _LONGEST_WAIT)
        scores = self._models.scores(story)
        adopted_by = np.flatnonzero(self._adapts & (scores >= _SURE))
        self._models.adopt(story, adopted_by)
        self._recent.append(_Heard(story, adopted_by))
        self._wait -= 1
        return scores

    def _estimated(self) -> TopicModels:
        stories = [*self._past, *(each.counts for each in self._recent)]
        background = Background(stories, self._descriptions.column)
        models = TopicModels(background, self._descriptions, self._topic_weight)
        if self._expands and stories:
            n_sources = len(stories) if self._adapts or not self._past else len(self._past)
            models.expand(np.arange(len(stories)) < n_sources)
        for each in reversed(self._recent):
            models.adopt(*each)
        models.calibrate()
        return models


def _probabilities(topic: Description) -> Counts:
    """Each example has an equal share, and the keywords together have one too."""
    parts = [each for each in map(damped_counts, [topic.keywords, *topic.examples]) if len(each.term)]
    if not parts:
        raise LatticeIEError(f"The topic {topic.name} has only stop words, so there is nothing to track.")
    rows = stacked(parts)
    terms, which = np.unique(rows.column, return_inverse=True)
    return Counts(terms, np.bincount(which, rows.value / rows.row_sums(rows.value)[rows.row]) / len(parts))
