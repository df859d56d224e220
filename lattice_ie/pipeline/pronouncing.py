"""Pronouncing words, and learning to from a lexicon."""

from collections.abc import Iterable

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.vocabulary.lexicon import Phones, read_lexicon
from lattice_ie.vocabulary.pronouncer import (
    Pronouncer,
    english_pronouncer,
    pronouncer_for,
    read_pronouncer,
    trained_pronouncer,
)


class Pronunciation(msgspec.Struct, frozen=True):
    phones: Phones
    probability: float


class Pronounced(msgspec.Struct, frozen=True):
    word: str
    in_lexicon: bool
    pronunciations: list[Pronunciation]
    """Best first. Empty if the word has a letter or digit that the lexicon gives no sound for."""


def pronounce(
    words: str | Iterable[str],
    *,
    lexicon: PathLike | None = None,
    pronouncer: PathLike | Pronouncer | None = None,
    n: int = 1,
) -> list[Pronounced]:
    """In the phones of a lexicon or of a trained pronouncer; with neither, in English."""
    if lexicon is not None and pronouncer is not None:
        raise LatticeIEError("Give a lexicon or a pronouncer, not both.")
    if pronouncer is None:
        pronouncer = english_pronouncer() if lexicon is None else pronouncer_for(lexicon)
    elif not isinstance(pronouncer, Pronouncer):
        pronouncer = read_pronouncer(pronouncer)
    words = [words] if isinstance(words, str) else list(words)
    return [
        Pronounced(
            word, pronouncer.knows(word), [Pronunciation(phones, float(f"{p:.4g}")) for phones, p in found]
        )
        for word, found in zip(words, pronouncer.pronounce(words, n), strict=True)
    ]


def train_pronouncer(lexicon: PathLike) -> Pronouncer:
    """Its `save` and `save_fst` write it."""
    return trained_pronouncer(read_lexicon(lexicon), lexicon)
