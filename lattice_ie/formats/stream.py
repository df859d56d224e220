"""A window that slides over a file, gzipped or not."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
from isal import igzip, isal_zlib

from lattice_ie.errors import InputError
from lattice_ie.formats.companion import Companion, read_companion
from lattice_ie.formats.scanning import count_newlines
from lattice_ie.jit import Bytes
from lattice_ie.lattice.batch import Origin

STANDARD_INPUT = Path("-")
REST_LOST = " Nothing after it in this file can be read."
CHUNK_BYTES = 2_000_000
MAX_ENTRY_BYTES = 1 << 30
_EXTENSIONS = re.compile(
    r"(?<=.)(\.(lat|lattice|slf|htk|fsa|fsavec|fst|txt))*(\.[a-z]{1,4}|\.nbest|\.jsonl)?(\.gz)?$",
    re.IGNORECASE,
)
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_GZIP_STEP = 1 << 16  # A read that meets damage loses all that it has unpacked.

_Item = TypeVar("_Item")


class Stream:
    def __init__(self, path: Path, file: io.BufferedReader, content: io.BufferedIOBase, name: str) -> None:
        self.path = path
        self.name = name
        self.data: Bytes = np.empty(0, np.uint8)
        """The bytes that have been read and not yet parsed."""
        self.at_end = False
        """Nothing follows `data`."""
        self.damage: str | None = None
        """Why the file ended early, if it did."""
        self.origin = Origin()
        self.bulk = 1
        """So many times the usual number of bytes are read at once."""
        self._lines_done = self._unnamed = 0
        self._file = file
        self._content = content
        self._read_more()
        if self.data[:3].tobytes() == _BYTE_ORDER_MARK:
            self.data = self.data[3:]

    @property
    def stem(self) -> str:
        """The file's name less its extensions; dots inside an utterance id stay."""
        name = os.fsencode(self.path.name).decode(errors="backslashreplace")
        return "stdin" if self.path == STANDARD_INPUT else _EXTENSIONS.sub("", name)

    def next_name(self) -> str:
        """The id of a lattice that has none."""
        self._unnamed += 1
        return self.stem if self._unnamed == 1 else f"{self.stem}-{self._unnamed}"

    @property
    def bytes_read(self) -> int:
        return self._file.tell() if self._file.seekable() else 0

    @property
    def is_complete(self) -> bool:
        """`data` reaches the file's true end, so a last entry needs nothing to close it."""
        return self.at_end and self.damage is None

    def line_at(self, at: int, width: int) -> tuple[int, str]:
        """The number of the line at this place in `data`, and up to `width` bytes of it from there."""
        number = self._lines_done + count_newlines(self.data[:at]) + 1
        return number, self.data[at : at + width].tobytes().splitlines()[0].decode(errors="replace")

    def parse(
        self, parse_some: Callable[[], tuple[int, list[_Item]]], *, counts_lines: bool = False
    ) -> Iterator[_Item]:
        """Call a parser, which returns how much of `data` it used and what it found, up to the end.

        A parser that calls `line_at` needs `counts_lines`.
        """
        while True:
            used, items = parse_some()
            yield from items
            if self.at_end and used in (0, len(self.data)):
                break
            if counts_lines:
                self._lines_done += count_newlines(self.data[:used])
            self.data = self.data[used:]
            if not used and len(self.data) >= MAX_ENTRY_BYTES:
                raise InputError(self.name, "holds a lattice or a line of more than 1 GB. Prune or split it.")
            if not self.at_end and (not used or len(self.data) < self.bulk * CHUNK_BYTES // 2):
                self._read_more()
        if self.damage:
            raise InputError(self.name, f"is cut short or damaged ({self.damage}); the rest is lost.")

    def whole(self) -> bytes:
        """All that is left, for a format that cannot be parsed in pieces."""
        while not self.at_end:
            if len(self.data) >= MAX_ENTRY_BYTES:
                raise InputError(self.name, "is larger than the limit of 1 GB for its format. Split it.")
            self._read_more()
        if self.damage:
            raise InputError(self.name, f"is cut short or damaged ({self.damage}).")
        return self.data.tobytes()

    def search(self, pattern: bytes) -> re.Match[bytes] | None:
        """Read on until the pattern is found, up to the limit for one lattice."""
        while True:
            found = re.search(pattern, self.data.data)
            if found or self.at_end or len(self.data) >= MAX_ENTRY_BYTES:
                return found
            self._read_more()

    def beside(self, name: str, folders: int = 1) -> list[Path]:
        """The files of this name in this file's folder and, if `folders` is 2, in the one above."""
        searched = (folder for place in self.places for folder in place.parents[:folders])
        return [folder / name for folder in dict.fromkeys(searched) if (folder / name).is_file()]

    @cached_property
    def companion(self) -> Companion:
        return read_companion(self.places[-1]) if self.places and self.path.is_file() else Companion(0)

    @property
    def places(self) -> list[Path]:
        """The file as it was named, then where any link leads."""
        if self.path == STANDARD_INPUT:
            return []
        return [Path(os.path.normpath(self.path.absolute())), self.path.resolve()]

    def _read_more(self) -> None:
        filled = len(self.data)
        window = np.empty(min(filled + max(filled, self.bulk * CHUNK_BYTES), MAX_ENTRY_BYTES), np.uint8)
        window[:filled] = self.data
        step = len(window) if self._content is self._file else _GZIP_STEP
        try:
            while filled < len(window) and not self.at_end:
                count = self._content.readinto1(window[filled : filled + step].data)
                filled += count
                self.at_end = count == 0
        except (EOFError, OSError, isal_zlib.error) as error:
            self.at_end, self.damage = True, str(error)
        self.data = window[:filled]


def stream_of(path: Path, file: io.BufferedReader, name: str) -> Stream:
    """`path` is where the files that go with it are looked for."""
    gzipped = file.peek(2).startswith(b"\x1f\x8b")
    return Stream(path, file, igzip.IGzipFile(fileobj=file) if gzipped else file, name)


@contextmanager
def open_stream(path: Path) -> Iterator[Stream]:
    if path == STANDARD_INPUT:
        yield stream_of(path, cast(io.BufferedReader, sys.stdin.buffer), "standard input")
    else:
        with path.open("rb") as file:
            yield stream_of(path, file, str(path))
