"""Telling sound files from others, without opening them as sound."""

import os
import re
from pathlib import Path

_READABLE = {".wav", ".flac", ".opus", ".ogg", ".oga", ".mp3", ".aif", ".aiff", ".au", ".caf", ".sph", ".w64"}
_UNREADABLE = {".m4a", ".mp4", ".aac", ".wma", ".webm", ".amr"}
"""These count too, so that they fail by name and are not silently left out."""
_OPENING = re.compile(
    rb"(?s)(RIFF|RF64)....WAVE|FORM....AIF|fLaC[\0\x80]|OggS\0|ID3[\2-\4]|\xff[\xf2\xf3\xfa\xfb]|NIST_1A\n"
)


def has_sound_name(path: Path) -> bool:
    return path.suffix.lower() in _READABLE | _UNREADABLE


def is_sound(path: Path) -> bool:
    """By its name, or else by its content."""
    if has_sound_name(path) or not os.access(path, os.R_OK) or not path.is_file():
        return has_sound_name(path)
    with path.open("rb") as file:
        return bool(_OPENING.match(file.read(16)))
