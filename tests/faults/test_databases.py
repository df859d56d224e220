"""The index and the state of alerts, when the disk is full or the job is killed."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import lattice_ie

# Each recording is a commit, and the signal comes within the third.
INTERRUPTED = """
import signal, sys
from lattice_ie.cli.main import run
from lattice_ie.index import postings
from lattice_ie.pipeline import index_merging

index_merging.WORDS_A_COMMIT, append, calls, number = 1, postings.append, [], int(sys.argv.pop(1))

def interrupted(*arguments):
    append(*arguments)
    calls.append(1)
    if len(calls) == 3:
        signal.raise_signal(number)

postings.append = interrupted
run()
"""


def add(write, path, names):
    lines = [json.dumps({"id": name, "text": f"cocoa prices rose in {name}"}) + "\n" for name in names]
    lattice_ie.add_to_index(path, write("texts.jsonl", "".join(lines)), entities=False)
    return path


def found_in(path):
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with lattice_ie.Index(path) as index:
        return "".join(sorted(hit.id for hit in index.search("cocoa")))


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143)])
def test_a_merge_that_is_stopped_is_finished_by_the_next(write, tmp_path, number, status):
    shard, path = add(write, tmp_path / "shard", "vwxyz"), tmp_path / "all"
    call = [sys.executable, "-c", INTERRUPTED, str(int(number)), "index", "merge", path, shard]
    done = subprocess.run(call, capture_output=True)
    assert (done.returncode, done.stderr, found_in(path)) == (status, b"", "vw")
    assert lattice_ie.merge_indexes(path, shard) == lattice_ie.Added(added=3, unchanged=2)
    assert found_in(path) == "vwxyz"


def on_a_full_disk(size, *call):
    return subprocess.run(
        [sys.executable, "-c", "from lattice_ie.cli.main import run; run()", *call],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
    )


def test_a_full_disk_leaves_the_index_at_its_last_commit(write, tmp_path):
    path, shard = add(write, tmp_path / "all", "v"), add(write, tmp_path / "shard", "wxyz")
    done = on_a_full_disk(33_000, "index", "merge", path, shard)
    assert done.returncode == 2 and f"{path}: " in done.stderr and "disk is full" in done.stderr
    assert found_in(path) == "v"


@pytest.fixture
def profiles(write):
    return write("profiles.toml", '[[profile]]\nname = "Trader"\nkeywords = ["cocoa"]\n')


def test_a_full_disk_leaves_no_half_of_an_alert(write, tmp_path, profiles):
    path, output = add(write, tmp_path / "index", "v"), write("alerts.jsonl", "\n" * 199_950)
    done = on_a_full_disk(200_000, "alerts", profiles, path, "-o", output)
    assert done.returncode == 1 and str(output) in done.stderr and not output.read_text().strip()
    lattice_ie.alerts(profiles, path, output=output)
    assert json.loads(output.read_text())["story"] == "v"


def test_alerts_for_a_closed_pipe_wait_quietly(write, tmp_path, profiles, cli):
    path, (reading, writing) = add(write, tmp_path / "index", "v"), os.pipe()
    os.close(reading)
    call = [sys.executable, "-c", "from lattice_ie.cli.main import run; run()", "alerts", profiles, path]
    done = subprocess.run(call, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert done.returncode == 141 and "pipe" not in done.stderr
    assert [each["story"] for each in cli("alerts", profiles, path).lines] == ["v"]


def test_a_file_of_one_byte_is_not_taken_for_a_new_state(write, tmp_path, profiles, cli):
    run = cli("alerts", profiles, add(write, tmp_path / "index", "v"), "--state", state := write("x", "\n"))
    assert run.status == 2 and "is not a state of alerts" in run.err and state.read_text() == "\n"


def test_watching_adds_again_what_a_restored_index_lacks(write, tmp_path, profiles):
    def watch_once():
        with closing(lattice_ie.watch_alerts(profiles, path, folder, settle=0, entities=False)) as rounds:
            return [each.story for each in next(rounds).alerts]

    path, folder = tmp_path / "index", write("in/v.jsonl", '{"id": "v", "text": "cocoa rose"}\n').parent
    assert watch_once() == ["v"]
    shutil.copy(path, tmp_path / "backup")
    write("in/w.jsonl", '{"id": "w", "text": "cocoa fell"}\n')
    assert watch_once() == ["w"]
    shutil.copy(tmp_path / "backup", path)
    assert watch_once() == [] and found_in(path) == "vw"
