"""One window, reduced to what the later steps need."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from lattice_ie.audio.partition.changes import changes
from lattice_ie.audio.partition.features import Features, Singles, features
from lattice_ie.audio.partition.gaussians import moments_of
from lattice_ie.audio.partition.segmenter import Segmenter
from lattice_ie.audio.partition.voices import voice_counts
from lattice_ie.audio.partition.windows import WINDOW_FRAMES, WINDOW_SAMPLES, Window, seconds_at
from lattice_ie.jit import Bools, Floats, Longs

_PAUSE_FRAMES = 15  # Longer than the closure of a stop, so that no word is cut.
_LULL_EVERY = 120
_FAINTEST = 10 ** (-20 / 10)  # Fainter frames say more of the background than of the voice.
_CHANGE_REACH = 20
_SURE_FRAMES, _SURE = (90, 240), (0.8, 0.95)
"""The probability of speech that is needed grows with the length: a lone word never gets a high one."""


class Excerpt(NamedTuple):
    """What one speaker says in one window."""

    runs: list[list[int]]
    """Each a start and an end, in frames of the recording."""
    is_sure: bool
    """The model takes some music for speech, but seldom firmly."""
    window: int
    """Its first frame."""
    local_speaker: int
    """The model's number for the speaker, which means nothing in another window."""
    moments: Floats
    voice_counts: Longs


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
    speech, activity = segmenter(sound)
    own = window.own_frames
    if not activity[own].any():
        return Heard([], [], window.end)
    measured, excerpts = features(sound), []
    power = uniform_filter1d(measured.power + measured.high_power, _PAUSE_FRAMES)
    is_alone = activity.sum(axis=1) == 1
    for local, whole in enumerate(activity.T[activity.any(axis=0)]):
        for speaks in _by_voice(whole, is_alone, measured, power):
            if speaks[own].any():
                edges = np.flatnonzero(np.diff(speaks[own], prepend=False, append=False))
                runs = (edges + window.first_frame + own.start).reshape(-1, 2).tolist()
                is_sure = bool(
                    np.quantile(speech[speaks], 0.75) > np.interp(speaks.sum(), _SURE_FRAMES, _SURE)
                )
                moments = moments_of(measured.cepstra[_clear_frames(speaks, is_alone, measured)])
                counts = voice_counts(measured, np.flatnonzero(speaks))
                excerpts.append(Excerpt(runs, is_sure, window.first_frame, local, moments, counts))
    return Heard(excerpts, _lulls(window, power), window.end)


def _clear_frames(speaks: Bools, is_alone: Bools, measured: Features) -> Longs:
    frames = np.flatnonzero(speaks & is_alone if (speaks & is_alone).any() else speaks)
    power = measured.power[frames]
    return frames[power >= _FAINTEST * np.quantile(power, 0.9)]


def _by_voice(speaks: Bools, is_alone: Bools, measured: Features, power: Singles) -> Iterator[Bools]:
    """The frames of one of the model's speakers, cut at the quietest moment near each change of voice."""
    clear, frames = _clear_frames(speaks, is_alone, measured), np.arange(WINDOW_FRAMES)
    cuts = []
    for change in changes(measured.cepstra[clear]):
        near = frames[max(clear[change - 1] - _CHANGE_REACH, 0) : clear[change] + _CHANGE_REACH]
        cuts.append(near[power[near].argmin()])
    for start, end in itertools.pairwise([0, *sorted(cuts), WINDOW_FRAMES]):
        yield speaks & (frames >= start) & (frames < end)


def _lulls(window: Window, power: Singles) -> list[Lull]:
    own = window.own_frames
    starts = range(own.start, own.stop, _LULL_EVERY)
    frames = (start + int(power[start : min(start + _LULL_EVERY, own.stop)].argmin()) for start in starts)
    return [Lull(seconds_at(window.first_frame + frame), float(power[frame])) for frame in frames]
