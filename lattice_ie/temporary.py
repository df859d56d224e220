"""Hidden files that wait beside their final names. What a killed run left, the next one there removes."""

import functools
import os
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_FILE, _FOLDER = ".lattice-ie.tmp", ".lattice-ie.d"
_HOST = f"{zlib.crc32(os.fsencode(os.uname().nodename if sys.platform != 'win32' else '')):08x}"
_UNLOCKED_SECONDS = 10  # A file is made before it is locked.
_FOREIGN_SECONDS = 7 * 24 * 3600  # A network file system may not show another machine's locks.


@contextmanager
def temporary_file(final: Path) -> Iterator[Path]:
    """An empty one in the same folder. It is removed at the end, unless it has been renamed."""
    final.parent.mkdir(parents=True, exist_ok=True)
    sweep(final.parent)
    path = final.with_name(f".{final.name[:40]}.{os.urandom(6).hex()}.{_HOST}{_FILE}")
    try:
        with path.open("xb") as holder:
            if not _lock(holder.fileno()):
                holder.close()  # Windows renames no open file.
            yield path
    except OSError as error:
        if error.filename in (path, str(path)):
            error.filename = str(final)
        raise
    finally:
        with suppress(OSError):
            path.unlink()


@contextmanager
def temporary_folder(folder: Path) -> Iterator[Path]:
    """Within `folder`, for files that will move up into it."""
    with temporary_file(folder / "unfinished") as mark, ExitStack() as stack:
        scratch = _folder_of(mark)
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch
        except OSError as error:
            named = error.filename2 or error.filename  # A copy names its source first.
            if isinstance(named, str | Path) and Path(named).resolve().is_relative_to(scratch.resolve()):
                error.filename = str(folder / Path(named).resolve().relative_to(scratch.resolve()))
            raise


def is_temporary(path: Path) -> bool:
    return path.name.endswith((_FILE, _FOLDER))


@functools.lru_cache(1000)
def sweep(folder: Path) -> None:
    """Once for each folder, which may hold many files."""
    for path in list(folder.glob(".*.lattice-ie.*")):
        if path.name.endswith(_FOLDER) and not path.with_suffix(".tmp").exists():  # Its mark came first.
            shutil.rmtree(path, ignore_errors=True)
        if not path.name.endswith(_FILE):
            continue
        with suppress(OSError), path.open("r+b") as file:
            status = path.stat()
            is_made_here = path.name.endswith(_HOST + _FILE)
            is_begun = status.st_size or _folder_of(path).exists()
            rest = (0 if is_begun else _UNLOCKED_SECONDS) if is_made_here else _FOREIGN_SECONDS
            if time.time() - status.st_mtime >= rest and _lock(file.fileno()):
                shutil.rmtree(_folder_of(path), ignore_errors=True)
                path.unlink()


def _folder_of(mark: Path) -> Path:
    return mark.with_name(mark.name.removesuffix(_FILE) + _FOLDER)


def _lock(descriptor: int) -> bool:
    """The system frees the lock of a process that dies."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
