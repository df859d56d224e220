"""What is known of a language's terms before any training: how common each is, and which are alike."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.jit import Bytes, Floats

Singles = NDArray[np.float32]
RAREST = 2e-6
"""The probability of an unknown term, and the least of any."""
_SHIFTS = np.array([0, 2, 4, 6], np.uint8)
_LEVELS = (np.arange(256, dtype=np.uint8)[:, None] >> _SHIFTS & 3).astype(np.float32) - np.float32(1.5)


class Meanings(NamedTuple):
    """By term id. They cover the first terms of a model, or none in a language that has no built-in one."""

    frequency: Singles
    """Among the terms of general text."""
    codes: Bytes
    """A vector, at two bits a number."""
    step: Singles
    """Between those levels, in each dimension."""

    def probability(self, terms: NDArray[Any]) -> Floats:
        return np.asarray(np.append(self.frequency, 0.0).take(terms, mode="clip") + RAREST)

    def vectors(self, terms: NDArray[Any]) -> Singles:
        """Of length 1, or 0 for an unknown term."""
        vectors, is_known = np.zeros((len(terms), len(self.step)), np.float32), terms < len(self.codes)
        if is_known.any():
            vectors[is_known] = _LEVELS[self.codes[terms[is_known]]].reshape(-1, len(self.step)) * self.step
        return unit_rows(vectors)


NO_MEANINGS = Meanings(np.zeros(0, np.float32), np.zeros((0, 0), np.uint8), np.zeros(0, np.float32))


def quantised(frequency: Floats, vectors: Singles) -> Meanings:
    """The vectors are centred, and their length is a multiple of four."""
    step = vectors.std(axis=0)
    levels = (np.floor(vectors / step).clip(-2, 1) + 2).astype(np.uint8).reshape(len(vectors), -1, 4)
    return Meanings(frequency.astype(np.float32), (levels << _SHIFTS).sum(axis=2, dtype=np.uint8), step)


def unit_rows(vectors: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9))
