"""Which stories satisfy a query, and which of its words rank them."""

from collections.abc import Iterator

import numpy as np

from lattice_ie.index.finding import Finder, Wanted
from lattice_ie.index.postings import Occurrences
from lattice_ie.index.query import Clause, Dates, Filter, Group, Not, Phrase, Text
from lattice_ie.jit import Bools

# A doubtful word or a like sound is enough to find a story, but not to rule it out.
_PRESENT, _SURE = 0.1, 0.5


def ranking_runs(clause: Clause, finder: Finder) -> Iterator[list[Wanted]]:
    if isinstance(clause, Text | Phrase):
        yield finder.wanted(clause.text)
    for each in clause.clauses if isinstance(clause, Group) else ():
        yield from ranking_runs(each, finder)


def filtered_places(clause: Clause, finder: Finder) -> Iterator[tuple[str, Occurrences]]:
    """Where the entities and speakers that it asks for are."""
    if isinstance(clause, Filter) and clause.field.startswith(("entity", "speaker")):
        yield clause.value, finder.of_key(finder.store.analyser.name_key(*clause))
    for each in clause.clauses if isinstance(clause, Group) else ():
        yield from filtered_places(each, finder)


def needs_words(clause: Clause) -> bool:
    """Whether a story must also have some of its text, which `satisfying` leaves to the ranking."""
    parts = clause.clauses if isinstance(clause, Group) and clause.operator == "WITH" else (clause,)
    return any(isinstance(each, Text) for each in parts) and not any(
        isinstance(each, Phrase | Group) for each in parts
    )


def satisfying(clause: Clause, finder: Finder) -> Bools:
    parts = clause.clauses if isinstance(clause, Group) and clause.operator == "WITH" else (clause,)
    masks = [_holds(each, finder, _PRESENT) for each in parts if not isinstance(each, Text)]
    return np.asarray(np.logical_and.reduce([finder.census.is_there, *masks]))


def telling(words: list[Wanted]) -> list[Wanted]:
    """Stop words count only where there are no others."""
    return [each for each in words if not each.is_stop_word] or words


def _holds(clause: Clause, finder: Finder, least: float) -> Bools:
    census = finder.census
    if isinstance(clause, Not):
        return ~_holds(clause.clause, finder, _SURE if least < _SURE else _PRESENT)
    if isinstance(clause, Group):
        parts = [each for each in clause.clauses if not isinstance(each, Text)]
        is_loose = clause.operator == "WITH" and not needs_words(clause)
        masks = [_holds(each, finder, least) for each in (parts if is_loose else clause.clauses)]
        return np.asarray((np.logical_or if clause.operator == "OR" else np.logical_and).reduce(masks))
    if isinstance(clause, Dates):
        return (clause.first <= census.day) & (census.day <= clause.last)
    if isinstance(clause, Filter):
        mask = np.zeros(len(census.day), bool)
        is_recording = clause.field == "recording"
        mask[
            finder.store.numbers(clause.value)
            if is_recording
            else finder.of_key(finder.store.analyser.name_key(*clause)).story
        ] = True
        return mask
    words, by_sound = finder.wanted(clause.text), least < _SURE
    if isinstance(clause, Phrase) or len(clause.text.split()) == 1:  # "covid-19" is one word to its writer.
        return finder.by_story(finder.phrase(words, by_sound=by_sound)) >= least
    masks = [finder.by_story(finder.anywhere(each, by_sound=by_sound)) >= least for each in telling(words)]
    return np.asarray(np.logical_or.reduce([np.zeros(len(census.day), bool), *masks]))
