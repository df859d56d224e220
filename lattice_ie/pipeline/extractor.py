"""What is found in an utterance, and finding it by grammars alone."""

from dataclasses import dataclass

import msgspec

from lattice_ie.entities.candidates import Entity, Placed, placed_entities
from lattice_ie.errors import LatticeIEError
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.lattice.batch import Header, LatticeBatch, Timing
from lattice_ie.lattice.posteriors import Flow, best_texts, forward_backward
from lattice_ie.lattice.prune import prune as pruned
from lattice_ie.topics.posteriors import Topic, find_topics

GRAMMAR_THRESHOLD = 0.5


class Extraction(msgspec.Struct, gc=False):
    """What was found in one utterance."""

    utterance: str
    recording: str
    speaker: str | None
    start: float | None
    """Seconds from the start of the recording, or None if nothing says."""
    end: float | None
    timing: Timing
    """How far the entities' times can be trusted."""
    text: str
    """The best path, without fillers."""
    entities: list[Entity]
    topics: list[Topic]


@dataclass(frozen=True)
class Extractor:
    entity_matcher: Matcher | None
    topic_matcher: Matcher | None = None
    threshold: float | None = None
    all_candidates: bool = False
    supports: int = 0
    prune: float = 0.0

    def __post_init__(self) -> None:
        if self.threshold is not None and not 1e-6 <= self.threshold <= 1:
            raise LatticeIEError(f"--threshold must lie between 0.000001 and 1, but is {self.threshold:g}.")
        if not 0 <= self.prune < 1:
            raise LatticeIEError(f"--prune is a posterior from 0 up to 1, but is {self.prune:g}.")
        if not 0 <= self.supports <= 10_000:
            raise LatticeIEError(f"--supports must lie between 0 and 10000, but is {self.supports}.")

    def __call__(self, batch: LatticeBatch) -> list[Extraction]:
        flow = forward_backward(batch)
        if self.prune:
            batch = pruned(batch, flow, self.prune)
            flow = forward_backward(batch)
        extractions = self.without_entities(batch, flow)
        if self.entity_matcher:
            for extraction, found in zip(
                extractions, self.match(self.entity_matcher, batch, flow), strict=True
            ):
                extraction.entities = [each.entity for each in found]
        return extractions

    def match(self, matcher: Matcher, batch: LatticeBatch, flow: Flow) -> list[list[Placed]]:
        with matcher.on(batch, flow) as matching:
            return placed_entities(
                matching, self.threshold or GRAMMAR_THRESHOLD, self.all_candidates, self.supports
            )

    def without_entities(self, batch: LatticeBatch, flow: Flow) -> list[Extraction]:
        topics: list[list[Topic]] = [[] for _ in batch.headers]
        if self.topic_matcher:
            with self.topic_matcher.on(batch, flow) as matching:
                topics = find_topics(matching)
        return list(map(_extraction, batch.headers, best_texts(batch, flow), topics))


def _extraction(header: Header, text: str, topics: list[Topic]) -> Extraction:
    recording = header.recording or header.id
    return Extraction(header.id, recording, header.speaker, *header.span, header.timing, text, [], topics)
