"""`decode`."""

from argparse import Namespace
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.cli.options import add_command


def add_parsers(commands: Any) -> None:
    parser = add_command(commands, "decode", "recognise English speech, and write a folder of lattices")
    parser.add_argument(
        "audio", nargs="+", metavar="AUDIO", help="a WAV, FLAC, Opus or MP3 file, or a folder"
    )
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="serves as INPUT and as --data")
    parser.add_argument(
        "--metadata", metavar="FILE", help="texts or a word list, whose new words are added to the recogniser"
    )
    parser.add_argument(
        "--data",
        metavar="DIR",
        help="a data folder whose segments name the files as utterances or recordings",
    )
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="processes to use (default: 1)")
    parser.set_defaults(run=_decode)


def _decode(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import exit_status

    count = lattice_ie.decode(
        call.audio,
        call.output,
        metadata=call.metadata,
        data=call.data,
        jobs=call.jobs,
        on_failure=console.fail,
        on_progress=console.progress,
    )
    return exit_status(count, console)
