"""The terms that set a story apart."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, pairwise

import numpy as np

from lattice_ie.jit import Ints, Longs
from lattice_ie.lattice.batch import offsets_of, owners
from lattice_ie.text.terms import Normaliser, built_in_rules, word_lists
from lattice_ie.topics.meanings import Meanings
from lattice_ie.topics.table import Table
from lattice_ie.topics.terms import Terms

_MOST, _LEAST_COUNT = 8, 0.7
_NUMERALS = [*map(str, range(21)), *map(str, range(30, 101, 10)), "1000", "2.5%"]


def key_terms(table: Table, words: Sequence[Ints], terms: Terms, meanings: Meanings) -> Iterator[list[str]]:
    """Of each row, by their share of its divergence from general text.

    Each is spelt as in the row's `words`.
    """
    counts, plain = table.counts.tocoo(), _plain_words(terms.rules.language)
    is_sure = counts.data >= _LEAST_COUNT
    row, term, count = counts.row[is_sure], table.terms[counts.col[is_sure]], counts.data[is_sure]
    worth = (count * np.log(count / (table.sizes[row] + 100) / meanings.probability(term))).round(6)
    token = _commonest_tokens(row.astype(np.int64) << 32 | term, words, terms)
    spelt = zip(term.tolist(), token.tolist(), strict=True)
    spellings = [terms.tokens[token].rstrip(".") or terms.whole_names.get(term, "") for term, token in spelt]
    ranked = list(zip((-worth).tolist(), spellings, strict=True))
    for start, end in pairwise(np.searchsorted(row, np.arange(len(table) + 1)).tolist()):
        yield list(
            islice((each for _, each in sorted(ranked[start:end]) if each and each not in plain), _MOST)
        )


def _commonest_tokens(wanted: Longs, words: Sequence[Ints], terms: Terms) -> Longs:
    """For each row and term, as one number. On a tie the first wins, and where there is none it is 0."""
    word, tokens, of_token = terms.tokens_of(np.concatenate(words))
    row = owners(offsets_of(list(map(len, words))))[word].astype(np.int64) << 32
    _, firsts, sizes = np.unique(row | tokens, return_index=True, return_counts=True)
    keys = (row | of_token)[firsts]
    order = np.lexsort((firsts, -sizes, keys))
    at = np.searchsorted(keys[order], wanted)
    return np.where(np.append(keys[order], -1)[at] == wanted, np.append(tokens[firsts[order]], 0)[at], 0)


@cache
def _plain_words(language: str) -> set[str]:
    """Numbers and verbs of saying, which all news is full of."""
    normaliser = Normaliser(built_in_rules(language))
    numerals = [*_NUMERALS, *(f"{digit}{'0' * zeros}" for digit in "12" for zeros in (6, 9))]
    saying = word_lists(language).get("cues", {}).get("saying", "").split()
    return {token for word in numerals + saying for token in normaliser.tokens(word)}
