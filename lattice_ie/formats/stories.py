"""Where stories begin and end, and documents that are labelled with topics."""

import math
import re
from pathlib import Path

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.cells import column_name, decimal_point, tidy, typed_text
from lattice_ie.formats.listed_rows import Layout, listed_rows
from lattice_ie.formats.named_rows import named_rows

Record = dict[str, object]

_SYNONYMS = {
    **dict.fromkeys(["show", "recording_id"], "recording"),
    **dict.fromkeys(["topic", "label", "labels", "category", "categories"], "topics"),
    "story_id": "story",
}
_SPANS = Layout(
    "`story recording start end`", ("story", "recording", "start", "end"), 4, _SYNONYMS, is_numeric=True
)


class StorySpan(msgspec.Struct, frozen=True):
    story: str
    recording: str
    start: float
    end: float


class TopicDocument(msgspec.Struct):
    id: str
    """By default the number of its line."""
    text: str
    """It begins with the title, if there is one."""
    topics: list[str]
    """Empty if it is on none of the topics."""


def read_boundaries(path: PathLike) -> list[StorySpan]:
    """Lines of `story recording start end`, or JSON Lines with those keys. Stories may overlap."""
    path = Path(path)
    text = typed_text(path)
    records = _records(path, text, "start")
    spans: dict[tuple[str, str], StorySpan] = {}
    for place, record in _bare_spans(path, text) if records is None else records:
        span = span_of(place, record)
        if spans.setdefault((span.recording, span.story), span) is not span:
            raise LatticeIEError(f"{place} has a second story {span.story} in {span.recording}.")
    if not spans:
        raise LatticeIEError(f"{path}: holds no stories.")
    return list(spans.values())


def read_topic_documents(path: PathLike, needs_topics: bool = True) -> list[TopicDocument]:
    """JSON Lines or a table with `text` and `topics`, and perhaps `id` and `title`."""
    path = Path(path)
    documents = []
    for place, record in read_records(path, "text"):
        if not isinstance(text := record.get("text"), str):
            raise LatticeIEError(f'{place} has no "text".')
        title = name_of(place, record, "title")
        documents.append(
            TopicDocument(
                id=id_of(place, record),
                text=f"{title}\n{text}" if title else text,
                topics=topics_of(place, record) if needs_topics or "topics" in record else [],
            )
        )
    return documents


def read_records(path: Path, column: str) -> list[tuple[str, Record]]:
    """The JSON objects of a file, or the rows of a table that has `column`, each with its place."""
    text = typed_text(path)
    records = _records(path, text, column) if text.strip() else []
    if records is None:
        raise LatticeIEError(f'{path}: is neither JSON Lines nor a table with a column named "{column}".')
    if not records:
        raise LatticeIEError(f"{path}: holds no documents or stories.")
    return records


def span_of(place: str, record: Record) -> StorySpan:
    story = name_of(place, record, "story") or name_of(place, record, "id")
    recording = name_of(place, record, "recording")
    if story is None or recording is None:
        raise LatticeIEError(f'{place} has no "{"recording" if story else "story"}".')
    start, end = (_seconds(place, record, field) for field in ("start", "end"))
    if end < start:
        raise LatticeIEError(f"{place} ends at {end:g}, before its start at {start:g}.")
    return StorySpan(story, recording, start, end)


def id_of(place: str, record: Record) -> str:
    """By default the number of its line."""
    return name_of(place, record, "id") or place.rpartition(" ")[2]


def name_of(place: str, record: Record, field: str) -> str | None:
    """None if the field is absent or blank."""
    value = record.get(field)
    if isinstance(value, list | dict):
        raise LatticeIEError(f'{place} has a "{field}" that is neither text nor a number.')
    return None if value is None else str(value).strip() or None


def topics_of(place: str, record: Record) -> list[str]:
    if "topics" not in record:
        raise LatticeIEError(f'{place} has no "topics". Leave them empty for a story on none of the topics.')
    value = record["topics"]
    if isinstance(value, str):
        # A data frame saves a list as Python prints it.
        is_printed = re.fullmatch(r"""\[\s*(['"].*['"])?\s*\]""", value.strip())
        quoted = re.findall(r"""(['"])(.*?)\1""", value)
        value = [name for _, name in quoted] if is_printed else re.split("[|;]", value)
    names = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(name, str | int) for name in names):
        raise LatticeIEError(f'{place} has "topics" that are not names.')
    return list(dict.fromkeys(filter(None, (tidy(str(name)) for name in names))))


def _records(path: Path, text: str, key: str) -> list[tuple[str, Record]] | None:
    rows = named_rows(path, text, lambda column: _field(column) == key)
    if rows is None:
        return None
    # A field under its own name wins over a synonym.
    return [
        (
            f"{path}: line {number}",
            {_field(name): value for name, value in row} | {column_name(name): value for name, value in row},
        )
        for number, row in rows
    ]


def _field(column: str) -> str:
    return _SYNONYMS.get(name := column_name(column), name)


def _bare_spans(path: Path, text: str) -> list[tuple[str, Record]]:
    return [
        (f"{path}: line {number}", dict(zip(_SPANS.columns, cells, strict=True)))
        for number, cells in listed_rows(path, re.sub("(?m)^#.*", "", text), _SPANS)
    ]


def _seconds(place: str, record: Record, field: str) -> float:
    if (value := name_of(place, record, field)) is None:
        raise LatticeIEError(f'{place} has no "{field}" time.')
    try:
        seconds = float(decimal_point(value))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise LatticeIEError(f"{place} has the {field} {value!r}, which is not seconds, as in 1200.5.")
    return seconds
