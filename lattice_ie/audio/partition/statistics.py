"""What is known of a voice, as one row of sums. The row of two excerpts together is the sum of theirs."""

import numpy as np
from numpy.typing import NDArray

from lattice_ie.audio.partition.features import CEPSTRA, HIGHEST_PITCH, LOWEST_PITCH, Features
from lattice_ie.audio.partition.records import Voice

Sums = NDArray[np.float64]

_PITCH_EDGES = np.geomspace(LOWEST_PITCH, HIGHEST_PITCH, 65)
_MOMENTS = (CEPSTRA + 1) ** 2
_PITCHES = slice(_MOMENTS, _MOMENTS + len(_PITCH_EDGES) - 1)
_TELEPHONE_FRAMES = _PITCHES.stop

_TELEPHONE_RATIO = 10 ** (-40 / 10)
_HIGHEST_MALE, _LOWEST_FEMALE = 155, 165
_LEAST_VOICED_FRAMES = 15


def sums_of(features: Features, frames: NDArray[np.bool_]) -> Sums:
    rows = np.column_stack([np.ones(frames.sum()), features.cepstra[frames]])
    pitches, _ = np.histogram(features.pitch[frames], _PITCH_EDGES)
    is_telephone = features.high_power[frames].sum() < _TELEPHONE_RATIO * features.power[frames].sum()
    return np.concatenate([(rows.T @ rows).ravel(), pitches, [is_telephone * len(rows)]])


def frame_counts(sums: Sums) -> Sums:
    return sums[..., 0]


def moments(sums: Sums) -> Sums:
    """The summed outer products of the frames' cepstra, each with a 1 put before it."""
    return sums[..., :_MOMENTS].reshape(*sums.shape[:-1], CEPSTRA + 1, CEPSTRA + 1)


def voice_of(sums: Sums) -> Voice:
    voiced = sums[_PITCHES].cumsum()
    pitch = np.interp(voiced[-1] / 2, voiced, _PITCH_EDGES[1:])
    is_unsure = voiced[-1] < _LEAST_VOICED_FRAMES or _HIGHEST_MALE < pitch < _LOWEST_FEMALE
    return Voice(
        None if is_unsure else "male" if pitch <= _HIGHEST_MALE else "female",
        "telephone" if sums[_TELEPHONE_FRAMES] > frame_counts(sums) / 2 else "wide",
    )
