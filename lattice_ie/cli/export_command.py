"""`index export` and `index request`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import lattice_ie
from lattice_ie.cli.console import Console
from lattice_ie.cli.index_commands import INDEX_HELP
from lattice_ie.cli.options import add_command
from lattice_ie.errors import LatticeIEError

_LOADING = ("take_over", "retries", "ca_file")


def add_parsers(group: Any) -> None:
    export = add_command(group, "export", "export an index as tables, or to OpenSearch or Elasticsearch")
    export.add_argument("index", metavar="INDEX", help=INDEX_HELP)
    export.add_argument(
        "--to",
        "--format",
        choices=["parquet", "csv", "opensearch", "elasticsearch"],
        help="(default: parquet, or opensearch with --url)",
    )
    place = export.add_mutually_exclusive_group(required=True)
    place.add_argument(
        "-o", "--output", dest="folder", type=Path, metavar="DIR", help="a folder for the files"
    )
    place.add_argument(
        "--url",
        help="load into this index of a server: https://HOST:9200/NAME. Credentials come from "
        "LATTICE_IE_EXPORT_USER and LATTICE_IE_EXPORT_PASSWORD, or LATTICE_IE_EXPORT_API_KEY",
    )
    export.add_argument(
        "--take-over",
        action="store_true",
        default=None,
        help="replace the stories that another index file put there",
    )
    export.add_argument("--retries", type=int, metavar="N", help="of a request or a story (default: 6)")
    export.add_argument("--ca-file", metavar="PEM", help="the certificates to trust (default: the system's)")
    export.set_defaults(run=_export, output=None, format="jsonl")

    request = add_command(group, "request", "turn a query into a request for OpenSearch or Elasticsearch")
    request.add_argument("index", metavar="INDEX", help=INDEX_HELP)
    request.add_argument("query", metavar="QUERY", help="plain text")
    request.add_argument("--top", type=int, default=10, metavar="N", help="the most hits (default: 10)")
    request.set_defaults(run=_request, output=None, format="jsonl")


def _export(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import write_results

    options = {name: getattr(call, name) for name in _LOADING if getattr(call, name) is not None}
    if call.url is None:
        if options:
            raise LatticeIEError("--take-over, --retries and --ca-file need --url.")
        sizes = lattice_ie.export_index(call.index, call.folder, call.to or "parquet")
        return write_results([sizes], iter, call, console)
    if call.to in ("parquet", "csv"):
        raise LatticeIEError(f"--to {call.to} writes files, so it needs -o and not --url.")
    totals = lattice_ie.load_into_server(call.index, call.url, on_failure=console.fail, **options)
    return write_results([totals], iter, call, console)


def _request(call: Namespace, console: Console) -> int:
    from lattice_ie.cli.results import write_results

    return write_results(
        [lattice_ie.search_request(call.index, call.query, top=call.top)], iter, call, console
    )
