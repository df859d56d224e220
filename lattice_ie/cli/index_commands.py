"""`index add`, `merge`, `remove` and `info`, and `search`."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console, printable
from lattice_ie.cli.options import add_command, add_group, add_scheduler
from lattice_ie.cli.topic_commands import add_telling, telling_options

INDEX_HELP = "the index's file"
_SEARCHING = ("top", "unit", "feedback", "sounds")


def add_parsers(commands: Any) -> Any:
    """Returns the `index` group."""
    group = add_group(commands, "index", "build, describe and export an index")
    add = add_command(group, "add", "add lattices, transcripts or text to an index")
    add.add_argument("index", metavar="INDEX", help=f"{INDEX_HELP}, which is made if need be")
    add.add_argument(
        "--audio",
        action="append",
        default=[],
        metavar="PATH",
        help="sound files named after the recordings, for `serve`",
    )
    add_telling(add)
    add_scheduler(add)
    add.set_defaults(run=_add)

    merge = add_command(group, "merge", "add the recordings of other indexes to an index")
    merge.add_argument("index", metavar="INDEX", help=f"{INDEX_HELP}, which is made if need be")
    merge.add_argument("shards", nargs="+", metavar="SHARD", help="an index, which is only read")
    merge.set_defaults(run=_merge, output=None, format="jsonl")

    remove = add_command(group, "remove", "remove recordings or documents from an index")
    remove.add_argument("index", metavar="INDEX", help=INDEX_HELP)
    remove.add_argument("recordings", nargs="+", metavar="RECORDING")
    remove.set_defaults(run=_remove)

    info = add_command(group, "info", "say what an index holds")
    info.add_argument("index", metavar="INDEX", help=INDEX_HELP)
    info.add_argument("--recordings", action="store_true", help="list its recordings instead")
    info.set_defaults(run=_info, output=None, format="jsonl")

    search = add_command(commands, "search", "search an index")
    search.add_argument("index", metavar="INDEX", help=INDEX_HELP)
    query = search.add_argument(
        "query", metavar="[QUERY]", help='words, "phrases", AND, OR, NOT, and entity: topic: speaker: date:'
    )
    query.required = False  # With nargs="?", argparse would not take it after an option.
    search.add_argument("--queries", metavar="TSV", help="lines of id<TAB>text, read as plain text")
    search.add_argument(
        "--top", type=int, metavar="N", help="the most hits for a query (default: 10, or 1000 for trec)"
    )
    search.add_argument("--plain", action="store_true", help="read no operators in QUERY")
    search.add_argument(
        "--unit",
        choices=["auto", "stories", "windows"],
        default="auto",
        help="(default: known stories, or else windows)",
    )
    search.add_argument(
        "--no-feedback", dest="feedback", action="store_false", help="add no words to the query"
    )
    search.add_argument(
        "--no-sounds", dest="sounds", action="store_false", help="match no words by their sound"
    )
    search.add_argument(
        "--parallel", metavar="INDEX", help="an index of text, from which feedback takes its words"
    )
    search.add_argument(
        "--format", choices=["jsonl", "table", "trec"], default="jsonl", help="(default: jsonl)"
    )
    search.add_argument("-o", "--output", type=Path, metavar="FILE", help="(default: standard output)")
    search.set_defaults(run=_search)
    return group


def _add(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import exit_status, write_results

    if call.output and call.output.resolve() == Path(call.index).resolve():
        raise lattice_ie.LatticeIEError(f"{call.output}: is the index, and -o would overwrite it.")
    totals = lattice_ie.add_to_index(
        call.index, call.inputs, audio=call.audio, scheduler=call.scheduler, **telling_options(call, console)
    )
    if not totals.added + totals.changed + totals.unchanged:
        return exit_status(0, console)
    summary = f"{totals.added} recordings added, {totals.changed} changed, {totals.unchanged} unchanged"
    return write_results([totals], lambda _: iter([summary]), call, console)


def _merge(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import write_results

    console.unit = " shards"
    totals = lattice_ie.merge_indexes(
        call.index, call.shards, on_failure=console.fail, on_progress=console.progress
    )
    return write_results([totals], iter, call, console)


def _remove(call: Namespace, console: Console) -> int:
    console.say(f"removed {lattice_ie.remove_from_index(call.index, call.recordings)} from {call.index}")
    return 0


def _info(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import write_results

    with lattice_ie.Index(call.index) as index:
        return write_results(
            index.recordings() if call.recordings else [index.info()], iter, call, console, may_be_empty=True
        )


def _search(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import guard_inputs, write_results

    if (call.query is None) == (call.queries is None):
        raise lattice_ie.LatticeIEError("Give either a QUERY or --queries.")
    guard_inputs(call.output, [call.index, call.queries, call.parallel])
    is_trec, queries = (
        call.format == "trec",
        None if call.queries is None else lattice_ie.read_queries(call.queries),
    )
    call.top = (1000 if is_trec else 10) if call.top is None else call.top
    options: dict[str, Any] = {name: getattr(call, name) for name in _SEARCHING} | {"details": not is_trec}

    def hits(index: "lattice_ie.Index") -> Iterator["lattice_ie.Hit"]:
        for name, text in (queries or {"1" if is_trec else call.query: call.query}).items():
            for hit in index.search(text, plain=call.plain or bool(queries), **options):
                hit.query = name
                yield hit

    with lattice_ie.Index(call.index, parallel=call.parallel) as index:
        return write_results(
            hits(index), _trec_run if is_trec else _hit_table, call, console, may_be_empty=True
        )


def _trec_run(hits: Iterable["lattice_ie.Hit"]) -> Iterator[str]:
    query, rank = None, 0
    for hit in hits:
        query, rank = hit.query, rank + 1 if hit.query == query else 1
        yield f"{'_'.join(query.split())} Q0 {'_'.join(hit.id.split())} {rank} {hit.score} lattice-ie"


def _hit_table(hits: Iterable["lattice_ie.Hit"]) -> Iterator[str]:
    for hit in hits:
        place = "" if hit.start is None or hit.end is None else f"  {hit.start:.2f} to {hit.end:.2f} s"
        lost = (
            each
            for each in hit.evidence
            if each.how != "feedback" and each.word[:4] not in each.heard.lower()
        )
        notes = [
            f'    {each.word} ({each.how}, {each.posterior:.2f}): heard as "{each.heard}"' for each in lost
        ]
        yield from map(printable, [f"{hit.score:7.3f}  {hit.id}{place}", f"    {hit.snippet}", *notes[:3]])
