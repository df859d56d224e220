"""`keywords`, `score keywords` and `score retrieval`."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console, printable
from lattice_ie.cli.index_commands import INDEX_HELP
from lattice_ie.cli.options import add_command, add_output
from lattice_ie.cli.topic_score_commands import add_inputs, run_scorer

_KEYWORDS_HELP = "NIST's kwlist, lines of id and words, or a keyword a line"


def add_parsers(commands: Any) -> None:
    find = add_command(commands, "keywords", "find every occurrence of exact words in an index")
    find.add_argument("index", metavar="INDEX", help=INDEX_HELP)
    find.add_argument("keywords", metavar="KEYWORDS", help=_KEYWORDS_HELP)
    find.add_argument(
        "--threshold",
        type=float,
        metavar="P",
        help="the lowest posterior of a yes (default: each keyword's own)",
    )
    find.add_argument(
        "--no-sounds", dest="sounds", action="store_false", help="match no words by their sound"
    )
    find.add_argument(
        "--format", choices=["jsonl", "kwslist", "table"], help="(default: kwslist for -o FILE.xml, or jsonl)"
    )
    find.add_argument("-o", "--output", type=Path, metavar="FILE", help="(default: standard output)")
    find.set_defaults(run=_find)


def add_scoring(scorers: Any) -> None:
    value = add_command(scorers, "keywords", "ATWV and MTWV of a keyword search")
    add_inputs(value, "keywords", "timed words: RTTM with LEXEME lines, CTM, or FILE.stm")
    value.add_argument("--keywords", metavar="FILE", help=f"needed for a kwslist: {_KEYWORDS_HELP}")
    value.add_argument(
        "--duration", type=float, metavar="SECONDS", help="of the speech (default: that of the reference)"
    )
    value.add_argument("--by-keyword", action="store_true", help="list each keyword's figures too")
    add_output(value)
    value.set_defaults(run=_score_keywords)

    retrieval = add_command(scorers, "retrieval", "MAP, MRR and precision of a search")
    add_inputs(retrieval, "search", "TREC's qrels: lines of query 0 story relevance")
    retrieval.add_argument("--by-query", action="store_true", help="list each query's figures too")
    add_output(retrieval)
    retrieval.set_defaults(run=_score_retrieval)


def _find(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import guard_inputs, write_results

    guard_inputs(call.output, [call.index, call.keywords])
    call.format = call.format or (
        "kwslist" if call.output and call.output.suffix.lower() == ".xml" else "jsonl"
    )
    with lattice_ie.Index(call.index) as index:
        found = lattice_ie.find_keywords(index, call.keywords, sounds=call.sounds, threshold=call.threshold)
        kwslist = partial(
            lattice_ie.kwslist_lines, kwlist=Path(call.keywords).name, language=index.info().language
        )
        return write_results(found, kwslist if call.format == "kwslist" else _detection_table, call, console)


def _detection_table(found: Iterable["lattice_ie.FoundKeyword"]) -> Iterator[str]:
    for keyword in found:
        yield printable(keyword.text)
        for each in keyword.detections:
            verdict = f"{'YES' if each.decision else 'NO':<3} {each.score:.3f}"
            place = "" if each.start is None or each.end is None else f" {each.start:.2f} to {each.end:.2f} s"
            how = " (by sound)" if each.by_sound else ""
            yield printable(f"    {verdict}  {each.recording}{place}: {each.heard}{how}")


def _score_keywords(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import guard_inputs

    guard_inputs(call.output, [call.keywords])
    return run_scorer(lattice_ie.score_keywords, ["keywords", "duration"], _value_table, call, console)


def _value_table(reports: Iterable[dict[str, Any]]) -> Iterator[str]:
    for report in reports:
        yield f"{'keyword':<24} targets    hits  false alarms     TWV"
        for name, each in [*report.get("by_keyword", {}).items(), ("all", report | {"twv": report["atwv"]})]:
            yield printable(
                f"{name:<24} " + "{targets:7} {hits:7} {false_alarms:13} {twv:7.4f}".format_map(each)
            )
        yield "\nATWV {atwv:.4f}, MTWV {mtwv:.4f} [ {keywords} keywords, {duration:.0f} s ]".format_map(
            report
        )


def _score_retrieval(call: Namespace, console: Console) -> int:
    return run_scorer(lattice_ie.score_retrieval, [], _retrieval_table, call, console)


def _retrieval_table(reports: Iterable[dict[str, Any]]) -> Iterator[str]:
    for report in reports:
        yield f"{'query':<24}    MAP    MRR    P@1   P@10"
        overall = {name: report[name] for name in ("map", "mrr", "p_at_1", "p_at_10")}
        for query, figures in [*report.get("by_query", {}).items(), ("all", overall)]:
            yield printable(f"{query:<24}" + "".join(f"{each:7.4f}" for each in figures.values()))
        yield "\n{queries} judged queries, {missing} with no hit; {unscored} not judged".format_map(report)
