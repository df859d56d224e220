"""Where the scoring commands write their plots."""

import os
from collections.abc import Iterable
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, replacing


def check_picture(option: str, picture: PathLike | None, inputs: Iterable[object]) -> None:
    if picture is None:
        return
    path = Path(picture)
    if any(isinstance(each, str | os.PathLike) and Path(each).resolve() == path.resolve() for each in inputs):
        raise LatticeIEError(f"{path}: is among the inputs, and {option} would overwrite it.")
    if path.suffix.lower() != ".svg":
        raise LatticeIEError(f"{path}: {option} writes SVG, so give a name that ends in .svg.")


def save_picture(svg: str, path: PathLike) -> None:
    with replacing(Path(path)) as file:
        file.write(svg.encode())
