"""`score speakers`."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.cli.options import add_command, add_output
from lattice_ie.cli.topic_score_commands import add_inputs, run_scorer

_TABLE = (
    "{recordings} recordings, {speakers} speakers, {clusters} clusters",
    "speech frame error {frame_error:.2%} [ missed {speech_missed:.2%}, added {speech_added:.2%} ]",
    "purity {purity:.2%}, coverage {coverage:.2%}",
    "DER {der:.2%} [ missed {missed:.2%}, false alarm {false_alarm:.2%}, confusion {confusion:.2%}, "
    "collar {collar:g} s ]",
)


def add_parsers(commands: Any) -> None:
    parser = add_command(commands, "speakers", "diarization error, cluster purity and speech frame error")
    add_inputs(parser, "partition or decode (the file rttm)", "the true turns, as RTTM")
    parser.add_argument(
        "--collar",
        type=float,
        metavar="SECONDS",
        help="left out of the diarization error on each side of a true boundary (default: 0.25)",
    )
    add_output(parser)
    parser.set_defaults(run=_run)


def _run(call: Namespace, console: Console) -> int:
    return run_scorer(lattice_ie.score_speakers, ["collar"], _table, call, console)


def _table(reports: Iterable[dict[str, Any]]) -> Iterator[str]:
    return (line.format_map(report) for report in reports for line in _TABLE)
