"""Text whose entities are marked: JSON Lines of tokens and spans, or CoNLL columns."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.cells import column_name, find_header, line_cells, typed_text

_SHAPE = '{"id", "tokens", "entities": [{"start", "end", "type"}]}'
_OBJECT = re.compile(r'{\s*"')
_TAG = re.compile(r"O|([BIESLU])-(.+)")
_BEFORE_TAG = re.compile(r'(\s|[,;] ?)"?(O|[BIESLU]-[^\s,;"]+)"?[\s,;]*$')
_HEADINGS = (
    {"token", "tokens", "word", "words"},
    {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags"},
)

_Rows = Iterator[tuple[int, list[str]]]


class Span(msgspec.Struct, frozen=True, order=True):
    start: int
    end: int
    """Counts tokens, and is exclusive."""
    type: str


class Sentence(msgspec.Struct):
    id: str
    document: str
    tokens: list[str]
    entities: list[Span]
    """In order. They do not overlap."""


class _Line(msgspec.Struct):
    entities: list[Span]
    id: str | int | None = None
    doc: str | int | None = None
    tokens: list[str] | None = None
    words: list[str] | None = None


def read_labelled(path: Path) -> list[Sentence]:
    lines = list(enumerate(typed_text(path).split("\n"), 1))
    first = next((line.lstrip() for _, line in lines if line.strip()), "")
    sentences = list(_json_lines(path, lines) if _OBJECT.match(first) else _columns(path, lines))
    if not sentences:
        raise LatticeIEError(f"{path}: holds no labelled sentences.")
    return sentences


def _json_lines(path: Path, lines: list[tuple[int, str]]) -> Iterator[Sentence]:
    decoder = msgspec.json.Decoder(_Line)
    for number, line in lines:
        if not line.strip():
            continue
        try:
            row = decoder.decode(line)
        except msgspec.DecodeError as error:
            raise LatticeIEError(f"{path}: line {number} is not {_SHAPE}: {error}.") from None
        tokens = row.words if row.tokens is None else row.tokens
        if tokens is None:
            raise LatticeIEError(f'{path}: line {number} has neither "tokens" nor "words".')
        entities, free = sorted(row.entities), 0
        for span in entities:
            if not free <= span.start < span.end <= len(tokens) or not span.type.strip():
                raise LatticeIEError(
                    f"{path}: line {number} has an entity from {span.start} to {span.end}. Offsets count "
                    f"its {len(tokens)} tokens, the end is exclusive, and entities have a type and do not "
                    "overlap."
                )
            free = span.end
        name = str(number if row.id is None else row.id)
        yield Sentence(name, name if row.doc is None else str(row.doc), tokens, entities)


def _columns(path: Path, lines: list[tuple[int, str]]) -> Iterator[Sentence]:
    """A token and its tag, such as `B-pers`, are the first and last fields of a line."""
    runs = groupby(_fields([line for _, line in lines]), lambda row: bool(row[1]))
    blocks = [[row for row in run if not _is_remark(row[1])] for has_tokens, run in runs if has_tokens]
    is_numbered = all(
        len(fields) > 2 and fields[0] == str(at) for rows in blocks for at, (_, fields) in enumerate(rows, 1)
    )
    for rows in filter(None, blocks):
        spans: list[Span] = []
        is_open = False
        for at, (number, fields) in enumerate(rows):
            if len(fields) < 2 or not (tag := _TAG.fullmatch(fields[-1])):
                raise LatticeIEError(
                    f"{path}: line {number} is neither {_SHAPE} nor a token and a tag such as O or B-pers."
                )
            mark, kind = tag.groups()
            if kind:
                goes_on = is_open and mark in "IEL" and spans[-1].type == kind
                spans.append(Span(spans.pop().start if goes_on else at, at + 1, kind))
            is_open = mark in ("B", "I")
        name = str(rows[0][0])
        yield Sentence(name, name, [fields[is_numbered] for _, fields in rows], spans)


def _fields(lines: list[str]) -> _Rows:
    """Each line's number and fields, of which there are none between sentences."""
    header = find_header(lines, lambda names: all(kind & {*names} for kind in _HEADINGS), "\t,; ")
    if header is None:
        # The comma of ", O" is a token.
        signs = {found[1][0] for line in lines[:200] if (found := _BEFORE_TAG.search(line, 1))}
        separator = signs.pop() if len(signs) == 1 else " "
        yield from ((number, _split(line, separator)) for number, line in enumerate(lines, 1))
        return
    names, sentence = list(map(column_name, header.names)), ""
    for number, line in enumerate(lines[header.at + 1 :], header.at + 2):
        fields = _split(line, header.separator, is_placed=True)
        cells = dict(zip(names, fields, strict=False))
        if (own := cells.get("sentence") or cells.get("sentence_id")) and own != sentence:
            sentence = own
            yield number, []
        named = [cell for kind in _HEADINGS for cell in [cells[name] for name in cells if name in kind][:1]]
        yield number, named if len(named) == 2 and not _is_remark(fields) else fields


def _split(line: str, separator: str, is_placed: bool = False) -> list[str]:
    """Between tabs or spaces a lone quotation mark is a token."""
    if separator in ",;":
        return line_cells(line, separator)
    fields = line.rstrip().split("\t") if is_placed and separator == "\t" and line.strip() else line.split()
    if '"' not in line:
        return fields
    fields = [each[1:-1].replace('""', '"') if re.fullmatch('".+"', each) else each for each in fields]
    return [] if set(fields) == {'""'} else fields


def _is_remark(fields: list[str]) -> bool:
    """A `#` that has a tag is a token."""
    has_tag = "=" not in fields and _TAG.fullmatch(fields[-1])
    return fields[0] == "-DOCSTART-" or (fields[0] == "#" and not has_tag)
