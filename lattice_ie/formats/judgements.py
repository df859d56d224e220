"""Relevance judgements: TREC's qrels."""

import re
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.cells import decimal_point, typed_text
from lattice_ie.formats.listed_rows import Layout, listed_rows

_SYNONYMS = {
    **dict.fromkeys(["qid", "query_id", "topic"], "query"),
    **dict.fromkeys(["story_id", "doc", "docid", "doc_id", "docno", "document", "corpus_id"], "story"),
    **dict.fromkeys(["rel", "relevant", "score"], "relevance"),
}
# The nameless column makes room for TREC's four, whose second is not used.
_QRELS = Layout(
    "'query 0 story relevance'", ("query", "story", "relevance", "\t"), 3, _SYNONYMS, is_numeric=True
)


def read_judgements(path: Path) -> dict[str, set[str]]:
    """The relevant stories of each judged query. Of two judgements of one story, the later holds."""
    relevant: dict[str, set[str]] = {}
    for number, cells in listed_rows(path, re.sub("(?m)^#.*", "", typed_text(path)), _QRELS):
        fields = " ".join(cells).split()
        relevance = decimal_point(fields[-1])
        is_trec = len(fields) == 4 and re.fullmatch(r"[Qq]?[\d.]+", fields[1])
        if not (is_trec or len(fields) == 3) or not re.fullmatch(r"-?\d+(\.0*)?", relevance):
            raise LatticeIEError(f"{path}: line {number} is not {_QRELS.form}.")
        stories = relevant.setdefault(fields[0], set())
        (stories.add if float(relevance) > 0 else stories.discard)(fields[-2])
    if not relevant:
        raise LatticeIEError(f"{path}: holds no judgements.")
    return relevant
