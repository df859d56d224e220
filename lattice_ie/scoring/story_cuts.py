"""Laying the reference's stories and the results' on the same row of units."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import read_packed_text
from lattice_ie.formats.data_files import read_data
from lattice_ie.formats.named_rows import is_json
from lattice_ie.formats.stories import Record, StorySpan, read_boundaries, read_records
from lattice_ie.jit import Floats
from lattice_ie.scoring.segmentation import Cuts, nearest_cuts
from lattice_ie.scoring.story_results import FoundStory
from lattice_ie.text.keys import is_filler, split_words

Unit = Literal["utterance", "sentence", "second"]
_MOST_SECONDS = 10**7


class Recording(NamedTuple):
    name: str
    cuts: Cuts
    fine_cuts: Cuts
    """In words for sentences, and else in seconds."""


class _Text(msgspec.Struct):
    id: str | int
    sentences: list[str]
    boundaries: list[int]


class _Utterances:
    def __init__(self, path: Path) -> None:
        self._path, self._times = path, defaultdict[str, list[tuple[float, float]]](list)
        corpus, _ = read_data(path)
        for name, (recording, start, end, _) in (corpus.segments or {}).items():
            if name not in corpus.containers:
                self._times[recording].append((start, math.inf if end is None else end))

    def of(self, recording: str) -> Floats:
        """A row of starts and a row of ends."""
        if recording not in self._times:
            raise LatticeIEError(f"{self._path}: has no segments of the recording {recording}.")
        return np.array(sorted(self._times[recording])).T


def cut_recordings(
    reference: Path, results: dict[str, list[FoundStory]], data: Path | None
) -> tuple[Unit, list[Recording]]:
    """Every recording of the reference. One with no results has no cuts found."""
    utterances = None if data is None else _Utterances(data)
    records = read_records(reference, "sentences") if is_json(read_packed_text(reference)) else []
    if records and "sentences" in records[0][1]:
        texts = [_text_cuts(text, results.get(str(text.id), []), utterances) for text in _texts(records)]
        return "sentence", texts
    spans = defaultdict[str, list[StorySpan]](list)
    for span in read_boundaries(reference):
        spans[span.recording].append(span)
    timed = [_timed_cuts(name, each, results.get(name, []), utterances) for name, each in spans.items()]
    return "utterance" if utterances else "second", timed


def _texts(records: list[tuple[str, Record]]) -> Iterator[_Text]:
    seen = set()
    for line, record in records:
        try:
            text = msgspec.convert(record, _Text)
        except msgspec.ValidationError as error:
            raise LatticeIEError(f'{line} is not {{"id", "sentences", "boundaries"}}: {error}.') from None
        if not text.sentences or not all(0 <= each <= len(text.sentences) for each in text.boundaries):
            raise LatticeIEError(f"{line} has {len(text.sentences)} sentences, too few for its boundaries.")
        if str(text.id) in seen:
            raise LatticeIEError(f"{line} labels {text.id} a second time.")
        seen.add(str(text.id))
        yield text


def _text_cuts(text: _Text, stories: list[FoundStory], utterances: _Utterances | None) -> Recording:
    name, labelled = str(text.id), np.unique(np.array(text.boundaries, np.int64))
    lengths = [sum(not is_filler(word) for word in split_words(each)) for each in text.sentences]
    offsets = np.cumsum([0, *lengths])
    n_words = int(offsets[-1])
    if utterances:
        times = utterances.of(name)
        if times.shape[1] != len(lengths):
            raise LatticeIEError(
                f"{name} has {len(lengths)} sentences, but {times.shape[1]} utterances in --data."
            )
        found = nearest_cuts(_starts(stories), *times)
        words = offsets[found]
    else:
        if any(story.first_word is None for story in stories):
            raise LatticeIEError(
                f'A result for {name} has no "first_word". To place it by time, give --data.'
            )
        if (counted := max((story.end_word or 0 for story in stories), default=0)) not in (0, n_words):
            message = (
                "%s has %d words in the reference and %d in the results, so boundaries may be misplaced."
            )
            logging.getLogger("lattice_ie").warning(message, name, n_words, counted)
        words = np.unique(np.array([story.first_word for story in stories], np.int64))
        found = nearest_cuts(words.astype(float), offsets[:-1], offsets[1:])
    return Recording(
        name, Cuts(len(lengths), labelled, found), Cuts(max(n_words, 1), offsets[labelled], words)
    )


def _timed_cuts(
    name: str, spans: list[StorySpan], stories: list[FoundStory], utterances: _Utterances | None
) -> Recording:
    sides = np.unique([span.start for span in spans]), _starts(stories)
    first, last = sides[0][0], max(span.end for span in spans)
    if last - first > _MOST_SECONDS:
        raise LatticeIEError(f"The stories of {name} end at {last:g}. Give times in seconds.")
    steps = [np.rint(each[1:].clip(max=last + 1) - first).astype(np.int64) for each in sides]
    seconds = Cuts(max(round(last - first), 1), *steps)
    if utterances is None:
        return Recording(name, seconds, seconds)
    times = utterances.of(name)
    return Recording(name, Cuts(times.shape[1], *(nearest_cuts(each, *times) for each in sides)), seconds)


def _starts(stories: list[FoundStory]) -> Floats:
    for story in stories:
        if story.start is None:
            raise LatticeIEError(
                f"The result {story.place().id} has no times. Only a reference of "
                '{"id", "sentences", "boundaries"}, without --data, needs none.'
            )
    return np.unique(np.array([story.start for story in stories], float))
