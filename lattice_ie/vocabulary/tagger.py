"""A part-of-speech tagger for English, with just the tags that lexical back-off tells apart.

It is a linear model over the spelling of a word and of its neighbours, and the lists that they are in. No
tag depends on another, so each distinct word is looked at once and the rest is a sum of arrays.
"""

import functools
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import replacing
from lattice_ie.text.written import without_accents

TAGS = ("<unk>", "<name>", "<noun>", "<plural>", "<verb>", "<adjective>", "<adverb>")
COMMON, FIRST_NAME, SURNAME, PLACE, NATIONALITY = 1, 2, 4, 8, 16
"""The lists that a word may be in, as bits."""
OFFSETS = (-2, -1, 0, 1, 2)
N_ROWS = 1 << 16
ENGLISH_MODEL = Path(__file__).with_name("built_in") / "en.tagger"

_FORMAT = 1
_EDGE = ""


@dataclass(frozen=True)
class Tagger:
    lists: dict[str, int]
    """The lists of each lower-case word or place name."""
    frequent: frozenset[str]
    """The words that are features themselves. Training sees the rest as it will see new words."""
    weights: NDArray[np.int8]
    """By hashed feature, the word's offset from the one being tagged, and tag."""

    def lists_of(self, word: str) -> int:
        return self.lists.get(without_accents(word.lower()).removesuffix("'s"), 0)

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Text whose capitals mean nothing should come in lower case."""
        rows, tokens, places = self.encode(sentences)
        of_words = sum((self.weights[column] for column in rows.T), np.zeros(1, np.int16))
        scores = sum(of_words[tokens[places + offset], at] for at, offset in enumerate(OFFSETS))
        tags = iter(np.argmax(scores, axis=1).tolist())
        return [[TAGS[next(tags)] for _ in sentence] for sentence in sentences]

    def encode(
        self, sentences: Iterable[Sequence[str]]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
        """Each distinct word's rows of weights; the padded text as such words; where its tokens are."""
        ids = {(_EDGE, False): 0}
        text = [0, 0]
        for sentence in sentences:
            is_cased = any(map(str.isupper, (token[0] for token in sentence)))
            text += [ids.setdefault((token, is_cased), len(ids)) for token in sentence]
            text += [0, 0]
        rows = [
            [zlib.crc32(each.encode(errors="replace")) % N_ROWS for each in self._features(*key)]
            for key in ids
        ]
        tokens = np.array(text, np.intp)
        return np.array(rows, np.intp), tokens, np.flatnonzero(tokens)

    def _features(self, token: str, is_cased: bool) -> list[str]:
        word = token.lower()
        stem = word.removesuffix("'s")
        shape = _shape(token, is_cased)
        lists = self.lists_of(word)
        base = re.sub(r"(s|ed|ing|ly)$", "", stem)
        has_common_base = base != stem and (self.lists.get(base, 0) | self.lists.get(base + "e", 0)) & COMMON
        return [
            f"word {word if word in self.frequent else ''}",
            f"shape {shape} {stem != word}",
            f"lists {lists} {shape}",
            f"base {has_common_base} {stem[len(base) :]} {lists & COMMON}",
            f"length {min(len(stem), 10)} {lists & COMMON}",
            f"prefix {stem[:3]}",
            f"ending {stem[-1:]} {shape} {lists & COMMON}",
            *(f"suffix{length} {stem[-length:]}" for length in (2, 3, 4)),
        ]

    def save(self, path: Path) -> None:
        words = sorted(self.lists)
        with replacing(path) as stream:
            np.savez_compressed(
                stream,
                format=_FORMAT,
                words=_joined(words),
                lists=np.array([self.lists[word] for word in words], np.uint8),
                frequent=_joined(sorted(self.frequent)),
                weights=self.weights,
            )


def _shape(token: str, is_cased: bool) -> str:
    if not token[:1].isalpha():
        return "digit" if token[:1].isdecimal() else "sign" if token else "edge"
    if not is_cased:
        return "caseless"
    return "lower" if token.islower() else "upper" if token.isupper() else "capital"


def _joined(words: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


@functools.cache
def english_tagger() -> Tagger:
    with np.load(ENGLISH_MODEL) as stored:
        if stored["format"] != _FORMAT:
            raise LatticeIEError(f"{ENGLISH_MODEL}: has format {stored['format']}, not {_FORMAT}. Reinstall.")
        words, frequent = (stored[name].tobytes().decode().split("\n") for name in ("words", "frequent"))
        lists = dict(zip(words, stored["lists"].tolist(), strict=True))
        return Tagger(lists, frozenset(frequent), stored["weights"])
