"""Times from counting frames, for Kaldi and k2 lattices."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from lattice_ie.formats.context import Context
from lattice_ie.formats.kaldi_setup import find_frame_shift, find_mark_files
from lattice_ie.formats.stream import Stream
from lattice_ie.jit import Floats, Ints, kernel, unsigned
from lattice_ie.lattice.batch import LatticeBatch, Topology
from lattice_ie.lattice.posteriors import forward_backward

_FASTEST_WORDS_A_SECOND = 5
_ICEFALL_SHIFT = 0.04
_SUBSAMPLED = (
    "nothing beside it gives the frame shift, and at {} s the speech would be too fast. "
    "For a chain model pass --frame-shift 0.03, or the segments with --data."
)
_NO_SHIFT = "nothing beside it gives the frame shift, so {}. Pass --frame-shift, or the segments with --data."


class Clock:
    """Times the batches of one file."""

    def __init__(self, stream: Stream, context: Context, shift: float | None = None) -> None:
        """`shift` is what the file itself says."""
        self._stream = stream
        self._context = context
        self._shift = shift if context.options.frame_shift is None else None
        self._is_settled = self._shift is not None
        self._is_first = True
        if self._is_settled:
            stream.origin.shift_from = "the file"

    @cached_property
    def _has_tokens(self) -> bool:
        return any(boundary is None for _, boundary in self._stream.origin.marks)

    def timed(self, batch: LatticeBatch) -> LatticeBatch:
        if batch.arcs.frame_count is None or batch.states.frame_count is None or not len(batch):
            return batch
        totals, time, origin = np.zeros(len(batch)), batch.states.time, self._stream.origin
        _count_frames(batch.topology, batch.arcs.frame_count, batch.states.frame_count, time, totals)
        timed = [
            (header, total) for header, total in zip(batch.headers, totals.tolist(), strict=True) if total
        ]
        is_exact = self._stream.companion.times_are_exact
        if self._is_first and not is_exact:
            origin.marks = find_mark_files(self._stream, self._context)
        if not self._is_settled:
            self._find_shift(batch, {header.id: int(total) for header, total in timed})
        self._is_first, shift = False, self._shift
        time *= shift or 0.0
        if shift is None:
            return batch
        origin.times_from = origin.times_from or ("the file" if is_exact else "frame counts, not aligned")
        for header, total in timed:
            header.timing = "exact" if is_exact else "approximate"
            header.frame_shift, header.duration = shift, total * shift
        self._context.fit_to_segments(batch)
        return replace(batch, aligner=self._aligner)

    @cached_property
    def _aligner(self) -> Callable[[LatticeBatch], LatticeBatch] | None:
        """The file's own, so that its batches join no others: a model may fit one file and not the next."""
        shared = self._context.aligner(self._stream.origin.marks)
        return shared and partial(shared)

    def _find_shift(self, batch: LatticeBatch, frames: dict[str, int]) -> None:
        stream, origin = self._stream, self._stream.origin
        self._shift, is_known = find_frame_shift(stream, self._context, frames)
        self._is_settled = is_known or self._context.data is None  # A later segment may have a length.
        was_guessed = stream.companion.frame_shift_is_guessed and self._context.options.frame_shift is None
        origin.shift_is_guessed = was_guessed or (not is_known and self._has_tokens)
        if is_known:
            return
        warning = None
        if not origin.format.startswith("k2"):
            if self._is_first and _seems_subsampled(batch, sum(frames.values()) * self._shift):
                warning, origin.shift_is_guessed = _SUBSAMPLED.format(self._shift), True
        elif self._has_tokens:
            self._shift, origin.shift_from = _ICEFALL_SHIFT, "icefall's custom"
            warning = _NO_SHIFT.format(f"{_ICEFALL_SHIFT} s is assumed")
        else:
            self._shift = origin.shift_from = None
            warning = _NO_SHIFT.format("it has no times") if origin.has_tokens else None
        if warning:
            self._context.warn_once(stream.name, warning)


def _seems_subsampled(batch: LatticeBatch, seconds: float) -> bool:
    """Whether the best paths would be spoken faster than anyone speaks."""
    words = batch.arcs.word[forward_backward(batch).best_arcs]
    n_words = np.count_nonzero(batch.vocabulary.key_of_word[words])
    return bool(n_words >= 30 and n_words > _FASTEST_WORDS_A_SECOND * seconds > 0)


@kernel
def _count_frames(topology: Topology, on_arc: Ints, at_end: Ints, before: Floats, totals: Floats) -> None:
    for arc in range(len(on_arc)):
        target = unsigned(topology.target[arc])
        before[target] = max(before[target], before[unsigned(topology.source[arc])] + on_arc[arc])
    for lattice in range(len(totals)):
        for state in range(topology.state_offsets[lattice], topology.state_offsets[lattice + 1]):
            totals[lattice] = max(totals[lattice], before[state] + at_end[state])
