"""Word alignment with whichever of the models beside the lattices fits them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.word_marks import token_marks, transition_marks
from lattice_ie.jit import Records
from lattice_ie.lattice.alignment import ALIGNED, MISFIT, align
from lattice_ie.lattice.batch import LatticeBatch, MarkFiles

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
        for path, marks in self._marks.items() if n_timed else ():
            aligned, verdicts = align(batch, marks)
            if 2 * np.count_nonzero(verdicts != MISFIT) >= n_timed:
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
