"""Where a query's words and phrases occur, as they are spelt and as they sound."""

from collections.abc import Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from lattice_ie.index import postings
from lattice_ie.index.analysis import STOPPED
from lattice_ie.index.postings import Occurrences
from lattice_ie.index.query import OPERATORS
from lattice_ie.index.reading import Store
from lattice_ie.index.sound_search import Heard
from lattice_ie.jit import Floats, Longs
from lattice_ie.text.keys import split_words

NOWHERE = postings.occurrences_of(np.empty(0, np.int64))
CLOSE_SOUND = 0.7
"""A match by sound must weigh this much to find a story by itself."""
_LONGEST_ACRONYM, _FEWEST_PHONES, _STORIES_TO_HEAR = 5, 4, 100
_SOUND_MIDDLE, _SOUND_SHARE, _SOUND_SLOPE = 4.5, 0.35, 1.3


class Wanted(NamedTuple):
    """A token of a query."""

    token: str
    key: str
    may_be_spelt: bool

    @property
    def is_stop_word(self) -> bool:
        return self.key.startswith(STOPPED)


def united(runs: Sequence[Occurrences]) -> Occurrences:
    if len(runs := [each for each in runs if len(each.place)]) < 2:
        return runs[0] if runs else NOWHERE
    whole = Occurrences(*map(np.concatenate, zip(*runs, strict=True)))
    return whole.only(np.argsort(whole.place, kind="stable"))


def followed_by(left: Occurrences, right: Occurrences) -> Occurrences:
    """Each of `left` at whose end one of `right` begins. A lattice's word is placed to the nearest slot."""
    first, past = (np.searchsorted(right.place, left.place + left.span, side) for side in ("left", "right"))
    left, first, past = left.only(first < past), first[first < past], past[first < past]
    total = postings.running_sums(right.weight) if len(first) else np.zeros(1)
    return Occurrences(
        left.place, left.span + right.span[first], left.weight * (total[past] - total[first]).clip(0, 1)
    )


class Finder:
    """For one snapshot of an index, and one query or a few."""

    def __init__(self, store: Store, *, hears: bool = True) -> None:
        self.store, self.census, self.hears, self._analyser = store, store.census(), hears, store.analyser
        self.of_key, self.spelt, self.sounding = (
            cache(store.occurrences),
            cache(self._spelt),
            cache(self._sounding),
        )

    def wanted(self, text: str) -> list[Wanted]:
        analyser, words, found = self._analyser, split_words(text), []
        for word in words:
            is_acronym = word.isupper() and not (text.isupper() and len(words) > 2)
            stands_out = is_acronym and word not in OPERATORS and (len(words) == 1 or not text.isupper())
            if stands_out and (token := analyser.normaliser.acronym(word)):
                found.append(Wanted(word.lower(), analyser.key(token), True))
                continue
            for token in analyser.tokens(word):
                may_be_spelt = is_acronym or not analyser.phonetics.is_in_lexicon(token)
                found.append(Wanted(token, analyser.key(token), may_be_spelt))
        return found

    def by_story(self, found: Occurrences) -> Floats:
        """Expected counts."""
        return np.bincount(found.story, found.weight, len(self.census.length)).astype(float, copy=False)

    def anywhere(self, wanted: Wanted, *, by_sound: bool = True) -> Occurrences:
        """As spelt; and by its sound if a recogniser is unlikely to have it."""
        if by_sound and self.is_unheard_of(wanted):
            return united([self.spelt(wanted), self.sounding(wanted)])
        return self.spelt(wanted)

    def phrase(self, words: Sequence[Wanted], *, by_sound: bool = True) -> Occurrences:
        places = (self.anywhere(each, by_sound=by_sound) for each in words)
        return reduce(followed_by, places) if words else NOWHERE

    def is_unheard_of(self, wanted: Wanted) -> bool:
        return self.hears and not wanted.is_stop_word and postings.exact_sum(self.spelt(wanted).weight) < 0.5

    def likeness_by_story(self, wanted: Wanted) -> Floats:
        """From 0 to 1: how many of the word's runs of phones a story has."""
        grams = self._analyser.phonetics.grams(self._sound(wanted))
        total = np.zeros(len(self.census.length))
        for gram in grams:
            total[postings.story_of(self.store.entries(gram))] += 1 / len(grams)
        return total

    def heard_in(self, heard: Heard, wanted: Wanted) -> Occurrences:
        """Where other words sound like it, each with a rough probability that it was said."""
        if len(sound := self._sound(wanted)) < _FEWEST_PHONES:
            return NOWHERE
        middle = _SOUND_MIDDLE + _SOUND_SHARE * self._analyser.phonetics.perfect_score(sound)
        place, span, score = heard.matches(sound, middle - 3 * _SOUND_SLOPE)
        if not len(place):
            return NOWHERE
        found = Occurrences(place, span, 1 / (1 + np.exp((middle - score) / _SOUND_SLOPE)))
        spelt = self.spelt(wanted)
        if len(sure := spelt.place[spelt.weight > 0.5]):
            found = found.only(sure.searchsorted(place) == sure.searchsorted(place + span))
        return found.only(np.argsort(found.place, kind="stable"))

    def hear(self, numbers: Longs) -> Heard:
        return Heard(
            numbers.tolist(), self.store.phones(numbers.tolist()), self._analyser.phonetics.confusion
        )

    def _sound(self, wanted: Wanted) -> bytes:
        return b"".join(self._analyser.phonetics.phones(wanted.token.split()))

    def _sounding(self, wanted: Wanted) -> Occurrences:
        stories = self.census.best(self.likeness_by_story(wanted), _STORIES_TO_HEAR)
        found = self.heard_in(self.hear(stories), wanted) if len(stories) else NOWHERE
        return found.only(found.weight >= CLOSE_SOUND)

    def runs_for(self, wanted: Wanted) -> list[tuple[str, ...]]:
        """`ibm` is also `i b m`, and `percent` is also `per cent`."""
        runs = set(() if wanted.is_stop_word else self._analyser.runs_of.get(wanted.token, ()))
        if wanted.may_be_spelt and 1 < len(wanted.token) <= _LONGEST_ACRONYM:
            runs.add(tuple(wanted.token))
        return sorted(runs)

    def _spelt(self, wanted: Wanted) -> Occurrences:
        return united([self.of_key(wanted.key), *map(self._run, self.runs_for(wanted))])

    def _run(self, tokens: tuple[str, ...]) -> Occurrences:
        found = self.of_key(self._analyser.key(tokens[0]))
        for token in tokens[1:]:
            found = followed_by(found, self.of_key(self._analyser.key(token))) if len(found.place) else found
        return found
