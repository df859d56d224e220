"""Compiling a grammar, and trying it on sentences."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from lattice_ie.entities.candidates import Entity
from lattice_ie.errors import GrammarError, InputError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.formats.documents import Document, draft_of
from lattice_ie.formats.symbols import read_symbols
from lattice_ie.grammar.compiled import Grammar
from lattice_ie.grammar.coverage import report_unmatchable
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.grammar.sources import GrammarSource, Labels, load_grammar
from lattice_ie.grammar.tables import read_rows
from lattice_ie.lattice.assemble import assemble
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.pipeline.execution import within_budget
from lattice_ie.pipeline.extractor import Extraction, Extractor
from lattice_ie.text.keys import phrase_spellings


class CaseResult(msgspec.Struct):
    file: str
    line: int
    sentence: str
    expected: list[str]
    """The type, words and perhaps value of an entity that must be accepted; empty if none may be."""
    found: list[Entity]
    passed: bool


def compile_grammar(
    source: GrammarSource,
    *,
    words: PathLike | None = None,
    labels: Labels | None = None,
    language: str | None = None,
) -> Grammar:
    """Compile a source, or read a compiled file. `Grammar.save` writes the result.

    Given a recogniser's `words.txt`, warns of each phrase that it can never write. `words` also spells the
    labels of an FST that has no symbol table, and `labels` says whether those are bytes or word ids.
    `language` chooses among the labels of a thesaurus.
    """
    grammar = load_grammar(source, words=words, labels=labels, language=language)
    if words is not None:
        report_unmatchable(grammar, read_symbols(Path(words)).values(), Path(words))
    return grammar


def apply_grammar(
    grammar: GrammarSource, sentences: str | Iterable[str], *, all_candidates: bool = False
) -> list[Extraction]:
    """The entities of each sentence."""
    vocabulary = Vocabulary()
    extractor = Extractor(Matcher(load_grammar(grammar), vocabulary), all_candidates=all_candidates)
    texts = [sentences] if isinstance(sentences, str) else sentences
    documents = [Document(number, text) for number, text in enumerate(texts, 1)]
    results = []
    for result in within_budget(extractor, assemble(draft_of(documents, "text", vocabulary), {})[0]):
        if isinstance(result, InputError):
            raise result
        results.append(result)
    return results


def check_grammar(grammar: GrammarSource, case_files: PathLike | Iterable[PathLike]) -> list[CaseResult]:
    """Try each line of `sentence<TAB>type<TAB>words[<TAB>value]`, or `sentence<TAB>-` for no entity."""
    cases = [case for path in as_paths(case_files) for case in _read_cases(path)]
    for case, result in zip(cases, apply_grammar(grammar, [case.sentence for case in cases]), strict=True):
        case.found = result.entities
        fits = (_fits(entity, *case.expected) for entity in case.found)
        case.passed = any(fits) if case.expected else not case.found
    return cases


def _read_cases(path: Path) -> list[CaseResult]:
    cases = []
    for number, (sentence, *expected) in read_rows(path):
        if expected != ["-"] and len(expected) not in (2, 3):
            raise GrammarError(
                f"{path}: line {number} is neither sentence<TAB>type<TAB>words[<TAB>value] "
                "nor sentence<TAB>-."
            )
        cases.append(
            CaseResult(str(path), number, sentence, [] if expected == ["-"] else expected, [], False)
        )
    if not cases:
        raise GrammarError(f"{path}: has no cases.")
    return cases


def _fits(entity: Entity, kind: str, words: str, value: str | None = None) -> bool:
    same_words = phrase_spellings(entity.text)[0] in phrase_spellings(words)
    return entity.type == kind and same_words and value in (None, entity.value)
