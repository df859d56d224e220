"""Lattices against reference transcripts."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

from lattice_ie.errors import InputError, LatticeIEError, OverBudgetError
from lattice_ie.files import PathLike, numbered_lines
from lattice_ie.formats.context import Context
from lattice_ie.lattice.batch import Header, LatticeBatch
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader, report, run_stage
from lattice_ie.scoring.alignment import MAX_ARC_CELLS, MAX_STATE_CELLS
from lattice_ie.scoring.references import read_references
from lattice_ie.scoring.word_errors import (
    Hypothesis,
    UtteranceErrors,
    WerReport,
    count_errors,
    hypotheses_of,
    summarise,
)

_LOG = logging.getLogger("lattice_ie")
_TOO_LARGE = (
    f"is too large to score: the reference's words times a lattice's states may be {MAX_STATE_CELLS:,} at "
    f"most, and times its arcs {MAX_ARC_CELLS:,}. Prune it, or give a reference for each segment."
)


def score_wer(
    inputs: Inputs,
    reference: PathLike | None = None,
    *,
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> WerReport:
    """The word error rate of the best paths, and the least that any choice of paths could have.

    `reference` is a Kaldi `text` file, a folder that holds one, or JSON Lines of `{"id", "text"}`; by default
    it is the `text` of the `data` folder. Its ids are those of utterances or of their recordings. An
    utterance that cannot be read counts as deletions, and is handed to `on_failure` or else logged. The other
    arguments are those of `extract`.
    """
    reader = open_reader(inputs, read_options)
    reference = reader.context.options.data if reference is None else reference
    if reference is None:
        raise LatticeIEError("There is no reference. Give --reference, or a --data folder with a text file.")
    scorer = _Scorer(Path(reference), reader.context, on_failure)
    for header, result in run_stage(scorer.score_batch, reader, jobs, scorer.note_unread, on_progress):
        scorer.collect(header, result)
    return scorer.report()


_Result = UtteranceErrors | Hypothesis | InputError
"""A segment stays a hypothesis until the rest of its recording has been read."""


class _Scorer:
    """Threads may share `score_batch`. The other methods take its results in input order."""

    def __init__(self, path: Path, context: Context, on_failure: OnFailure | None) -> None:
        self._path = path
        self._context = context
        self._on_failure = on_failure
        self._references = read_references(path, context.vocabulary)
        self._read: set[str] = set()
        self._unread: set[str | None] = set()
        self._results: dict[str, UtteranceErrors | None] = {}
        """By reference id, in input order. None for one that is not scored yet, or cannot be."""
        self._parts: dict[str, list[Hypothesis]] = defaultdict(list)
        """By reference id, what is to be scored at the end."""

    def score_batch(self, batch: LatticeBatch) -> list[tuple[Header, _Result]]:
        return [(each.header, self._score_one(each)) for each in hypotheses_of(batch)]

    def collect(self, header: Header, result: _Result) -> None:
        name = self._reference_id(header)
        if name is not None and header.id in self._read:
            result = header.failure("comes a second time. Score the lattices of one decoding at a time.")
        elif name is not None:
            self._read.add(header.id)
            self._results[name] = result if isinstance(result, UtteranceErrors) else None
            if isinstance(result, Hypothesis):
                self._parts[name].append(result)
            else:
                self._parts.pop(name, None)  # An earlier lattice of this name could not be read.
        if isinstance(result, InputError):
            report(result, self._on_failure)

    def note_unread(self, failure: InputError) -> None:
        name = self._reference_id_of(failure.utterance or "")
        self._unread.add(failure.utterance)
        if name is not None and name not in self._results:
            self._results[name], self._parts[name] = None, []
        if name is None or self._on_failure:
            report(failure, self._on_failure)
        else:
            _LOG.warning("%s Its words count as deletions.", failure)

    def report(self) -> WerReport:
        if not self._read:
            raise LatticeIEError(
                f"{self._path}: no lattice that could be read has a transcript here. Its ids look like "
                f"{next(iter(self._references))}; if they name recordings, give the segments with --data."
            )
        for name, parts in self._parts.items():
            result = self._score(name, sorted(parts, key=lambda part: part.header.offset or 0.0))
            if isinstance(result, InputError):
                report(result, self._on_failure)
            else:
                self._results[name] = result
        scores = [score for score in self._results.values() if score is not None]
        if not any(score.words for score in scores):
            raise LatticeIEError(f"{self._path}: none of its words was scored, so there is no error rate.")
        missing = [name for name in self._references if name not in self._results]
        if missing:
            counts = f"{len(missing)} of {len(self._references)}"
            _LOG.warning(
                "%s: no lattice for %s transcripts, such as %s; left out.", self._path, counts, missing[0]
            )
        self._warn_of_absent_segments()
        return summarise(scores, len(missing))

    def _warn_of_absent_segments(self) -> None:
        """A recording's transcript does not say which words lie in a segment, so none can be left out."""
        if not (
            self._parts and self._context.data and (path := self._context.data.path / "segments").is_file()
        ):
            return
        segments, seen = (line.split()[0] for _, line in numbered_lines(path)), self._read | self._unread
        absent = [
            each for each in segments if each not in seen and self._reference_id_of(each) in self._parts
        ]
        if absent:
            warning = (
                "%s: no lattice for %d segments of the recordings, such as %s; their words are deletions."
            )
            _LOG.warning(warning, path, len(absent), absent[0])

    def _reference_id_of(self, utterance: str) -> str | None:
        header = Header(utterance, "", 0, 0)
        if self._context.data:
            self._context.data.place(header)
        return self._reference_id(header)

    def _reference_id(self, header: Header) -> str | None:
        return next((name for name in (header.id, header.recording) if name in self._references), None)

    def _score_one(self, hypothesis: Hypothesis) -> _Result:
        header = hypothesis.header
        name = self._reference_id(header)
        if name is None:
            return header.failure(f"has no transcript in {self._path}.")
        return self._score(name, [hypothesis]) if name == header.id else hypothesis

    def _score(self, name: str, parts: list[Hypothesis]) -> UtteranceErrors | InputError:
        try:
            return count_errors(name, parts, self._references[name], self._context.vocabulary)
        except OverBudgetError:
            return InputError(parts[0].header.source if parts else str(self._path), _TOO_LARGE, name)
