"""A stream of samples as the overlapping windows that the segmentation model takes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lattice_ie.audio.sound import RATE, Samples

WINDOW_SAMPLES = 10 * RATE
WINDOW_FRAMES = 589
FRAME_STEP, FRAME_LENGTH = 270, 991

_MARGIN = 44  # Frames at each edge, where the model lacks context and the next window decides.
_HOP = WINDOW_FRAMES - 2 * _MARGIN


class Window(NamedTuple):
    first_frame: int
    samples: Samples
    is_last: bool

    @property
    def own_frames(self) -> slice:
        """Those for which this window decides. Each frame of the recording has one such window."""
        end = min(-(-len(self.samples) // FRAME_STEP), WINDOW_FRAMES) if self.is_last else _MARGIN + _HOP
        return slice(_MARGIN if self.first_frame else 0, end)

    @property
    def end(self) -> float:
        return (self.first_frame * FRAME_STEP + len(self.samples)) / RATE


def seconds_at(frame: int) -> float:
    """Where the frame takes over from the one before."""
    return (frame * FRAME_STEP + (FRAME_LENGTH - FRAME_STEP) / 2) / RATE


def windows(blocks: Iterable[Samples]) -> Iterator[Window]:
    waiting, first = np.empty(0, np.int16), 0
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) > WINDOW_SAMPLES:
            yield Window(first, waiting[:WINDOW_SAMPLES], False)
            waiting, first = waiting[_HOP * FRAME_STEP :], first + _HOP
    if len(waiting):
        yield Window(first, waiting, True)
