"""Audio files as pieces that a decoder can take: one channel at 16 kHz, and short."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from lattice_ie.errors import InputError

RATE = 16_000
Samples = NDArray[np.int16]

_FRAME = RATE // 100
_LONGEST = 30 * RATE
_EARLIEST_CUT, _LATEST_CUT = 10 * RATE, 28 * RATE
_PAUSE_FRAMES = 30  # Longer than the closure of a stop, so that no word is cut.
_LOWEST_RATE = 4_000
_SLACK_SECONDS = 0.5


class Piece(NamedTuple):
    start: float
    """Seconds from the start of what was read."""
    samples: Samples
    is_whole: bool

    @property
    def duration(self) -> float:
        return len(self.samples) / RATE


def is_silent(samples: Samples) -> bool:
    """A decoder evens out loudness, and so would hear words in this."""
    return not len(samples) or float(samples.std()) < 1


class _SoundStream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after every read, and each seek garbles the next frames of an MP3."""
        return False


def read_pieces(path: Path, start: float = 0.0, end: float | None = None) -> Iterator[Piece]:
    """The sound between two times, in adjoining pieces of 30 s at most."""
    return cut_at_pauses(read_blocks(path, start, end))


def read_blocks(path: Path, start: float = 0.0, end: float | None = None) -> Iterator[Samples]:
    """The sound between two times, a few seconds at a time. Memory does not follow its length."""
    try:
        with path.open("rb") as file, _SoundStream(file.fileno(), closefd=False) as sound:
            yield from _blocks(sound, str(path), start, end)
    except OSError as error:
        raise InputError(str(path), f"{error.strerror}.") from None
    except soundfile.LibsndfileError as error:
        cause = f"is damaged, or is not WAV, FLAC, Ogg, Opus or MP3 audio ({error.error_string.strip('. ')})."
        raise InputError(str(path), cause) from None


def cut_at_pauses(blocks: Iterable[Samples]) -> Iterator[Piece]:
    waiting, done = np.empty(0, np.int16), 0
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) > _LONGEST:
            cut = _EARLIEST_CUT + _quietest(waiting[_EARLIEST_CUT:_LATEST_CUT])
            yield Piece(done / RATE, waiting[:cut], False)
            waiting, done = waiting[cut:], done + cut
    yield Piece(done / RATE, waiting, not done)


def cut_out(blocks: Iterable[Samples], spans: Iterable[tuple[float, float]]) -> Iterator[Samples]:
    """The spans are in order and do not overlap."""
    blocks, waiting, done = iter(blocks), np.empty(0, np.int16), 0
    for start, end in spans:
        first, last = round(start * RATE), round(end * RATE)
        while done + len(waiting) < last and (block := next(blocks, None)) is not None:
            passed = min(max(first - done, 0), len(waiting))
            waiting, done = np.concatenate([waiting[passed:], block]), done + passed
        yield waiting[first - done : last - done]


def _quietest(samples: Samples) -> int:
    """The middle of the stretch with the least energy."""
    energy = np.convolve(samples.reshape(-1, _FRAME).var(axis=1), np.ones(_PAUSE_FRAMES), "valid")
    return (int(energy.argmin()) + _PAUSE_FRAMES // 2) * _FRAME


def _blocks(sound: soundfile.SoundFile, name: str, start: float, end: float | None) -> Iterator[Samples]:
    rate: int = sound.samplerate
    if rate < _LOWEST_RATE:
        raise InputError(name, f"has {rate} samples a second, too few for speech.")
    first = round(start * rate)
    wanted = (sound.frames if end is None else min(round(end * rate), sound.frames)) - first
    if wanted <= 0:
        raise InputError(name, f"has no sound from {start:g} s on." if start else "has no sound.")
    if first:
        sound.seek(first)
    resampler, left = soxr.ResampleStream(rate, RATE, 1), wanted
    while left and len(block := sound.read(min(left, 1 << 16), "float32", always_2d=True)):
        if not np.isfinite(block).all():
            raise InputError(name, "has samples that are not numbers.")
        left -= len(block)
        yield _as_integers(resampler.resample_chunk(block.mean(axis=1)))
    if left > _SLACK_SECONDS * rate:
        cause = f"ends after {start + (wanted - left) / rate:.1f} s, before its header says. Is it cut short?"
        if sound.format != "MP3":  # Whose length may be an estimate.
            raise InputError(name, cause)
        logging.getLogger("lattice_ie").warning("%s: %s", name, cause)
    yield _as_integers(resampler.resample_chunk(np.empty(0, np.float32), last=True))


def _as_integers(samples: NDArray[np.float32]) -> Samples:
    return np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16)
