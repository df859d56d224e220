"""Making and recognising our kinds of SQLite file."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lattice_ie.errors import LatticeIEError


class Schema(NamedTuple):
    name: str
    """What such a file is called in a message."""
    application: int
    version: int
    statements: Sequence[str]

    def create(self, database: sqlite3.Connection) -> bool:
        """Call it in a writing transaction. Returns False if another writer was first."""
        if not is_blank(database):
            return False
        for statement in self.statements:
            database.execute(statement)
        database.execute(f"PRAGMA application_id = {self.application}")
        database.execute(f"PRAGMA user_version = {self.version}")
        return True

    def check_file(self, path: Path) -> None:
        """Call it before connecting: SQLite takes a file of one byte for empty, and overwrites it."""
        if path.is_file() and path.stat().st_size == 1:
            raise LatticeIEError(f"{path}: is not {self.name}.")

    def check(self, database: sqlite3.Connection, path: Path) -> None:
        if database.execute("PRAGMA application_id").fetchone()[0] != self.application:
            raise LatticeIEError(f"{path}: is not {self.name}.")
        if (version := database.execute("PRAGMA user_version").fetchone()[0]) != self.version:
            raise LatticeIEError(f"{path}: has format {version}. Upgrade lattice-ie to read it.")


def is_blank(database: sqlite3.Connection) -> bool:
    return database.execute("SELECT 1 FROM sqlite_master").fetchone() is None
