"""The tagger at work on the words of a vocabulary."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.entities.search.runs import Runs
from lattice_ie.entities.search.view import View
from lattice_ie.entities.tagger.crf import ROLES, SINGLE, probable_spans
from lattice_ie.entities.tagger.model import UNKNOWN, Tagger
from lattice_ie.entities.tagger.spelling import case_of, marks_of
from lattice_ie.jit import Bools, Ints, Records, record_type
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.text.entity_types import is_numeric
from lattice_ie.text.keys import split_marked

_LEAST_PROBABILITY = 0.02
WORD = record_type(
    slot=np.int32,  # Its row among the embedded words, or 0 until it has been met.
    case=np.int32,
    has_break=np.bool_,  # It is written with punctuation after it, as in some CTMs.
    has_stop=np.bool_,
    rarity=np.float32,  # The log of its rank by frequency.
    name=np.float32,  # The probability that it is a name, if it stands alone with no case.
)
_UNKNOWN_RARITY = 13.0


class Tagged(NamedTuple):
    sequence: Ints
    spans: Records
    """Rows of `crf.SPAN`, with offsets within their sequences."""


class Reading:
    """Each word is embedded once. Threads may share one."""

    def __init__(self, tagger: Tagger, vocabulary: Vocabulary) -> None:
        self.tagger, self.vocabulary = tagger, vocabulary
        self._words = np.zeros(0, WORD)
        self._embedded, self._count = tagger.embed([""])[0], 1
        self._is_name = np.array([not is_numeric(kind) for kind in tagger.types])
        self._lock = threading.Lock()

    def describe(self, words: Ints) -> Records:
        """Rows of WORD."""
        with self._lock:
            self._words = _with_room(self._words, len(self.vocabulary.surface))
            if len(new := np.unique(words[self._words["slot"][words] == 0])):
                self._add(new)
            return self._words[words]

    def punctuation(self, view: View, arcs: Ints) -> tuple[Bools, Bools]:
        """Whether any follows each arc's word, and whether it ends a sentence."""
        words = self.describe(view.batch.arcs.word[arcs])
        return view.before_break[arcs] | words["has_break"], view.before_stop[arcs] | words["has_stop"]

    def tag(self, sequences: Runs, before_break: Bools) -> Tagged:
        words, offsets = self.describe(sequences.items), sequences.offsets
        marks = marks_of(words["case"], before_break, offsets)
        spans = probable_spans(
            self.tagger.potentials(self._embedded, words["slot"], marks, offsets), offsets, _LEAST_PROBABILITY
        )
        sequence = (np.searchsorted(offsets, spans["start"], "right") - 1).astype(np.int32)
        spans["start"] -= offsets[sequence]
        spans["end"] -= offsets[sequence]
        # The decision was trained on so many digits.
        spans["probability"] = spans["probability"].round(4)
        return Tagged(sequence, spans)

    def _add(self, ids: Ints) -> None:
        spellings = [self.vocabulary.surface[word] for word in ids.tolist()]
        embedded, rows = self.tagger.embed(spellings)
        new, each = np.empty(len(ids), WORD), np.arange(len(ids) + 1, dtype=np.int32)
        alone = self.tagger.potentials(embedded, each[:-1], np.zeros(len(ids), np.int32), each)
        singles = alone[:, SINGLE::ROLES]
        new["name"] = (singles @ self._is_name / (alone[:, 0] + singles.sum(axis=1))).round(3)
        new["slot"], new["case"] = self._count + each[:-1], list(map(case_of, spellings))
        marks = [{} if word.isalpha() else split_marked(word)[1] for word in spellings]
        new["has_break"], new["has_stop"] = [*map(bool, marks)], [any(each.values()) for each in marks]
        new["rarity"] = np.where(rows == UNKNOWN, _UNKNOWN_RARITY, np.log1p(rows))
        self._embedded = _with_room(self._embedded, self._count + len(ids))
        self._embedded[new["slot"]], self._words[ids] = embedded, new
        self._count += len(ids)


def _with_room(rows: NDArray[Any], needed: int) -> NDArray[Any]:
    if needed <= len(rows):
        return rows
    grown = np.zeros((2 * needed, *rows.shape[1:]), rows.dtype)
    grown[: len(rows)] = rows
    return grown
