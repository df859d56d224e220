import json
import socket
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller

import lattice_ie


class Desk:
    """An index, and a file of profiles."""

    def __init__(self, write, folder):
        self.write, self.index, self.state = write, folder / "news.index", folder / "news.index.alerts"

    def add(self, **documents):
        lines = [json.dumps({"id": name, "text": text}) + "\n" for name, text in documents.items()]
        self._add(self.write("documents.jsonl", "".join(lines)))

    def hear(self, *words, recording="show"):
        """Each is a time, a word and perhaps its confidence."""
        rows = [f"{recording} 1 {time} 0.4 {word} {(*rest, 1.0)[0]}\n" for time, word, *rest in words]
        self._add(self.write("heard.ctm", "".join(rows)))

    def _add(self, path):
        lattice_ie.add_to_index(self.index, path, entities=False, topics=False)

    def profile(self, *lines):
        self.profiles = self.write("profiles.toml", "\n".join(["[[profile]]", 'name = "client"', *lines]))

    def run(self, **options):
        return lattice_ie.alerts(self.profiles, self.index, **options)

    def recordings(self):
        return [alert.recording for alert in self.run().alerts]


@pytest.fixture
def desk(write, tmp_path):
    return Desk(write, tmp_path)


@pytest.fixture
def hook():
    """An HTTP server. Its `answer` gives the status for an alert."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.calls.append((self.path, self.headers["Idempotency-Key"], alert))
            self.send_response(server.answer(alert))
            self.send_header("Location", f"{server.url}/moved")
            self.end_headers()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.calls, server.answer = [], lambda _: 200
    server.url, server.handle_error = f"http://127.0.0.1:{server.server_port}", lambda *_: None
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


class PostOffice(Controller):
    """An SMTP server on a port that the system chooses."""

    def __init__(self, **options):
        self.mails, self.unknown, self._socket = [], set(), socket.create_server(("127.0.0.1", 0))
        super().__init__(self, "127.0.0.1", self._socket.getsockname()[1], ready_timeout=60, **options)
        self.settings = f'[smtp]\nhost = "127.0.0.1"\nport = {self.port}\nsender = "alerts@example.org"'

    def _create_server(self):
        return self.loop.create_server(self._factory_invoker, sock=self._socket)

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.unknown:
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


@pytest.fixture
def post_office():
    started = []

    def start(**options):
        started.append(PostOffice(**options))
        started[-1].start()
        return started[-1]

    yield start
    for each in started:
        each.stop()
