"""The entities that a recording's metadata holds."""

import functools
import threading
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from lattice_ie.entities.search.reading import Reading
from lattice_ie.entities.search.runs import Runs
from lattice_ie.lattice.batch import Header, offsets_of
from lattice_ie.text.entity_keys import entity_key, surname_of, without_elision, without_possessive
from lattice_ie.text.entity_types import is_numeric, types_for, usual_type
from lattice_ie.text.keys import match_key, split_marked
from lattice_ie.text.renditions import as_spoken
from lattice_ie.text.spoken import is_english
from lattice_ie.vocabulary.metadata import PERSON, Listed, Metadata

_LEAST_PROBABILITY = 0.2
_LONGEST_SENTENCE = 200
_NAME_CLASSES = (None, PERSON, "<first_name>", "<surname>", "<place>", "<name>")


class KnownName(NamedTuple):
    written: str
    types: dict[str, float]
    """The probability of each."""
    is_part: bool = False
    """It is only a short form of a name."""
    is_stated: bool = False
    """A word list gives its type."""


class KnownNames:
    def __init__(self) -> None:
        self.size = 0
        """How many whole names there are."""
        self.by_form: dict[str, KnownName] = {}
        self.by_first_key: dict[int, dict[tuple[int, ...], None]] = defaultdict(dict)
        """The runs of keys that the names may be recognised as."""
        self.words: set[str] = set()
        """Of the forms."""
        self.people: dict[str, dict[str, tuple[str, float]]] = defaultdict(dict)
        """By surname and written name: its form, and the probability that it is a person's."""


class NameFinder:
    """Threads may share one."""

    def __init__(self, metadata: Metadata, reading: Reading, language: str) -> None:
        self._metadata, self._reading, self._language = metadata, reading, language
        self._names_of = functools.lru_cache(256)(self._read)
        self._lock = threading.Lock()

    def names_for(self, header: Header) -> KnownNames:
        with self._lock:
            return self._names_of(self._metadata.keys_for(header))

    def _read(self, keys: tuple[str, ...]) -> KnownNames:
        names, found = KnownNames(), list(self._entities(self._metadata.texts(*keys)))
        spellings: dict[tuple[str, ...], None] = {}
        for name in chain(sorted(found, key=lambda each: not each.is_stated), *map(_parts, found)):
            ((kind, probability),) = name.types.items()
            for spelling in spellings_of(name.written.split(), self._language):
                form, spellings[spelling] = entity_key(" ".join(spelling)), None
                known = names.by_form.setdefault(form, name._replace(types={}))
                if name.is_stated == known.is_stated:
                    known.types[kind] = max(known.types.get(kind, 0.0), probability)
                names.words.update(form.split())
                if usual_type(kind) == "pers" and not name.is_part:
                    names.people[surname_of(form)].setdefault(known.written, (form, probability))
        names.size = len({each.written for each in names.by_form.values() if not each.is_part})
        vocabulary = self._reading.vocabulary
        ids = vocabulary.add([word for spelling in spellings for word in spelling])
        for run in Runs(vocabulary.key_of_word[ids], offsets_of([*map(len, spellings)])).tuples():
            if all(run):
                names.by_first_key[run[0]][run] = None
        return names

    def _entities(self, texts: list[str]) -> Iterator[KnownName]:
        """Each with one type."""
        sentences, types = (
            [(text, *each) for text in texts for each in _sentences(text)],
            self._reading.tagger.types,
        )
        ids = self._reading.vocabulary.add([word for _, words, _ in sentences for word in words])
        breaks = np.array([mark for *_, marks in sentences for mark in marks], bool)
        rows, spans = self._reading.tag(
            Runs(ids, offsets_of([len(words) for _, words, _ in sentences])), breaks
        )
        votes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for row, (start, end, index, probability) in zip(rows.tolist(), spans.tolist(), strict=True):
            text, words, _ = sentences[row]
            if is_numeric(types[index]):
                continue
            if isinstance(text, Listed):
                votes[text][types[index]] += probability * (end - start)
            elif probability >= _LEAST_PROBABILITY:
                is_person = usual_type(types[index]) == "pers"
                for name in _people(words[start:end], text) if is_person else [words[start:end]]:
                    written = without_possessive(without_elision(" ".join(name)))
                    yield KnownName(written, {types[index]: probability})
        for text in texts:
            if isinstance(text, Listed) and text.word_class in _NAME_CLASSES:
                stated = types_for(text.label or "", types)
                if kinds := stated or list(votes[text]):
                    kind = max(kinds, key=votes[text].__getitem__)
                    yield KnownName(" ".join(text.split()), {kind: 1.0}, is_stated=bool(stated))


def _sentences(text: str) -> Iterator[tuple[list[str], list[bool]]]:
    """The words of each, and whether punctuation follows them."""
    words, marked = split_marked(text)
    for first, end in pairwise([0, *(at + 1 for at, is_stop in marked.items() if is_stop), len(words)]):
        for start in range(first, end, _LONGEST_SENTENCE):
            places = range(start, min(start + _LONGEST_SENTENCE, end))
            yield words[start : places.stop], [at in marked for at in places]


def _people(words: list[str], text: str) -> list[list[str]]:
    """The tagger may take "Innes, Liddy" for one person. "King, Jr." is one."""
    people = [words[:1]]
    for before, word in pairwise(words):
        is_suffix = surname_of(entity_key(f"{before} {word}")) == surname_of(entity_key(before))
        if f"{before}, {word}" in text and not is_suffix:
            people.append([])
        people[-1].append(word)
    return people


def _parts(name: KnownName) -> list[KnownName]:
    """People go by their first or last name, and "Acme Tools Inc" by its first words."""
    words, kind = name.written.split(), usual_type(next(iter(name.types)))
    surname = [
        word for word in words[1:] if surname_of(entity_key(word)) == surname_of(entity_key(name.written))
    ]
    parts = {"pers": [surname or words[-1:], words[:1]], "org": [words[:-1], words[:1]]}.get(kind, [])
    return [KnownName(" ".join(part), name.types, is_part=True) for part in parts if words[1:]]


def spellings_of(words: list[str], language: str) -> list[tuple[str, ...]]:
    """A name as it is written, as it is spoken and with its acronyms as letters; then each as a
    possessive."""
    spoken = as_spoken(words, language)
    letters = [
        part
        for word in spoken
        for part in (word.text if words[word.token].isupper() and len(word.text) < 6 else [word.text])
    ]
    forms = [tuple(filter(None, map(match_key, words))), tuple(word.text for word in spoken), tuple(letters)]
    forms = [form for form in dict.fromkeys(forms) if form]
    return forms + [(*form[:-1], f"{form[-1]}'s") for form in forms if is_english(language)]
