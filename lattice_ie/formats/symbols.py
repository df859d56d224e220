"""Kaldi's `words.txt`."""

import re
from pathlib import Path

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import numbered_lines, read_text
from lattice_ie.jit import Ints, scratch
from lattice_ie.lattice.batch import look_up
from lattice_ie.lattice.vocabulary import NO_WORD, Vocabulary

MISSING = -1
_UNSEEN = -2
_MAX_ID = 50_000_000
_ENTRY = re.compile(r"[ \t]*([^ \t]+)[ \t]+([0-9]{1,18})[ \t]*")


def read_symbols(path: Path) -> dict[int, str]:
    """The word of each id."""
    text = read_text(path).rstrip("\n")
    fields = text.replace("\n", " ").split(" ")
    ids = fields[1::2]
    # The form that Kaldi writes needs no look at each line.
    if len(fields) == 2 * text.count("\n") + 2 and all(map(str.isdecimal, ids)) and "\t" not in text:
        symbols = dict(zip(map(int, ids), fields[::2], strict=True))
        if len(symbols) == len(ids):
            return symbols
    symbols = {}
    for number, line in numbered_lines(path):
        entry = _ENTRY.fullmatch(line)
        if not entry:
            raise LatticeIEError(f"{path}: line {number} is not a word and its id: {line[:60]!r}.")
        if symbols.setdefault(int(entry[2]), entry[1]) != entry[1]:
            raise LatticeIEError(f"{path}: line {number} gives id {entry[2]} to a second word.")
    if not symbols:
        raise LatticeIEError(f"{path}: holds no words.")
    return symbols


class SymbolTable:
    """Turns a recogniser's word ids into a vocabulary's, spending nothing on the words that never occur."""

    def __init__(self, path: Path | None, vocabulary: Vocabulary) -> None:
        """Without a file, each id is its own spelling."""
        self.path = path
        self.symbols = read_symbols(path) if path else {}
        self.last_id = max(self.symbols, default=_MAX_ID)
        if self.last_id > _MAX_ID:
            raise LatticeIEError(f"{path}: id {self.last_id} is over the limit of {_MAX_ID}.")
        self._vocabulary = vocabulary
        self._word_ids = scratch(self.last_id + 2, np.int32)
        """Each is stored less _UNSEEN, so that the ids that never occur take no memory."""
        self._word_ids[0], self._word_ids[-1] = NO_WORD - _UNSEEN, MISSING - _UNSEEN

    def translate(self, ids: Ints) -> Ints:
        """Word ids for ids that are not negative; MISSING where the table has none."""
        words = look_up(self._word_ids, ids)
        if not words.all():
            unseen = np.flatnonzero(words == 0)
            new = sorted(set(ids[unseen].tolist()))  # `np.unique` would import masked arrays.
            self._word_ids[new] = MISSING - _UNSEEN
            listed = [each for each in new if each in self.symbols] if self.symbols else new
            spellings = list(map(self.symbols.__getitem__ if self.symbols else str, listed))
            self._word_ids[listed] = self._vocabulary.add(spellings, keeps_variants=True) - _UNSEEN
            words[unseen] = self._word_ids[ids[unseen]]
        words += _UNSEEN
        return words

    def complaint(self, missing_id: int) -> str:
        if not self.path:
            return f"uses word id {missing_id}, which is over the limit of {_MAX_ID}."
        fault = f"ends at {self.last_id}" if missing_id > self.last_id else "lacks it"
        return f"uses word id {missing_id}, but {self.path} {fault}. Pass the graph's own words.txt."
