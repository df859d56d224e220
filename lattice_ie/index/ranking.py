"""How well each story answers a query's words.

BM25 on expected counts ranks all the stories. The best are then looked at closely: for words that sound like
the query's, and for how near to each other the words lie. Last, the very best lend the query their terms.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lattice_ie.index.conditions import telling
from lattice_ie.index.finding import CLOSE_SOUND, NOWHERE, Finder, Wanted, united
from lattice_ie.index.hits import How
from lattice_ie.index.postings import SLOT_BITS, Occurrences, exact_sum, running_sums
from lattice_ie.index.reading import Census
from lattice_ie.jit import Bools, Floats, Longs, kernel

_SATURATION, _BY_LENGTH = 1.0, 0.75
_CANDIDATES, _RARE, _LIKENESS = 40, 3.0, 0.6
_COMMON, _FEW = 0.4, 1000  # Entries for each story, and besides.
_SENTENCE, _LEAD = 16, 20  # Slots.
# Beside the 1 of BM25. They were fitted on half of each collection in docs/figures.md.
_WEIGHTS = {"word": 0.75, "unheard": 0.85, "lead": 0.3, "pair": 0.95, "phrase": 0.75, "sentence": 0.65}
_FEEDBACK, _FEEDBACK_STORIES, _FEEDBACK_TERMS, _FEEDBACK_SHARPNESS = 0.12, 5, 15, 4.0


class Clue(NamedTuple):
    word: str
    how: How
    worth: float
    found: Occurrences


def rank(
    finder: Finder, runs: Sequence[list[Wanted]], is_allowed: Bools, source: Finder | None
) -> tuple[Floats, list[Clue]]:
    """Feedback comes from `source`, which may be `finder`."""
    words = list(dict.fromkeys(telling([each for run in runs for each in run])))
    scores, hopes, gains = np.zeros((3, len(is_allowed)))
    clues = {each: _counted(each.token, "word", finder.spelt(each), finder.census, scores) for each in words}
    for wanted, clue in clues.items():
        if finder.hears and clue.worth >= _RARE:
            hopes += _LIKENESS * clue.worth * finder.likeness_by_story(wanted) ** 2 / 2
    scores *= is_allowed
    candidates, heard = np.sort(finder.census.best((scores + hopes) * is_allowed, _CANDIDATES)), list[Clue]()
    is_match = scores > 0
    for name, values in _close_look(finder, runs, clues, candidates, heard):
        scores[candidates] += _WEIGHTS[name] * values
    for clue in heard:
        is_match[clue.found.story[clue.found.weight >= CLOSE_SOUND]] = True
    scores *= is_match
    shares = _feedback(finder, source, words, scores) if source else []
    lent = [
        _counted(key, "feedback", finder.of_key(key), finder.census, gains, share) for key, share in shares
    ]
    # The index's own stories only reorder those that match. A parallel text may also find others.
    gains *= is_allowed if source is not finder else scores > 0
    scores += gains * _FEEDBACK * (scores.max() or 1.0) / max(gains.max(), 1e-9)
    return scores, [*clues.values(), *heard, *lent]


def _counted(
    word: str, how: How, found: Occurrences, census: Census, scores: Floats, share: float = 1.0
) -> Clue:
    """Add the word's BM25 to the scores."""
    stories, counts = np.empty(len(found.place), np.int64), np.empty(len(found.place))
    size = _count_by_story(found.place, found.weight, stories, counts)
    stories, counts = stories[:size], counts[:size]
    worth = share * census.rarity(counts)
    scores[stories] += worth * _saturated(counts, census, stories)
    return Clue(word, how, worth, found)


@kernel
def _count_by_story(place: Longs, weight: Floats, stories: Longs, counts: Floats) -> int:
    size, last, total = 0, -1, 0.0
    for at in range(len(place)):
        story = place[at] >> SLOT_BITS
        size += story != last
        total = weight[at] + total * (story == last)
        stories[size - 1], counts[size - 1], last = story, total, story
    return size


def _saturated(counts: Floats, census: Census, stories: Longs) -> Floats:
    return counts / (
        counts + _SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * census.length[stories] / census.mean_length)
    )


def _close_look(
    finder: Finder, runs: Sequence[list[Wanted]], clues: dict[Wanted, Clue], stories: Longs, heard: list[Clue]
) -> Iterator[tuple[str, Floats]]:
    """Each kind of evidence, for each of these stories. Matches by sound are added to `heard`."""
    if not len(stories):
        return

    def total(found: Occurrences, values: Floats) -> Floats:
        return np.bincount(np.searchsorted(stories, found.story), values, len(stories)).astype(float)

    def score(found: Occurrences) -> Floats:
        return _saturated(total(found, found.weight), finder.census, stories)

    def setting_apart(found: Occurrences) -> Floats:
        """What few of these stories have tells them apart, however common it is elsewhere."""
        counts = total(found, found.weight)
        rarity = np.log((len(stories) + 1) / (exact_sum(counts.clip(max=1.0)) + 0.5))
        return np.asarray(rarity * _saturated(counts, finder.census, stories))

    phones, places = finder.hear(stories) if finder.hears else None, {}
    for wanted, clue in clues.items():
        sounding = finder.heard_in(phones, wanted) if phones else NOWHERE
        places[wanted] = found = united([clue.found.within(stories), sounding])
        heard.append(clue._replace(how="sound", found=sounding))
        yield "word", setting_apart(found)
        yield "unheard", clue.worth * score(sounding) * finder.is_unheard_of(wanted)
        yield "lead", clue.worth * total(found, found.weight * (found.slot < _LEAD)).clip(max=1.0)
    # A recogniser's errors run across the edges of words.
    for one, other in (pair for run in runs for pair in pairwise(run)):
        if phones and (one in clues or other in clues):
            both = finder.heard_in(phones, Wanted(f"{one.token} {other.token}", "", False))
            yield "pair", setting_apart(both)
            if one in clues and other in clues:
                yield "phrase", min(clues[one].worth, clues[other].worth) * score(both)
    starts, best = united(list(places.values())), np.zeros(len(stories))
    covered = sum(
        clues[each].worth * _weight_between(found, starts.place, starts.place + _SENTENCE)
        for each, found in places.items()
    )
    np.maximum.at(best, np.searchsorted(stories, starts.story), covered)
    yield "sentence", best


def _weight_between(found: Occurrences, first: Longs, past: Longs) -> Floats:
    sums = running_sums(found.weight)
    return np.asarray(
        sums[np.searchsorted(found.place, past)] - sums[np.searchsorted(found.place, first)]
    ).clip(0, 1)


def _feedback(finder: Finder, source: Finder, words: list[Wanted], scores: Floats) -> list[tuple[str, float]]:
    """The terms that the best stories have most of, each story counting by its score."""
    if source is not finder:
        scores, _ = rank(source, [words], source.census.is_there, None)
    best, shares = source.census.best(scores, _FEEDBACK_STORIES), defaultdict[str, float](float)
    for number in best.tolist():
        trust = (scores[number] / scores[best[0]]) ** _FEEDBACK_SHARPNESS / (
            source.census.length[number] + 10
        )
        for key, count in source.store.counts(number).items():
            shares[key] += trust * count
    lent = sorted(shares.items(), key=lambda each: -each[1])[:_FEEDBACK_TERMS]
    # What most stories have would change no ranking, and takes longest to read.
    most = _COMMON * finder.census.n_stories + _FEW
    return [(key, share) for key, share in lent if finder.store.n_entries(key) < most]
