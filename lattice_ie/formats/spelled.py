"""For readers that go through a file line by line and look up its words many lattices at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.errors import InputError, LatticeError
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.lines import chunks_of_lines
from lattice_ie.formats.scanning import NOT_UTF8
from lattice_ie.formats.sketch import Sketch, build
from lattice_ie.formats.stream import Stream
from lattice_ie.lattice.batch import Header, offsets_of

CUT_SHORT = "is cut short: the file ends inside it."
_GROUP_WORDS = 100_000


class Line(NamedTuple):
    number: int
    fields: list[bytes]
    is_closed: bool
    """It has its line end. A last line that lacks one may be whole or cut."""

    def damage(self, complaint: str) -> LatticeError:
        row = b" ".join(self.fields)[:60].decode(errors="replace")
        return LatticeError(f"is damaged: line {self.number} {complaint}: {row!r}.")


class Spelled(NamedTuple):
    sketch: Sketch
    words: list[bytes]
    """By arc, as the file writes them. Empty for no word."""


def lines_of(stream: Stream) -> Iterator[Line]:
    """The lines that are not blank."""
    for first, lines in chunks_of_lines(stream):
        for number, line in enumerate(lines, first):
            if fields := line.split():
                yield Line(number, fields, line.endswith((b"\n", b"\r")))


def attempt(header: Header, draw: Callable[..., Spelled], *arguments: Any) -> Spelled:
    """`draw(header, *arguments)`, or a lattice that carries the fault that this met."""
    try:
        with np.errstate(all="ignore"):  # What overflows or has no logarithm is refused later.
            return draw(header, *arguments)
    except LatticeError as error:
        return Spelled(Sketch(header, fault=str(error)), [])


def in_groups(lattices: Iterable[Spelled]) -> Iterator[list[Spelled]]:
    """If the file breaks off, the lattices before the break still come, and then the error."""
    group: list[Spelled] = []
    size = 0
    try:
        for lattice in lattices:
            group.append(lattice)
            size += len(lattice.words) + 1
            if size >= _GROUP_WORDS:
                yield group
                group, size = [], 0
    except InputError:
        yield group
        raise
    yield group


def hand_out(word_ids: NDArray[np.int32], group: list[Spelled]) -> list[tuple[Sketch, bytes]]:
    """Give each sketch its part of the group's ids. Returns those with a negative one, and its spelling."""
    offsets = offsets_of([len(each.words) for each in group]).tolist()
    lacking = []
    for (sketch, words), first in zip(group, offsets, strict=False):
        sketch.word = own = word_ids[first : first + len(words)]
        if words and own.min() < 0:
            lacking.append((sketch, words[own.argmin()]))
    return lacking


def build_spelled(
    lattices: Iterable[Spelled], context: Context, unquote: Callable[[bytes], bytes] = bytes
) -> Iterator[Outcome]:
    for group in in_groups(lattices):
        word_ids = context.word_cache(unquote).ids([word for each in group for word in each.words])
        for sketch, _ in hand_out(word_ids, group):
            sketch.fault = NOT_UTF8
        yield from build([each.sketch for each in group], context)
