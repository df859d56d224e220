"""The labelled stories, and the results that speak of each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.stories import id_of, name_of, read_records, span_of, topics_of
from lattice_ie.scoring.story_results import Place

_SAME_TIME = 1.0


class Labelled(NamedTuple):
    place: Place
    topics: list[str]


class Match(NamedTuple):
    result: int
    overlap: float
    """In seconds, or 0 without times."""
    share: float
    """Of the shorter of the two."""


def read_labels(path: Path) -> list[Labelled]:
    """Documents, or stories with times."""
    labels: dict[tuple[str, str], Labelled] = {}
    for line, record in read_records(path, "topics"):
        name = name_of(line, record, "story") or id_of(line, record)
        place = Place(name, name_of(line, record, "recording") or name, None)
        if name_of(line, record, "start") is not None:
            span = span_of(line, record | {"story": name, "recording": place.recording})
            place = place._replace(times=(span.start, span.end))
        if (place.recording, name) in labels:
            raise LatticeIEError(f"{line} labels {name} a second time.")
        labels[place.recording, name] = Labelled(place, topics_of(line, record))
    return list(labels.values())


def matches(references: Sequence[Place], results: Sequence[Place]) -> Iterator[list[Match]]:
    """For each reference, the result with its id, or else those that overlap it."""
    by_id, by_recording = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for index, result in enumerate(results):
        by_id[result.id].append(index)
        by_recording[result.recording].append(index)
    times = np.array([result.times or (np.nan, np.nan) for result in results]).reshape(-1, 2)
    members = {recording: np.array(indices) for recording, indices in by_recording.items()}
    for reference in references:
        same = [index for index in by_id[reference.id] if _is_same(reference, results[index])]
        if same or reference.recording not in members:
            yield [Match(index, 0.0, 1.0) for index in same]
            continue
        indices = members[reference.recording]
        starts, ends = times[indices].T
        if reference.times is None:
            lengths = np.nan_to_num(ends - starts).tolist()
            is_whole = reference.id == reference.recording
            yield [Match(at, length, 1.0) for at, length in zip(indices, lengths, strict=True) if is_whole]
            continue
        start, end = reference.times
        overlaps = np.minimum(ends, end) - np.maximum(starts, start)
        yield [
            Match(indices[at], overlaps[at], overlaps[at] / min(end - start, ends[at] - starts[at]))
            for at in np.flatnonzero(overlaps > 0)
        ]


def _is_same(reference: Place, namesake: Place) -> bool:
    """Automatic stories may be numbered as the reference's are, so any times must agree too."""
    if reference.recording != namesake.recording:
        return reference.id in (reference.recording, namesake.recording)
    if reference.times is None or namesake.times is None:
        return True
    return all(
        abs(one - other) <= _SAME_TIME for one, other in zip(reference.times, namesake.times, strict=True)
    )
