"""Words in the letters that a model has."""

import unicodedata
from collections.abc import Iterator, Set

from lattice_ie.text.written import without_accents

_AS_IN_ENGLISH = {
    "č": "ch", "ć": "ch", "ç": "s", "š": "sh", "ś": "sh", "ş": "sh", "ș": "sh", "ž": "zh", "ñ": "ny",
    "ț": "ts", "ţ": "ts", "ř": "rzh", "đ": "j",
}  # fmt: skip
_NEAREST = {
    "b": "p", "c": "k s", "d": "t", "e": "i", "f": "v p", "g": "k", "i": "y e", "j": "y i", "k": "c g",
    "l": "r", "o": "u", "p": "b", "q": "k c", "r": "l", "s": "z", "t": "d", "u": "o", "v": "w f b",
    "w": "v u", "x": "ks cs s", "y": "i j", "z": "s",
}  # fmt: skip


def respelled(word: str, letters: Set[str], is_english: bool) -> str | None:
    """None if the word has a letter or digit that nothing stands in for. Signs with no sound are dropped."""
    spelling = []
    for letter in (each for each in word if each in letters or each.isalnum()):
        spelling.append(next((each for each in _stand_ins(letter, is_english) if letters >= set(each)), ""))
    return "".join(spelling) if all(spelling) else None


def _stand_ins(letter: str, is_english: bool) -> Iterator[str]:
    yield letter
    if is_english and letter in _AS_IN_ENGLISH:
        yield _AS_IN_ENGLISH[letter]
    parts = unicodedata.normalize("NFKD", letter).lower()
    yield (bare := without_accents("".join(part for part in parts if not unicodedata.combining(part))))
    yield from _NEAREST.get(bare, "").split()
