"""Pronunciations of words, in the phones of one lexicon."""

import functools
from collections.abc import Iterable

from lattice_ie.files import PathLike
from lattice_ie.vocabulary.lexicon import Lexicon, Phones, read_lexicon


class Pronouncer:
    def __init__(self, lexicon: Lexicon) -> None:
        self._entries = {word.lower(): each for word, each in lexicon.pronunciations.items()}

    def knows(self, word: str) -> bool:
        return word.lower() in self._entries

    def pronounce(self, words: Iterable[str], n: int = 1) -> list[list[tuple[Phones, float]]]:
        """Up to `n` for each word, best first. A word that cannot be pronounced has none."""
        found = (self._entries.get(word.lower(), []) for word in words)
        return [[(phones, 1 / len(each)) for phones in each[:n]] for each in found]


@functools.cache
def english_pronouncer() -> Pronouncer:
    from pocketsphinx import get_model_path

    return pronouncer_for(get_model_path("en-us/cmudict-en-us.dict"))


def pronouncer_for(lexicon_path: PathLike) -> Pronouncer:
    return Pronouncer(read_lexicon(lexicon_path))
