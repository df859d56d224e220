"""From whole recordings to their stories, each with its topics, descriptors, key terms and entities."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice

import msgspec
import numpy as np

from lattice_ie.entities.candidates import Entity
from lattice_ie.pipeline.listening import Boundaries
from lattice_ie.topics.key_terms import key_terms
from lattice_ie.topics.labelling import StoryTopic, modelled_topics, with_matched
from lattice_ie.topics.model import TopicModel
from lattice_ie.topics.recording import Part, Recording, Stretch, with_lead
from lattice_ie.topics.segmenting.segmenter import Kind, segment
from lattice_ie.topics.table import table_of
from lattice_ie.topics.terms import Terms
from lattice_ie.topics.thesaurus import Descriptor, Thesaurus

_STORIES_AT_ONCE = 128


class Story(msgspec.Struct, gc=False):
    story: str
    recording: str
    start: float | None
    """Seconds from the start of the recording, or None if nothing says."""
    end: float | None
    kind: Kind
    topics: list[StoryTopic]
    """The best first. They are listed even if the story is rejected."""
    rejected: bool
    """It is on none of the topics that were looked for."""
    nbest_confidence: float | None
    descriptors: list[Descriptor]
    key_terms: list[str]
    entities: list[Entity]
    speakers: list[str]
    utterances: list[str]
    first_word: int
    end_word: int
    """These two count the words of the recording's best path."""
    text: str


Told = tuple[Recording, Stretch, Kind]


@dataclass(frozen=True)
class Teller:
    """For the recordings of one language."""

    model: TopicModel
    boundaries: Boundaries
    is_whole: bool
    threshold: float
    has_topics: bool
    thesaurus: Thesaurus | None
    descriptor_share: float
    descriptor_levels: int

    def cut(self, recording: Recording) -> list[Told]:
        if spans := self.boundaries.spans.get(recording.name):
            return [(recording, each, "story") for each in recording.within(spans)]
        if self.is_whole:
            return [(recording, recording.whole(), "story")]
        return self.search(recording)

    def search(self, recording: Recording) -> list[Told]:
        return [
            (recording, recording.stretch(f"{recording.name}-{number:03}", first, past), kind)
            for number, (first, past, kind) in enumerate(segment(recording, self.model), 1)
        ]

    def stories(self, told: list[Told], terms: Terms) -> Iterator[Story]:
        runs = [recording.parts[each.first : each.past] for recording, each, _ in told]
        table = table_of(list(map(with_lead, runs)))
        labels = modelled_topics(table, self.model, terms.names, self.threshold)
        words = [np.concatenate([np.empty(0, np.int32), *(each.words for each in run)]) for run in runs]
        rows = zip(told, runs, labels, key_terms(table, words, terms, self.model.meanings), strict=True)
        for (recording, stretch, kind), parts, (topics, confidence), telling in rows:
            text = " ".join(each.passage.text for each in parts if each.passage.text)
            topics = with_matched(topics, parts, self.threshold)
            for each in topics if kind != "story" else ():
                each.accepted = False
            first_word, end_word = recording.word_offsets[[stretch.first, stretch.past]].tolist()
            yield Story(
                stretch.name,
                recording.name,
                stretch.start,
                stretch.end,
                kind,
                topics,
                self.has_topics and not any(each.accepted for each in topics),
                confidence,
                self._descriptors(parts, end_word - first_word) if kind == "story" else [],
                telling,
                [entity for each in parts for entity in each.entities],
                list(dict.fromkeys(each.passage.speaker for each in parts if each.passage.speaker)),
                list(dict.fromkeys(each.utterance for each in parts)),
                first_word,
                end_word,
                text,
            )

    def _descriptors(self, parts: list[Part], n_words: int) -> list[Descriptor]:
        counted = [each.concepts for each in parts if each.concepts]
        if not self.thesaurus or not counted:
            return []
        concept, count = map(np.concatenate, zip(*counted, strict=True))
        return self.thesaurus.descriptors(
            concept, count, n_words, threshold=self.descriptor_share, deepest_level=self.descriptor_levels
        )


def tell(recordings: list[Recording], teller_of: Callable[[Terms], Teller]) -> list[list[Story]]:
    """Each one's stories.

    They are labelled many at a time, which for short recordings is several times faster.
    """
    cuts, stories = [teller_of(each.terms).cut(each) for each in recordings], list[Story]()
    for terms, run in groupby(chain(*cuts), lambda each: each[0].terms):
        while told := list(islice(run, _STORIES_AT_ONCE)):
            stories += teller_of(terms).stories(told, terms)
    waiting = iter(stories)
    return [list(islice(waiting, len(each))) for each in cuts]
