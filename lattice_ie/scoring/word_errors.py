"""Word error rates, of the best path and of the lattice's oracle."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from lattice_ie.jit import Ints
from lattice_ie.lattice.batch import Header, LatticeBatch, offsets_of
from lattice_ie.lattice.posteriors import forward_backward
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.scoring.alignment import WordGraph, align_words, closest_path, word_graph


class UtteranceErrors(msgspec.Struct, gc=False):
    utterance: str
    """The id in the reference, which may be a recording's."""
    words: int
    """In the reference."""
    errors: int
    substitutions: int
    deletions: int
    insertions: int
    oracle_errors: int
    text: str
    """The best path, without fillers."""
    oracle_text: str
    """A path with the fewest errors: the best path, if that is one."""


class WerReport(msgspec.Struct):
    utterances: int
    words: int
    errors: int
    substitutions: int
    deletions: int
    insertions: int
    wer: float
    """In percent, as is `oracle_wer`."""
    oracle_errors: int
    oracle_wer: float
    missing: int
    """The utterances of the reference that had no lattice. They are in no other figure."""
    by_utterance: list[UtteranceErrors]


class Hypothesis(NamedTuple):
    header: Header
    graph: WordGraph
    best_words: Ints


def hypotheses_of(batch: LatticeBatch) -> list[Hypothesis]:
    flow = forward_backward(batch)
    words, bounds = batch.arcs.word[flow.best_arcs], pairwise(flow.best_offsets.tolist())
    return [
        Hypothesis(batch.headers[lattice], word_graph(batch, lattice), words[start:end])
        for lattice, (start, end) in enumerate(bounds)
    ]


def count_errors(
    name: str, parts: Sequence[Hypothesis], reference: Ints, vocabulary: Vocabulary
) -> UtteranceErrors:
    """`parts` follow one another in time. With none, every word is a deletion."""
    words = np.concatenate([np.empty(0, np.int32), *(part.best_words for part in parts)])
    best = oracle = align_words(words, reference, vocabulary.key_of_word)
    if best.errors and any(len(part.graph.word) > len(part.best_words) for part in parts):
        closest = closest_path([part.graph for part in parts], reference, vocabulary.key_of_word)
        oracle = closest if closest.errors < best.errors else best
    offsets = offsets_of([len(best.words), len(oracle.words)])
    text, oracle_text = vocabulary.texts(np.concatenate([best.words, oracle.words]), offsets)
    kinds = (best.substitutions, best.deletions, best.insertions)
    return UtteranceErrors(name, len(reference), best.errors, *kinds, oracle.errors, text, oracle_text)


def summarise(scores: list[UtteranceErrors], missing: int) -> WerReport:
    """The references must have a word between them."""
    counts = ("words", "errors", "substitutions", "deletions", "insertions", "oracle_errors")
    total = {name: sum(getattr(score, name) for score in scores) for name in counts}
    return WerReport(
        utterances=len(scores),
        wer=round(100 * total["errors"] / total["words"], 4),
        oracle_wer=round(100 * total["oracle_errors"] / total["words"], 4),
        missing=missing,
        by_utterance=scores,
        **total,
    )
