"""The keys that a story is found by: its stems, stop words, runs of phones, entities, topics and speakers."""

from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.postings import SLOT_BITS, entries_of
from lattice_ie.index.records import StoredStory, Words
from lattice_ie.index.sounds import Phonetics
from lattice_ie.jit import Ints, Longs
from lattice_ie.lattice.batch import offsets_of, owners
from lattice_ie.text.keys import split_words
from lattice_ie.text.terms import Normaliser, TermRules

STOPPED = "'"
"""What the key of a stop word or a lone letter begins with."""
NO_PHONE, BEGINS_SLOT = 0x7F, 0x80


class Analysed(NamedTuple):
    keys: list[str]
    entries: Longs
    """One beside each key."""
    length: float
    """The expected number of terms."""
    phones: bytes
    """Of the best path: a byte each, with the high bit set where a slot begins."""


def token_slots(first: Any, past: Any, at: Any, size: Any) -> tuple[Any, Any]:
    """Those of token `at` in a word of `size` tokens, which share the word's slots. Numbers or arrays."""
    return first + (past - first) * at // size, first + (past - first) * (at + 1) // size


class Analyser:
    """For one thread at a time."""

    def __init__(self, rules: TermRules) -> None:
        self.normaliser, self.phonetics = Normaliser(rules), Phonetics(rules.language)
        self.tokens, self.key = cache(self.normaliser.tokens), cache(self._key)
        self.runs_of: dict[str, list[tuple[str, ...]]] = {}
        """The runs of tokens that one token may also be said as."""
        for run, whole in rules.joined.items():
            self.runs_of.setdefault(whole, []).append(tuple(self.tokens_of(run)))

    def tokens_of(self, text: str) -> list[str]:
        return [token for word in split_words(text) for token in self.tokens(word)]

    def name_key(self, field: str, name: str) -> str:
        """An entity is found in any spelling. A topic or a speaker is found in any case."""
        plain = " ".join(self.tokens_of(name)) if field.startswith("entity") else ""
        return f"{field}={plain or ' '.join(name.casefold().split())}"

    def slots(self, words: Words) -> Ints:
        """Where each word of the best path begins, and where the last ends."""
        return offsets_of([len(self.tokens(word.text)) for word in words.best])

    def counts(self, words: Words) -> dict[str, float]:
        """The expected count of each stem."""
        counts = dict[str, float]()
        for word in chain(words.best, words.rivals):
            for key in map(self.key, self.tokens(word.text)):
                if not key.startswith(STOPPED):
                    counts[key] = counts.get(key, 0.0) + word.posterior
        return counts

    def __call__(self, story: StoredStory) -> Analysed:
        words, slots = [*story.words.best, *story.words.rivals], self.slots(story.words).astype(np.int64)
        if slots[-1] >= (1 << SLOT_BITS) - 1:
            raise LatticeIEError(
                f"has {slots[-1]:,} words in one story, and an index takes a million. Part it."
            )
        runs = [self.tokens(word.text) for word in words]
        word = owners(offsets := offsets_of(list(map(len, runs))))
        first, past = (
            slots[np.array([getattr(each, edge) for each in words], int)][word] for edge in ("first", "past")
        )
        at, size = np.arange(len(word)) - offsets[word], np.diff(offsets)[word]
        start, end = token_slots(first, past, at, size)
        weight = np.array([each.posterior for each in words])[word]
        keys = list(map(self.key, chain(*runs)))
        length = float(weight @ np.array([not key.startswith(STOPPED) for key in keys], bool))

        said = [
            each or bytes([NO_PHONE]) for each in self.phonetics.phones(chain(*runs[: len(story.words.best)]))
        ]
        phones, of_phone = np.frombuffer(b"".join(said), np.uint8), owners(offsets_of(list(map(len, said))))
        is_heard = phones != NO_PHONE
        grams = self.phonetics.grams(phones[is_heard].tobytes())
        gram_slots = of_phone[is_heard][: len(grams)].astype(np.int64)
        marked = phones | (np.diff(of_phone, prepend=-1) * BEGINS_SLOT).astype(np.uint8)

        names = self._names(story, slots)
        entries = [
            entries_of(start, end - start, weight),
            entries_of(gram_slots, np.ones(len(grams), np.int64), np.ones(len(grams))),
            entries_of(
                np.array([slot for _, slot in names], np.int64),
                np.ones(len(names), np.int64),
                np.array([*names.values()]),
            ),
        ]
        return Analysed(
            [*keys, *grams, *(key for key, _ in names)], np.concatenate(entries), length, marked.tobytes()
        )

    def _names(self, story: StoredStory, slots: Longs) -> dict[tuple[str, int], float]:
        """The weight of each key at each slot."""
        ends = np.array([word.end or 0.0 for word in story.words.best])
        found = [("topic", each.topic, 0, each.posterior) for each in story.topics if each.accepted]
        found += [("topic", name, 0, 1.0) for each in story.descriptors for name in (each.label, each.id)]
        found += [("speaker", each.speaker, slots[each.first], 1.0) for each in story.turns if each.speaker]
        for each in (each for each in story.entities if each.accepted):
            slot = 0 if each.start is None else slots[np.searchsorted(ends, each.start, "right")]
            fields = ("entity", f"entity.{each.type.casefold()}")
            found += [
                (field, name, slot, each.confidence) for field in fields for name in (each.text, each.value)
            ]
        weights: dict[tuple[str, int], float] = {}
        if not story.text.isupper():  # Then "WHO" is not only "who".
            for word in (word for word in story.words.best if word.text.isupper()):
                if token := self.normaliser.acronym(word.text):
                    weights[self.key(token), int(slots[word.first])] = word.posterior
        for field, name, slot, weight in found:
            place = self.name_key(field, name), int(slot)
            weights[place] = max(weights.get(place, 0.0), weight)
        return weights

    def _key(self, token: str) -> str:
        return self.normaliser.term(token) or STOPPED + token
