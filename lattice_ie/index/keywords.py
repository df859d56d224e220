"""Keyword search: every occurrence of exact words, with a decision that suits the term-weighted value."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.keyword_lists import Keywords, read_keywords
from lattice_ie.formats.kwslist import Detection, FoundKeyword
from lattice_ie.index.analysis import token_slots
from lattice_ie.index.finding import Finder, Wanted
from lattice_ie.index.postings import Occurrences
from lattice_ie.index.searching import Index
from lattice_ie.scoring.keywords import BETA, LONGEST_PAUSE
from lattice_ie.text.keys import match_key, split_words

_REMEMBERED_STORIES, _STORIES_TO_HEAR, _FEWEST_PHONES = 500, 300, 3
_TOUCHING, _FAINTEST, _SHORTEST_ARCHIVE = 0.05, 1e-4, 3600.0
# These were chosen on the entity development set.
_FOUND = 0.02  # The expected count under which a keyword is sought by its sound.
_LOWEST_YES = 0.1
_SOUND_MIDDLE, _SOUND_SHARE, _SOUND_SLOPE, _SOUND_REACH = 9.0, 0.35, 1.5, 8.0


class _Stretch(NamedTuple):
    """Of a story, where some words may have been said."""

    first: int
    past: int
    """These two are slots."""
    start: float | None
    end: float | None
    posterior: float
    by_sound: bool = False


def find_keywords(
    index: PathLike | Index, keywords: Keywords, *, sounds: bool = True, threshold: float | None = None
) -> Iterator[FoundKeyword]:
    """Every occurrence of each keyword. `keywords` is a file, a dict of ids and words, or a list of words.

    `threshold` is the lowest posterior of a yes. By default each keyword has one that suits ATWV.
    """
    if threshold is not None and not 0 < threshold < 1:
        raise LatticeIEError(f"--threshold must lie between 0 and 1, but is {threshold:g}.")
    texts = read_keywords(keywords)
    if not isinstance(index, Index):
        with Index(index) as opened:
            yield from find_keywords(opened, texts, sounds=sounds, threshold=threshold)
        return
    spotter = _Spotter(index, sounds, threshold)
    for name, text in texts.items():
        with index.snapshot():
            found = spotter.find(name, text)
        yield found


class _Spotter:
    def __init__(self, index: Index, hears: bool, threshold: float | None) -> None:
        self._index, self._analyser, self._hears, self._threshold = index, index.analyser, hears, threshold
        # In a few minutes of speech, one false alarm would cost so much that nothing was a yes.
        self._seconds = max(index.info().hours * 3600, _SHORTEST_ARCHIVE)
        self._tokens_in = lru_cache(_REMEMBERED_STORIES)(self._timed_tokens)

    def find(self, name: str, text: str) -> FoundKeyword:
        began, finder = time.perf_counter(), Finder(self._index, hears=False)
        wanted = finder.wanted(text)
        stories = [np.unique(finder.spelt(each).story) for each in wanted]
        exact = [token for word in split_words(text) for token in self._exact_tokens(word)]
        forms = [self._forms(finder, *each) for each in zip(exact, wanted, strict=True)]
        found = defaultdict[int, list[_Stretch]](list)
        for number in reduce(np.intersect1d, stories).tolist() if wanted else ():
            found[number] = self._spelt(number, forms)
        if self._hears and wanted and sum(each.posterior for own in found.values() for each in own) < _FOUND:
            for number, stretch in self._sounding(finder, wanted):
                found[number].append(stretch)
        merged = [(number, each) for number, own in sorted(found.items()) for each in _merged(own)]
        threshold = self._threshold or self._best_threshold(math.fsum(each.posterior for _, each in merged))
        detections = [self._detection(*each, threshold) for each in merged]
        detections.sort(key=lambda each: (-each.score, each.recording, each.start or 0.0))
        unknown = sum(not len(each) for each in stories)
        return FoundKeyword(name, text, detections, unknown, round(time.perf_counter() - began, 4))

    def _exact_tokens(self, word: str) -> list[str]:
        """The index takes `john's` for `john`."""
        tokens = self._analyser.tokens(word)
        return [*tokens[:-1], tokens[-1] + "'s"] if tokens and match_key(word).endswith("'s") else tokens

    def _forms(self, finder: Finder, exact: str, wanted: Wanted) -> set[tuple[str, ...]]:
        """The runs of tokens that it may be written as."""
        runs = {(wanted.token,), *finder.runs_for(wanted)}
        return {(*run[:-1], run[-1] + exact.removeprefix(wanted.token)) for run in runs}

    def _timed_tokens(self, number: int) -> dict[str, list[_Stretch]]:
        words = self._index.layout(number).story.words
        slots, found = self._analyser.slots(words).tolist(), defaultdict(list)
        for word in (*words.best, *words.rivals):
            tokens, first, past = self._exact_tokens(word.text), slots[word.first], slots[word.past]
            for at, token in enumerate(tokens):
                shares = at / len(tokens), (at + 1) / len(tokens)
                left, right = token_slots(first, past, at, len(tokens))
                start, end = (
                    None
                    if word.start is None or word.end is None
                    else word.start + (word.end - word.start) * s
                    for s in shares
                )
                found[token].append(_Stretch(left, right, start, end, word.posterior))
        return dict(found)

    def _spelt(self, number: int, forms: list[set[tuple[str, ...]]]) -> list[_Stretch]:
        tokens = self._tokens_in(number)
        words = [
            [each for run in sorted(runs) for each in reduce(_joined, (tokens.get(one, []) for one in run))]
            for runs in forms
        ]
        # A phrase's words are likely or unlikely together, so their product would be too low.
        power = 1 / len(words)
        return [each._replace(posterior=each.posterior**power) for each in reduce(_joined, words)]

    def _sounding(self, finder: Finder, wanted: list[Wanted]) -> Iterator[tuple[int, _Stretch]]:
        """The keyword is heard whole, since a longer sound is less often there by chance."""
        phonetics = self._analyser.phonetics
        sound = b"".join(phonetics.phones(each.token for each in wanted))
        if len(sound) < _FEWEST_PHONES or not finder.census.n_stories:
            return
        likeness = np.where(finder.census.is_there, 0.5, 0.0)  # A small index is heard whole.
        for gram in phonetics.grams(sound):
            likeness[finder.of_key(gram).story] += 1
        heard = finder.hear(finder.census.best(likeness, _STORIES_TO_HEAR))
        middle = _SOUND_MIDDLE + _SOUND_SHARE * phonetics.perfect_score(sound)
        place, span, score = heard.matches(sound, middle - _SOUND_REACH * _SOUND_SLOPE)
        found = Occurrences(place, span, 1 / (1 + np.exp((middle - score) / _SOUND_SLOPE)))
        columns = (each.tolist() for each in (found.story, found.slot, found.span, found.weight))
        for number, slot, size, weight in zip(*columns, strict=True):
            yield number, _Stretch(slot, slot + size, None, None, weight, by_sound=True)

    def _best_threshold(self, expected_count: float) -> float:
        """Where what a hit gains equals what a false alarm costs.

        That alone would give a keyword that was never said a yes at its likeliest place, so there is a floor.
        """
        count = max(expected_count, _FAINTEST)
        return min(max(BETA * count / (self._seconds + (BETA - 1) * count), _LOWEST_YES), 0.9)

    def _detection(self, number: int, stretch: _Stretch, threshold: float) -> Detection:
        layout = self._index.layout(number)
        first, last = layout.word_at(stretch.first), layout.word_at(max(stretch.past - 1, stretch.first))
        start, end = (
            (layout.times[first][0], layout.times[last][1])
            if stretch.start is None or stretch.end is None
            else (round(stretch.start, 3), round(stretch.end, 3))
        )
        score = round(stretch.posterior ** math.log(0.5, threshold), 6)
        heard, story = " ".join(layout.texts[first : last + 1]), layout.story
        evidence = round(stretch.posterior, 4), stretch.by_sound, heard, story.story
        return Detection(story.recording, start, end, score, score >= 0.5, *evidence)


def _joined(left: list[_Stretch], right: list[_Stretch]) -> list[_Stretch]:
    """Each of `left` with each of `right` that follows it."""
    at_slot = defaultdict[int, list[_Stretch]](list)
    for each in right:
        at_slot[each.first].append(each)
    return [
        _Stretch(before.first, after.past, before.start, after.end, before.posterior * after.posterior)
        for before in left
        for slot in range(before.past - 1, before.past + 2)
        for after in at_slot.get(slot, ())
        if _follows(before, after)
    ]


def _follows(before: _Stretch, after: _Stretch) -> bool:
    if before.start is None or before.end is None or after.start is None:
        return after.first == before.past and after != before
    pause = after.start - before.end
    is_next = after.first == before.past and pause <= LONGEST_PAUSE
    return after.start > before.start and (is_next or abs(pause) <= _TOUCHING)


def _merged(stretches: list[_Stretch]) -> list[_Stretch]:
    """Those in one place are one, with the times of the likeliest."""
    kept, owner = list[_Stretch](), dict[int, int]()
    for each in sorted(stretches, key=lambda each: (each.by_sound, -each.posterior)):
        # Even numbers are the gaps between slots, where a rival may stand.
        places = range(2 * each.first + 1, 2 * each.past) or [2 * each.first]
        at = next((owner[place] for place in places if place in owner), None)
        if at is None:
            owner |= dict.fromkeys(places, len(kept))
            kept.append(each._replace(posterior=min(each.posterior, 1.0)))
        else:
            kept[at] = kept[at]._replace(posterior=1 - (1 - kept[at].posterior) * max(1 - each.posterior, 0))
    return [each for each in kept if each.posterior >= _FAINTEST]
