"""k2 automata, as text or as the file that `torch.save(fsa.as_dict())` writes.

A lattice that came from k2 keeps its tokens, and with them its times. Any other is an acceptor of words.
"""

import io
import pickle
import struct
import zipfile
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.kaldi_setup import USUAL_SHIFT
from lattice_ie.formats.writing.cells import Cells, blobs, decimals, integers, join, strings
from lattice_ie.formats.writing.writer import Faults, Page, Setting, Writer, local_states
from lattice_ie.jit import Floats, Ints
from lattice_ie.lattice.batch import LatticeBatch, by_arc, offsets_of
from lattice_ie.lattice.posteriors import log_weights
from lattice_ie.lattice.reshape import with_one_end

_MAX_TORCH_ARCS = 30_000_000


class _Columns(NamedTuple):
    batch: LatticeBatch
    label: Ints
    aux_label: Ints | None
    score: Floats


class _K2Writer(Writer):
    holds_ids = True
    can_spell = False

    def columns(self, batch: LatticeBatch, faults: Faults) -> _Columns:
        has_tokens = batch.frame_labels is not None and all(
            header.origin.has_tokens for header in batch.headers
        )
        batch = with_one_end(batch, ~_has_final_arcs(batch))
        is_last = batch.topology.target == by_arc(batch, batch.topology.state_offsets[1:] - 1)
        words, score = np.where(is_last, np.int32(-1), self.ids(batch, faults)), log_weights(batch)[0]
        if not has_tokens:
            return _Columns(batch, words, None, score)
        self.keeps_shift(batch, faults, USUAL_SHIFT)
        tokens = batch.frame_labels[batch.arcs.frame_start] * batch.arcs.frame_count  # type: ignore
        return _Columns(batch, np.where(is_last, np.int32(-1), np.maximum(tokens - 1, 0)), words, score)


class TextWriter(_K2Writer):
    """Several automata make a table: each has its key on a line before it and a blank line after."""

    extension = ".fsa.txt"

    def encode(self, page: Page, faults: Faults) -> Cells:
        batch, label, aux_label, score = self.columns(page.batch, faults)
        topology, numbers = batch.topology, local_states(batch)
        labels = integers(label) if aux_label is None else join(integers(label), b" ", integers(aux_label))
        ends = (numbers.take(topology.source), b" ", numbers.take(topology.target), b" ")
        arc_rows = join(*ends, labels, b" ", decimals(score), b"\n").grouped(topology.first_arcs)
        rows = (arc_rows, numbers.take(topology.state_offsets[1:] - 1), b"\n")
        return join(strings(page.keys), b"\n", *rows, b"\n") if self.setting.is_table else join(*rows)


class TorchWriter(_K2Writer):
    """One FsaVec, with `ids`. It is held in memory until the end."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._keys: list[str] = []
        self._n_states: list[int] = []
        self._tables: list[Ints] = []
        """For each lattice, rows of source, target, label, score, aux label and LM score."""
        self._has_tokens: bool | None = None
        self._n_arcs = 0

    def encode(self, page: Page, faults: Faults) -> Cells:
        batch, label, aux_label, score = self.columns(page.batch, faults)
        if self._has_tokens not in (None, aux_label is not None):
            raise LatticeIEError("One FsaVec cannot hold lattices with tokens and without. Write them apart.")
        self._has_tokens, self._n_arcs = aux_label is not None, self._n_arcs + len(label)
        if self._n_arcs > _MAX_TORCH_ARCS:
            raise LatticeIEError(
                f"One torch file takes {_MAX_TORCH_ARCS} arcs at most. Write fewer lattices."
            )
        topology = batch.topology
        first = by_arc(batch, topology.state_offsets[:-1])
        lm_score = -batch.arcs.graph_cost * by_arc(
            batch, [header.written_scales[0] for header in batch.headers]
        )
        score = score / by_arc(batch, [header.posterior_scale for header in batch.headers])
        score_bits, lm_bits = (each.astype(np.float32).view(np.int32) for each in (score, lm_score))
        aux_label = label if aux_label is None else aux_label
        table = np.stack(
            [topology.source - first, topology.target - first, label, score_bits, aux_label, lm_bits], 1
        )
        for index, own in enumerate(np.split(table, topology.first_arcs[1:-1])):
            if index not in faults:
                self._keys.append(page.keys[index])
                self._n_states.append(int(own[-1, 1]) + 1)
                self._tables.append(own)
        return blobs([b""] * len(batch))

    def closing(self) -> bytes:
        table = np.concatenate(self._tables)
        offsets = (offsets_of(self._n_states), offsets_of(list(map(len, self._tables))))
        flat = np.concatenate([[len(self._keys), 0], *offsets, table[:, :4].ravel()], dtype=np.int32)
        tensors = {"arcs": flat, "lm_scores": table[:, 5].copy().view(np.float32)}
        tensors |= {"aux_labels": table[:, 4]} if self._has_tokens else {}
        plain: dict[str, Any] = {"ids": self._keys}
        if "frame_shift" in self.notes and not self.notes.get("frame_shift_is_guessed"):
            plain["frame_shift"] = self.notes["frame_shift"]
        return _torch_file(tensors, plain)


def _has_final_arcs(batch: LatticeBatch) -> Any:
    """Whether each lattice ends as in k2: in one free state, entered by arcs of no word or frame."""
    topology, states = batch.topology, batch.states
    lasts = topology.state_offsets[1:] - 1
    is_busy = batch.arcs.word != 0
    if batch.arcs.frame_count is not None:
        is_busy |= batch.arcs.frame_count != 0
    is_odd = states.is_final
    is_odd[lasts] = (states.graph_cost[lasts] != 0) | (states.acoustic_cost[lasts] != 0)
    is_odd[np.intersect1d(topology.target[is_busy], lasts)] = True
    return ~np.logical_or.reduceat(is_odd, topology.state_offsets[:-1]) & (
        np.diff(topology.state_offsets) > 1
    )


def _torch_file(tensors: dict[str, Any], plain: dict[str, Any]) -> bytes:
    """The pickle is put together from opcodes, as the classes that it names need not be installed."""

    def data(value: object) -> bytes:
        return pickle.dumps(value, protocol=2)[2:-1]

    def items(*parts: bytes) -> bytes:
        return pickle.MARK + b"".join(parts) + pickle.TUPLE

    def named(module: str, name: str) -> bytes:
        return pickle.GLOBAL + f"{module}\n{name}\n".encode()

    pairs = [data(name) + data(value) for name, value in plain.items()]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, values in tensors.items():
            kind = named("torch", "IntStorage" if values.dtype == np.int32 else "FloatStorage")
            storage = (
                items(data("storage"), kind, data(name), data("cpu"), data(len(values))) + pickle.BINPERSID
            )
            hooks = named("collections", "OrderedDict") + pickle.EMPTY_TUPLE + pickle.REDUCE
            arguments = items(storage, data(0), data((len(values),)), data((1,)), data(False), hooks)
            pairs.append(data(name) + named("torch._utils", "_rebuild_tensor_v2") + arguments + pickle.REDUCE)
        dictionary = pickle.EMPTY_DICT + pickle.MARK + b"".join(reversed(pairs)) + pickle.SETITEMS
        members = {
            "data.pkl": pickle.PROTO + struct.pack("B", 2) + dictionary + pickle.STOP,
            "version": b"3\n",
        }
        members |= {f"data/{name}": values.tobytes() for name, values in tensors.items()}
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(f"archive/{name}"), member)
    return content.getvalue()
