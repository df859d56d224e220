"""What all writers have in common."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.context import Context
from lattice_ie.formats.writing.cells import Cells, integers
from lattice_ie.formats.writing.labels import Labels
from lattice_ie.jit import Floats, Ints
from lattice_ie.lattice.batch import Header, LatticeBatch, by_state
from lattice_ie.lattice.networks import Networks

Faults = dict[int, str]
"""The lattices of a page that cannot be written, and why."""


@dataclass
class Page:
    batch: LatticeBatch
    keys: list[str]
    outputs: Ints | None = None
    """Of an entity lattice: the word that each arc writes."""
    networks: Networks | None = None
    log_prob: Floats | None = None
    is_consensus: bool = False
    entities: list[list[Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Setting:
    """What is settled when the first lattice is there."""

    context: Context
    first: Header
    is_table: bool
    """Several lattices go into one file."""
    has_companion: bool
    """The output has a name, so files can be put beside it."""
    writes_tags: bool


class Writer:
    needs: ClassVar[Literal["arcs", "spans", "networks"]] = "arcs"
    """Lattices as they are, or with each word on its span, or their confusion networks too."""
    extension: ClassVar[str] = ""
    """Of its files in a folder, if it can be written a file an utterance."""
    holds_ids: ClassVar[bool] = False
    can_spell: ClassVar[bool] = True
    quotes_keys: ClassVar[bool] = False

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        context, origin = setting.context, setting.first.origin
        path = Path(context.options.words) if context.options.words else origin.words
        has_table = self.holds_ids and (path or origin.holds_ids) and not setting.writes_tags
        table = context.symbol_table(path) if has_table else None
        self.labels = Labels(context.vocabulary, table, context.adds_words and setting.has_companion)
        self.notes: dict[str, Any] = {}
        """For the companion."""
        if self.spells and not self.can_spell:
            raise LatticeIEError(
                "This format holds word ids. Pass their table with --words, or name a file with -o, "
                "so that a new table can go beside it."
            )

    @property
    def spells(self) -> bool:
        """Ids of our own would mean nothing where their table cannot go with them."""
        return self.setting.writes_tags or not (self.labels.table or self.setting.has_companion)

    def opening(self) -> bytes:
        return b""

    def encode(self, page: Page, faults: Faults) -> Cells:
        raise NotImplementedError

    def closing(self) -> bytes:
        return b""

    def ids(self, batch: LatticeBatch, faults: Faults) -> Ints:
        """The id of each arc's word."""
        ids = self.labels.ids(batch.arcs.word)
        if ids.min(initial=0) < 0:
            arcs = np.flatnonzero(ids < 0)
            lattices, first = np.unique(np.searchsorted(batch.topology.first_arcs, arcs, "right") - 1, True)
            for lattice, word in zip(lattices.tolist(), batch.arcs.word[arcs[first]].tolist(), strict=True):
                faults.setdefault(lattice, self.labels.complaint(word))
        return ids

    def words(self, batch: LatticeBatch, faults: Faults) -> Cells:
        """Each arc's word, for a text format that takes ids or spellings."""
        return self.labels.spelled(batch.arcs.word) if self.spells else integers(self.ids(batch, faults))

    def keeps_shift(self, batch: LatticeBatch, faults: Faults, usual: float) -> float:
        """The one frame shift of the output. Lattices whose own frames have another cannot join it."""
        timed = [(index, header) for index, header in enumerate(batch.headers) if header.timing != "absent"]
        if timed:
            self.notes.setdefault("frame_shift", timed[0][1].frame_shift or usual)
        if any(header.origin.shift_is_guessed for _, header in timed):
            self.notes["frame_shift_is_guessed"] = True
        shift: float = self.notes.get("frame_shift", usual)
        for index, header in timed if batch.frame_labels is not None else ():
            if header.frame_shift != shift:
                faults[index] = (
                    f"has frames of {header.frame_shift} s, and others of {shift} s came before it."
                )
        marks = self.notes.setdefault("marks", [])
        for origin in {id(header.origin): header.origin for _, header in timed[:1] + timed[-1:]}.values():
            named = ((str(model), boundary and str(boundary)) for model, boundary in origin.marks)
            marks += [each for each in named if each not in marks and batch.frame_labels is not None]
        return shift


def local_states(batch: LatticeBatch) -> Cells:
    """Each state's number within its lattice."""
    offsets = batch.topology.state_offsets
    return integers(np.arange(offsets[-1], dtype=np.int32) - by_state(batch, offsets[:-1]))


def final_states(batch: LatticeBatch) -> tuple[Any, Any]:
    """The final states, and where each lattice's begin among them."""
    finals = np.flatnonzero(batch.states.is_final)
    return finals, np.searchsorted(finals, batch.topology.state_offsets)
