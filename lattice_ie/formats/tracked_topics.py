"""The topics that a user wants to follow: each a name with keywords, example stories or both."""

import re
from pathlib import Path

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.stories import Record, name_of, read_records, topics_of

_KEYWORDS, _EXAMPLES = ("keywords", "keyword"), ("examples", "example")


class TrackedTopic(msgspec.Struct):
    name: str
    keywords: list[str] = []
    """Words or phrases."""
    examples: list[str] = []
    """The texts of stories on the topic."""


def read_tracked_topics(path: PathLike) -> list[TrackedTopic]:
    """JSON Lines or a table with `topic`, and `keywords`, `examples` or `text`. A topic's rows add up."""
    path, topics = Path(path), dict[str, TrackedTopic]()
    for place, record in read_records(path, "topics"):
        if "topics" not in record:
            raise LatticeIEError(f'{place} has no "topic".')
        names = topics_of(place, record)
        phrases = (part for each in _texts(place, record, _KEYWORDS) for part in re.split("[,;|\n]", each))
        keywords, examples = list(filter(None, map(str.strip, phrases))), _texts(place, record, _EXAMPLES)
        # Among labelled documents, one with no topic is no mistake.
        if not names and (keywords or examples):
            raise LatticeIEError(f'{place} has an empty "topic".')
        if story := "\n".join(filter(None, (name_of(place, record, field) for field in ("title", "text")))):
            examples.append(story)
        if names and not keywords and not examples:
            raise LatticeIEError(f'{place} has no "keywords", "examples" or "text" for {names[0]}.')
        for name in names:
            topic = topics.setdefault(name, TrackedTopic(name))
            topic.keywords += keywords
            topic.examples += examples
    if not topics:
        raise LatticeIEError(f"{path}: names no topics.")
    return list(topics.values())


def _texts(place: str, record: Record, fields: tuple[str, ...]) -> list[str]:
    texts = []
    for field in fields:
        value = record.get(field)
        items = value if isinstance(value, list) else [value]
        texts += [name_of(place, {field: item}, field) for item in items]
    return list(filter(None, texts))
