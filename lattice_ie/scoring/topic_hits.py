"""Hit rate, F1, rejection and calibration of the topics that stories are given."""

from collections import Counter
from collections.abc import Collection, Sequence

import msgspec
import numpy as np

from lattice_ie.scoring.calibration import Calibration, calibration_of
from lattice_ie.scoring.precision import PrecisionRecall, precision_recall
from lattice_ie.scoring.story_results import Guess


class Rejection(msgspec.Struct):
    on_topic: int
    """The stories that are labelled with a topic."""
    on_topic_rejected: int
    off_topic: int
    off_topic_rejected: int


class TopicReport(msgspec.Struct):
    stories: int
    hits: int
    hit_rate: float
    """The share of the stories with labels whose top topic is among them."""
    micro_f1: float
    macro_f1: float
    micro_f1_with_top: float
    """Where the top topic counts even if it is not accepted, as in the next."""
    macro_f1_with_top: float
    all: PrecisionRecall
    topics: dict[str, PrecisionRecall]
    rejection: Rejection
    brier: float | None
    """A story's squared errors, summed over topics. None without posteriors, as is the next."""
    calibration: Calibration | None
    """Of each story's top topic."""
    missing: int
    """The stories with no result. Their topics are misses."""
    unscored: int = 0
    """The results that no story took."""


def topic_report(labels: Sequence[Collection[str]], results: Sequence[list[Guess] | None]) -> TopicReport:
    """From each story's labels, and its guesses with the best first, or None if it has no result."""
    guesses = [each or [] for each in results]
    accepted = [{guess.topic for guess in each if guess.accepted} for each in guesses]
    tops = [{guess.topic for guess in each[:1]} for each in guesses]
    hits = [not top.isdisjoint(true) for top, true in zip(tops, labels, strict=True)]
    overall, topics, macro_f1 = _agreements(labels, accepted)
    with_top, _, macro_f1_with_top = _agreements(labels, list(map(set.union, accepted, tops)))
    n_on_topic = sum(map(bool, labels))
    rejected = Counter(
        bool(true)
        for true, found, result in zip(labels, accepted, results, strict=True)
        if result is not None and not found
    )
    judged = [
        (each[0].posterior, float(hit))
        for each, hit in zip(guesses, hits, strict=True)
        if each and each[0].posterior is not None
    ]
    return TopicReport(
        stories=len(labels),
        hits=sum(hits),
        hit_rate=round(sum(hits) / (n_on_topic or 1), 6),
        micro_f1=overall.f1,
        macro_f1=macro_f1,
        micro_f1_with_top=with_top.f1,
        macro_f1_with_top=macro_f1_with_top,
        all=overall,
        topics=topics,
        rejection=Rejection(n_on_topic, rejected[True], len(labels) - n_on_topic, rejected[False]),
        brier=round(sum(map(_squared_error, labels, guesses)) / len(labels), 6) if judged else None,
        calibration=calibration_of(judged),
        missing=sum(each is None for each in results),
    )


def _agreements(
    labels: Sequence[Collection[str]], chosen: Sequence[set[str]]
) -> tuple[PrecisionRecall, dict[str, PrecisionRecall], float]:
    """Over all topics, for each, and the mean of their F1."""
    both = [found.intersection(true) for found, true in zip(chosen, labels, strict=True)]
    labelled, found, right = (
        Counter(topic for each in side for topic in each) for side in (labels, chosen, both)
    )
    topics = {
        topic: precision_recall(labelled[topic], found[topic], right[topic])
        for topic in sorted(labelled | found)
    }
    macro_f1 = round(float(np.mean([each.f1 for each in topics.values()] or [0])), 6)
    return precision_recall(labelled.total(), found.total(), right.total()), topics, macro_f1


def _squared_error(labels: Collection[str], guesses: list[Guess]) -> float:
    posteriors = dict.fromkeys(labels, 0.0) | {
        guess.topic: guess.accepted if guess.posterior is None else guess.posterior for guess in guesses
    }
    return sum((posterior - (topic in labels)) ** 2 for topic, posterior in posteriors.items())
