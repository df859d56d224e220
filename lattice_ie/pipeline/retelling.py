"""Telling a recording's stories anew, from the utterances that an index has of it."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

import numpy as np

from lattice_ie.formats.stories import StorySpan
from lattice_ie.index.records import RecordingInfo, StoredPart, StoredStory, Turn, joined_words
from lattice_ie.index.writing import Utterance
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.pipeline.story_telling import Story, Teller, Told
from lattice_ie.topics.recording import Part, Recording, Stretch
from lattice_ie.topics.terms import Bag, Terms

_LEAST_COUNT, _FAINT_WORD = 0.002, 0.02


class Reteller:
    """New parts take the way through the stored form too, so that the order of arrival changes nothing."""

    def __init__(self, teller: Teller) -> None:
        self._teller = teller
        self._terms = Terms(teller.model.settings.rules, Vocabulary(), teller.model.names)
        concepts = teller.thesaurus.concepts if teller.thesaurus else []
        self._concepts = [f"{mark}{each.id}" for mark in "=?" for each in concepts]
        self._concept_numbers = {name: at for at, name in enumerate(self._concepts)}

    def utterances(self, recording: Recording) -> list[Utterance]:
        return [
            Utterance(
                header.id, header.end is not None, [self._stored(each, recording.terms) for each in parts]
            )
            for header, parts in recording.utterances
        ]

    def stories(self, wholes: Sequence[tuple[RecordingInfo, list[Utterance]]]) -> list[list[StoredStory]]:
        cuts = [
            self._cut(info, Recording(info.recording, self._parts(own), self._terms)) for info, own in wholes
        ]
        told = iter(self._teller.stories([each for own in cuts for each, _ in own], self._terms))
        return [
            [_stored_story(story, *each) for story, each in zip(islice(told, len(own)), own, strict=True)]
            for own in cuts
        ]

    def _cut(self, info: RecordingInfo, recording: Recording) -> list[tuple[Told, bool]]:
        """Each story, and whether it is known."""
        if not recording.is_timed or (self._teller.is_whole and not info.boundaries):
            return [((recording, recording.whole(), "story"), True)]
        if not info.boundaries:
            return [(each, False) for each in self._teller.search(recording)]
        known = list(
            recording.within([StorySpan(name, info.recording, *times) for name, *times in info.boundaries])
        )
        stretches = [*((each, True) for each in known), *((each, False) for each in _gaps(recording, known))]
        stretches.sort(key=lambda each: each[0].first)
        return [
            ((recording, each, "story"), is_known) for each, is_known in stretches if each.past > each.first
        ]

    def _stored(self, part: Part, terms: Terms) -> StoredPart:
        names, kept = terms.names, (each[part.bag.expected >= _LEAST_COUNT] for each in part.bag)
        rows = sorted(
            (names[term], names[previous], round(count, 3))
            for previous, term, count in zip(*(each.tolist() for each in kept), strict=True)
        )
        concepts = zip(*(each.tolist() for each in part.concepts or ()), strict=True)
        return StoredPart(
            part.passage,
            part.timed_words,
            [previous for _, previous, _ in rows],
            [term for term, _, _ in rows],
            [count for _, _, count in rows],
            part.entities,
            part.matched,
            {self._concepts[concept]: round(count, 6) for concept, count in concepts},
        )

    def _parts(self, utterances: list[Utterance]) -> list[Part]:
        terms, numbers, parts = self._terms, self._concept_numbers, []
        stored = [(utterance.name, each) for utterance in utterances for each in utterance.parts]
        said = [
            [word.text for word in (*each.words.best, *each.words.rivals) if word.posterior >= _FAINT_WORD]
            for _, each in stored
        ]
        readings = iter((2 * terms.vocabulary.add([text for own in said for text in own])).tolist())
        for (name, each), own in zip(stored, said, strict=True):
            known = {
                numbers[concept]: count for concept, count in each.concepts.items() if concept in numbers
            }
            concepts = np.array(list(known), np.int32), np.array(list(known.values()))
            bag = Bag(terms.ids(each.previous), terms.ids(each.terms), np.array(each.counts))
            words = np.fromiter(islice(readings, len(own)), np.int32)
            parts.append(
                Part(name, each.passage, bag, words, each.entities, each.matched, concepts, each.words)
            )
        return parts


def _gaps(recording: Recording, known: list[Stretch]) -> Iterator[Stretch]:
    """What lies in no known story can still be found."""
    is_covered = np.zeros(len(recording.parts), bool)
    for each in known:
        is_covered[each.first : each.past] = True
    for covered, run in groupby(range(len(is_covered)), is_covered.__getitem__):
        first, *_, last = [*run] * 2
        if not covered and recording.word_offsets[last + 1] > recording.word_offsets[first]:
            stretch = recording.stretch("", first, last + 1)
            yield stretch._replace(name=f"{recording.name}@{stretch.start:.0f}")


def _stored_story(story: Story, told: Told, is_known: bool) -> StoredStory:
    recording, stretch, _ = told
    parts, turns, first = recording.parts[stretch.first : stretch.past], [], 0
    for part in parts:
        passage, past = part.passage, first + len(part.timed_words.best)
        turns.append(Turn(part.utterance, passage.speaker, passage.start, passage.end, first, past))
        first = past
    place = story.story, story.recording, story.start, story.end, story.kind, is_known
    labels = story.topics, story.descriptors, story.key_terms, story.entities
    return StoredStory(*place, *labels, turns, joined_words([each.timed_words for each in parts]))
