"""What an index stores. Each record is JSON in a zlib stream, and a new field needs a default."""

import zlib
from typing import TypeVar

import msgspec
from isal import isal_zlib

from lattice_ie.entities.candidates import Entity
from lattice_ie.topics.labelling import StoryTopic
from lattice_ie.topics.passages import Passage
from lattice_ie.topics.thesaurus import Descriptor

_Record = TypeVar("_Record")


class Word(msgspec.Struct, array_like=True, gc=False):
    text: str
    start: float | None
    """Seconds from the start of the recording, or None if the input has no word times."""
    end: float | None
    posterior: float
    first: int
    past: int
    """It stands in place of the best path's words from `first` up to this one. They may be none."""


class Words(msgspec.Struct, gc=False):
    best: list[Word]
    rivals: list[Word]
    """The lattice's other words, in order of time."""


class StoredPart(msgspec.Struct, gc=False):
    """All that is needed to cut and label a recording again when more of it arrives."""

    passage: Passage
    words: Words
    previous: list[str]
    terms: list[str]
    counts: list[float]
    entities: list[Entity]
    matched: dict[str, float]
    concepts: dict[str, float]


class Turn(msgspec.Struct, gc=False):
    """A passage of a story."""

    utterance: str
    speaker: str | None
    start: float | None
    end: float | None
    first: int
    past: int
    """These two count the story's best words."""


class StoredStory(msgspec.Struct, gc=False):
    story: str
    recording: str
    start: float | None
    end: float | None
    kind: str
    is_known: bool
    """It is a document or was given in boundaries, and was not found by the search for stories."""
    topics: list[StoryTopic]
    descriptors: list[Descriptor]
    key_terms: list[str]
    entities: list[Entity]
    turns: list[Turn]
    words: Words

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words.best)

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(each.speaker for each in self.turns if each.speaker))


class RecordingInfo(msgspec.Struct, gc=False):
    recording: str
    date: str | None = None
    """As YYYY-MM-DD."""
    metadata: dict[str, str] = {}
    audio: str | None = None
    """The absolute path of its sound file."""
    boundaries: list[tuple[str, float, float]] = []


def packed(record: object) -> bytes:
    """Rounded numbers pack better as text than as binary floats."""
    return zlib.compress(msgspec.json.encode(record))


def unpacked(content: bytes, kind: type[_Record]) -> _Record:
    return msgspec.json.decode(isal_zlib.decompress(content), type=kind)


def joined_words(runs: list[Words]) -> Words:
    whole = Words([], [])
    for run in runs:
        shift = len(whole.best)
        for own, words in ((whole.best, run.best), (whole.rivals, run.rivals)):
            own += [Word(w.text, w.start, w.end, w.posterior, w.first + shift, w.past + shift) for w in words]
    return whole
