"""`decode` and `partition`."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.cli.options import add_command, add_hearing, add_jobs, add_partition_model, add_scheduler

_AUDIO = "a WAV, FLAC, Opus or MP3 file, a folder or a wav.scp"


def add_parsers(commands: Any) -> None:
    parser = add_command(commands, "decode", "recognise speech, and write a folder of lattices")
    _add_files(parser, f"{_AUDIO}; or an .ark or .scp of CTC output", "serves as INPUT and as --data")
    parser.add_argument(
        "--metadata", metavar="FILE", help="texts or a word list, whose new words are added to the recogniser"
    )
    parser.add_argument(
        "--data",
        metavar="DIR",
        help="a data folder whose segments name the files as utterances or recordings",
    )
    add_scheduler(parser)
    add_hearing(parser)
    group = parser.add_argument_group("CTC")
    group.add_argument("--lm", metavar="LM", help="an ARPA file (default: the embedded English model)")
    group.add_argument("--lexicon", metavar="FILE", help="each word's tokens (default: its letters)")
    group.add_argument("--language", default="en", metavar="CODE", help="of the speech (default: en)")
    group.add_argument("--lm-weight", type=float, metavar="X", help="of the LM against the acoustic scores")
    group.add_argument("--word-cost", type=float, metavar="X", help="for each word, on the LM's scale")
    group.add_argument("--beam", type=float, metavar="X", help="of the search")
    group.add_argument("--emissions", action="store_true", help="also write the model's output as matrices")
    group.add_argument("--tokens", metavar="FILE", help="the tokens.txt of matrices, if not beside them")
    group.add_argument("--frame-shift", type=float, metavar="SECONDS", help="likewise")
    parser.set_defaults(run=_decode)

    parser = add_command(commands, "partition", "find the speech and the speakers in audio")
    _add_files(parser, _AUDIO, "a data folder, with RTTM")
    add_partition_model(parser)
    parser.set_defaults(run=_partition)


def _add_files(parser: ArgumentParser, audio: str, output: str) -> None:
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help=audio)
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help=output)
    parser.add_argument("--allow-commands", action="store_true", help="run the commands in a wav.scp")
    add_jobs(parser)


def _decode(call: Namespace, console: Console) -> int:
    names = ["data", "emissions", "scheduler", *(field.name for field in fields(lattice_ie.DecodeOptions))]
    return _run(lattice_ie.decode, names, call, console)


def _partition(call: Namespace, console: Console) -> int:
    return _run(lattice_ie.partition, ["partition_model", "allow_commands"], call, console)


def _run(job: Any, names: list[str], call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import exit_status, running_options

    options = {name: getattr(call, name) for name in (*names, "shard")} | running_options(call, console)
    count = job(call.audio, call.output, **options)
    return exit_status(count, console)
