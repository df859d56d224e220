"""Changing an index. Each change to a recording is whole, and part of one transaction."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from itertools import pairwise, product
from typing import Any, NamedTuple, TypeVar, cast

import msgspec
import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.index import postings
from lattice_ie.index.analysis import Analysed, Analyser
from lattice_ie.index.database import rules_of, transaction
from lattice_ie.index.records import RecordingInfo, StoredPart, StoredStory, packed, unpacked
from lattice_ie.jit import Longs

_Result = TypeVar("_Result")
_PURGED_AT = 0.1  # Of the stories, when so many have been replaced.


class Utterance(NamedTuple):
    name: str
    is_placed: bool
    """A data folder or a manifest gave its times, so it is not a whole channel's transcript."""
    parts: list[StoredPart]
    row: int | None = None
    """Where it is stored, if it is."""


def stored_utterances(database: sqlite3.Connection, recording: int) -> list[Utterance]:
    query = "SELECT name, is_placed, parts, id FROM utterances WHERE recording = ? ORDER BY id"
    return [
        Utterance(name, bool(is_placed), unpacked(parts, list[StoredPart]), row)
        for name, is_placed, parts, row in database.execute(query, [recording])
    ]


class Writer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self.analyser = database, Analyser(rules_of(database))
        self._keys, self._entries = list[str](), list[Longs]()
        self._prepared: dict[tuple[int, object], tuple[Any, Any]] = {}

    def prepare(self, name: str, utterances: Sequence[Utterance], stories: Sequence[StoredStory]) -> None:
        """Do now most of the work of a later `put`, if the recording is new. It takes no lock."""
        if self._database.execute("SELECT 1 FROM recordings WHERE name = ?", [name]).fetchone():
            return
        steps: list[tuple[Any, Any]] = [(packed, each.parts) for each in utterances]
        steps += product((packed, self.analyser), stories)
        with suppress(LatticeIEError):  # `put` meets it again.
            for step, record in steps:
                self._prepared[id(record), step] = record, step(record)

    def _result(self, step: Callable[[Any], _Result], record: object) -> _Result:
        """A prepared record is kept with its result, so its id is nobody else's."""
        _, result = self._prepared.pop((id(record), step), None) or (record, step(record))
        return cast(_Result, result)

    @contextmanager
    def changing(self, *, purges: bool = False) -> Iterator[None]:
        database = self._database
        with transaction(database, writes=True):
            self._keys, self._entries, before = [], [], database.total_changes
            yield
            self._prepared.clear()
            postings.append(database, self._new_postings())
            if database.total_changes > before:
                database.execute("INSERT INTO commits DEFAULT VALUES")
                gone, kept = database.execute(
                    "SELECT (SELECT count(*) FROM gone), count(*) FROM stories"
                ).fetchone()
                if gone > (0 if purges else _PURGED_AT * kept):
                    postings.purge(database)

    def recording(self, name: str) -> tuple[RecordingInfo, list[Utterance]]:
        """What is stored of it, which may be nothing."""
        row = self._database.execute("SELECT id, info FROM recordings WHERE name = ?", [name]).fetchone()
        if row is None:
            return RecordingInfo(name), []
        return unpacked(row[1], RecordingInfo), stored_utterances(self._database, row[0])

    def put(
        self, info: RecordingInfo, utterances: Sequence[Utterance], stories: Sequence[StoredStory]
    ) -> bool:
        """Make these all that the recording has. Returns whether that changed anything.

        A story that is as it was keeps its number. One that cannot be taken raises before any change.
        """
        database, before = self._database, self._database.total_changes
        old = dict(
            database.execute(
                """SELECT digest, number FROM stories JOIN recordings ON recording = id
                WHERE recordings.name = ?""",
                [info.recording],
            )
        )
        digests = [
            hashlib.blake2b(msgspec.msgpack.encode((info.date, each)), digest_size=16).digest()
            for each in stories
        ]
        new = {
            digest: self._result(self.analyser, each)
            for digest, each in zip(digests, stories, strict=True)
            if digest not in old
        }
        recording = self._put_info(
            info, max((each.end for each in stories if each.end is not None), default=None)
        )
        stored = {
            row for (row,) in database.execute("SELECT id FROM utterances WHERE recording = ?", [recording])
        }
        database.executemany(
            "DELETE FROM utterances WHERE id = ?",
            [[row] for row in stored - {each.row for each in utterances}],
        )
        rows = [
            (recording, each.name, each.is_placed, self._result(packed, each.parts))
            for each in utterances
            if each.row is None
        ]
        database.executemany("INSERT INTO utterances VALUES (NULL, ?, ?, ?, ?)", rows)
        self._drop(old[digest] for digest in old.keys() - digests)
        for place, (digest, story) in enumerate(zip(digests, stories, strict=True)):
            if digest in old:
                database.execute(
                    "UPDATE stories SET place = ?1 WHERE number = ?2 AND place != ?1", [place, old[digest]]
                )
            else:
                self._add(recording, place, digest, story, new[digest])
        return database.total_changes > before

    def remove(self, name: str) -> bool:
        database = self._database
        for (recording,) in database.execute("SELECT id FROM recordings WHERE name = ?", [name]).fetchall():
            self._drop(
                number
                for (number,) in database.execute(
                    "SELECT number FROM stories WHERE recording = ?", [recording]
                )
            )
            database.execute("DELETE FROM utterances WHERE recording = ?", [recording])
            database.execute("DELETE FROM recordings WHERE id = ?", [recording])
            return True
        return False

    def _put_info(self, info: RecordingInfo, seconds: float | None) -> int:
        day = date.fromisoformat(info.date).toordinal() if info.date else None
        self._database.execute(
            """INSERT INTO recordings (name, day, seconds, info) VALUES (?1, ?2, ?3, ?4) ON CONFLICT (name)
            DO UPDATE SET day = ?2, seconds = ?3, info = ?4 WHERE info != ?4 OR seconds IS NOT ?3""",
            [info.recording, day, seconds, packed(info)],
        )
        return int(
            self._database.execute("SELECT id FROM recordings WHERE name = ?", [info.recording]).fetchone()[0]
        )

    def _add(self, recording: int, place: int, digest: bytes, story: StoredStory, analysed: Analysed) -> None:
        row = [recording, place, analysed.length, story.is_known, story.story, story.start, story.end, digest]
        number = (
            self._database.execute("INSERT INTO stories VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
            or 0
        )
        self._database.execute("INSERT INTO sounds VALUES (?, ?)", [number, analysed.phones])
        self._database.execute("INSERT INTO contents VALUES (?, ?)", [number, self._result(packed, story)])
        self._keys += analysed.keys
        self._entries.append(postings.in_story(analysed.entries, number))

    def _drop(self, numbers: Iterable[int]) -> None:
        rows = [[number] for number in numbers]
        for table in ("stories", "sounds", "contents"):
            self._database.executemany(f"DELETE FROM {table} WHERE number = ?", rows)
        self._database.executemany("INSERT INTO gone VALUES (?)", rows)

    def _new_postings(self) -> dict[str, Longs]:
        keys = sorted(set(self._keys))
        numbers = np.fromiter(map({key: at for at, key in enumerate(keys)}.__getitem__, self._keys), np.int64)
        entries = np.concatenate([np.empty(0, np.int64), *self._entries])
        order = np.lexsort((entries, numbers))
        entries, bounds = entries[order], np.searchsorted(numbers[order], np.arange(len(keys) + 1)).tolist()
        return {key: entries[start:end] for key, (start, end) in zip(keys, pairwise(bounds), strict=True)}
