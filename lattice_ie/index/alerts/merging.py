"""From a profile's matches to alerts: those within a minute of each other, or of an older alert, are one."""

import hashlib
import math
import sqlite3
from collections.abc import Iterable, Iterator

import msgspec

from lattice_ie.index.alerts.matching import Match
from lattice_ie.index.alerts.state import Alert, now

MERGE_SECONDS = 60.0
_MOST_REASONS = 10


def new_alerts(state: sqlite3.Connection, profile: str, matches: Iterable[Match]) -> Iterator[Alert]:
    """Recordings keep their order. A run of matches that reaches an older alert lengthens that one."""
    by_recording: dict[str, list[Match]] = {}
    for match in matches:
        by_recording.setdefault(match.recording, []).append(match)
    for own in by_recording.values():
        alerts = [_alert(profile, run) for run in _runs(own)]
        yield from [each for each in alerts if not _joins_older(state, each)]


def _runs(matches: list[Match]) -> Iterator[list[Match]]:
    if any(each.start is None or each.end is None for each in matches):
        yield matches
        return
    run, end = list[Match](), 0.0
    for match in sorted(matches, key=lambda each: (each.start, each.reason.time or 0.0)):
        if run and (match.start or 0.0) > end + MERGE_SECONDS:
            yield run
            run = []
        run.append(match)
        end = max(end, match.end or 0.0)
    yield run


def _alert(profile: str, run: list[Match]) -> Alert:
    """Words that were heard tell where to listen, and unlike a story's start they stay where they are."""
    heard = [each for each in run if each.reason.heard] or run
    first = min(heard, key=lambda each: each.reason.time or 0.0)
    time = first.reason.time
    name = msgspec.json.encode([profile, first.recording, None if time is None else int(time)])
    strongest = sorted(run, key=lambda each: (each.reason.kind != "tracker", -each.strength))[:_MOST_REASONS]
    return Alert(
        hashlib.sha256(name).hexdigest()[:20],
        profile,
        first.recording,
        first.story,
        min((each.start for each in run if each.start is not None), default=None),
        max((each.end for each in run if each.end is not None), default=None),
        time,
        round(1 - math.prod(1 - each.strength for each in run), 4),
        first.snippet,
        sorted((each.reason for each in strongest), key=lambda each: each.time or 0.0),
        now(),
        first.date,
    )


def _joins_older(state: sqlite3.Connection, alert: Alert) -> bool:
    """Without times, a recording has one alert."""
    older = state.execute(
        """SELECT number FROM alerts WHERE profile = ?1 AND recording = ?2
        AND (id = ?6 OR ifnull(start - ?5 <= ?4 AND ?3 <= end + ?5, 1)) ORDER BY end DESC""",
        [alert.profile, alert.recording, alert.start, alert.end, MERGE_SECONDS, alert.id],
    ).fetchone()
    if older:
        state.execute(
            """UPDATE alerts SET start = ifnull(min(start, ?), start), end = ifnull(max(end, ?), end)
            WHERE number = ?""",
            [alert.start, alert.end, older[0]],
        )
    return older is not None
