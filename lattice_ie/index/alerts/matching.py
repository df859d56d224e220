"""Where a profile's keywords, entities and query are met. Only what was probably said counts."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.alerts.profiles import Profile
from lattice_ie.index.alerts.state import Reason
from lattice_ie.index.conditions import filtered_places, satisfying
from lattice_ie.index.finding import Finder, Wanted
from lattice_ie.index.hits import Layout, Mark, hits_in
from lattice_ie.index.parsing import parse
from lattice_ie.index.postings import Occurrences
from lattice_ie.index.query import Clause, Filter, Group, Not, Phrase, Text
from lattice_ie.index.searching import Index
from lattice_ie.jit import Bools

_Kind = Literal["keyword", "entity", "query"]
_MARGIN_SECONDS = 5.0


class Match(NamedTuple):
    number: int
    """Of its story."""
    recording: str
    story: str
    date: str | None
    start: float | None
    end: float | None
    strength: float
    """From 0 to 1."""
    snippet: str
    reason: Reason


class _SureFinder(Finder):
    def __init__(self, index: Index, least: float) -> None:
        super().__init__(index, hears=False)
        self._least = least

    def phrase(self, words: Sequence[Wanted], *, by_sound: bool = True) -> Occurrences:
        found = super().phrase(words, by_sound=by_sound)
        # Rival forms of one stem share the probability of a place.
        _, first, which = np.unique(found.place, return_index=True, return_inverse=True)
        found = found.only(first)._replace(weight=np.bincount(which, found.weight, len(first)).clip(max=1))
        return found.only(found.weight >= self._least)


class Search:
    """One profile on one snapshot of an index."""

    def __init__(self, index: Index, profile: Profile) -> None:
        self._index, self._finder = index, _SureFinder(index, profile.min_posterior)
        self._wishes: list[tuple[_Kind, Clause]] = [
            ("keyword", self._phrase(each)) for each in profile.keywords
        ]
        self._wishes += [("entity", _entity(each)) for each in profile.entities]
        if profile.query:
            self._wishes.append(("query", query := self._strict(parse(profile.query))))
            if _holds_of_anything(query):
                raise LatticeIEError("the query would match nearly every story. Put exclusions in `require`.")
        self.is_allowed: Bools = self._finder.census.is_there
        if profile.require:
            self.is_allowed = satisfying(self._strict(parse(profile.require)), self._finder)

    def matches(self, after: int) -> Iterator[Match]:
        """In the stories whose numbers are over `after`."""
        for kind, clause in self._wishes:
            numbers = np.flatnonzero(satisfying(clause, self._finder) & self.is_allowed)
            places = list(self._places(clause))
            for number in numbers[numbers > after].tolist():
                layout = self._index.layout(number)
                marks = [
                    Mark(int(slot), int(span), float(weight), text, "word", 1.0)
                    for text, found in places
                    for own in [found.only(found.story == number)]
                    for slot, span, weight in zip(own.slot, own.span, own.weight, strict=True)
                ]
                yield from (_mention(number, layout, kind, mark) for mark in marks)
                if not marks:  # As for a topic.
                    yield whole_story(number, layout, kind, "the query", 1.0, 1.0)

    def _places(self, clause: Clause) -> Iterator[tuple[str, Occurrences]]:
        if isinstance(clause, Phrase):
            yield clause.text, self._finder.phrase(self._finder.wanted(clause.text))
        elif isinstance(clause, Group):
            yield from (place for each in clause.clauses for place in self._places(each))
        else:
            yield from filtered_places(clause, self._finder)

    def _phrase(self, text: str) -> Phrase:
        if not self._finder.wanted(text):
            raise LatticeIEError(f"{text!r} has no word to look for.")
        return Phrase(text)

    def _strict(self, clause: Clause) -> Clause:
        """No ranking sorts the hits, so all that stands side by side must hold."""
        if isinstance(clause, Text):
            words = [self._phrase(each) for each in clause.text.split() or [""]]
            telling = [
                each
                for each in words
                if not all(word.is_stop_word for word in self._finder.wanted(each.text))
            ]
            return Group("AND", tuple(telling or words))
        if isinstance(clause, Group):
            return Group("OR" if clause.operator == "OR" else "AND", tuple(map(self._strict, clause.clauses)))
        return Not(self._strict(clause.clause)) if isinstance(clause, Not) else clause


def whole_story(
    number: int, layout: Layout, kind: _Kind | Literal["tracker"], text: str, score: float, strength: float
) -> Match:
    story = layout.story
    reason = Reason(kind, text, "", story.start, round(score, 3))
    place = story.recording, story.story, layout.date, story.start, story.end
    return Match(number, *place, strength, _snippet(layout, []), reason)


def _mention(number: int, layout: Layout, kind: _Kind, mark: Mark) -> Match:
    story, evidence = layout.story, layout.evidence(mark)
    start, end = story.start, story.end
    if not story.is_known and evidence.start is not None and evidence.end is not None:
        start = round(max(evidence.start - _MARGIN_SECONDS, start or 0.0), 3)
        end = round(min(evidence.end + _MARGIN_SECONDS, end or evidence.end), 3)
    reason = Reason(kind, mark.word, evidence.heard, evidence.start, evidence.posterior)
    place = story.recording, story.story, layout.date, start, end
    return Match(number, *place, evidence.posterior, _snippet(layout, [mark]), reason)


def _snippet(layout: Layout, marks: list[Mark]) -> str:
    return next(hits_in(layout, marks, "", 1.0, False)).snippet


def _entity(text: str) -> Filter:
    """`NAME` or `TYPE:NAME`."""
    typed = re.fullmatch(r"([^\W\d]\w*):\s*(.+)", text)
    return Filter(f"entity.{typed[1].casefold()}", typed[2]) if typed else Filter("entity", text)


def _holds_of_anything(clause: Clause) -> bool:
    if isinstance(clause, Group):
        return (any if clause.operator == "OR" else all)(map(_holds_of_anything, clause.clauses))
    return isinstance(clause, Not) and not _holds_of_anything(clause.clause)
