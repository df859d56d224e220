"""Which files to read."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.stream import STANDARD_INPUT, Stream, open_stream

SPECIFIER = re.compile(r"((?:[a-z]{1,3},)*(?:ark|scp)(?:,[a-z]{1,3})*):(.+)", re.DOTALL)
_JOB_FILE = re.compile(r"lat\.\d+(\.gz)?")
_LATTICE_NAME = re.compile(r"(lat\.\d+|.*\.(lat|slf|htk)(\.\d+)?)(\.gz)?", re.IGNORECASE)


class Input(NamedTuple):
    path: Path
    is_expected: bool = True
    """It was asked for or has a lattice's name, so it is a failure if it holds none."""
    open: Callable[[], Iterator[Stream | InputError]] | None = None
    """For what is not simply the file's content."""

    def streams(self) -> Iterator[Stream | InputError]:
        if self.open:
            yield from self.open()
        else:
            with open_stream(self.path) as stream:
                yield stream


def list_inputs(name: PathLike, allows_commands: bool, wants: Callable[[str], bool] = bool) -> list[Input]:
    """Of a script, only the entries whose keys it `wants` are read."""
    path, specifier = Path(name), SPECIFIER.fullmatch(os.fspath(name))
    if path == STANDARD_INPUT or os.path.exists(path):  # noqa: PTH110 (a long command is no error)
        if path.is_dir():
            return _folder_inputs(path)
        return [_script(path, allows_commands, wants) if path.suffix == ".scp" else Input(path)]
    if not specifier:
        raise LatticeIEError(f"{path}: no such file or folder.")
    from lattice_ie.formats import specifiers

    kinds, place = specifier[1].split(","), specifier[2]
    if specifiers.is_command(place) and "ark" in kinds:
        files = specifiers.files_unpacked_by(place)
        if files is None and not allows_commands:
            raise LatticeIEError(f"{name}: {specifiers.NOT_RUN} Or pipe its output to -.")
        if files is None:
            return [Input(STANDARD_INPUT, open=partial(specifiers.command_stream, place))]
        return [each for file in files for each in list_inputs(file, allows_commands)]
    if "ark" in kinds and specifiers.has_offset(place):
        archive = Path(place.rpartition(":")[0])
        return [Input(archive, open=partial(specifiers.script_streams, [(None, place)], archive, False))]
    if place != "-" and not os.path.exists(place):  # noqa: PTH110
        raise LatticeIEError(f"{place}: no such file.")
    return [Input(Path(place)) if "ark" in kinds else _script(Path(place), allows_commands, wants)]


def _script(path: Path, allows_commands: bool, wants: Callable[[str], bool]) -> Input:
    from lattice_ie.formats.specifiers import script_rows, script_streams

    def streams() -> Iterator[Stream | InputError]:
        with open_stream(path) as script:
            rows = (row for row in script_rows(script) if wants(row[0]))
            yield from script_streams(rows, path, allows_commands)

    return Input(path, open=streams)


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
