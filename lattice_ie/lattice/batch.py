"""The one lattice type: a batch of acyclic lattices as NumPy columns.

States are numbered through the whole batch. Within a lattice they are in topological order, the first is
the start, and every one lies on a complete path. Arcs are stored by source state.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from lattice_ie.errors import InputError
from lattice_ie.jit import Bools, Floats, Ints, kernel, unsigned
from lattice_ie.lattice.turns import Turns
from lattice_ie.lattice.vocabulary import Vocabulary

_Kind = TypeVar("_Kind")
Timing = Literal["exact", "approximate", "absent"]
MarkFiles = tuple[Path, Path | None]
"""A transition model and its `word_boundary.int`, or a `tokens.txt` alone."""


class Topology(NamedTuple):
    state_offsets: Ints
    """Lattice `i` has the states from `state_offsets[i]` up to `state_offsets[i + 1]`."""
    arc_offsets: Ints
    """State `s` is the source of the arcs from `arc_offsets[s]` up to `arc_offsets[s + 1]`."""
    source: Ints
    """This follows from `arc_offsets`, but one loop over all arcs is much faster than one for each state."""
    target: Ints

    @property
    def first_arcs(self) -> Ints:
        """Where each lattice's arcs begin, and where the last one's end."""
        return self.arc_offsets[self.state_offsets]


class Arcs(NamedTuple):
    """Costs are negated natural logarithms, with no scale applied."""

    word: Ints
    graph_cost: Floats
    acoustic_cost: Floats
    posterior: Floats | None = None
    """The producer's own posterior."""
    confidence: Floats | None = None
    """Of a word in a transcript: the probability that it is right. It has no part in weighing paths."""
    frame_start: Ints | None = None
    """Where the arc's run of `LatticeBatch.frame_labels` begins."""
    frame_count: Ints | None = None
    heard: Ints | None = None
    """For a recovered word, the vocabulary id of what the recogniser wrote in its place."""


class States(NamedTuple):
    time: Floats
    """Seconds from the start of the utterance. Without times: 0, or stand-ins that order the states."""
    graph_cost: Floats
    """With `acoustic_cost`, the final weight. Infinite if the state is not final."""
    acoustic_cost: Floats
    frame_start: Ints | None = None
    frame_count: Ints | None = None

    @property
    def is_final(self) -> Bools:
        return self.graph_cost + self.acoustic_cost < np.inf


@dataclass(slots=True)
class Origin:
    """How a file was read. All its lattices share one."""

    format: str = ""
    holds_ids: bool = False
    words: Path | None = None
    """The table of those ids."""
    has_tokens: bool = False
    """It is a k2 transducer, with a token on each arc."""
    own_scale: float | None = None
    """A Kaldi archive's acoustic scale, had no option been given."""
    marks: tuple[MarkFiles, ...] = ()
    shift_is_guessed: bool = False
    scale_from: str = "the format"
    """Where the acoustic scale came from, in words or as a file's name; likewise the next two."""
    shift_from: str | None = None
    times_from: str | None = None


_UNKNOWN_ORIGIN = Origin()
_FRAME_COLUMNS = ("frame_start", "frame_count")


class Header(msgspec.Struct, gc=False):
    """What is known of one lattice as a whole."""

    id: str
    source: str
    """The file, for messages."""
    stored_states: int
    stored_arcs: int
    acoustic_scale: float = 1.0
    lm_scale: float = 1.0
    posterior_scale: float = 1.0
    """A factor in both scales that only makes the posteriors less sure.

    Written LM scores must not have it.
    """
    follows_posteriors: bool = False
    """Paths are weighed by `Arcs.posterior`, because the costs lack a language model."""
    timing: Timing = "absent"
    words_mark_onsets: bool = False
    """A word's arc covers its first frame only; the epsilon arcs after it hold the rest."""
    frame_shift: float | None = None
    duration: float | None = None
    recording: str | None = None
    """None if the utterance is a recording by itself."""
    speaker: str | None = None
    offset: float | None = None
    """Where the utterance starts in the recording, in seconds, if a data folder says so."""
    end: float | None = None
    channel: str | None = None
    origin: Origin = _UNKNOWN_ORIGIN
    turns: Turns | None = None
    """Who speaks when, through the whole recording."""
    breaks: Ints | None = None
    """Of written text as it was read: the words that punctuation followed, counted from 0 without fillers."""
    stops: Ints | None = None
    """Those of them that end a sentence."""
    language: str | None = None
    """If the file states it."""
    date: str | None = None
    """A text document's, as it is written."""
    searched_for: str | None = None
    """The fingerprint of metadata whose names the decoder has looked for already."""

    scale_with_lm: float | None = None
    """Of a lattice that has no LM scores: the acoustic scale that suits it once it has them."""

    @property
    def lacks_lm(self) -> bool:
        return self.scale_with_lm is not None

    @property
    def written_scales(self) -> tuple[float, float]:
        """Of the LM and of the acoustic costs."""
        return self.lm_scale / self.posterior_scale, self.acoustic_scale / self.posterior_scale

    @property
    def span(self) -> tuple[float | None, float | None]:
        """Its start and end in the recording, as far as they are known."""
        if self.end is None and self.duration is not None:
            return self.offset or 0.0, round((self.offset or 0.0) + self.duration, 6)
        return self.offset, self.end

    def with_lm(self) -> "Header":
        return self.changed(follows_posteriors=False, acoustic_scale=self.scale_with_lm, scale_with_lm=None)

    def with_own_weights(self, **fields: Any) -> "Header":
        """For a lattice whose graph costs have been made to hold its paths' weights."""
        return self.changed(lm_scale=1.0, posterior_scale=1.0, follows_posteriors=False, **fields)

    def changed(self, **fields: Any) -> "Header":
        return msgspec.structs.replace(self, **fields)

    def failure(self, cause: str) -> InputError:
        return InputError(self.source, cause, self.id)


@dataclass(frozen=True)
class LatticeBatch:
    headers: list[Header]
    topology: Topology
    arcs: Arcs
    states: States
    vocabulary: Vocabulary
    frame_labels: Ints | None = None
    """Transition-ids or CTC tokens. Arcs and final weights point into them, so pruning copies none."""
    aligner: "Callable[[LatticeBatch], LatticeBatch] | None" = None

    def __len__(self) -> int:
        return len(self.headers)

    def aligned(self) -> "LatticeBatch":
        """With each word on its true span, where the reader found the means. That splits some states."""
        return self.aligner(self) if self.aligner else self

    def only(self, lattice: int) -> "LatticeBatch":
        """One lattice as a batch, with columns of its own."""
        return self._part(lattice, lattice + 1)

    def between(self, first: int, past: int) -> "LatticeBatch":
        """Some lattices, with no more frame labels than they need."""
        if past - first == len(self):
            return self
        part = self._part(first, past)
        tables = [each for each in (part.arcs, part.states) if each.frame_start is not None]
        if part.frame_labels is None or not tables:
            return part
        starts, counts = (np.concatenate([getattr(each, name) for each in tables]) for name in _FRAME_COLUMNS)
        low, high = (
            starts[counts > 0].min(initial=len(part.frame_labels)),
            (starts + counts)[counts > 0].max(initial=0),
        )
        for start, count in ((getattr(each, name) for name in _FRAME_COLUMNS) for each in tables):
            start[:] = np.where(count > 0, start - low, 0)
        return replace(part, frame_labels=part.frame_labels[low:high])

    def _part(self, first_lattice: int, past_lattice: int) -> "LatticeBatch":
        state_offsets = self.topology.state_offsets[first_lattice : past_lattice + 1]
        first, end = state_offsets[0], state_offsets[-1]
        arc_offsets = self.topology.arc_offsets[first : end + 1]
        arcs = np.arange(arc_offsets[0], arc_offsets[-1])
        source, target = self.topology.source[arcs] - first, self.topology.target[arcs] - first
        return replace(
            self,
            headers=self.headers[first_lattice:past_lattice],
            topology=Topology(state_offsets - first, arc_offsets - arc_offsets[0], source, target),
            arcs=take(self.arcs, arcs),
            states=take(self.states, np.arange(first, end)),
        )

    def split_by(self, kind: Callable[[Header], _Kind]) -> "Iterator[tuple[_Kind, LatticeBatch]]":
        """The whole batch if its lattices are of one kind, and otherwise each lattice."""
        kinds = list(map(kind, self.headers))
        parts = [self] if len(set(kinds)) == 1 else map(self.only, range(len(self)))
        return zip(kinds, parts, strict=False)

    def joins(self, other: "LatticeBatch") -> bool:
        """Whether `concatenate` can take both."""
        columns = zip((*self.arcs, *self.states), (*other.arcs, *other.states), strict=True)
        has_columns = all((mine is None) == (theirs is None) for mine, theirs in columns)
        return has_columns and self.aligner is other.aligner


_Columns = TypeVar("_Columns", Arcs, States)


def take(columns: _Columns, rows: NDArray[Any] | slice) -> _Columns:
    """The given rows of every column that is there."""
    taken: list[Any] = [None if column is None else column[rows] for column in columns]
    return type(columns)(*taken)


def look_up(table: Ints, indices: Ints) -> Ints:
    """`table[indices]`, with the last entry for any index outside it. NumPy would widen the indices first."""
    found = np.empty(len(indices), np.int32)
    _look_up(table, indices, found)
    return found


@kernel
def _look_up(table: Ints, indices: Ints, found: Ints) -> None:
    last = unsigned(len(table) - 1)
    for row in range(len(indices)):
        found[row] = table[min(unsigned(indices[row]), last)]


def offsets_of(counts: NDArray[Any] | list[int]) -> Ints:
    """Where each of a row of runs begins, and where the last ends."""
    offsets = np.zeros(len(counts) + 1, np.int32)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def owners(offsets: Ints) -> Ints:
    """For each item, the run that it lies in."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def by_state(batch: LatticeBatch, values: Any) -> NDArray[Any]:
    """Each lattice's value, once for each of its states."""
    return np.repeat(values, np.diff(batch.topology.state_offsets))


def by_arc(batch: LatticeBatch, values: Any) -> NDArray[Any]:
    return np.repeat(values, np.diff(batch.topology.first_arcs))


def durations(batch: LatticeBatch) -> Floats:
    return np.array([header.duration or 0.0 for header in batch.headers])


def concatenate(batches: list[LatticeBatch]) -> LatticeBatch:
    """Join batches that have one vocabulary and the same columns."""
    if len(batches) == 1:
        return batches[0]
    first_states = offsets_of([len(batch.states.time) for batch in batches])
    topologies = [batch.topology for batch in batches]
    topology = Topology(
        offsets_of(np.concatenate([np.diff(each.state_offsets) for each in topologies])),
        offsets_of(np.concatenate([np.diff(each.arc_offsets) for each in topologies])),
        np.concatenate([each.source + first for each, first in zip(topologies, first_states, strict=False)]),
        np.concatenate([each.target + first for each, first in zip(topologies, first_states, strict=False)]),
    )
    pools = [batch.frame_labels for batch in batches if batch.frame_labels is not None]
    first_frames = offsets_of([len(pool) for pool in pools])
    return replace(
        batches[0],
        headers=[header for batch in batches for header in batch.headers],
        topology=topology,
        arcs=_joined([batch.arcs for batch in batches], first_frames),
        states=_joined([batch.states for batch in batches], first_frames),
        frame_labels=np.concatenate(pools) if pools else None,
    )


def _joined(tables: list[_Columns], first_frames: Ints) -> _Columns:
    tables = [
        table
        if table.frame_start is None
        else table._replace(frame_start=table.frame_start + first_frames[i])
        for i, table in enumerate(tables)
    ]
    joined: list[Any] = [
        None if parts[0] is None else np.concatenate(parts) for parts in zip(*tables, strict=True)
    ]
    return type(tables[0])(*joined)
