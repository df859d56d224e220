"""The names to look for in a recording, as a trie of their pronunciations."""

from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Bools, Floats, Ints
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.text.keys import match_key
from lattice_ie.vocabulary.new_words import find_names, find_words
from lattice_ie.vocabulary.recovery.sounds import Sound, Sounds

POSSESSIVE = "'s"
_MIN_PHONES = 3  # Anything shorter matches everywhere.
_MAX_WORDS = 5
_VARIANTS = 4
_LONG_LIST = 5000
"""A list of more names gets one pronunciation for each, and no possessives."""
_POSSESSIVE_SHARE = 0.08


class Name(NamedTuple):
    words: tuple[str, ...]
    """Match keys."""
    written: tuple[str, ...]
    is_new: bool
    """It has a word that the recogniser lacks, or probably lacks."""
    mentions: int
    """In the metadata, of its least mentioned new word."""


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
    new = {match_key(each.word): each for each in find_words(texts, is_known, language)}
    wholes = [tuple(map(match_key, name)) for name in find_names(texts, language) if len(name) <= _MAX_WORDS]
    phrases = [(word,) for word in new] + [name for name in wholes if not new.keys().isdisjoint(name)]
    return [
        Name(
            words,
            tuple(new[word].written if word in new else word for word in words),
            not all(map(is_known or in_lexicon, words)),
            min(new[word].count for word in words if word in new),
        )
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
    is_long = len(names) > _LONG_LIST
    shares = dict.fromkeys(names, 1.0)
    if language == "en" and not is_long:
        listed = {name.words for name in names}
        owners = (_possessive(name) for name in names if "'" not in name.words[-1])
        shares |= {name: _POSSESSIVE_SHARE for name in owners if name.words not in listed}
    spellings = list(dict.fromkeys(word for name in shares for word in name.written))
    said = dict(zip(spellings, sounds.of_names(spellings, 1 if is_long else _VARIANTS), strict=True))
    entries = (entry for name, share in shares.items() for entry in _ways_to_say(name, share, said))
    return [entry for entry in entries if _is_long_enough(entry)]


def _possessive(name: Name) -> Name:
    words, written = ((*each[:-1], each[-1] + POSSESSIVE) for each in (name.words, name.written))
    return name._replace(words=words, written=written)


def _ways_to_say(name: Name, share: float, said: dict[str, list[tuple[Sound, float]]]) -> list[Entry]:
    ways: list[tuple[float, tuple[Sound, ...]]] = [(share, ())]
    for word in name.written:
        longer = [(p * q, (*before, sound)) for p, before in ways for sound, q in said[word]]
        ways = sorted(longer, reverse=True, key=itemgetter(0))[:_VARIANTS]
    return [Entry(name, sounds, probability) for probability, sounds in ways]


def _is_long_enough(entry: Entry) -> bool:
    return sum(map(len, entry.sounds)) >= _MIN_PHONES + entry.name.words[-1].endswith(POSSESSIVE)
