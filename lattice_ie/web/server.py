"""`serve`: the web page on a socket."""

import logging
import socket
from collections.abc import Callable
from pathlib import Path

from waitress.server import create_server

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.index.alerts.state import default_state
from lattice_ie.index.hosts import is_loopback
from lattice_ie.index.searching import Index
from lattice_ie.web.app import make_app

_SAFE_TOKEN_LENGTH, _LARGEST_BODY = 16, 10_000
_log = logging.getLogger(__name__)


def serve(
    index: PathLike,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    alerts: PathLike | None = None,
    on_ready: Callable[[str], None] | None = None,
) -> None:
    """It runs until it is interrupted. `on_ready` gets the page's address. Port 0 is any free one."""
    _check_token(token)
    if alerts is not None and not Path(alerts).is_file():
        raise LatticeIEError(f"{alerts}: no such file. `alerts` makes it.")
    with Index(index) as opened, _listener(host, port, token) as listener:
        app = make_app(opened, Path(alerts or default_state(index)), token)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A request that waits is no news.
        server = create_server(app, sockets=[listener], max_request_body_size=_LARGEST_BODY)
        if on_ready:
            address, port = listener.getsockname()[:2]
            on_ready(f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/")
        server.run()


def _check_token(token: str | None) -> None:
    if token is None:
        return
    if not (token.strip() and token.isascii() and token.strip().isprintable()):
        raise LatticeIEError("The token must be printable ASCII, and not empty.")
    if len(token.strip()) < _SAFE_TOKEN_LENGTH:
        _log.warning("a token of under %d characters is easy to guess", _SAFE_TOKEN_LENGTH)


def _listener(host: str, port: int, token: str | None) -> socket.socket:
    if not 0 <= port <= 65535:
        raise LatticeIEError(f"--port must be from 0 to 65535, but is {port}.")
    if not (token or is_loopback(host)):
        raise LatticeIEError(
            f"--host {host} is not a loopback address, so it needs --token or LATTICE_IE_TOKEN."
        )
    address = "127.0.0.1" if host == "localhost" else host  # Whatever the resolver may say of it.
    try:
        return socket.create_server(
            (address, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise LatticeIEError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
