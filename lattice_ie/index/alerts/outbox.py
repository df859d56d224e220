"""An alert waits here for each destination, until that one is known to have it."""

import sqlite3
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import msgspec

from lattice_ie.index.alerts.destinations import Destination, RefusedError
from lattice_ie.index.alerts.state import Alert, now
from lattice_ie.index.database import transaction

_THREADS, _MOST_REFUSALS, _LONGEST_ERROR = 32, 5, 300
_PENDING = "FROM deliveries JOIN alerts ON deliveries.alert = number WHERE status = 'pending'"


def put(state: sqlite3.Connection, alert: Alert, destinations: Sequence[Destination], is_old: bool) -> None:
    row = [alert.id, alert.profile, alert.recording, alert.start, alert.end, msgspec.json.encode(alert)]
    number = state.execute("INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0
    for each in destinations:
        _address(state, number, each, "skipped" if is_old and each.is_remote else "pending")


def n_waiting(state: sqlite3.Connection, profiles: Collection[str]) -> int:
    rows = state.execute(f"SELECT profile, count(*) {_PENDING} GROUP BY profile")
    return sum(count for profile, count in rows if profile in profiles)


def deliver(
    state: sqlite3.Connection,
    destinations: Mapping[str, Sequence[Destination]],
    resting: Collection[str] = (),
) -> dict[Destination, str | None]:
    """Returns the last error of each destination that was tried. Those with keys in `resting` are not.

    The caller must hold the state's lock. Destinations work side by side, each on one alert at a time.
    """
    _readdress(state, destinations)
    by_key = {each.key: each for own in destinations.values() for each in own}
    queues: dict[str, list[int]] = {}
    for key, profile, number in state.execute(
        f"SELECT key, profile, number {_PENDING} ORDER BY attempts, number"
    ):
        if key not in resting and any(each.key == key for each in destinations.get(profile, ())):
            queues.setdefault(key, []).append(number)
    courier = _Courier(state)
    with ThreadPoolExecutor(_THREADS) as pool:
        try:
            errors = pool.map(courier.carry, [by_key[key] for key in queues], queues.values())
            return {by_key[key]: error for key, error in zip(queues, errors, strict=True)}
        finally:
            courier.stop.set()  # After Ctrl-C, what is under way is still noted.


class _Courier:
    def __init__(self, state: sqlite3.Connection) -> None:
        self._state, self._lock, self.stop = state, threading.Lock(), threading.Event()

    def carry(self, destination: Destination, numbers: list[int]) -> str | None:
        errors: list[Exception] = []
        for number in numbers:
            if self.stop.is_set() or len(errors) >= _MOST_REFUSALS:
                break
            error = self._attempt(number, destination.key, destination.send)
            errors += [error] if error else []
            if error and not isinstance(error, RefusedError):
                break
        return _cause(errors[-1]) if errors else None

    def _attempt(self, number: int, key: str, send: Callable[[Alert], None]) -> Exception | None:
        with self._lock:
            (content,) = self._state.execute("SELECT alert FROM alerts WHERE number = ?", [number]).fetchone()
        failure: Exception | None = None
        try:
            send(msgspec.json.decode(content, type=Alert))
        except (RefusedError, OSError, HTTPException, UnicodeError) as error:
            failure = error
        with self._lock:
            self._state.execute(
                """UPDATE deliveries SET status = ?, error = ?, time = ?, attempts = attempts + 1
                WHERE alert = ? AND key = ?""",
                ["pending" if failure else "delivered", failure and _cause(failure), now(), number, key],
            )
        return failure


def _cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error) or type(error).__name__)[:_LONGEST_ERROR]


def _address(state: sqlite3.Connection, number: int, destination: Destination, status: str) -> None:
    state.execute(
        """INSERT INTO deliveries (alert, key, kind, destination, status) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (alert, key) DO UPDATE SET status = excluded.status WHERE status = 'skipped'""",
        [number, destination.key, destination.kind, destination.label, status],
    )


def _readdress(state: sqlite3.Connection, destinations: Mapping[str, Sequence[Destination]]) -> None:
    """What waits for an address that was mended or removed goes to the profile's others of its kind."""
    with transaction(state, writes=True):
        for number, profile, key, kind in state.execute(
            f"SELECT number, profile, key, kind {_PENDING}"
        ).fetchall():
            others = [each for each in destinations.get(profile, ()) if each.kind == kind]
            if profile in destinations and key not in [each.key for each in others]:
                state.execute(
                    "UPDATE deliveries SET status = 'skipped' WHERE alert = ? AND key = ?", [number, key]
                )
                for each in others:
                    _address(state, number, each, "pending")
