"""The ids and spellings that words are written with."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from lattice_ie.formats.symbols import MISSING, SymbolTable
from lattice_ie.formats.writing.cells import Cells, strings
from lattice_ie.jit import Ints
from lattice_ie.lattice.batch import look_up
from lattice_ie.lattice.vocabulary import NO_WORD, Vocabulary
from lattice_ie.text.keys import match_key

EPSILON = "<eps>"
_UNUSED = MISSING - 1
_SPACE = re.compile(r"[\s\0- ]")


def token(text: str) -> str:
    """A key or word for a format that has no way to quote."""
    return text if text.isprintable() and " " not in text else _SPACE.sub("_", text)


class Labels:
    """Ids are those of `table`.

    With none, or if it `may_grow`, a new word takes the next when it is first used.
    """

    def __init__(self, vocabulary: Vocabulary, table: SymbolTable | None, may_grow: bool) -> None:
        self._vocabulary = vocabulary
        self.table = table
        self.added: dict[int, str] = {} if table else {0: EPSILON}
        self._next_id = (table.last_id + 1 if table.path and may_grow else None) if table else 1
        self._ids = np.array([NO_WORD], np.int32)
        self._id_of_word = {word: number for number, word in table.symbols.items()} if table else {}
        self._id_of_key: dict[str, int] = {}
        self._spellings: dict[Callable[[str], str], tuple[list[str], Cells]] = {}

    def ids(self, words: Ints) -> Ints:
        """MISSING for a word that the table lacks."""
        n_new = len(self._vocabulary.key_of_word) - len(self._ids)
        self._ids = np.append(self._ids, np.full(n_new, _UNUSED, np.int32)) if n_new else self._ids
        ids = look_up(self._ids, words)
        if ids.min(initial=0) == _UNUSED:
            rows = np.flatnonzero(ids == _UNUSED)
            new = list(dict.fromkeys(words[rows].tolist()))
            self._ids[new] = list(map(self._number, new))
            ids[rows] = self._ids[words[rows]]
        return ids

    def spelled(self, words: Ints, spell: Callable[[str], str] = token, epsilon: str = EPSILON) -> Cells:
        texts, cells = self._spellings.get(spell) or ([epsilon], strings([epsilon]))
        if len(texts) < len(self._vocabulary.surface):
            texts += map(spell, self._vocabulary.surface[len(texts) :])
            cells = strings(texts)
            self._spellings[spell] = texts, cells
        return cells.take(words)

    def grown_table(self) -> bytes:
        symbols = (self.table.symbols if self.table else {}) | self.added
        return "".join(f"{word} {number}\n" for number, word in symbols.items()).encode(errors="replace")

    def complaint(self, word: int) -> str:
        table = self.table.path if self.table and self.table.path else Path("the first input's ids")
        return f"has the word {self._vocabulary.surface[word]!r}, which is not in {table}."

    def _number(self, word: int) -> int:
        number = self._find(word) if self.table else MISSING
        if number == MISSING and self._next_id is not None:
            spelling = token(self._vocabulary.written[word])
            number = self._id_of_word.setdefault(spelling, self._next_id)
            self.added[number], self._next_id = spelling, max(self._next_id, number + 1)
        return number

    def _find(self, word: int) -> int:
        """By spelling, or failing that by match key. A filler that has no id is an epsilon."""
        written = self._vocabulary.written[word]
        if written in self._id_of_word:
            return self._id_of_word[written]
        if not self._id_of_word:
            return int(written) if re.fullmatch(r"[0-9]{1,9}", written) else MISSING
        if self._vocabulary.key_of_word[word] == NO_WORD:
            return NO_WORD
        if not self._id_of_key:
            self._id_of_key = {match_key(each): number for each, number in reversed(self._id_of_word.items())}
        return self._id_of_key.get(match_key(token(written)), MISSING)
