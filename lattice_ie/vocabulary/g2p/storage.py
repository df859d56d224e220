"""A pronouncer's file: a zip of zlib streams, as a compiled grammar is."""

from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np

from lattice_ie.bundle import DAMAGE, read_bundle, write_bundle
from lattice_ie.errors import LatticeIEError
from lattice_ie.vocabulary.g2p.model import FIRST_UNIT, JointModel, Unit
from lattice_ie.vocabulary.g2p.trie import Nodes, linked
from lattice_ie.vocabulary.lexicon import Phones

FORMAT_VERSION = 1
_COLUMNS = dict(zip(Nodes._fields, ("<u2", "<u2", "u1", "u1"), strict=True))


class Learnt(NamedTuple):
    """All that is kept of a lexicon."""

    entries: bytes
    model: JointModel
    possessives: dict[str, Phones]
    """The ending after each phone."""
    borrowed: bytes = b""
    """Another lexicon's entries, for the words that this one lacks."""


class _Tables(msgspec.Struct):
    units: list[Unit]
    possessives: dict[str, Phones]


def write_learnt(learnt: Learnt, file: BinaryIO) -> None:
    tables = _Tables(learnt.model.units, learnt.possessives)
    members = {"tables.json": msgspec.json.encode(tables), "entries": learnt.entries}
    if learnt.borrowed:
        members["borrowed"] = learnt.borrowed
    for (name, dtype), column in zip(_COLUMNS.items(), learnt.model.trie.nodes, strict=True):
        members[name] = np.asarray(column, dtype).tobytes()
    write_bundle(file, FORMAT_VERSION, members)


def read_learnt(path: Path) -> Learnt:
    try:
        members = read_bundle(path, FORMAT_VERSION)
        entries, borrowed = members["entries"], members.get("borrowed", b"")
        tables = msgspec.json.decode(members["tables.json"], type=_Tables)
        are_lines = entries.endswith(b"\n") and borrowed[-1:] in b"\n"
        if not (are_lines and tables.units and all(letters for letters, _ in tables.units)):
            raise ValueError("its tables are not whole")
        nodes = Nodes(*(np.frombuffer(members[name], dtype).copy() for name, dtype in _COLUMNS.items()))
        trie = linked(nodes, FIRST_UNIT + len(tables.units))
    except OSError as error:
        raise LatticeIEError(f"{path}: {error.strerror}.") from None
    except DAMAGE as error:
        raise LatticeIEError(f"{path}: is not a trained pronouncer, or is damaged ({error}).") from None
    return Learnt(entries, JointModel(tables.units, trie), tables.possessives, borrowed)
