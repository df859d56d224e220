"""How well each story answers a query's words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lattice_ie.index.conditions import telling
from lattice_ie.index.finding import Finder, Wanted
from lattice_ie.index.hits import How
from lattice_ie.index.postings import Occurrences
from lattice_ie.jit import Bools, Floats


class Clue(NamedTuple):
    word: str
    how: How
    worth: float
    found: Occurrences


def rank(
    finder: Finder, runs: Sequence[list[Wanted]], is_allowed: Bools, feedback: "Finder | None"
) -> tuple[Floats, list[Clue]]:
    census, scores, clues = finder.census, np.zeros(len(finder.census.length)), []
    for each in telling([each for run in runs for each in run]):
        found = finder.anywhere(each)
        counts = finder.by_story(found)
        worth = float(np.log((census.n_stories + 1) / (counts.clip(max=1).sum() + 0.5)))
        scores += worth * counts / (counts + 0.3 + 0.9 * census.length / census.mean_length)
        clues.append(Clue(each.token, "word", worth, found))
    return scores * is_allowed, clues
