"""Which files to read."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.stream import STANDARD_INPUT, Stream

_JOB_FILE = re.compile(r"lat\.\d+(\.gz)?")
_LATTICE_NAME = re.compile(r"(lat\.\d+|.*\.(lat|slf|htk)(\.\d+)?)(\.gz)?", re.IGNORECASE)


class Input(NamedTuple):
    path: Path
    is_expected: bool
    """It was asked for or has a lattice's name, so it is a failure if it holds none."""


def list_inputs(inputs: Iterable[PathLike]) -> list[Input]:
    found = []
    for path in map(Path, inputs):
        if path.is_dir():
            found += _folder_inputs(path)
        elif path == STANDARD_INPUT or path.exists():
            found.append(Input(path, True))
        elif re.match(r"(ark|scp)(,\w+)*:", str(path)):
            raise LatticeIEError(
                f"{path}: specifiers cannot be read. Pass the archive's path, or - for a pipe."
            )
        else:
            raise LatticeIEError(f"{path}: no such file or folder.")
    return found


def is_failed_job(stream: Stream) -> bool:
    """Archives of other things are passed over, but an empty one may be what a dead decoder left."""
    return bool(stream.damage or (not len(stream.data) and stream.path.suffix in (".ark", ".gz")))


def _folder_inputs(folder: Path) -> list[Input]:
    """A decode folder's job files; of any other folder, everything below it."""
    paths = sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=_natural_order)
    expected = [path for path in paths if _LATTICE_NAME.fullmatch(path.name)]
    if expected and all(_JOB_FILE.fullmatch(path.name) for path in expected):
        return [Input(path, True) for path in _jobs(folder, expected)]
    found = []
    for path in paths:
        if path.is_dir():
            found += [] if folder.resolve().is_relative_to(path.resolve()) else _folder_inputs(path)
        elif path.is_file() or path.is_symlink():
            found.append(Input(path, bool(_LATTICE_NAME.fullmatch(path.name))))
    return found


def _jobs(folder: Path, present: list[Path]) -> list[Path]:
    """With the jobs that `num_jobs` promises, so that one which wrote nothing is reported."""
    count = (folder / "num_jobs").read_bytes().strip() if (folder / "num_jobs").is_file() else b""
    written = {int(path.name.split(".")[1]) for path in present}
    promised = range(1, int(count) + 1) if count.isdigit() and len(count) < 6 else ()
    return sorted(
        [*present, *(folder / f"lat.{n}.gz" for n in promised if n not in written)], key=_natural_order
    )


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"([0-9]+)", path.name)]
