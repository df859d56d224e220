"""A detection error trade-off (DET) plot as a self-contained SVG."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from lattice_ie.drawing.charts import axes, chart
from lattice_ie.drawing.layout import shortened
from lattice_ie.drawing.tags import BLUE, GREY, INK, dot_tag, group_tag, line_tag, text_tag
from lattice_ie.jit import Floats
from lattice_ie.scoring.detection import Curve

_LEFT, _TOP, _SIDE, _RIGHT, _FOOT = 64, 88, 460, 24, 56
_PERCENTS = (0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 90, 95, 99)
_PALE, _ORANGE = "#b6c2cf", "#bc4c00"
_LOWEST, _HIGHEST = (NormalDist().inv_cdf(_PERCENTS[end] / 100) for end in (0, -1))
_RATE_AT_PIXEL = np.array(
    [NormalDist().cdf(deviate) for deviate in np.linspace(_LOWEST, _HIGHEST, _SIDE + 1)]
)

Point = tuple[float, float, float]
"""A cost, and its rates of misses and of false alarms."""


def det_plot(overall: Curve, topics: dict[str, Curve], actual: Point, lowest: Point) -> str:
    """Both axes are normal deviates. A rate beyond them is drawn at the edge."""
    panel = (_LEFT, _TOP, _panel(overall, topics, actual, lowest))
    return chart(_LEFT + _SIDE + _RIGHT, _TOP + _SIDE + _FOOT, "Misses against false alarms", [panel])


def _panel(overall: Curve, topics: dict[str, Curve], actual: Point, lowest: Point) -> Iterator[str]:
    subject = f"{len(topics)} topics" if len(topics) > 1 else shortened(next(iter(topics)), 40)
    yield text_tag(_SIDE / 2, -64, f"Tracking {subject}", 13, INK, 'font-weight="bold"')
    ticks = {f"{percent:g}": float(_pixels(percent / 100)) / _SIDE for percent in _PERCENTS}
    yield from axes(_SIDE, ticks, "false alarms (%)", "misses (%)")
    if len(topics) > 1:
        yield from (group_tag("topic", name, _path(curve, _PALE, 1)) for name, curve in topics.items())
        yield line_tag(0, -20, 20, -20, _PALE, 1) + _legend(26, -20, "each topic")
    yield group_tag("overall", subject, _path(overall, BLUE, 2.5))
    yield line_tag(0, -38, 20, -38, BLUE, 2.5) + _legend(26, -38, "mean, at one threshold")
    marks = (("minimum", lowest, INK, -38), ("actual", actual, _ORANGE, -20))
    for name, (cost, miss, false_alarm), colour, row in marks:
        dot = dot_tag(float(_pixels(false_alarm)), _SIDE - float(_pixels(miss)), colour)
        yield group_tag(name, f"misses {miss:.2%}, false alarms {false_alarm:.2%}", dot)
        yield dot_tag(_SIDE / 2 + 10, row, colour) + _legend(_SIDE / 2 + 22, row, f"{name} cost {cost:.3f}")


def _legend(x: float, y: float, text: str) -> str:
    return text_tag(x, y + 4, text, 12, GREY, 'text-anchor="start"')


def _path(curve: Curve, colour: str, weight: float) -> str:
    """It stops at the lowest listed score: nothing is known of the trials that were left out."""
    known = curve.threshold > -np.inf
    points = np.c_[_pixels(curve.false_alarm[known]), _SIDE - _pixels(curve.miss[known])].round()
    points = points[np.r_[True, np.diff(points, axis=0).any(axis=1)]]
    steps = " ".join(f"{x:g},{y:g}" for x, y in points.tolist())
    return f'<polyline points="{steps}" fill="none" stroke="{colour}" stroke-width="{weight:g}"/>'


def _pixels(rates: float | Floats) -> Floats:
    return np.asarray(np.interp(rates, _RATE_AT_PIXEL, np.arange(_SIDE + 1)))
