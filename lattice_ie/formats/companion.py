"""A small file beside written lattices, for what their own format cannot hold."""

import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import read_text, replacing

NAME = "lattice-ie.json"
_FORMAT = 1


class Companion(msgspec.Struct, omit_defaults=True):
    """Relative paths count from the lattices' folder."""

    format: int
    size: int | None = None
    """Of the lattice file. Another size means that something else has been written there since."""
    words: str | None = None
    acoustic_scale: float | None = None
    frame_shift: float | None = None
    frame_shift_is_guessed: bool = False
    times_are_exact: bool = False
    """The frame labels only count time, and each word lies on its own."""
    marks: list[tuple[str, str | None]] = []
    """Transition models, each with its `word_boundary.int`, or token tables."""


def companion_of(lattices: Path, name: str = NAME) -> Path:
    return lattices / name if lattices.is_dir() else lattices.with_name(f"{lattices.name}.{name}")


def read_companion(lattices: Path) -> Companion:
    """That of the file or of its folder, with paths that can be opened; or an empty one."""
    for path in (companion_of(lattices), lattices.parent / NAME):
        if not path.is_file():
            continue
        try:
            found = msgspec.json.decode(read_text(path), type=Companion)
        except msgspec.DecodeError as error:
            raise LatticeIEError(f"{path}: {error}. Mend or delete it.") from None
        if found.format != _FORMAT:
            raise LatticeIEError(f"{path}: has format {found.format}. Upgrade lattice-ie.")
        if not (0 <= (found.acoustic_scale or 0) <= 1e6 and 1e-6 <= (found.frame_shift or 1) <= 1):
            raise LatticeIEError(f"{path}: has an impossible scale or frame shift. Mend or delete it.")
        if found.size in (None, lattices.stat().st_size):
            return _with_paths(found, lambda name: os.path.normpath(lattices.parent / name))
    return Companion(_FORMAT)


def write_companion(lattices: Path, size: int | None, **fields: object) -> None:
    """`size` is the file's, which may not have its name yet."""
    folder = lattices if lattices.is_dir() else lattices.parent
    companion = Companion(_FORMAT, size, **fields)  # type: ignore[arg-type]

    def portable(name: str) -> str:
        path = Path(name).resolve()
        return os.path.relpath(path, folder) if path.parts[:2] == folder.parts[:2] else str(path)

    with replacing(companion_of(lattices)) as file:
        file.write(msgspec.json.format(msgspec.json.encode(_with_paths(companion, portable))) + b"\n")


def _with_paths(companion: Companion, change: Callable[[str], str]) -> Companion:
    marks = [(change(model), boundary and change(boundary)) for model, boundary in companion.marks]
    return msgspec.structs.replace(companion, words=companion.words and change(companion.words), marks=marks)
