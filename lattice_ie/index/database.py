"""An index's SQLite file. In write-ahead mode readers never wait, and a kill loses no committed change."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from isal import isal_zlib

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.schema import Schema, is_blank
from lattice_ie.text.terms import TermRules

FORMAT_VERSION = 1
_APPLICATION = 0x4C617449
_WAIT_SECONDS = 600  # For another writer's commit.
_TABLES = [
    "CREATE TABLE settings (rules BLOB NOT NULL)",
    # Each has a random name, so that a copy that is put back is not taken for what it replaced.
    "CREATE TABLE commits (id INTEGER PRIMARY KEY, name TEXT UNIQUE DEFAULT (lower(hex(randomblob(16)))))",
    """CREATE TABLE recordings (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, day INTEGER, seconds REAL, info BLOB NOT NULL)""",
    """CREATE TABLE utterances (
        id INTEGER PRIMARY KEY, recording INTEGER NOT NULL, name TEXT NOT NULL,
        is_placed INTEGER NOT NULL, parts BLOB NOT NULL)""",
    "CREATE INDEX utterances_by_recording ON utterances (recording)",
    # A number is never used again, so that the postings of a story that is gone can wait to be purged.
    """CREATE TABLE stories (
        number INTEGER PRIMARY KEY AUTOINCREMENT, recording INTEGER NOT NULL, place INTEGER NOT NULL,
        length REAL NOT NULL, is_known INTEGER NOT NULL, name TEXT NOT NULL, start REAL, end REAL,
        digest BLOB NOT NULL)""",
    "CREATE INDEX stories_by_recording ON stories (recording, place)",
    "CREATE TABLE sounds (number INTEGER PRIMARY KEY, phones BLOB NOT NULL)",
    "CREATE TABLE contents (number INTEGER PRIMARY KEY, story BLOB NOT NULL)",
    "CREATE TABLE gone (number INTEGER PRIMARY KEY)",
    """CREATE TABLE postings (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
        entries BLOB NOT NULL)""",
    "CREATE INDEX postings_by_key ON postings (key, first)",
]
_SCHEMA = Schema("an index of lattice-ie", _APPLICATION, FORMAT_VERSION, _TABLES)


class _ReadOnly(sqlite3.Connection):
    """Where the log's files cannot be made there are no locks, so a write by another user must be noticed."""

    def __init__(self, path: Path) -> None:
        self._path, self._modified = path, path.stat().st_mtime_ns
        uri = f"{path.as_uri()}?immutable=1"
        super().__init__(uri, uri=True, isolation_level=None, check_same_thread=False)

    def check(self) -> None:
        if not self._path.exists() or self._path.stat().st_mtime_ns != self._modified:
            raise sqlite3.OperationalError("it has changed while it was read without locks. Open it again")


def connect(path: Path, rules: TermRules | None = None, *, only_reads: bool = False) -> sqlite3.Connection:
    """With `rules`, an index is made if there is none."""
    if rules:
        path.parent.mkdir(parents=True, exist_ok=True)
    with named_errors(path):
        database = _open(path, must_exist=rules is None, only_reads=only_reads)
        try:
            if rules and is_blank(database):
                _create(database, rules)
            _SCHEMA.check(database, path)
        except BaseException:
            database.close()
            raise
        database.execute("PRAGMA synchronous = FULL")
        database.execute("PRAGMA secure_delete = ON")
        database.execute("PRAGMA cache_size = -65536")
    return database


def stored_language(path: Path) -> str | None:
    return rules.language if (rules := stored_rules(path)) else None


def stored_rules(path: Path, *, only_reads: bool = False) -> TermRules | None:
    """None if an index is still to be made there, as after a kill during its first moments."""
    if not path.exists():
        return None
    with named_errors(path), closing(_open(path, must_exist=True, only_reads=only_reads)) as database:
        if is_blank(database):
            return None
        _SCHEMA.check(database, path)
        return rules_of(database)


def rules_of(database: sqlite3.Connection) -> TermRules:
    return msgspec.json.decode(database.execute("SELECT rules FROM settings").fetchone()[0], type=TermRules)


@contextmanager
def transaction(database: sqlite3.Connection, *, writes: bool = False) -> Iterator[None]:
    """All reads in it see one state of the index."""
    database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
    with database:
        try:
            yield
        finally:
            if isinstance(database, _ReadOnly):
                database.check()


def empty_log(database: sqlite3.Connection) -> None:
    """Overwrite deleted pages now, and not when the last reader closes. A long read is not waited for."""
    database.execute("PRAGMA busy_timeout = 5000")
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def named_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, isal_zlib.error, msgspec.DecodeError) as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            cause = f"the disk is full or has failed ({error}). All that was committed is kept."
            raise LatticeIEError(f"{path}: {cause}") from None
        raise LatticeIEError(f"{path}: cannot be used as an index: {error}.") from None


def _open(path: Path, *, must_exist: bool, only_reads: bool) -> sqlite3.Connection:
    if not path.is_file() and (must_exist or path.exists()):
        raise LatticeIEError(f"{path}: is no index file. `index add` makes one.")
    real = path.resolve()
    _SCHEMA.check_file(path)
    is_frozen = only_reads or not os.access(real.parent, os.W_OK)
    if real.exists() and is_frozen and not Path(f"{real}-wal").exists():
        return _ReadOnly(real)
    uri = real.as_uri() + "?mode=ro" * only_reads
    return sqlite3.connect(
        uri, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )


def _create(database: sqlite3.Connection, rules: TermRules) -> None:
    database.execute("PRAGMA journal_mode = WAL")
    with transaction(database, writes=True):
        if _SCHEMA.create(database):
            database.execute("INSERT INTO settings VALUES (?)", [msgspec.json.encode(rules)])
            database.execute("INSERT INTO commits DEFAULT VALUES")
