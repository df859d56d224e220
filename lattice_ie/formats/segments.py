"""What `--data` says of the utterances, whatever files it comes in."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Segment(NamedTuple):
    recording: str
    start: float
    end: float | None
    """None if the segment runs to the recording's end."""
    channel: str | None = None


@dataclass
class Corpus:
    segments: dict[str, Segment] | None = None
    """By utterance, as are the next two. None if each utterance is a recording."""
    speakers: dict[str, str] = field(default_factory=dict)
    lengths: dict[str, float] = field(default_factory=dict)
    files: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The file and channel that NIST's formats know each recording by."""
    containers: set[str] = field(default_factory=set)
    """The segments that only hold others, and so are nobody's turn."""
    without_speech: set[str] = field(default_factory=set)
    """Recordings that are known, and rightly have no segment."""


def seconds(text: str) -> float:
    if not 0 <= float(text) < 1e9:
        raise ValueError(text)
    return float(text)
