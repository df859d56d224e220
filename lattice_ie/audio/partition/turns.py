"""From runs of speech to speakers' turns."""

from collections import defaultdict
from typing import NamedTuple

from lattice_ie.audio.partition.records import Stretch

_LONGEST_PAUSE = 1.0
_SHORTEST_TURN = 0.1
_LEAST_SURE_SHARE = 0.5


class Run(NamedTuple):
    start: float
    end: float
    speaker: int
    is_sure: bool


def turns_of(runs: list[Run]) -> list[Stretch]:
    """A turn goes on through short pauses. Doubtful runs stay if their voice is mostly heard for sure."""
    credit: defaultdict[int, float] = defaultdict(float)
    for run in runs:
        credit[run.speaker] += (run.end - run.start) * (run.is_sure - _LEAST_SURE_SHARE)
    turns: list[Stretch] = []
    latest: dict[int, int] = {}
    for start, end, speaker, is_sure in sorted(runs):
        if not is_sure and credit[speaker] < 0:
            continue
        at = latest.get(speaker)
        if at is not None and start - turns[at].end <= _LONGEST_PAUSE:
            turns[at] = turns[at]._replace(end=max(end, turns[at].end))
        else:
            latest[speaker] = len(turns)
            turns.append(Stretch(start, end, speaker))
    return [turn for turn in turns if turn.end - turn.start >= _SHORTEST_TURN]
