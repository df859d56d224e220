"""The frame and the axes of square charts."""

from collections.abc import Iterable, Iterator

from lattice_ie.drawing.tags import GREY, INK, RULE, line_tag, text_tag, tooltip_tag


def chart(width: int, height: int, tooltip: str, panels: Iterable[tuple[int, int, Iterable[str]]]) -> str:
    """A self-contained SVG. Each panel has its left, its top and its tags."""
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" text-anchor="middle">',
        tooltip_tag(tooltip),
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>',
    ]
    for left, top, tags in panels:
        lines += [f'<g transform="translate({left} {top})">', *tags, "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def axes(side: int, ticks: dict[str, float], across: str, up: str) -> Iterator[str]:
    """Both axes have the same ticks, each a label and its share of the way along."""
    for label, share in ticks.items():
        x, y = side * share, side * (1 - share)
        yield line_tag(x, 0, x, side, RULE, 1) + text_tag(x, side + 17, label, 11, GREY)
        yield line_tag(0, y, side, y, RULE, 1) + text_tag(-8, y + 4, label, 11, GREY, 'text-anchor="end"')
    yield text_tag(side / 2, side + 38, across, 12, INK)
    yield text_tag(-side / 2, -40, up, 12, INK, 'transform="rotate(-90)"')
