"""A folder that a command writes, and the record by which a later run knows it for its own."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from isal import isal_zlib

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import put_in_place, read_text, replacing
from lattice_ie.temporary import temporary_folder

RECORD = "written.json"


class _Record(msgspec.Struct):
    format: int
    checksums: dict[str, int]


def is_as_written(path: Path) -> bool:
    """Whether an earlier run wrote this file, and nobody has changed it since."""
    return _is_unchanged(path, _checksums(path.parent).get(path.name))


def write_lines(path: Path, lines: Iterable[object]) -> None:
    with replacing(path) as file:
        file.write("\n".join([*map(str, lines), ""]).encode())


def check_folder(folder: Path, names: Iterable[str], command: str, adopted: Collection[str] = ()) -> None:
    """That files of these names would replace none but an earlier run's, or the `adopted`."""
    if folder.exists() and not folder.is_dir():
        raise LatticeIEError(f"{folder}: is a file. -o takes a folder.")
    earlier = _checksums(folder)
    for each in [*names, *[RECORD] * (not earlier)]:
        if (folder / each).exists() and each not in earlier and each not in adopted:
            raise LatticeIEError(f"{folder / each}: was not written by `{command}`. Give -o a new folder.")


@contextmanager
def replacing_folder(
    folder: Path, inputs: Iterable[Path], command: str = "vocab", adopted: Collection[str] = ()
) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once all are written, in place of an earlier run's."""
    check_folder(folder, (), command)
    earlier = _checksums(folder)
    with temporary_folder(folder) as scratch:
        yield scratch
        files = sorted(path for path in scratch.rglob("*") if path.is_file())
        checksums = {path.relative_to(scratch).as_posix(): _checksum(path) for path in files}
        sources = {path.resolve() for path in inputs}
        for each in [*checksums, RECORD]:
            if (folder / each).resolve() in sources and each not in earlier:
                raise LatticeIEError(f"{folder / each}: is among the inputs, and -o would overwrite it.")
        check_folder(folder, checksums, command, adopted)
        write_lines(scratch / RECORD, [msgspec.json.encode(_Record(1, checksums)).decode()])
        # The largest file comes last, so no reader takes a part for the whole. The record comes first, so
        # the next run knows that part for its own. What is the same stays, as it may be an input.
        moves: dict[Path, Path | None] = {
            folder / each: scratch / each
            for each in sorted(checksums, key=lambda each: -(scratch / each).stat().st_size)
            if not (earlier.get(each) == checksums[each] and _is_unchanged(folder / each, earlier[each]))
        }
        for path in moves:
            path.parent.mkdir(parents=True, exist_ok=True)
        for each in earlier.keys() - checksums.keys():
            is_within = (folder / each).resolve().is_relative_to(folder.resolve())
            if is_within and _is_unchanged(folder / each, earlier[each]):
                moves[folder / each] = None
        put_in_place(moves | {folder / RECORD: scratch / RECORD})


def _checksums(folder: Path) -> dict[str, int]:
    path = folder / RECORD
    try:
        return msgspec.json.decode(read_text(path), type=_Record).checksums if path.is_file() else {}
    except msgspec.DecodeError:
        return {}


def _is_unchanged(path: Path, checksum: int | None) -> bool:
    return checksum is not None and path.is_file() and _checksum(path) == checksum


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = isal_zlib.crc32(block, checksum)
    return checksum
