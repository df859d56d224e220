"""`index remove` and `info`, and what adding and merging share."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.index.database import connect, empty_log, named_errors
from lattice_ie.index.reading import IndexInfo, Store
from lattice_ie.index.writing import Writer

WORDS_A_COMMIT = 100_000


class Added(msgspec.Struct):
    """Counts of recordings."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0

    def count(self, was_there: bool, has_changed: bool) -> None:
        self.added += not was_there
        self.changed += was_there and has_changed
        self.unchanged += not has_changed


def remove_from_index(index: PathLike, recordings: str | Iterable[str]) -> int:
    """Remove them with all that is stored of them, or none if one is not there. Returns their number."""
    path, names = (
        Path(index),
        [recordings] if isinstance(recordings, str) else list(dict.fromkeys(recordings)),
    )
    with closing(connect(path)) as database, named_errors(path):
        writer = Writer(database)
        with writer.changing(purges=True):
            if missing := [name for name in names if not writer.remove(name)]:
                raise LatticeIEError(f"{path}: has no recording {missing[0]!r}, so nothing was removed.")
        empty_log(database)
    return len(names)


def index_info(index: PathLike) -> IndexInfo:
    with closing(Store(index)) as store:
        return store.info()
