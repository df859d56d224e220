import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
import pytest
import soundfile

import lattice_ie
from lattice_ie.index.alerts.state import Alert, Reason, default_state, opened
from lattice_ie.web.app import make_app

SAMPLE = Path(__file__).parents[2] / "sample"
MARKUP = "a'><img/src=x/onerror=window.broken=1>b"
ODD_NAME = f"../{MARKUP}?#&'\""


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def odd_name():
    return ODD_NAME


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Lattices with audio, text without, markup everywhere, many notes, a long recording and alerts."""
    folder = tmp_path_factory.mktemp("web")
    index, metadata = folder / "sample.index", folder / "metadata.jsonl"
    rows = [{"recording": "bulletin", "date": "2026-03-02"}, {"recording": ODD_NAME, MARKUP: MARKUP}]
    metadata.write_text("\n".join(map(json.dumps, rows)))
    soundfile.write(folder / "bulletin.wav", np.zeros(8000 * 30), 8000)
    soundfile.write(folder / "unlisted.wav", np.zeros(8000), 8000)
    lattice_ie.add_to_index(index, SAMPLE / "lattices", data=SAMPLE, audio=folder, metadata=metadata)
    lattice_ie.add_to_index(index, SAMPLE / "programme" / "text", data=SAMPLE / "programme")

    (folder / "odd.ctm").write_text(f"{ODD_NAME} 1 0 1 zebra 0.9\n{ODD_NAME} 1 1 1 {MARKUP} 0.9\n")
    (folder / "odd.rttm").write_text(f"SPEAKER {ODD_NAME} 1 0 2 <NA> <NA> {MARKUP} <NA> <NA>\n")
    lattice_ie.add_to_index(index, folder / "odd.ctm", metadata=metadata, data=folder / "odd.rttm")

    texts = {f"note{at:03}": "The walrus swam to New York." for at in range(310)}
    (folder / "notes.jsonl").write_text("\n".join(json.dumps({"id": k, "text": v}) for k, v in texts.items()))
    lattice_ie.add_to_index(index, folder / "notes.jsonl")
    (folder / "long.ctm").write_text(
        "".join(f"long 1 {at * 0.5} 0.4 {'narwhal' if at == 19_990 else 'sea'}\n" for at in range(20_000))
    )
    lattice_ie.add_to_index(index, folder / "long.ctm", entities=False, topics=False)

    with opened(default_state(index), writes=True) as state:
        for at in range(52):
            name = "bulletin" if at else "removed"
            why = [Reason("keyword", MARKUP, MARKUP, 11.0, 0.7)]
            alert = Alert(
                f"a{at}", MARKUP, name, "s", 9.0, 13.0, 11.0, 0.7, MARKUP, why, "2026-03-02T10:00:00Z"
            )
            state.execute(
                "INSERT INTO alerts (id, profile, recording, start, end, alert) VALUES (?, ?, ?, 9, 13, ?)",
                [alert.id, alert.profile, name, msgspec.json.encode(alert)],
            )
    return index


@pytest.fixture
def client_with(archive):
    with lattice_ie.Index(archive) as index:
        yield lambda token: make_app(index, default_state(archive), token).test_client()


@pytest.fixture
def client(client_with):
    return client_with(None)


@pytest.fixture(scope="session")
def serving(archive):
    @contextmanager
    def serving(*options):
        program = [sys.executable, "-c", "from lattice_ie.cli.main import run; run()"]
        command = [*program, "serve", archive, "--port", "0", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                line = server.stderr.readline()
                address = re.search(r"http://127\.0\.0\.1:\d+/$", line)
                assert address, line
                yield address[0], server
            finally:
                server.terminate()

    return serving
