"""Kaldi's `ark:` and `scp:` specifiers, and the entries that a script file points to."""

import glob
import io
import mmap
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from isal import igzip, isal_zlib

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import read_whole
from lattice_ie.formats.kaldi_binary import MAGIC, entry_start
from lattice_ie.formats.stream import STANDARD_INPUT, Stream, stream_of

_OFFSET = re.compile(r"(.+):([0-9]{1,18})")
_UNPACKING = re.compile(
    r"\s*(?:cat|zcat|gunzip +-c|gzip +-(?:cd|dc|d +-c|c +-d))\s+(?:<\s*)?([^|&;<>$`(){}]+)\|\s*"
)
_BLANK_LINE = re.compile(rb"\n[ \t\r]*(\n|\Z)|\Z")
NOT_RUN = "is a command, and none is run without --allow-commands."
_UNREADABLE = (OSError, EOFError, isal_zlib.error, subprocess.CalledProcessError, ValueError, LatticeIEError)


class Entry(NamedTuple):
    path: Path
    content: bytes
    """As an archive would hold it."""
    is_binary: bool


def is_command(place: str) -> bool:
    return place.rstrip().endswith("|")


def files_unpacked_by(command: str) -> list[Path] | None:
    """The files of `gunzip -c FILES |` and its like, which need no shell."""
    found = _UNPACKING.fullmatch(command)
    if not found or found[1].count('"') % 2 or found[1].count("'") % 2 or "\\" in found[1]:
        return None
    patterns = shlex.split(found[1])
    return [Path(name) for pattern in patterns for name in sorted(glob.glob(pattern)) or [pattern]]  # noqa: PTH207


def command_stream(command: str) -> Iterator[Stream]:
    with subprocess.Popen(command.rstrip(" |"), shell=True, stdout=subprocess.PIPE) as process:
        assert isinstance(process.stdout, io.BufferedReader)
        yield stream_of(STANDARD_INPUT, process.stdout, name=command)
    if process.returncode:
        raise InputError(command, f"failed with exit code {process.returncode}.")


def has_offset(place: str) -> bool:
    return bool(_OFFSET.fullmatch(place)) and not Path(place).exists()


def script_streams(
    rows: Iterable[tuple[str | None, str]], script: Path, allows_commands: bool
) -> Iterator[Stream | InputError]:
    """Rows are keys and places. Neighbours from one folder make one stream, as they share their set-up."""

    def entry(row: tuple[str | None, str]) -> Entry | InputError:
        try:
            return _entry(*row, script, allows_commands)
        except _UNREADABLE as error:
            cause = getattr(error, "strerror", None) or str(error).rstrip(".")
            return InputError(str(script), f"cannot be read from {row[1][:200]!r}: {cause}.", row[0])

    def kind(each: Entry | InputError) -> object:
        return each if isinstance(each, InputError) else (each.path.parent, each.is_binary)

    try:
        for _, group in groupby(map(entry, rows), kind):
            first = next(group)
            if isinstance(first, InputError):
                yield first
            else:
                parts = (each.content for each in chain([first], group) if isinstance(each, Entry))
                yield stream_of(first.path, io.BufferedReader(_Joined(parts)), name=str(script))
    finally:
        _mapped.cache_clear()


def script_rows(stream: Stream) -> Iterator[tuple[str, str]]:
    for line in stream.whole().splitlines():
        if fields := os.fsdecode(line).split(None, 1):
            yield fields[0], "".join(fields[1:]).strip()


def _entry(key: str | None, place: str, script: Path, allows_commands: bool) -> Entry:
    within, unpacked = _OFFSET.fullmatch(place), files_unpacked_by(place)
    if within and not is_command(place):
        path, archive = _mapped(within[1], script)
        key, content = _at_offset(key, archive, int(within[2]))
    elif is_command(place) and not (unpacked and len(unpacked) == 1):
        if not allows_commands:
            raise ValueError(f"it {NOT_RUN}")
        run = subprocess.run(place.rstrip(" |"), shell=True, stdout=subprocess.PIPE, check=True)
        path, content = script, run.stdout
    else:
        path, archive = _mapped(str(unpacked[0]) if unpacked else place, script)
        content = archive[:]
        if content.startswith(b"\x1f\x8b"):
            content = bytes(read_whole(igzip.IGzipFile(fileobj=io.BytesIO(content)), path))
    is_binary = content.startswith(MAGIC)
    if not is_binary and not re.match(rb"\s*(\d+\s|\Z)", content):
        raise ValueError("no lattice begins there")
    body = content if is_binary else b"\n" + content.strip() + b"\n\n"
    return Entry(path, os.fsencode(key or path.stem) + b" " + body, is_binary)


def _at_offset(key: str | None, archive: mmap.mmap, offset: int) -> tuple[str | None, bytes]:
    if offset >= len(archive):
        raise ValueError("the file is shorter than that")
    if key is None and offset and archive[offset - 1] == ord(" "):
        key = os.fsdecode(archive[entry_start(archive, offset) : offset - 1])
    if archive[offset : offset + len(MAGIC)] == MAGIC:
        following = archive.find(MAGIC + b"\6\0\0\0vector", offset + 1)
        return key, archive[offset : len(archive) if following < 0 else entry_start(archive, following)]
    if offset and not re.match(rb" [ \r]*\n", archive[offset - 1 : offset + 8]):
        raise ValueError("no lattice begins there")
    end = _BLANK_LINE.search(archive, offset)
    return key, archive[offset : end.start() if end else None]


def located(name: str, script: Path) -> Path:
    """Kaldi counts paths from the working folder. One that is not there is tried from the script's."""
    return script.parent / name if not Path(name).exists() and (script.parent / name).exists() else Path(name)


@lru_cache(maxsize=64)
def _mapped(name: str, script: Path) -> tuple[Path, mmap.mmap]:
    path = located(name, script)
    if path.exists() and not path.is_file():
        raise ValueError("it is not a file")
    with path.open("rb") as file:
        return path, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class _Joined(io.RawIOBase):
    def __init__(self, parts: Iterator[bytes]) -> None:
        self._parts = parts
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._parts, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count
