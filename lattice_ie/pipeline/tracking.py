"""Following topics through a stream of documents, stories or recordings."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.stories import read_topic_documents
from lattice_ie.formats.tracked_topics import TrackedTopic, read_tracked_topics
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader
from lattice_ie.pipeline.listening import Boundaries, Listener
from lattice_ie.pipeline.spreading.running import Running
from lattice_ie.text.terms import acronyms_in, built_in_rules
from lattice_ie.topics.gathering import Counting
from lattice_ie.topics.recording import Recording, Stretch
from lattice_ie.topics.terms import Bag, Terms, joined
from lattice_ie.topics.texts import count_texts
from lattice_ie.topics.tracking.tracker import MOST_PAST, THRESHOLD, TOPIC_WEIGHT, Description, Tracker
from lattice_ie.topics.tracking.windows import Trial, merged, windows

_log = logging.getLogger("lattice_ie")


def track(
    topics: PathLike | Iterable[TrackedTopic],
    inputs: Inputs,
    *,
    past: PathLike | Iterable[PathLike] = (),
    boundaries: PathLike | None = None,
    threshold: float | None = None,
    all_trials: bool = False,
    expansion: bool = True,
    adaptation: bool = True,
    topic_weight: float = TOPIC_WEIGHT,
    language: str | None = None,
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> Iterator[Trial]:
    """Yield the stories that are on each topic, in input order; with `all_trials`, the others too.

    `past` is files of earlier news, oldest first. `topic_weight` is the share of a topic's model in its
    mixture with the background. The other options are those of `extract`.
    """
    if threshold is not None and math.isnan(threshold):
        raise LatticeIEError("--threshold must be a number.")
    tracked = read_tracked_topics(topics) if isinstance(topics, str | os.PathLike) else list(topics)
    names = [topic.name for topic in tracked]
    if not names or len(set(names)) < len(names):
        raise LatticeIEError("Give one topic or more, each with a name of its own.")
    files = [past] if isinstance(past, str | os.PathLike) else past
    earlier = [each.text for file in files for each in read_topic_documents(file, False)][-MOST_PAST:]
    reader, stories = open_reader(inputs, read_options, language=language or "en"), Boundaries(boundaries)
    judge = _Judge(names, stories, THRESHOLD if threshold is None else threshold, all_trials)
    words = [word for topic in tracked for keyword in topic.keywords for word in keyword.split()]
    spelt = [word.replace(".", "").lower() for word in words if word.isupper()]

    def counting(code: str) -> Counting:
        rules = built_in_rules(code)
        return Counting(
            Terms(
                rules.with_acronyms([*spelt, *acronyms_in([*_texts(tracked)], rules)]),
                reader.context.vocabulary,
            )
        )

    def new_tracker(terms: Terms) -> Tracker:
        bags = iter(_bags([*_texts(tracked), *earlier], terms))
        described = [
            Description(
                each.name, joined(islice(bags, len(each.keywords))), [*islice(bags, len(each.examples))]
            )
            for each in tracked
        ]
        return Tracker(described, bags, expansion=expansion, adaptation=adaptation, topic_weight=topic_weight)

    def trials(recordings: Iterable[Recording]) -> Iterator[Trial]:
        trackers: dict[Terms, Tracker] = {}  # One for each language.
        for recording in recordings:
            if recording.terms not in trackers:
                trackers[recording.terms] = new_tracker(recording.terms)
            yield from judge.trials(recording, trackers[recording.terms])
        if not (trackers or reader.tally.had_no_share):
            raise LatticeIEError("Nothing could be read, so nothing was tracked.")

    return trials(
        Listener(reader, counting, language, stories).recordings(Running(jobs, None, on_failure, on_progress))
    )


class _Judge(NamedTuple):
    names: list[str]
    boundaries: Boundaries
    threshold: float
    lists_all: bool

    def trials(self, recording: Recording, tracker: Tracker) -> Iterable[Trial]:
        if not recording.is_timed:
            return self._scored(recording, [recording.whole()], tracker)
        if spans := self.boundaries.spans.get(recording.name):
            in_time = sorted(spans, key=lambda span: (span.end, span.start))
            return self._scored(recording, recording.within(in_time), tracker)
        if self.boundaries.path is not None:
            _log.warning("%s has no stories in %s, so windows are used", recording.name, self.boundaries.path)
        found = self._scored(recording, windows(recording), tracker)
        return found if self.lists_all else merged(found)

    def _scored(
        self, recording: Recording, stretches: Iterable[Stretch], tracker: Tracker
    ) -> Iterator[Trial]:
        for stretch in stretches:
            scores = tracker.score(recording.bag(stretch)).round(4)
            place = (stretch.name, recording.name, stretch.start, stretch.end)
            listed = np.flatnonzero(self.lists_all | (scores >= self.threshold))
            for topic, score in zip(listed.tolist(), scores[listed].tolist(), strict=True):
                yield Trial(self.names[topic], *place, score, score >= self.threshold)


def _texts(topics: Sequence[TrackedTopic]) -> Iterator[str]:
    return chain.from_iterable([*topic.keywords, *topic.examples] for topic in topics)


def _bags(texts: Sequence[str], terms: Terms) -> list[Bag]:
    """With the ids of `terms`, whose vocabulary must remain the recogniser's."""
    written = Terms(terms.rules, Vocabulary())
    bags = list(count_texts(texts, written))
    ids = terms.ids(written.names)
    return [bag._replace(term=ids[bag.term]) for bag in bags]
