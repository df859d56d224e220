"""The steps of partitioning, put together as one pass over a recording."""

import os
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from lattice_ie.audio.partition.clustering import Clustering
from lattice_ie.audio.partition.excerpts import Heard, hear
from lattice_ie.audio.partition.pieces import pieces_of
from lattice_ie.audio.partition.records import Partition
from lattice_ie.audio.partition.segmenter import Segmenter
from lattice_ie.audio.partition.turns import Run, turns_of
from lattice_ie.audio.partition.windows import seconds_at, windows
from lattice_ie.audio.sound import Samples


class Partitioner:
    """`model` is a copy of the segmentation model. Without one it is downloaded, once."""

    def __init__(self, model: str | os.PathLike[str] | None = None, jobs: int = 1) -> None:
        self._segmenter = Segmenter(model)
        self._jobs = jobs

    def __call__(self, blocks: Iterable[Samples]) -> Partition:
        return partition_of(self.hear(blocks))

    def hear(self, blocks: Iterable[Samples]) -> Iterator[Heard]:
        """Window by window, in order, reading only a little ahead."""
        with ThreadPoolExecutor(self._jobs) as pool:
            running: deque[Future[Heard]] = deque()
            for window in windows(blocks):
                running.append(pool.submit(hear, window, self._segmenter))
                if len(running) > 4 * self._jobs:
                    yield running.popleft().result()
            yield from (each.result() for each in running)


def partition_of(heard: Iterable[Heard]) -> Partition:
    clustering, runs, lulls = Clustering(), array("q"), array("d")
    is_sure: list[bool] = []
    duration = 0.0
    for window in heard:
        for excerpt in window.excerpts:
            clustering.add(excerpt)
            runs.extend(number for run in excerpt.runs for number in (*run, len(is_sure)))
            is_sure.append(excerpt.is_sure)
        lulls.extend(number for lull in window.lulls for number in lull)
        duration = window.end
    labels, voices = clustering.finish()
    turns = turns_of(
        [
            Run(seconds_at(start), min(seconds_at(end), duration), labels[excerpt], is_sure[excerpt])
            for start, end, excerpt in zip(runs[::3], runs[1::3], runs[2::3], strict=True)
        ]
    )
    speakers = {label: at for at, label in enumerate(dict.fromkeys(turn.speaker for turn in turns))}
    turns = [turn._replace(speaker=speakers[turn.speaker]) for turn in turns]
    pieces = pieces_of(turns, np.array(lulls).reshape(-1, 2), duration)
    return Partition(pieces, turns, [voices[label] for label in speakers], duration)
