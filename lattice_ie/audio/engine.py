"""What `decode` needs of a recogniser."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from numpy.typing import NDArray

from lattice_ie.errors import InputError
from lattice_ie.formats.context import Context
from lattice_ie.formats.options import ReadOptions
from lattice_ie.formats.slf import read_slf
from lattice_ie.formats.stream import stream_of
from lattice_ie.formats.writing.destination import Destination
from lattice_ie.formats.writing.output import write_pages
from lattice_ie.formats.writing.slf import SlfWriter
from lattice_ie.formats.writing.writer import Page
from lattice_ie.lattice.batch import Header, LatticeBatch

Signal = NDArray[Any]
"""Samples, or a matrix with a CTC model's output for them."""
_Additions = TypeVar("_Additions")
_NO_WORDS = b"VERSION=1.0\nN=2 L=1\nI=0 t=0\nI=1 t=0.01\nJ=0 S=0 E=1 W=!NULL a=0 l=0\n"


class Joined(NamedTuple):
    """A word of the metadata, as the recogniser took it."""

    word: str
    token: str
    probability: float
    pronunciations: list[tuple[str, ...]]


class Engine(Protocol[_Additions]):
    """Threads may share one."""

    def additions(self, texts: Sequence[str]) -> tuple[_Additions, list[Joined], list[str]]:
        """For `lattice`, with the words that it adds and those that it cannot say."""

    def lattice(self, signal: Signal, additions: _Additions, header: Header) -> LatticeBatch | None:
        """None if it finds no path. `header` has the id, source and duration."""

    def close(self) -> None: ...


def as_slf(batch: LatticeBatch | None, header: Header) -> bytes:
    """In place of no lattice comes one with one link and no word."""
    context, text = Context(ReadOptions(), ()), io.BytesIO()
    batch = batch or lasting(from_slf(_NO_WORDS, header.source, context), header)
    context.vocabulary, batch.headers[0].searched_for = batch.vocabulary, header.searched_for
    write_pages(iter([Page(batch, [header.id])]), lambda: SlfWriter, Destination(text, ()), context, _raise)
    return text.getvalue()


def from_slf(slf: bytes, source: str, context: Context) -> LatticeBatch:
    stream = stream_of(Path(source), io.BufferedReader(io.BytesIO(slf)), source)
    stream.origin.format = "slf"
    outcome = next(read_slf(stream, context))
    if isinstance(outcome, InputError):
        raise outcome
    outcome.headers[0].origin = stream.origin
    return outcome


def lasting(batch: LatticeBatch, header: Header) -> LatticeBatch:
    """The one lattice, changed to have that header's id and duration."""
    batch.states.time[-1] = batch.headers[0].duration = header.duration
    batch.headers[0].id = header.id
    return batch


def _raise(failure: InputError) -> None:
    raise failure
