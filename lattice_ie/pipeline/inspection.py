"""What a lattice holds, and how it was read."""

from collections.abc import Iterator
from typing import Any

import msgspec

from lattice_ie.formats.options import AUTOMATA
from lattice_ie.lattice.batch import Header, LatticeBatch, Timing
from lattice_ie.lattice.posteriors import best_texts, forward_backward
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader, run_stage


class LatticeInfo(msgspec.Struct, gc=False):
    utterance: str
    states: int
    """As stored, dead ends included; so is `arcs`."""
    arcs: int
    duration: float | None
    text: str
    log_prob: float
    """The natural logarithm of the sum over all paths, at the scales in force."""
    acoustic_scale: float | None
    """None, as is `lm_scale`, where paths are weighed by the producer's own posteriors."""
    lm_scale: float | None
    frame_shift: float | None
    timing: Timing


def lattice_info(
    inputs: Inputs,
    *,
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> Iterator[LatticeInfo]:
    """Yield a description of each lattice, in input order. The arguments are those of `extract`."""
    return run_stage(_describe, open_reader(inputs, read_options, AUTOMATA), jobs, on_failure, on_progress)


def scales_of(header: Header) -> tuple[float | None, float | None]:
    return (None, None) if header.follows_posteriors else (header.acoustic_scale, header.lm_scale)


def _describe(batch: LatticeBatch) -> list[LatticeInfo]:
    flow = forward_backward(batch)
    return [
        LatticeInfo(
            header.id,
            header.stored_states,
            header.stored_arcs,
            None if header.duration is None else round(header.duration, 6),
            text,
            round(log_prob, 9) + 0.0,
            *scales_of(header),
            None if header.frame_shift is None else round(header.frame_shift, 9),
            header.timing,
        )
        for header, text, log_prob in zip(
            batch.headers, best_texts(batch, flow), flow.log_prob.tolist(), strict=True
        )
    ]
