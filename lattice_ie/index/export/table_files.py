"""Writing a table as CSV or Parquet."""

import csv
import io
import re
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.export.folder import begins_with
from lattice_ie.index.export.tables import Columns, Row

_FORMULA = re.compile(r"['\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NUMBER = re.compile(r"[-+][0-9]+(\.[0-9]+)?")
_MARK = b"lattice_ie"
BYTES_A_GROUP = 8_000_000
_ROWS_A_BATCH = 2048


def inert(text: str) -> str:
    """A spreadsheet shows it as text. Taking off one leading apostrophe always gives the original."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


class CsvTable:
    def __init__(self, file: BinaryIO, columns: Columns) -> None:
        self._text = io.TextIOWrapper(file, "utf-8", newline="")
        self._writer = csv.writer(self._text)
        self._writer.writerow(columns)

    @staticmethod
    def wrote(path: Path, columns: Columns) -> bool:
        return begins_with(path, f"{','.join(columns)}\r\n".encode())

    def write(self, rows: list[Row]) -> None:
        self._writer.writerows(
            [inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )

    def close(self) -> None:
        self._text.detach()


class ParquetTable:
    def __init__(self, file: BinaryIO, columns: Columns) -> None:
        pa = _pyarrow()
        kinds = {str: pa.string(), float: pa.float64(), int: pa.int32(), bool: pa.bool_(), date: pa.date32()}
        self._schema = pa.schema({name: kinds[kind] for name, kind in columns.items()}, {_MARK: b"1"})
        self._arrow, self._writer = pa, pa.parquet.ParquetWriter(file, self._schema, compression="zstd")
        self._rows, self._group = list[Row](), self._schema.empty_table()

    @staticmethod
    def wrote(path: Path, columns: Columns) -> bool:
        try:
            return _MARK in (_pyarrow().parquet.read_schema(path).metadata or {})
        except (OSError, ValueError):
            return False

    def write(self, rows: list[Row]) -> None:
        self._rows += rows
        if len(self._rows) >= _ROWS_A_BATCH:
            self._flush(BYTES_A_GROUP)

    def close(self) -> None:
        with self._writer:
            self._flush(1)

    def _flush(self, least_bytes: int) -> None:
        """Until they fill a group, rows wait as Arrow's columns, which are smaller than tuples."""
        if self._rows:
            columns = dict(zip(self._schema.names, zip(*self._rows, strict=True), strict=True))
            batch = self._arrow.table(columns, schema=self._schema)
            self._rows, self._group = [], self._arrow.concat_tables([self._group, batch])
        if len(self._group) and self._group.nbytes >= least_bytes:
            self._writer.write_table(self._group)
            self._group = self._schema.empty_table()


def _pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise LatticeIEError("Parquet needs pyarrow: pip install 'lattice-ie[parquet]'.") from None
    return pyarrow
