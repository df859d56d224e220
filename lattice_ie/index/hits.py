"""From a ranked story to its hits: the story if it is known, and otherwise its best windows."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from lattice_ie.index.analysis import Analyser
from lattice_ie.index.records import StoredStory
from lattice_ie.jit import Floats

How = Literal["word", "sound", "feedback", "filter"]
_WINDOWS = 30.0, 10.0  # Seconds. Each overlaps the next by half.
_WEAKEST_WINDOW, _SNIPPET, _MOST_EVIDENCE = 0.5, 24, 20


class Evidence(msgspec.Struct, gc=False):
    word: str
    """Of the query, or from feedback."""
    how: How
    heard: str
    """What the best path has there."""
    start: float | None
    end: float | None
    posterior: float
    """For a match by sound, only a rough one."""


class Hit(msgspec.Struct, gc=False):
    query: str
    id: str
    """The story or document."""
    recording: str
    start: float | None
    end: float | None
    score: float
    time: float | None = None
    """Where to begin to listen."""
    snippet: str = ""
    evidence: list[Evidence] = []
    topics: list[str] = []
    date: str | None = None


class Mark(NamedTuple):
    """A place where something of the query occurs."""

    slot: int
    span: int
    weight: float
    word: str
    how: How
    worth: float


class Layout:
    """A story with the word and the time of each slot."""

    def __init__(self, story: StoredStory, analyser: Analyser, date: str | None) -> None:
        self.story, self.date, words = story, date, story.words.best
        self.topics = [each.topic for each in story.topics if each.accepted]
        sizes = np.diff(analyser.slots(story.words))
        # A rival may stand after the last word.
        self.word_of_slot: list[int] = [*np.arange(len(words)).repeat(sizes).tolist(), max(len(words) - 1, 0)]
        self.texts = [each.text for each in words]
        self.times = [(each.start, each.end) for each in words] or [(story.start, story.end)]
        for turn in story.turns:
            if turn.past > turn.first and words[turn.first].start is None:
                self.times[turn.first : turn.past] = [(turn.start, turn.end)] * (turn.past - turn.first)

    def word_at(self, slot: int) -> int:
        return self.word_of_slot[min(slot, len(self.word_of_slot) - 1)]

    def evidence(self, mark: Mark) -> Evidence:
        first, last = self.word_at(mark.slot), self.word_at(mark.slot + max(mark.span - 1, 0))
        heard = " ".join(self.texts[first : last + 1])
        return Evidence(
            mark.word, mark.how, heard, self.times[first][0], self.times[last][1], round(mark.weight, 3)
        )


def hits_in(
    layout: Layout, marks: Sequence[Mark], query: str, score: float, by_windows: bool
) -> Iterator[Hit]:
    """`marks` are in order."""
    story = layout.story
    is_timed = marks and all(layout.times[layout.word_at(each.slot)][0] is not None for each in marks)
    spans = _windows(layout, marks) if by_windows and is_timed else [(story.start, story.end, 1.0, marks)]
    for start, end, share, own in spans:
        centre = _densest(layout, own)
        first = max(min(centre - _SNIPPET // 4, len(layout.texts) - _SNIPPET), 0)
        strongest = (
            own
            if len(own) <= _MOST_EVIDENCE
            else sorted(sorted(own, key=lambda each: -each.worth * each.weight)[:_MOST_EVIDENCE])
        )
        place = (
            query,
            story.story,
            story.recording,
            start,
            end,
            round(score * share, 4),
            layout.times[centre][0],
        )
        snippet = " ".join(layout.texts[first : first + _SNIPPET])
        yield Hit(*place, snippet, list(map(layout.evidence, strongest)), layout.topics, layout.date)


def _densest(layout: Layout, marks: Sequence[Mark]) -> int:
    """The word that begins the run of marks that is worth most, and fits in a snippet."""
    best, start, first, total = 0.0, 0, 0, 0.0
    for mark in marks:
        total += mark.worth * mark.weight
        while mark.slot - marks[first].slot > _SNIPPET * 2 // 3:
            total -= marks[first].worth * marks[first].weight
            first += 1
        if total > best + 1e-9:
            best, start = total, marks[first].slot
    return layout.word_at(start)


def _windows(
    layout: Layout, marks: Sequence[Mark]
) -> list[tuple[float | None, float | None, float, Sequence[Mark]]]:
    """Gauvain and Lamel's: the good windows of both sizes are merged where they overlap, and each run scores
    as its best."""
    times = np.array([layout.times[layout.word_at(each.slot)] for each in marks], float)
    good = []
    for size in _WINDOWS:
        starts, scores = _scored_windows(times[:, 0], marks, size)
        shares = scores / max(scores.max(), 1e-9)
        kept = np.flatnonzero(shares >= _WEAKEST_WINDOW * shares.max())
        good += [
            (start, start + size, share)
            for start, share in zip(starts[kept].tolist(), shares[kept].tolist(), strict=True)
        ]
    runs: list[list[float]] = []
    for start, end, share in sorted(good):
        if runs and start < runs[-1][1]:
            runs[-1][1:] = max(runs[-1][1], end), max(runs[-1][2], share)
        else:
            runs.append([start, end, share])
    story, spans = layout.story, list[tuple[float | None, float | None, float, Sequence[Mark]]]()
    for start, end, share in runs:
        own = np.flatnonzero((start <= times[:, 0]) & (times[:, 0] < end))
        end = max(end, float(np.nanmax(times[own], initial=end)))
        spans.append(
            (
                max(start, story.start or 0.0),
                min(end, story.end or end),
                share or 1.0,
                [marks[at] for at in own.tolist()],
            )
        )
    return spans


def _scored_windows(times: Floats, marks: Sequence[Mark], size: float) -> tuple[Floats, Floats]:
    """Those that hold a mark. A word counts less each time that it comes again."""
    words = {word: at for at, word in enumerate(dict.fromkeys(each.word for each in marks))}
    word, later = np.array([words[each.word] for each in marks]), np.floor(times / (size / 2))
    starts, window = np.unique(np.append(later - 1, later), return_inverse=True)
    counts, worth = np.zeros((len(starts), len(words))), np.zeros(len(words))
    np.add.at(counts, (window, np.tile(word, 2)), np.tile([each.weight for each in marks], 2))
    worth[word] = [each.worth for each in marks]
    return starts * size / 2, counts / (counts + 1) @ worth
