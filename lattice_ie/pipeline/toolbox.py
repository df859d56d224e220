"""Lattices in, lattices or transcripts out: converting, pruning, n-best lists and consensus."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.options import AUTOMATA
from lattice_ie.formats.writing.destination import Destination, Output
from lattice_ie.formats.writing.formats import check_format, choose_format, writer_of
from lattice_ie.formats.writing.output import write_pages
from lattice_ie.formats.writing.writer import Page
from lattice_ie.lattice import prune as pruning
from lattice_ie.lattice.batch import LatticeBatch, by_arc, look_up
from lattice_ie.lattice.networks import as_lattices
from lattice_ie.lattice.posteriors import forward_backward
from lattice_ie.lattice.reshape import with_offsets_in_times, with_posteriors_as_costs, with_spans
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader, report, run_stage

if TYPE_CHECKING:
    from lattice_ie.grammar.sources import GrammarSource
    from lattice_ie.pipeline.tagger import Tagger

KALDI_BEAM = 10.0
_MAX_N = 100_000
_MAY_LACK_WORDS = ("kaldi", "kaldi-text", *AUTOMATA)


def convert(inputs: Inputs, output: Output, *, entities: bool = False, **options: Any) -> int:
    """Write the lattices in the format `to`, by default their own, and return how many were written.

    `output` is a file, a folder, a Kaldi specifier or a binary stream. With `entities`, each becomes the FST
    that reads its words and writes its entities between tags. `grammar` and `language` choose the entities,
    there and in Lhotse supervisions. The options for reading are those of `extract`.
    """
    return _run(inputs, output, _as_they_are, writes_tags=entities, **options)


def prune(
    inputs: Inputs,
    output: Output,
    *,
    beam: float | None = None,
    posterior: float | None = None,
    density: float | None = None,
    **options: Any,
) -> int:
    """As `convert`, keeping the arcs that pass every test given; with none, those within a beam of 10.

    `beam` is as in Kaldi. `density` is the most arcs for each word of the best path.
    """
    for name, value, lowest, highest in (
        ("--beam", beam, 0, math.inf),
        ("--posterior", posterior, 0, 1),
        ("--density", density, 1, 1e9),
    ):
        if value is not None and not lowest <= value <= highest:
            raise LatticeIEError(f"{name} must lie between {lowest:g} and {highest:g}, but is {value:g}.")
    if beam is None:
        beam = KALDI_BEAM if posterior is None and density is None else math.inf

    def pruned(batch: LatticeBatch) -> Page:
        if posterior is not None:
            batch = pruning.prune(batch, forward_backward(batch), posterior)
        return _as_they_are(pruning.prune_by_beam(batch, beam, density))

    return _run(inputs, output, pruned, **options)


def rescore(inputs: Inputs, output: Output, *, lm: PathLike, **options: Any) -> int:
    """As `convert`, with the cost of `lm` added to each path, less that of `old_lm` if that is given."""
    if lm is None:
        raise LatticeIEError("Name the language model with --lm.")
    return _run(inputs, output, _as_they_are, lm=lm, **options)


def nbest(inputs: Inputs, output: Output, *, n: int = 10, **options: Any) -> int:
    """As `convert`, with the best path of each of the `n` best word strings as a lattice, keyed `id-rank`."""
    if not 1 <= n <= _MAX_N:
        raise LatticeIEError(f"-n must lie between 1 and {_MAX_N}, but is {n}.")
    from lattice_ie.lattice.ranking import ranked_paths

    suffixes = [f"-{rank}" for rank in range(1, n + 1)]

    def ranked(batch: LatticeBatch) -> Page:
        # Where words are ids, a filler is a word of the graph and counts, as it does in Kaldi.
        counts_fillers = [h.origin.holds_ids or h.origin.format == "kaldi-text" for h in batch.headers]
        word, key = batch.arcs.word, look_up(batch.vocabulary.key_of_word, batch.arcs.word)
        symbol = np.where(by_arc(batch, counts_fillers), 2 * word, np.maximum(2 * key - 1, 0))
        unplaced = [header.changed(recording=None, offset=None, end=None) for header in batch.headers]
        paths, counts = ranked_paths(replace(batch, headers=unplaced), symbol, n)
        lists = zip(unplaced, counts.tolist(), strict=True)
        return Page(paths, [header.id + suffix for header, count in lists for suffix in suffixes[:count]])

    return _run(inputs, output, ranked, is_light=False, **options)


def consensus(inputs: Inputs, output: Output, **options: Any) -> int:
    """As `convert`, with each lattice's confusion network, whose best path has the fewest expected errors.

    With `to="ctm"` that path is written with its words' confidences.
    """
    return _run(inputs, output, _as_they_are, is_consensus=True, **options)


def _as_they_are(batch: LatticeBatch) -> Page:
    return Page(batch, [header.id for header in batch.headers])


def _run(
    inputs: Inputs,
    output: Output,
    change: Callable[[LatticeBatch], Page],
    *,
    to: str | None = None,
    writes_tags: bool = False,
    is_consensus: bool = False,
    is_light: bool = True,
    grammar: "GrammarSource | None" = None,
    language: str = "en",
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> int:
    check_format(to)
    if writes_tags and not (to := to or "openfst").startswith("openfst"):
        raise LatticeIEError("An entity lattice is a transducer, so --to must be one of the openfst formats.")
    needs_words = writes_tags or to == "lhotse"
    reader = open_reader(inputs, read_options, () if needs_words else _MAY_LACK_WORDS, language)
    destination = Destination(output, reader.paths)
    if is_light and not needs_words:
        reader.read_in_bulk()

    @cache
    def tagger() -> "Tagger":
        from lattice_ie.pipeline.tagger import Tagger

        return Tagger(reader.context, grammar, language, writes_tags)

    if needs_words:
        tagger()

    def output_format() -> str:
        own = reader.first_format or ""
        loses_tokens = own.startswith("k2") and (is_consensus or reader.context.adds_words)
        return choose_format(to, "slf" if loses_tokens else own, destination)

    def stage(batch: LatticeBatch) -> list[Page]:
        page, needs = change(with_posteriors_as_costs(batch)), writer_of(output_format()).needs
        page.is_consensus = is_consensus
        if writes_tags:
            page.batch, page.outputs = tagger().entity_lattice(page.batch.aligned())
        elif page.is_consensus or needs != "arcs":
            page.batch = with_spans(page.batch)
        if needs != "networks" and reader.context.data is None:
            page.batch = with_offsets_in_times(page.batch)
        if page.is_consensus or needs == "networks":
            _add_networks(page, as_lattice=needs != "networks")
        if output_format() == "lhotse":
            page.entities = tagger().entities(page.batch)
        return [page]

    pages = run_stage(stage, reader, jobs, on_failure, on_progress, aligns=False)
    count = write_pages(
        pages,
        lambda: writer_of(output_format()),
        destination,
        reader.context,
        partial(report, on_failure=on_failure),
    )
    if reader.tally.had_no_share and not destination.is_folder:  # An older run's file must not stay.
        with destination:
            destination.write(b"")
            destination.finish()
    return count


def _add_networks(page: Page, as_lattice: bool) -> None:
    from lattice_ie.lattice.consensus import confusion_networks

    flow = forward_backward(page.batch)
    page.networks = confusion_networks(page.batch, flow, keeps_best_path=not page.is_consensus)
    page.log_prob = flow.log_prob
    if as_lattice:
        page.batch = as_lattices(page.networks, page.batch)
