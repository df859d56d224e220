"""Changes of speaker that the segmentation model has missed."""

import numpy as np

from lattice_ie.audio.partition.features import Singles
from lattice_ie.audio.partition.gaussians import allowance, frame_counts, misfit, moments_of

_STEP = 8
_SHORTEST = 5
"""In steps."""
_RIVALS = 4  # About as many sets as one window holds.
_LEAST_COST = 0.8  # Under 1, since clustering can undo a wrong cut but cannot make a missing one.


def changes(cepstra: Singles) -> list[int]:
    """The frames at which another voice may begin."""
    if len(cepstra) < 2 * _SHORTEST * _STEP:
        return []
    steps = np.split(cepstra, range(_STEP, len(cepstra) - _STEP + 1, _STEP))
    running = np.cumsum([moments_of(step) for step in steps], axis=0)
    whole, before = running[-1], running[_SHORTEST - 1 : -_SHORTEST]
    after = whole - before
    losses = misfit(whole) - misfit(before) - misfit(after)
    costs = losses / allowance(frame_counts(before), frame_counts(after), _RIVALS)
    if costs.max() < _LEAST_COST:
        return []
    cut = (_SHORTEST + int(losses.argmax())) * _STEP
    return [*changes(cepstra[:cut]), cut, *(cut + later for later in changes(cepstra[cut:]))]
