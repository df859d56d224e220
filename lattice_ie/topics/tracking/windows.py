"""Sliding windows over a recording whose stories are not known, and the hits that they give."""

from collections.abc import Iterable, Iterator

import msgspec
import numpy as np

from lattice_ie.topics.recording import Recording, Stretch

_WINDOW, _STEP = 50, 25  # Words.
_SAME_STORY = 60.0  # Seconds.


class Trial(msgspec.Struct, gc=False):
    topic: str
    id: str
    """Of the story, document or window."""
    recording: str
    start: float | None
    end: float | None
    score: float
    on_topic: bool


def windows(recording: Recording) -> Iterator[Stretch]:
    """Runs of whole passages, as near to the wanted size as those allow. Every passage is in one."""
    offsets, n_parts = recording.word_offsets, len(recording.parts)

    def after(first: int, n_words: int) -> int:
        wanted = offsets[first] + n_words
        past = min(int(np.searchsorted(offsets, wanted)), n_parts)
        return past - int(past > first + 1 and wanted - offsets[past - 1] < offsets[past] - wanted)

    first = past = number = 0
    while past < n_parts:
        past, number = max(after(first, _WINDOW), past + 1), number + 1
        if offsets[-1] - offsets[past] < _STEP / 2:
            past = n_parts
        is_whole = past - first == n_parts
        yield recording.whole() if is_whole else recording.stretch(f"{recording.name}#{number}", first, past)
        first = after(first, _STEP)


def merged(hits: Iterable[Trial]) -> list[Trial]:
    """Of one recording, in the order of time. A run of a topic's hits has the id and score of its best."""
    runs, latest = list[Trial](), dict[str, Trial]()
    for hit in hits:
        run = latest.get(hit.topic)
        if run is None or run.end is None or hit.start is None or hit.start - run.end > _SAME_STORY:
            runs.append(hit)
            latest[hit.topic] = hit
            continue
        run.end = max(run.end, hit.end or 0.0)
        if hit.score > run.score:
            run.id, run.score = hit.id, hit.score
    return runs
