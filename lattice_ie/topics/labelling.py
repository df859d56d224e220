"""The topics of stories."""

from collections.abc import Sequence

import msgspec
import numpy as np

from lattice_ie.topics.model import TopicModel
from lattice_ie.topics.recording import Part
from lattice_ie.topics.table import Table

_LOWEST_LISTED = 0.01


class StoryTopic(msgspec.Struct, gc=False):
    topic: str
    posterior: float
    """That the story is on this topic. Topics do not compete, so these need not sum to 1."""
    accepted: bool


def modelled_topics(
    table: Table, model: TopicModel, names: Sequence[str], threshold: float
) -> list[tuple[list[StoryTopic], float | None]]:
    """For each row its topics, of which the best is always listed, and the n-best confidence."""
    if not model.classifier:
        return [([], None) for _ in range(len(table))]
    ranking, posteriors = model.classify(table, names)
    # A story with no word that the model knows is on none of its topics.
    posteriors[table.counts @ (table.terms < len(model.names)) == 0] = 0.0
    topics = [
        [
            StoryTopic(model.settings.topics[topic], posterior, posterior >= threshold)
            for rank, (topic, posterior) in enumerate(zip(*row, strict=True))
            if not rank or posterior >= min(_LOWEST_LISTED, threshold)
        ]
        for row in zip(ranking.topics.tolist(), posteriors.round(6).tolist(), strict=True)
    ]
    return list(zip(topics, np.round(ranking.confidence, 6).tolist(), strict=True))


def with_matched(topics: list[StoryTopic], parts: Sequence[Part], threshold: float) -> list[StoryTopic]:
    """Add the probability that some part matches each topic's grammar. Of two figures, the higher stands."""
    unmatched: dict[str, float] = {}
    for part in parts:
        for topic, posterior in part.matched.items():
            unmatched[topic] = unmatched.get(topic, 1.0) * (1 - posterior)
    matched = [
        StoryTopic(topic, round(1 - rest, 9), round(1 - rest, 9) >= threshold)
        for topic, rest in unmatched.items()
    ]
    best: dict[str, StoryTopic] = {}
    for each in sorted([*topics, *matched], key=lambda each: -each.posterior):
        best.setdefault(each.topic, each)
    return list(best.values())
