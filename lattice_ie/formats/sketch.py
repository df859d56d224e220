"""For readers that put their lattices together one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.symbols import MISSING, SymbolTable
from lattice_ie.jit import Ints
from lattice_ie.lattice.assemble import Draft, Edges
from lattice_ie.lattice.batch import Arcs, Header, States, offsets_of
from lattice_ie.lattice.positions import MAX_SECONDS

Column = Sequence[float] | NDArray[Any]


@dataclass
class Sketch:
    """One lattice. States count from 0; arcs come in any order; a column that is None is all zeros."""

    header: Header
    n_states: int = 0
    source: Column = ()
    target: Column = ()
    word: Column = ()
    """Ids of the run's vocabulary."""
    graph_cost: Column | None = None
    """A merged score goes here, so that no acoustic scale applies to it."""
    acoustic_cost: Column | None = None
    confidence: Column | None = None
    frame_label: Column | None = None
    """Of the one frame that each arc takes, or 0 if it takes none."""
    time: Column | None = None
    """By state. The reader sets the header's `timing` and `duration` to go with it."""
    start: int = 0
    finals: dict[int, float] = field(default_factory=dict)
    """The graph cost of each final state."""
    fault: str | None = None
    """Why the lattice is left out. It completes the sentence "utterance X ..."."""

    def with_ids(self, ids: Ints, table: SymbolTable) -> "Sketch":
        """Take the words from ids that are not negative."""
        self.word = words = table.translate(ids)
        lacking = ids[words == MISSING]
        return Sketch(self.header, fault=table.complaint(lacking[0])) if len(lacking) else self


def build(sketches: list[Sketch], context: Context) -> list[Outcome]:
    """The failures among the sketches, and the rest as a batch."""
    if not sketches:
        return []
    n_states, n_arcs = [each.n_states for each in sketches], [len(each.source) for each in sketches]
    state_offsets = offsets_of(n_states)

    def column(name: str, dtype: DTypeLike, sizes: list[int], default: float = 0.0) -> NDArray[Any]:
        parts = (getattr(sketch, name) for sketch in sketches)
        pairs = zip(parts, sizes, strict=True)
        filled = [np.full(size, default) if part is None else part for part, size in pairs]
        return np.concatenate(filled, dtype=dtype, casting="unsafe")

    final_cost, time = np.full(state_offsets[-1], np.inf), column("time", float, n_states)
    for sketch, first in zip(sketches, state_offsets.tolist(), strict=False):
        for state, cost in sketch.finals.items():
            if 0 <= state < sketch.n_states:
                final_cost[first + state] = cost
    faults = {index: sketch.fault for index, sketch in enumerate(sketches) if sketch.fault}
    impossible = np.flatnonzero(~((time >= 0) & (time <= MAX_SECONDS)))
    for index in np.unique(np.searchsorted(state_offsets, impossible, "right") - 1).tolist():
        faults.setdefault(index, f"has a time that does not lie between 0 and {MAX_SECONDS} s.")
    source, target, word = (column(name, np.int32, n_arcs) for name in ("source", "target", "word"))
    arcs = Arcs(word, column("graph_cost", float, n_arcs), column("acoustic_cost", float, n_arcs))
    if any(sketch.confidence is not None for sketch in sketches):
        arcs = arcs._replace(confidence=column("confidence", float, n_arcs, 1.0))
    states, labels = States(time, final_cost, np.zeros(len(final_cost))), None
    if any(sketch.frame_label is not None for sketch in sketches):
        labels, no_frames = column("frame_label", np.int32, n_arcs), np.zeros(len(time), np.int32)
        arcs = arcs._replace(frame_start=np.arange(len(labels), dtype=np.int32), frame_count=np.sign(labels))
        states = states._replace(frame_start=no_frames, frame_count=no_frames)
    starts = np.array([sketch.start for sketch in sketches], np.int32)
    draft = Draft(
        [sketch.header for sketch in sketches],
        Edges(state_offsets, offsets_of(n_arcs), starts, source, target),
        arcs,
        states,
        context.vocabulary,
        labels,
    )
    batch, failures = context.build(draft, faults)
    context.fit_to_segments(batch)
    return [*failures, batch]
