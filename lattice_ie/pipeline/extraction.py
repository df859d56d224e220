"""The main job: lattices in, entities and topics out."""

from collections.abc import Iterator, Sequence
from typing import Any

from lattice_ie.errors import GrammarError, LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.reader import Reader
from lattice_ie.formats.symbols import SymbolTable
from lattice_ie.grammar.compiled import NO_TYPE, Grammar
from lattice_ie.grammar.coverage import report_unmatchable
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.grammar.sources import GrammarSource, load_grammar
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader
from lattice_ie.pipeline.extractor import Extraction, Extractor
from lattice_ie.pipeline.spreading.running import Job, Running, results_of

_OWN_OPTIONS = (
    "grammar",
    "topic_grammar",
    "model",
    "tagger",
    "language",
    "threshold",
    "all_candidates",
    "supports",
    "prune",
)


def extract(
    inputs: Inputs,
    *,
    grammar: GrammarSource | None = None,
    model: PathLike | None = None,
    tagger: str | None = None,
    topic_grammar: GrammarSource | None = None,
    language: str | None = None,
    threshold: float | None = None,
    all_candidates: bool = False,
    supports: int = 0,
    prune: float = 0.0,
    jobs: int = 1,
    scheduler: str | None = None,
    resume: PathLike | None = None,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> Iterator[Extraction]:
    """Yield the entities and topics of each utterance, in input order.

    `inputs` are files or folders, and `read_options` are the fields of `ReadOptions` and `RefineOptions`.
    `grammar` replaces the built-in model of `language`, unless `model` is given too; then it adds to it.
    `tagger` names a Hugging Face model. A file or utterance that gives no result is raised as an
    `InputError`, or handed to `on_failure` so that the rest goes on. `on_progress` gets the bytes read and
    their total. `scheduler` is a Dask address, and `resume` a file that keeps what a long job has finished.
    """
    models = {"grammar": grammar, "topic_grammar": topic_grammar, "model": model, "tagger": tagger}
    listing = {"threshold": threshold, "all_candidates": all_candidates, "supports": supports, "prune": prune}
    job = _ExtractJob(inputs, models | listing | {"language": language} | read_options)
    return results_of(job, Running(jobs, scheduler, on_failure, on_progress), Extraction, resume)


class _ExtractJob(Job[Extraction]):
    def __init__(self, inputs: Inputs, options: dict[str, Any]) -> None:
        super().__init__(inputs, options)
        reading = dict(options)
        grammar, topic_grammar, model, tagger, language, *listing = map(reading.pop, _OWN_OPTIONS)
        self.needs_recordings, self.can_be_copied = grammar is None or model is not None, tagger is None
        if self.needs_recordings:
            from lattice_ie.pipeline.model_choice import Models, chosen_model

            chosen = chosen_model(model, language)
            self.reader = open_reader(inputs, reading, language=chosen.settings.language, has_model=True)
        elif tagger is None:
            self.reader = open_reader(inputs, reading, language=language or "en")
        else:
            raise LatticeIEError("--tagger gives evidence to a model. With --grammar, pass --model too.")
        both = matchers(self.reader, grammar, topic_grammar, language)
        self.options |= compiled_grammars(*both)
        self._extractor = Extractor(*both, *listing)
        if self.needs_recordings:
            self._models = Models(
                chosen, model is None and language is None, self.reader, self._extractor, tagger
            )

    def stage(self, batch: LatticeBatch) -> Sequence[Any]:
        return self._models.stage(batch) if self.needs_recordings else self._extractor(batch.aligned())

    def finish(self, recordings: list[list[Any]]) -> Iterator[list[Extraction]]:
        self._models.finish(recordings)
        return ([each.extraction] for recording in recordings for each in recording)


def compiled_grammars(entities: Matcher | None, topics: Matcher | None) -> dict[str, Grammar | None]:
    """As options, so that no worker compiles them again."""
    return {
        "grammar": entities.grammar if entities else None,
        "topic_grammar": topics.grammar if topics else None,
    }


def matchers(
    reader: Reader, grammar: GrammarSource | None, topic_grammar: GrammarSource | None, language: str | None
) -> tuple[Matcher | None, Matcher | None]:
    context = reader.context
    entities, topics = (
        None if each is None else load_grammar(each, words=context.options.words, language=language)
        for each in (grammar, topic_grammar)
    )
    if topics and NO_TYPE in topics.tables.types:
        raise GrammarError("A topic grammar cannot have a rule whose type is None: topics do not compete.")
    sources = [each for each in (entities, topics) if each and each.entries]
    context.watch_symbol_tables(lambda table: _report(sources, table))
    return (
        Matcher(entities, context.vocabulary) if entities else None,
        Matcher(topics, context.vocabulary, marks_entities=False) if topics else None,
    )


def _report(grammars: list[Grammar], table: SymbolTable) -> None:
    for grammar in grammars:
        if table.path:
            report_unmatchable(grammar, table.symbols.values(), table.path)
