"""The terms that set a story apart."""

from functools import cache

import numpy as np

from lattice_ie.jit import Floats, Ints, Longs
from lattice_ie.text.terms import Normaliser, built_in_rules, word_lists
from lattice_ie.topics.meanings import Meanings
from lattice_ie.topics.terms import Terms

_MOST, _LEAST_COUNT = 8, 0.7
_NUMERALS = [*map(str, range(21)), *map(str, range(30, 101, 10)), "1000", "2.5%"]


def key_terms(ids: Longs, counts: Floats, words: Ints, terms: Terms, meanings: Meanings) -> list[str]:
    """By their share of the story's divergence from general text, each spelt as among its `words`."""
    ids, size, counts = ids[counts >= _LEAST_COUNT], counts.sum(), counts[counts >= _LEAST_COUNT]
    worth = (counts * np.log(counts / (size + 100) / meanings.probability(ids))).round(6)
    spellings, plain = terms.spellings(words), _plain_words(terms.rules.language)
    ranked = sorted(zip((-worth).tolist(), (spellings.get(term, "") for term in ids.tolist()), strict=True))
    return [spelling for _, spelling in ranked if spelling and spelling not in plain][:_MOST]


@cache
def _plain_words(language: str) -> set[str]:
    """Numbers and verbs of saying, which all news is full of."""
    normaliser = Normaliser(built_in_rules(language))
    numerals = [*_NUMERALS, *(f"{digit}{'0' * zeros}" for digit in "12" for zeros in (6, 9))]
    saying = word_lists(language).get("cues", {}).get("saying", "").split()
    return {token for word in numerals + saying for token in normaliser.tokens(word)}
