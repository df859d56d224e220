"""The `track` command."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import lattice_ie
from lattice_ie.cli.console import Console, printable
from lattice_ie.cli.options import add_command, add_output, add_reading

if TYPE_CHECKING:
    from lattice_ie import Trial

_OPTIONS = ("past", "boundaries", "threshold", "all_trials", "expansion", "adaptation", "language")


def add_parsers(commands: Any) -> None:
    parser = add_command(commands, "track", "follow topics, given by keywords or examples, through the news")
    parser.add_argument(
        "topics", metavar="TOPICS", help="JSON Lines or CSV with topic, and keywords, examples or text"
    )
    parser.add_argument(
        "--past",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="earlier news to learn from: JSON Lines or CSV with text",
    )
    parser.add_argument(
        "--boundaries", metavar="FILE", help="lines of story recording start end (default: sliding windows)"
    )
    parser.add_argument(
        "--threshold", type=float, metavar="X", help="the lowest score of a hit (default: 3.8)"
    )
    parser.add_argument(
        "--all", dest="all_trials", action="store_true", help="list every trial, and merge no windows"
    )
    parser.add_argument(
        "--no-expansion", dest="expansion", action="store_false", help="learn no words from similar stories"
    )
    parser.add_argument(
        "--no-adaptation", dest="adaptation", action="store_false", help="do not learn from the hits"
    )
    add_reading(parser)
    add_output(parser)
    parser.set_defaults(run=_track, language=None)


def _track(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import guard_inputs, reading_options, write_results

    guard_inputs(call.output, [call.topics, *call.inputs, *call.past, call.boundaries])
    options = {name: getattr(call, name) for name in _OPTIONS} | reading_options(call, console)
    trials = lattice_ie.track(call.topics, call.inputs, **options)
    return write_results(trials, _table, call, console, may_be_empty=True)


def _table(trials: Iterable[Trial]) -> Iterator[str]:
    yield f"{'topic':<24} {'id':<24} {'start':>8} {'end':>8} {'score':>8}  on_topic"
    for each in trials:
        times = " ".join(f"{'-':>8}" if time is None else f"{time:8.2f}" for time in (each.start, each.end))
        answer = "yes" if each.on_topic else "no"
        yield printable(f"{each.topic:<24} {each.id:<24} {times} {each.score:8.2f}  {answer}")
