"""Against a mock on loopback, which fails on demand."""

import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import lattice_ie
from lattice_ie import Loaded, load_into_server
from lattice_ie.errors import LatticeIEError
from lattice_ie.index.export import loading
from lattice_ie.index.export import server as http


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        mock, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        mock.authorizations.add(self.headers.get("Authorization"))
        status, reply = 200, {"hits": {"hits": []}}
        if self.command == "PUT":
            mock.made = json.loads(body)
        elif self.path.endswith("_mapping"):
            status, reply = (200, {"news": mock.made}) if mock.made else (404, {})
        elif self.path.endswith("_bulk"):
            stories = [json.loads(line)["story"] for line in body.splitlines()[1::2]]
            mock.bulks.append("".join(stories))
            step = mock.script.pop(0) if mock.script else {}
            if step == "hang up":
                return
            if isinstance(step, int):
                status, reply = step, {"error": "no"}
            else:
                error = {"reason": "busy", "caused_by": {"reason": "queue"}}
                reply = {
                    "items": [{"index": {"status": step.get(each, 201), "error": error}} for each in stories]
                }
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_PUT = do_POST = answer  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setattr(http, "BACK_OFF_SECONDS", 0.001)
    for name in (http.USER, http.PASSWORD, http.API_KEY):
        monkeypatch.delenv(name, raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.made, mock.script, mock.bulks, mock.authorizations = None, [], [], set()
        mock.url = f"http://127.0.0.1:{mock.server_port}/news"
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def index(add_texts):
    return add_texts({"a": "cocoa", "b": "sugar", "c": "gold"})


def test_requests_and_then_single_stories_are_tried_again(index, mock):
    mock.script = [429, "hang up", 503, {"a": 429, "c": 503}, {"c": 429}]
    assert load_into_server(index, mock.url) == Loaded(added=3)
    assert mock.bulks == ["abc"] * 4 + ["ac", "c"]


def test_pauses_grow_and_failures_are_named(index, mock, cli, monkeypatch):
    pauses, mock.script = [], [{"a": 400, "b": 429}] * 9
    monkeypatch.setattr(loading.time, "sleep", pauses.append)
    run = cli("index", "export", index, "--url", mock.url, "--retries", 3)
    assert (run.status, run.lines[0]["added"], run.lines[0]["failed"]) == (1, 1, 2)
    assert "story a was not added: 400: busy: queue." in run.err and "story b was not added: 429" in run.err
    assert mock.bulks == ["abc", "b", "b", "b"] and pauses == [0.001, 0.002, 0.004]


def test_a_request_that_is_too_large_is_halved(index, mock):
    mock.script, failures = [413, 413], []
    assert load_into_server(index, mock.url, on_failure=failures.append) == Loaded(added=2, failed=1)
    assert mock.bulks == ["abc", "a", "bc"] and "larger than the server takes" in str(*failures)


@pytest.mark.parametrize(
    ("step", "n_tries", "cause"),
    [
        (503, 3, "answered 503"),
        ("hang up", 3, "cannot be reached"),
        (401, 1, http.USER),
        (307, 1, "answered 307"),
    ],
)
def test_giving_up(index, mock, cli, step, n_tries, cause):
    mock.script = [step] * 9
    run = cli("index", "export", index, "--url", mock.url, "--retries", 2)
    assert (run.status, len(mock.bulks)) == (2, n_tries) and cause in run.err


def test_credentials_come_from_the_environment(index, mock, monkeypatch):
    monkeypatch.setenv(http.USER, "ann")
    with pytest.raises(LatticeIEError, match="Set both"):
        load_into_server(index, mock.url)
    monkeypatch.setenv(http.PASSWORD, "é")
    load_into_server(index, mock.url)
    assert mock.authorizations == {"Basic YW5uOsOp"}
    with pytest.raises(LatticeIEError, match="unencrypted"):
        http.credentials(is_private=False)


def test_a_certificate_is_verified(index, mock, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mock -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context, accept = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), mock.get_request
    context.load_cert_chain(certificate, key)
    mock.get_request = lambda: (context.wrap_socket((pair := accept())[0], server_side=True), pair[1])
    url = mock.url.replace("http", "https")
    with pytest.raises(LatticeIEError, match="--ca-file"):
        load_into_server(index, url)
    with pytest.raises(LatticeIEError, match="PEM"):
        load_into_server(index, url, ca_file=index)
    assert lattice_ie.load_into_server(index, url, ca_file=certificate) == Loaded(added=3)


def test_an_address_names_one_index_and_holds_no_secret(index, mock, cli):
    wrong = [mock.url.replace("news", name) for name in ("", "*", "a,b", "_all", "%2A", "News", "news?x=1")]
    for url in [*wrong, mock.url.replace("//", "//ann:secret@")]:
        run = cli("index", "export", index, "--url", url)
        assert run.status == 2 and "--url m" in run.err and "secret" not in run.err
    assert not mock.authorizations
