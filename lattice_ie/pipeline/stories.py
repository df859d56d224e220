"""`stories`: recordings in, stories out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from lattice_ie.entities import model as entity_models
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.grammar.sources import GrammarSource
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader
from lattice_ie.pipeline.extraction import compiled_grammars, matchers
from lattice_ie.pipeline.extractor import GRAMMAR_THRESHOLD, Extractor
from lattice_ie.pipeline.listening import Boundaries, Listener
from lattice_ie.pipeline.model_choice import Models, chosen_model
from lattice_ie.pipeline.spreading.running import Job, Result, Running, at_first_items, results_of
from lattice_ie.pipeline.story_telling import Story, Teller, tell
from lattice_ie.topics import model as topic_models
from lattice_ie.topics.gathering import Counting, TopicGrammar
from lattice_ie.topics.leaning import leanings
from lattice_ie.topics.terms import Terms
from lattice_ie.topics.thesaurus import Indexer, load_thesaurus
from lattice_ie.topics.thesaurus.tree import DEEPEST_LEVEL, THRESHOLD

_Told = TypeVar("_Told")


@dataclass(frozen=True, kw_only=True)
class StoryOptions:
    """docs/stories.md describes them. Those from `grammar` on are `extract`'s."""

    model: PathLike | None = None
    boundaries: PathLike | None = None
    whole: bool = False
    topics: bool = True
    topic_threshold: float | None = None
    topic_grammar: GrammarSource | None = None
    thesaurus: PathLike | Iterable[PathLike] = ()
    descriptor_share: float = THRESHOLD
    descriptor_levels: int = DEEPEST_LEVEL
    entities: bool = True
    entity_model: PathLike | None = None
    grammar: GrammarSource | None = None
    tagger: str | None = None
    language: str | None = None
    threshold: float | None = None
    all_candidates: bool = False
    supports: int = 0
    prune: float = 0.0

    def __post_init__(self) -> None:
        if self.topic_threshold is not None and not 0 < self.topic_threshold <= 1:
            raise LatticeIEError(
                f"--topic-threshold must be over 0 and at most 1, but is {self.topic_threshold:g}."
            )
        if not 0 <= self.descriptor_share <= 1 or self.descriptor_levels < 1:
            raise LatticeIEError(
                "--descriptor-share must lie between 0 and 1, and --descriptor-levels be 1 or more."
            )
        if not self.entities and any(
            each is not None for each in (self.entity_model, self.grammar, self.tagger)
        ):
            raise LatticeIEError("--no-entities does not go with --entity-model, --grammar or --tagger.")
        if not self.topics and self.topic_grammar is not None:
            raise LatticeIEError("--no-topics does not go with --topic-grammar.")


def stories(
    inputs: Inputs,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    resume: PathLike | None = None,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Iterator[Story]:
    """Yield the stories of each recording, in order.

    `options` are the fields of `StoryOptions`, `ReadOptions` and `RefineOptions`.
    The rest are as for `extract`.
    """
    job = _StoryJob(inputs, options)
    told = results_of(job, Running(jobs, scheduler, on_failure, on_progress), Story, resume)
    return job.checked(told, lambda story: story.recording)


class TellingJob(Job[Result]):
    """The models and the reader for one call.

    `for_index` keeps timed words, and takes recordings in parts.
    """

    def __init__(
        self,
        inputs: Inputs,
        options: dict[str, Any],
        *,
        default_language: str | None = None,
        for_index: bool = False,
    ) -> None:
        super().__init__(inputs, options)
        names = {field.name for field in fields(StoryOptions)}
        self._options = asked = StoryOptions(
            **{name: value for name, value in options.items() if name in names}
        )
        model, entity_model = _sorted_out(asked.model, asked.entity_model)
        self._own = None if model is None else topic_models.chosen_model(model, asked.language)
        language = self._own.settings.rules.language if self._own else asked.language
        self._is_built_in = asked.entities and entity_model is None and asked.grammar is None
        usual, chosen = language or default_language or "en", None
        if asked.entities and entity_model is not None:
            chosen = chosen_model(entity_model, language)
            usual = language = chosen.settings.language
        elif self._is_built_in and entity_models.has_built_in(usual):
            chosen = chosen_model(None, usual)
        elif asked.tagger is not None:
            raise LatticeIEError("--tagger gives evidence to a model. Pass --entity-model too.")

        self.boundaries, self.tellers = Boundaries(asked.boundaries), dict[Terms, Teller]()
        reading = {name: value for name, value in options.items() if name not in names}
        reader = open_reader(inputs, reading, language=usual, has_model=chosen is not None)
        reader.context.reads_titles = for_index
        entity_matcher, self._topic_matcher = matchers(reader, asked.grammar, asked.topic_grammar, language)
        extractor = Extractor(
            entity_matcher, None, asked.threshold, asked.all_candidates, asked.supports, asked.prune
        )
        models = Models(chosen, False, reader, extractor, asked.tagger) if chosen else None
        self.reader, self.context, self._thesauri = reader, reader.context, as_paths(asked.thesaurus)
        self.options |= compiled_grammars(entity_matcher, self._topic_matcher) | {"thesaurus": self._thesauri}
        self.language, self.can_be_copied = usual, asked.tagger is None
        self.listener = Listener(
            reader,
            self._counting,
            language,
            self.boundaries,
            extractor,
            models,
            default_language=usual,
            for_index=for_index,
        )
        self.refusal = self.listener.refusal

    def stage(self, batch: LatticeBatch) -> Sequence[Any]:
        return self.listener.stage(batch)

    def checked(self, results: Iterable[_Told], recording_of: Callable[[_Told], str]) -> Iterator[_Told]:
        """With warnings if the boundaries and the inputs are of different recordings."""
        boundaries, context = self.boundaries, self.context
        has_warned, unheard = False, dict.fromkeys(boundaries.spans)
        for result in results:
            name = recording_of(result)
            if boundaries.path and name not in boundaries.spans and not has_warned:
                has_warned = True
                hint = " If these are utterances of its recordings, give --data." * (context.data is None)
                lack = f"says nothing of some recordings, such as {name}, so they are searched."
                context.warn_once(str(boundaries.path), lack + hint)
            unheard.pop(name, None)
            yield result
        if lacking := [name for name in unheard if not self.reader.shard or self.reader.shard.has(name)]:
            lack = f"has {len(lacking)} recordings that the inputs lack, such as {lacking[0]}."
            context.warn_once(str(boundaries.path), lack)

    def _counting(self, code: str) -> Counting:
        """A topic grammar replaces the built-in topics, as a grammar replaces the built-in entities."""
        asked, matcher, vocabulary = self._options, self._topic_matcher, self.context.vocabulary
        used = self._own or topic_models.built_in_model(code)
        wants_model = asked.topics and (self._own is not None or matcher is None)
        used = used if wants_model else used.without_topics()
        lacking = ["topics"] * (wants_model and not used.classifier)
        lacking += ["entities"] * (self._is_built_in and not entity_models.has_built_in(code))
        if lacking:
            self.context.warn_once(
                code, f"has no built-in model, so its stories have no {' or '.join(lacking)}."
            )
        tree = load_thesaurus(self._thesauri, code) if self._thesauri else None
        terms = Terms(used.settings.rules, vocabulary, used.names)
        self.tellers[terms] = Teller(
            used,
            self.boundaries,
            asked.whole,
            asked.topic_threshold or (used.settings.threshold if used.classifier else GRAMMAR_THRESHOLD),
            bool(used.classifier or matcher),
            tree,
            asked.descriptor_share,
            asked.descriptor_levels,
        )
        return Counting(
            terms,
            bool(used.classifier and used.classifier.scorer.bigram),
            Matcher(used.grammar, vocabulary) if used.grammar else None,
            leanings(used),
            TopicGrammar(matcher, Matcher(matcher.grammar, vocabulary)) if matcher else None,
            Indexer(tree, vocabulary) if tree else None,
        )


class _StoryJob(TellingJob[Story]):
    def finish(self, recordings: list[list[Any]]) -> Iterator[list[Story]]:
        return at_first_items(recordings, tell(self.listener.finish(recordings), self.tellers.__getitem__))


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
