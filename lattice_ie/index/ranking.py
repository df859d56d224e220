"""How well each story answers a query's words.

BM25 on expected counts ranks all the stories. The best are then looked at closely: for words that sound like
the query's, and for how near to each other the words lie. Last, the very best lend the query their terms.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lattice_ie.index.conditions import telling
from lattice_ie.index.finding import NOWHERE, Finder, Wanted, best_rows, united
from lattice_ie.index.hits import How
from lattice_ie.index.postings import Occurrences
from lattice_ie.index.reading import Census
from lattice_ie.jit import Bools, Floats, Longs

_SATURATION, _BY_LENGTH = 1.0, 0.75
_CANDIDATES, _RARE, _LIKENESS = 40, 3.0, 0.6
_FAINTEST_SOUND = 0.3  # That finds a story by itself.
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
    clues = {each: Clue(each.token, "word", *_with_worth(finder, finder.spelt(each))) for each in words}
    scores, hopes = np.zeros((2, len(is_allowed)))
    for wanted, clue in clues.items():
        _add(scores, finder.census, clue)
        if finder.hears and clue.worth >= _RARE:
            hopes += _LIKENESS * clue.worth * finder.likeness_by_story(wanted) ** 2 / 2
    scores *= is_allowed
    candidates, heard = np.sort(best_rows((scores + hopes) * is_allowed, _CANDIDATES)), list[Clue]()
    is_match = scores > 0
    for name, values in _close_look(finder, runs, clues, candidates, heard):
        scores[candidates] += _WEIGHTS[name] * values
    for clue in heard:
        is_match[clue.found.story[clue.found.weight >= _FAINTEST_SOUND]] = True
    scores *= is_match
    lent = list(_feedback(finder, source, words, scores)) if source else []
    gains = np.zeros(len(scores))
    for clue in lent:
        _add(gains, finder.census, clue)
    # The index's own stories only reorder those that match. A parallel text may also find others.
    gains *= is_allowed if source is not finder else scores > 0
    scores += gains * _FEEDBACK * (scores.max() or 1.0) / max(gains.max(), 1e-9)
    return scores, [*clues.values(), *heard, *lent]


def _with_worth(finder: Finder, found: Occurrences) -> tuple[float, Occurrences]:
    n_stories = np.minimum(_counts(found)[1], 1.0).sum()
    return float(np.log((finder.census.n_stories + 1) / (n_stories + 0.5))), found


def _counts(found: Occurrences) -> tuple[Longs, Floats]:
    """The stories that it is in, and its expected count in each."""
    story = found.story
    firsts = np.flatnonzero(np.append(len(story) > 0, story[1:] != story[:-1]))
    return story[firsts], np.add.reduceat(found.weight, firsts) if len(firsts) else np.empty(0)


def _saturated(counts: Floats, census: Census, stories: Longs) -> Floats:
    return counts / (
        counts + _SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * census.length[stories] / census.mean_length)
    )


def _add(scores: Floats, census: Census, clue: Clue) -> None:
    stories, counts = _counts(clue.found)
    scores[stories] += clue.worth * _saturated(counts, census, stories)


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
        rarity = np.log((len(stories) + 1) / (counts.clip(max=1.0).sum() + 0.5))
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
    sums = np.append(0.0, np.cumsum(found.weight))
    return np.asarray(
        sums[np.searchsorted(found.place, past)] - sums[np.searchsorted(found.place, first)]
    ).clip(0, 1)


def _feedback(finder: Finder, source: Finder, words: list[Wanted], scores: Floats) -> Iterator[Clue]:
    """The terms that the best stories have most of, each story counting by its score."""
    if source is not finder:
        scores, _ = rank(source, [words], source.census.is_there, None)
    best, shares = best_rows(scores, _FEEDBACK_STORIES), Counter[str]()
    for number in best.tolist():
        trust = (scores[number] / scores[best[0]]) ** _FEEDBACK_SHARPNESS / (
            source.census.length[number] + 10
        )
        for key, count in source.store.counts(number).items():
            shares[key] += trust * count  # type: ignore[assignment]
    for key, share in shares.most_common(_FEEDBACK_TERMS):
        worth, found = _with_worth(finder, finder.of_key(key))
        yield Clue(key, "feedback", worth * share, found)
