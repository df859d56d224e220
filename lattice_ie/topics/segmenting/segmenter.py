"""The search for stories, a window of the recording at a time."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from lattice_ie.jit import Floats
from lattice_ie.topics.model import TopicModel
from lattice_ie.topics.recording import Recording
from lattice_ie.topics.segmenting.features import (
    Features,
    aside_features,
    log_lengths,
    story_features,
)
from lattice_ie.topics.segmenting.habits import TopicMix, length_odds, opening_odds, pause_cue, turn_cue
from lattice_ie.topics.segmenting.search import best_edges, story_posteriors
from lattice_ie.topics.segmenting.units import Units, unit_edges, units_of

Kind = Literal["story", "headlines", "filler"]
WEIGHTS = Path(__file__).with_name("weights.json")
# In units: what is searched at once, its end that is searched again, and how far a headline may point.
_WINDOW, _MARGIN, _HORIZON = 120, 30, 400
_ROUNDS = 5


class Segment(NamedTuple):
    first: int
    past: int
    kind: Kind


def segment(recording: Recording, model: TopicModel) -> list[Segment]:
    """Runs of the recording's parts that cover it."""
    edges = unit_edges([each.passage for each in recording.parts])
    if len(edges) == 2:
        return [Segment(0, edges[1], "story")]
    units = units_of(recording.parts, edges, model.settings.rules.language)
    found, first, goes_on = list[Segment](), 0, False
    while first < units.size:
        own = _search(units.window(first, first + _HORIZON), model, first == 0)
        is_last = first + _WINDOW >= units.size
        settled = [each for each in own if is_last or each.past <= _WINDOW - _MARGIN]
        # A story that is longer than that goes on in the next window.
        for each in settled or [own[0]._replace(past=_WINDOW // 2)]:
            start, kind = (
                (found[-1].first, found.pop().kind) if goes_on else (edges[first + each.first], each.kind)
            )
            found.append(Segment(start, edges[first + each.past], kind))
            goes_on = False
        first, goes_on = first + each.past, not settled
    return found


def _search(ahead: Units, model: TopicModel, opens_recording: bool) -> list[Segment]:
    units, meanings = ahead.window(0, _WINDOW), model.meanings
    if units.size == 1:
        return [Segment(0, 1, "story")]
    has_sentences = units.ends_sentence.mean() > 0.5
    weights = _weights()[
        "no meanings" if not len(meanings.frequency) else "sentences" if has_sentences else "speech"
    ]
    story = weighed(
        story_features(units, meanings, opens_recording and units.size == ahead.size), weights, units.size
    )
    aside = weighed(aside_features(ahead, units.size, meanings, opens_recording), weights, units.size)
    topics = TopicMix(units, model.classifier.scorer.unigram) if model.classifier else None
    cues, lengths = [turn_cue(units.speakers), pause_cue(units.pauses)], log_lengths(units)
    opening, fitting = opening_odds(cues, None), story
    for _ in range(_ROUNDS):
        either = np.logaddexp(fitting, aside)
        posteriors, _ = story_posteriors(either + opening)
        opening, of_stories = (
            opening_odds(cues, posteriors.sum(axis=1)),
            posteriors * np.exp(fitting - either),
        )
        fitting = story + length_odds(lengths, of_stories) + (topics.odds(of_stories) if topics else 0.0)
    found = []
    for first, past in pairwise(best_edges(np.maximum(fitting, aside) + opening)):
        n_items = int((1 - units.has_aside_phrase[first:past] * (units.n_words[first:past] < 8)).sum())
        is_story = fitting[first, past - 1] >= aside[first, past - 1]
        found.append(Segment(first, past, "story" if is_story else "headlines" if n_items > 1 else "filler"))
    return found


def weighed(features: Features, weights: dict[str, float], size: int) -> Floats:
    total = np.zeros((size, size))
    for name, values in features:
        total += weights[name] * values
    return total


@cache
def _weights() -> dict[str, dict[str, float]]:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, dict[str, float]])
