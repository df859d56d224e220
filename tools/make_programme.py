"""Assembles a programme of readers, music and noise, with its reference RTTM. Each run gives the same one.

    python tools/make_programme.py SPEECH programme.flac

SPEECH has the folders librispeech and ljspeech, of clips named READER-*.flac, and nonspeech, of *.ogg.
Clips repeat, at other gains, once a reader's are used up. One reader is heard only by telephone.

In the reference, a turn is speech from the onset of its first clip to the end of its last, with its pauses,
as in a broadcast's transcript. A clip's onset and end are its first and last 20 ms that are both within
35 dB of its loudest and 10 dB over its 5th percentile.
"""

import argparse
import io
import itertools
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import signal

from lattice_ie.audio.sound import RATE, read_blocks

TELEPHONE_MARK = "@telephone"
_FRAME = RATE // 50
_EDGE = RATE // 10  # Kept outside the reference, so that no faint sound is cut off.
_TURN_SECONDS = (4, 8, 15, 25, 40, 70)


def read(path: Path) -> np.ndarray:
    return np.concatenate(list(read_blocks(path))) / 32768


def speech_span(clip: np.ndarray) -> tuple[int, int]:
    levels = 10 * np.log10(clip[: len(clip) // _FRAME * _FRAME].reshape(-1, _FRAME).var(axis=1) + 1e-12)
    loud = np.flatnonzero(levels >= max(levels.max() - 35, np.percentile(levels, 5) + 10))
    return loud[0] * _FRAME, (loud[-1] + 1) * _FRAME


def at_level(sound: np.ndarray, decibels: float) -> np.ndarray:
    return sound * min(10 ** (decibels / 20) / sound.std(), 0.98 / abs(sound).max())


def by_telephone(sound: np.ndarray) -> np.ndarray:
    band = signal.sosfilt(signal.butter(6, (300, 3400), "bandpass", fs=RATE, output="sos"), sound)
    line = io.BytesIO()
    soundfile.write(line, soxr.resample(band, RATE, 8000).clip(-1, 1), 8000, "ULAW", format="WAV")
    line.seek(0)
    return soxr.resample(soundfile.read(line)[0], 8000, RATE)


def turn(clips: Iterator[Path], chance: random.Random) -> tuple[np.ndarray, int, int]:
    """Its sound, and where the speech starts and ends in that."""
    wanted, level = chance.choice(_TURN_SECONDS) * RATE, chance.uniform(-30, -18)
    parts, spans, length = [], [], 0
    while length < wanted:
        clip = read(next(clips))
        start, end = speech_span(clip)
        first = max(start - _EDGE, 0)
        spans.append((length + start - first, length + end - first))
        parts.append(at_level(clip[first : end + _EDGE], level + chance.uniform(-2, 2)))
        parts.append(np.zeros(round(chance.uniform(0.05, 0.4) * RATE)))
        length += len(parts[-2]) + len(parts[-1])
    return np.concatenate(parts), spans[0][0], spans[-1][1]


def items(folder: Path, chance: random.Random) -> Iterator[tuple[np.ndarray, tuple[str, int, int] | None]]:
    """Turns and interludes, without end."""
    paths = sorted(path for name in ("librispeech", "ljspeech") for path in (folder / name).glob("*.flac"))
    readers = itertools.groupby(paths, lambda path: path.name.split("-")[0])
    clips = {reader: itertools.cycle(list(own)) for reader, own in readers}
    interludes = sorted((folder / "nonspeech").glob("*.ogg"))
    if not clips or not interludes:
        raise SystemExit(f"{folder}: lacks librispeech/*.flac or nonspeech/*.ogg.")
    caller, interlude = chance.choice(list(clips)), itertools.cycle(interludes)
    while True:
        for reader in chance.sample(list(clips), len(clips)):
            sound, start, end = turn(clips[reader], chance)
            if reader == caller:
                sound, reader = by_telephone(sound), reader + TELEPHONE_MARK
            yield sound, (reader, start, end)
            if chance.random() < 0.35:
                sound, length = read(next(interlude)), chance.choice((5, 10, 20, 45)) * RATE
                start = chance.randrange(max(len(sound) - length, 1))
                yield at_level(sound[start : start + length], chance.uniform(-28, -18)), None


def make_programme(folder: Path, output: Path, minutes: float = 30, seed: int = 0) -> None:
    done, rows = 0, []
    with soundfile.SoundFile(output, "w", RATE, 1, "PCM_16") as file:
        for sound, speech in items(folder, random.Random(seed)):
            if speech:
                reader, start, end = speech
                times = f"{(done + start) / RATE:.3f} {(end - start) / RATE:.3f}"
                rows.append(f"SPEAKER {output.stem} 1 {times} <NA> <NA> {reader} <NA> <NA>\n")
            file.write(sound)
            done += len(sound)
            if done >= minutes * 60 * RATE:
                break
    output.with_suffix(".rttm").write_text("".join(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="SPEECH")
    parser.add_argument("output", type=Path, help="the sound; the RTTM goes beside it")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    make_programme(**vars(parser.parse_args()))
