"""A job that was killed goes on from where it stopped."""

import subprocess
import sys
from pathlib import Path

import pytest

import lattice_ie
from lattice_ie.pipeline import extraction, index_adding, index_job
from lattice_ie.pipeline.ear import Ear
from lattice_ie.pipeline.spreading import chunks, journal
from tests.helpers.processes import wait_until

EAGER = """
from lattice_ie.cli.main import run
from lattice_ie.pipeline.spreading import chunks, journal
journal._UNKEPT_SECONDS, chunks._CHUNK_ARCS = 0, 1
run()
"""


@pytest.fixture(autouse=True)
def keeps_everything(monkeypatch):
    monkeypatch.setattr(journal, "_UNKEPT_SECONDS", 0)
    monkeypatch.setattr(chunks, "_CHUNK_ARCS", 1)


@pytest.fixture
def counted(monkeypatch):
    """The calls of a method. One of them may be interrupted."""

    def count(owner, name, stops_at=None):
        calls, method = [], getattr(owner, name)

        def counting(self, *arguments):
            calls.append(arguments)
            if len(calls) == stops_at:
                raise KeyboardInterrupt
            return method(self, *arguments)

        monkeypatch.setattr(owner, name, counting)
        return calls

    return count


def children_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def is_alive(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_kill_leaves_no_output_and_no_worker_and_the_next_run_goes_on(alone, news, start, tmp_path):
    out, kept = tmp_path / "out.jsonl", tmp_path / ".out.jsonl.resume"
    process = start(
        sys.executable, "-c", EAGER, "stories", *news, "--jobs", 2, "-o", out, stderr=subprocess.DEVNULL
    )
    wait_until(lambda: kept.exists() and len(children_of(process)) == 2, process)
    workers = children_of(process)
    process.kill()
    wait_until(lambda: not any(map(is_alive, workers)))
    assert not out.exists()
    with kept.open("ab") as file:
        file.write(b"half an entry, as a kill may leave it")
    again = start(
        sys.executable, "-c", EAGER, "stories", *news, "--jobs", 1, "-o", out, stderr=subprocess.PIPE
    )
    assert "going on from" in again.communicate()[1]
    assert out.read_text() == alone["stories"]
    assert not kept.exists()


def test_finished_work_is_not_done_again(alone, cli, counted, news, tmp_path):
    command = ["extract", *news, "--jobs", 1, "-o", tmp_path / "out"]
    calls = counted(extraction._ExtractJob, "finish", stops_at=4)
    assert cli(*command).status == 130
    assert cli(*command).status == 0
    names = [recording[0].header.recording for (recordings,) in calls[4:] for recording in recordings]
    assert 0 < len(names) <= 4 and "show01" not in names
    assert (tmp_path / "out").read_text() == alone["extract"]


@pytest.mark.parametrize("change", ["option", "grammar", "lattices"])
def test_nothing_stale_is_taken_up(change, cli, counted, monkeypatch, news, write, tmp_path):
    grammar, lattices = (
        write("g.tsv", "prod\toil\n"),
        write("lat.slf", Path(news[0]).read_text()[:6_000_000].rpartition("VERSION")[0]),
    )
    command = ["extract", lattices, "--grammar", grammar, "--jobs", 1]
    monkeypatch.setattr("lattice_ie.formats.reader._BULK", 1)
    counted(extraction._ExtractJob, "stage", stops_at=3)
    assert cli(*command, "-o", tmp_path / "out").status == 130
    assert (tmp_path / ".out.resume").stat().st_size > 100
    if change == "option":
        command += ["--all"]
    elif change == "grammar":
        grammar.write_text("prod\tthe\n")
    else:
        lattices.write_text(lattices.read_text().replace("W=the\t", "W=oil\t"))
    assert cli(*command, "-o", tmp_path / "out") == (0, "", "")
    assert (tmp_path / "out").read_text() == cli(*command).out


def test_index_add_skips_what_it_stored_unless_that_was_removed(cli, counted, monkeypatch, news, tmp_path):
    monkeypatch.setattr(index_adding, "WORDS_A_COMMIT", 1)
    command = ["index", "add", tmp_path / "index", *news, "--jobs", 1, "--no-entities"]
    calls = counted(index_job.IndexJob, "finish", stops_at=5)
    assert cli(*command).status == 130
    assert cli("index", "remove", tmp_path / "index", "show01").status == 0
    assert cli(*command).lines == [{"added": 7, "changed": 0, "unchanged": 0}]
    again = {recording[0].header.recording for (recordings,) in calls[5:] for recording in recordings}
    assert "show01" in again and "show04" not in again
    assert lattice_ie.index_info(tmp_path / "index").recordings == 7
    assert [path.name for path in tmp_path.iterdir()] == ["index"]


def test_decode_goes_on_too(cli, counted, lj_decoded, tmp_path):
    command = ["decode", lj_decoded / "emissions.ark", "--jobs", 1, "-o"]
    calls = counted(Ear, "__call__", stops_at=9)
    assert cli(*command, tmp_path / "out").status == 130
    assert [path.name for path in (tmp_path / "out").iterdir()] == [".lattices.resume"]
    assert cli(*command, tmp_path / "out").status == 0
    assert len(calls) == 9 + 4
    assert cli(*command, tmp_path / "whole").status == 0
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == {
        path.name: path.read_bytes() for path in (tmp_path / "whole").iterdir()
    }


def test_another_s_file_is_not_taken_for_a_journal(news, write):
    notes = write("notes.txt", "mine")
    with pytest.raises(lattice_ie.LatticeIEError, match="resuming would overwrite it"):
        next(lattice_ie.lattice_info(news[0], resume=notes))
    assert notes.read_text() == "mine"
