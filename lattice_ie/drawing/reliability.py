"""A reliability diagram as a self-contained SVG."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from lattice_ie.drawing.charts import axes, chart
from lattice_ie.drawing.tags import BLUE, FAINT, GREY, INK, dot_tag, group_tag, line_tag, text_tag

_LEFT, _TOP, _SIDE, _GAP, _FOOT = 64, 72, 300, 40, 56


class Bin(Protocol):
    low: float
    high: float
    entities: int
    confidence: float | None
    accuracy: float | None


def reliability_diagram(
    panels: Sequence[tuple[str, float, Sequence[Bin]]], counted: str = "accepted entities"
) -> str:
    """Each panel has a title, its expected calibration error and its bins."""
    step = _LEFT + _SIDE + _GAP
    width, height = step * len(panels) - _GAP // 2, _TOP + _SIDE + _FOOT
    tooltip = f"The share of {counted} that are right, against their confidence"
    noun = counted.split()[-1]
    drawn = [(_LEFT + step * number, _TOP, _panel(*panel, noun)) for number, panel in enumerate(panels)]
    return chart(width, height, tooltip, drawn)


def _panel(title: str, error: float, bins: Sequence[Bin], noun: str) -> Iterator[str]:
    yield text_tag(_SIDE / 2, -48, title, 13, INK, 'font-weight="bold"')
    yield text_tag(_SIDE / 2, -31, f"expected calibration error {error:.3f}", 12, GREY)
    ticks = {f"{tick:g}": tick for tick in (0, 0.2, 0.4, 0.6, 0.8, 1)}
    yield from axes(_SIDE, ticks, "mean confidence in the bin", "share that is right")
    yield f'<g stroke-dasharray="4 3">{line_tag(0, _SIDE, _SIDE, 0, FAINT, 1)}</g>'
    for each in bins:
        yield text_tag(_SIDE * (each.low + each.high) / 2, -9, f"n = {each.entities}", 10, GREY)
        if each.confidence is not None and each.accuracy is not None:
            x, y = _point(each.confidence, each.accuracy)
            yield group_tag(
                "bin",
                f"{each.entities} {noun}: confidence {each.confidence:.3f}, right {each.accuracy:.3f}",
                line_tag(x, y, x, _SIDE - x, BLUE, 1.5),
                dot_tag(x, y, BLUE),
            )


def _point(confidence: float, accuracy: float) -> tuple[float, float]:
    return _SIDE * confidence, _SIDE * (1 - accuracy)
