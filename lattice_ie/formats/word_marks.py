"""What frame labels say about words: from a Kaldi transition model, or from a CTC model's tokens."""

import mmap
import re
import struct
from pathlib import Path

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import numbered_lines
from lattice_ie.formats.symbols import read_symbols
from lattice_ie.jit import Ints, Records
from lattice_ie.lattice import alignment
from lattice_ie.lattice.alignment import MARK

_Topology = dict[int, list[list[int]]]
"""For each phone, for each of its states, where the transitions lead."""
_MAX_LABELS = 5_000_000
_PLACES = {
    "nonword": alignment.NONWORD,
    "begin": alignment.BEGIN,
    "internal": alignment.INTERNAL,
    "end": alignment.END,
    "singleton": alignment.SINGLETON,
}
_BLANK = re.compile(r"<(blk|blank|pad|eps|/?s|sos/eos)>|\[pad\]|#\d+", re.IGNORECASE)
_SEPARATORS = ("|", "<space>", "<SPACE>")
_INITIAL = "\u2581"
_BINARY_OPENING = b"\0B<TransitionModel> <Topology> "


def token_marks(path: Path) -> Records | None:
    """A frame's label is its token's id plus 1. None if the tokens do not show where words meet."""
    tokens = read_symbols(path)
    if max(tokens) > _MAX_LABELS:
        raise LatticeIEError(f"{path}: id {max(tokens)} is over the limit of {_MAX_LABELS}.")
    marks = np.zeros(max(tokens) + 2, MARK)
    marks["role"][np.array(list(tokens)) + 1] = list(map(token_role, tokens.values()))
    return marks if np.isin(marks["role"], [alignment.SEPARATOR, alignment.INITIAL]).any() else None


def transition_marks(model: Path, word_boundary: Path) -> Records:
    """A frame's label is a transition-id."""
    places = _read_places(word_boundary)
    try:
        with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            is_binary = content[: len(_BINARY_OPENING)] == _BINARY_OPENING
            topology, states = _parse_binary(content) if is_binary else _parse_text(content)
        rows = [(alignment.UNKNOWN, 0, 0, False, False)]
        for number, (phone, state) in enumerate(states.tolist(), 1):
            role, last = places.get(phone, alignment.UNKNOWN), len(topology[phone]) - 1
            rows += [(role, phone, number, to == state, to == last) for to in topology[phone][state]]
            if len(rows) > _MAX_LABELS:
                raise ValueError(number)
    except (ValueError, LookupError, OverflowError, struct.error):
        raise LatticeIEError(f"{model}: does not begin with a whole Kaldi transition model.") from None
    except OSError as error:
        raise LatticeIEError(f"{model}: {error.strerror}.") from None
    return np.array(rows, MARK)


def token_role(token: str) -> int:
    if token in _SEPARATORS:
        return alignment.SEPARATOR
    if _BLANK.fullmatch(token):
        return alignment.BLANK
    return alignment.INITIAL if token.startswith(_INITIAL) else alignment.LETTER


def _read_places(path: Path) -> dict[int, int]:
    places = {}
    for number, line in numbered_lines(path):
        entry = re.fullmatch(rf"\s*([0-9]{{1,9}})\s+({'|'.join(_PLACES)})\s*", line)
        if not entry:
            raise LatticeIEError(f"{path}: line {number} is not a phone's id and its place: {line[:60]!r}.")
        places[int(entry[1])] = _PLACES[entry[2]]
    return places


def _parse_binary(content: mmap.mmap) -> tuple[_Topology, Ints]:
    """Each number, and each vector, is led by a byte that gives its width."""
    content.seek(len(_BINARY_OPENING))

    def number() -> int:
        width, value = struct.unpack("<bi", content.read(5))
        if width != 4:
            raise ValueError(width)
        return int(value)

    def block(item_bytes: int) -> bytes:
        size = item_bytes * number()
        if not 0 <= size <= len(content) - content.tell():
            raise ValueError(size)
        return content.read(size)

    def transitions(n_classes: int) -> list[int]:
        content.read(5 * n_classes)
        return [to for _, to, _ in struct.iter_unpack("<bi5s", block(10))]

    block(4)
    entry_of_phone = np.frombuffer(block(4), "<i4").tolist()
    n_entries, n_classes = number(), 1
    if n_entries == -1:  # A self-loop has its own pdf class.
        n_entries, n_classes = number(), 2
    entries = [[transitions(n_classes) for _ in range(number())] for _ in range(n_entries)]
    opening = content.read(len(b"</Topology> <Tuples> "))
    width = 4 if opening.endswith(b"<Tuples> ") else 3
    content.read(width == 3)
    states = np.frombuffer(block(5 * width), [("width", "i1"), ("value", "<i4")])["value"].reshape(-1, width)
    return {phone: entries[entry] for phone, entry in enumerate(entry_of_phone) if entry >= 0}, states[:, :2]


def _parse_text(content: mmap.mmap) -> tuple[_Topology, Ints]:
    if not content[:100].lstrip().startswith(b"<TransitionModel>"):
        raise ValueError("no transition model")
    text = content[: max(content.find(b"<LogProbs>"), 0)]
    topology: _Topology = {}
    for entry in text.split(b"<ForPhones>")[1:]:
        phones, *states = entry.replace(b"</ForPhones>", b"").split(b"<State>")
        leads = [list(map(int, re.findall(rb"<Transition>\s+(\d+)", state))) for state in states]
        topology.update(dict.fromkeys(map(int, phones.split()), leads))
    _, kind, _, *numbers, _ = text[text.index(b"</Topology>") :].split()
    return topology, np.array(numbers).astype(np.int32).reshape(-1, 4 if kind == b"<Tuples>" else 3)[:, :2]
