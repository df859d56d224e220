"""Ranked stories against relevance judgements, by the measures of trec_eval."""

import logging
import math
import os
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.formats.judgements import read_judgements
from lattice_ie.scoring.result_lines import result_lines

_LOG = logging.getLogger("lattice_ie")
_SHAPE = "a hit of `search`, or 'query Q0 story rank score name'"


class _Ranked(msgspec.Struct, gc=False):
    query: str | int
    id: str | int
    score: float


class QueryScores(msgspec.Struct, gc=False):
    average_precision: float
    reciprocal_rank: float
    p_at_1: float
    p_at_10: float


class RetrievalReport(msgspec.Struct):
    queries: int
    map: float
    mrr: float
    p_at_1: float
    p_at_10: float
    missing: int
    """The judged queries with no hit. They count 0."""
    unscored: int
    """The queries of the results that are not judged."""
    by_query: dict[str, QueryScores]


def score_retrieval(results: PathLike | Iterable[object], reference: PathLike) -> RetrievalReport:
    """MAP, MRR and precision of `Hit`s, or of files of them or TREC runs, against TREC's qrels."""
    relevant, found = read_judgements(Path(reference)), _best_scores(results)
    if found and found.keys().isdisjoint(relevant):
        _LOG.warning("%s judges none of the results' queries, such as %r.", reference, next(iter(found)))
    by_query = {query: _query_scores(found.get(query, {}), stories) for query, stories in relevant.items()}
    columns = zip(*map(msgspec.structs.astuple, by_query.values()), strict=True)
    average, reciprocal, at_1, at_10 = (round(fmean(column), 6) for column in columns)
    missing, unscored = len(relevant.keys() - found), len(found.keys() - relevant)
    return RetrievalReport(len(relevant), average, reciprocal, at_1, at_10, missing, unscored, by_query)


def _best_scores(results: PathLike | Iterable[object]) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {}
    sources = [results] if isinstance(results, str | os.PathLike) else results
    for place, hit in result_lines(sources, _Ranked, _SHAPE, _trec_line):
        if math.isnan(hit.score):
            raise LatticeIEError(f"{place} has a score that is no number.")
        scores, story = found.setdefault(_trec_name(hit.query), {}), _trec_name(hit.id)
        scores[story] = max(hit.score, scores.get(story, -math.inf))
    return found


def _trec_name(name: str | int) -> str:
    return "_".join(str(name).split())


def _trec_line(line: str) -> _Ranked:
    if len(fields := line.split()) != 6:
        raise ValueError(f"it has {len(fields)} fields")
    return _Ranked(fields[0], fields[2], float(fields[4]))


def _query_scores(scores: dict[str, float], relevant: set[str]) -> QueryScores:
    ranked = sorted(zip(scores.values(), scores, strict=True), reverse=True)
    ranks = [rank for rank, (_, story) in enumerate(ranked, 1) if story in relevant]
    average = sum(seen / rank for seen, rank in enumerate(ranks, 1)) / max(len(relevant), 1)
    at_1, at_10 = (sum(rank <= depth for rank in ranks) / depth for depth in (1, 10))
    return QueryScores(average, 1 / ranks[0] if ranks else 0.0, at_1, at_10)
