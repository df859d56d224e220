"""Reading small text files, and writing so that a failure leaves nothing half done."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lattice_ie.errors import LatticeIEError

PathLike = str | os.PathLike[str]


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def read_text(path: Path) -> str:
    """The file's text, with every kind of line end as a newline."""
    try:
        return path.read_text(encoding="utf-8-sig")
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
        with gzip.open(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        raise LatticeIEError(f"{path}: cannot be read as gzipped UTF-8 text: {error}.") from None


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with its number."""
    return ((number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write under a temporary name, which becomes `path` only if the block ends without an error."""
    if path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd"))):
        with path.open("ab") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with temporary.open("wb") as stream:
            yield stream
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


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
