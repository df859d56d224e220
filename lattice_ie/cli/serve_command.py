"""`serve`."""

import os
from argparse import Namespace
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.cli.index_commands import INDEX_HELP
from lattice_ie.cli.options import add_command


def add_parsers(commands: Any) -> None:
    serve = add_command(commands, "serve", "search an index and listen to the hits in a browser")
    serve.add_argument("index", metavar="INDEX", help=INDEX_HELP)
    serve.add_argument(
        "--host", default="127.0.0.1", help="any but a loopback address needs a token (default: 127.0.0.1)"
    )
    serve.add_argument("--port", type=int, default=8000, help="0 is any free one (default: 8000)")
    serve.add_argument("--token", help="what visitors must give (default: $LATTICE_IE_TOKEN)")
    serve.add_argument("--alerts", metavar="STATE", help="the state file of `alerts` (default: INDEX.alerts)")
    serve.set_defaults(run=_serve)


def _serve(call: Namespace, console: Console) -> int:
    lattice_ie.serve(
        call.index,
        host=call.host,
        port=call.port,
        token=(os.environ.get("LATTICE_IE_TOKEN") or None) if call.token is None else call.token,
        alerts=call.alerts,
        on_ready=lambda address: console.say(f"serving {call.index} at {address}"),
    )
    return 0
