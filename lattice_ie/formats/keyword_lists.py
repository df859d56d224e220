"""Lists of keywords: NIST's kwlist, Kaldi's `id words`, or one a line."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from xml.etree import ElementTree

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import numbered_lines

Keywords = str | PathLike[str] | Mapping[str, str] | Iterable[str]
"""A file, the words of each id, or keywords that are their own ids."""

_ID = re.compile(r"(?i:kw)\S*\d|\S+[-_]\d{3,}|\S+[-_]0\d")
_TITLES = ("keyword", "keywords", "kwtext", "text", "words", "term", "query")


def read_keywords(keywords: Keywords) -> dict[str, str]:
    """The words of each id."""
    if isinstance(keywords, Mapping):
        return dict(keywords)
    if not isinstance(keywords, str | PathLike):
        return {each: each for each in keywords}
    path, found = Path(keywords), dict[str, str]()
    for name, text in _in_kwlist(path) if is_xml(path) else _in_lines(path):
        if not name or not text or found.setdefault(name, text) != text:
            fault = "is given twice" if name and text else "lacks its id or its words"
            raise LatticeIEError(f"{path}: the keyword {name or text!r} {fault}.")
    if not found:
        raise LatticeIEError(f"{path}: holds no keywords.")
    return found


def is_xml(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return re.match(rb"(\xef\xbb\xbf)?\s*<([?!]|kw|\w*list|ecf)", file.read(200)) is not None


def xml_root(path: Path, tag: str) -> ElementTree.Element:
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, LookupError, OSError) as error:
        raise LatticeIEError(f"{path}: cannot be read as XML: {error}.") from None
    if root.tag != tag:
        raise LatticeIEError(f"{path}: holds a <{root.tag}>, and not a <{tag}>.")
    return root


def _in_kwlist(path: Path) -> list[tuple[str, str]]:
    return [
        (each.get("kwid", ""), " ".join(each.findtext("kwtext", "").split()))
        for each in xml_root(path, "kwlist").iter("kw")
    ]


def _in_lines(path: Path) -> list[tuple[str, str]]:
    lines = [line.strip() for _, line in numbered_lines(path) if not line.startswith("# ")]
    firsts = [line.split()[0] for line in lines]
    is_counted = len(lines) > 1 and all(
        re.fullmatch(rf"\D*0*{at}\.?", first) for at, first in enumerate(firsts, 1)
    )
    has_ids, rows = is_counted or all(map(_ID.fullmatch, firsts)), []
    for at, line in enumerate(lines):
        cells = line.split("\t" if "\t" in line else None, 1) if has_ids or "\t" in line else [line]
        name, text = (" ".join(each.strip('" ').split()) for each in (cells[0], cells[-1]))
        if at or len(cells) == 1 or text.lower() not in _TITLES or _ID.fullmatch(name) or is_counted:
            rows.append((name, text))
    return rows
