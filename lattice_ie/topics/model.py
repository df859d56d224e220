"""A topic model, and its folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tokenize import TokenError
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from lattice_ie.bundle import DAMAGE, find_model, languages_in, read_bundle, within, write_bundle
from lattice_ie.errors import GrammarError, LatticeIEError
from lattice_ie.files import PathLike, replacing
from lattice_ie.grammar.compiled import Grammar, grammar_from
from lattice_ie.jit import Floats
from lattice_ie.text.spoken import check_language, language_code
from lattice_ie.text.terms import TermRules, built_in_rules
from lattice_ie.topics.meanings import NO_MEANINGS, Meanings
from lattice_ie.topics.models.calibration import Ranking, posteriors, ranking_of
from lattice_ie.topics.models.scorer import Scorer
from lattice_ie.topics.storage import members_of, tuple_from
from lattice_ie.topics.table import Table, table_of
from lattice_ie.topics.terms import Bag

FORMAT_VERSION = 1
MODEL_FILE = "topics.model"
BUILT_IN = Path(__file__).parent / "built_in"


class Settings(msgspec.Struct, frozen=True):
    rules: TermRules
    topics: list[str] = []
    threshold: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.4
    """F1 is greatest near half its own value."""


class Classifier(NamedTuple):
    scorer: Scorer
    calibration: Floats


@dataclass(frozen=True)
class TopicModel:
    settings: Settings
    names: list[str]
    """Of its terms, by id."""
    meanings: Meanings
    classifier: Classifier | None = None
    """Without one there are no topics, and the rest still serves to find stories."""
    grammar: Grammar | None = None
    """Its matches count as terms."""

    def classify(self, table: Table, names: Sequence[str]) -> tuple[Ranking, Floats]:
        """The best topics of each row, and their posteriors. `names` begins with the model's own."""
        assert self.classifier
        ranking = ranking_of(self.classifier.scorer.scores(table, self.meanings, names), table.sizes)
        return ranking, posteriors(ranking, self.classifier.calibration)

    def without_topics(self) -> "TopicModel":
        known = self.names[: max(len(self.meanings.frequency), 1)]
        return TopicModel(Settings(self.settings.rules), known, self.meanings)

    def save(self, folder: Path) -> None:
        members = {
            "settings.json": msgspec.json.encode(self.settings),
            "terms.json": msgspec.json.encode(self.names),
        }
        members |= members_of(self.meanings, "meanings") | members_of(self.classifier, "classifier")
        if self.grammar:
            members |= {f"grammar/{name}": content for name, content in self.grammar.members().items()}
        with replacing(folder / MODEL_FILE) as file:
            write_bundle(file, FORMAT_VERSION, members)


def built_in_languages() -> list[str]:
    return languages_in(BUILT_IN, MODEL_FILE)


@cache
def built_in_model(language: str) -> TopicModel:
    """In a language that has none, a model with no topics and no meanings."""
    if language_code(language) in built_in_languages():
        return load_model(BUILT_IN / language_code(language))
    return TopicModel(Settings(built_in_rules(language)), [""], NO_MEANINGS)


def chosen_model(source: PathLike | None, language: str | None) -> TopicModel:
    model = built_in_model(language or "en") if source is None else load_model(source)
    check_language(source, model.settings.rules.language, language)
    return model


def load_model(source: PathLike) -> TopicModel:
    path = find_model(source, MODEL_FILE, BUILT_IN)
    try:
        members = read_bundle(path, FORMAT_VERSION)
        settings = msgspec.json.decode(members["settings.json"], type=Settings)
        names = msgspec.json.decode(members["terms.json"], type=list[str])
        model = TopicModel(settings, names, tuple_from(Meanings, members, "meanings"))
        if settings.topics:
            own = within(members, "grammar/")
            classifier = tuple_from(Classifier, members, "classifier")
            model = replace(model, classifier=classifier, grammar=grammar_from(own) if own else None)
        _try_out(model)
        return model
    except (
        *DAMAGE,
        OSError,
        IndexError,
        TypeError,
        MemoryError,
        SyntaxError,
        TokenError,
        GrammarError,
    ) as error:
        raise LatticeIEError(f"{path}: is not a topic model, or is damaged ({error}).") from None


def _try_out(model: TopicModel) -> None:
    """Arrays that do not agree fail here, and not in the middle of a job."""
    frequency, codes, step = model.meanings
    if model.names[:1] != [""] or len(set(model.names)) < len(model.names):
        raise ValueError("its terms are not distinct")
    if codes.dtype != np.uint8 or codes.shape != (len(frequency), len(step) / 4):
        raise ValueError("its meanings do not agree")
    if model.classifier:
        last = np.array([len(model.names) - 1], np.int32)
        table = table_of([Bag(last, last, np.ones(1))])
        model.classify(table, model.names)
        scorer = model.classifier.scorer
        for scores in (scorer.unigram.scores(table), scorer.scores(table, model.meanings, model.names)):
            if scores.shape != (1, len(model.settings.topics)):
                raise ValueError("its topics do not agree")
