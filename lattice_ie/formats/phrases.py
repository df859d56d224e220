"""Words whose times are known in part: those of their phrase, or of their neighbours."""

import numpy as np

from lattice_ie.formats.transcripts import NO_CONFIDENCE, Words
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.lattice.positions import MAX_SECONDS
from lattice_ie.lattice.vocabulary import Vocabulary


class Phrases:
    def __init__(self) -> None:
        self.words: list[str] = []
        self._edges: list[float | None] = []
        """The start and end of each word in turn."""
        self._confidences: list[float] = []

    def add(self, words: list[str], start: float | None, end: float | None, confidence: float | None) -> None:
        if not words:
            return
        if confidence is not None and 0 < confidence < 1:
            confidence **= 1 / len(words)  # Their product is the phrase's.
        self.words += words
        self._edges += [start, *[None] * (2 * len(words) - 2), end]
        self._confidences += [NO_CONFIDENCE if confidence is None else confidence] * len(words)

    def timed(self, vocabulary: Vocabulary) -> Words:
        """Between two known times, words share the seconds by their lengths. NaN if no time is known."""
        edges = np.array(self._edges, float).clip(-MAX_SECONDS, 2 * MAX_SECONDS)  # Wrong still, but finite.
        letters = np.repeat(offsets_of([len(word) + 1 for word in self.words]), 2)[1:-1]
        is_known = ~np.isnan(edges)
        if is_known.any():
            edges[~is_known] = np.interp(letters[~is_known], letters[is_known], edges[is_known])
        return Words(vocabulary.add(self.words), edges[::2], edges[1::2], np.array(self._confidences, float))

    def name_row(self, row: int) -> str:
        return repr(self.words[row][:40])
