"""`alerts`."""

from argparse import Namespace
from contextlib import suppress
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.cli.index_commands import INDEX_HELP
from lattice_ie.cli.options import add_command
from lattice_ie.cli.topic_commands import add_telling, telling_options
from lattice_ie.errors import LatticeIEError


def add_parsers(commands: Any) -> None:
    parser = add_command(commands, "alerts", "alert clients to what an index has gained")
    parser.add_argument("profiles", metavar="PROFILES", help="the clients' profiles: TOML or CSV")
    parser.add_argument("index", metavar="INDEX", help=INDEX_HELP)
    parser.add_argument("--state", metavar="FILE", help="what was alerted and sent (default: INDEX.alerts)")
    parser.add_argument("--smtp", metavar="FILE", help="a TOML file with [smtp], if PROFILES has none")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--dry-run", action="store_true", help="print the alerts; store and send nothing")
    mode.add_argument(
        "--watch", metavar="FOLDER", help="keep adding its files to the index, by the options of `index add`"
    )
    parser.add_argument(
        "--interval", type=float, default=1.0, metavar="SECONDS", help="between looks at it (default: 1)"
    )
    parser.add_argument(
        "--settle", type=float, default=3.0, metavar="SECONDS", help="for which a file must rest (default: 3)"
    )
    parser.add_argument("--audio", action="append", default=[], metavar="PATH", help="as in `index add`")
    parser.set_defaults(run=_alerts, inputs=[])
    add_telling(parser)


def _alerts(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import guard_inputs, write_results

    if call.format != "jsonl":
        raise LatticeIEError("Alerts are written only as JSON Lines.")
    guard_inputs(call.output, [])
    places = {"state": call.state, "smtp": call.smtp, "output": call.output or "-"}
    if call.watch:
        return _watch(call, places | telling_options(call, console) | {"on_progress": None})
    run = lattice_ie.alerts(call.profiles, call.index, dry_run=call.dry_run, **places)
    if call.dry_run:
        call.output = None  # The file holds real alerts.
        write_results(run.alerts, iter, call, console, may_be_empty=True)
    if run.waiting:
        console.say(f"{run.waiting} deliveries wait for the next run")
    return 1 if run.problems or run.waiting else 0


def _watch(call: Namespace, options: dict[str, Any]) -> int:
    options |= {name: getattr(call, name) for name in ("interval", "settle", "audio")}
    with suppress(KeyboardInterrupt):
        for _ in lattice_ie.watch_alerts(call.profiles, call.index, call.watch, **options):
            pass
    return 0
