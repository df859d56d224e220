"""Tasks on a Dask cluster."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from lattice_ie.errors import LatticeIEError
from lattice_ie.pipeline.spreading.workers import Task, Warnings, answer_of, elsewhere

_Note = TypeVar("_Note")
_CONNECT_SECONDS = 10
# Data goes in the tasks themselves, since only that outlives a worker.
_NO_WARNING = {"distributed.admin.large-graph-warning-threshold": "1TB"}


class Workshop:
    """It reaches each worker once, and loads the models there. A worker's threads take turns at it."""

    def __init__(self, build: Callable[[], Callable[..., Any]], release: str) -> None:
        self._build, self._release, self._lock = build, release, threading.Lock()
        self._work: Callable[..., Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Workshop, (self._build, self._release)

    def answer(self, *arguments: Any) -> tuple[Any, Warnings]:
        with self._lock:
            return answer_of(self._loaded, *arguments)

    def _loaded(self, *arguments: Any) -> Any:
        if self._work is None:
            if (own := version("lattice-ie")) != self._release:
                raise LatticeIEError(f"A worker has lattice-ie {own}, and this is {self._release}.")
            try:
                self._work = self._build()
            except LatticeIEError as error:
                raise LatticeIEError(f"On a worker, which must see the same files: {error}") from None
        return self._work(*arguments)


def on_cluster(
    address: str, build: Callable[[], Callable[..., Any]], tasks: Iterable[Task[_Note]]
) -> Iterator[tuple[_Note, Any]]:
    """`build` makes the work on a worker. If one dies, the scheduler gives its tasks to another."""
    try:
        import dask
        from distributed import Client, KilledWorker
    except ImportError:
        raise LatticeIEError("--scheduler needs another package: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LatticeIEError(f"--scheduler {address}: cannot be reached ({error}).") from None
    with _without_tracebacks(), client, dask.config.set(_NO_WARNING):
        try:
            if not client.nthreads():
                logging.getLogger("lattice_ie").warning("%s has no workers yet; waiting for them", address)
            workshop = client.submit(_as_it_is, Workshop(build, version("lattice-ie")), pure=False)
            submit = partial(client.submit, Workshop.answer, workshop, pure=False)
            yield from elsewhere(submit, tasks, lambda: len(client.nthreads()) + 1)
        except KilledWorker:
            raise LatticeIEError(
                "Several workers died on the same task, perhaps for want of memory."
            ) from None
        except (OSError, CancelledError) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            raise LatticeIEError(f"--scheduler {address}: the connection was lost.") from None


def with_absolute_paths(options: Mapping[str, Any]) -> dict[str, Any]:
    """Workers have working folders of their own."""

    def absolute(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(absolute, value))
        is_path = isinstance(value, str | os.PathLike) and os.path.exists(value)  # noqa: PTH110 (any text may come)
        return str(Path(value).absolute()) if is_path else value

    def is_name(option: str, value: Any) -> bool:
        """`en` is a built-in model, though a folder of other things has that name."""
        if option in ("lm", "old_lm", "model", "entity_model") and value and Path(value).is_dir():
            return not any(Path(value).glob("*.model"))
        return option in ("language", "input_format")

    return {name: value if is_name(name, value) else absolute(value) for name, value in options.items()}


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """A client that has lost its scheduler logs some."""

    def is_plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logs = list(map(logging.getLogger, ["distributed.client", "distributed.batched"]))
    for log in logs:
        log.addFilter(is_plain)
    try:
        yield
    finally:
        for log in logs:
            log.removeFilter(is_plain)


def _as_it_is(workshop: Workshop) -> Workshop:
    return workshop
