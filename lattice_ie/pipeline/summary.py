"""A whole decode at a glance."""

from collections import Counter
from typing import Any

import msgspec

from lattice_ie.errors import InputError
from lattice_ie.formats.options import AUTOMATA
from lattice_ie.lattice.assemble import IS_EMPTY
from lattice_ie.lattice.batch import LatticeBatch, Timing, by_arc, by_state, durations
from lattice_ie.lattice.posteriors import best_texts, forward_backward
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader, run_stage
from lattice_ie.pipeline.inspection import scales_of


class Setup(msgspec.Struct, frozen=True):
    """One way in which lattices were read, and where each of its settings came from."""

    format: str
    words: str | None
    acoustic_scale: float | None
    lm_scale: float | None
    scale_from: str
    frame_shift: float | None
    frame_shift_from: str | None
    timing: Timing
    timing_from: str | None
    lattices: int = 0


class Summary(msgspec.Struct):
    lattices: int
    empty: list[str]
    """The utterances for which the recogniser found no path."""
    failed: int
    """The other files and utterances that could not be read."""
    states: int
    arcs: int
    words: int
    """On the best paths."""
    duration: float | None
    depth: float | None
    """The mean number of arcs that cross a moment, as Kaldi's `lattice-depth` counts."""
    density: float | None
    """Arcs for each word of the best paths."""
    setups: list[Setup]


def summarize(
    inputs: Inputs,
    *,
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> Summary:
    """The arguments are those of `extract`, but a failure is counted and never raised."""
    failures: list[InputError] = []

    def note(error: InputError) -> None:
        failures.append(error)
        if on_failure:
            on_failure(error)

    totals: Counter[Any] = Counter()
    reader = open_reader(inputs, read_options, AUTOMATA)
    for counts in run_stage(_count, reader, jobs, note, on_progress, aligns=False):
        totals.update(counts)
    empty = [error.utterance for error in failures if error.utterance and error.cause == IS_EMPTY]
    setups = [
        msgspec.structs.replace(each, lattices=n) for each, n in totals.items() if isinstance(each, Setup)
    ]
    seconds, words = totals["seconds"], totals["words"]
    return Summary(
        sum(setup.lattices for setup in setups),
        empty,
        len(failures) - len(empty),
        totals["states"],
        totals["arcs"],
        words,
        round(seconds, 6) if seconds else None,
        round(totals["covered"] / seconds, 4) if seconds else None,
        round(totals["arcs"] / words, 4) if words else None,
        setups,
    )


def _count(batch: LatticeBatch) -> list[dict[Any, float]]:
    topology, time, headers = batch.topology, batch.states.time, batch.headers
    seconds = durations(batch)
    covered = ((time[topology.target] - time[topology.source]) * by_arc(batch, seconds > 0)).sum()
    after = by_state(batch, seconds) - time
    counts: dict[Any, float] = {
        "states": sum(header.stored_states for header in headers),
        "arcs": sum(header.stored_arcs for header in headers),
        "words": sum(len(text.split()) for text in best_texts(batch, forward_backward(batch))),
        "seconds": float(seconds.sum()),
        "covered": float(covered + after[batch.states.is_final].clip(min=0).sum()),
    }
    setups = (
        Setup(
            origin.format,
            str(origin.words) if origin.words else None,
            *scales_of(header),
            "the producer's posteriors" if header.follows_posteriors else origin.scale_from,
            header.frame_shift and round(header.frame_shift, 9),
            origin.shift_from if header.frame_shift else None,
            header.timing,
            None if header.timing == "absent" else origin.times_from or "the file",
        )
        for header in batch.aligned().headers
        for origin in [header.origin]
    )
    return [counts | Counter(setups)]
