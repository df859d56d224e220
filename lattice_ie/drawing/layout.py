"""Where things go. Time runs left to right and wraps into rows, as music does.

The axis stretches wherever a word of the best path is too short for its label, and long pauses shrink.
"""

import unicodedata
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from lattice_ie.drawing.marks import Mark
from lattice_ie.drawing.words import Word

ROW_WIDTH = 960.0
BEST_SIZE, OTHER_SIZE, MARK_SIZE = 15, 13, 12
"""Of fonts. All lengths are in pixels."""

_MAX_ROWS = 60
_MAX_LANES, _MAX_MARK_LANES = 8, 4
_MAX_LETTERS = 32
_WIDEST_PIECE = 480.0
_PADDING = 10.0
_INSTANT = 1e-7  # Seconds given to a word that takes none, so that the axis can make room for it.
_Item = TypeVar("_Item", Word, Mark)


class Scale(NamedTuple):
    """Pixels to a unit of the axis."""

    least: float
    usual: float
    most: float


class Axis(NamedTuple):
    """Straight between its knots, and not yet wrapped."""

    times: list[float]
    xs: list[float]

    def x(self, time: float) -> float:
        after = max(bisect_right(self.times, time), 1)
        return float(np.interp(time, self.times[after - 1 : after + 1], self.xs[after - 1 : after + 1]))

    def time(self, x: float) -> float:
        return float(np.interp(x, self.xs, self.times))


@dataclass(frozen=True)
class Placed(Generic[_Item]):
    item: _Item
    left: float
    """From the start of its row."""
    right: float
    label_middle: float
    lane: int


@dataclass
class Row:
    left: float
    """On the axis."""
    right: float
    best: list[Placed[Word]] = field(default_factory=list)
    others: list[Placed[Word]] = field(default_factory=list)
    marks: list[Placed[Mark]] = field(default_factory=list)


class Layout(NamedTuple):
    axis: Axis
    rows: list[Row]
    is_cut_short: bool
    n_crowded_out: int


def lay_out(path: list[Word], others: list[Word], marks: list[Mark], scale: Scale) -> Layout:
    """`others` and `marks` come best first, and take the lanes nearest to the path in that order."""
    axis, extents = _fitted_axis(path, [*path, *others], scale)
    rows = _rows(axis, [(axis.x(mark.start), axis.x(mark.end)) for mark in marks if mark.accepted])
    is_cut_short, rows = len(rows) > _MAX_ROWS, rows[:_MAX_ROWS]
    for word, (left, right) in zip(path, extents, strict=True):
        if row := _row_at(rows, (left + right) / 2):
            row.best.append(Placed(word, left - row.left, right - row.left, (left + right) / 2 - row.left, 0))
    n_crowded_out = 0
    words_by_row, marks_by_row = _by_row(others, axis, rows), _by_row(marks, axis, rows)
    for row, own_words, own_marks in zip(rows, words_by_row, marks_by_row, strict=True):
        row.others = _in_lanes(own_words, axis, row, _MAX_LANES)
        row.marks = _in_lanes(own_marks, axis, row, _MAX_MARK_LANES)
        n_crowded_out += len(own_words) + len(own_marks) - len(row.others) - len(row.marks)
    return Layout(axis, rows, is_cut_short, n_crowded_out)


def shortened(text: str, letters: int = _MAX_LETTERS) -> str:
    return text if len(text) <= letters else text[: letters - 1] + "\u2026"


def mark_label(mark: Mark) -> tuple[str, str, str]:
    return shortened(mark.type), shortened(mark.value), f"{mark.posterior:.2f}"


def text_width(text: str, size: float) -> float:
    """A guess on the wide side, since the viewer chooses the font."""
    return size * sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in "mwMW%@" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.35 if letter in " fijlrtI.,:'" else 0.76 if letter.isupper() else 0.62


def _fitted_axis(path: list[Word], words: list[Word], scale: Scale) -> tuple[Axis, list[tuple[float, float]]]:
    """At the largest scale that fits one row, or else at the usual one."""
    start, end = min((w.start for w in words), default=0.0), max((w.end for w in words), default=0.0)
    least, most = scale.least, scale.most
    if _axis(path, start, end, least)[0].xs[-1] > ROW_WIDTH:
        return _axis(path, start, end, scale.usual)
    while most - least > 0.1:
        middle = (least + most) / 2
        least, most = (
            (middle, most) if _axis(path, start, end, middle)[0].xs[-1] <= ROW_WIDTH else (least, middle)
        )
    return _axis(path, start, end, least)


def _axis(path: list[Word], start: float, end: float, scale: float) -> tuple[Axis, list[tuple[float, float]]]:
    """With the two ends of each word of the path."""
    times, xs, extents = [start], [0.0], []

    def reach(time: float, least_width: float = 0.0) -> float:
        if time > times[-1] or least_width:
            xs.append(xs[-1] + max(min((time - times[-1]) * scale, _WIDEST_PIECE), least_width))
            times.append(max(time, times[-1] + _INSTANT))
        return xs[-1]

    for word in path:
        extents.append(
            (reach(word.start), reach(word.end, text_width(shortened(word.text), BEST_SIZE) + _PADDING))
        )
    reach(end, _PADDING if not path else 0.0)
    return Axis(times, xs), extents


def _rows(axis: Axis, entities: list[tuple[float, float]]) -> list[Row]:
    """Rows end between words and, if they can, between entities. One more than may be drawn is enough."""
    breaks = [0.0]
    while breaks[-1] < axis.xs[-1] and len(breaks) <= _MAX_ROWS + 1:
        fitting = axis.xs[bisect_right(axis.xs, breaks[-1]) : bisect_right(axis.xs, breaks[-1] + ROW_WIDTH)]
        clean = (
            x for x in reversed(fitting) if not any(left + 1 < x < right - 1 for left, right in entities)
        )
        breaks.append(next(clean, fitting[-1]))
    return [Row(left, right) for left, right in pairwise(breaks)]


def _row_at(rows: list[Row], x: float) -> Row | None:
    return next((row for row in rows if x <= row.right), None)


def _by_row(items: list[_Item], axis: Axis, rows: list[Row]) -> list[list[_Item]]:
    homes = [_row_at(rows, (axis.x(item.start) + axis.x(item.end)) / 2) for item in items]
    return [[item for item, home in zip(items, homes, strict=True) if home is row] for row in rows]


def _in_lanes(items: list[_Item], axis: Axis, row: Row, n_lanes: int) -> list[Placed[_Item]]:
    """Each goes in the first lane with room for its span and its label, if there is one."""
    lanes: list[list[tuple[float, float]]] = [[] for _ in range(n_lanes)]
    placed = []
    for item in items:
        left, right = (
            min(max(axis.x(time), row.left), row.right) - row.left for time in (item.start, item.end)
        )
        half = (_label_width(item) + _PADDING / 2) / 2
        middle = min(max((left + right) / 2, half), ROW_WIDTH - half)
        low, high = min(left, middle - half), max(right, middle + half)
        for number, lane in enumerate(lanes):
            if all(high <= taken_low + 0.5 or taken_high <= low + 0.5 for taken_low, taken_high in lane):
                lane.append((low, high))
                placed.append(Placed(item, left, right, middle, number))
                break
    return placed


def _label_width(item: Word | Mark) -> float:
    if isinstance(item, Mark):
        return text_width("  ".join(mark_label(item)), MARK_SIZE) + _PADDING / 2
    return text_width(shortened(item.text), OTHER_SIZE)
