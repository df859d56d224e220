"""Kaldi lattice archives."""

from dataclasses import replace

import numpy as np

from lattice_ie.formats.kaldi_setup import USUAL_SCALE, USUAL_SHIFT
from lattice_ie.formats.writing.binary_fst import COMPACT, PLAIN, Weights, counts, encode_fsts, preamble
from lattice_ie.formats.writing.cells import Cells, decimals, integers, join, runs, strings
from lattice_ie.formats.writing.writer import Faults, Page, Setting, Writer, final_states, local_states
from lattice_ie.jit import Floats, Ints
from lattice_ie.lattice.batch import Arcs, LatticeBatch, States, by_arc, by_state, durations
from lattice_ie.lattice.reshape import from_time_zero

_MAX_FRAMES = 400_000_000
_NONE = np.empty(0, np.int32)


class _KaldiWriter(Writer):
    holds_ids = True

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.notes["acoustic_scale"] = setting.first.origin.own_scale or USUAL_SCALE

    def prepared(self, batch: LatticeBatch, faults: Faults) -> tuple[LatticeBatch, Weights, Weights]:
        """Kaldi's own costs stay as they are. Others are scaled to suit the archive's scale."""
        shift = self.keeps_shift(batch, faults, USUAL_SHIFT)
        timings = {header.timing for header in batch.headers} - {"absent"}
        if timings:
            self.notes["times_are_exact"] = self.notes.get("times_are_exact", True) and timings == {"exact"}
            batch = _with_counted_frames(batch, shift, faults) if batch.frame_labels is None else batch
        scales = [
            (1.0, header.origin.own_scale) if header.origin.own_scale else header.written_scales
            for header in batch.headers
        ]
        arcs, finals = _weights(batch.arcs), _weights(batch.states)
        if set(scales) != {(1.0, self.notes["acoustic_scale"])}:
            factors = np.array(scales).T / [[1.0], [self.notes["acoustic_scale"]]]
            arcs = _scaled(arcs, *(by_arc(batch, each) for each in factors))
            finals = _scaled(finals, *(by_state(batch, each) for each in factors))
        # Either cost alone may mark a state as not final here, but Kaldi wants both.
        never = np.where(batch.states.is_final, 0.0, np.inf)
        finals = finals._replace(cost=finals.cost + never, acoustic_cost=finals.acoustic_cost + never)
        return batch, arcs, finals


class BinaryWriter(_KaldiWriter):
    can_spell = False

    def encode(self, page: Page, faults: Faults) -> Cells:
        batch, arcs, finals = self.prepared(page.batch, faults)
        ids, plain = self.ids(batch, faults), _plain_labels(batch)
        arc_type = COMPACT if plain is None else PLAIN
        if plain is not None:
            arcs, finals = Weights(*arcs[:2]), Weights(*finals[:2])
        heads = join(strings(page.keys), b" " + preamble(arc_type), counts(batch.topology))
        pool = _NONE if batch.frame_labels is None else batch.frame_labels
        labels = (ids if plain is None else plain, ids)
        return encode_fsts(heads, batch.topology, labels, arc_type, arcs, finals, pool)


class TextWriter(_KaldiWriter):
    def encode(self, page: Page, faults: Faults) -> Cells:
        batch, arcs, states = self.prepared(page.batch, faults)
        topology, numbers, plain = batch.topology, local_states(batch), _plain_labels(batch)
        finals, final_offsets = final_states(batch)

        def printed(weights: Weights) -> list[Cells | bytes]:
            parts: list[Cells | bytes] = [
                b"\t",
                decimals(weights.cost),
                b",",
                decimals(weights.acoustic_cost),
            ]
            if plain is None:
                parts.append(b",")
            if plain is None and batch.frame_labels is not None:
                parts.append(runs(batch.frame_labels, weights.frame_start, weights.frame_count, b"_"))
            return [*parts, b"\n"]

        labels = (
            [self.words(batch, faults)]
            if plain is None
            else [integers(plain), b"\t", self.words(batch, faults)]
        )
        ends = (numbers.take(topology.source), b"\t", numbers.take(topology.target), b"\t")
        arc_rows = join(*ends, *labels, *printed(arcs))
        final_rows = join(
            numbers.take(finals), *printed(Weights(*(each[finals] for each in states if len(each))))
        )
        rows = (arc_rows.grouped(topology.first_arcs), final_rows.grouped(final_offsets))
        return join(strings(page.keys), b" \n", *rows, b"\n")


def _weights(table: Arcs | States) -> Weights:
    if table.frame_start is None or table.frame_count is None:
        return Weights(table.graph_cost, table.acoustic_cost)
    return Weights(table.graph_cost, table.acoustic_cost, table.frame_start, table.frame_count)


def _scaled(weights: Weights, graph: Floats, acoustic: Floats) -> Weights:
    cost, acoustic_cost = (np.where(each == np.inf, 0.0, each) for each in weights[:2])
    return weights._replace(cost=graph * cost, acoustic_cost=acoustic * acoustic_cost)


def _plain_labels(batch: LatticeBatch) -> Ints | None:
    """Lattices with an arc for each frame stay so: as compact ones, their words would last one frame."""
    if batch.frame_labels is None or not all(header.words_mark_onsets for header in batch.headers):
        return None
    return batch.frame_labels.take(batch.arcs.frame_start, mode="clip") * batch.arcs.frame_count  # type: ignore


def _with_counted_frames(batch: LatticeBatch, shift: float, faults: Faults) -> LatticeBatch:
    """Kaldi has time only as a count of transition-ids, so each frame gets the id 1."""
    batch = from_time_zero(batch)
    topology, is_timed = batch.topology, np.array([header.timing != "absent" for header in batch.headers])
    frame = np.rint(batch.states.time / shift * by_state(batch, is_timed))
    on_arcs = np.maximum(frame[topology.target] - frame[topology.source], 0)
    at_ends = (
        np.maximum(by_state(batch, np.rint(durations(batch) / shift)) - frame, 0) * batch.states.is_final
    )
    if on_arcs.sum() + at_ends.sum() > _MAX_FRAMES:
        too_long = f"would take more than {_MAX_FRAMES} frames in a Kaldi archive. Prune it, or write SLF."
        faults.update(dict.fromkeys(range(len(batch)), too_long))
        on_arcs, at_ends = 0 * on_arcs, 0 * at_ends
    arcs, states = (
        {"frame_start": np.zeros(len(count), np.int32), "frame_count": count.astype(np.int32)}
        for count in (on_arcs, at_ends)
    )
    return replace(
        batch,
        arcs=batch.arcs._replace(**arcs),
        states=batch.states._replace(**states),
        frame_labels=np.ones(int(max(on_arcs.max(initial=0), at_ends.max())), np.int32),
    )
