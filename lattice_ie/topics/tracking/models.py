"""The unigram models of all topics, and the likelihood ratios that they give."""

import numpy as np

from lattice_ie.jit import Bools, Floats, Longs
from lattice_ie.topics.tracking.background import Background, Counts, stacked
from lattice_ie.topics.tracking.entries import ByTopic, Entries
from lattice_ie.topics.tracking.expansion import expanded

_EXPANDED_SHARE = 0.97
_ADOPTED_WEIGHT, _MOST_ADOPTED = 0.05, 10  # The description weighs 1.
_COHORT = 2000
_PRIOR_STORIES, _PRIOR_SPREAD, _LEAST_SPREAD = 3, 0.02, 0.01
_WORDS_A_LENGTH = 7


class TopicModels:
    """`descriptions` has a row for each topic, with the probabilities of its terms."""

    def __init__(self, background: Background, descriptions: Entries, topic_weight: float) -> None:
        self._background, self._topic_weight = background, topic_weight
        self._descriptions, n_topics = background.renumbered(descriptions), descriptions.shape[0]
        # P(term | topic) = (counts[term, topic] + floor[topic] * P(term)) / mass[topic].
        self._counts = self._descriptions.transposed().dense()
        self._floor, self._mass = np.zeros(n_topics), np.ones(n_topics)
        self._n_adopted = np.zeros(n_topics, int)
        self._centre, self._spread = np.zeros(n_topics), np.ones(n_topics)

    def expand(self, is_source: Bools) -> None:
        background, own = self._background, self._descriptions
        value = own.value * background.weight[own.column]
        vectors = own._replace(value=value / np.sqrt(own.row_sums(value**2))[own.row])
        expansion = expanded(background, vectors, is_source)
        added = 1 / (1 - _EXPANDED_SHARE * expansion.trust) - 1
        self._counts[: background.n_seen] += added * expansion.differences
        self._floor += added * expansion.background_share
        self._mass += added

    def adopt(self, story: Counts, topics: Longs) -> None:
        """Together such stories never outweigh the description, so that the topic cannot drift away."""
        if not len(topics := topics[self._n_adopted[topics] < _MOST_ADOPTED]):
            return
        background = self._background
        terms = background.numbers(story.term)
        terms, counts = terms[terms != background.unknown], story.value[terms != background.unknown]
        if len(terms):
            shares = counts * background.weight[terms] ** 2 * background.probability[terms]
            self._counts[np.ix_(terms, topics)] += (_ADOPTED_WEIGHT * shares / shares.sum())[:, None]
            self._mass[topics] += _ADOPTED_WEIGHT
            self._n_adopted[topics] += 1

    def calibrate(self) -> None:
        """Find how ordinary stories score. While there are few, the size of the description must tell."""
        background, own = self._background, self._descriptions
        odds = self._topic_weight / (1 - self._topic_weight)
        gains = np.log1p(odds * own.value / background.probability[own.column])
        self._centre[:] = _WORDS_A_LENGTH * np.log1p(-self._topic_weight)
        self._spread[:] = _PRIOR_SPREAD * own.row_sums(gains)
        if n_stories := background.counts.shape[0]:
            centre, spread = self._of_cohort()
            known = n_stories / (n_stories + _PRIOR_STORIES)
            self._centre += known * (centre - self._centre)
            self._spread += known * (spread - self._spread)
        # Keywords that no story has had would have no spread.
        self._spread = np.maximum(self._spread, _LEAST_SPREAD * own.row_sums(own.value * gains))

    def scores(self, story: Counts) -> Floats:
        counts = self._background.per_length(self._background.renumbered(stacked([story])))
        ratios: Floats = counts.value @ self._log_ratios(counts.column)
        return (ratios - self._centre) / self._spread

    def _of_cohort(self) -> tuple[ByTopic, ByTopic]:
        """Medians, so that a frequent topic does not raise its own bar. Most stories have none of a few
        keywords, so the spread of single words has an equal say."""
        background = self._background
        counts, step = background.counts, background.counts.shape[0] // _COHORT + 1
        cohort = counts.only(counts.row % step == 0)
        cohort = cohort._replace(row=cohort.row // step, shape=(-(-counts.shape[0] // step), counts.shape[1]))
        ratios = self._log_ratios(slice(background.n_seen))
        scores = background.per_length(cohort).times(ratios)
        centre = np.median(scores, axis=0)
        probability = background.probability[: background.n_seen].astype(np.float32)
        probability /= probability.sum()
        ratios -= probability @ ratios
        of_words = np.sqrt(probability @ np.square(ratios, out=ratios))
        return centre, np.sqrt(np.median(np.abs(scores - centre), axis=0) * of_words)

    def _log_ratios(self, terms: Longs | slice) -> ByTopic:
        ratios: ByTopic = self._counts[terms] * (self._topic_weight / self._mass).astype(np.float32)
        ratios /= self._background.probability[terms, None].astype(np.float32)
        ratios += (1 - self._topic_weight * (1 - self._floor / self._mass)).astype(np.float32)
        return np.log(ratios, out=ratios)
