"""From a lexicon's entries to a joint-sequence model."""

import math
from collections import Counter, defaultdict

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.lm.ngrams import Order
from lattice_ie.lm.training import kneser_ney
from lattice_ie.vocabulary.g2p.alignment import align
from lattice_ie.vocabulary.g2p.entries import Entries, folded
from lattice_ie.vocabulary.g2p.model import FIRST_UNIT, MAX_LENGTH, JointModel, Unit
from lattice_ie.vocabulary.g2p.trie import linked, nodes_of
from lattice_ie.vocabulary.lexicon import WORD_START, Phones

_ORDER, _ORDER_OF_PIECES = 8, 3
_MAX_UNITS = 65_000
_LARGEST_ALPHABET = 200


def train_model(entries: Entries, *, of_pieces: bool = False) -> JointModel:
    pairs = [
        (word, phones)
        for word, pronunciations in entries.items()
        if _is_spelling(word)
        for phones in pronunciations
        if len(word) <= MAX_LENGTH >= len(phones)
    ]
    aligned = [row for row in (_as_pieces(pairs) if of_pieces else _aligned(pairs)) if row]
    if 2 * len(aligned) <= len(pairs) or not pairs:
        what = (
            "pieces that spell its words" if of_pieces else "words of letters, with phones that follow them"
        )
        raise LatticeIEError(f"has too few {what}, to learn pronunciations from")
    counts = Counter(unit for row in aligned for unit in row)
    units = sorted([*counts, *(() if of_pieces else _lone_letters(counts))])
    if len(units) > _MAX_UNITS:
        raise LatticeIEError(f"pairs letters with phones in over {_MAX_UNITS} ways, which is too many")
    names = {unit: str(number) for number, unit in enumerate(units)}
    sentences = (map(names.__getitem__, row) for row in aligned)
    order = _ORDER_OF_PIECES if of_pieces else _ORDER
    words, orders = kneser_ney(map(list, sentences), order, vocabulary=names.values())
    unused = len(words) - len(units) - FIRST_UNIT  # `<unk>` comes first, and then `<s>` and `</s>`.
    orders[0] = orders[0].take(np.flatnonzero(orders[0].ids[:, 0] >= unused))
    nodes = nodes_of([Order(each.ids - unused, each.log_prob, each.backoff) for each in orders])
    return JointModel(units, linked(nodes, FIRST_UNIT + len(units)))


def possessive_endings(entries: Entries) -> dict[str, Phones]:
    """What `'s` most often adds after each phone."""
    seen: dict[str, Counter[Phones]] = defaultdict(Counter)
    for word in (word for word in entries if word.endswith("'s")):
        for stem in entries.get(word[:-2], ()):
            longer = (phones for phones in entries[word] if phones[: len(stem)] == stem != phones)
            seen[stem[-1]].update(phones[len(stem) :] for phones in longer)
    return {phone: endings.most_common(1)[0][0] for phone, endings in sorted(seen.items()) if endings}


def _is_spelling(word: str) -> bool:
    """Abbreviations, numerals and compounds would teach the wrong sounds; they are read by their parts."""
    return word.isalpha() or not any(letter in "._-" or letter.isdecimal() for letter in word)


def _aligned(pairs: list[tuple[str, Phones]]) -> list[list[Unit]]:
    if not pairs:
        return []
    # A letter of a syllabary stands for more phones than one of an alphabet, and seldom shares them.
    usual = float(np.quantile([len(phones) / len(word) for word, phones in pairs], 0.9))
    shapes = [(1, n_phones) for n_phones in range(min(max(2, math.ceil(usual + 0.5)), 6) + 1)]
    is_alphabet = len({letter for word, _ in pairs for letter in word}) <= _LARGEST_ALPHABET
    return align(pairs, shapes + [(2, 1)] * is_alphabet)


def _as_pieces(pairs: list[tuple[str, Phones]]) -> list[list[Unit]]:
    """A piece is its own spelling."""
    return [
        [(folded(piece), (piece,)) for piece in pieces]
        if folded("".join(pieces)) == WORD_START + word
        else []
        for word, pieces in pairs
    ]


def _lone_letters(counts: Counter[Unit]) -> list[Unit]:
    """Units for the letters that were only seen in a pair, which sound as the commonest such pair."""
    sounds = {letter: phones for (letters, phones), _ in counts.most_common()[::-1] for letter in letters}
    alone = {letters for letters, _ in counts}
    return [(letter, phones) for letter, phones in sounds.items() if letter not in alone]
