"""Where the punctuation of written text lies in its lattice."""

from itertools import pairwise

import numpy as np

from lattice_ie.jit import Bools, Ints, Longs
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.lattice.vocabulary import NO_WORD


def before_marks(batch: LatticeBatch, key: Ints, position: Longs, by_lattice: list[Ints | None]) -> Bools:
    """By arc: one of its header's `breaks` or `stops` follows it.

    A mark lies at a position, so it also follows a name that was recovered before it.
    """
    marked, topology, heard = np.zeros(len(key), bool), batch.topology, batch.arcs.heard
    is_as_read = (key != NO_WORD) & (True if heard is None else heard == NO_WORD)
    for words, (first, end) in zip(by_lattice, pairwise(topology.first_arcs.tolist()), strict=True):
        if words is not None:
            ends = position[topology.target[first:end]]
            as_read = ends[is_as_read[first:end]]
            at = as_read[words[words < len(as_read)]]
            marked[first:end] = np.searchsorted(at, ends, "right") > np.searchsorted(at, ends)
    return marked
