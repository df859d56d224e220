"""Suiting a recogniser's general language model to the domain that a topic model was trained on."""

import numpy as np

from lattice_ie.jit import Floats
from lattice_ie.topics.model import TopicModel

_WEIGHT, _FLOOR = 0.6, 1e-5


def leanings(model: TopicModel) -> Floats | None:
    """By term, and last for an unknown one: a log ratio of its probabilities in the domain and in general."""
    if not model.classifier or not len(model.meanings.frequency):
        return None
    own = np.append(model.classifier.scorer.unigram.general, 0.0)
    ratios = np.log(0.5 + 0.5 * own / (model.meanings.probability(np.arange(len(own))) + _FLOOR))
    ratios[0] = 0.0  # Stop words.
    return np.asarray(_WEIGHT * ratios)
