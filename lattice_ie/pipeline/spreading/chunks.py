"""A stream of batches as chunks of whole recordings. They are the same however the job is run."""

import os
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import groupby
from typing import BinaryIO, NamedTuple

from lattice_ie.errors import InputError
from lattice_ie.formats.reader import Reader
from lattice_ie.lattice.batch import Header, LatticeBatch
from lattice_ie.pipeline.spreading.journal import digest_of
from lattice_ie.pipeline.spreading.parcels import Parcel, parcel_of

_CHUNK_ARCS = 150_000
_ARCS_A_STATE = 5  # So that a transcript's words count for what they cost.
_MOST_HELD = 2_000_000
"""Arcs of recordings that wait for their other parts. More go to a temporary file."""

Refusal = Callable[[Header], InputError | None]


class _Run(NamedTuple):
    """Lattices of one batch."""

    batch: LatticeBatch
    first: int
    past: int

    @property
    def size(self) -> int:
        first, past = self.batch.topology.state_offsets[[self.first, self.past]].tolist()
        offsets = self.batch.topology.arc_offsets
        return int(offsets[past] - offsets[first] + _ARCS_A_STATE * (past - first))


class _Shelved(NamedTuple):
    file: BinaryIO
    offset: int
    length: int
    digest: bytes


@dataclass
class Chunk:
    parts: list[_Run | _Shelved] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    """Of each lattice among all that the job takes."""
    counts: list[int] = field(default_factory=list)
    """Of each recording's lattices, which come together."""
    size: int = 0

    def pieces(self) -> Iterator[LatticeBatch | Parcel]:
        for part in self.parts:
            if isinstance(part, _Run):
                yield part.batch.between(part.first, part.past)
            else:
                yield pickle.loads(os.pread(part.file.fileno(), part.length, part.offset))

    def parcels(self) -> list[Parcel]:
        return [each if isinstance(each, Parcel) else parcel_of(each) for each in self.pieces()]

    def digest(self) -> bytes:
        return b"".join(digest_of(*each) if isinstance(each, _Run) else each.digest for each in self.parts)

    def extend(self, parts: Iterable[_Run | _Shelved], places: Iterable[int], size: int) -> None:
        for part in parts:
            last = self.parts[-1] if self.parts else None
            if (
                isinstance(part, _Run)
                and isinstance(last, _Run)
                and last.batch is part.batch
                and last.past == part.first
            ):
                self.parts[-1] = last._replace(past=part.past)
            else:
                self.parts.append(part)
        self.places += places
        self.size += size


class Chunker(ExitStack):
    """A recording is whole when it has all that `--data` lists, or else when another begins.

    With `refusal`, that is asked about a recording that comes again after it was whole.
    """

    def __init__(self, reader: Reader, refusal: Refusal | None = None) -> None:
        super().__init__()
        self._reader, self._refusal, self._done = reader, refusal, set[str]()
        self._open: dict[str, Chunk] = {}
        self._ready, self._n_placed = Chunk(), 0
        self._unlisted: str | None = None
        self._held: list[LatticeBatch] = []
        self._census: Counter[str] | None = None
        self._shelf: BinaryIO | None = None

    def of_batches(self, batches: Iterable[LatticeBatch], least_size: int) -> Iterator[Chunk]:
        """For a job that needs no whole recordings."""
        for batch in batches:
            run = _Run(batch, 0, len(batch))
            self._ready.extend([run], self._places(len(batch)), run.size)
            yield from self._taken(least_size)
        yield from self._taken(0)

    def of_recordings(
        self, batches: Iterable[LatticeBatch], fail: Callable[[InputError], object]
    ) -> Iterator[Chunk]:
        for batch in batches:
            first = 0
            for (name, size), headers in groupby(batch.headers, self._recording_of):
                count = len(list(headers))
                for past in range(first + 1, first + count + 1) if size == 1 else [first + count]:
                    self._add(name, size, _Run(batch, first, past), fail)
                    first = past
                    yield from self._taken(_CHUNK_ARCS)
            self._hold(batch)
        for name in list(self._open):
            self._close(name)
            yield from self._taken(_CHUNK_ARCS)
        yield from self._taken(0)

    def _recording_of(self, header: Header) -> tuple[str, int | None]:
        """Its name, and how many utterances it has if that is known."""
        if header.recording is None:
            return header.id, 1
        data = self._reader.context.data
        size = data.size(header) if data else None
        return header.recording, self._census[header.recording] if size and self._census else size

    def _add(self, name: str, size: int | None, run: _Run, fail: Callable[[InputError], object]) -> None:
        if self._unlisted not in (None, name) and self._unlisted in self._open:
            self._close(self._unlisted)
        self._unlisted = name if size is None else None
        headers = run.batch.headers[run.first : run.past]
        if self._refusal and name in self._done and name not in self._open and self._refusal(headers[0]):
            for failure in filter(None, map(self._refusal, headers)):
                fail(failure)
            return
        recording = self._open.setdefault(name, Chunk())
        recording.extend([run], self._places(len(headers)), run.size)
        if size is not None and len(recording.places) >= size:
            self._close(name)

    def _close(self, name: str) -> None:
        recording = self._open.pop(name)
        self._ready.extend(recording.parts, recording.places, recording.size)
        self._ready.counts.append(len(recording.places))
        if self._refusal:
            self._done.add(name)

    def _places(self, count: int) -> range:
        self._n_placed += count
        return range(self._n_placed - count, self._n_placed)

    def _taken(self, least_size: int) -> Iterator[Chunk]:
        if self._ready.places and self._ready.size >= least_size:
            chunk, self._ready = self._ready, Chunk()
            yield chunk

    def _hold(self, batch: LatticeBatch) -> None:
        """A run keeps all of its batch in memory."""
        self._held.append(batch)
        if sum(map(_bulk, self._held)) < _MOST_HELD:
            return
        runs = (part for each in self._open.values() for part in each.parts if isinstance(part, _Run))
        self._held = list({id(run.batch): run.batch for run in runs}.values())
        if sum(map(_bulk, self._held)) < _MOST_HELD // 2:
            return
        if self._census is None and len(self._open) > 1:
            self._close_the_short()
        for recording in self._open.values():
            recording.parts = [
                self._shelved(each) if isinstance(each, _Run) else each for each in recording.parts
            ]
        self._held = []

    def _close_the_short(self) -> None:
        """`--data` may list utterances that the inputs lack. Without a count, all would wait for the end."""
        self._census = census = self._reader.census()
        for name in [name for name, each in self._open.items() if 0 < census[name] <= len(each.places)]:
            self._close(name)

    def _shelved(self, run: _Run) -> _Shelved:
        self._shelf = self._shelf or self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        parcel, offset = (
            pickle.dumps(parcel_of(run.batch.between(run.first, run.past)), 5),
            self._shelf.tell(),
        )
        try:
            self._shelf.write(parcel)
            self._shelf.flush()
        except OSError as error:
            raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from None
        return _Shelved(self._shelf, offset, len(parcel), digest_of(*run))


def _bulk(batch: LatticeBatch) -> int:
    return len(batch.arcs.word) + (0 if batch.frame_labels is None else len(batch.frame_labels) // 10)
