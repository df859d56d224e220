"""A programme's habits, learnt from the programme itself: who opens stories, after what pause, how long
they are, and on which topics.

Each begins at what is usual in broadcast news, and is estimated again from the stories' posteriors. So a cue
that means nothing in a recording loses its weight there.
"""

from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Longs
from lattice_ie.topics.models.ngrams import Unigram
from lattice_ie.topics.segmenting.units import Units

_TRUST, _TRUST_IN_LENGTH = 3.0, 5.0  # How many observations the usual rates are worth.
_TOPIC_WEIGHT, _NEW_TOPIC, _MOST_TOPICS = 0.3, 0.4, 64
_USUAL_SPREAD = 0.8  # Of the logarithm of a story's words.
# How often a story begins where someone goes on, and where they take over.
_ANCHOR, _OTHER = np.array([0.2, 0.6]), np.array([0.03, 0.05])
_PAUSE_STEPS, _AFTER_PAUSE = np.log([2.0, 4.0]), np.array([0.15, 0.35, 0.6])  # Times the median pause.


class Cue(NamedTuple):
    kinds: Longs
    """Of the gap before each unit."""
    usual: Floats
    """By kind: how often a story begins there."""

    def rates(self, begins: Floats | None) -> Floats:
        if begins is None:
            return self.usual
        kinds, size = self.kinds[1:], len(self.usual)
        found = np.bincount(kinds, begins[1:].clip(max=1.0), size)
        return (found + _TRUST * self.usual) / (np.bincount(kinds, minlength=size) + _TRUST)

    def log_odds(self, begins: Floats | None) -> Floats:
        """Against those of any gap. `begins` is the posterior that a story begins at each unit."""
        rates = self.rates(begins)[self.kinds]
        return np.asarray(np.log(rates / (1 - rates) * (1 / rates[1:].mean() - 1)))


def opening_odds(cues: list[Cue], begins: Floats | None) -> Floats:
    """A column, to add to the scores of the stories that begin at each unit."""
    return np.asarray(np.sum([cue.log_odds(begins) for cue in cues], axis=0)[:, None])


def turn_cue(speakers: Longs) -> Cue:
    """An anchor opens the programme, comes back all through it, and hands over to many others."""
    _, who = np.unique(speakers, return_inverse=True)
    takes_over, at = np.diff(who, prepend=who[0]) != 0, np.arange(len(who))
    anchorness = np.zeros(who.max() + 1)
    for speaker in range(len(anchorness)):
        own, returns = at[who == speaker], at[takes_over & (who == speaker)]
        reach = (own[-1] - own[0]) / len(who) * min(len(returns) / 3, 1.0)
        is_hub = len(set(who[returns - 1].tolist())) >= 3
        anchorness[speaker] = 0.1 + 0.35 * reach + 0.35 * (own[0] == 0) + 0.2 * is_hub
    usual = np.outer(anchorness, _ANCHOR) + np.outer(1 - anchorness, _OTHER)
    return Cue(2 * who + takes_over, usual.ravel())


def pause_cue(pauses: Floats) -> Cue:
    logs, is_known = np.log(pauses + 0.1), ~np.isnan(pauses)
    excess = (
        np.where(is_known, logs - np.median(logs[is_known]), 0.0) if is_known.any() else np.zeros(len(logs))
    )
    return Cue(np.searchsorted(_PAUSE_STEPS, excess), _AFTER_PAUSE)


def length_odds(log_lengths: Floats, posteriors: Floats) -> Floats:
    """Of a log-normal distribution of these stories' lengths, against the usual one."""
    n_stories = posteriors.sum() + _TRUST_IN_LENGTH
    deviations = (log_lengths - np.vdot(posteriors, log_lengths) / n_stories) ** 2
    variance = (np.vdot(posteriors, deviations) + _TRUST_IN_LENGTH * _USUAL_SPREAD**2) / n_stories
    usual = (log_lengths / _USUAL_SPREAD) ** 2
    return np.asarray((usual - deviations / variance - np.log(variance / _USUAL_SPREAD**2)) / 2)


class TopicMix:
    """A story is on one of the topics, or on none.

    Where all are on one topic, that says nothing of the cuts.
    """

    def __init__(self, units: Units, unigram: Unigram) -> None:
        ratios = _TOPIC_WEIGHT * unigram.log_ratios(units.counts, units.terms)
        if ratios.shape[1] > _MOST_TOPICS:  # Only those that suit some units best can matter.
            in_three = ratios + np.roll(ratios, 1, axis=0) + np.roll(ratios, -1, axis=0)
            behind_best = (in_three.max(axis=1, keepdims=True) - in_three).min(axis=0)
            ratios = ratios[:, np.lexsort((-in_three.max(axis=0), behind_best))[:_MOST_TOPICS]]
        self._runs = np.triu_indices(units.size)
        totals = np.cumsum(np.pad(ratios, ((1, 0), (0, 1))), axis=0).astype(np.float32)
        sums = totals[self._runs[1] + 1] - totals[self._runs[0]]
        self._best = sums.max(axis=1)
        self._ratios = np.exp((sums - self._best[:, None]).clip(min=-30))
        self._shares = np.full(sums.shape[1], 1 / sums.shape[1], np.float32)

    def odds(self, posteriors: Floats) -> Floats:
        weights = (posteriors[self._runs] / (self._ratios @ self._shares)).astype(np.float32)
        stories = (weights @ self._ratios) * self._shares + _TRUST / len(self._shares)
        self._shares, odds = stories / stories.sum(), np.zeros(posteriors.shape)
        spread = -self._shares @ np.log(self._shares)
        odds[self._runs] = self._best + np.log(self._ratios @ self._shares) + _NEW_TOPIC * spread
        return odds
