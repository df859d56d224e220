"""What the words say: how well each run of units holds together as a story, or serves as an aside.

An aside is headlines, a trailer or a greeting. A feature with one column is of the run's first unit.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lattice_ie.jit import Floats, Longs, kernel
from lattice_ie.topics.meanings import Meanings, unit_rows
from lattice_ie.topics.segmenting.units import CUES, Units
from lattice_ie.topics.table import summed_meanings, unit_sparse_rows, with_values

Features = Iterator[tuple[str, NDArray[Any]]]
_USUAL_LOG_WORDS, _LONGEST_ARTICLE = 5.0, 700
_REPEATS = [
    (500.0, 100.0),
    (5000.0, 100.0),
    (5000.0, 1000.0),
]  # Trust in general text, and in a story's start.
_NEIGHBOURS = [(-3, 0), (-2, 0), (-1, 0), (-1, 1), (-2, -1), (0, 1), (0, 2)]
_REACH, _MEMORY = 16, 0.9  # Units, and what the cache keeps from one to the next.
_COMMON = 3e-4  # A term of this probability counts half towards a meaning.


def run_sums(values: NDArray[Any]) -> NDArray[Any]:
    sums = np.cumsum(values, axis=0)
    return np.asarray(sums[None] - (sums - values)[:, None])


def log_lengths(units: Units) -> Floats:
    return np.asarray(np.log(run_sums(units.n_words).clip(min=0.0) + 5) - _USUAL_LOG_WORDS)


def story_features(units: Units, meanings: Meanings, is_all: bool) -> Features:
    size, length, counts = run_sums(np.ones(units.size)).clip(min=1.0), log_lengths(units), units.counts
    yield from [("story", np.ones((1, 1))), ("log words", length), ("log words squared", length**2)]
    yield from [("log units", np.log(size)), ("root units", np.sqrt(size)), ("one unit", size == 1)]
    # A short recording is often one article or report. A long one must not lose all its cuts to that.
    total = units.n_words.sum()
    is_whole = (size == units.size) & (is_all and total < _LONGEST_ARTICLE)
    yield from [("whole", is_whole), ("whole words", is_whole * np.log1p(total / 100))]
    yield from [
        ("root words", np.exp(length / 2)),
        ("unit size", np.log(units.n_words.mean(keepdims=True) / 20 + 0.1)),
    ]
    for trust, concentration in _REPEATS:
        gains, seen = np.zeros(size.shape), np.zeros(len(units.terms))
        rows = (counts.indptr.astype(np.int64), counts.indices.astype(np.int64), counts.data)
        _repeats(rows, units.probability(meanings, trust), concentration, seen, gains)
        yield f"repeats {trust:g} {concentration:g}", gains / 10
    # What is far apart must not hold a story together, or a bulletin that is read twice would be one.
    nearness = 1 / (1 + (size / _REACH) ** 6)
    for name, cosines in _cosines(units, meanings):
        yield f"{name} whole", is_whole * np.triu(cosines, units.size // 2).mean() * 10
        likeness = _centred(cosines) if name == "meaning" else np.sqrt(cosines)
        above = np.triu(likeness, 1) * nearness
        yield f"{name} pairs", 2 * np.cumsum(above[::-1], axis=0)[::-1].cumsum(axis=1) / size
        yield f"{name} links", np.maximum.accumulate(above[::-1], axis=0)[::-1].cumsum(axis=1)
        yield f"{name} lead", above.cumsum(axis=1) / np.sqrt(size)
        padded, at = np.pad(likeness, 3), np.arange(units.size) + 3
        for one, other in _NEIGHBOURS:
            yield f"{name} {one} {other}", _after_first(padded[at + one, at + other])
    for name, has_cue in zip(CUES, units.cues.T, strict=True):
        yield name, _after_first(has_cue)
    log_words = np.log(units.n_words + 3)
    yield "long opening", _after_first(log_words - log_words.mean())


def _after_first(values: Floats) -> Floats:
    return np.append(0.0, values[1:]).reshape(-1, 1)


def _centred(cosines: Floats) -> Floats:
    """As if most of what all the units share had been taken from each."""
    shared = cosines.sum(axis=0) / (len(cosines) + 10)
    products = cosines - shared - shared[:, None] + shared.sum() / (len(cosines) + 10)
    lengths = np.sqrt(products.diagonal().clip(min=1e-6))
    return np.asarray(products / lengths / lengths[:, None])


def _cosines(units: Units, meanings: Meanings) -> Features:
    """Of each two units."""
    counts = units.counts
    weights = {"local": -np.log(units.probability(meanings, 1000.0)) - 3}
    if len(meanings.frequency):
        general = meanings.probability(units.terms)
        weights["rare"] = np.log(general) ** 2
        telling = with_values(counts, counts.data * (_COMMON / (_COMMON + general))[counts.indices])
        vectors = unit_rows(summed_meanings(telling, units.terms, meanings))
        yield "meaning", (vectors @ vectors.T).astype(float)
    for name, weight in weights.items():
        rows = unit_sparse_rows(with_values(counts, counts.data * weight.clip(min=0.0)[counts.indices]))
        yield name, (rows @ rows.T).toarray()


@kernel
def _repeats(
    rows: tuple[Longs, Longs, Floats], probability: Floats, concentration: float, seen: Floats, gains: Floats
) -> None:
    """The log ratio by which a cache of the story so far predicts its terms better than `probability`."""
    offsets, terms, counts = rows
    for first in range(len(gains)):
        seen[:] = 0.0
        total, gain, fading = 0.0, 0.0, 1.0
        for last in range(first, len(gains)):
            size = 0.0
            for at in range(offsets[last], offsets[last + 1]):
                ratio = (fading * seen[terms[at]] / probability[terms[at]] + concentration) / (
                    total + concentration
                )
                gain += math.log(1.0 + counts[at] * (ratio - 1.0))
                seen[terms[at]] += counts[at] / fading
                size += counts[at]
            gains[first, last], total, fading = gain, _MEMORY * (total + size), _MEMORY * fading


def aside_features(ahead: Units, size: int, meanings: Meanings, opens_recording: bool) -> Features:
    """Of the first `size` units. A headline's terms come again in a story further on, not next to it."""
    counts, at = ahead.counts, np.arange(size)
    rarity = -np.log(ahead.probability(meanings, 5000.0)) / 10
    weights = with_values(counts, counts.data * rarity[counts.indices] ** 2)[:size]
    sizes, padded = weights.sum(axis=1)[:, None] + 0.5, counts.copy()
    padded.resize((ahead.size + 2, counts.shape[1]))
    in_three = padded[:-2].maximum(padded[1:-1]).maximum(padded[2:])
    by_one, by_three = (
        np.pad((weights @ each.T).toarray() / sizes, ((0, 0), (0, 1))) for each in (counts, in_three)
    )
    later, far = (np.triu(by_three, gap).max(axis=1) for gap in (2, 8))
    # Rolling news tells whole stories again, and there the next unit is matched by the next.
    in_step = np.pad(np.triu(np.minimum(by_one[:-1, :-1], by_one[1:, 1:]), 2).max(axis=1), 1)
    is_short = 1 / (1 + (ahead.n_words[:size] / 15) ** 2)
    own = {
        "unit": np.ones(size),
        "log words": np.log(ahead.n_words[:size] + 3) - 3,
        "told later": later,
        "told later squared": later**2,
        "told far on": far,
        "told in step": np.maximum(in_step[:-1], in_step[1:]),
        "told next": by_one[at, at + 1],
        "told before": by_one[at, at - 1],
        "phrase": ahead.has_aside_phrase[:size],
        "short phrase": ahead.has_aside_phrase[:size] * is_short,
    }
    yield from ((f"aside {name}", run_sums(values)) for name, values in own.items())
    yield "aside", np.ones((1, 1))
    yield "aside of one", np.eye(size)
    yield "aside opens", (at == 0)[:, None] * opens_recording
