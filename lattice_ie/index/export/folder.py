"""The folder that an export goes to, which may hold other files."""

from collections.abc import Callable
from pathlib import Path

from lattice_ie.errors import LatticeIEError


def begins_with(path: Path, start: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(start)) == start


def check_replaceable(path: Path, is_export: Callable[[Path], bool]) -> None:
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_export(path))):
        raise LatticeIEError(
            f"{path}: is not from an earlier export, and would be lost. Choose another folder."
        )
