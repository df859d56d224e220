"""What partitioning gives."""

from typing import Literal, NamedTuple


class Stretch(NamedTuple):
    start: float
    end: float
    speaker: int
    """From 0, in order of first appearance."""


class Voice(NamedTuple):
    gender: Literal["female", "male"] | None
    """An estimate from pitch, or None where the pitch suits both."""
    bandwidth: Literal["wide", "telephone"]


class Partition(NamedTuple):
    pieces: list[Stretch]
    """What to decode: in order, not overlapping, and each under 30 s."""
    turns: list[Stretch]
    """Who speaks when, in order of start. Turns may overlap."""
    voices: list[Voice]
    """By speaker."""
    duration: float
