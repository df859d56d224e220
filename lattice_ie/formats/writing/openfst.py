"""OpenFst automata, with one cost at the scales in force. They have no times."""

import struct
from itertools import pairwise

import numpy as np

from lattice_ie.formats.openfst_binary import HAS_INPUT_SYMBOLS, HAS_OUTPUT_SYMBOLS
from lattice_ie.formats.writing.binary_fst import (
    STANDARD,
    Weights,
    counted,
    counts,
    encode_fsts,
    preamble,
    symbol_table,
)
from lattice_ie.formats.writing.cells import Cells, blobs, decimals, join, strings
from lattice_ie.formats.writing.writer import Faults, Page, Writer, final_states, local_states
from lattice_ie.jit import Ints
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.lattice.posteriors import log_weights

_FAR_LIST = struct.pack("<ii", 5656924, 1)  # The kind of FAR whose keys need no order.


class BinaryWriter(Writer):
    """One FST, or a FAR of several. Ids that no table has go into symbol tables of the FST's own."""

    extension = ".fst"
    holds_ids = True

    def opening(self) -> bytes:
        return _FAR_LIST * self.setting.is_table

    def closing(self) -> bytes:
        return bytes(4) * self.setting.is_table

    def keys(self, page: Page) -> Cells:
        keys = [key.encode(errors="backslashreplace") for key in page.keys]
        return blobs([counted(key) * self.setting.is_table for key in keys])

    def encode(self, page: Page, faults: Faults) -> Cells:
        batch, (weight, final) = page.batch, log_weights(page.batch)
        inputs = self.ids(batch, faults)
        outputs = inputs if page.outputs is None else self.labels.ids(page.outputs)
        head = [preamble(STANDARD), counts(batch.topology)]
        if self.labels.table is None:
            tables = (_symbol_tables(batch, each, self.labels.added) for each in (inputs, outputs))
            head = [preamble(STANDARD, HAS_INPUT_SYMBOLS | HAS_OUTPUT_SYMBOLS), head[1], *tables]
        heads, weights = join(self.keys(page), *head), (Weights(-weight), Weights(-final))  # type: ignore[arg-type]
        return encode_fsts(
            heads, batch.topology, (inputs, outputs), STANDARD, *weights, np.empty(0, np.int32)
        )


class ArchiveWriter(BinaryWriter):
    """A Kaldi table, as `lattice-to-fst` writes."""

    extension = ""

    def opening(self) -> bytes:
        return b""

    closing = opening

    def keys(self, page: Page) -> Cells:
        return join(strings(page.keys), b" ")


class TextWriter(Writer):
    """Five columns, which no reader can mistake. Several automata make a Kaldi table."""

    extension = ".fst.txt"
    holds_ids = True
    is_always_table = False

    def encode(self, page: Page, faults: Faults) -> Cells:
        batch, (weight, final) = page.batch, log_weights(page.batch)
        topology, numbers, inputs = batch.topology, local_states(batch), self.words(batch, faults)
        outputs = inputs if page.outputs is None else self.labels.spelled(page.outputs)
        ends = (numbers.take(topology.source), b"\t", numbers.take(topology.target), b"\t")
        arc_rows = join(*ends, inputs, b"\t", outputs, b"\t", decimals(-weight), b"\n")
        finals, final_offsets = final_states(batch)
        final_rows = join(numbers.take(finals), b"\t", decimals(-final[finals]), b"\n")
        rows = (arc_rows.grouped(topology.first_arcs), final_rows.grouped(final_offsets))
        is_table = self.setting.is_table or self.is_always_table
        return join(strings(page.keys), b" \n", *rows, b"\n") if is_table else join(*rows)


class ArchiveTextWriter(TextWriter):
    extension = ""
    is_always_table = True


def _symbol_tables(batch: LatticeBatch, ids: Ints, symbols: dict[int, str]) -> Cells:
    """For each lattice, the words that it uses."""
    bounds = pairwise(batch.topology.first_arcs.tolist())
    used = (np.union1d(ids[first:end], [0]).tolist() for first, end in bounds)
    return blobs([symbol_table("words", {number: symbols[number] for number in each}) for each in used])
