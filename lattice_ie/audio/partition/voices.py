"""Gender and bandwidth, from counts of frames. The counts of two excerpts together are the sum of theirs."""

import numpy as np

from lattice_ie.audio.partition.features import HIGHEST_PITCH, LOWEST_PITCH, Features
from lattice_ie.audio.partition.records import Voice
from lattice_ie.jit import Longs

_PITCH_EDGES = np.geomspace(LOWEST_PITCH, HIGHEST_PITCH, 65)
_TELEPHONE_RATIO = 10 ** (-45 / 10)
_HIGHEST_MALE, _LOWEST_FEMALE = 142, 152
"""Of the lower quartile of pitch, which lively speech raises less than it does the median."""
_LEAST_VOICED_FRAMES = 15


def voice_counts(features: Features, frames: Longs) -> Longs:
    """Frames of wide band, of telephone band, and at each pitch."""
    pitches, _ = np.histogram(features.pitch[frames], _PITCH_EDGES)
    is_telephone = features.high_power[frames].sum() < _TELEPHONE_RATIO * features.power[frames].sum()
    return np.concatenate([[0, len(frames)] if is_telephone else [len(frames), 0], pitches])


def voice_of(counts: Longs) -> Voice:
    wide, telephone, voiced = counts[0], counts[1], counts[2:].cumsum()
    pitch = np.interp(voiced[-1] / 4, voiced, _PITCH_EDGES[1:])
    is_unsure = voiced[-1] < _LEAST_VOICED_FRAMES or _HIGHEST_MALE < pitch < _LOWEST_FEMALE
    return Voice(
        None if is_unsure else "male" if pitch <= _HIGHEST_MALE else "female",
        "telephone" if telephone > wide else "wide",
    )
