"""Where stories begin and end, and documents that are labelled with topics."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, read_packed_text
from lattice_ie.formats.named_rows import named_rows

Record = dict[str, object]

_SPAN_FIELDS = ("story", "recording", "start", "end")
_SYNONYMS = {
    **dict.fromkeys(["show", "recording_id"], "recording"),
    **dict.fromkeys(["topic", "label", "labels", "category", "categories"], "topics"),
    "story_id": "story",
}
_LONGEST_CELL = 2**31 - 1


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
    text = read_packed_text(path)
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
    text = read_packed_text(path)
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
    return list(dict.fromkeys(filter(None, (str(name).strip() for name in names))))


def _records(path: Path, text: str, key: str) -> list[tuple[str, Record]] | None:
    if "\0" in text[:100]:
        raise LatticeIEError(f"{path}: is not UTF-8 text. Save the file as UTF-8.")
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        rows = named_rows(path, text, lambda column: _field(column) == key)
    finally:
        csv.field_size_limit(limit)
    if rows is None:
        return None
    for number, row in rows:
        if any(not name and str(value).strip() for name, value in row[-1:]):
            raise LatticeIEError(f"{path}: line {number} has more cells than the header. Quote its text.")
    # A field under its own name wins over a synonym.
    return [
        (
            f"{path}: line {number}",
            {_field(name): value for name, value in row} | {_plain(name): value for name, value in row},
        )
        for number, row in rows
    ]


def _plain(column: str) -> str:
    return column.strip(' \t\xa0"#').lower().replace(" ", "_")


def _field(column: str) -> str:
    return _SYNONYMS.get(plain := _plain(column), plain)


def _bare_spans(path: Path, text: str) -> Iterator[tuple[str, Record]]:
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line.strip(",;") and not line.startswith("#")]
    for at, (number, line) in enumerate(lines):
        place, cells = f"{path}: line {number}", _four_cells(line)
        if cells is None:
            raise LatticeIEError(f"{place} is not `story recording start end`.")
        if at or any(map(str.isdigit, cells[2] + cells[3])):
            yield place, dict(zip(_SPAN_FIELDS, cells, strict=True))


def _four_cells(line: str) -> list[str] | None:
    for separator in "\t;,":
        cells = next(csv.reader([line.rstrip(separator)], delimiter=separator, skipinitialspace=True))
        if len(cells) == len(_SPAN_FIELDS):
            return cells
    return line.split() if len(line.split()) == len(_SPAN_FIELDS) else None


def _seconds(place: str, record: Record, field: str) -> float:
    if (value := name_of(place, record, field)) is None:
        raise LatticeIEError(f'{place} has no "{field}" time.')
    try:
        # Many locales save a decimal comma, but 1,200 could be either that or thousands.
        seconds = float(value if re.search(r"^\d{1,3},\d{3}$", value) else value.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise LatticeIEError(f"{place} has the {field} {value!r}, which is not a time in seconds.")
    return seconds
