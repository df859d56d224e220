"""Results to be scored, from files of JSON Lines or from objects and dicts."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.json_text import decode
from lattice_ie.formats.lines import chunks_of_lines
from lattice_ie.formats.stream import open_stream

_Line = TypeVar("_Line", bound=msgspec.Struct)


def result_lines(
    sources: Iterable[object], kind: type[_Line], shape: str, plain: Callable[[str], _Line] | None = None
) -> Iterator[tuple[str, _Line]]:
    """Each line with its place. `shape` tells the user what a line should be.

    `plain` reads a line that is no JSON object, or raises ValueError.
    """
    for source in sources:
        try:
            if isinstance(source, str | os.PathLike):
                yield from _lines_of_file(Path(source), kind, shape, plain)
            else:
                yield "One of the results", msgspec.convert(source, kind, from_attributes=True)
        except OSError as error:
            raise LatticeIEError(f"{source}: {error.strerror}.") from None
        except msgspec.ValidationError as error:
            raise LatticeIEError(f"One of the results is not {shape}: {error}.") from None


def _lines_of_file(
    path: Path, kind: type[_Line], shape: str, plain: Callable[[str], _Line] | None
) -> Iterator[tuple[str, _Line]]:
    decoder = msgspec.json.Decoder(kind)
    with open_stream(path) as stream:
        for first, lines in chunks_of_lines(stream):
            for number, line in enumerate(lines, first):
                place = f"{stream.name}: line {number}"
                try:
                    if plain and (text := line.decode("utf-8-sig").strip()) and not text.startswith("{"):
                        yield place, plain(text)
                    elif line.strip():
                        yield place, decode(decoder, line)
                except ValueError as error:
                    raise LatticeIEError(f"{place} is not {shape}: {error}.") from None
