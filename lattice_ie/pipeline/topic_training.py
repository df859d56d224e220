"""`train topics`."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import get_args

import numpy as np
from scipy.sparse import csr_array

from lattice_ie.bundle import card_path, model_folder
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, as_paths, replacing, together
from lattice_ie.formats.stories import TopicDocument, read_topic_documents
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.grammar.sources import GrammarSource, load_grammar
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.pipeline.execution import OnProgress
from lattice_ie.text.terms import acronyms_in
from lattice_ie.topics.card import TopicTrainingReport, model_card
from lattice_ie.topics.gathering import Counting
from lattice_ie.topics.model import MODEL_FILE, Classifier, Settings, TopicModel, chosen_model
from lattice_ie.topics.models.learning import learn
from lattice_ie.topics.models.scorer import Method
from lattice_ie.topics.recording import with_lead
from lattice_ie.topics.table import Sparse, table_of
from lattice_ie.topics.terms import Terms
from lattice_ie.topics.texts import parts_of_texts

MOST_TOPICS = 20_000
_SUFFIXES = {".jsonl", ".json", ".csv", ".tsv"}


def train_topics(
    data: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    language: str | None = None,
    method: Method = "discriminative",
    topic_grammar: GrammarSource | None = None,
    base: PathLike | None = None,
    on_progress: OnProgress | None = None,
) -> TopicTrainingReport:
    """Write a model and its card to the folder `output`. docs/topics.md describes the arguments."""
    if method not in get_args(Method):
        raise LatticeIEError(f"--method is one of {', '.join(get_args(Method))}, but is {method!r}.")
    folder, start = model_folder(output, MODEL_FILE, base), chosen_model(base, language).without_topics()
    files = {path: read_topic_documents(path) for each in as_paths(data) for path in _files(each)}
    documents = list(chain(*files.values()))
    topics, labels = _labels(documents)
    texts = [each.text for each in documents]
    rules = start.settings.rules.with_acronyms(acronyms_in(texts, start.settings.rules))
    grammar = None if topic_grammar is None else load_grammar(topic_grammar, language=rules.language)
    folder.mkdir(parents=True, exist_ok=True)

    terms = Terms(rules, Vocabulary(), start.names)
    matcher = Matcher(grammar, terms.vocabulary) if grammar else None
    table = table_of(
        list(map(with_lead, parts_of_texts(texts, Counting(terms, method == "bigram", matcher))))
    )
    if wordless := [topics[at] for at in np.flatnonzero(table.sizes @ labels == 0)]:
        raise LatticeIEError(f"The documents on the topic {wordless[0]!r} have no words but stop words.")
    learnt = learn(
        method, table, labels, start.meanings, terms.names, on_progress or (lambda done, total: None)
    )
    report = TopicTrainingReport(
        rules.language,
        method,
        dict(sum((Counter({path.name: len(own)}) for path, own in files.items()), Counter[str]())),
        dict(zip(topics, map(int, labels.sum(axis=0)), strict=True)),
        sum(not each.topics for each in documents),
        learnt.n_held_out,
        round(learnt.held_out_hits / learnt.n_held_out, 6) if learnt.n_held_out else None,
    )
    card, classifier = card_path(folder / MODEL_FILE), Classifier(learnt.scorer, learnt.calibration)
    with together(folder / MODEL_FILE, card), replacing(card) as file:
        TopicModel(Settings(rules, topics), terms.names, start.meanings, classifier, grammar).save(folder)
        file.write(model_card(report).encode(errors="replace"))
    return report


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    named = (each for each in sorted(path.iterdir()) if not each.name.startswith("."))
    if files := [each for each in named if Path(each.name.lower().removesuffix(".gz")).suffix in _SUFFIXES]:
        return files
    raise LatticeIEError(f"{path}: holds no JSON Lines or CSV files.")


def _labels(documents: list[TopicDocument]) -> tuple[list[str], Sparse]:
    """Spellings of a topic that differ only in case are one, under the commonest."""
    spelling: dict[str, str] = {}
    for name, _ in Counter(name for each in documents for name in each.topics).most_common():
        spelling.setdefault(name.casefold(), name)
    number = {key: at for at, key in enumerate(sorted(spelling))}
    if len(number) > MOST_TOPICS:
        raise LatticeIEError(
            f"The documents have {len(number):,} topics, and a model may have {MOST_TOPICS:,}."
        )
    if len(number) + any(not each.topics for each in documents) < 2:
        raise LatticeIEError("Training needs two topics, or one topic and some documents with none.")
    for key, name in spelling.items():
        if "," in key and all(part.strip() in number for part in key.split(",")):
            raise LatticeIEError(f"{name!r} looks like several topics. Part them with | or ;.")
    rows = [sorted({number[name.casefold()] for name in each.topics}) for each in documents]
    offsets = offsets_of(list(map(len, rows)))
    labels = csr_array((np.ones(offsets[-1]), list(chain(*rows)), offsets), (len(rows), len(number)))
    return [spelling[key] for key in number], labels
