"""Stories as documents of OpenSearch or Elasticsearch, and their mapping."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from lattice_ie.index.export.tables import DESCRIPTOR, ENTITY, TOPIC, Columns, cells
from lattice_ie.index.export.walking import expected_counts, recordings_with_stories
from lattice_ie.index.reading import Store
from lattice_ie.index.records import RecordingInfo, StoredStory

Json = dict[str, Any]
MARK, FORMAT_VERSION = "lattice_ie", 1
ACTION_START = b'{"index":{"_id":"lie-'
_ANALYZERS = {"en": "english", "fr": "french", "de": "german", "pt": "portuguese"}
_KEYWORD = {"type": "keyword", "ignore_above": 8191}  # Lucene refuses a term of over 32,766 bytes.
_FIELDS: dict[type, Json] = {
    str: _KEYWORD,
    float: {"type": "double"},
    int: {"type": "integer"},
    bool: {"type": "boolean"},
}
_STORY: Columns = {
    "story": str,
    "recording": str,
    "start": float,
    "end": float,
    "kind": str,
    "is_known": bool,
}
_NESTED = {"entities": ENTITY, "topics": TOPIC, "descriptors": DESCRIPTOR}


class Document(NamedTuple):
    id: str
    story: str
    digest: str
    lines: bytes
    """Its two lines of a bulk request."""


def feature(stem: str) -> str:
    """The name of a rank feature may hold no dot."""
    return re.sub(r"[^\w']", lambda sign: f"%{ord(sign[0]):02X}", stem)


def mark_of(store: Store) -> Json:
    return {
        "format": FORMAT_VERSION,
        "source": store.id,
        "language": store.analyser.normaliser.rules.language,
    }


def mapping(store: Store) -> Json:
    """The body of the request that makes the server's index."""
    mark = mark_of(store)
    nested = {name: {"type": "nested", "properties": _fields(columns)} for name, columns in _NESTED.items()}
    # As pairs, since each name would otherwise become a field of the mapping.
    pairs = {"name": _KEYWORD, "value": _KEYWORD | {"fields": {"words": {"type": "text"}}}}
    properties = {
        **_fields(_STORY | {"speakers": str, "key_terms": str, "length": float}),
        "date": {"type": "date"},
        "text": {
            "type": "text",
            "analyzer": _ANALYZERS.get(mark["language"], "standard"),
            "fields": {"words": {"type": "text"}},
        },
        "terms": {"type": "rank_features"},
        **nested,
        "metadata": {"type": "nested", "properties": pairs},
        "export": {"properties": _fields({"id": str, "source": str, "digest": str, "revision": int})},
    }
    return {
        "mappings": {"_meta": {MARK: mark}, "dynamic": False, "properties": properties},
        "settings": {"index.mapping.nested_objects.limit": 200_000},
    }


def stale_query(store: Store) -> Json:
    """What an earlier bulk file of this index left behind, once the present one is loaded."""
    older = {"range": {"export.revision": {"lt": _revision(store)}}}
    return {"query": {"bool": {"filter": [{"term": {"export.source": store.id}}, older]}}}


def documents(store: Store) -> Iterator[Document]:
    """Call it within a snapshot."""
    revision = _revision(store)
    for info, stories in recordings_with_stories(store):
        seen = Counter[str]()
        for story in stories:
            seen[story.story] += 1
            # Names may be longer than an id may be, and two recordings may use the same one.
            name = f"lie-{_digest([info.recording, story.story, seen[story.story]])}"
            body = _body(info, story, expected_counts(store, story))
            digest = _digest([store.id, body])
            body["export"] = {"id": name, "source": store.id, "digest": digest, "revision": revision}
            lines = msgspec.json.Encoder().encode_lines([{"index": {"_id": name}}, body])
            yield Document(name, story.story, digest, lines)


def _body(info: RecordingInfo, story: StoredStory, counts: dict[str, float]) -> Json:
    return {
        **_object(story, _STORY),
        "date": info.date,
        "text": story.text,
        "speakers": story.speakers,
        "key_terms": story.key_terms,
        "length": round(sum(counts.values(), 0.0), 6),
        "terms": {feature(stem): count for stem, count in counts.items()},
        **{name: [_object(each, own) for each in getattr(story, name)] for name, own in _NESTED.items()},
        "metadata": [{"name": name, "value": value} for name, value in info.metadata.items()],
    }


def _object(record: object, columns: Columns) -> Json:
    return dict(zip(columns, cells(record, columns), strict=True))


def _fields(columns: Columns) -> Json:
    return {name: _FIELDS[kind] for name, kind in columns.items()}


def _digest(content: object) -> str:
    return hashlib.blake2b(msgspec.json.encode(content), digest_size=16).hexdigest()


def _revision(store: Store) -> int:
    with store.snapshot() as database:
        return int(database.execute("SELECT max(id) FROM commits").fetchone()[0])
