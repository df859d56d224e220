"""Whether two sets of frames have one voice, judged by a Gaussian of full covariance for each.

A set of frames is given by its moments: the summed outer products of its cepstra, each with a 1 before it.
"""

import math

import numpy as np

from lattice_ie.audio.partition.features import CEPSTRA, Singles
from lattice_ie.jit import Floats

_PRIOR = np.diag([0.0] + [60.0] * CEPSTRA)  # Gives a covariance even to a single frame.
_CHANCE, _DRIFT = 160.0, 1.8


def moments_of(cepstra: Singles) -> Floats:
    rows = np.column_stack([np.ones(len(cepstra)), cepstra])
    return np.asarray(rows.T @ rows)


def frame_counts(moments: Floats) -> Floats:
    return moments[..., 0, 0]


def misfit(moments: Floats) -> Floats:
    """Minus the log likelihood of the frames under their own Gaussian, less a constant for each frame."""
    counts = frame_counts(moments)
    return np.asarray(counts / 2 * (np.linalg.slogdet(moments + _PRIOR)[1] - (CEPSTRA + 1) * np.log(counts)))


def allowance(counts: Floats, other_counts: Floats, rivals: int) -> Floats:
    """How much the misfit may grow when two sets of one voice are joined.

    One part is for chance, and as in the BIC it grows with the log of the number of sets compared. The other
    grows with the two sets, because a voice drifts. Without it, whoever speaks long enough would be split.
    """
    return _CHANCE * math.log(rivals + 2) + _DRIFT / (1 / counts + 1 / other_counts)
