"""Holding utterances back until their recordings are whole."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from lattice_ie.errors import InputError
from lattice_ie.formats.context import Context
from lattice_ie.lattice.batch import Header

_Item = TypeVar("_Item")


def recording_of(header: Header, context: Context) -> tuple[str, int | None]:
    """Its name, and how many utterances it has if that is known."""
    if header.recording is None:
        return header.id, 1
    return header.recording, context.data.size(header) if context.data else None


def after_whole_recordings(
    items: Iterable[_Item | None],
    recording_of: Callable[[_Item], tuple[str, int | None]],
    finish: Callable[[list[list[_Item]]], object],
) -> Iterator[_Item]:
    """The items in their order, each once `finish` has had all of its recording.

    `recording_of` gives an item's recording and how many items that has. If that is unknown, the recording
    is whole once another begins. If some are missing, it is whole at the end. None among the items
    marks a good time to finish some.
    """
    waiting: deque[tuple[_Item, list[_Item]]] = deque()
    incomplete: dict[str, list[_Item]] = {}
    whole: list[list[_Item]] = []
    unsized: str | None = None

    def release() -> Iterator[_Item]:
        if whole:
            finish(whole)
        for recording in whole:
            recording.clear()
        whole.clear()
        while waiting and not waiting[0][1]:
            yield waiting.popleft()[0]

    try:
        for item in items:
            if item is None:
                yield from release()
                continue
            name, size = recording_of(item)
            if unsized not in (None, name) and unsized in incomplete:
                whole.append(incomplete.pop(unsized))
            unsized = name if size is None else None
            recording = [] if size == 1 else incomplete.setdefault(name, [])
            recording.append(item)
            waiting.append((item, recording))
            if len(recording) == size:
                whole.append(recording if size == 1 else incomplete.pop(name))
    except InputError:
        # What came before a failure is still the caller's.
        whole += incomplete.values()
        yield from release()
        raise
    whole += incomplete.values()
    yield from release()
