"""`alerts`: once, or watching a folder."""

import errno
import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import msgspec
from filelock import FileLock

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.index.alerts import outbox
from lattice_ie.index.alerts.destinations import Destination, LinesFile, StandardOutput
from lattice_ie.index.alerts.following import Follower
from lattice_ie.index.alerts.profiles import Profiles, read_profiles, read_smtp
from lattice_ie.index.alerts.raising import begin_before_index, raise_alerts
from lattice_ie.index.alerts.state import Alert, default_state, opened, scratch_copy
from lattice_ie.index.alerts.watching import Folder
from lattice_ie.index.database import stored_language
from lattice_ie.index.searching import Index

_log = logging.getLogger("lattice_ie")
_FIRST_REST, _LONGEST_REST = 5.0, 900.0  # Seconds before what has failed is tried again.


class AlertRun(msgspec.Struct):
    alerts: list[Alert]
    """The new ones."""
    waiting: int
    """The deliveries that are still to be made."""
    problems: list[str]
    """Files, profiles and destinations that failed. Each is logged too."""


def alerts(
    profiles: PathLike,
    index: PathLike,
    *,
    state: PathLike | None = None,
    output: PathLike | None = None,
    smtp: PathLike | None = None,
    dry_run: bool = False,
) -> AlertRun:
    """Alert on what the index has gained since the last run, and deliver all that waits.

    `output` gets every alert as JSON Lines: a file, or - for standard output. `smtp` is a TOML file that
    names the mail server, if `profiles` does not. A dry run stores nothing and delivers nothing.
    """
    with closing(_Desk(profiles, index, state, output, smtp)) as desk:
        desk.open_index(must_exist=True)
        with scratch_copy(desk.state) if dry_run else desk.locked_state() as database:
            raised = desk.look(database)
            return AlertRun(raised, 0, desk.problems) if dry_run else desk.deliver(database, raised)


def watch_alerts(
    profiles: PathLike,
    index: PathLike,
    folder: PathLike,
    *,
    state: PathLike | None = None,
    output: PathLike | None = None,
    smtp: PathLike | None = None,
    interval: float = 1.0,
    settle: float = 3.0,
    **options: Any,
) -> Iterator[AlertRun]:
    """Every `interval` seconds, add the folder's new files to the index, alert, and yield what was done.

    A file must have been unchanged for `settle` seconds. `options` are those of `add_to_index`.
    """
    if not (0 < interval < float("inf") and 0 <= settle < float("inf")):
        raise LatticeIEError("--interval must be over 0, and --settle 0 or more.")
    watched = Folder(Path(folder), settle)
    with closing(_Desk(profiles, index, state, output, smtp)) as desk:
        desk.own_files += [
            Path(each).resolve() for each in map(options.get, ("metadata", "boundaries", "words")) if each
        ]
        with desk.locked_state() as database:  # What is there at the start is a new profile's backlog.
            desk.open_index()
            watched.ready(database, desk.has_commit, desk.own_files)
        time.sleep(0 if watched.is_settled else settle)
        while True:
            desk.problems = []
            desk.reread_profiles()
            with desk.locked_state() as database:
                desk.open_index()
                desk.add_files(database, watched, options)
                run = desk.deliver(database, desk.look(database))
            yield run
            time.sleep(interval)


class _Desk:
    def __init__(
        self,
        profiles: PathLike,
        index: PathLike,
        state: PathLike | None,
        output: PathLike | None,
        smtp: PathLike | None,
    ) -> None:
        self._profiles, self._index_path, self._smtp = Path(profiles), Path(index), smtp
        self.state = Path(state or default_state(index)).resolve()
        self._outputs: list[Destination] = []
        if output is not None:
            self._outputs.append(
                StandardOutput() if str(output) == "-" else LinesFile(Path(output), "output")
            )
        self._inputs = [Path(each).resolve() for each in (profiles, index, self.state, smtp) if each]
        self.own_files, self.problems = [*self._inputs], list[str]()
        self._clients = self._read_profiles()
        self._open, self._said = ExitStack(), dict[str, str | None]()
        self._reading: tuple[Index, Follower] | None = None
        self._identity: int | None = None
        self._looked_at: object = None
        self._rests: dict[str, tuple[float, float]] = {}
        self._has_added = False

    def close(self) -> None:
        self._open.close()

    def has_commit(self, name: str) -> bool:
        return self._reading is not None and self._reading[0].has_commit(name)

    @contextmanager
    def locked_state(self) -> Iterator[Connection]:
        """Runs take turns. The system frees the lock of one that is killed."""
        self.state.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{self.state}.lock"), opened(self.state, writes=True) as database:
            yield database

    def open_index(self, must_exist: bool = False) -> None:
        """Again if another file has taken its place."""
        identity = self._index_path.stat().st_ino if self._index_path.exists() else None
        if self._reading and identity == self._identity:
            return
        self._open.close()
        self._reading, self._identity = None, identity
        if must_exist or stored_language(self._index_path):
            index = self._open.enter_context(Index(self._index_path))
            self._reading = index, Follower(index)

    def reread_profiles(self) -> None:
        try:
            self._clients = self._read_profiles()
            self._say_once("profiles", None)
        except LatticeIEError as error:
            self._say_once("profiles", f"{error} The profiles stay as they were.")

    def add_files(self, database: Connection, folder: Folder, options: dict[str, Any]) -> None:
        from lattice_ie.pipeline.index_adding import add_to_index

        failures: list[InputError] = []
        try:
            if not (paths := folder.ready(database, cache(self.has_commit), self.own_files)):
                return
            options = options | {"on_failure": failures.append}
            add_to_index(self._index_path, paths, **options)
        except (LatticeIEError, OSError) as error:
            if (
                not self._has_added
                and isinstance(error, LatticeIEError)
                and not isinstance(error, InputError)
            ):
                raise  # The options are wrong.
            self._say_once("folder", str(error))
            return
        self._has_added = True
        self._say_once("folder", None)
        for failure in failures:
            self._say(str(failure))
        self.open_index()
        commit = self._reading[0].last_commit() if self._reading else ""
        folder.note(database, commit, paths, {each.source for each in failures})

    def look(self, database: Connection) -> list[Alert]:
        if self._reading is None:
            begin_before_index(database, self._clients.profiles)
            return []
        index, follower = self._reading
        sight = index.last_commit(), self._clients.profiles
        if sight == self._looked_at:
            return []
        raised = raise_alerts(database, index, follower, self._clients, self._say_fault)
        self._looked_at = sight
        return raised

    def deliver(self, database: Connection, raised: list[Alert]) -> AlertRun:
        resting = [key for key, (_, until) in self._rests.items() if time.monotonic() < until]
        for destination, error in outbox.deliver(database, self._clients.destinations, resting).items():
            if isinstance(destination, StandardOutput) and error == os.strerror(errno.EPIPE):
                raise BrokenPipeError  # As after `| head`. Its alerts wait for the next run.
            rest, _ = self._rests.pop(destination.key, (_FIRST_REST / 2, 0.0))
            if error:
                rest = min(2 * rest, _LONGEST_REST)
                self._rests[destination.key] = rest, time.monotonic() + rest
            message = f"{destination.kind} {destination.label}: {error}; its alerts wait"
            self._say_once(destination.key, error and message)
        return AlertRun(raised, outbox.n_waiting(database, self._clients.destinations), self.problems)

    def _read_profiles(self) -> Profiles:
        clients = read_profiles(self._profiles, read_smtp(Path(self._smtp)) if self._smtp else None)
        for own in clients.destinations.values():
            own[:0] = self._outputs
            for path in (each.path for each in own if isinstance(each, LinesFile)):
                if path in self._inputs:
                    raise LatticeIEError(f"{path}: is among the inputs, and alerts would be written into it.")
                self.own_files += [path] * (path not in self.own_files)
        return clients

    def _say_fault(self, fault: str) -> None:
        self._say_once(fault, f"{self._profiles}: {fault}")

    def _say_once(self, subject: str, message: str | None) -> None:
        if message and message != self._said.get(subject):
            self._say(message)
        self._said[subject] = message

    def _say(self, message: str) -> None:
        self.problems.append(message)
        _log.warning("%s", message)
