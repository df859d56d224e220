"""What a long job has finished, kept so that it can go on after it was stopped.

An entry's key covers the release, the options, the models' files and the work itself, so a stale entry is
never found. Entries are only appended, and one that a kill cut short is dropped.
"""

import hashlib
import logging
import os
import struct
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar

import msgspec
import numpy as np
from isal import isal_zlib

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.lattice.batch import LatticeBatch, look_up
from lattice_ie.lm.classes import members_path

_MARK = b"lattice-ie resume 1\n"
_HEAD = struct.Struct("<16sII")
"""The key, and the length and checksum of what follows."""
_UNKEPT_SECONDS = 1.0  # A short job writes none.
_Entry = TypeVar("_Entry")


class Journal(ExitStack, Generic[_Entry]):
    """With no path it keeps nothing. It is removed when its block ends without an error."""

    def __init__(self, path: PathLike | None, kind: Any, setting: Mapping[str, Any]) -> None:
        super().__init__()
        self._path, self._setting = None if path is None else Path(path), setting
        self._decode = msgspec.msgpack.Decoder(kind).decode
        self._places: dict[bytes, tuple[int, int]] = {}
        self._file: BinaryIO | None = None
        self._began, self._has_said = time.monotonic(), False
        if self._path and self._path.exists():
            self._read(self._path)

    def __exit__(self, kind: Any, *details: Any) -> None:
        super().__exit__(kind, *details)
        if kind is None and self._path and self._file:
            self._path.unlink(missing_ok=True)

    def key(self, describe: Callable[[], bytes]) -> bytes | None:
        """None while there is nothing to look up and no need to keep anything."""
        if self._path is None or (self._file is None and time.monotonic() - self._began < _UNKEPT_SECONDS):
            return None
        return hashlib.blake2b(describe(), digest_size=16, key=self._salt).digest()

    def __contains__(self, key: bytes | None) -> bool:
        return key in self._places

    def get(self, key: bytes | None) -> _Entry | None:
        if key not in self._places or not self._file:
            return None
        if not self._has_said:
            self._has_said = True
            logging.getLogger("lattice_ie").warning("going on from where an earlier run stopped")
        entry: _Entry = self._decode(isal_zlib.decompress(os.pread(self._file.fileno(), *self._places[key])))
        return entry

    def put(self, key: bytes | None, entry: _Entry) -> None:
        if key is None or self._path is None:
            return
        content = isal_zlib.compress(msgspec.msgpack.encode(entry), 1)
        head = _HEAD.pack(key, len(content), isal_zlib.crc32(content))
        try:
            if self._file is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self.enter_context(self._path.open("a+b", buffering=0))
            rest = memoryview(_MARK * (not self._file.tell()) + head + content)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None

    @cached_property
    def _salt(self) -> bytes:
        from importlib.metadata import version

        described = [version("lattice-ie"), *(_described(each) for each in sorted(self._setting.items()))]
        return hashlib.blake2b(repr(described).encode(errors="backslashreplace"), digest_size=32).digest()

    def _read(self, path: Path) -> None:
        with path.open("rb") as file:
            if not _MARK.startswith(mark := file.read(len(_MARK))):
                raise LatticeIEError(
                    f"{path}: was not written by lattice-ie, and resuming would overwrite it."
                )
            end = len(mark) * (mark == _MARK)
            while len(head := file.read(_HEAD.size)) == _HEAD.size:
                key, length, checksum = _HEAD.unpack(head)
                if not 0 < length <= path.stat().st_size or isal_zlib.crc32(file.read(length)) != checksum:
                    break
                self._places[key], end = (length, end + _HEAD.size), file.tell()
        os.truncate(path, end)
        self._file = self.enter_context(path.open("a+b", buffering=0))


def journal_beside(output: PathLike) -> Path:
    path = Path(output).resolve()
    return path.with_name(f".{path.name}.resume")


def digest_of(batch: LatticeBatch, first: int, past: int) -> bytes:
    """Of some lattices, their places and the files that they were read with."""
    headers, states = batch.headers[first:past], slice(*batch.topology.state_offsets[[first, past]])
    arcs, checksum = slice(*batch.topology.arc_offsets[[states.start, states.stop]]), 0
    costs = batch.arcs.graph_cost[arcs], batch.arcs.acoustic_cost[arcs]
    for column in (
        look_up(batch.vocabulary.checksums(), batch.arcs.word[arcs]),
        *costs,
        batch.states.time[states],
    ):
        checksum = isal_zlib.crc32(np.ascontiguousarray(column).data, checksum)
    origins = {id(each.origin): each.origin for each in headers}.values()
    files = [each.source for each in headers]
    files += [str(path) for each in origins for path in (each.words, *sum(each.marks, ())) if path]
    places = [(h.id, h.recording, h.speaker, h.offset, h.end, h.acoustic_scale, h.lm_scale) for h in headers]
    described = repr([checksum, places, list(_stamps(map(Path, dict.fromkeys(files))))])
    return hashlib.blake2b(described.encode(errors="backslashreplace"), digest_size=16).digest()


def _described(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_described, value))
    if hasattr(value, "members"):  # A grammar, whose source may have read any file.
        return [isal_zlib.crc32(content) for content in value.members().values()]
    if not isinstance(value, str | os.PathLike) or not os.path.exists(value):  # noqa: PTH110 (any text may come)
        return value
    path = Path(value)
    if path.is_fifo():  # Such as `<(command)`, which may give something else each time.
        return os.urandom(16)
    files = sorted(path.iterdir()) if path.is_dir() else [path, members_path(path)]
    return str(path), list(_stamps(each for each in files if not each.name.startswith(".")))


def _stamps(paths: Iterable[Path]) -> Iterator[tuple[str, int, int]]:
    for path in filter(Path.is_file, paths):
        status = path.stat()
        yield path.name, status.st_size, status.st_mtime_ns
