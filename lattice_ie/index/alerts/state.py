"""What has been alerted and delivered. It is an SQLite file of its own, so it outlives a rebuilt index."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.index.database import transaction
from lattice_ie.index.schema import Schema, is_blank

FORMAT_VERSION = 1
_APPLICATION, _WAIT_SECONDS = 0x4C617441, 60
_TABLES = [
    """CREATE TABLE alerts (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, profile TEXT NOT NULL, recording TEXT NOT NULL,
        start REAL, end REAL, alert BLOB NOT NULL)""",
    "CREATE INDEX alerts_by_place ON alerts (profile, recording)",
    """CREATE TABLE deliveries (
        alert INTEGER NOT NULL, key TEXT NOT NULL, kind TEXT NOT NULL, destination TEXT NOT NULL,
        status TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, time TEXT, error TEXT,
        PRIMARY KEY (alert, key))""",
    "CREATE INDEX outbox ON deliveries (alert) WHERE status = 'pending'",
    # `index_id` names the commit of the index at which the profile had got to `story`.
    "CREATE TABLE marks (profile TEXT PRIMARY KEY, index_id TEXT NOT NULL, story INTEGER NOT NULL)",
    "CREATE TABLE examples (story TEXT PRIMARY KEY, counts BLOB NOT NULL)",
    "CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL)",
]
_SCHEMA = Schema("a state of alerts", _APPLICATION, FORMAT_VERSION, _TABLES)
Status = Literal["pending", "delivered", "skipped"]


class Reason(msgspec.Struct):
    kind: Literal["keyword", "entity", "query", "tracker"]
    text: str
    """What the profile asks for."""
    heard: str
    """What the best path has there."""
    time: float | None
    score: float
    """A posterior, or the tracker's score."""


class Delivery(msgspec.Struct):
    kind: str
    """`output`, `file`, `email` or `webhook`."""
    destination: str
    """Of a webhook only the host, since the rest is often a secret."""
    status: Status
    attempts: int
    time: str | None
    """Of the last attempt."""
    error: str | None


class Alert(msgspec.Struct, omit_defaults=True):
    id: str
    profile: str
    recording: str
    story: str
    start: float | None
    end: float | None
    time: float | None
    """Where to begin to listen."""
    score: float
    """From 0 to 1. It orders a profile's alerts, and is no probability."""
    snippet: str
    why: list[Reason]
    created: str
    """In UTC, as ISO 8601."""
    date: str | None = None
    """Of the recording."""
    status: Status | None = None
    """`pending` while any delivery is. Only `read_alerts` gives this and `deliveries`."""
    deliveries: list[Delivery] = []


def default_state(index: PathLike) -> Path:
    return Path(f"{Path(index)}.alerts")


def read_alerts(state_path: PathLike, limit: int = 100, before: str | None = None) -> list[Alert]:
    """The newest first, and none if there is no file. `before` is the id that ended the page before."""
    with opened(Path(state_path), writes=False) as database, transaction(database):
        rows = database.execute(
            """SELECT number, start, end, alert FROM alerts
            WHERE ?1 IS NULL OR number < (SELECT number FROM alerts WHERE id = ?1)
            ORDER BY number DESC LIMIT ?2""",
            [before, max(limit, 0)],
        )
        return [_with_deliveries(database, number, alert_of(*row)) for number, *row in rows.fetchall()]


def alert_of(start: float | None, end: float | None, content: bytes) -> Alert:
    """Its span grows as more of its recording arrives."""
    return msgspec.structs.replace(msgspec.json.decode(content, type=Alert), start=start, end=end)


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@contextmanager
def opened(path: Path, *, writes: bool) -> Iterator[sqlite3.Connection]:
    """Without `writes`, a state that is yet to be made is an empty one in memory."""
    _SCHEMA.check_file(path)
    try:
        with closing(_connect(path if writes or path.exists() else None)) as database:
            if not is_blank(database):
                _SCHEMA.check(database, path)
            elif writes or not path.exists():
                _create(database)
            else:
                with closing(_connect(None)) as empty:
                    _create(empty)
                    yield empty
                return
            yield database
    except (sqlite3.Error, msgspec.DecodeError) as error:
        raise LatticeIEError(f"{path}: cannot be used as the state of alerts: {error}.") from None


@contextmanager
def scratch_copy(path: Path) -> Iterator[sqlite3.Connection]:
    with opened(path, writes=False) as database, closing(_connect(None)) as copy:
        database.backup(copy)
        yield copy


def _connect(path: Path | None) -> sqlite3.Connection:
    place = path.resolve() if path else ":memory:"
    return sqlite3.connect(place, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)


def _create(database: sqlite3.Connection) -> None:
    with transaction(database, writes=True):
        _SCHEMA.create(database)


def _with_deliveries(database: sqlite3.Connection, number: int, alert: Alert) -> Alert:
    query = """SELECT kind, destination, status, attempts, time, error FROM deliveries
        WHERE alert = ? ORDER BY rowid"""
    alert.deliveries = [Delivery(*row) for row in database.execute(query, [number])]
    statuses = {each.status for each in alert.deliveries}
    alert.status = (
        "pending" if "pending" in statuses else "delivered" if "delivered" in statuses else "skipped"
    )
    return alert
