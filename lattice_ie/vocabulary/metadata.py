"""What an archive knows about its recordings: titles, summaries and lists of names."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.cells import (
    SEPARATORS,
    column_name,
    find_header,
    is_named_table,
    rows_under,
    typed_text,
)
from lattice_ie.formats.named_rows import lone_heading, named_rows
from lattice_ie.lattice.batch import Header
from lattice_ie.lm.classes import CLASSES

PERSON = "<person>"
"""No class of a model: the words of a person's name get `<first_name>` and `<surname>`."""

_CLASS_NAMES = {token.strip("<>"): token for token in (*CLASSES, "<unk>")} | {
    **dict.fromkeys(["person", "pers", "per"], PERSON),
    **dict.fromkeys(["gsp", "loc", "gpe", "location", "city", "country"], "<place>"),
    **dict.fromkeys(["org", "fac", "prod", "organisation", "organization", "company", "product"], "<name>"),
    **dict.fromkeys(["last_name", "lastname", "family_name"], "<surname>"),
    **dict.fromkeys(["firstname", "given_name"], "<first_name>"),
}
_NAME_COLUMNS = frozenset(["word", "words", "name", "names", "term", "terms"])
_CLASS_COLUMNS = frozenset(["class", "type", "tag", "category"])
_TEXT_COLUMNS = frozenset(["title", "summary", "description", "text"])
_NO_CONTENT = re.compile(r"^[ \t]*(?:(?:#|//)(?:[ \t].*)?|```.*)$", re.MULTILINE)
_LIKE_A_SENTENCE = re.compile(r"^[A-Z].* [a-z]{4,} |\w{5}[.!?]$")
_AUDIO_EXTENSION = re.compile(r"\.(wav|flac|opus|ogg|mp3|sph)$", re.IGNORECASE)
_MOST_WORDS_IN_A_NAME = 6


class Listed(str):
    """A line of a word list. It is one word or name, whatever its letter case."""

    word_class: str | None
    label: str | None
    """The class as the list names it."""

    def __new__(cls, text: str, word_class: str | None = None, label: str | None = None) -> Self:
        listed = super().__new__(cls, text)
        listed.word_class, listed.label = word_class, label
        return listed


@dataclass(frozen=True)
class Metadata:
    shared: list[str] = field(default_factory=list)
    """Texts that apply to every recording."""
    recordings: dict[str, list[str]] = field(default_factory=dict)
    fields: dict[str, dict[str, str]] = field(default_factory=dict)
    """By recording: its columns."""

    def texts(self, *recordings: str) -> list[str]:
        return self.shared + [text for each in recordings for text in self.recordings.get(each, [])]

    def keys_for(self, header: Header) -> tuple[str, ...]:
        """Its rows about a lattice: those of the recording, of the utterance, or of either's audio file."""
        names = dict.fromkeys([header.recording or header.id, header.id])
        return tuple(key for name in names for key in self.keys_named(name))

    def keys_named(self, name: str) -> list[str]:
        return self._keys_by_name.get(unicodedata.normalize("NFC", name), [])

    @cached_property
    def _keys_by_name(self) -> dict[str, list[str]]:
        keys: dict[str, list[str]] = {}
        for key in self.recordings:
            for name in {key, _AUDIO_EXTENSION.sub("", key)}:
                keys.setdefault(unicodedata.normalize("NFC", name), []).append(key)
        return keys

    def all_texts(self) -> list[str]:
        return self.shared + [text for texts in self.recordings.values() for text in texts]


def fingerprint(texts: list[str]) -> str | None:
    return (
        hashlib.blake2b("\n".join(sorted(texts)).encode(errors="replace"), digest_size=8).hexdigest()
        if texts
        else None
    )


def read_metadata(path: PathLike) -> Metadata:
    """JSON Lines or CSV with a `recording` column, or else a plain text or word list for every recording."""
    path = Path(path)
    text = unicodedata.normalize("NFC", _NO_CONTENT.sub("", typed_text(path)))
    rows = named_rows(path, text, _is_recording_column, is_all_text=True)
    if rows is None:
        return Metadata(shared=_plain_texts(path, text))
    recordings: dict[str, list[str]] = {}
    fields: dict[str, dict[str, str]] = {}
    for number, row in rows:
        names = [value for column, value in row if _is_recording_column(column)]
        texts = _strings([value for column, value in row if not _is_recording_column(column)])
        if not names or not isinstance(names[0], str | int) or not str(names[0]).strip():
            raise LatticeIEError(f'{path}: line {number} has no "recording" to say what it describes.')
        recordings.setdefault(str(names[0]).strip(), []).extend(texts)
        cells = {
            column.strip(): "; ".join(_strings(str(value) if isinstance(value, int | float) else value))
            for column, value in row
            if not _is_recording_column(column)
        }
        fields.setdefault(str(names[0]).strip(), {}).update(
            (column, cell) for column, cell in cells.items() if cell
        )
    return Metadata(recordings=recordings, fields=fields)


def _is_recording_column(column: str) -> bool:
    return column_name(column) in ("recording", "recording_id", "recordingid")


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str) and value.strip():
        yield value.strip()
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _plain_texts(path: Path, text: str) -> list[str]:
    lines = _named_entries(path, text)
    if lines is None:
        numbered = ((number, line.strip(SEPARATORS + " ")) for number, line in enumerate(text.split("\n"), 1))
        lines = [(number, line) for number, line in numbered if line]
    entries = [_entry(line) for _, line in lines]
    if sum(isinstance(entry, Listed) for entry in entries) < 0.8 * len(entries):
        return [line for _, line in lines]
    for (number, _), entry in zip(lines, entries, strict=True):
        if isinstance(entry, Listed) and (wrong := re.fullmatch(r"[^\t]+\t(<\w+>|[a-z_]+)", entry)):
            classes = ", ".join(token.strip("<>") for token in (*CLASSES, PERSON))
            raise LatticeIEError(
                f"{path}: line {number} has the class {wrong[1]!r}, which is none of {classes}."
            )
    return entries


def _named_entries(path: Path, text: str) -> list[tuple[int, str]] | None:
    """The rows of a word list that has a header, as `name<TAB>class`."""

    def is_header(names: list[str]) -> bool:
        if _NAME_COLUMNS & {*names} and _CLASS_COLUMNS & {*names}:
            return True
        # In `Zorvik,name` and `word,noun` the second cell is a class.
        is_entry = len(names) < 2 or (names[1] in _CLASS_NAMES and not _TEXT_COLUMNS & {*names[2:]})
        return is_named_table(path) and not is_entry and bool((_NAME_COLUMNS | _TEXT_COLUMNS) & {*names})

    lines = text.split("\n")
    header = find_header(lines, is_header) or lone_heading(path, lines, _NAME_COLUMNS.__contains__)
    if header is None:
        return None
    names = list(map(column_name, header.names))
    if _TEXT_COLUMNS & {*names} and not (_NAME_COLUMNS & {*names} and _CLASS_COLUMNS & {*names}):
        raise LatticeIEError(f'{path}: has no "recording" column to say what each row describes.')
    places = [
        min(map(names.index, kind & {*names})) for kind in (_NAME_COLUMNS, _CLASS_COLUMNS) if kind & {*names}
    ]
    rows = rows_under(path, lines, header, is_prose=True)
    return [
        (number, "\t".join(row[at][1] for at in places).strip()) for number, row in rows if row[places[0]][1]
    ]


def _label(cell: str) -> str:
    return column_name(cell.strip('<>" '))


def _entry(line: str) -> str:
    """A name with its class, a name alone, or else a sentence."""
    cells = line.split("\t") if "\t" in line else re.split(r'[,;|](?=(?:[^"]*"[^"]*")*[^"]*$)', line[:500])
    # After a mere space, "place" may be part of the name.
    cells = cells if cells[1:] else re.split(r" +(?=(?:<\w+>|\w+_name)$)", line)
    name, word_class, label = line, None, None
    for at in range(len(cells) - 1, -1, -1) if cells[1:] else ():
        if word_class := _CLASS_NAMES.get(_label(cells[at])):
            name, label = ",".join(cells[:at] or cells[1:2]).strip('" '), _label(cells[at])
            break
    words = name.split()
    is_sentence = len(words) > 2 and not word_class and _LIKE_A_SENTENCE.search(name)
    return line if is_sentence or len(words) > _MOST_WORDS_IN_A_NAME else Listed(name, word_class, label)
