"""Precision and recall, with the entities of a unit matched as bags of types and words."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from lattice_ie.scoring.entity_units import Unit, spoken_key
from lattice_ie.scoring.precision import PrecisionRecall, precision_recall

_RESAMPLINGS = 5000


class EntityMistake(msgspec.Struct):
    error: Literal["miss", "false alarm"]
    id: str
    """Of the utterance or recording."""
    type: str
    text: str
    confidence: float | None


class Mention(NamedTuple):
    text: str
    confidence: float | None = None


class Bag(NamedTuple):
    """The mentions in one unit that have the same type and words."""

    unit: Unit
    type: str
    labelled: list[Mention]
    found: list[Mention]

    @property
    def right(self) -> int:
        return min(len(self.labelled), len(self.found))


def bags_of(units: list[Unit], types: dict[str, str], language: str) -> Iterator[Bag]:
    for unit in units:
        labelled = [
            (span.type, Mention(" ".join(sentence.tokens[span.start : span.end])))
            for sentence in unit.sentences
            for span in sentence.entities
        ]
        found = [
            (entity.type, Mention(entity.text, entity.confidence))
            for result in unit.results
            for entity in result.entities
        ]
        sides = defaultdict[tuple[str, str], tuple[list[Mention], list[Mention]]](lambda: ([], []))
        for side, mentions in enumerate((labelled, found)):
            for kind, mention in mentions:
                if kind in types:
                    sides[types[kind], spoken_key(mention.text, language)][side].append(mention)
        yield from (Bag(unit, kind, *both) for (kind, _), both in sides.items())


def counts_of(bags: list[Bag]) -> PrecisionRecall:
    labelled, found = sum(len(bag.labelled) for bag in bags), sum(len(bag.found) for bag in bags)
    return precision_recall(labelled, found, sum(bag.right for bag in bags), in_percent=True)


def f1_interval(bags: list[Bag], recordings: list[str]) -> tuple[float, float] | None:
    """The middle 95% of F1 when whole recordings are drawn with replacement. One recording has no spread."""
    if len(recordings) < 2:
        return None
    right, mentions = Counter[str](), Counter[str]()
    for bag in bags:
        right[bag.unit.recording] += bag.right
        mentions[bag.unit.recording] += len(bag.labelled) + len(bag.found)
    table = np.array([(right[name], mentions[name]) for name in sorted(recordings)])
    rng = np.random.default_rng(0)
    drawn = np.array([rng.choice(table, len(table)).sum(axis=0) for _ in range(_RESAMPLINGS)])
    drawn = drawn[drawn[:, 1] > 0]
    low, high = np.percentile(200 * drawn[:, 0] / drawn[:, 1], [2.5, 97.5]).round(2).tolist()
    return low, high


def judged(bags: list[Bag]) -> list[tuple[float, float]]:
    """Each confidence, and how right its mention is. A bag cannot tell which one is extra, so they share."""
    return [
        (mention.confidence, bag.right / len(bag.found))
        for bag in bags
        for mention in bag.found
        if mention.confidence is not None
    ]


def mistakes_of(bags: list[Bag]) -> Iterator[EntityMistake]:
    for bag in bags:
        for mention in bag.labelled[bag.right :]:
            yield EntityMistake("miss", bag.unit.name, bag.type, *mention)
        for mention in sorted(bag.found, key=lambda each: -(each.confidence or 0))[bag.right :]:
            yield EntityMistake("false alarm", bag.unit.name, bag.type, *mention)
