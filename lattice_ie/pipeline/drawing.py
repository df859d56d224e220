"""A picture of each lattice, with its entities."""

from collections.abc import Iterator
from typing import Any

import msgspec

from lattice_ie.drawing.marks import Mark, worth_showing
from lattice_ie.drawing.svg import picture
from lattice_ie.drawing.words import with_depth_as_time, words_of
from lattice_ie.errors import LatticeIEError
from lattice_ie.grammar.matcher import LOWEST_LISTED, Matcher
from lattice_ie.grammar.sources import GrammarSource, built_in_grammar, load_grammar
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader, run_stage
from lattice_ie.pipeline.extraction import Extractor


class Drawing(msgspec.Struct, gc=False):
    utterance: str
    svg: str


def draw(
    inputs: Inputs,
    *,
    grammar: GrammarSource | None = None,
    language: str = "en",
    min_posterior: float = 0.02,
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> Iterator[Drawing]:
    """Yield an SVG of each lattice, in input order.

    It shows the best path, and the other words and the entities of `min_posterior` or more. The other
    arguments are those of `extract`.
    """
    if not LOWEST_LISTED <= min_posterior <= 1:
        raise LatticeIEError(
            f"--min-posterior must lie between {LOWEST_LISTED} and 1, but is {min_posterior:g}."
        )
    reader = open_reader(inputs, read_options)
    words = reader.context.options.words
    entities = built_in_grammar(language) if grammar is None else load_grammar(grammar, words=words)
    extractor = Extractor(Matcher(entities, reader.context.vocabulary), all_candidates=True)

    def stage(batch: LatticeBatch) -> list[Drawing]:
        return [_drawing(batch.only(index), extractor, min_posterior) for index in range(len(batch))]

    return run_stage(stage, reader, jobs, on_failure, on_progress)


def _drawing(lattice: LatticeBatch, extractor: Extractor, min_posterior: float) -> Drawing:
    (header,) = lattice.headers
    if header.timing == "absent":
        lattice = with_depth_as_time(lattice)
    marks = [
        Mark(
            each.type,
            each.text,
            each.value,
            each.start or 0.0,
            each.end or 0.0,
            each.posterior,
            each.accepted,
        )
        for each in extractor(lattice)[0].entities
    ]
    path, others = words_of(lattice, min_posterior)
    return Drawing(
        header.id, picture(header.id, header.timing, path, others, worth_showing(marks, min_posterior))
    )
