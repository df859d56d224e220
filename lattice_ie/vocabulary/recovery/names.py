"""The names to look for in a recording, as a trie of their pronunciations."""

import heapq
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Bools, Floats, Ints
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.text.keys import match_key
from lattice_ie.vocabulary.new_words import find_names, find_words
from lattice_ie.vocabulary.recovery.sounds import Sound, Sounds

_MIN_PHONES = 3  # Anything shorter matches everywhere.
_MAX_WORDS = 5
_VARIANTS = 4
_LONG_LIST = 5000
"""A list of more words gets one pronunciation for each, and no possessives."""
_POSSESSIVE_SHARE = 0.08
_POSSESSIVE = "'s"


class Name(NamedTuple):
    words: tuple[str, ...]
    """Match keys."""
    written: tuple[str, ...]
    is_new: bool
    """It has a word that the recogniser lacks, or probably lacks."""


class Entry(NamedTuple):
    """One way to say a name."""

    name: Name
    sounds: tuple[Sound, ...]
    """By word."""
    probability: float
    """Given the name."""


class Trie(NamedTuple):
    """Nodes are numbered breadth first from the root, 0, so the children of each lie together."""

    first_child: Ints
    phone: Ints
    prior: Floats
    """The log of the share of the list that lies under the node."""
    is_end: Bools


def listed_names(
    texts: list[str], is_known: Callable[[str], bool] | None, in_lexicon: Callable[[str], bool], language: str
) -> list[Name]:
    """The new words of the texts, and the whole names that hold one."""
    written = {match_key(each.word): each.written for each in find_words(texts, is_known, language)}
    wholes = [tuple(map(match_key, name)) for name in find_names(texts, language) if len(name) <= _MAX_WORDS]
    phrases = [(word,) for word in written] + [name for name in wholes if not written.keys().isdisjoint(name)]
    knows = is_known or in_lexicon
    return [
        Name(words, tuple(written.get(word, word) for word in words), not all(map(knows, words)))
        for words in dict.fromkeys(phrases)
        if all(words)
    ]


class NameList:
    def __init__(self, names: list[Name], sounds: Sounds, language: str) -> None:
        self.size = len(names)
        self.words = frozenset(word for name in names for word in name.words)
        entries = _entries(names, sounds, language)
        spoken = [sum(entry.sounds, ()) for entry in entries]
        mass: dict[Sound, float] = {(): 0.0}
        for sound, entry in zip(spoken, entries, strict=True):
            for length in range(1, len(sound) + 1):
                mass[sound[:length]] = mass.get(sound[:length], 0.0) + entry.probability / self.size
        mass[()] = 1.0
        prefixes = sorted(sorted(mass), key=len)
        node = {prefix: number for number, prefix in enumerate(prefixes)}
        self.entries: dict[int, list[Entry]] = {}
        """By the node where they end."""
        for sound, entry in zip(spoken, entries, strict=True):
            self.entries.setdefault(node[sound], []).append(entry)
        parents = np.array([node[prefix[:-1]] for prefix in prefixes[1:]], np.int32)
        is_end = np.zeros(len(node), bool)
        is_end[list(self.entries)] = True
        self.trie = Trie(
            offsets_of(np.bincount(parents, minlength=len(node))) + np.int32(1),
            np.array([0, *(prefix[-1] for prefix in prefixes[1:])], np.int32),
            np.log([mass[prefix] for prefix in prefixes]),
            is_end,
        )


def _entries(names: list[Name], sounds: Sounds, language: str) -> list[Entry]:
    words = list(dict.fromkeys(word for name in names for word in name.words))
    is_long = len(words) > _LONG_LIST
    said = dict(zip(words, sounds.of_names(words, 1 if is_long else _VARIANTS), strict=True))
    entries = [entry for name in names for entry in _ways_to_say(name, said)]
    entries = [entry for entry in entries if sum(map(len, entry.sounds)) >= _MIN_PHONES]
    if is_long or language != "en":
        return entries
    listed, endings = {name.words for name in names}, _Endings(sounds)
    owners = (endings.possessive(entry) for entry in entries if "'" not in entry.name.words[-1])
    return entries + [entry for entry in owners if entry and entry.name.words not in listed]


def _ways_to_say(name: Name, said: dict[str, list[tuple[Sound, float]]]) -> list[Entry]:
    ways: list[tuple[float, tuple[Sound, ...]]] = [(1.0, ())]
    for word in name.words:
        longer = [(p * q, (*before, sound)) for p, before in ways for sound, q in said[word]]
        ways = heapq.nlargest(_VARIANTS, longer, key=lambda way: way[0])
    return [Entry(name, sounds, probability) for probability, sounds in ways]


class _Endings:
    """How the English possessive sounds, taken from examples so that it holds in any phone set."""

    def __init__(self, sounds: Sounds) -> None:
        hissing = sounds.of_heard(["bus", "buzz", "wish", "church", "judge"])
        voiceless = sounds.of_heard(["cap", "cat", "back", "chief", "month"])
        judges, cats, dogs = sounds.of_heard(["judges", "cats", "dogs"])
        self._after = {sound[-1:]: judges[-2:] for sound in hissing}
        self._after |= {sound[-1:]: cats[-1:] for sound in voiceless}
        self._otherwise = dogs[-1:]

    def possessive(self, entry: Entry) -> Entry | None:
        name, last = entry.name, entry.sounds[-1]
        if not (ending := self._after.get(last[-1:], self._otherwise)):
            return None
        words, written = ((*each[:-1], each[-1] + _POSSESSIVE) for each in (name.words, name.written))
        sounds = (*entry.sounds[:-1], last + ending)
        return Entry(Name(words, written, name.is_new), sounds, entry.probability * _POSSESSIVE_SHARE)
