"""Entities by a model: candidates from each batch, and a decision on each whole recording."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from lattice_ie.entities.candidates import Placed, name_speakers
from lattice_ie.entities.decision.decider import decide
from lattice_ie.entities.decision.listing import listed
from lattice_ie.entities.model import EntityModel
from lattice_ie.entities.search.evidence import Columns
from lattice_ie.entities.search.known_names import NameFinder
from lattice_ie.entities.search.pool import LEAST_MATCH, OutsideTagger
from lattice_ie.entities.search.proposals import Proposals, Proposer
from lattice_ie.entities.search.reading import Reading
from lattice_ie.entities.search.view import View
from lattice_ie.entities.search.views import Views, gains_from_rescoring, views_of
from lattice_ie.formats.context import Context
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.lattice.batch import Header, LatticeBatch
from lattice_ie.pipeline.extractor import Extraction, Extractor
from lattice_ie.pipeline.refining import Recovery, RefineOptions, Step, rescorer
from lattice_ie.text.spoken import is_english


@dataclass(slots=True)
class Pending:
    """An utterance whose entities wait for the rest of its recording."""

    header: Header
    extraction: Extraction
    proposals: Proposals
    matches: list[list[Placed]]
    """By grammar: those that need no decision."""
    decided: Sequence[Placed] = ()
    """The extraction's entities, once it has them."""


class Viewer:
    """Threads may share one."""

    def __init__(self, context: Context, language: str) -> None:
        self._context, self._is_english = context, is_english(language)
        self._rescore: Step | None = None
        self._lock = threading.Lock()

    def looks_twice(self, header: Header) -> bool:
        return self._is_english and gains_from_rescoring(header)

    def __call__(self, batch: LatticeBatch, recovery: Recovery | None, least: float = 0.0) -> Iterator[Views]:
        """Those of the whole batch or, if its lattices need different ones, of each lattice."""
        for is_rescored, part in batch.split_by(self.looks_twice):
            yield views_of(part, self.rescore if is_rescored else None, recovery, least)

    @property
    def rescore(self) -> Step:
        with self._lock:
            self._rescore = self._rescore or rescorer(RefineOptions(lm="en"), self._context, warns=False)
            return self._rescore


class Deciding:
    """`extractor` has the options, the topics, and any grammar that adds to the model."""

    def __init__(
        self,
        model: EntityModel,
        context: Context,
        extractor: Extractor,
        recovery: Recovery | None,
        outside: OutsideTagger | None,
    ) -> None:
        self.model, self.context, self.extractor, self._recovery = model, context, extractor, recovery
        self.viewer, reading = (
            Viewer(context, model.settings.language),
            Reading(model.tagger, context.vocabulary),
        )
        self._matcher = Matcher(model.grammar, context.vocabulary) if model.grammar else None
        finder = NameFinder(recovery.metadata, reading, model.settings.language) if recovery else None
        self._proposer = Proposer(reading, self._matcher, finder, outside, keeps_paths=extractor.supports > 0)

    def views(self, batch: LatticeBatch) -> Iterator[Views]:
        return self.viewer(batch, self._recovery, self.extractor.prune)

    def pending(self, looked: Views) -> list[Pending]:
        view = looked.views[0]
        extractions = self.extractor.without_entities(view.batch, view.flow)
        return list(
            map(Pending, view.batch.headers, extractions, self._proposer(looked), self._matches(view))
        )

    def decide(self, recordings: list[list[Pending]]) -> Columns:
        """Fill in the entities, and return the evidence for all the candidates."""
        options, settings = self.extractor, self.model.settings
        proposals = [[each.proposals for each in recording] for recording in recordings]
        thresholds = (options.threshold or each for each in (settings.threshold, settings.text_threshold))
        evidence = decide(proposals, self.model.trees, *thresholds)
        for each in chain(*recordings):
            each.decided = listed(
                each.proposals.candidates, each.matches, options.all_candidates, options.supports
            )
            each.extraction.entities = [placed.entity for placed in each.decided]
            if each.header.turns:
                name_speakers(each.extraction.entities, each.header.turns)
        return evidence

    def _matches(self, view: View) -> list[list[list[Placed]]]:
        """By lattice: those of the model's grammar, and then those of the user's."""
        options, by_grammar = self.extractor, []
        if self._matcher and (self.model.settings.rule_types or options.all_candidates):
            by_grammar.append(list(map(self._undecided, options.match(self._matcher, view.batch, view.flow))))
        if options.entity_matcher:
            by_grammar.append(options.match(options.entity_matcher, view.batch, view.flow))
        return [[each[at] for each in by_grammar] for at in range(len(view.batch))]

    def _undecided(self, matches: list[Placed]) -> list[Placed]:
        """A match of a learnt type serves only `--all`, in case it was too faint to be a candidate."""
        settings = self.model.settings
        for each in (each.entity for each in matches if each.entity.type in settings.types):
            each.accepted, each.confidence = False, min(each.confidence, LEAST_MATCH)
        listed_types = settings.rule_types + settings.types * self.extractor.all_candidates
        return [each for each in matches if each.entity.type in listed_types]
