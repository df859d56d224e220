"""`harvest`."""

from argparse import Namespace
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.cli.options import add_command, add_reading

_OPTIONS = ("audio", "captions", "to", "min_confidence", "min_seconds", "max_seconds", "language")


def add_parsers(commands: Any) -> None:
    parser = add_command(commands, "harvest", "export confidently recognised speech as training data")
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="a new folder")
    parser.add_argument(
        "--audio",
        action="append",
        default=[],
        metavar="PATH",
        help="a recording's file, or a folder of them (default: the wav.scp of --data)",
    )
    parser.add_argument(
        "--captions",
        metavar="PATH",
        help="keep only what agrees with them: SRT, WebVTT, plain text, a folder of those, or Kaldi's text",
    )
    parser.add_argument("--to", choices=["kaldi", "lhotse"], default="kaldi", help="(default: kaldi)")
    parser.add_argument(
        "--min-confidence", type=float, metavar="X", help="of every word (default: 0.95, or 0 with captions)"
    )
    parser.add_argument("--min-seconds", type=float, default=1.0, metavar="S", help="(default: 1)")
    parser.add_argument("--max-seconds", type=float, default=20.0, metavar="S", help="(default: 20)")
    add_reading(parser)
    parser.set_defaults(run=_harvest)


def _harvest(call: Namespace, console: Console) -> int:
    import msgspec

    from lattice_ie.cli.results import exit_status, reading_options

    options = {name: getattr(call, name) for name in _OPTIONS} | reading_options(call, console)
    report = lattice_ie.harvest(call.inputs, call.output, **options)
    console.clear_bar()
    print(msgspec.json.encode(report).decode())
    return exit_status(report.kept_segments, console)
