"""Lists of keywords: NIST's kwlist, Kaldi's `id words`, a table, or one a line."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from xml.etree import ElementTree

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.cells import column_name, tidy, typed_text
from lattice_ie.formats.listed_rows import Layout, listed_rows
from lattice_ie.formats.named_rows import named_rows

Keywords = str | PathLike[str] | Mapping[str, str] | Iterable[str]
"""A file, the words of each id, or keywords that are their own ids."""

_ID = re.compile(r"(?i:kw)\S*\d|\S+[-_]\d{3,}|\S+[-_]0\d")
_TEXT_TITLES = ("kwtext", "text", "keyword", "keywords", "term", "query")
_KEYWORDS = Layout("a keyword or id<TAB>keyword", ("id", "keyword"), 1, is_prose=True)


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
    text = typed_text(path)
    # After an id, a word such as "text" is a keyword and no heading.
    if not _are_ids(re.findall(r"(?m)^ *([^\s,;|#]+)", text)):
        named = named_rows(path, text, _TEXT_TITLES.__contains__)
        if named is not None:
            return [_in_row({column_name(name): str(value) for name, value in row}) for _, row in named]
    rows = [(at, _plain(first), _plain(words)) for at, (first, words) in listed_rows(path, text, _KEYWORDS)]
    if rows and rows[0][1].lower() in ("keyword", "keywords"):
        del rows[0]
    firsts = [first.partition(" ")[0] for _, first, _ in rows]
    if _are_ids(firsts):
        return [(first, words) if words else first.partition(" ")[::2] for _, first, words in rows]
    if len(rows) > 2 and _are_ids(firsts[1:]):
        raise LatticeIEError(
            f"{path}: line {rows[0][0]} has no id, as the others do. Put `# ` before a title."
        )
    if (pairs := [words for *_, words in rows if words]) and ("\t" not in text or _are_ids(pairs)):
        raise LatticeIEError(f"{path}: has two columns. Name them in a header, as id and keyword.")
    return [(first, words or first) for _, first, words in rows]


def _are_ids(words: list[str]) -> bool:
    is_counted = len(words) > 1 and all(
        re.fullmatch(rf"\D*0*{at}\.?", word) for at, word in enumerate(words, 1)
    )
    return is_counted or all(map(_ID.fullmatch, words))


def _in_row(cells: dict[str, str]) -> tuple[str, str]:
    text = next((cells[title] for title in _TEXT_TITLES if title in cells), "")
    return _plain(cells.get("id") or cells.get("kwid") or text), _plain(text)


def _plain(cell: str) -> str:
    return tidy(cell).strip('"')
