"""Lexicons that spell their words, as those of CTC models of letters do."""

from collections.abc import Collection, Iterable
from itertools import chain, islice
from typing import NamedTuple

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.word_marks import token_role
from lattice_ie.lattice.alignment import SEPARATOR
from lattice_ie.text.keys import is_filler
from lattice_ie.text.written import without_accents
from lattice_ie.vocabulary.lexicon import Lexicon, Phones

_SAMPLE = 500
_LEAST_SPELLED = 0.95


class Speller(NamedTuple):
    letters: Collection[str]
    ending: Phones
    """What follows every word, such as `|`."""

    def spell(self, word: str) -> list[Phones]:
        """One entry, in the letters' case and with accents if they have them; none if they lack a letter."""
        for bare in (word, word.replace(".", ""), without_accents(word).replace(".", "")):
            for form in (bare, bare.upper(), bare.lower()):
                if form and all(letter in self.letters and letter not in self.ending for letter in form):
                    return [(*form, *self.ending)]
        return []


def speller_of(lexicon: Lexicon) -> Speller | None:
    """None unless nearly all its words have their own letters for phones."""
    entries = lexicon.pronunciations
    words = (word for word in entries if word.isalpha())
    sample = list(islice(words, 0, None, len(entries) // _SAMPLE + 1))
    for ending in ((), entries[sample[0]][0][-1:]) if sample else ():
        letters = {phone for word in sample for phone in entries[word][0]}
        spelled = sum(entries[word] == Speller(letters, ending).spell(word) for word in sample)
        if spelled >= _LEAST_SPELLED * len(sample):
            return Speller(set(chain.from_iterable(chain.from_iterable(entries.values()))), ending)
    return None


def spelled_lexicon(words: Iterable[str], tokens: Collection[str]) -> Lexicon:
    """Each word's letters and the separator. A word with a letter that the tokens lack is left out."""
    separators = tuple(token for token in tokens if token_role(token) == SEPARATOR)
    if not separators:
        raise LatticeIEError("The model has no `|` to end a word. Give its own lexicon.txt with --lang.")
    speller = Speller(tokens, separators[:1])
    entries = {word: speller.spell(word) for word in sorted(words) if not is_filler(word)}
    return Lexicon({word: each for word, each in entries.items() if each}, "kaldi")
