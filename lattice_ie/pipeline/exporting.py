"""`index export` and `index request`."""

from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, replacing, together
from lattice_ie.index.export.documents import ACTION_START, documents, mapping, stale_query
from lattice_ie.index.export.folder import begins_with, check_replaceable
from lattice_ie.index.export.loading import Loaded, load
from lattice_ie.index.export.request import request_for
from lattice_ie.index.export.server import Server
from lattice_ie.index.export.table_files import CsvTable, ParquetTable
from lattice_ie.index.export.tables import TABLES, rows_of
from lattice_ie.index.reading import Store
from lattice_ie.pipeline.execution import OnFailure, report

_MOST_RETRIES = 100
_BULK_FILES = {
    "mapping.json": b'{"mappings":{"_meta":{"lattice_ie"',
    "stale.json": b'{"query":{"bool":{"filter":[{"term":{"export.source"',
    "bulk.ndjson": ACTION_START,
}
"""How each begins."""


def export_index(
    index: PathLike,
    folder: PathLike,
    to: Literal["parquet", "csv", "opensearch", "elasticsearch"] = "parquet",
) -> dict[str, int]:
    """Write one state of the index into the folder. Returns the number of rows of each table."""
    if to not in ("parquet", "csv", "opensearch", "elasticsearch"):
        raise LatticeIEError(f"--to must be parquet, csv, opensearch or elasticsearch, not {to!r}.")
    if (folder := Path(folder)).exists() and not folder.is_dir():
        raise LatticeIEError(f"{folder}: is a file, and an export is a folder of files.")
    with closing(Store(index)) as store, store.snapshot():
        return _write_tables(store, folder, to) if to in ("parquet", "csv") else _write_bulk(store, folder)


def load_into_server(
    index: PathLike,
    url: str,
    *,
    take_over: bool = False,
    retries: int = 6,
    ca_file: PathLike | None = None,
    on_failure: OnFailure | None = None,
) -> Loaded:
    """Make the OpenSearch or Elasticsearch index at `url` hold this one's stories. See docs/export.md."""
    if not 0 <= retries <= _MOST_RETRIES:
        raise LatticeIEError(f"--retries must be from 0 to {_MOST_RETRIES}.")
    with closing(Server(url, retries, ca_file)) as server, closing(Store(index)) as store, store.snapshot():
        return load(store, server, take_over, lambda error: report(error, on_failure))


def search_request(index: PathLike | Store, text: str, *, top: int = 10) -> dict[str, Any]:
    """The body of a `_search` for plain text among exported stories. For many, pass an open `Index`."""
    if top < 1:
        raise LatticeIEError("--top must be 1 or more.")
    if isinstance(index, Store):
        return request_for(index, text, top)
    with closing(Store(index)) as store:
        return request_for(store, text, top)


def _write_tables(store: Store, folder: Path, suffix: str) -> dict[str, int]:
    kind, sizes = CsvTable if suffix == "csv" else ParquetTable, dict.fromkeys(TABLES, 0)
    paths = {name: folder / f"{name}.{suffix}" for name in TABLES}
    for name, path in paths.items():
        check_replaceable(path, partial(kind.wrote, columns=TABLES[name]))
    with together(*paths.values()), ExitStack() as files, ExitStack() as writers:
        tables: dict[str, CsvTable | ParquetTable] = {}
        for name, path in paths.items():
            tables[name] = kind(files.enter_context(replacing(path)), TABLES[name])
            writers.callback(tables[name].close)
        for name, rows in rows_of(store):
            tables[name].write(rows)
            sizes[name] += len(rows)
    return sizes


def _write_bulk(store: Store, folder: Path) -> dict[str, int]:
    for name, start in _BULK_FILES.items():
        check_replaceable(folder / name, partial(begins_with, start=start))
    with together(*(folder / name for name in reversed(_BULK_FILES))), ExitStack() as files:
        made, stale, bulk = (files.enter_context(replacing(folder / name)) for name in _BULK_FILES)
        made.write(msgspec.json.encode(mapping(store)) + b"\n")
        stale.write(msgspec.json.encode(stale_query(store)) + b"\n")
        n_stories = 0
        for each in documents(store):
            bulk.write(each.lines)
            n_stories += 1
    return {"stories": n_stories}
