"""Reading an index, while others may write to it."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from lattice_ie.files import PathLike
from lattice_ie.index import postings
from lattice_ie.index.analysis import Analyser
from lattice_ie.index.database import FORMAT_VERSION, connect, named_errors, rules_of, transaction
from lattice_ie.index.records import RecordingInfo, StoredStory, unpacked
from lattice_ie.jit import Bools, Floats, Longs


class IndexInfo(msgspec.Struct):
    index: str
    format: int
    language: str
    recordings: int
    utterances: int
    stories: int
    hours: float
    bytes: int


class Census(NamedTuple):
    """By story number, and last for any later one."""

    is_there: Bools
    length: Floats
    is_known: Bools
    recording: Longs
    day: Longs
    """As `date.toordinal` counts, or 0."""
    order: Longs
    """By the recording's name and then by time. Unlike a number, it does not depend on what came first."""
    n_stories: int
    mean_length: float

    def best(self, scores: Floats, how_many: int) -> Longs:
        """The stories that score over 0, the best first."""
        rows = np.flatnonzero(scores > 0)
        if len(rows) > how_many:
            rows = rows[scores[rows] >= np.partition(scores[rows], -how_many)[-how_many]]
        return rows[np.lexsort((self.order[rows], -scores[rows]))[:how_many]]

    def rarity(self, counts: Floats) -> float:
        """The inverse document frequency of what has these expected counts in its stories."""
        return float(np.log((self.n_stories + 1) / (postings.exact_sum(np.minimum(counts, 1.0)) + 0.5)))


class Store:
    """Threads may share one. They take turns, so give each its own to search in parallel."""

    def __init__(self, path: PathLike) -> None:
        self.path, self._lock = Path(path), threading.RLock()
        self._database, self._census = connect(self.path), dict[str, Census]()
        self.counts = lru_cache(5000)(lambda number: self.analyser.counts(self.story(number).words))
        with self.snapshot() as database:
            self.analyser = Analyser(rules_of(database))
            self.id: str = database.execute("SELECT name FROM commits ORDER BY id LIMIT 1").fetchone()[0]
            """Chosen at random when the index was made. Story numbers mean nothing under another."""

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """All that is read within it is of one state of the index."""
        with self._lock, named_errors(self.path):
            if self._database.in_transaction:
                yield self._database
            else:
                with transaction(self._database):
                    yield self._database

    def info(self) -> IndexInfo:
        with self.snapshot() as database:
            tables = ("recordings", "utterances", "stories")
            sizes = [database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]
            (seconds,) = database.execute("SELECT total(seconds) FROM recordings").fetchone()
            (size,) = database.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()
        language = self.analyser.normaliser.rules.language
        return IndexInfo(
            str(self.path),
            FORMAT_VERSION,
            language,
            sizes[0],
            sizes[1],
            sizes[2],
            round(seconds / 3600, 4),
            size,
        )

    def last_commit(self) -> str:
        with self.snapshot() as database:
            return str(database.execute("SELECT name FROM commits ORDER BY id DESC LIMIT 1").fetchone()[0])

    def has_commit(self, name: str) -> bool:
        """If so, the story numbers of that time still mean what they did."""
        with self.snapshot() as database:
            return database.execute("SELECT 1 FROM commits WHERE name = ?", [name]).fetchone() is not None

    def census(self) -> Census:
        with self.snapshot() as database:
            changes = self.last_commit()
            if changes not in self._census:
                self._census = {changes: _census_of(database)}
            return self._census[changes]

    def entries(self, key: str) -> Longs:
        """Those of the stories that are there."""
        with self.snapshot() as database:
            entries = postings.read(database, key)
            if database.execute("SELECT 1 FROM gone LIMIT 1").fetchone():
                return entries[self.census().is_there.take(postings.story_of(entries), mode="clip")]
            return entries

    def n_entries(self, key: str) -> int:
        """Roughly, without reading them."""
        with self.snapshot() as database:
            return postings.size(database, key)

    def occurrences(self, key: str) -> postings.Occurrences:
        return postings.occurrences_of(self.entries(key))

    def recordings(self) -> list[RecordingInfo]:
        with self.snapshot() as database:
            return [
                unpacked(info, RecordingInfo)
                for (info,) in database.execute("SELECT info FROM recordings ORDER BY name")
            ]

    def recording(self, name: str) -> RecordingInfo | None:
        with self.snapshot() as database:
            row = database.execute("SELECT info FROM recordings WHERE name = ?", [name]).fetchone()
            return unpacked(row[0], RecordingInfo) if row else None

    def numbers(self, recording: str | None = None, after: int = 0) -> list[int]:
        """Of a recording's stories in its order, or of all in the order of their arrival.

        A story that is added or changed gets a number above all before it.
        """
        with self.snapshot() as database:
            if recording is None:
                rows = database.execute(
                    "SELECT number FROM stories WHERE number > ? ORDER BY number", [after]
                )
            else:
                query = """SELECT number FROM stories JOIN recordings ON recording = id
                    WHERE recordings.name = ? AND number > ? ORDER BY place"""
                rows = database.execute(query, [recording, after])
            return [number for (number,) in rows]

    def story(self, number: int) -> StoredStory:
        """Call it in the snapshot that gave the number."""
        with self.snapshot() as database:
            return unpacked(
                database.execute("SELECT story FROM contents WHERE number = ?", [number]).fetchone()[0],
                StoredStory,
            )

    def phones(self, numbers: Sequence[int]) -> list[bytes]:
        with self.snapshot() as database:
            return [
                database.execute("SELECT phones FROM sounds WHERE number = ?", [each]).fetchone()[0]
                for each in numbers
            ]


def _census_of(database: sqlite3.Connection) -> Census:
    query = """SELECT number, length, is_known, id, ifnull(day, 0) FROM stories
        JOIN recordings ON recording = id ORDER BY recordings.name, place"""
    rows = np.array(database.execute(query).fetchall(), float).reshape(-1, 5)
    columns = np.zeros((6, int(rows[:, 0].max(initial=0)) + 2))
    columns[:, rows[:, 0].astype(int)] = *rows.T, np.arange(len(rows))
    number, length, is_known, recording, day, order = columns
    mean = float(rows[:, 1].sum()) / max(len(rows), 1)
    return Census(
        number > 0,
        length,
        is_known > 0,
        recording.astype(np.int64),
        day.astype(np.int64),
        order.astype(np.int64),
        len(rows),
        max(mean, 1.0),
    )
