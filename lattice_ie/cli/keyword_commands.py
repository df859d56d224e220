"""`keywords`, `score keywords` and `score retrieval`."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console, printable
from lattice_ie.cli.options import add_command, add_output
from lattice_ie.cli.topic_score_commands import add_inputs, run_scorer


def add_parsers(commands: Any, scorers: Any) -> None:
    retrieval = add_command(scorers, "retrieval", "MAP, MRR and precision of a search")
    add_inputs(retrieval, "search", "TREC's qrels: lines of query 0 story relevance")
    retrieval.add_argument("--by-query", action="store_true", help="list each query's figures too")
    add_output(retrieval)
    retrieval.set_defaults(run=_score_retrieval)


def _score_retrieval(call: Namespace, console: Console) -> int:
    return run_scorer(lattice_ie.score_retrieval, [], _retrieval_table, call, console)


def _retrieval_table(reports: Iterable[dict[str, Any]]) -> Iterator[str]:
    for report in reports:
        yield f"{'query':<24}    MAP    MRR    P@1   P@10"
        overall = {name: report[name] for name in ("map", "mrr", "p_at_1", "p_at_10")}
        for query, figures in [*report.get("by_query", {}).items(), ("all", overall)]:
            yield printable(f"{query:<24}" + "".join(f"{each:7.4f}" for each in figures.values()))
        yield "\n{queries} judged queries, {missing} with no hit; {unscored} not judged".format_map(report)
