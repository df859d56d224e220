"""How well the entities of several decoders agree in time, where their words agree.

    python tools/compare_decoders.py [NAME=]ENTITIES [NAME=]ENTITIES... [--tolerance 0.1]

Each file is an output of `extract` on the same recordings. For each two, the mentions of the same words in
one recording are paired, one to one, so that they lie as near as they can. No pair is left out for lying
far apart. A pair's gap is the larger of the differences between its starts and between its ends.
"""

import argparse
import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from statistics import median
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import linear_sum_assignment

from lattice_ie.errors import LatticeIEError
from lattice_ie.scoring.result_lines import result_lines
from lattice_ie.text.keys import match_key

Span = tuple[float, float]
Mentions = dict[tuple[str, str], list[Span]]
"""By recording and words."""


class Entity(msgspec.Struct):
    text: str
    start: float
    end: float


class Line(msgspec.Struct):
    recording: str
    entities: list[Entity]


class Pair(NamedTuple):
    gap: float
    recording: str
    words: str
    first: Span
    second: Span


def read_mentions(path: Path) -> Mentions:
    """The same words at the same time are one mention, whatever their types."""
    spans = defaultdict(set)
    for _, line in result_lines([path], Line, "a result of extract with times"):
        for entity in line.entities:
            spans[line.recording, " ".join(map(match_key, entity.text.split()))].add(
                (entity.start, entity.end)
            )
    return {key: sorted(each) for key, each in spans.items()}


def pair_up(first: Mentions, second: Mentions) -> list[Pair]:
    pairs = []
    for key in sorted(first.keys() & second.keys()):
        gaps = np.abs(np.array(first[key])[:, None] - np.array(second[key])).max(axis=2).round(6)
        for row, column in zip(*linear_sum_assignment(gaps), strict=True):
            pairs.append(Pair(float(gaps[row, column]), *key, first[key][row], second[key][column]))
    return pairs


def report(decoders: dict[str, Mentions], tolerance: float) -> list[str]:
    table = [
        f"| Decoders | Pairs | Within {tolerance} s | Median gap | Largest gap |",
        "|---|---|---|---|---|",
    ]
    apart = []
    for first, second in combinations(decoders, 2):
        pairs = pair_up(decoders[first], decoders[second])
        gaps, figures = [pair.gap for pair in pairs], "- | - | -"
        if gaps:
            share = sum(gap <= tolerance for gap in gaps) / len(gaps)
            figures = f"{share:.1%} | {median(gaps):.2f} s | {max(gaps):.2f} s"
        table.append(f"| {first}, {second} | {len(pairs)} | {figures} |")
        apart += [
            f"{pair.recording} {pair.words!r}: {first} {pair.first}, {second} {pair.second}"
            for pair in pairs
            if pair.gap > tolerance
        ]
    return [*table, "", "Further apart:", *apart] if apart else table


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("entities", nargs="+", metavar="[NAME=]ENTITIES")
    parser.add_argument("--tolerance", type=float, default=0.1, metavar="SECONDS")
    options = parser.parse_args()
    files = dict(
        (each, each) if Path(each).exists() or "=" not in each else each.split("=", 1)
        for each in options.entities
    )
    if len(files) < max(2, len(options.entities)):
        parser.error("give two or more files, each under a name of its own")
    try:
        decoders = {name: read_mentions(Path(path)) for name, path in files.items()}
    except LatticeIEError as error:
        sys.exit(str(error))
    print(*report(decoders, options.tolerance), sep="\n")


if __name__ == "__main__":
    main()
