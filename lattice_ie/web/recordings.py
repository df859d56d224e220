"""The list of recordings, and one recording with its timeline and a page of its transcript."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from lattice_ie.index.reading import Store
from lattice_ie.index.records import RecordingInfo, StoredStory, unpacked
from lattice_ie.pipeline.catalogue import AUDIO_TYPES
from lattice_ie.web.facets import topics_of
from lattice_ie.web.paging import Paging, paging_of
from lattice_ie.web.transcript import Paragraph, Stretch, paragraphs_of, stretches_of

_LISTED, _PARAGRAPHS = 50, 60
_PAUSE = 2.0  # Seconds. A speaker's turns that are closer are one on the timeline.


class Listed(msgspec.Struct):
    recording: str
    date: str | None
    metadata: dict[str, str]
    has_audio: bool
    seconds: float | None
    stories: int


class Listing(msgspec.Struct):
    paging: Paging
    recordings: list[Listed]


class Heading(msgspec.Struct):
    story: str
    start: float | None
    end: float | None
    topics: list[str]
    key_terms: list[str]


class Section(msgspec.Struct):
    heading: Heading
    paragraphs: list[Paragraph]


class Place(NamedTuple):
    """Where a link leads: to a word of a story or, failing that, to a time."""

    story: str | None
    word: int
    time: float | None


class Recording(msgspec.Struct):
    recording: str
    date: str | None
    metadata: dict[str, str]
    has_audio: bool
    stories: list[Heading]
    speakers: dict[str, list[tuple[float, float]]]
    """Whoever speaks longest comes first."""
    paging: Paging
    transcript: list[Section]
    here: tuple[str, int] | None
    """The story and word of the place that was asked for."""


def audio_file(info: RecordingInfo | None) -> Path | None:
    path = Path(info.audio) if info and info.audio else None
    return path if path and path.suffix.lower() in AUDIO_TYPES and path.is_file() else None


def listing_of(index: Store, page: int) -> Listing:
    """The latest first, and then by name."""
    query = """SELECT info, seconds, (SELECT count(*) FROM stories WHERE recording = id)
        FROM (SELECT * FROM recordings ORDER BY day DESC, name LIMIT ? OFFSET ?) ORDER BY day DESC, name"""
    with index.snapshot() as database:
        paging = paging_of(database.execute("SELECT count(*) FROM recordings").fetchone()[0], _LISTED, page)
        rows = database.execute(query, [paging.size, paging.rows.start]).fetchall()
    listed = []
    for content, seconds, stories in rows:
        info = unpacked(content, RecordingInfo)
        listed.append(Listed(*_described(info), seconds or None, stories))
    return Listing(paging, listed)


def recording_of(index: Store, name: str, page: int | None, place: Place) -> Recording | None:
    """Without `page`, it gives the one that holds `place`."""
    with index.snapshot():
        if (info := index.recording(name)) is None:
            return None
        stories = list(map(index.story, index.numbers(name)))
    stretches = [(at, each) for at, story in enumerate(stories) for each in stretches_of(story)]
    row, here = _found(place, stories, stretches)
    paging = paging_of(len(stretches), _PARAGRAPHS, page or row // _PARAGRAPHS + 1)
    headings = [
        Heading(each.story, each.start, each.end, topics_of(each), each.key_terms) for each in stories
    ]
    sections = [
        Section(headings[at], paragraphs_of(stories[at], [each for _, each in own]))
        for at, own in groupby(stretches[paging.rows], lambda each: each[0])
    ]
    return Recording(*_described(info), headings, _speakers(stories), paging, sections, here)


def _described(info: RecordingInfo) -> tuple[str, str | None, dict[str, str], bool]:
    """Without the sound file's path, which is nobody's business outside."""
    return info.recording, info.date, info.metadata, audio_file(info) is not None


def _found(
    place: Place, stories: list[StoredStory], stretches: list[tuple[int, Stretch]]
) -> tuple[int, tuple[str, int] | None]:
    for row, (at, (_, words)) in enumerate(stretches):
        if stories[at].story == place.story and place.word in words:
            return row, (stories[at].story, place.word)
    for row, (at, (turn, words)) in enumerate(stretches):
        for number in words if place.time is not None else ():
            if (stories[at].words.best[number].end or turn.end or 0.0) > (place.time or 0.0):
                return row, (stories[at].story, number)
    return 0, None


def _speakers(stories: list[StoredStory]) -> dict[str, list[tuple[float, float]]]:
    turns = [
        (each.start, each.end, each.speaker)
        for story in stories
        for each in story.turns
        if each.speaker and each.start is not None and each.end is not None
    ]
    spans: dict[str, list[tuple[float, float]]] = {}
    for start, end, speaker in sorted(turns):
        if (own := spans.setdefault(speaker, [])) and start - own[-1][1] < _PAUSE:
            own[-1] = own[-1][0], max(end, own[-1][1])
        else:
            own.append((start, end))
    return dict(sorted(spans.items(), key=lambda each: sum(start - end for start, end in each[1])))
