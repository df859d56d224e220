"""`lattice info`, `convert`, `prune`, `rescore`, `nbest`, `consensus`, `ctm` and `draw`."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.cli.options import GRAMMAR_HELP, add_command, add_output, add_reading, add_scheduler

_FORMATS = (
    "kaldi, kaldi-text, slf, openfst, openfst-text, openfst-archive, openfst-archive-text, k2, k2-torch, "
    "ctm, lhotse, sausages, text or jsonl"
)
_TOOL_OPTIONS = ("to", "grammar", "language", "entities", "beam", "posterior", "density", "n")


def add_parsers(lattice: Any) -> None:
    info = add_command(lattice, "info", "describe each lattice")
    info.add_argument(
        "--summary", action="store_true", help="describe them all together, and how they were read"
    )
    add_reading(info)
    add_scheduler(info)
    add_output(info)
    info.set_defaults(run=_info)

    convert = _writing_command(lattice, "convert", "write lattices in another format")
    convert.add_argument("--entities", action="store_true", help="write FSTs from words to tagged entities")

    prune = _writing_command(lattice, "prune", "drop unlikely arcs")
    prune.add_argument(
        "--beam", type=float, metavar="B", help="as in Kaldi (default: 10, if no other test is given)"
    )
    prune.add_argument("--posterior", type=float, metavar="P", help="the lowest posterior of an arc")
    prune.add_argument(
        "--density", type=float, metavar="N", help="the most arcs for each word of the best path"
    )

    _writing_command(lattice, "rescore", "score lattices with another language model")

    nbest = _writing_command(lattice, "nbest", "list the best distinct word strings")
    nbest.add_argument("-n", "--n", type=int, default=10, help="how many (default: 10)")

    _writing_command(lattice, "consensus", "make confusion networks, whose best paths have the least risk")
    _writing_command(lattice, "ctm", "write the transcripts of least risk, with confidences", to="ctm")

    draw = add_command(lattice, "draw", "draw lattices as SVG")
    draw.add_argument("--grammar", metavar="G", help=f"replaces the built-in grammar: {GRAMMAR_HELP}")
    draw.add_argument(
        "--min-posterior", type=float, default=0.02, metavar="P", help="of what is drawn (default: 0.02)"
    )
    draw.add_argument("--utterance", metavar="ID", help="draw only this one")
    draw.add_argument("--to", choices=["svg"], help=SUPPRESS)
    add_reading(draw)
    draw.add_argument("-o", "--output", metavar="PATH", help="a file for one picture, a folder for several")
    draw.set_defaults(run=_draw)


def _writing_command(commands: Any, name: str, summary: str, to: str | None = None) -> ArgumentParser:
    parser = add_command(commands, name, summary)
    parser.add_argument(
        "--to", default=to, metavar="FORMAT", help=f"{_FORMATS} (default: {to or 'that of the input'})"
    )
    parser.add_argument("--grammar", metavar="G", help="replaces the built-in grammar, where any are written")
    add_reading(parser)
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="PATH",
        help="a file, a folder/ or ark:FILE (default: standard output)",
    )
    parser.set_defaults(run=_rewrite)
    return parser


def _info(call: Namespace, console: Console) -> int:
    from lattice_ie.cli import tables
    from lattice_ie.cli.results import guard_inputs, reading_options, spreading_options, write_results

    guard_inputs(call.output, call.inputs)
    options = reading_options(call, console)
    if call.summary and call.scheduler:
        raise lattice_ie.LatticeIEError("--summary does not go with --scheduler.")
    if call.summary:
        summary = lattice_ie.summarize(call.inputs, **options)
        return write_results([summary] if summary.lattices else [], tables.summary_table, call, console)
    infos = lattice_ie.lattice_info(call.inputs, **options, **spreading_options(call))
    return write_results(infos, tables.info_table, call, console)


def _rewrite(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import exit_status, guard_inputs, reading_options

    guard_inputs(Path(call.output), [call.grammar], takes_folder=True)
    tool = getattr(lattice_ie, "consensus" if call.command == "ctm" else call.command)
    own = {name: getattr(call, name) for name in _TOOL_OPTIONS if name in call}
    return exit_status(tool(call.inputs, call.output, **own, **reading_options(call, console)), console)


def _draw(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import exit_status, guard_inputs, reading_options

    output = call.output or "-"
    guard_inputs(Path(output), [*call.inputs, call.grammar], takes_folder=True)
    options = {name: getattr(call, name) for name in ("grammar", "language", "min_posterior", "utterance")}
    drawings = lattice_ie.draw(call.inputs, **options, **reading_options(call, console))
    return exit_status(lattice_ie.save_drawings(drawings, output, on_failure=console.fail), console)
