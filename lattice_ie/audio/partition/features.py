"""Cepstra, pitch and loudness at the segmentation model's frames."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from lattice_ie.audio.partition.windows import FRAME_LENGTH, FRAME_STEP
from lattice_ie.audio.sound import RATE

Singles = NDArray[np.float32]

CEPSTRA = 19
LOWEST_PITCH, HIGHEST_PITCH = 60, 400

_SPECTRUM_LENGTH, _PITCH_LENGTH, _PITCH_FFT = 512, 720, 1024
_BANDS = 40
_HERTZ = fft.rfftfreq(_SPECTRUM_LENGTH, 1 / RATE)
_TELEPHONE_BAND = (_HERTZ > 300) & (_HERTZ < 3400)
_HIGH_BAND = (_HERTZ > 4400) & (_HERTZ < 7000)
_TINY = 1e-3
_LAGS = np.arange(RATE // HIGHEST_PITCH - 1, RATE // LOWEST_PITCH + 2)
_LEAST_PERIODICITY = 0.6
_OCTAVE_COST = 0.06  # Twice the period fits a voice as well as the period does.


class Features(NamedTuple):
    cepstra: Singles
    """Without the first, so that gain does not matter."""
    pitch: Singles
    """In hertz, or 0 where there is none."""
    power: Singles
    """In the telephone band."""
    high_power: Singles
    """Above the telephone band."""


def features(sound: Singles) -> Features:
    frames = sliding_window_view(sound, FRAME_LENGTH)[::FRAME_STEP]
    spectra = _power_spectra(frames, _SPECTRUM_TAPER, _SPECTRUM_LENGTH)
    cepstra = fft.dct(np.log(spectra @ _MEL_FILTERS + _TINY), norm="ortho")[:, 1 : CEPSTRA + 1]
    power, high_power = (spectra[:, band].sum(axis=1) + _TINY for band in (_TELEPHONE_BAND, _HIGH_BAND))
    return Features(cepstra, _pitch(frames), power, high_power)


def _power_spectra(frames: Singles, taper: Singles, size: int) -> Singles:
    middles = frames[:, (FRAME_LENGTH - len(taper)) // 2 :][:, : len(taper)]
    spectra = fft.rfft((middles - middles.mean(axis=1, keepdims=True)) * taper, size)
    return np.asarray(spectra.real**2 + spectra.imag**2)


def _pitch(frames: Singles) -> Singles:
    """By the autocorrelation, divided by that of the taper."""
    correlation = fft.irfft(_power_spectra(frames, _PITCH_TAPER, _PITCH_FFT) * _PITCH_BAND)
    fit = correlation[:, _LAGS] / (correlation[:, :1] + _TINY) / _TAPER_CORRELATION
    inner, lags = fit[:, 1:-1], _LAGS[1:-1]
    is_peak = (inner > fit[:, :-2]) & (inner >= fit[:, 2:]) & (inner > _LEAST_PERIODICITY)
    best = np.where(is_peak, inner - _OCTAVE_COST * np.log2(lags), -np.inf).argmax(axis=1)
    return np.where(is_peak.any(axis=1), RATE / lags[best], 0).astype(np.float32)


def _mel_filters() -> Singles:
    mels = np.log1p(_HERTZ / 700)
    edges = np.linspace(np.log1p(60 / 700), np.log1p(7600 / 700), _BANDS + 2)
    return np.maximum(0, 1 - abs(mels[:, None] - edges[1:-1]) / (edges[1] - edges[0])).astype(np.float32)  # type: ignore[no-any-return]


_MEL_FILTERS = _mel_filters()
_SPECTRUM_TAPER = np.hanning(_SPECTRUM_LENGTH).astype(np.float32)
_PITCH_TAPER = np.hanning(_PITCH_LENGTH).astype(np.float32)
_PITCH_BAND = (fft.rfftfreq(_PITCH_FFT, 1 / RATE) < 1500).astype(np.float32)
_TAPER_CORRELATION = fft.irfft(abs(fft.rfft(_PITCH_TAPER, _PITCH_FFT)) ** 2)[_LAGS] / (_PITCH_TAPER**2).sum()
