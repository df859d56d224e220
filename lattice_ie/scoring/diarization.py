"""Speech detection error, cluster purity and coverage, and NIST's diarization error."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
from scipy.optimize import linear_sum_assignment

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.formats.rttm import Diarization, read_rttm
from lattice_ie.formats.stream import open_stream
from lattice_ie.lattice.turns import Turn

_Recordings = Mapping[str, Sequence[Turn]]
_Source = str | os.PathLike[str]


class SpeakerReport(msgspec.Struct, frozen=True):
    recordings: int
    speakers: int
    clusters: int
    speech_missed: float
    """As a share of the time from 0 to the last turn's end. So are the next two."""
    speech_added: float
    frame_error: float
    purity: float
    """Of the time in which a cluster meets speech, the share in which its main speaker speaks."""
    coverage: float
    """Of the time in which a speaker meets any cluster, the share in that speaker's best cluster."""
    collar: float
    """Seconds on each side of a reference boundary that the four figures below leave out."""
    missed: float
    """As a share of the speakers' summed time. So are the next three."""
    false_alarm: float
    confusion: float
    der: float


def score_speakers(
    results: _Source | Iterable[_Source], reference: _Source, *, collar: float = 0.25
) -> SpeakerReport:
    """Scores RTTM files against one. A recording with no result counts as missed."""
    if not 0 <= collar < math.inf:
        raise LatticeIEError(f"The collar must be 0 or more seconds, not {collar:g}.")
    wanted = read_turns([reference])
    found = read_turns([results] if isinstance(results, str | os.PathLike) else results)
    if not wanted:
        raise InputError(str(reference), "has no SPEAKER rows. Is it RTTM?")
    if unknown := found.keys() - wanted.keys():
        raise InputError(str(reference), f"lacks the recording {min(unknown)}, which the results have.")
    return compare_turns(wanted, found, collar)


def read_turns(sources: Iterable[_Source]) -> _Recordings:
    diarization = Diarization()
    for source in sources:
        try:
            with open_stream(Path(source)) as stream:
                read_rttm(stream, diarization)
        except OSError as error:
            raise InputError(str(source), f"{error.strerror}.") from None
    return diarization.by_recording()


def compare_turns(reference: _Recordings, results: _Recordings, collar: float) -> SpeakerReport:
    totals: defaultdict[str, float] = defaultdict(float)
    for recording, turns in reference.items():
        for name, seconds in _amounts(turns, results.get(recording, ()), collar):
            totals[name] += seconds

    def share(whole: str, *parts: str) -> float:
        return round(sum(totals[part] for part in parts) / totals[whole], 6) if totals[whole] else 0.0

    totals["confusion"] = max(totals["paired"] - totals["right"], 0.0)
    return SpeakerReport(
        recordings=len(reference),
        speakers=round(totals["speakers"]),
        clusters=round(totals["clusters"]),
        speech_missed=share("time", "speech_missed"),
        speech_added=share("time", "speech_added"),
        frame_error=share("time", "speech_missed", "speech_added"),
        purity=share("clusters_met", "pure"),
        coverage=share("speakers_met", "covered"),
        collar=collar,
        missed=share("spoken", "missed"),
        false_alarm=share("spoken", "false_alarm"),
        confusion=share("spoken", "confusion"),
        der=share("spoken", "missed", "false_alarm", "confusion"),
    )


def _amounts(wanted: Sequence[Turn], found: Sequence[Turn], collar: float) -> Iterator[tuple[str, float]]:
    """What one recording adds to each total."""
    rows, columns = (
        {name: at for at, name in enumerate(sorted({turn.speaker for turn in turns}))}
        for turns in (wanted, found)
    )
    shared, scored = np.zeros((2, len(rows), len(columns)))
    for seconds, speakers, clusters, is_scored in _spans(wanted, found, collar):
        pairs = np.ix_([rows[each] for each in speakers], [columns[each] for each in clusters])
        shared[pairs] += seconds
        yield "time", seconds
        if speakers and clusters:
            yield "speakers_met", seconds * len(speakers)
            yield "clusters_met", seconds * len(clusters)
        elif speakers or clusters:
            yield "speech_missed" if speakers else "speech_added", seconds
        if is_scored:
            scored[pairs] += seconds
            yield "spoken", seconds * len(speakers)
            yield "paired", seconds * min(len(speakers), len(clusters))
            surplus = len(clusters) - len(speakers)
            yield "false_alarm" if surplus > 0 else "missed", seconds * abs(surplus)
    yield "speakers", len(rows)
    yield "clusters", len(columns)
    yield "pure", float(shared.max(axis=0, initial=0).sum())
    yield "covered", float(shared.max(axis=1, initial=0).sum())
    # As in md-eval, the collars count towards the mapping.
    yield "right", float(scored[linear_sum_assignment(shared, maximize=True)].sum())


def _spans(
    wanted: Sequence[Turn], found: Sequence[Turn], collar: float
) -> Iterator[tuple[float, list[str], list[str], bool]]:
    """For each span in which nothing changes: its length, who speaks on each side, and if it is scored."""
    collars = [Turn(time - collar, time + collar, "") for turn in wanted for time in (turn.start, turn.end)]
    changes = sorted(
        (max(time, 0.0), side, turn.speaker, step)
        for side, turns in enumerate((wanted, found, collars))
        for turn in turns
        for time, step in ((turn.start, 1), (turn.end, -1))
    )
    end = max((turn.end for turn in (*wanted, *found)), default=0.0)
    active: list[Counter[str]] = [Counter(), Counter(), Counter()]
    before = 0.0
    for time, side, speaker, step in changes:
        if before < time <= end:
            yield time - before, list(active[0]), list(active[1]), not active[2]
        before = time
        active[side][speaker] += step
        if not active[side][speaker]:
            del active[side][speaker]
