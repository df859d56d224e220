"""What was truly said, and when: RTTM's LEXEME lines, CTM or STM."""

from pathlib import Path
from typing import NamedTuple

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import numbered_lines
from lattice_ie.formats.segments import seconds

_FORMS = {
    "rttm": "LEXEME file channel start duration word subtype speaker",
    "ctm": "file channel start duration word",
    "stm": "file channel speaker start end words",
}
_RTTM_TYPES = ("LEXEME", "SPEAKER", "SPKR-INFO", "SEGMENT", "NON-LEX", "NON-SPEECH", "NOSCORE")


class Said(NamedTuple):
    """A word, or in STM an utterance."""

    start: float
    end: float
    text: str


def read_timed_reference(path: Path) -> dict[tuple[str, str], list[Said]]:
    """By recording and channel, in order of time. An STM is known by its name."""
    rows = [(at, line.split()) for at, line in numbered_lines(path) if not line.lstrip().startswith(";;")]
    is_rttm = any(fields[0] in _RTTM_TYPES for _, fields in rows)
    kind = "rttm" if is_rttm else "stm" if path.suffix.lower() == ".stm" else "ctm"
    channels: dict[tuple[str, str], list[Said]] = {}
    for number, fields in rows:
        if is_rttm and fields[0] != "LEXEME":
            continue
        try:
            recording, channel, *rest = fields[is_rttm:]
            channels.setdefault((recording, channel), []).append(_said(kind, rest))
        except ValueError:
            raise LatticeIEError(f"{path}: line {number} is not {kind.upper()}: '{_FORMS[kind]}'.") from None
    if not channels:
        raise LatticeIEError(f"{path}: holds no timed words. Give RTTM with LEXEME lines, CTM or STM.")
    return {name: sorted(said, key=lambda each: each.start) for name, said in channels.items()}


def _said(kind: str, fields: list[str]) -> Said:
    if kind == "stm":
        _, start, end, *words = fields
        return Said(seconds(start), seconds(end), " ".join(each for each in words if each[0] != "<"))
    start, duration, word, *rest = fields
    if kind == "ctm" and len(rest) > 3:
        raise ValueError(rest)
    is_word = kind == "ctm" or rest[:1] not in (["frag"], ["fp"])
    return Said(seconds(start), seconds(start) + seconds(duration), word if is_word else "")
