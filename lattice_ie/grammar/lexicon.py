"""A recogniser's words in a grammar's terms."""

import re
import threading
from collections.abc import Callable
from itertools import compress, count, repeat
from typing import NamedTuple

import numpy as np

from lattice_ie.grammar.compiled import FIRST_LABEL, Tables, WordClass
from lattice_ie.jit import Bools, Ints
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.lattice.vocabulary import NO_WORD, Vocabulary
from lattice_ie.text.keys import is_silence, key_parts, match_key

FILLER, UNKNOWN = NO_WORD, 1
"""The symbols of all fillers, and of all words that no arc of the grammar takes."""
_MISHEARD = "\ufffd"


class Symbols(NamedTuple):
    """A symbol stands for a match key. If the key has parts, the symbols after it stand for them."""

    n_parts: Ints
    label_offsets: Ints
    labels: Ints
    """The input labels that each symbol satisfies: its own, and those of its classes."""


class Lexicon:
    """Grows with the vocabulary, so each word is looked up once."""

    def __init__(self, tables: Tables, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.keys = ["", ""]
        """By symbol."""
        self._word_labels = dict(zip(tables.words, count(FIRST_LABEL + len(tables.classes))))
        self._classes = list(map(_ClassTest, tables.classes))
        self._symbol_of_key = {"": FILLER}
        self._symbol_of_word: Ints = np.zeros(0, np.int32)
        self._symbols = Symbols(np.zeros(2, np.int32), np.zeros(3, np.int32), np.zeros(0, np.int32))
        self._lock = threading.Lock()
        self._add([_MISHEARD])
        self.misheard = self._symbol_of_key[_MISHEARD]
        """The symbol of whatever was said in a wrong word's place: a word, but one that no list holds."""

    def update(self) -> tuple[Ints, Symbols]:
        """The symbol of each word id, and the symbols."""
        with self._lock:
            known, keys = len(self._symbol_of_word), self.vocabulary.keys
            key_ids = self.vocabulary.key_of_word[known:].tolist()
            if new := [keys[key] or self._marker_key(word) for word, key in enumerate(key_ids, known)]:
                self._add([key for key in dict.fromkeys(new) if key not in self._symbol_of_key])
                symbols = list(map(self._symbol_of_key.__getitem__, new))
                self._symbol_of_word = np.concatenate([self._symbol_of_word, symbols], dtype=np.int32)
            return self._symbol_of_word, self._symbols

    def _marker_key(self, word: int) -> str:
        """A filler such as `[unk]` is an ordinary word to a grammar that lists it."""
        surface = self.vocabulary.surface[word]
        return (
            match_key(surface) if not is_silence(surface) and match_key(surface) in self._word_labels else ""
        )

    def _add(self, keys: list[str]) -> None:
        if not keys:
            return
        split = {key: parts for key in keys if not key.isalpha() and (parts := key_parts(key)) != [key]}
        texts = [text for key in keys for text in (key, *split.get(key, ()))]
        firsts = offsets_of([1 + len(split.get(key, ())) for key in keys])
        wholes, n_parts = firsts[:-1], np.zeros(len(texts), np.int32)
        n_parts[wholes] = np.diff(firsts) - 1
        is_whole = np.zeros(len(texts), bool)
        is_whole[wholes] = True
        own = np.array(list(map(self._word_labels.get, texts, repeat(0))), np.int32)
        members = (
            each.members(texts, is_whole) * label for label, each in enumerate(self._classes, FIRST_LABEL)
        )
        labels = np.column_stack([own, *members])
        n_labels = np.count_nonzero(labels, axis=1)

        has_parts = np.logical_and.reduceat((n_labels > 0) | is_whole, wholes) & (n_parts[wholes] > 0)
        symbols = np.where((n_labels[wholes] > 0) | has_parts, len(self.keys) + wholes, UNKNOWN)
        self._symbol_of_key.update(zip(keys, symbols.tolist(), strict=True))
        self.keys += texts
        added = (n_parts, self._symbols.label_offsets[-1] + np.cumsum(n_labels), labels[labels > 0])
        pairs = zip(self._symbols, added, strict=True)
        self._symbols = Symbols(*(np.concatenate(pair, dtype=np.int32) for pair in pairs))


class _ClassTest:
    def __init__(self, word_class: WordClass) -> None:
        self._excluded = frozenset(word_class.excluded)
        self._fits: Callable[[str], object] | None = None
        if word_class.members is not None:
            self._fits = frozenset(word_class.members).__contains__
        elif word_class.regex is not None:
            self._fits = re.compile(word_class.regex).fullmatch

    def members(self, texts: list[str], is_whole: Bools) -> Bools:
        """Any word means a whole word, while other classes take parts of words too."""
        fits = (
            is_whole.copy() if self._fits is None else np.fromiter(map(self._fits, texts), bool, len(texts))
        )
        if self._excluded:
            fitting = compress(texts, fits.tolist())
            fits[fits] = ~np.fromiter(map(self._excluded.__contains__, fitting), bool)
        return fits
