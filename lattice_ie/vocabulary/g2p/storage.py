"""A pronouncer's file: a zip of zlib streams, as a compiled grammar is."""

import zipfile
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np
from isal import isal_zlib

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
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("format"), str(FORMAT_VERSION))
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), isal_zlib.compress(content))


def read_learnt(path: Path) -> Learnt:
    try:
        with zipfile.ZipFile(path) as archive:
            version = int(archive.read("format"))
            if version != FORMAT_VERSION:
                raise LatticeIEError(f"{path}: has format {version}. Upgrade lattice-ie to read it.")
            tables_json, entries, *columns = (
                isal_zlib.decompress(archive.read(name)) for name in ("tables.json", "entries", *_COLUMNS)
            )
            borrowed = (
                isal_zlib.decompress(archive.read("borrowed")) if "borrowed" in archive.namelist() else b""
            )
        tables = msgspec.json.decode(tables_json, type=_Tables)
        are_lines = entries.endswith(b"\n") and borrowed[-1:] in b"\n"
        if not (are_lines and tables.units and all(letters for letters, _ in tables.units)):
            raise ValueError("its tables are not whole")
        nodes = Nodes(*(np.frombuffer(*each).copy() for each in zip(columns, _COLUMNS.values(), strict=True)))
        trie = linked(nodes, FIRST_UNIT + len(tables.units))
    except OSError as error:
        raise LatticeIEError(f"{path}: {error.strerror}.") from None
    except (
        zipfile.BadZipFile,
        isal_zlib.error,
        KeyError,
        ValueError,
        EOFError,
        RuntimeError,
        msgspec.DecodeError,
    ) as error:
        raise LatticeIEError(f"{path}: is not a trained pronouncer, or is damaged ({error}).") from None
    return Learnt(entries, JointModel(tables.units, trie), tables.possessives, borrowed)
