"""Reading small text files, and writing so that a failure leaves nothing half done."""

import gzip
import io
import os
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from lattice_ie.errors import LatticeIEError
from lattice_ie.temporary import temporary_file

PathLike = str | os.PathLike[str]
MOST_TEXT_BYTES, MOST_STREAMED_BYTES = 8 << 30, 1 << 30


class _Group(NamedTuple):
    paths: list[Path]
    written: dict[Path, Path | None]
    stack: ExitStack


_GROUP = ContextVar[_Group | None]("files that take their names together", default=None)


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def read_whole(file: io.BufferedIOBase, path: Path) -> bytearray:
    """A small gzip file may unpack to more than memory holds, and a device may never end."""
    content = bytearray()
    while block := file.read(1 << 20):
        content += block
        if len(content) > MOST_STREAMED_BYTES:
            raise LatticeIEError(f"{path}: is over the limit of 1 GB for a gzipped file or a pipe.")
    return content


def _text_of(content: bytes | bytearray) -> str:
    return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """The file's text, with every kind of line end as a newline."""
    try:
        if path.stat().st_size > MOST_TEXT_BYTES:
            raise LatticeIEError(f"{path}: is over the limit of 8 GB for a list or a table. Split it.")
        with path.open("rb") as file:
            return _text_of(file.read() if path.is_file() else read_whole(file, path))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LatticeIEError(f"{path}: line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise LatticeIEError(f"{path}: {error.strerror}.") from None


def read_packed_text(path: Path) -> str:
    """As `read_text`, and gunzipped if the name says so."""
    if path.suffix != ".gz":
        return read_text(path)
    try:
        with gzip.open(path) as file:
            return _text_of(read_whole(file, path))
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        raise LatticeIEError(f"{path}: cannot be read as gzipped UTF-8 text: {error}.") from None


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with its number."""
    return ((number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write under a temporary name, which becomes `path` only if the block ends without an error."""
    if path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd"))):
        with io.BufferedWriter(_NamingErrors(path, "ab")) as stream:
            yield stream
        return
    path = path.resolve()
    with ExitStack() as own:
        group = _GROUP.get()
        group = group if group and path in group.paths else None
        temporary = (group.stack if group else own).enter_context(temporary_file(path))
        with io.BufferedWriter(_NamingErrors(temporary, "wb")) as stream:
            yield stream
        if group:
            group.written[path] = temporary
        else:
            temporary.replace(path)


@contextmanager
def together(*paths: Path | None) -> Iterator[dict[Path, Path | None]]:
    """What `replacing` writes to these paths takes its name when the block ends, as in `put_in_place`.

    Yields the temporary names by resolved path. Enter None there for a file that must go.
    """
    with ExitStack() as stack:
        group = _Group([path.resolve() for path in paths if path], {}, stack)
        stack.callback(_GROUP.reset, _GROUP.set(group))
        yield group.written
        put_in_place({path: group.written[path] for path in group.paths if path in group.written})


def put_in_place(moves: Mapping[Path, Path | None]) -> None:
    """Give each final name its new file, or none. Old and new files never lie side by side.

    The first is missing until all the others are there, so let it be the one that readers need most.
    """
    to_remove = deque(moves)
    to_move = deque((new, final) for final, new in reversed(list(moves.items())) if new)

    def finish() -> None:
        while to_remove:
            to_remove[0].unlink(missing_ok=True)
            to_remove.popleft()
        while to_move:
            new, final = to_move[0]
            if new.exists() or not final.exists():
                new.replace(final)
            to_move.popleft()

    if to_move and to_move[0][1] == to_remove[-1]:
        to_remove.pop()  # The rename removes it, and so a lone file is never missing.
    try:
        finish()
    except KeyboardInterrupt:  # It is too late to go back.
        finish()
        raise


class _NamingErrors(io.FileIO):
    """The system does not say for which file the disk was full."""

    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except OSError as error:
            error.filename = self.name
            raise


@contextmanager
def replacing_packed(path: Path) -> Iterator[BinaryIO]:
    """As `replacing`, and gzipped if the name says so."""
    with replacing(path) as file:
        if path.suffix != ".gz":
            yield file
            return
        from isal import igzip

        with igzip.IGzipFile("", "wb", 1, file, mtime=0) as packed:
            yield packed
