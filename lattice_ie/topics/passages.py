"""Passages: the utterances, sentences or breath groups between which a story may end."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from lattice_ie.jit import Bools, Floats, Ints, Longs
from lattice_ie.lattice.batch import Header, LatticeBatch, look_up, offsets_of
from lattice_ie.lattice.positions import positions, seconds
from lattice_ie.lattice.posteriors import Flow
from lattice_ie.lattice.punctuation import before_marks
from lattice_ie.lattice.vocabulary import NO_WORD

_LONGEST, _LONGEST_SENTENCE = 80, 200  # Words. What is longer is cut into pieces.
_PIECE = 25
_PAUSE, _SILENCE = 0.4, 2.0  # Seconds. The first cuts a long utterance, and the second any.


class Passage(msgspec.Struct, gc=False):
    start: float | None
    """Seconds from the start of the recording, or None if nothing says."""
    end: float | None
    speech: tuple[float, float] | None
    """When its first word starts and its last one ends."""
    speaker: str | None
    n_words: int
    ends_sentence: bool
    text: str
    """Its part of the best path."""

    @property
    def middle(self) -> float | None:
        start, end = self.speech or (self.start, self.end)
        return start if start is None or end is None else (start + end) / 2


class Passages(NamedTuple):
    """Those of a batch, numbered through it. Each lattice has one at least."""

    passages: list[Passage]
    offsets: Ints
    """Where each lattice's passages begin."""
    cuts: Longs
    """The position at which each begins."""

    def of_states(self, batch: LatticeBatch) -> Ints:
        """For the batch that was cut, or the same with other weights or words."""
        passage = np.repeat(self.offsets[:-1], np.diff(batch.topology.state_offsets))
        if len(self.passages) > len(batch):
            position = positions(batch, look_up(batch.vocabulary.key_of_word, batch.arcs.word))
            for lattice in np.flatnonzero(np.diff(self.offsets) > 1).tolist():
                states = slice(*batch.topology.state_offsets[lattice : lattice + 2])
                passage[states] = self.holding(lattice, position[states])
        return passage

    def holding(self, lattice: int, position: Longs) -> Longs:
        first, end = self.offsets[lattice : lattice + 2]
        return np.searchsorted(self.cuts[first + 1 : end], position, "right") + int(first)


def cut_passages(
    batch: LatticeBatch, flow: Flow, times_to_cut: Callable[[Header], Sequence[float]] = lambda _: ()
) -> Passages:
    """Cut at the ends of sentences, at changes of speaker, at silences, at the given times, and at the pauses
    of a long utterance."""
    key = look_up(batch.vocabulary.key_of_word, batch.arcs.word)
    position, spoken = positions(batch, key), np.flatnonzero(key[flow.best_arcs] != NO_WORD)
    arcs, bounds = flow.best_arcs[spoken], np.searchsorted(spoken, flow.best_offsets).tolist()
    ends_sentence = before_marks(batch, key, position, [header.stops for header in batch.headers])[arcs]
    opening = position[batch.topology.source[arcs]]
    times = np.stack([seconds(opening), seconds(position[batch.topology.target[arcs]])])
    passages, firsts, sizes = list[Passage](), list[int](), list[int]()
    for header, (first, end) in zip(batch.headers, pairwise(bounds), strict=True):
        own = None if header.timing == "absent" else times[:, first:end] + (header.offset or 0.0)
        edges, speakers = _cut(header, ends_sentence[first:end], own, times_to_cut(header))
        passages += _passages(header, edges, speakers, own, ends_sentence[first:end])
        firsts += [first + edge for edge in edges[:-1]]
        sizes.append(len(edges) - 1)
    texts = batch.vocabulary.texts(batch.arcs.word[arcs], np.array([*firsts, len(arcs)], np.int32))
    for passage, text in zip(passages, texts, strict=True):
        passage.text = text
    return Passages(passages, offsets_of(sizes), np.append(opening, 0)[firsts])


def _cut(
    header: Header, ends_sentence: Bools, times: Floats | None, forced: Sequence[float]
) -> tuple[list[int], list[str | None] | None]:
    """The words at which passages begin and the last one ends; and each word's speaker, if they differ."""
    n_words, is_cut, speakers = len(ends_sentence), ends_sentence[:-1].copy(), None
    pauses = np.zeros(len(is_cut)) if times is None else times[0, 1:] - times[1, :-1]
    is_cut |= pauses >= _SILENCE
    if times is not None and len(forced):
        is_cut |= np.diff(np.searchsorted(forced, times.mean(axis=0))) > 0
    if times is not None and header.turns:
        speakers = [header.turns.speaker_at(*span) for span in times.T.tolist()]
        for at in range(1, n_words):
            speakers[at] = speakers[at] or speakers[at - 1]
            is_cut[at - 1] |= speakers[at - 1] not in (None, speakers[at])
    longest = _LONGEST_SENTENCE if header.stops is not None else _LONGEST if n_words <= _LONGEST else 0
    edges = [0]
    for end in [*(np.flatnonzero(is_cut) + 1).tolist(), n_words]:
        if end - edges[-1] > longest:
            edges += [edges[-1] + at for at in _at_pauses(pauses[edges[-1] : end - 1])]
        edges.append(end)
    return edges, speakers


def _at_pauses(pauses: Floats) -> list[int]:
    """Cut at each clear pause, and between those at the longest pause near every `_PIECE` words."""
    cuts = [0]
    for end in [*(np.flatnonzero(pauses >= _PAUSE) + 1).tolist(), len(pauses) + 1]:
        while end - cuts[-1] > 2 * _PIECE:
            earliest = cuts[-1] + _PIECE // 2
            cuts.append(earliest + int(pauses[earliest - 1 : earliest - 1 + _PIECE].argmax()))
        cuts.append(end)
    return cuts[1:-1]


def _passages(
    header: Header,
    edges: list[int],
    speakers: list[str | None] | None,
    times: Floats | None,
    ends_sentence: Bools,
) -> list[Passage]:
    start, end = header.span
    passages = []
    for first, past in pairwise(edges):
        speech = None
        if times is not None and past > first:
            speech = (round(float(times[0, first]), 6), round(float(times[1, past - 1]), 6))
        own_start, own_end = speech or (start, end)
        # An utterance's own edges are kept, unless it is a whole channel that has long been silent.
        if speech and not first and start is not None and speech[0] - start < _SILENCE:
            own_start = start
        if speech and past == edges[-1] and end is not None and end - speech[1] < _SILENCE:
            own_end = end
        speaker = (speakers[past - 1] if speakers else None) or header.speaker
        passages.append(
            Passage(
                own_start, own_end, speech, speaker, past - first, bool(past and ends_sentence[past - 1]), ""
            )
        )
    return passages
