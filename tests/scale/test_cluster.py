"""A real Dask scheduler with two worker processes, on this machine's loopback address."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import lattice_ie
from tests.helpers.processes import PROGRAM, wait_until

distributed = pytest.importorskip("distributed")
DASK = Path(sys.executable).with_name("dask")
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers have another working folder than the tests, and nobody restarts them."""
    folder, local = (
        tmp_path_factory.mktemp("dask"),
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    note = folder / "scheduler.json"
    processes = [
        subprocess.Popen([DASK, "scheduler", *local, "--port", "0", "--scheduler-file", note], **QUIET)
    ]
    try:
        wait_until(lambda: note.exists() and note.read_text().endswith("}"), processes[0])
        address = json.loads(note.read_text())["address"]
        worker = [DASK, "worker", address, *local, "--nthreads", "1", "--no-nanny"]
        processes += [subprocess.Popen(worker, cwd=folder, **QUIET) for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_grammars_and_relative_paths_reach_the_workers(cli, cluster, monkeypatch, news, write, tmp_path):
    monkeypatch.chdir(tmp_path)
    write("g.tsv", "prod\toil\n"), write("names.csv", "recording,title\nnowhere,Mr Zorblet speaks\n")
    command = ["extract", *news, "--grammar", "g.tsv", "--metadata", "names.csv"]
    there, here = cli(*command, "--scheduler", cluster.scheduler.address), cli(*command)
    assert (there.status, there.out) == (0, here.out)
    assert 1 <= there.err.count("says nothing of some recordings") <= 2


def test_an_index_and_a_decoding_are_the_same_from_workers(cli, cluster, lj_decoded, tmp_path):
    for name, options in (("here", []), ("there", ["--scheduler", cluster.scheduler.address])):
        assert cli("decode", lj_decoded / "emissions.ark", "-o", tmp_path / name, *options).status == 0
        assert cli("index", "add", tmp_path / f"{name}.index", tmp_path / name, *options).status == 0
    here, there = ((tmp_path / name / "lattices.slf.gz").read_bytes() for name in ("here", "there"))
    assert here == there
    here, there = (cli("search", tmp_path / f"{name}.index", "gothic").out for name in ("here", "there"))
    assert here == there != ""


def test_a_worker_is_killed_in_the_middle(alone, cluster, news, start, tmp_path):
    job = start(PROGRAM, "stories", *news, "--scheduler", cluster.scheduler.address, "-o", tmp_path / "out")
    pids = cluster.run(os.getpid)

    def busy():
        return [
            worker
            for worker, keys in cluster.processing().items()
            if any("answer" in str(key) for key in keys)
        ]

    working = []
    wait_until(lambda: working.extend(busy()) or working, job)
    os.kill(pids[working[0]], signal.SIGKILL)
    assert job.wait(timeout=300) == 0
    assert (tmp_path / "out").read_text() == alone["stories"]
    assert len(cluster.nthreads()) == 1


def test_a_scheduler_that_is_not_there_is_named(monkeypatch, news):
    with pytest.raises(lattice_ie.LatticeIEError, match="--scheduler nonsense://x: cannot be reached"):
        next(lattice_ie.lattice_info(news[0], scheduler="nonsense://x"))


def test_a_folder_named_after_a_language_hides_no_built_in_model(cli, cluster, monkeypatch, write, tmp_path):
    monkeypatch.chdir(tmp_path)
    write("en/lat.txt", "a\n0 1 paris 0,0,\n1\n\n")
    command = ["extract", "en/lat.txt", "--model", "en"]
    there = cli(*command, "--scheduler", cluster.scheduler.address)
    assert (there.status, there.out) == (0, cli(*command).out)
