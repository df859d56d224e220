"""A job's stages over the chunks of its input."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, Generic, NamedTuple, TypeVar, cast

import msgspec

from lattice_ie.errors import InputError
from lattice_ie.files import PathLike
from lattice_ie.formats.reader import Reader, rebatched
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.pipeline.execution import (
    Inputs,
    OnFailure,
    OnProgress,
    check_jobs,
    map_in_order,
    refined,
    report,
)
from lattice_ie.pipeline.spreading.chunks import Chunk, Chunker, Refusal
from lattice_ie.pipeline.spreading.journal import Journal
from lattice_ie.pipeline.spreading.parcels import Parcel, opened
from lattice_ie.pipeline.spreading.workers import Task, here, on_processes

Result = TypeVar("Result")
Failure = tuple[str, str, str | None]
"""The arguments of an `InputError`."""
_CLUSTER_ARCS = 500_000


class Output(msgspec.Struct, Generic[Result], array_like=True, gc=False):
    """Of a chunk."""

    results: list[Result]
    rows: list[int]
    """For each result, the lattice in whose place it comes."""
    failures: list[tuple[int, Failure]]


class Job(ABC, Generic[Result]):
    """`stage` gives an item for each lattice. `finish` makes results of the items of whole recordings."""

    reader: Reader
    needs_recordings = True
    can_be_copied = True
    refusal: Refusal | None = None

    def __init__(self, inputs: Inputs, options: dict[str, Any]) -> None:
        self.options = {name: value for name, value in options.items() if name != "tally"}
        """From which, with no inputs, its class makes the same job on a worker."""

    @abstractmethod
    def stage(self, batch: LatticeBatch) -> Sequence[Any]: ...

    def finish(self, recordings: list[list[Any]]) -> Iterable[Sequence[Result]]:
        """For each item, the results that come in its place. Without `needs_recordings` it is not called."""
        raise NotImplementedError

    def run(
        self, pieces: Iterable[LatticeBatch | Parcel], counts: list[int], threads: int = 1
    ) -> Output[Result]:
        batches = rebatched(opened(pieces, self.reader.context))
        items: list[Any] = list(
            chain.from_iterable(map_in_order(partial(refined, self.stage, self.reader), batches, threads))
        )
        failures = [(row, item.args) for row, item in enumerate(items) if isinstance(item, InputError)]
        rows = [row for row, item in enumerate(items) if not isinstance(item, InputError)]
        if not self.needs_recordings:
            return Output([items[row] for row in rows], rows, failures)
        waiting = iter(items)
        recordings = (
            [each for each in islice(waiting, count) if not isinstance(each, InputError)] for count in counts
        )
        finished = self.finish(list(filter(None, recordings))) if rows else []
        placed = [(result, row) for row, results in zip(rows, finished, strict=True) for result in results]
        return Output([result for result, _ in placed], [row for _, row in placed], failures)


class Running(NamedTuple):
    """How a job runs, which changes none of its results."""

    jobs: int = 1
    scheduler: str | None = None
    on_failure: OnFailure | None = None
    on_progress: OnProgress | None = None


class Finished(NamedTuple, Generic[Result]):
    places: list[int]
    key: bytes | None
    output: Output[Result] | None
    """None if it was skipped."""


def results_of(
    job: Job[Result], running: Running, kind: Any = None, resume: PathLike | None = None
) -> Iterator[Result]:
    """In input order. `resume` is the journal's file, and `kind` the results' type."""
    check_jobs(running.jobs)

    def results() -> Iterator[Result]:
        waiting: dict[int, list[Result | InputError]] = {}
        n_done, path = 0, resume if job.reader.is_repeatable else None
        setting, typed = {"": type(job).__name__} | job.options, cast(Any, Output)[kind or Any]
        with Journal[Output[Result]](path, typed, setting) as journal:
            for places, key, fresh in finished_chunks(job, running, journal, journal.__contains__):
                output = fresh or journal.get(key)
                assert output
                if fresh:
                    journal.put(key, fresh)
                if (
                    not output.failures
                    and places[0] == n_done
                    and places == list(range(n_done, n_done + len(places)))
                ):
                    yield from output.results
                    n_done += len(places)
                else:
                    _set_aside(output, places, waiting)
                while n_done in waiting:
                    for each in waiting.pop(n_done):
                        if isinstance(each, InputError):
                            report(each, running.on_failure)
                        else:
                            yield each
                    n_done += 1

    return results()


def recordings_of(
    stage: Callable[[LatticeBatch], Sequence[Result | InputError]],
    reader: Reader,
    running: Running,
    refusal: Refusal | None = None,
) -> Iterator[list[Result]]:
    """The stage's items for each whole recording, for a job that finishes them in this process."""

    class Gathering(Job[list[Result]]):
        can_be_copied = False

        def stage(self, batch: LatticeBatch) -> Sequence[Any]:
            return stage(batch)

        def finish(self, recordings: list[list[Result]]) -> Iterator[list[list[Result]]]:
            return at_first_items(recordings, ([each] for each in recordings))

    job = Gathering([], {})
    job.reader, job.refusal = reader, refusal
    return results_of(job, running)


def at_first_items(recordings: list[list[Any]], results: Iterable[list[Result]]) -> Iterator[list[Result]]:
    """For `Job.finish`, where results are of whole recordings."""
    for recording, own in zip(recordings, results, strict=True):
        yield own
        yield from ([] for _ in recording[1:])


def finished_chunks(
    job: Job[Result], running: Running, journal: Journal[Any], skips: Callable[[bytes | None], bool]
) -> Iterator[Finished[Result]]:
    """In the order in which they became whole. Without `on_failure`, reading ends at the first failure."""
    reader, fatal = job.reader, list[InputError]()
    reader.jobs = running.jobs

    def fail(failure: InputError) -> None:
        (running.on_failure or fatal.append)(failure)

    def batches() -> Iterator[LatticeBatch]:
        for outcome in reader:
            if isinstance(outcome, InputError):
                fail(outcome)
            if fatal:
                return
            if isinstance(outcome, LatticeBatch):
                yield outcome

    def task_of(chunk: Chunk) -> Task[tuple[list[int], bytes | None]]:
        def arguments(travels: bool) -> tuple[Any, ...]:
            return chunk.parcels() if travels else chunk.pieces(), chunk.counts

        key = journal.key(chunk.digest)
        return Task((chunk.places, key), None if skips(key) else arguments)

    with Chunker(reader, job.refusal) as chunker:
        if job.needs_recordings:
            chunks = chunker.of_recordings(batches(), fail)
        else:
            reader.read_in_bulk()
            chunks = chunker.of_batches(batches(), _CLUSTER_ARCS if running.scheduler else 0)
        for (places, key), output in _answers(job, map(task_of, chunks), running):
            yield Finished(places, key, output)
            if running.on_progress:
                running.on_progress(reader.bytes_read, reader.total_bytes)
    if fatal:
        raise fatal[0]


def _answers(
    job: Job[Result], tasks: Iterable[Task[Any]], running: Running
) -> Iterator[tuple[Any, Output[Result] | None]]:
    if running.scheduler:
        from lattice_ie.pipeline.spreading.cluster import on_cluster, with_absolute_paths

        return on_cluster(
            running.scheduler, partial(_work_of, type(job), with_absolute_paths(job.options)), tasks
        )
    if not job.needs_recordings:  # Such a job spends its time in kernels, which threads run side by side.
        return map_in_order(partial(here, job.run), tasks, running.jobs)
    if job.can_be_copied:
        return on_processes(job.run, tasks, running.jobs)
    return map(partial(here, partial(job.run, threads=running.jobs)), tasks)


def _work_of(kind: type[Job[Result]], options: dict[str, Any]) -> Callable[..., Output[Result]]:
    return kind([], options).run


def _set_aside(
    output: Output[Result], places: list[int], waiting: dict[int, list[Result | InputError]]
) -> None:
    waiting.update((place, []) for place in places)
    for row, failure in output.failures:
        waiting[places[row]].append(InputError(*failure))
    for row, result in zip(output.rows, output.results, strict=True):
        waiting[places[row]].append(result)
