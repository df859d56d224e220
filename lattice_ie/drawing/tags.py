"""The pieces of SVG that pictures share. Text stays text in them."""

import re
from html import escape

from lattice_ie.drawing.layout import shortened

_MAX_TOOLTIP = 200
INK, GREY, FAINT, RULE, BLUE = "#1f2328", "#59636e", "#8c959f", "#e4e8ec", "#0969da"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def group_tag(kind: str, tooltip: str, *shapes: str) -> str:
    return f'<g class="{kind}">{tooltip_tag(tooltip)}{"".join(shapes)}</g>'


def tooltip_tag(text: str) -> str:
    return f"<title>{escaped(shortened(text, _MAX_TOOLTIP))}</title>"


def dot_tag(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" fill="{colour}"/>'


def line_tag(x1: float, y1: float, x2: float, y2: float, colour: str, weight: float) -> str:
    return f'<path d="M{x1:.1f} {y1:g}L{x2:.1f} {y2:g}" stroke="{colour}" stroke-width="{weight:.2g}"/>'


def text_tag(x: float, y: float, text: str, size: int, colour: str, style: str = "") -> str:
    attributes = f'x="{x:.1f}" y="{y:.1f}" font-size="{size}" fill="{colour}" {style}'.rstrip()
    return f"<text {attributes}>{escaped(text)}</text>" if text else ""


def escaped(text: str) -> str:
    return escape(_NOT_IN_XML.sub("", text), quote=False)
