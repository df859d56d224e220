"""The English model for a lexicon that is much like CMUdict, which may be too small to learn from."""

import re
from dataclasses import replace

from lattice_ie.vocabulary.g2p.entries import Entries, look_up, packed
from lattice_ie.vocabulary.g2p.storage import Learnt
from lattice_ie.vocabulary.lexicon import Phones

_AGREEMENT = 0.8
_STAND_INS = {
    "AO": "AA", "AW": "AA UW", "CH": "T SH", "DH": "D", "JH": "CH", "NG": "N", "OY": "OW IY", "SH": "S",
    "TH": "T", "UH": "UW", "Y": "IY", "Z": "S", "ZH": "Z",
}  # fmt: skip


def borrowing(entries: Entries, english: Learnt) -> Learnt | None:
    """None unless the lexicon says words as the English one does. Only the lexicon's phones are used."""
    sample = list(entries)[:: len(entries) // 500 + 1]
    shared = [(entries[word], theirs) for word in sample if (theirs := look_up(english.entries, word))]
    agreed = sum(not set(ours).isdisjoint(theirs) for ours, theirs in shared)
    if not agreed >= _AGREEMENT * len(shared) > len(sample) / 10:
        return None
    own = {phone for pronunciations in entries.values() for each in pronunciations for phone in each}

    def in_own(phones: Phones) -> Phones:
        while lacking := (_STAND_INS.keys() - own).intersection(phones):
            phones = tuple(" ".join(_STAND_INS[each] if each in lacking else each for each in phones).split())
        return phones

    units = [(letters, in_own(phones)) for letters, phones in english.model.units]
    if not all(own.issuperset(phones) for _, phones in units):
        return None
    borrowed = english.entries
    for phone in _STAND_INS.keys() - own:  # Words are in lower case, so only phones match.
        borrowed = re.sub(rb"\b%b\b" % phone.encode(), " ".join(in_own((phone,))).encode(), borrowed)
    possessives = {phone: in_own(ending) for phone, ending in english.possessives.items()}
    return Learnt(packed(entries), replace(english.model, units=units), possessives, borrowed)
