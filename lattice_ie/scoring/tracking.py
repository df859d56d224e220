"""A tracker's trials against labelled stories."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from lattice_ie.jit import Bools, Floats
from lattice_ie.scoring.detection import Costs, det_curve, error_rates, lowest_cost
from lattice_ie.scoring.story_matching import Labelled, matches
from lattice_ie.scoring.story_results import Trial

# A window that only grazes a story speaks of its neighbour.
_LEAST_SHARE = 0.5 - 1e-9


class TrackingCost(msgspec.Struct):
    targets: int
    miss: float
    """At the tracker's decisions, as are the next two."""
    false_alarm: float
    cost: float
    min_cost: float
    threshold: float | None
    """The lowest score that is a yes at the minimum. None if it is best to say no, or yes, to all."""


class TrackingReport(msgspec.Struct):
    stories: int
    miss: float
    """The mean over topics, as are the next three."""
    false_alarm: float
    cost: float
    mean_min_cost: float
    """Each topic has its own best threshold."""
    min_cost: float
    """One threshold serves all topics."""
    threshold: float | None
    topics: dict[str, TrackingCost]
    left_out_topics: list[str]
    """Tracked, but on no story of the reference."""
    missing: int
    """The pairs of a topic and a story that have no trial. They are a no at the lowest score."""
    unscored: int
    """The stories and windows of the results that match no story."""


class TrialTable(NamedTuple):
    """A row a topic and a column a story."""

    scores: Floats
    decisions: Bools
    is_target: Bools
    unscored: list[str]


def trial_table(topics: list[str], labels: Sequence[Labelled], trials: Sequence[Trial]) -> TrialTable:
    """A story takes the best score of its windows, and a yes from any."""
    places = list(dict.fromkeys(trial.place() for trial in trials))
    stories_of: list[list[int]] = [[] for _ in places]
    for story, found in enumerate(matches([each.place for each in labels], places)):
        for match in found:
            if match.share >= _LEAST_SHARE:
                stories_of[match.result].append(story)
    columns, rows = (
        dict(zip(places, stories_of, strict=True)),
        {topic: row for row, topic in enumerate(topics)},
    )
    scores = np.full((len(topics), len(labels)), -np.inf)
    decisions, is_target = np.zeros((2, *scores.shape), bool)
    for trial in trials:
        if (row := rows.get(str(trial.topic))) is not None:
            for story in columns[trial.place()]:
                scores[row, story] = max(scores[row, story], trial.score)
                decisions[row, story] |= trial.on_topic
    for story, each in enumerate(labels):
        is_target[[rows[topic] for topic in each.topics if topic in rows], story] = True
    return TrialTable(scores, decisions, is_target, [place.id for place in places if not columns[place]])


def tracking_cost(table: TrialTable, costs: Costs, row: int | slice = slice(None)) -> TrackingCost:
    """Of one topic's row, or of them all."""
    scores, decisions, is_target = table.scores[row], table.decisions[row], table.is_target[row]
    rates, lowest = error_rates(decisions, is_target), lowest_cost(det_curve(scores, is_target), costs)
    miss, false_alarm, cost, least = (
        round(each, 6) for each in (*rates, costs.normalised(*rates), lowest.cost)
    )
    threshold = lowest.threshold if math.isfinite(lowest.threshold) else None
    return TrackingCost(int(is_target.sum()), miss, false_alarm, cost, least, threshold)
