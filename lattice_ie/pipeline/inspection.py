"""What a lattice holds, and how it was read."""

from collections.abc import Iterator
from typing import Any

import msgspec

from lattice_ie.files import PathLike
from lattice_ie.formats.options import AUTOMATA
from lattice_ie.lattice.batch import Header, LatticeBatch, Timing
from lattice_ie.lattice.posteriors import best_texts, forward_backward
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader
from lattice_ie.pipeline.spreading.running import Job, Running, results_of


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
    scheduler: str | None = None,
    resume: PathLike | None = None,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> Iterator[LatticeInfo]:
    """Yield a description of each lattice, in input order. The arguments are those of `extract`."""
    running = Running(jobs, scheduler, on_failure, on_progress)
    return results_of(_InfoJob(inputs, read_options), running, LatticeInfo, resume)


class _InfoJob(Job[LatticeInfo]):
    needs_recordings = False

    def __init__(self, inputs: Inputs, options: dict[str, Any]) -> None:
        super().__init__(inputs, options)
        self.reader = open_reader(inputs, options, AUTOMATA)

    def stage(self, batch: LatticeBatch) -> list[LatticeInfo]:
        return _describe(batch.aligned())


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
