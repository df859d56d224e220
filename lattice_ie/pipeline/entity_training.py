"""`train entities`: from labelled text, and lattices with references, to a model folder."""

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import numpy as np

from lattice_ie.bundle import card_path, model_folder
from lattice_ie.entities.card import TrainingReport, TrainingSet, model_card
from lattice_ie.entities.decision.fitting import Lesson, fit_trees, tagger_f1
from lattice_ie.entities.decision.trees import Trees
from lattice_ie.entities.model import (
    MODEL_FILE,
    EntityModel,
    Settings,
    built_in_model,
    has_built_in,
)
from lattice_ie.entities.outside import HuggingFaceTagger
from lattice_ie.entities.tagger.model import Tagger
from lattice_ie.entities.tagger.spelling import bare_key
from lattice_ie.entities.tagger.training import train_tagger
from lattice_ie.entities.tagger.vectors import Pretrained, read_vectors
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, as_paths, read_text, replacing, together
from lattice_ie.formats.labelled import Sentence, read_labelled
from lattice_ie.grammar.compiled import NO_TYPE
from lattice_ie.grammar.sources import GrammarSource, load_grammar
from lattice_ie.pipeline.execution import OnFailure, OnProgress
from lattice_ie.pipeline.lessons import Parts, text_lessons
from lattice_ie.pipeline.model_choice import chosen_model
from lattice_ie.pipeline.speech_lessons import LATTICES, REFERENCE, SpeechFolder
from lattice_ie.text.entity_types import types_for

THRESHOLD = 0.2
MOST_TYPES = 100
_TEXT_SUFFIXES = {".jsonl", ".json", ".conll", ".iob", ".bio", ".csv", ".tsv"}
_HELD_OUT, _LEAST_HELD_OUT, _MOST_HELD_OUT, _BLOCK = 0.1, 100, 3000, 30  # The last three count sentences.

Corpus = list[Sentence]


def train_entities(
    data: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    language: str | None = None,
    base: PathLike | None = None,
    grammar: GrammarSource | None = None,
    vectors: PathLike | None = None,
    vocabulary: PathLike | None = None,
    vocabulary_size: int = 100_000,
    epochs: int = 8,
    new_decision: bool = False,
    tagger: str | None = None,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
) -> TrainingReport:
    """Write a model and its card to the folder `output`. docs/training.md describes the arguments."""
    if not 1 <= epochs <= 1000 or vocabulary_size < 1:
        raise LatticeIEError("--epochs must lie between 1 and 1000, and --vocabulary-size be 1 or more.")
    if vocabulary is not None and vectors is None:
        raise LatticeIEError("--vocabulary goes with --vectors.")
    folder = model_folder(output, MODEL_FILE, base)
    files, speech = _sorted_out(as_paths(data))
    texts, references = list(map(read_labelled, files)), [read_labelled(each / REFERENCE) for each in speech]
    _check_types(texts or references)
    has_start = base is not None or has_built_in(language or "en")
    start = chosen_model(base, language) if has_start else None
    language = start.settings.language if start else language or "en"
    if not texts and (start is None or vectors is not None):
        raise LatticeIEError("A new tagger needs labelled text. Lattices train only the decision.")
    if start and not texts:
        _check_known(references, start.tagger.types)
    rules = load_grammar(grammar) if grammar is not None else start.grammar if start else None
    outside = None if tagger is None else HuggingFaceTagger(tagger)
    folder.mkdir(parents=True, exist_ok=True)
    card = card_path(folder / MODEL_FILE)

    splits = [(corpus, []) if speech else _split(corpus, sum(map(len, texts))) for corpus in texts]
    source: Tagger | Pretrained | None = start.tagger if start else None
    if vectors is not None:
        source = _pretrained(Path(vectors), vocabulary, vocabulary_size, texts)
    if isinstance(source, Tagger) and not texts:
        learnt = source
    else:
        logging.getLogger("lattice_ie").warning("training the tagger")
        learnt = train_tagger([rest for rest, _ in splits], language, source, epochs, on_progress)

    logging.getLogger("lattice_ie").warning("training the decision")
    parts = Parts(learnt, rules, language, outside)
    held_out = [
        pair
        for corpus, (_, documents) in zip(texts, splits, strict=True)
        for pair in text_lessons(parts, documents, corpus)
    ]
    lessons = [lesson for pair in held_out for lesson in pair]
    for seed, path in enumerate(speech):
        lessons += SpeechFolder(parts, path, seed).lessons(on_failure)
    # The trees that a language's model added are about its own tagger, so they do not suit a new one.
    teacher = start if base is not None or vectors is None else None
    trees, how = _decision(lessons, None if new_decision else teacher or built_in_model("en"))

    inherited = start.settings.rule_types if start and not texts else []
    offered = rules.types if rules and grammar is not None else inherited
    rule_types = [kind for kind in offered if kind != NO_TYPE and not types_for(kind, learnt.types)]
    settings = Settings(language, learnt.types, rule_types, THRESHOLD)
    sets = [_described(path.name, corpus, False) for path, corpus in zip(files, texts, strict=True)]
    sets += [
        _described(path.resolve().name, corpus, True) for path, corpus in zip(speech, references, strict=True)
    ]
    report = TrainingReport(
        language,
        learnt.types,
        rule_types,
        _origin(source, bool(texts), epochs),
        how,
        sets,
        tagger_f1([spoken for spoken, _ in held_out]),
    )
    with together(folder / MODEL_FILE, card), replacing(card) as file:
        EntityModel(settings, learnt, trees, rules).save(folder)
        file.write(model_card(report).encode(errors="replace"))
    return report


def _sorted_out(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """Files of labelled text, and folders of lattices with their references."""
    files, speech = [], []
    for path in paths:
        if (path / REFERENCE).is_file() and (path / LATTICES).exists():
            speech.append(path)
        elif not path.is_dir():
            files.append(path)
        elif inside := [
            each
            for each in sorted(path.glob("[!.]*"))
            if Path(each.name.lower().removesuffix(".gz")).suffix in _TEXT_SUFFIXES
        ]:
            files += inside
        else:
            raise LatticeIEError(f"{path}: holds neither labelled text nor {REFERENCE} and {LATTICES}/.")
    if not paths:
        raise LatticeIEError("There is nothing to train on.")
    return list({each.resolve(): each for each in files}.values()), speech


def _types_of(corpora: list[Corpus]) -> set[str]:
    return {span.type for corpus in corpora for each in corpus for span in each.entities}


def _check_known(references: list[Corpus], known: list[str]) -> None:
    types = _types_of(references)
    if unknown := sorted(types - {*known}):
        cause = (
            f"The references mark types that the base model does not know: {', '.join(unknown)}. "
            "Only labelled text teaches new types."
        )
        if len(unknown) == len(types):
            raise LatticeIEError(cause)
        logging.getLogger("lattice_ie").warning(cause)


def _check_types(corpora: list[Corpus]) -> None:
    types = _types_of(corpora)
    if not 1 <= len(types) <= MOST_TYPES:
        raise LatticeIEError(
            f"The data marks {len(types)} types of entity, but a model has 1 to {MOST_TYPES}."
        )


def _split(corpus: Corpus, n_in_all: int) -> tuple[Corpus, list[Corpus]]:
    """The tagger's sentences, and the documents that show the decision how it does on unseen ones."""
    if _HELD_OUT * n_in_all < _LEAST_HELD_OUT:
        return corpus, []
    documents = [list(run) for _, run in groupby(corpus, lambda each: each.document)]
    blocks = [each[at : at + _BLOCK] for each in documents for at in range(0, len(each), _BLOCK)]
    is_held = np.random.default_rng(0).permutation(len(blocks)) < int(
        len(blocks) * min(_HELD_OUT, _MOST_HELD_OUT / n_in_all)
    )
    rest = [each for block, held in zip(blocks, is_held, strict=True) if not held for each in block]
    return rest, [block for block, held in zip(blocks, is_held, strict=True) if held]


def _pretrained(path: Path, vocabulary: PathLike | None, size: int, corpora: list[Corpus]) -> Pretrained:
    words = {token for corpus in corpora for each in corpus for token in each.tokens}
    words.update(() if vocabulary is None else read_text(Path(vocabulary)).split())
    return read_vectors(path, set(map(bare_key, words)), size)


def _decision(lessons: list[Lesson], base: EntityModel | None) -> tuple[Trees, str]:
    n_candidates = sum(int(np.count_nonzero(each.weight)) for each in lessons)
    n_right = sum(each.is_right.sum() for each in lessons)
    if base and not n_right:
        return (
            base.trees,
            f"that of the {base.settings.language} base model, as too little data could be held out",
        )
    if not n_right:
        raise LatticeIEError("--new-decision needs lattices with references, or 1,000 labelled sentences.")
    start = f"added to the {base.settings.language} base model's" if base else "new"
    return fit_trees(lessons, base.trees if base else None), f"{start}, from {n_candidates:,} candidates"


def _origin(source: Tagger | Pretrained | None, is_trained: bool, epochs: int) -> str:
    if not is_trained:
        return "that of the base model"
    start = (
        "the base model's"
        if isinstance(source, Tagger)
        else "pretrained word vectors"
        if source
        else "nothing"
    )
    return f"trained from {start}, for at least {epochs} epochs"


def _described(name: str, corpus: Corpus, is_speech: bool) -> TrainingSet:
    counts = Counter(span.type for each in corpus for span in each.entities)
    return TrainingSet(
        name, is_speech, len(corpus), sum(len(each.tokens) for each in corpus), dict(sorted(counts.items()))
    )
