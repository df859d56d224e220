"""The words of a file that may spell them or give their ids."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from lattice_ie.errors import InputError
from lattice_ie.formats.context import Context
from lattice_ie.formats.kaldi_setup import find_symbol_table
from lattice_ie.formats.lines import is_utf_8, shown
from lattice_ie.formats.stream import Stream
from lattice_ie.formats.symbols import MISSING, SymbolTable
from lattice_ie.jit import Ints

NOT_UTF_8 = "is not UTF-8 text. Save the file as UTF-8."
_FEW_NUMERALS = 10  # More integers than this, with not one other word, are hardly what somebody said.
_AS_NUMERALS = "holds only integers, which are read as words. If they are word ids, pass --words."
_ID_DIGITS = 18


class DistinctWords:
    """Numbers the distinct words as they come, as only the whole file shows whether they are ids."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = defaultdict(count().__next__)

    def number(self, words: Iterable[bytes]) -> Ints:
        return np.fromiter(map(self._numbers.__getitem__, words), np.int32)

    def distinct(self) -> list[bytes]:
        """By number."""
        return list(self._numbers)


def look_up_words(
    spellings: list[bytes], n_words: int, stream: Stream, context: Context
) -> tuple[Ints, dict[int, str]]:
    """The vocabulary's id of each spelling, and the fault of each that has none. An empty one is no word."""
    words = {index: each for index, each in enumerate(spellings) if is_utf_8(each)}
    faults = {index: NOT_UTF_8 for index in range(len(spellings)) if index not in words}
    are_integers = b"".join(words.values()).isdigit()
    table = _table_of_ids(n_words, stream, context) if are_integers else None
    found = np.zeros(len(spellings), np.int32)
    if table is None:
        found[list(words)] = context.vocabulary.add(list(map(shown, words.values())))
        return found, faults
    ids = {index: int(each[:_ID_DIGITS] or 0) for index, each in words.items()}
    found[list(ids)] = table.translate(np.minimum(list(ids.values()), table.last_id + 1).astype(np.int32))
    faults |= {index: table.complaint(ids[index]) for index in np.flatnonzero(found == MISSING).tolist()}
    return np.maximum(found, 0), faults


def _table_of_ids(n_words: int, stream: Stream, context: Context) -> SymbolTable | None:
    try:
        return find_symbol_table(stream, context)
    except InputError:
        if n_words > _FEW_NUMERALS:
            raise
    context.warn_once(stream.name, _AS_NUMERALS)
    return None
