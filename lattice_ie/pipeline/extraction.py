"""The main job: lattices in, entities and topics out."""

from collections.abc import Iterator
from typing import Any

from lattice_ie.errors import GrammarError, LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.reader import Reader
from lattice_ie.formats.symbols import SymbolTable
from lattice_ie.grammar.compiled import NO_TYPE, Grammar
from lattice_ie.grammar.coverage import report_unmatchable
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.grammar.sources import GrammarSource, load_grammar
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader, run_stage
from lattice_ie.pipeline.extractor import Extraction, Extractor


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
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> Iterator[Extraction]:
    """Yield the entities and topics of each utterance, in input order.

    `inputs` are files or folders, and `read_options` are the fields of `ReadOptions` and `RefineOptions`.
    `grammar` replaces the built-in model of `language`, unless `model` is given too; then it adds to it.
    `tagger` names a Hugging Face model. A file or utterance that gives no result is raised as an
    `InputError`, or handed to `on_failure` so that the rest goes on. `on_progress` gets the bytes read and
    their total.
    """
    if grammar is not None and model is None:
        if tagger is not None:
            raise LatticeIEError("--tagger gives evidence to a model. With --grammar, pass --model too.")
        reader = open_reader(inputs, read_options, language=language or "en")
        extractor = Extractor(
            *matchers(reader, grammar, topic_grammar, language), threshold, all_candidates, supports, prune
        )
        return run_stage(extractor, reader, jobs, on_failure, on_progress)

    from lattice_ie.pipeline.model_choice import Models, chosen_model

    chosen = chosen_model(model, language)
    reader = open_reader(inputs, read_options, language=chosen.settings.language, has_model=True)
    extractor = Extractor(
        *matchers(reader, grammar, topic_grammar, language), threshold, all_candidates, supports, prune
    )
    models = Models(chosen, model is None and language is None, reader, extractor, tagger)
    return models.extractions(jobs, on_failure, on_progress)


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
