"""Lists of keywords: NIST's kwlist, Kaldi's `id words`, a table, or one a line."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from xml.etree import ElementTree

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import read_text
from lattice_ie.formats.named_rows import named_rows

Keywords = str | PathLike[str] | Mapping[str, str] | Iterable[str]
"""A file, the words of each id, or keywords that are their own ids."""

_ID = re.compile(r"(?i:kw)\S*\d|\S+[-_]\d{3,}|\S+[-_]0\d")
_TEXT_TITLES = ("kwtext", "text", "keyword", "keywords", "term", "query")


def read_keywords(keywords: Keywords) -> dict[str, str]:
    """The words of each id."""
    if isinstance(keywords, Mapping):
        return dict(keywords)
    if not isinstance(keywords, str | PathLike):
        return {each: each for each in keywords}
    path, found = Path(keywords), dict[str, str]()
    for name, text in _in_kwlist(path) if is_xml(path) else _in_text(path):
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
        (each.get("kwid", ""), _plain(each.findtext("kwtext", "")))
        for each in xml_root(path, "kwlist").iter("kw")
    ]


def _in_text(path: Path) -> list[tuple[str, str]]:
    text = read_text(path)
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("# ")]
    firsts = [line.split()[0] for line in lines]
    is_counted = len(lines) > 1 and all(
        re.fullmatch(rf"\D*0*{at}\.?", first) for at, first in enumerate(firsts, 1)
    )
    has_ids = is_counted or all(map(_ID.fullmatch, firsts))
    if (
        not has_ids
        and (rows := named_rows(path, text, lambda name: _title(name) in _TEXT_TITLES)) is not None
    ):
        return [_in_row({_title(name): str(value) for name, value in row}) for _, row in rows]
    if lines and _title(lines[0]) in ("keyword", "keywords"):
        del lines[0]
    parted = (
        line.split("\t", 1) if "\t" in line else line.split(None, 1) if has_ids else [line] for line in lines
    )
    return [(_plain(cells[0]), _plain(cells[-1]) if len(cells) > has_ids else "") for cells in parted]


def _in_row(cells: dict[str, str]) -> tuple[str, str]:
    text = next((cells[title] for title in _TEXT_TITLES if title in cells), "")
    return _plain(cells.get("id") or cells.get("kwid") or text), _plain(text)


def _title(name: str) -> str:
    return _plain(name).lower()


def _plain(cell: str) -> str:
    return " ".join(cell.split()).strip('"')
