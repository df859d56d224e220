"""Word alignment with whichever of the models beside the lattices fits them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.kaldi_setup import CUSTOM
from lattice_ie.formats.word_marks import token_marks, transition_marks
from lattice_ie.jit import Records
from lattice_ie.lattice.alignment import ALIGNED, MISFIT, align
from lattice_ie.lattice.batch import LatticeBatch, MarkFiles
from lattice_ie.lattice.vocabulary import NO_WORD
from lattice_ie.text.keys import is_silence

_SO = ", so word times are approximate."


class Aligner:
    def __init__(self, candidates: tuple[MarkFiles, ...], warn: Callable[[str, str], None]) -> None:
        self._candidates = candidates
        self._warn = warn

    @cached_property
    def _marks(self) -> dict[Path, Records]:
        found = {}
        for path, word_boundary in self._candidates:
            try:
                marks = token_marks(path) if word_boundary is None else transition_marks(path, word_boundary)
            except LatticeIEError as error:
                self._warn("not used for word times", str(error))
                continue
            if marks is not None:
                found[path] = marks
        return found

    def __call__(self, batch: LatticeBatch) -> LatticeBatch:
        """A model must fit most of the batch: a short lattice can fit the wrong one by chance."""
        n_timed = sum(header.frame_shift is not None for header in batch.headers)
        for (path, marks), soundless in product(self._marks.items(), _soundless(batch)) if n_timed else ():
            aligned, verdicts = align(batch, marks, soundless)
            if 2 * np.count_nonzero(verdicts != MISFIT) >= n_timed:
                if _is_chain(marks) and (origin := batch.headers[0].origin).shift_from == CUSTOM:
                    origin.shift_is_guessed = True
                    self._warn(str(path), f"is a chain model, and nothing gives its frame shift{_SO}")
                for header, verdict in zip(aligned.headers, verdicts.tolist(), strict=True):
                    header.origin.times_from = str(path)
                    if header.origin.shift_is_guessed and header.timing == "exact":
                        header.timing = "approximate"
                    if verdict != ALIGNED and header.frame_shift:
                        self._warn(header.source, f"some of its lattices cannot be aligned with {path}{_SO}")
                return aligned
        if self._marks and n_timed:
            tried = ", ".join(map(str, self._marks))
            self._warn(batch.headers[0].source, f"its frame labels do not fit {tried}{_SO}")
        return replace(batch, aligner=None)


def _soundless(batch: LatticeBatch) -> list[list[int]]:
    """The words that have no phones: as a decoder writes them, and after `lattice-align-words --silence-
    label`."""
    vocabulary = batch.vocabulary
    fillers = np.flatnonzero(vocabulary.key_of_word == NO_WORD).tolist()
    silences = [word for word in fillers if is_silence(vocabulary.surface[word])]
    return [vocabulary.known(["<s>", "</s>", "#0"]), silences]


def _is_chain(marks: Records) -> bool:
    """Each of its phones can be crossed in one frame."""
    return bool((marks["is_loop"] | marks["is_last"])[1:].all())
