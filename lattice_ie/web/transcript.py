"""A story's words in paragraphs, with its entities and the lattice's alternatives."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import msgspec

from lattice_ie.entities.candidates import Entity
from lattice_ie.index.records import StoredStory, Turn
from lattice_ie.text.entity_keys import entity_key

_LONGEST_PARAGRAPH, _MOST_ALTERNATIVES, _FAINTEST_ALTERNATIVE = 300, 5, 0.01


class Alternative(msgspec.Struct):
    text: str
    posterior: float


class ShownWord(msgspec.Struct):
    number: int
    """In its story, from 0."""
    text: str
    start: float | None
    end: float | None
    posterior: float
    alternatives: list[Alternative]


class Run(msgspec.Struct):
    """The words of one entity, or those between two."""

    words: list[ShownWord]
    entity: Entity | None
    is_lost: bool
    """The entity's own words are not these, which are the best path's."""


class Paragraph(msgspec.Struct):
    speaker: str | None
    start: float | None
    runs: list[Run]


class Stretch(NamedTuple):
    """What a paragraph is made from."""

    turn: Turn
    words: range


def stretches_of(story: StoredStory) -> Iterator[Stretch]:
    for turn in story.turns:
        for first in range(turn.first, turn.past, _LONGEST_PARAGRAPH):
            yield Stretch(turn, range(first, min(first + _LONGEST_PARAGRAPH, turn.past)))


def paragraphs_of(story: StoredStory, stretches: list[Stretch]) -> list[Paragraph]:
    """`stretches` follow each other."""
    shown = range(stretches[0].words.start, stretches[-1].words.stop)
    alternatives, paragraphs = _alternatives(story, shown), []
    entities = sorted((each for each in story.entities if each.accepted), key=lambda each: -each.confidence)
    for turn, numbers in stretches:
        words = [
            ShownWord(at, word.text, word.start, word.end, word.posterior, alternatives[at])
            for at, word in zip(numbers, story.words.best[numbers.start : numbers.stop], strict=True)
        ]
        start = turn.start if words[0].start is None else words[0].start
        paragraphs.append(Paragraph(turn.speaker, start, _runs(words, entities)))
    return paragraphs


def _alternatives(story: StoredStory, shown: range) -> dict[int, list[Alternative]]:
    found: dict[int, dict[str, float]] = {at: {} for at in shown}
    for rival in story.words.rivals:
        # One that stands between two words goes with the later.
        first = min(rival.first, len(story.words.best) - 1)
        for at in range(first, max(rival.past, first + 1)):
            if at in found and rival.text != story.words.best[at].text:
                found[at][rival.text] = max(found[at].get(rival.text, 0.0), rival.posterior)
    return {
        at: [
            Alternative(text, posterior)
            for text, posterior in sorted(own.items(), key=lambda each: -each[1])[:_MOST_ALTERNATIVES]
            if posterior >= _FAINTEST_ALTERNATIVE
        ]
        for at, own in found.items()
    }


def _runs(words: list[ShownWord], entities: list[Entity]) -> list[Run]:
    """Where entities overlap, the earlier in the list is marked."""
    owners: dict[int, tuple[int, Entity]] = {}
    for entity, span in _spans(words, entities):
        if owners.keys().isdisjoint(span):
            owners |= dict.fromkeys(span, (span.start, entity))
    runs = []
    for owner, places in groupby(range(len(words)), owners.get):
        own = [words[at] for at in places]
        heard = entity_key(" ".join(word.text for word in own))
        runs.append(
            Run(own, owner[1], entity_key(owner[1].text) not in heard) if owner else Run(own, None, False)
        )
    return runs


def _spans(words: list[ShownWord], entities: list[Entity]) -> Iterator[tuple[Entity, range]]:
    """By time if the words have times, and otherwise by their text."""
    middles = [
        (each.start + each.end) / 2 for each in words if each.start is not None and each.end is not None
    ]
    if len(middles) == len(words):
        for each in entities:
            if each.start is not None and each.end is not None:
                yield each, range(bisect_left(middles, each.start), bisect_left(middles, each.end))
        return
    keys = [_letters(word.text) for word in words]
    for each in sorted(entities, key=lambda each: -len(each.text)):
        wanted = list(map(_letters, each.text.split()))
        for at, key in enumerate(keys):
            if [key] == wanted[:1] and keys[at : at + len(wanted)] == wanted:
                yield each, range(at, at + len(wanted))


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, entity_key(word)))
