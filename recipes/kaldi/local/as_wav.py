"""Kaldi reads only 16-bit WAV. This does for FLAC, Ogg, Opus and MP3 what sox does in other recipes.

as_wav.py AUDIO          writes it as WAV, in one channel
as_wav.py --scp WAV_SCP  prints the table, with that command for each file that needs it
"""

import shlex
import sys
import wave
from pathlib import Path

import soundfile


def is_readable_by_kaldi(source: str) -> bool:
    """Commands and offsets into archives are left to Kaldi."""
    if not Path(source).is_file():
        return True
    sound = soundfile.info(source)
    return (sound.format, sound.subtype, sound.channels) == ("WAV", "PCM_16", 1)


def print_table(path: str) -> None:
    for line in Path(path).read_text("utf-8").splitlines():
        name, source = line.split(None, 1)
        command = shlex.join([sys.executable, str(Path(__file__).resolve()), source])
        print(name, source if is_readable_by_kaldi(source) else f"{command} |")


def write_wav(path: str) -> None:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    with wave.open(sys.stdout.buffer, "wb") as output:
        output.setparams((1, 2, rate, len(samples), "NONE", ""))
        output.writeframesraw((samples.mean(axis=1) * 32768).clip(-32768, 32767).astype("<i2").tobytes())


if __name__ == "__main__":
    try:
        (print_table if sys.argv[1] == "--scp" else write_wav)(sys.argv[-1])
    except soundfile.LibsndfileError as error:
        sys.exit(str(error))
