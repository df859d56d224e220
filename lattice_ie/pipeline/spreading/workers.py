"""Where tasks run: in this process, in copies of it, or on a Dask cluster.

Answers come in the tasks' order.
"""

import logging
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, cycle, islice
from typing import IO, Any, Generic, NamedTuple, TypeVar

from lattice_ie.errors import LatticeIEError
from lattice_ie.pipeline.execution import in_order

_LOG = logging.getLogger("lattice_ie")
_AHEAD = 2
"""Tasks under way for each worker."""
_FILES_A_COPY = 8  # It takes four, and the job needs some of its own.
_Note = TypeVar("_Note")
_Answer = TypeVar("_Answer")
Warnings = list[tuple[str, tuple[Any, ...]]]
"""Each as a message and its arguments."""


class Task(NamedTuple, Generic[_Note]):
    note: _Note
    """It stays here, and comes back with the answer."""
    arguments: Callable[[bool], tuple[Any, ...]] | None
    """For the work, given whether they must travel. None if the task needs no work."""


class Relay:
    """Each worker has its own copy of a warning that is given once a run."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def __call__(self, warnings: Warnings) -> None:
        for message, arguments in warnings:
            if (gist := str(arguments[-1] if arguments else message)) not in self._given:
                self._given.add(gist)
                _LOG.warning(message, *arguments)


def can_fork() -> bool:
    """A copy has the models and needs no start-up, but would lack the other threads and keep their locks."""
    return hasattr(os, "memfd_create") and threading.active_count() == 1


def on_processes(
    work: Callable[..., _Answer], tasks: Iterable[Task[_Note]], jobs: int
) -> Iterator[tuple[_Note, _Answer | None]]:
    """The first task runs here, so that the copies have all that it loads.

    `work` takes a number of threads.
    """
    tasks = iter(tasks)
    for task in tasks:
        yield here(partial(work, threads=jobs), task)
        if task.arguments:
            break
    room = os.sysconf("SC_OPEN_MAX") // _FILES_A_COPY if can_fork() else 0
    ahead = list(islice(tasks, min(jobs, room)))
    if len(ahead) < 2 or not can_fork():
        yield from (here(partial(work, threads=jobs), task) for task in chain(ahead, tasks))
        return
    yield from _on_copies(work, chain(_drained(ahead), tasks), len(ahead))


def _on_copies(
    work: Callable[..., _Answer], tasks: Iterable[Task[_Note]], count: int
) -> Iterator[tuple[_Note, _Answer | None]]:
    """Arguments go through files in memory, one for each task under way. A pipe costs a tenth of the job."""
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    trays = [os.memfd_create("task") for _ in range(_AHEAD * count + 1)]
    pool, in_turn = (
        ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _become_worker, (work,)),
        cycle(trays),
    )

    def submit(*arguments: Any) -> Any:
        try:
            with _rewound(tray := next(in_turn), "wb") as file:
                pickle.dump(arguments, file, 5)
        except OSError:  # `ulimit -f` binds files in memory too.
            return pool.submit(_work_as_copy, *arguments)
        return pool.submit(_work_from_tray, tray)

    try:
        yield from elsewhere(submit, tasks, lambda: count)
    except BrokenExecutor:
        raise LatticeIEError("A worker process died, perhaps for want of memory. Try fewer --jobs.") from None
    finally:
        pool.shutdown(wait=sys.exception() is None, cancel_futures=True)
        for tray in trays:
            os.close(tray)


def _rewound(tray: int, mode: str) -> IO[bytes]:
    os.lseek(tray, 0, os.SEEK_SET)
    return os.fdopen(tray, mode, closefd=False)


def elsewhere(
    submit: Callable[..., Any], tasks: Iterable[Task[_Note]], width: Callable[[], int]
) -> Iterator[tuple[_Note, Any]]:
    """`submit` gives a future of what `answer_of` returns."""
    relay = Relay()
    submitted = ((note, arguments and submit(*arguments(True))) for note, arguments in tasks)
    for note, future in in_order(submitted, lambda: _AHEAD * width()):
        answer, warnings = future.result() if future else (None, [])
        relay(warnings)
        yield note, answer


def answer_of(work: Callable[..., _Answer], *arguments: Any) -> tuple[_Answer, Warnings]:
    """In a worker, whose warnings would otherwise reach nobody."""
    warnings: Warnings = []

    def keep(record: logging.LogRecord) -> bool:
        warnings.append((record.msg, tuple(record.args or ())))
        return False

    _LOG.addFilter(keep)
    try:
        return work(*arguments), warnings
    finally:
        _LOG.removeFilter(keep)


def here(work: Callable[..., _Answer], task: Task[_Note]) -> tuple[_Note, _Answer | None]:
    return task.note, work(*task.arguments(False)) if task.arguments else None


def _drained(tasks: list[Task[_Note]]) -> Iterator[Task[_Note]]:
    while tasks:
        yield tasks.pop(0)


_work_of_copy: Callable[..., Any]


def _become_worker(work: Callable[..., Any]) -> None:
    import multiprocessing

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _work_of_copy
    _work_of_copy = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=follow_parent, daemon=True).start()


def _work_from_tray(tray: int) -> tuple[Any, Warnings]:
    with _rewound(tray, "rb") as file:
        arguments = pickle.load(file)
    return _work_as_copy(*arguments)


def _work_as_copy(*arguments: Any) -> tuple[Any, Warnings]:
    return answer_of(_work_of_copy, *arguments)
