"""One look at what an index has gained. Its alerts, their deliveries and how far it got are one commit."""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.alerts import outbox
from lattice_ie.index.alerts.following import Follower
from lattice_ie.index.alerts.matching import Match, Search
from lattice_ie.index.alerts.merging import new_alerts
from lattice_ie.index.alerts.profiles import Profile, Profiles
from lattice_ie.index.alerts.state import Alert
from lattice_ie.index.database import transaction
from lattice_ie.index.searching import Index
from lattice_ie.topics.tracking.tracker import Description

_log = logging.getLogger("lattice_ie")
_NO_INDEX_YET = ""


def begin_before_index(state: sqlite3.Connection, profiles: Sequence[Profile]) -> None:
    """All that the index gets will be news to these profiles, and none of it a backlog."""
    rows = [(each.name, _NO_INDEX_YET) for each in profiles]
    state.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?, 0)", rows)


def raise_alerts(
    state: sqlite3.Connection,
    index: Index,
    follower: Follower,
    clients: Profiles,
    on_fault: Callable[[str], None],
) -> list[Alert]:
    """A profile that cannot be used is passed to `on_fault`, and keeps its place until it is mended."""
    raised = []
    with index.snapshot():
        numbers = index.numbers()
        rows, commit = state.execute("SELECT * FROM marks").fetchall(), index.last_commit()
        marks = {name: story for name, seen, story in rows if seen == _NO_INDEX_YET or index.has_commit(seen)}
        starts = {each.name: marks.get(each.name, _look_back(each, numbers)) for each in clients.profiles}
        matches = _matches(state, index, follower, clients.profiles, starts, on_fault)
    with transaction(state, writes=True):
        for profile in (each for each in clients.profiles if each.name in matches):
            alerts = list(new_alerts(state, profile.name, matches[profile.name]))
            destinations = clients.destinations[profile.name]
            n_old = 0 if profile.name in marks else max(len(alerts) - profile.backlog, 0)
            for at, alert in enumerate(alerts):
                outbox.put(state, alert, destinations, is_old=at < n_old)
            if n_old and any(each.is_remote for each in destinations):
                _log.warning(
                    "%s is new, so only the last %d of its %d alerts go by e-mail or webhook (`backlog`)",
                    *(profile.name, profile.backlog, len(alerts)),
                )
            mark = max([starts[profile.name], *numbers[-1:]])
            state.execute("REPLACE INTO marks VALUES (?, ?, ?)", [profile.name, commit, mark])
            raised += alerts
    return raised


def _look_back(profile: Profile, numbers: list[int]) -> int:
    return numbers[-profile.look_back - 1] if profile.look_back < len(numbers) else 0


def _matches(
    state: sqlite3.Connection,
    index: Index,
    follower: Follower,
    profiles: Sequence[Profile],
    starts: dict[str, int],
    on_fault: Callable[[str], None],
) -> dict[str, list[Match]]:
    """The union of what search and tracker find, as in the ALERT report, in the order of arrival."""
    searches, followed = dict[str, Search](), list[tuple[Profile, Description]]()
    for profile in sorted(profiles, key=lambda each: starts[each.name]):
        with _faults(profile, on_fault):
            search = Search(index, profile)
            if profile.is_tracked:
                followed.append((profile, follower.description(profile, state)))
            searches[profile.name] = search
    found = {name: list(search.matches(starts[name])) for name, search in searches.items()}
    for start, group in groupby(followed, lambda each: starts[each[0].name]):
        for profile, match in follower.matches(list(group), start):
            if searches[profile.name].is_allowed[match.number]:
                found[profile.name].append(match)
    return {name: sorted(own, key=lambda each: each.number) for name, own in found.items()}


@contextmanager
def _faults(profile: Profile, on_fault: Callable[[str], None]) -> Iterator[None]:
    try:
        yield
    except LatticeIEError as error:
        on_fault(f"profile {profile.name!r}: {error}")
