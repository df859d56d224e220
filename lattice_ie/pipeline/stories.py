"""`stories`: recordings in, stories out."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lattice_ie.entities import model as entity_models
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.formats.context import Context
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.grammar.sources import GrammarSource
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader
from lattice_ie.pipeline.extraction import matchers
from lattice_ie.pipeline.extractor import GRAMMAR_THRESHOLD, Extractor
from lattice_ie.pipeline.listening import Boundaries, Listener
from lattice_ie.pipeline.model_choice import Models, chosen_model
from lattice_ie.pipeline.story_telling import Story, Teller, tell
from lattice_ie.topics import model as topic_models
from lattice_ie.topics.gathering import Counting, TopicGrammar
from lattice_ie.topics.leaning import leanings
from lattice_ie.topics.recording import Recording
from lattice_ie.topics.terms import Terms
from lattice_ie.topics.thesaurus import Indexer, load_thesaurus
from lattice_ie.topics.thesaurus.tree import DEEPEST_LEVEL, THRESHOLD


def stories(
    inputs: Inputs,
    *,
    model: PathLike | None = None,
    boundaries: PathLike | None = None,
    whole: bool = False,
    topics: bool = True,
    topic_threshold: float | None = None,
    topic_grammar: GrammarSource | None = None,
    thesaurus: PathLike | Iterable[PathLike] = (),
    descriptor_share: float = THRESHOLD,
    descriptor_levels: int = DEEPEST_LEVEL,
    entities: bool = True,
    entity_model: PathLike | None = None,
    grammar: GrammarSource | None = None,
    tagger: str | None = None,
    language: str | None = None,
    threshold: float | None = None,
    all_candidates: bool = False,
    supports: int = 0,
    prune: float = 0.0,
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> Iterator[Story]:
    """Yield the stories of each recording, in order. docs/stories.md describes the arguments.

    Those from `grammar` on are `extract`'s, and so are `read_options`.
    """
    if topic_threshold is not None and not 0 < topic_threshold <= 1:
        raise LatticeIEError(f"--topic-threshold must be over 0 and at most 1, but is {topic_threshold:g}.")
    if not 0 <= descriptor_share <= 1 or descriptor_levels < 1:
        raise LatticeIEError(
            "--descriptor-share must lie between 0 and 1, and --descriptor-levels be 1 or more."
        )
    if not entities and any(each is not None for each in (entity_model, grammar, tagger)):
        raise LatticeIEError("--no-entities does not go with --entity-model, --grammar or --tagger.")
    if not topics and topic_grammar is not None:
        raise LatticeIEError("--no-topics does not go with --topic-grammar.")
    model, entity_model = _sorted_out(model, entity_model)
    own = None if model is None else topic_models.chosen_model(model, language)
    language = own.settings.rules.language if own else language
    is_built_in = entities and entity_model is None and grammar is None
    chosen = None
    if (entities and entity_model is not None) or (
        is_built_in and entity_models.has_built_in(language or "en")
    ):
        chosen = chosen_model(entity_model, language)
        language = language if entity_model is None else chosen.settings.language
    elif tagger is not None:
        raise LatticeIEError("--tagger gives evidence to a model. Pass --entity-model too.")

    known = Boundaries(boundaries)
    reader = open_reader(inputs, read_options, language=language or "en", has_model=chosen is not None)
    entity_matcher, topic_matcher = matchers(reader, grammar, topic_grammar, language)
    extractor = Extractor(entity_matcher, None, threshold, all_candidates, supports, prune)
    models = Models(chosen, False, reader, extractor, tagger) if chosen else None
    context, tellers = reader.context, dict[Terms, Teller]()
    vocabulary, thesauri = context.vocabulary, as_paths(thesaurus)

    def counting(code: str) -> Counting:
        """A topic grammar replaces the built-in topics, as a grammar replaces the built-in entities."""
        used = own or topic_models.built_in_model(code)
        wants_model = topics and (own is not None or topic_matcher is None)
        used = used if wants_model else used.without_topics()
        lacking = ["topics"] * (wants_model and not used.classifier)
        lacking += ["entities"] * (is_built_in and not entity_models.has_built_in(code))
        if lacking:
            context.warn_once(code, f"has no built-in model, so its stories have no {' or '.join(lacking)}.")
        tree = load_thesaurus(thesauri, code) if thesauri else None
        terms = Terms(used.settings.rules, vocabulary, used.names)
        least = topic_threshold or (used.settings.threshold if used.classifier else GRAMMAR_THRESHOLD)
        has_topics = bool(used.classifier or topic_matcher)
        tellers[terms] = Teller(
            used, known, whole, least, has_topics, tree, descriptor_share, descriptor_levels
        )
        return Counting(
            terms,
            bool(used.classifier and used.classifier.scorer.bigram),
            Matcher(used.grammar, vocabulary) if used.grammar else None,
            leanings(used),
            TopicGrammar(topic_matcher, Matcher(topic_matcher.grammar, vocabulary))
            if topic_matcher
            else None,
            Indexer(tree, vocabulary) if tree else None,
        )

    recordings = Listener(reader, counting, language, known, extractor, models).recordings(
        jobs, on_failure, on_progress
    )
    return tell(_checked(recordings, known, context), tellers.__getitem__)


def _sorted_out(
    model: PathLike | None, entity_model: PathLike | None
) -> tuple[PathLike | None, PathLike | None]:
    """`--model` may hold a topic model, an entity model as it does for `extract`, or both."""
    if model is None:
        return model, entity_model
    path = Path(model)
    has_entities = path.name == entity_models.MODEL_FILE or (path / entity_models.MODEL_FILE).is_file()
    if not has_entities or entity_model is not None:
        return model, entity_model
    return model if (path / topic_models.MODEL_FILE).is_file() else None, model


def _checked(
    recordings: Iterator[Recording], boundaries: Boundaries, context: Context
) -> Iterator[Recording]:
    has_warned, unheard = False, dict.fromkeys(boundaries.spans)
    for recording in recordings:
        if boundaries.path and recording.name not in boundaries.spans and not has_warned:
            has_warned = True
            hint = " If these are utterances of its recordings, give --data." * (context.data is None)
            lack = f"says nothing of some recordings, such as {recording.name}, so they are searched."
            context.warn_once(str(boundaries.path), lack + hint)
        unheard.pop(recording.name, None)
        yield recording
    if unheard:
        lack = f"has {len(unheard)} recordings that the inputs lack, such as {next(iter(unheard))}."
        context.warn_once(str(boundaries.path), lack)
