"""Each recording's sound, in a form that the toolkit reads without other programs."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import soundfile

from lattice_ie.audio.sound import RATE, read_blocks
from lattice_ie.errors import InputError

_READABLE = {"kaldi": ("WAV",), "lhotse": ("WAV", "WAVEX", "FLAC")}


class Source(NamedTuple):
    location: str
    """A file, or a command of `wav.scp`, whose rate and length are unknown."""
    rate: int = 0
    samples: int = 0


def prepared(file: Path, name: str, toolkit: str, scratch: Path, folder: Path) -> Source:
    """The file itself, or a copy in `scratch` under the name that it will have in `folder`.

    A copy costs disk space, but a command would need a decoder on every machine of the grid, and would
    place an MP3's samples otherwise than the decoder that gave the words their times.
    """
    try:
        found = soundfile.info(file)
    except soundfile.LibsndfileError:
        found = None  # Reading it names the cause.
    is_plain = found and found.channels == 1 and found.subtype == "PCM_16" and str(file).isprintable()
    if is_plain and found.format in _READABLE[toolkit]:
        return Source(str(file), found.samplerate, found.frames)
    copy = Path("wav", f"{quote(name, safe='')}.wav")
    (scratch / "wav").mkdir(exist_ok=True)
    try:
        with soundfile.SoundFile(scratch / copy, "w", RATE, 1, "PCM_16") as sound:
            for block in read_blocks(file):
                sound.write(block)
            return Source(str(folder.resolve() / copy), RATE, sound.frames)
    except InputError:
        (scratch / copy).unlink()
        raise
