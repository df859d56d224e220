"""Running a stage over a stream of batches, in order, on one thread or several."""

import os
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from lattice_ie.errors import InputError, LatticeIEError, OverBudgetError
from lattice_ie.files import PathLike
from lattice_ie.formats.context import Outcome
from lattice_ie.formats.options import AudioOptions, ReadOptions
from lattice_ie.formats.reader import Reader
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.pipeline.refining import RefineOptions, refining_steps


class Automaton(Protocol):
    """A `k2.Fsa`, of one lattice or many."""

    def as_dict(self) -> dict[str, Any]: ...


Input = PathLike | Mapping[str, Any] | Automaton
Inputs = Input | Iterable[Input]
OnFailure = Callable[[InputError], object]
OnProgress = Callable[[int, int], object]

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_TOO_LARGE = (
    "needs more time or memory than one lattice may take. "
    "Prune it first; with a grammar, try --prune 0.001, leave out --all, or bound the repeats."
)


def open_reader(
    inputs: Inputs,
    options: dict[str, Any],
    may_lack_words: Container[str] = (),
    language: str = "en",
    *,
    has_model: bool = False,
) -> Reader:
    """`options` are the fields of `ReadOptions`, `RefineOptions` and `AudioOptions`, and `tally`."""
    options = dict(options)
    tally = options.pop("tally", None)
    refine, audio = (
        {field.name: options.pop(field.name) for field in fields(kind) if field.name in options}
        for kind in (RefineOptions, AudioOptions)
    )
    refining, read = RefineOptions(**refine), ReadOptions(**options)
    is_one = isinstance(inputs, str | os.PathLike | Mapping) or hasattr(inputs, "as_dict")
    needs_words = refining.lm is not None or refining.metadata is not None
    reader = Reader(
        [inputs] if is_one else cast(Iterable[Any], inputs), read, () if needs_words else may_lack_words
    )
    reader.steps = refining_steps(refining, reader.context, language, has_model)

    def hear(files: list[Path]) -> Iterator[Outcome]:
        from lattice_ie.pipeline.audio_inputs import lattices_of
        from lattice_ie.pipeline.recognisers import DecodeOptions

        return lattices_of(
            files, reader, DecodeOptions(**audio, metadata=refining.metadata, language=language)
        )

    reader.hear, reader.tally = hear, tally or reader.tally
    return reader


def run_stage(
    stage: Callable[[LatticeBatch], Sequence[_Result | InputError]],
    reader: Reader,
    jobs: int,
    on_failure: OnFailure | None,
    on_progress: OnProgress | None,
    *,
    aligns: bool = True,
) -> Iterator[_Result]:
    """The stage's results in input order. Without `on_failure`, the first failure is raised."""
    check_jobs(jobs)
    reader.jobs = jobs

    def whole_stage(batch: LatticeBatch) -> Sequence[_Result | InputError]:
        return stage(batch.aligned() if aligns else batch)

    def work(outcome: Outcome) -> list[_Result | InputError]:
        return [outcome] if isinstance(outcome, InputError) else refined(whole_stage, reader, outcome)

    def results() -> Iterator[_Result]:
        for finished in map_in_order(work, reader, jobs):
            for result in finished:
                if isinstance(result, InputError):
                    report(result, on_failure)
                else:
                    yield result
            if on_progress:
                on_progress(reader.bytes_read, reader.total_bytes)

    return results()


def refined(
    stage: Callable[[LatticeBatch], Sequence[_Result | InputError]], reader: Reader, batch: LatticeBatch
) -> list[_Result | InputError]:
    """The stage's results, after the reader's steps."""

    def steps_and_stage(part: LatticeBatch) -> Sequence[_Result | InputError]:
        for step in reader.steps:
            part = step(part)
        return stage(part)

    return within_budget(steps_and_stage, batch)


def check_jobs(jobs: int) -> None:
    if jobs < 1:
        raise LatticeIEError(f"--jobs must be 1 or more, but is {jobs}.")


def report(failure: InputError, on_failure: OnFailure | None) -> None:
    if not on_failure:
        raise failure
    on_failure(failure)


def within_budget(
    stage: Callable[[LatticeBatch], Sequence[_Result | InputError]], batch: LatticeBatch
) -> list[_Result | InputError]:
    """If the batch is too much, its lattices are tried one by one, so that only the culprit fails."""
    try:
        return [*stage(batch)]
    except OverBudgetError:
        if len(batch) == 1:
            return [batch.headers[0].failure(_TOO_LARGE)]
    return [result for index in range(len(batch)) for result in within_budget(stage, batch.only(index))]


def map_in_order(work: Callable[[_Item], _Result], items: Iterable[_Item], jobs: int) -> Iterator[_Result]:
    """Kernels release the interpreter lock. Few batches wait at a time, so memory stays flat."""
    if jobs == 1:
        yield from map(work, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(jobs) as pool:
        for _, future in in_order(((None, pool.submit(work, item)) for item in items), lambda: 2 * jobs):
            yield future.result()


def in_order(started: Iterable[tuple[_Item, Any]], ahead: Callable[[], int]) -> Iterator[tuple[_Item, Any]]:
    """Each item with its future or None, once that is done or so many later ones have been started."""
    waiting: deque[tuple[_Item, Any]] = deque()
    for each in started:
        waiting.append(each)
        while waiting and (not (first := waiting[0][1]) or first.done() or len(waiting) > ahead()):
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()
