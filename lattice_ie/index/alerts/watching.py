"""Which files of a folder are new or changed, and no longer being written."""

import os
import re
import signal
import sqlite3
import sys
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from time import monotonic

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.inputs import list_inputs
from lattice_ie.index.database import transaction

_NO_INPUT = re.compile(
    r"""segments|utt2\w+|spk2\w+|reco2\w+|wav\.scp|words\.txt|tokens\.txt|word_boundary\.int|num_jobs|frame_shift
    |new_words\.tsv|~.*
    |.*~|.*\.(tmp|temp|part|partial|filepart|crdownload|swp|lock|log|md|mdl|rttm|toml|wav|flac|mp3|ogg|opus|sph)""",
    re.IGNORECASE | re.VERBOSE,
)
_TRANSCRIPT = re.compile(r"text|1best\.ctm")


class Folder:
    def __init__(self, path: Path, settle: float) -> None:
        if not path.is_dir():
            raise LatticeIEError(f"{path}: is no folder.")
        self._path, self._settle = path.resolve(), settle
        self._seen: dict[Path, tuple[str, float]] = {}
        self._bad: dict[Path, str] = {}
        self.is_settled = False

    def ready(
        self, state: sqlite3.Connection, has_commit: Callable[[str], bool], own_files: Collection[Path]
    ) -> list[Path]:
        """The oldest first. `own_files`, and those that SQLite keeps beside them, are left out.

        A file counts as added only while the index has the commit that took it, which an older copy lacks.
        """
        done, now = dict(state.execute("SELECT path, stamp FROM files")), monotonic()
        before, self._seen, ready, self.is_settled = self._seen, {}, [], True
        for path in self._inputs(own_files):
            try:
                status = path.stat()
            except OSError:
                continue
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            commit, _, noted = done.get(os.fsencode(path), "").partition(" ")
            if self._bad.get(path) == stamp or (noted == stamp and has_commit(commit)):
                continue
            # Our own clock counts, since a copy may keep its source's time.
            since = before[path][1] if path in before and before[path][0] == stamp else now
            self._seen[path] = stamp, since
            if now - since < self._settle:
                self.is_settled = False
            elif status.st_size and not _is_open_for_writing(path):
                ready.append((status.st_mtime_ns, path))
        return [path for _, path in sorted(ready)]

    def note(
        self, state: sqlite3.Connection, commit: str, paths: Iterable[Path], bad: Collection[str]
    ) -> None:
        """A bad file is tried again when it changes, and after a restart."""
        with transaction(state, writes=True):
            for path in paths:
                stamp = self._seen[path][0]
                if str(path) in bad or not commit:
                    self._bad[path] = stamp
                else:
                    state.execute(
                        "REPLACE INTO files VALUES (?, ?)", [os.fsencode(path), f"{commit} {stamp}"]
                    )

    def _inputs(self, own_files: Collection[Path]) -> list[Path]:
        inputs = list_inputs(self._path, False)
        has_lattices = any(each.is_expected for each in inputs)  # Their transcripts must not replace them.
        own = {f"{path}{end}" for path in own_files for end in ("", "-wal", "-shm", "-journal")}
        return [
            path
            for path in (each.path for each in inputs)
            if str(path) not in own
            and not _NO_INPUT.fullmatch(path.name)
            and not (has_lattices and _TRANSCRIPT.fullmatch(path.name))
        ]


def _is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file. Elsewhere, and of other users' files, it is not known."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        with path.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # The usual sign of a broken lease would end us.
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
