"""An index as tidy tables."""

from collections.abc import Iterator
from datetime import date
from itertools import chain
from typing import Any

from lattice_ie.index.export.walking import expected_counts, recordings_with_stories
from lattice_ie.index.reading import Store
from lattice_ie.index.records import StoredStory

Columns = dict[str, type]
Row = tuple[Any, ...]

_KEY: Columns = {"recording": str, "story": str}
_SPAN: Columns = {"start": float, "end": float}
ENTITY: Columns = {
    "type": str,
    "text": str,
    "value": str,
    **_SPAN,
    "posterior": float,
    "confidence": float,
    "accepted": bool,
    "speaker": str,
    "recovered": bool,
    "heard": str,
}
TOPIC: Columns = {"topic": str, "posterior": float, "accepted": bool}
DESCRIPTOR: Columns = {"id": str, "label": str, "level": int, "count": float, "share": float}
_TURN: Columns = {"utterance": str, "speaker": str, **_SPAN, "first": int, "past": int}
_WORD: Columns = {"text": str, **_SPAN, "posterior": float, "first": int, "past": int}
TABLES: dict[str, Columns] = {
    "recordings": {"recording": str, "date": date, "audio": str},
    "metadata": {"recording": str, "name": str, "value": str},
    "stories": _KEY | _SPAN | {"date": date, "kind": str, "is_known": bool, "length": float, "text": str},
    "terms": _KEY | {"term": str, "count": float},
    "words": _KEY | _WORD | {"is_best": bool},
    "entities": _KEY | ENTITY,
    "topics": _KEY | TOPIC,
    "descriptors": _KEY | DESCRIPTOR,
    "key_terms": _KEY | {"rank": int, "text": str},
    "turns": _KEY | _TURN,
}


def rows_of(store: Store) -> Iterator[tuple[str, list[Row]]]:
    """A table's name and some of its rows, again and again."""
    for info, stories in recordings_with_stories(store):
        day = date.fromisoformat(info.date) if info.date else None
        yield "recordings", [(info.recording, day, info.audio)]
        yield "metadata", [(info.recording, *each) for each in info.metadata.items()]
        for story in stories:
            for table, rows in _story_rows(story, day, expected_counts(store, story)).items():
                yield table, [(story.recording, story.story, *row) for row in rows]


def cells(record: object, columns: Columns) -> Row:
    return tuple(getattr(record, name) for name in columns)


def _story_rows(story: StoredStory, day: date | None, counts: dict[str, float]) -> dict[str, list[Row]]:
    length, (best, rivals) = round(sum(counts.values(), 0.0), 6), (story.words.best, story.words.rivals)
    return {
        "stories": [(story.start, story.end, day, story.kind, story.is_known, length, story.text)],
        "terms": list(counts.items()),
        "words": [(*cells(word, _WORD), at < len(best)) for at, word in enumerate(chain(best, rivals))],
        "entities": [cells(each, ENTITY) for each in story.entities],
        "topics": [cells(each, TOPIC) for each in story.topics],
        "descriptors": [cells(each, DESCRIPTOR) for each in story.descriptors],
        "key_terms": list(enumerate(story.key_terms, 1)),
        "turns": [cells(each, _TURN) for each in story.turns],
    }
