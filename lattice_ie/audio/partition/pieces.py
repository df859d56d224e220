"""From speakers' turns to pieces that a decoder can take."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lattice_ie.audio.partition.records import Stretch

_SHORTEST_PIECE = 0.5
_PADDING = 0.3
_LONGEST_PIECE = 29.9
_EARLIEST_CUT, _SHORTEST_REST = 10.0, 3.0


def pieces_of(turns: list[Stretch], lulls: NDArray[np.float64], duration: float) -> list[Stretch]:
    """Pieces that cover every turn. `lulls` has rows of a time and the power then."""
    times, powers = np.ascontiguousarray(lulls.T)
    return [piece for held in _padded(_floor(turns), duration) for piece in _cut(held, times, powers)]


def _floor(turns: list[Stretch]) -> list[Stretch]:
    """Where turns overlap, whoever spoke first keeps the floor."""
    floor = turns[:1]
    for turn in turns[1:]:
        last = floor[-1]
        start = max(turn.start, last.end)
        adjoins = start - last.end < _PADDING
        if adjoins and (turn.speaker == last.speaker or turn.end - start < _SHORTEST_PIECE):
            floor[-1] = last._replace(end=max(last.end, turn.end))
        elif adjoins and last.end - last.start < _SHORTEST_PIECE:
            floor[-1] = turn._replace(start=last.start)
        else:
            floor.append(turn._replace(start=start))
    return floor


def _padded(floor: list[Stretch], duration: float) -> Iterator[Stretch]:
    for at, (start, end, speaker) in enumerate(floor):
        earliest = (floor[at - 1].end + start) / 2 if at else 0.0
        latest = (end + floor[at + 1].start) / 2 if at + 1 < len(floor) else duration
        yield Stretch(max(start - _PADDING, earliest), min(end + _PADDING, latest), speaker)


def _cut(held: Stretch, times: NDArray[np.float64], powers: NDArray[np.float64]) -> Iterator[Stretch]:
    start, end, speaker = held
    while end - start > _LONGEST_PIECE:
        latest = min(start + _LONGEST_PIECE, end - _SHORTEST_REST)
        first, last = times.searchsorted([start + _EARLIEST_CUT, latest])
        cut = float(times[first + powers[first:last].argmin()]) if first < last else latest
        yield Stretch(start, cut, speaker)
        start = cut
    yield Stretch(start, end, speaker)
