"""Batches that need no vocabulary, for another process or for later in this one."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.formats.context import Context
from lattice_ie.lattice.batch import LatticeBatch, MarkFiles, look_up


class Parcel(NamedTuple):
    """It is pickled, but only for this run's own workers and temporary file."""

    batch: LatticeBatch
    """With neither vocabulary nor aligner. Its arcs count in `words`."""
    words: list[str]
    aligns: bool


def parcel_of(batch: LatticeBatch) -> Parcel:
    numbers, written = np.zeros(len(batch.vocabulary.written), np.int32), batch.vocabulary.written
    numbers[batch.arcs.word] = 1
    used = np.flatnonzero(numbers)
    numbers[used] = np.arange(len(used))
    nothing: Any = None
    arcs = batch.arcs._replace(word=look_up(numbers, batch.arcs.word))
    bare = replace(batch, arcs=arcs, vocabulary=nothing, aligner=None)
    return Parcel(bare, [written[word] for word in used.tolist()], batch.aligner is not None)


def opened(pieces: Iterable[LatticeBatch | Parcel], context: Context) -> Iterator[LatticeBatch]:
    @cache
    def aligner_of(source: str, marks: tuple[MarkFiles, ...]) -> Any:
        """Each file has its own, as when it was read."""
        shared = context.aligner(marks)
        return shared and partial(shared)

    for piece in pieces:
        if isinstance(piece, LatticeBatch):
            batch, aligns = piece, piece.aligner is not None
        else:
            batch, words, aligns = piece
            ids = context.vocabulary.add(words, keeps_variants=True)
            arcs = batch.arcs._replace(word=look_up(ids, batch.arcs.word))
            batch = replace(batch, arcs=arcs, vocabulary=context.vocabulary)
        first = batch.headers[0]
        yield replace(batch, aligner=aligner_of(first.source, first.origin.marks)) if aligns else batch
