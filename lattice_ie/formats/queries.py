"""Files of queries."""

import re
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.cells import tidy, typed_text
from lattice_ie.formats.listed_rows import Layout, listed_rows

_SYNONYMS = {"query": "text", "title": "text"} | dict.fromkeys(["qid", "query_id", "num", "number"], "id")
_QUERIES = Layout("id<TAB>text", ("id", "text"), 2, _SYNONYMS, is_prose=True)


def read_queries(path: PathLike) -> dict[str, str]:
    """Rows of an id and a text, by id."""
    path, queries = Path(path), dict[str, str]()
    for number, (name, text) in listed_rows(path, typed_text(path), _QUERIES):
        if name in queries:
            raise LatticeIEError(f"{path}: line {number} has a second query {name}.")
        # A header may call the ids anything.
        if queries or text.lower() not in ("text", "query", "title"):
            queries[name] = tidy(text)
    if not queries:
        raise LatticeIEError(f"{path}: holds no queries.")
    if any(" " in name for name in queries) and all(
        re.fullmatch(r"\S*\d", text) for text in queries.values()
    ):
        raise LatticeIEError(f"{path}: has its ids in the second column. Put them first, or add a header.")
    return queries
