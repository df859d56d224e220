"""Options that commands share."""

import argparse
from pathlib import Path
from typing import Any

GRAMMAR_HELP = (
    "a compiled grammar, a Python module, a FAR or FST, a thesaurus, or a TSV of type, words and value"
)


def add_group(commands: Any, name: str, summary: str) -> Any:
    return commands.add_parser(name, help=summary).add_subparsers(required=True, metavar="COMMAND")


def add_command(commands: Any, name: str, summary: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper() + summary[1:]}.", allow_abbrev=False
    )
    parser.set_defaults(command=name)
    return parser


def add_all(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="list every candidate down to a posterior of 0.0001"
    )


def add_reading(parser: argparse.ArgumentParser) -> None:
    """A command that gets its inputs in another way sets a default for them first."""
    if parser.get_default("inputs") is None:
        parser.add_argument(
            "inputs",
            nargs="+",
            metavar="INPUT",
            help="a file or folder of lattices or audio, ark:FILE, scp:FILE, or -",
        )
    group = parser.add_argument_group("reading", "By default these follow the file and the files beside it.")
    group.add_argument("--from", dest="input_format", metavar="FORMAT", help="the inputs' format")
    group.add_argument("--words", metavar="FILE", help="the words.txt of lattices that hold word ids")
    group.add_argument(
        "--data",
        metavar="DIR",
        help="a Kaldi data folder, Lhotse manifests or RTTM: recordings, offsets, speakers",
    )
    group.add_argument("--acoustic-scale", type=float, metavar="X")
    group.add_argument("--lm-scale", type=float, metavar="X")
    group.add_argument("--word-penalty", type=float, metavar="X", help="replaces an SLF header's wdpenalty")
    group.add_argument("--frame-shift", type=float, metavar="SECONDS")
    group.add_argument("--transition-model", metavar="FILE", help="the final.mdl that aligns words")
    group.add_argument("--word-boundary", metavar="FILE", help="its word_boundary.int")
    group.add_argument("--tokens", metavar="FILE", help="the tokens.txt that aligns a CTC model's words")
    group.add_argument(
        "--allow-commands", action="store_true", help="run the commands in ark: and scp: inputs"
    )
    group = parser.add_argument_group("rescoring and new words")
    group.add_argument(
        "--lm", metavar="LM", help="an ARPA file whose cost is added, or en for the embedded one"
    )
    group.add_argument("--old-lm", metavar="LM", help="the one that the lattices hold, which it replaces")
    group.add_argument(
        "--lm-weight", type=float, default=1.0, metavar="W", help="under 1, interpolate instead"
    )
    group.add_argument(
        "--metadata", metavar="FILE", help="recover its names: JSON Lines, CSV, text or a word list"
    )
    group.add_argument(
        "--lexicon", metavar="FILE", help="the recogniser's, for recovering names (default: English)"
    )
    parser.add_argument("--language", default="en", metavar="CODE", help="of the speech (default: en)")
    add_hearing(parser)
    add_jobs(parser)


def add_hearing(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("audio")
    group.add_argument(
        "--ctc", metavar="MODEL", help="a Hugging Face CTC model to use in place of PocketSphinx"
    )
    group.add_argument(
        "--no-partition",
        dest="partition",
        action="store_false",
        help="cut long recordings at pauses only, finding neither music nor speakers",
    )
    add_partition_model(group)


def add_partition_model(parser: Any) -> None:
    parser.add_argument(
        "--partition-model", metavar="FILE", help="a copy of the model that is otherwise downloaded"
    )


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="cores to use (default: all, or 1 with --shard)"
    )
    parser.add_argument(
        "--shard", metavar="JOB/N", help="take only this share of the recordings, such as 3/8"
    )


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler")


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["jsonl", "table"], default="jsonl", help="(default: jsonl)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="(default: standard output)")
