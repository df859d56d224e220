"""Pronunciations of any word, in the phones of one lexicon."""

import functools
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from lattice_ie.cache import cached
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, replacing
from lattice_ie.vocabulary.g2p.borrowing import borrowing
from lattice_ie.vocabulary.g2p.entries import Entries, entries_of, folded, look_up, packed
from lattice_ie.vocabulary.g2p.model import Scored
from lattice_ie.vocabulary.g2p.reading import Reader
from lattice_ie.vocabulary.g2p.storage import FORMAT_VERSION, Learnt, read_learnt, write_learnt
from lattice_ie.vocabulary.lexicon import Lexicon, read_lexicon

ENGLISH = Path(__file__).parent / "g2p" / "built_in" / "en.pronouncer"
MOST_PRONUNCIATIONS = 100
_SLOW_TO_LEARN = 20_000
"""Words."""


class Pronouncer:
    def __init__(self, learnt: Learnt) -> None:
        self.learnt = learnt

    def knows(self, word: str) -> bool:
        """Whether the lexicon has it, in either case."""
        return bool(look_up(self.learnt.entries, folded(word)))

    def pronounce(self, words: Iterable[str], n: int = 1) -> list[Scored]:
        """Up to `n` for each word, with their probabilities: the lexicon's own, then the best guesses.

        A word that cannot be read has none. Give words as they are written, as capitals show acronyms.
        """
        if not 1 <= n <= MOST_PRONUNCIATIONS:
            raise LatticeIEError(f"The number of pronunciations must be from 1 to {MOST_PRONUNCIATIONS}.")
        return list(map(Reader(self.learnt, n).read, words))

    def save(self, path: PathLike) -> None:
        with replacing(Path(path)) as file:
            write_learnt(self.learnt, file)

    def save_fst(self, path: PathLike) -> None:
        """The joint-sequence model alone, as an OpenFst transducer."""
        from lattice_ie.vocabulary.g2p.transducer import transducer_of

        with replacing(Path(path)) as file:
            file.write(transducer_of(self.learnt.model))


def read_pronouncer(path: PathLike) -> Pronouncer:
    return Pronouncer(read_learnt(Path(path)))


@functools.cache
def english_pronouncer() -> Pronouncer:
    """In CMUdict's phones without stress, as PocketSphinx has them."""
    return read_pronouncer(ENGLISH)


def trained_pronouncer(lexicon: Lexicon, name: PathLike) -> Pronouncer:
    return Pronouncer(_learn(entries_of(lexicon), lexicon, name))


def pronouncer_for(lexicon_path: PathLike) -> Pronouncer:
    """Made once for each content, and kept in the cache."""
    path, kind = Path(lexicon_path), f"pronouncer{FORMAT_VERSION}"

    def write(file: BinaryIO) -> None:
        lexicon = read_lexicon(path)
        entries = entries_of(lexicon)
        write_learnt(borrowing(entries, english_pronouncer().learnt) or _learn(entries, lexicon, path), file)

    kept = cached(path, kind, write)
    try:
        return read_pronouncer(kept)
    except LatticeIEError:
        return read_pronouncer(cached(path, kind, write, anew=True))


def _learn(entries: Entries, lexicon: Lexicon, name: PathLike) -> Learnt:
    from lattice_ie.vocabulary.g2p.training import possessive_endings, train_model

    if len(entries) > _SLOW_TO_LEARN:
        logging.getLogger("lattice_ie").warning(
            "learning pronunciations from %s; it takes some seconds", name
        )
    try:
        model = train_model(entries, of_pieces=lexicon.style == "pieces")
    except LatticeIEError as error:
        raise LatticeIEError(f"{name}: {error}.") from None
    return Learnt(packed(entries), model, possessive_endings(entries))
