"""Kaldi's archives of matrices, and the scripts that point into them."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from lattice_ie.errors import InputError
from lattice_ie.formats.specifiers import located

Matrix = NDArray[np.floating]
_DAMAGE = (AssertionError, ValueError, RuntimeError, OverflowError, MemoryError, struct.error)
_LONGEST_KEY = 4096


def read_matrices(path: Path) -> Iterator[tuple[str, Matrix] | InputError]:
    """Binary, compressed or text. An archive has no index, so nothing after a damaged entry can be read."""
    key = None
    try:
        with path.open("rb") as file:
            while key := _key(file):
                yield key, _matrix(file)
    except OSError as error:
        yield InputError(str(path), f"{error.strerror}.")
    except _DAMAGE:
        yield InputError(str(path), "is cut short, or is not an archive of Kaldi matrices.", key)


def read_matrix(place: str, script: Path, key: str) -> Matrix:
    """`place` is an archive and an offset."""
    name, _, offset = place.rpartition(":")
    try:
        with located(name, script).open("rb") as file:
            file.seek(int(offset))
            return _matrix(file)
    except OSError as error:
        raise InputError(str(script), f"cannot be read from {name}: {error.strerror}.", key) from None
    except _DAMAGE:
        raise InputError(str(script), f"has no whole Kaldi matrix at {place}.", key) from None


def write_matrix(file: BinaryIO, key: str, matrix: Matrix) -> None:
    import kaldiio

    kaldiio.save_ark(file, {key: matrix})


def _key(file: BinaryIO) -> str:
    key = b""
    while (letter := file.read(1)) and not (key and letter.isspace()):
        key += letter.strip()
        if len(key) > _LONGEST_KEY:
            raise ValueError(key)
    return key.decode("utf-8-sig")


def _matrix(file: BinaryIO) -> Matrix:
    """kaldiio's `load_ark` would also run a pickle."""
    from kaldiio.matio import read_matrix_or_vector

    mark = file.read(2)
    file.seek(-len(mark), 1)
    matrix: Matrix = (read_matrix_or_vector if mark == b"\0B" else _text_matrix)(file)
    return np.atleast_2d(matrix)


def _text_matrix(file: BinaryIO) -> Matrix:
    """kaldiio's reader refuses an empty matrix, and Windows line ends."""
    opening, bracket, line = file.readline().partition(b"[")
    if opening.strip() or not bracket:
        raise ValueError(opening)
    rows = []
    while True:
        numbers, bracket, _ = line.partition(b"]")
        if numbers.strip():
            rows.append(np.array(numbers.split(), np.float32))
        if bracket:
            return np.array(rows, np.float32)
        if not (line := file.readline()):
            raise ValueError("no closing bracket")
