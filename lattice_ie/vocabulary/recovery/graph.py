"""The probable part of a batch, with its words as phones.

Where times are exact, all the states of one instant are one place, and arcs that differ only in their
history are one edge. That is far smaller than the lattice, and a name may join any two edges that meet.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Bools, Floats, Ints, Longs
from lattice_ie.lattice.batch import LatticeBatch, by_state, look_up, offsets_of, owners
from lattice_ie.lattice.positions import positions, seconds
from lattice_ie.lattice.posteriors import Flow, arc_posteriors
from lattice_ie.lattice.vocabulary import NO_WORD
from lattice_ie.vocabulary.recovery.sounds import Sounds

_LEAST_ARC = 1e-4
_LEAST_EDGE = 3e-3
_LONGEST_PAUSE = 0.3
"""Seconds of silence within a name."""


class Edges(NamedTuple):
    """By source, then by word."""

    offsets: Ints
    """By place."""
    source: Ints
    target: Ints
    sound: Ints
    """The run of `phones` that the word has. A pause has an empty one."""
    log_posterior: Floats
    """Of the word, wherever it starts or wherever it ends."""
    phone_offsets: Ints
    phones: Ints


class BestWords(NamedTuple):
    """The words of the best paths."""

    offsets: Ints
    """By lattice."""
    start: Longs
    end: Longs
    word: Ints
    certainty: Floats
    """The posterior, times the confidence if there is one."""


class WordGraph:
    def __init__(self, batch: LatticeBatch, flow: Flow, sounds: Sounds) -> None:
        self.batch, self.flow = batch, flow
        self._key = look_up(batch.vocabulary.key_of_word, batch.arcs.word)
        self._find_places()
        posterior = arc_posteriors(batch, flow)
        is_best = np.zeros(len(posterior), bool)
        is_best[flow.best_arcs] = True
        source, target = self.place[batch.topology.source], self.place[batch.topology.target]
        arcs = np.flatnonzero(((posterior >= _LEAST_ARC) | is_best) & (source != target))
        arcs = arcs[np.lexsort((-posterior[arcs], target[arcs], self._key[arcs], source[arcs]))]
        source, target, key, posterior = source[arcs], target[arcs], self._key[arcs], posterior[arcs]

        of_word = np.maximum(_group_sums(source, key, posterior), _group_sums(target, key, posterior))
        of_word = of_word.clip(1e-9, 1.0)
        self.best = self._best_words(arcs, of_word)
        firsts = np.flatnonzero(_begins_run(source, key, target))
        edge = np.searchsorted(firsts, np.arange(len(arcs)), "right") - 1
        firsts = firsts[np.bincount(edge, posterior + is_best[arcs], len(firsts)) >= _LEAST_EDGE]
        self._set_edges(arcs[firsts], np.log(of_word[firsts]), sounds)

    def states_at(self, place: int) -> Longs:
        return self._by_place[self._state_offsets[place] : self._state_offsets[place + 1]]

    def _find_places(self) -> None:
        batch = self.batch
        position, lattice = positions(batch, self._key), owners(batch.topology.state_offsets)
        merges = by_state(batch, [header.timing == "exact" for header in batch.headers])
        rank = np.where(merges, position, np.arange(len(position)))
        self._by_place = order = np.lexsort((rank, lattice))
        begins = _begins_run(lattice[order], rank[order])
        self._state_offsets = np.append(np.flatnonzero(begins), len(order))
        self.place: Ints = np.empty(len(order), np.int32)
        """By state."""
        self.place[order] = np.cumsum(begins) - 1
        self.position: Longs = position[order[begins]]
        """By place."""
        self.place_offsets: Longs = np.searchsorted(lattice[order[begins]], np.arange(len(batch) + 1))
        """By lattice."""

    def _best_words(self, arcs: Longs, of_word: Floats) -> BestWords:
        batch, best = self.batch, self.flow.best_arcs
        certainty = np.ones(len(self._key))
        certainty[arcs] = of_word
        if batch.arcs.confidence is not None:
            certainty *= batch.arcs.confidence
        spoken = np.flatnonzero(self._key[best] != NO_WORD)
        offsets, best = np.searchsorted(spoken, self.flow.best_offsets).astype(np.int32), best[spoken]
        start, end = (self.position[self.place[ends[best]]] for ends in batch.topology[2:])
        return BestWords(offsets, start, end, batch.arcs.word[best], certainty[best])

    def _set_edges(self, arcs: Longs, log_posterior: Floats, sounds: Sounds) -> None:
        keys, sound = np.unique(self._key[arcs], return_inverse=True)
        spellings = [self.batch.vocabulary.keys[key] for key in keys.tolist()]
        said = [()] * spellings.count("") + sounds.of_heard([word for word in spellings if word])
        phone_offsets = offsets_of([len(each) for each in said])
        source, target = (self.place[ends[arcs]] for ends in self.batch.topology[2:])
        is_pause = self._key[arcs] == NO_WORD
        is_brief = seconds(self.position[target] - self.position[source]) <= _LONGEST_PAUSE
        kept = np.where(is_pause, is_brief, np.diff(phone_offsets)[sound] > 0)
        self.arc: Longs = arcs[kept]
        """By edge: the most probable of its arcs."""
        self.edges = Edges(
            offsets_of(np.bincount(source[kept], minlength=len(self.position))),
            source[kept],
            target[kept],
            sound[kept].astype(np.int32),
            log_posterior[kept],
            phone_offsets,
            np.fromiter(chain.from_iterable(said), np.int32),
        )


def _begins_run(*columns: Ints | Longs) -> Bools:
    begins: Bools = np.arange(len(columns[0])) == 0
    for column in columns:
        begins[1:] |= column[1:] != column[:-1]
    return begins


def _group_sums(place: Ints, key: Ints, posterior: Floats) -> Floats:
    _, group = np.unique(place.astype(np.int64) << 32 | key, return_inverse=True)
    return np.bincount(group, posterior).astype(np.float64)[group]
