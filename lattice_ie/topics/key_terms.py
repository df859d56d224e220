"""The terms that set a story apart."""

from functools import cache

import numpy as np

from lattice_ie.jit import Floats, Longs
from lattice_ie.text.keys import match_key
from lattice_ie.text.terms import Normaliser, built_in_rules
from lattice_ie.topics.meanings import Meanings
from lattice_ie.topics.terms import Terms

_MOST, _LEAST_COUNT, _LEAST_LETTERS = 8, 0.5, 2
_NUMERALS = [*map(str, range(21)), *map(str, range(30, 101, 10)), "1000", "2.5%"]


def key_terms(ids: Longs, counts: Floats, text: str, terms: Terms, meanings: Meanings) -> list[str]:
    """By their share of the story's divergence from general text, each spelt as the story spells it."""
    ids, size, counts = ids[counts >= _LEAST_COUNT], counts.sum(), counts[counts >= _LEAST_COUNT]
    worth = counts * np.log(counts / (size + 100) / meanings.probability(ids))
    said, numerals = f" {' '.join(map(match_key, text.split()))} ", _numerals(terms.rules.language)
    found = []
    for term in ids[np.argsort(-worth.round(9), kind="stable")].tolist():
        # The order in which words were met follows the threads, so it must decide nothing.
        spellings = sorted(
            terms.spellings.get(term, ()), key=lambda each: (f" {each} " not in said, len(each), each)
        )
        if spellings and spellings[0] not in numerals and len(spellings[0]) >= _LEAST_LETTERS:
            found.append(spellings[0])
        if len(found) == _MOST:
            break
    return found


@cache
def _numerals(language: str) -> set[str]:
    normaliser = Normaliser(built_in_rules(language))
    numerals = [*_NUMERALS, *(f"{digit}{'0' * zeros}" for digit in "12" for zeros in (6, 9))]
    return {token for numeral in numerals for token in normaliser.tokens(numeral)}
