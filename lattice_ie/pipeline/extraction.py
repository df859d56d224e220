"""The main job: lattices in, entities and topics out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from lattice_ie.entities.candidates import Entity, find_entities
from lattice_ie.errors import GrammarError, LatticeIEError
from lattice_ie.formats.symbols import SymbolTable
from lattice_ie.grammar.compiled import NO_TYPE, Grammar
from lattice_ie.grammar.coverage import report_unmatchable
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.grammar.sources import GrammarSource, built_in_grammar, load_grammar
from lattice_ie.lattice.batch import Header, LatticeBatch, Timing
from lattice_ie.lattice.posteriors import best_texts, forward_backward
from lattice_ie.lattice.prune import prune as pruned
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader, run_stage
from lattice_ie.topics.posteriors import Topic, find_topics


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
    entity_matcher: Matcher
    topic_matcher: Matcher | None = None
    threshold: float = 0.5
    all_candidates: bool = False
    supports: int = 0
    prune: float = 0.0

    def __post_init__(self) -> None:
        if not 1e-6 <= self.threshold <= 1:
            raise LatticeIEError(f"--threshold must lie between 0.000001 and 1, but is {self.threshold:g}.")
        if not 0 <= self.prune < 1:
            raise LatticeIEError(f"--prune is a posterior from 0 up to 1, but is {self.prune:g}.")
        if not 0 <= self.supports <= 10_000:
            raise LatticeIEError(f"--supports must lie between 0 and 10000, but is {self.supports}.")

    def __call__(self, batch: LatticeBatch) -> list[Extraction]:
        flow = forward_backward(batch)
        texts = best_texts(batch, flow)
        if self.prune:
            batch = pruned(batch, flow, self.prune)
            flow = forward_backward(batch)
        with self.entity_matcher.on(batch, flow) as matching:
            entities = find_entities(matching, self.threshold, self.all_candidates, self.supports)
        topics: list[list[Topic]] = [[] for _ in texts]
        if self.topic_matcher:
            with self.topic_matcher.on(batch, flow) as matching:
                topics = find_topics(matching)
        return list(map(_extraction, batch.headers, texts, entities, topics))


def extract(
    inputs: Inputs,
    *,
    grammar: GrammarSource | None = None,
    topic_grammar: GrammarSource | None = None,
    language: str = "en",
    threshold: float = 0.5,
    all_candidates: bool = False,
    supports: int = 0,
    prune: float = 0.0,
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> Iterator[Extraction]:
    """Yield the entities and topics of each utterance, in input order.

    `inputs` are files or folders, and `read_options` are the fields of `ReadOptions` and `RefineOptions`.
    `grammar` replaces the built-in one of `language`. A file or utterance that gives no result is raised as
    an `InputError`, or handed to `on_failure` so that the rest goes on. `on_progress` gets the bytes read and
    their total.
    """
    reader = open_reader(inputs, read_options, language=language)
    context, words = reader.context, reader.context.options.words
    entities = built_in_grammar(language) if grammar is None else load_grammar(grammar, words=words)
    topics = None if topic_grammar is None else load_grammar(topic_grammar, words=words)
    if topics and NO_TYPE in topics.tables.types:
        raise GrammarError("A topic grammar cannot have a rule whose type is None: topics do not compete.")
    sources = [each for each in (entities, topics) if each and each.entries]
    context.watch_symbol_tables(lambda table: _report(sources, table))
    extractor = Extractor(
        Matcher(entities, context.vocabulary),
        Matcher(topics, context.vocabulary, marks_entities=False) if topics else None,
        threshold,
        all_candidates,
        supports,
        prune,
    )
    return run_stage(extractor, reader, jobs, on_failure, on_progress)


def _report(grammars: list[Grammar], table: SymbolTable) -> None:
    for grammar in grammars:
        if table.path:
            report_unmatchable(grammar, table.symbols.values(), table.path)


def _extraction(header: Header, text: str, entities: list[Entity], topics: list[Topic]) -> Extraction:
    start, end = header.offset, header.end
    if end is None and header.duration is not None:
        start = start or 0.0
        end = round(start + header.duration, 6)
    recording = header.recording or header.id
    return Extraction(header.id, recording, header.speaker, start, end, header.timing, text, entities, topics)
