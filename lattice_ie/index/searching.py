"""`Index`: a query in, hits out."""

from functools import lru_cache
from typing import Literal, Self

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.index.conditions import filtered_places, needs_words, ranking_runs, satisfying
from lattice_ie.index.finding import Finder
from lattice_ie.index.hits import Hit, Layout, Mark, hits_in
from lattice_ie.index.parsing import parse
from lattice_ie.index.query import Text
from lattice_ie.index.ranking import Clue, rank
from lattice_ie.index.reading import Store
from lattice_ie.jit import Floats, Longs

Unit = Literal["auto", "stories", "windows"]
LONGEST_QUERY = 5000
_REMEMBERED_STORIES, _FAINTEST_MARK, _FAINTEST_SOUND = 3000, 0.02, 0.25


class Index(Store):
    """An open index. It sees what is added to the file later, and is closed by `close` or `with`."""

    def __init__(self, path: PathLike, *, parallel: PathLike | None = None) -> None:
        """`parallel` is an index of text, from which feedback then takes its words."""
        super().__init__(path)
        self._parallel = None if parallel is None else Store(parallel)
        self.layout = lru_cache(_REMEMBERED_STORIES)(self._layout)
        self._label = lru_cache(100 * _REMEMBERED_STORIES)(self._read_label)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        super().close()
        if self._parallel:
            self._parallel.close()

    def search(
        self,
        query: str,
        *,
        top: int = 10,
        plain: bool = False,
        unit: Unit = "auto",
        feedback: bool = True,
        sounds: bool = True,
        details: bool = True,
    ) -> list[Hit]:
        """The best hits first. docs/search.md describes the arguments."""
        if top < 1 or unit not in ("auto", "stories", "windows"):
            raise LatticeIEError("--top must be 1 or more, and --unit one of auto, stories and windows.")
        query = query.encode(errors="replace").decode()  # A shell may pass bytes that are no UTF-8.
        with self.snapshot():
            scores, clues = self.scores(query, plain=plain, feedback=feedback, sounds=sounds)
            numbers = self.census().best(scores, top)
            if details:
                return self.hits(query, numbers, scores, clues, unit)[:top]
            ranked = zip(numbers.tolist(), scores[numbers].round(4).tolist(), strict=True)
            return [Hit(query, *self._label(number), score) for number, score in ranked]

    def scores(
        self, query: str, *, plain: bool = False, feedback: bool = True, sounds: bool = True
    ) -> tuple[Floats, list[Clue]]:
        """By story number: over 0 where the story matches. Call it and `hits` in one snapshot."""
        if len(query) > LONGEST_QUERY:
            raise LatticeIEError(f"A query may have {LONGEST_QUERY:,} characters, but has {len(query):,}.")
        clause, finder = Text(query) if plain else parse(query), Finder(self, hears=sounds)
        is_allowed, runs = satisfying(clause, finder), list(ranking_runs(clause, finder))
        if self._parallel and feedback:
            with self._parallel.snapshot():
                scores, clues = rank(finder, runs, is_allowed, Finder(self._parallel, hears=False))
        else:
            scores, clues = rank(finder, runs, is_allowed, finder if feedback else None)
        for name, found in filtered_places(clause, finder):
            clues.append(Clue(name, "filter", 1.0, found))
            scores += (
                0.1
                * np.tanh(finder.by_story(found))
                * is_allowed
                * ((scores > 0) | (not needs_words(clause)))
            )
        if not needs_words(clause):  # Then the newest comes first among equals.
            scores += is_allowed * (0.001 + 1e-12 * finder.census.day)
        return scores, clues

    def hits(
        self, query: str, numbers: Longs, scores: Floats, clues: list[Clue], unit: Unit = "auto"
    ) -> list[Hit]:
        """Of these stories, the best first."""
        marks, is_known = _marks(np.sort(numbers), clues), self.census().is_known
        found = [
            hit
            for number in numbers.tolist()
            for hit in hits_in(
                self.layout(number),
                marks[number],
                query,
                float(scores[number]),
                unit == "windows" or (unit == "auto" and not is_known[number]),
            )
        ]
        return sorted(found, key=lambda hit: -hit.score)

    def _layout(self, number: int) -> Layout:
        info = self.recording((story := self.story(number)).recording)
        return Layout(story, self.analyser, info.date if info else None)

    def _read_label(self, number: int) -> tuple[str, str, float | None, float | None]:
        query = """SELECT stories.name, recordings.name, start, end
            FROM stories JOIN recordings ON recording = id WHERE number = ?"""
        with self.snapshot() as database:
            story, recording, start, end = database.execute(query, [number]).fetchone()
        return story, recording, start, end


def _marks(numbers: Longs, clues: list[Clue]) -> dict[int, list[Mark]]:
    marks: dict[int, list[Mark]] = {number: [] for number in numbers.tolist()}
    bare = set(marks)
    for word, how, worth, found in clues:
        # What feedback lent is shown only where nothing else explains the hit.
        if not len(found.place) or (how == "feedback" and not bare):
            continue
        own = found.within(np.array(sorted(bare), np.int64) if how == "feedback" else numbers)
        for number, slot, span, weight in zip(
            *(each.tolist() for each in (own.story, own.slot, own.span, own.weight)), strict=True
        ):
            if weight >= (_FAINTEST_SOUND if how == "sound" else _FAINTEST_MARK) or not marks[number]:
                marks[number].append(Mark(slot, span, weight, word, how, worth))
        if how != "feedback":
            bare -= set(own.story.tolist())
    return {number: sorted(own) for number, own in marks.items()}
