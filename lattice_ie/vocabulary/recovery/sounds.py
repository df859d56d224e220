"""Words as phone ids, and the odds that one phone is heard as another."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats
from lattice_ie.vocabulary.pronouncer import Pronouncer
from lattice_ie.vocabulary.recovery.model import Model

Sound = tuple[int, ...]

_MAX_PHONES = 512
_PROBE = "the quick brown fox jumps over a lazy dog"
# For phones with no learnt costs: English averages, with every substitution alike.
_SAME, _OTHER, _DELETED, _INSERTED = math.log(0.6 * 25), math.log(0.3), math.log(0.08), math.log(0.08)


class Confusion(NamedTuple):
    """Log odds against chance, as in `Model`. A good match sums to more than 0."""

    substitution: Floats
    """By phone heard, then phone said."""
    deletion: Floats
    insertion: Floats


class Sounds:
    """Threads may share one."""

    def __init__(self, pronouncer: Pronouncer, model: Model) -> None:
        self.pronouncer = pronouncer
        substitution = np.full((_MAX_PHONES, _MAX_PHONES), _OTHER)
        np.fill_diagonal(substitution, _SAME)
        self.confusion = Confusion(
            substitution, np.full(_MAX_PHONES, _DELETED), np.full(_MAX_PHONES, _INSERTED)
        )
        probed = [phone for each in pronouncer.pronounce(_PROBE.split()) if each for phone in each[0][0]]
        self._is_learnt = bool(probed) and set(map(_without_stress, probed)) <= set(model.phones)
        self._ids: dict[str, int] = {}
        if self._is_learnt:
            self._ids = {phone: number for number, phone in enumerate(model.phones)}
            learnt = slice(len(model.phones))
            substitution[learnt, learnt] = np.transpose(model.substitution)
            self.confusion.deletion[learnt] = model.deletion
            self.confusion.insertion[learnt] = model.insertion
        self._heard: dict[str, Sound] = {}
        self._lock = threading.Lock()

    def of_heard(self, words: Sequence[str]) -> list[Sound]:
        """The usual pronunciation of each of a lattice's words. It is empty if there is none."""
        if new := [word for word in dict.fromkeys(words) if word not in self._heard]:
            said = self.of_names(new, 1)
            self._heard.update(zip(new, (each[0][0] if each else () for each in said), strict=True))
        return [self._heard[word] for word in words]

    def of_names(self, words: list[str], n: int) -> list[list[tuple[Sound, float]]]:
        """Up to `n` pronunciations of each, with probabilities that sum to 1."""
        with self._lock:
            found = self.pronouncer.pronounce(words, n)
            totals = [sum(share for _, share in each) for each in found]
            return [
                [(tuple(map(self._id, phones)), share / total) for phones, share in each if phones and share]
                for each, total in zip(found, totals, strict=True)
            ]

    def perfect_score(self, sound: Sound) -> float:
        return float(self.confusion.substitution[sound, sound].sum())

    def _id(self, phone: str) -> int:
        if phone not in self._ids:
            plain = _without_stress(phone) if self._is_learnt else phone
            self._ids[phone] = self._ids.get(plain, len(self._ids) % _MAX_PHONES)
        return self._ids[phone]


def _without_stress(phone: str) -> str:
    return phone.rstrip("012").upper()
