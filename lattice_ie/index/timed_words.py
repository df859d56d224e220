"""The words of a lattice, each with its time and posterior, laid along its best path."""

from itertools import pairwise

import numpy as np

from lattice_ie.entities.search.view import View
from lattice_ie.index.records import Word, Words
from lattice_ie.lattice.positions import seconds
from lattice_ie.topics.passages import Passages

LEAST_POSTERIOR = 0.005


def timed_words(view: View, cut: Passages) -> list[Words]:
    """For each passage. Arcs of one word that overlap are one word, with the sum of their posteriors."""
    batch, graph, best = view.batch, view.graph, view.best.items
    rivals = view.occurrences["arc"][~view.is_best]
    arcs = np.append(best, rivals[view.certainty(rivals) >= LEAST_POSTERIOR])
    sources = graph.topology.source[arcs]
    spans = graph.position[np.stack([sources, graph.topology.target[arcs]])]
    passage, is_rival = cut.of_states(batch)[sources], np.arange(len(arcs)) >= len(best)
    origins = np.array([np.nan if each.timing == "absent" else each.offset or 0.0 for each in batch.headers])
    times = (seconds(spans) + origins[graph.lattice[sources]]).round(3)
    starts, ends = np.where(np.isnan(times), np.array(None), times).tolist()
    texts = [batch.vocabulary.surface[word] for word in batch.arcs.word[arcs].tolist()]
    posteriors = view.certainty(arcs).round(4)
    # Rivals come in the order of their ids, which differs from one process to another.
    ties = batch.vocabulary.checksums()[batch.arcs.word[arcs]] * is_rival
    order = np.lexsort((ties, -posteriors, spans[1], spans[0], is_rival, passage))
    bounds = np.searchsorted(
        2 * passage[order] + is_rival[order], np.arange(2 * len(cut.passages) + 1)
    ).tolist()
    places = np.empty((2, len(arcs)), np.int64)
    for first, middle, past in zip(bounds[:-1:2], bounds[1::2], bounds[2::2], strict=True):
        own, others = order[first:middle], order[middle:past]
        places[:, own] = np.arange(len(own)) + np.array([[0], [1]])
        places[:, others] = np.searchsorted(spans[:, own].sum(axis=0) // 2, spans[:, others])
    words = list(map(Word, texts, starts, ends, posteriors.tolist(), *places.tolist()))
    runs = [[words[at] for at in order[first:past].tolist()] for first, past in pairwise(bounds)]
    return list(map(Words, runs[::2], runs[1::2]))
