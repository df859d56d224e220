"""Words by number."""

import threading
import zlib
from collections.abc import Iterable
from itertools import count

import numpy as np

from lattice_ie.jit import Bytes, Ints, kernel
from lattice_ie.text.keys import spoken_keys, without_variant

NO_WORD = 0
"""The word id of an epsilon arc, and the key id of every filler."""
_SPACE, _NEWLINE = b" \n"


class Vocabulary:
    """The words seen so far in a stream of batches.

    It only grows, so ids stay valid, and any thread may read it or add to it.
    """

    def __init__(self) -> None:
        self.surface = [""]
        """Word id to spelling, without a variant suffix."""
        self.written = [""]
        """Word id to spelling as a word table has it."""
        self.keys = [""]
        """Key id to match key."""
        self.key_of_word: Ints = np.zeros(1, np.int32)
        self._word_ids = {"": NO_WORD, "<eps>": NO_WORD}
        self._key_ids = {"": NO_WORD}
        self._lock = threading.Lock()
        self._checksums: Ints = np.zeros(0, np.int32)
        self._spelled: tuple[Bytes, Ints] = (np.array([_NEWLINE], np.uint8), np.array([0, 1], np.int32))

    def add(self, words: list[str], *, keeps_variants: bool = False) -> Ints:
        """The id of each word. `read(2)` has an id of its own only with `keeps_variants`."""
        distinct = list(dict.fromkeys(words))
        spellings = distinct if keeps_variants else _plain(distinct)
        with self._lock:
            if new := [spelling for spelling in dict.fromkeys(spellings) if spelling not in self._word_ids]:
                self._append(new)
        ids = dict(zip(distinct, map(self._word_ids.__getitem__, spellings), strict=True))
        return np.fromiter(map(ids.__getitem__, words), np.int32, len(words))

    def known(self, words: Iterable[str]) -> list[int]:
        """The ids of those words that have one."""
        return [self._word_ids[word] for word in words if word in self._word_ids]

    def checksums(self) -> Ints:
        """Of each word's spelling. Unlike its id, that is the same in every run."""
        with self._lock:
            if new := self.written[len(self._checksums) :]:
                more = [zlib.crc32(word.encode(errors="replace")) >> 1 for word in new]
                self._checksums = np.concatenate([self._checksums, more], dtype=np.int32)
            return self._checksums

    def texts(self, words: Ints, offsets: Ints) -> list[str]:
        """Each run of `words` between two offsets, spelled out."""
        letters, starts = self._spelled
        lines = np.empty(int((starts[words + 1] - starts[words]).sum()) + len(offsets), np.uint8)
        length = _spell(letters, starts, words, offsets, lines)
        return str(lines[:length].data, "utf-8").split("\n")[:-1]

    def _append(self, written: list[str]) -> None:
        new = _plain(written)
        keys = spoken_keys(new)
        new_keys = [key for key in dict.fromkeys(keys) if key not in self._key_ids]
        self._key_ids.update(zip(new_keys, count(len(self.keys))))
        self._word_ids.update(zip(written, count(len(self.surface))))
        self.keys += new_keys
        self.surface += new
        self.written += written
        letters, starts = self._spelled
        more = np.frombuffer(("\n".join(new) + "\n").encode(errors="replace"), np.uint8)
        ends = np.flatnonzero(more == _NEWLINE) + len(letters) + 1
        self._spelled = np.concatenate([letters, more]), np.concatenate([starts, ends], dtype=np.int32)
        key_ids = [self._key_ids[key] for key in keys]
        self.key_of_word = np.concatenate([self.key_of_word, key_ids], dtype=np.int32)


def _plain(words: list[str]) -> list[str]:
    return [word if word.isalpha() else without_variant(word).replace("\n", " ") for word in words]


@kernel
def _spell(letters: Bytes, starts: Ints, words: Ints, offsets: Ints, lines: Bytes) -> int:
    """A word's letters end with a newline, which becomes a space unless the word ends its line."""
    length = 0
    for line in range(len(offsets) - 1):
        for word in words[offsets[line] : offsets[line + 1]]:
            for at in range(starts[word], starts[word + 1]):
                lines[length] = letters[at]
                length += 1
            lines[length - 1] = _SPACE
        length += offsets[line] == offsets[line + 1]
        lines[length - 1] = _NEWLINE
    return length
