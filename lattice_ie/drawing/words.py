"""A lattice's arcs as the few timed words that are worth drawing."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Ints, Longs
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.lattice.fillers import remove_fillers
from lattice_ie.lattice.positions import MAX_SECONDS, positions, seconds
from lattice_ie.lattice.posteriors import Flow, arc_posteriors, forward_backward
from lattice_ie.lattice.vocabulary import NO_WORD

_MAX_ALTERNATIVES = 3000


class Word(NamedTuple):
    text: str
    start: float
    """Seconds from the start of the recording."""
    end: float
    posterior: float


class _Spans(NamedTuple):
    word: Ints
    start: Longs
    """Positions."""
    end: Longs
    posterior: Floats


def with_depth_as_time(lattice: LatticeBatch) -> LatticeBatch:
    """A lattice without times, as if each word took a second."""
    depth = positions(lattice, lattice.vocabulary.key_of_word[lattice.arcs.word])
    header = lattice.headers[0].changed(timing="exact", offset=None, words_mark_onsets=False)
    states = lattice.states._replace(time=depth.clip(max=MAX_SECONDS).astype(float))
    return replace(lattice, headers=[header], states=states)


def words_of(lattice: LatticeBatch, min_posterior: float) -> tuple[list[Word], list[Word]]:
    """The best path of a batch of one, and the other words, the most probable first.

    Arcs are grouped as mentions are: a word takes all of its key that cover its midpoint.
    """
    flow, key_of_word = forward_backward(lattice), lattice.vocabulary.key_of_word
    best, spans = _best_path(lattice, flow), _distinct_spans(lattice, flow)
    keys, untaken = key_of_word[spans.word], spans.posterior.copy()
    offset = lattice.headers[0].offset or 0.0

    def gather(leads: _Spans, row: int) -> Word:
        key = key_of_word[leads.word[row]]
        same, middle = slice(*np.searchsorted(keys, [key, key + 1])), (leads.start[row] + leads.end[row]) >> 1
        covers = (spans.start[same] <= middle) & (middle < spans.end[same])
        posterior = min(float(untaken[same][covers].sum()), 1.0)
        untaken[same][covers] = 0.0
        start, end = (seconds(np.array([leads.start[row], leads.end[row]])) + offset).tolist()
        return Word(lattice.vocabulary.surface[leads.word[row]], start, end, posterior)

    path = [gather(best, row) for row in range(len(best.word))]
    hopeful = np.flatnonzero((np.bincount(keys, untaken)[keys] >= min_posterior) & (untaken > 0))
    others: list[Word] = []
    for row in hopeful[np.argsort(-untaken[hopeful], kind="stable")][: 100 * _MAX_ALTERNATIVES]:
        if untaken[row] and (word := gather(spans, row)).posterior >= min_posterior:
            others.append(word)
            if len(others) == _MAX_ALTERNATIVES:
                break
    return path, sorted(others, key=lambda word: -word.posterior)


def _best_path(lattice: LatticeBatch, flow: Flow) -> _Spans:
    path = _spans(lattice, flow, flow.best_arcs)
    spoken = _Spans._make(column[lattice.vocabulary.key_of_word[path.word] != NO_WORD] for column in path)
    if lattice.headers[0].words_mark_onsets and len(spoken.word):
        return spoken._replace(end=np.append(spoken.start[1:], path.end[-1]))
    return spoken


def _distinct_spans(lattice: LatticeBatch, flow: Flow) -> _Spans:
    """In order of key, with the arcs of one key and span summed."""
    key_of_word = lattice.vocabulary.key_of_word
    if lattice.headers[0].words_mark_onsets:
        lattice = remove_fillers(lattice, flow, key_of_word[lattice.arcs.word] != NO_WORD)
        flow = forward_backward(lattice)
    arcs = _spans(lattice, flow, np.flatnonzero(key_of_word[lattice.arcs.word]))
    order = np.lexsort((arcs.end, arcs.start, key_of_word[arcs.word]))
    columns = np.stack([key_of_word[arcs.word], arcs.start, arcs.end])[:, order]
    firsts = np.flatnonzero(np.diff(columns, prepend=-1).any(axis=0))
    distinct = _Spans._make(column[order[firsts]] for column in arcs)
    return distinct._replace(posterior=np.add.reduceat(arcs.posterior[order], firsts))


def _spans(lattice: LatticeBatch, flow: Flow, arcs: Ints | Longs) -> _Spans:
    word, topology = lattice.arcs.word, lattice.topology
    position, posterior = (
        positions(lattice, lattice.vocabulary.key_of_word[word]),
        arc_posteriors(lattice, flow),
    )
    if lattice.arcs.confidence is not None:
        posterior *= lattice.arcs.confidence
    return _Spans(
        word[arcs], position[topology.source[arcs]], position[topology.target[arcs]], posterior[arcs]
    )
