"""A page of search results, with marked snippets and facets."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby

import msgspec
import numpy as np

from lattice_ie.index.analysis import Analyser
from lattice_ie.index.hits import Evidence, Hit, Layout
from lattice_ie.index.searching import Index
from lattice_ie.web.facets import FacetValue, facets_of, topics_of
from lattice_ie.web.paging import Paging, paging_of
from lattice_ie.web.recordings import audio_file

_PAGE, _FACETED_STORIES, _MOST_WINDOWS = 10, 300, 3


class Piece(msgspec.Struct):
    text: str
    mark: str | None
    """`match`, `feedback`, or `lost` where the best path has other words than the query's."""


class Excerpt(msgspec.Struct):
    hit: Hit
    pieces: list[Piece]
    lost: list[Evidence]
    """For the query's words that the best path lacks: the likeliest place of each."""
    word: int
    """Which of the story's words to go to."""


class Result(msgspec.Struct):
    story: str
    recording: str
    date: str | None
    topics: list[str]
    has_audio: bool
    excerpts: list[Excerpt]


class Results(msgspec.Struct):
    query: str
    paging: Paging
    results: list[Result]
    facets: dict[str, list[FacetValue]]
    faceted_stories: int
    """Facets are counted over so many of the best stories."""


def results_of(index: Index, text: str, filters: Sequence[str], page: int) -> Results:
    # Filters stand first, where an open quote or bracket in the text cannot swallow them.
    query = " ".join([*filters, text]).strip()
    with index.snapshot():
        scores, clues = index.scores(query)
        paging = paging_of(int((scores > 0).sum()), _PAGE, page)
        ranked = index.census().best(scores, max(paging.rows.stop, _FACETED_STORIES))
        results = [
            _result(index, number, index.hits(query, np.array([number]), scores, clues))
            for number in ranked[paging.rows].tolist()
        ]
        best = ranked[:_FACETED_STORIES]
        dates = [date.fromordinal(day).isoformat() for day in index.census().day[best].tolist() if day]
        facets = facets_of([index.layout(each).story for each in best.tolist()], dates, index.analyser)
    return Results(query, paging, results, facets, len(best))


def _result(index: Index, number: int, hits: list[Hit]) -> Result:
    story = (layout := index.layout(number)).story
    info = index.recording(story.recording)
    excerpts = [_excerpt(hit, layout, index.analyser) for hit in hits[:_MOST_WINDOWS]]
    day, has_audio = (info.date, audio_file(info) is not None) if info else (None, False)
    return Result(story.story, story.recording, day, topics_of(story), has_audio, excerpts)


def _excerpt(hit: Hit, layout: Layout, analyser: Analyser) -> Excerpt:
    runs = _runs_of(hit.snippet, layout, range(len(layout.texts)))
    shown = next((run for run in runs if any(layout.times[at][0] == hit.time for at in run)), range(0))
    marks, lost = dict[int, str](), dict[str, Evidence]()
    on_best_path = {each.word for each in hit.evidence if _is_heard(each, analyser)}
    # The likeliest evidence has the last word, and feedback the first.
    for each in sorted(hit.evidence, key=lambda each: (each.how != "feedback", each.posterior)):
        is_heard = _is_heard(each, analyser)
        if not is_heard and (each.how in ("feedback", "filter") or each.word in on_best_path):
            continue
        if not is_heard:
            lost[each.word] = each
        mark = "feedback" if each.how == "feedback" else "match" if is_heard else "lost"
        for run in _runs_of(each.heard, layout, shown):
            if layout.times[run.start][0] == each.start:
                size = len(each.word.split()) if each.how == "filter" else len(run)
                marks |= dict.fromkeys(range(run.start, run.start + size), mark)
    pieces = [
        Piece(" ".join(layout.texts[at] for at in run), mark) for mark, run in groupby(shown, marks.get)
    ]
    word = min((at for at, mark in marks.items() if mark != "feedback"), default=shown.start)
    return Excerpt(hit, pieces or [Piece(hit.snippet, None)], [*lost.values()], word)


def _runs_of(text: str, layout: Layout, starts: range) -> list[range]:
    """Where the best path reads so."""
    runs = []
    for start in starts:
        past, size = start, -1
        while past < len(layout.texts) and text.startswith(layout.texts[past], size + 1):
            past, size = past + 1, size + 1 + len(layout.texts[past])
        if size == len(text):
            runs.append(range(start, past))
    return runs


def _is_heard(evidence: Evidence, analyser: Analyser) -> bool:
    """Whether the best path has the word itself there, in any inflection."""
    heard, wanted = (
        {analyser.key(token) for token in analyser.tokens_of(text)}
        for text in (evidence.heard, evidence.word)
    )
    # A filter's evidence is the first word of a name.
    return evidence.word in heard or (heard <= wanted if evidence.how == "filter" else wanted <= heard)
