"""One window, reduced to what the later steps need."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from lattice_ie.audio.partition.features import Features, features
from lattice_ie.audio.partition.segmenter import Segmenter
from lattice_ie.audio.partition.statistics import Sums, sums_of
from lattice_ie.audio.partition.windows import WINDOW_SAMPLES, Window, seconds_at

_PAUSE_FRAMES = 15  # Longer than the closure of a stop, so that no word is cut.
_LULL_EVERY = 120


class Excerpt(NamedTuple):
    """What one speaker says in one window."""

    runs: list[tuple[int, int]]
    """In frames of the recording."""
    sums: Sums


class Lull(NamedTuple):
    """The quietest moment of two seconds, where speech can be cut if it has to be."""

    time: float
    power: float


class Heard(NamedTuple):
    excerpts: list[Excerpt]
    lulls: list[Lull]
    end: float


def hear(window: Window, segmenter: Segmenter) -> Heard:
    if window.samples.min() == window.samples.max():
        return Heard([], [], window.end)
    sound = np.zeros(WINDOW_SAMPLES, np.float32)
    sound[: len(window.samples)] = window.samples
    activity, measured, own = segmenter.activity(sound), features(sound), window.own_frames
    is_alone = activity.sum(axis=1) == 1
    excerpts = []
    for speaks in activity.T:
        if speaks[own].any():
            edges = np.flatnonzero(np.diff(speaks[own], prepend=False, append=False))
            runs = (edges + window.first_frame + own.start).reshape(-1, 2).tolist()
            clean = speaks & is_alone
            excerpts.append(Excerpt(runs, sums_of(measured, clean if clean.any() else speaks)))
    return Heard(excerpts, _lulls(window, measured) if excerpts else [], window.end)


def _lulls(window: Window, measured: Features) -> list[Lull]:
    power, own = uniform_filter1d(measured.power + measured.high_power, _PAUSE_FRAMES), window.own_frames
    starts = range(own.start, own.stop, _LULL_EVERY)
    frames = (start + int(power[start : min(start + _LULL_EVERY, own.stop)].argmin()) for start in starts)
    return [Lull(seconds_at(window.first_frame + frame), float(power[frame])) for frame in frames]
