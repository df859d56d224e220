"""The ways in which a thesaurus's label is said."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from lattice_ie.grammar.thesaurus.inflection import inflected
from lattice_ie.text.keys import match_key, phrase_spellings
from lattice_ie.text.spoken import spoken_words
from lattice_ie.text.terms import Normaliser

_QUALIFIER = re.compile(r"\s*\([^()]*\)")
_CONJUNCTIONS = {"en": "and|or", "fr": "et|ou", "de": "und|oder", "pt": "e|ou"}
_ACRONYM = re.compile(r"\b[A-Z]{2,5}\b")
_TIMES = re.compile(r"(?<=\d)x(?=\d)")
_ELISION = re.compile(r"\b([dl]['\u2019])(?=\w)", re.IGNORECASE)
_ELIDES = re.compile(r"[aeiouhàâéèêîôœ]")


class Claim(IntEnum):
    """Of a concept to some words. Only the concepts with the lowest get them."""

    LABEL = 0
    UNQUALIFIED = 1
    ITEM = 2


class Wording(NamedTuple):
    slots: tuple[tuple[str, ...], ...]
    """For each word, the match keys that fill it. The label's own is the first."""
    claim: Claim

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(slot[0] for slot in self.slots)

    @property
    def is_hint(self) -> bool:
        """One word of a longer label, such as "fine" of "fine (penalty)", often means something else."""
        return self.claim != Claim.LABEL and len(self.slots) == 1


def wordings(label: str, normaliser: Normaliser) -> Iterator[Wording]:
    language = normaliser.rules.language
    bare = _QUALIFIER.sub("", label).strip() or label
    phrases = [(bare, Claim.LABEL if bare == label else Claim.UNQUALIFIED)]
    phrases += [(item, Claim.ITEM) for item in _items(bare, language)]
    for phrase, claim in phrases:
        # A thesaurus may be all in capitals, but then its labels are mostly longer than acronyms.
        acronyms = [] if phrase.isupper() and " " in phrase else _ACRONYM.findall(phrase)
        fixed = set(map(match_key, acronyms))
        for keys in _spellings(phrase, normaliser):
            slots = [(key,) if key in fixed else inflected(key, language) for key in keys]
            if len(keys) == 1:  # "IT" is not "it", nor "wills" "will".
                is_plain = claim == Claim.LABEL and not acronyms
                slots = [
                    tuple(
                        form for form in slots[0] if normaliser.term(form) or (is_plain and form == keys[0])
                    )
                ]
                if keys[0] not in slots[0]:
                    continue
            if language == "fr" and _ELIDES.match(keys[0]):
                slots[0] += tuple(article + form for article in ("l'", "d'") for form in slots[0])
            if language == "en" and keys[-1].isalpha():
                slots[-1] += (keys[-1] + "'s",)
            yield Wording(tuple(slots), claim)


def _items(label: str, language: str) -> list[str]:
    """Of a label that is a list. In "health and beauty product", "health" is no item by itself."""
    joined = re.split(
        rf" (?:{_CONJUNCTIONS.get(language, '&')}|&) |(?<=\w\w) ?/ ?", label, flags=re.IGNORECASE
    )
    if len(joined) == 1:
        return []
    items = [item.strip() for part in joined for item in part.split(", ")]
    are_alike = ", " in label or not any(" " in item for item in items)
    return [item for item in items if (are_alike or " " in item) and len(item) > 2 and item[-1] != "-"]


def _spellings(phrase: str, normaliser: Normaliser) -> list[tuple[str, ...]]:
    """As written and as spoken. Recognisers differ in how they write acronyms and elisions."""
    language = normaliser.rules.language
    variants = [phrase, _ACRONYM.sub(lambda found: " ".join(found[0]), phrase)]
    if language == "en":
        variants.append(_TIMES.sub(" by ", phrase))
    written = [*variants, *(" ".join(spoken_words(each, language)) for each in dict.fromkeys(variants))]
    if any(map(str.isdecimal, phrase)):
        written.append(" ".join(token for word in phrase.split() for token in normaliser.tokens(word)))
    if language == "fr":
        written.append(_ELISION.sub(r"\1 ", phrase))
    spellings = (tuple(keys) for each in dict.fromkeys(written) for keys in phrase_spellings(each))
    return [keys for keys in dict.fromkeys(spellings) if keys]
