"""Cores, shards and the order of a recording's parts change no result."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest

import lattice_ie
from lattice_ie.entities.tagger.products import steady_product
from lattice_ie.pipeline.spreading import chunks

SAMPLE = Path(__file__).parents[2] / "sample"


def stored(index):
    with lattice_ie.Index(index) as opened:
        return sorted(msgspec.json.encode(opened.story(number)) for number in opened.numbers())


@pytest.mark.parametrize("command", ["extract", "stories"])
def test_processes_write_what_one_core_does(command, alone, news, run):
    done = run(command, *news, "--jobs", 3)
    assert done.stdout == alone[command]
    assert f"utterances: {len(alone['extract'].splitlines())} done, 0 empty, 0 failed" in done.stderr


@pytest.mark.parametrize("command", ["extract", "stories"])
def test_shards_part_the_recordings(command, alone, cli, news):
    shares = [cli(command, *news, "--shard", f"{job}/2").out.splitlines() for job in (1, 2)]
    first, second = ({json.loads(line)["recording"] for line in share} for share in shares)
    assert first and second and not first & second
    assert sorted(shares[0] + shares[1]) == sorted(alone[command].splitlines())


def test_the_shards_indexes_merge_into_the_whole_one(cli, news, run, tmp_path):
    run("index", "add", tmp_path / "whole", *news, "--jobs", 2)
    for job in (1, 2):
        assert cli("index", "add", tmp_path / f"{job}", *news, "--shard", f"{job}/2", "--jobs", 1).status == 0
    assert cli("index", "merge", tmp_path / "merged", tmp_path / "1", tmp_path / "2").status == 0
    assert stored(tmp_path / "merged") == stored(tmp_path / "whole")
    assert (
        cli("search", tmp_path / "merged", "trade").out
        == cli("search", tmp_path / "whole", "trade").out
        != ""
    )


def test_a_shard_with_no_recording_succeeds(cli, tmp_path):
    reading = [SAMPLE / "lattices", "--data", SAMPLE]
    sizes = []
    for job in (1, 2):
        assert cli("extract", *reading, "--shard", f"{job}/2", "-o", tmp_path / "out").status == 0
        sizes.append(len((tmp_path / "out").read_text().splitlines()))
        assert cli("index", "add", tmp_path / f"{job}", *reading, "--shard", f"{job}/2").status == 0
    assert sorted(sizes) == [0, 6]
    assert cli("index", "merge", tmp_path / "all", tmp_path / "1", tmp_path / "2").status == 0


@pytest.mark.parametrize(
    "command",
    [["track", SAMPLE / "tracked.csv"], ["lattice", "ctm"], ["lattice", "convert", "--to", "kaldi"]],
)
def test_a_shard_with_no_recording_empties_an_older_output(cli, command, write):
    output = write("out", "older\n")
    assert cli(*command, SAMPLE / "lattices", "--data", SAMPLE, "--shard", "2/2", "-o", output).status == 0
    assert output.read_text() == ""


@pytest.mark.parametrize("to", ["kaldi", "lhotse"])
def test_a_shard_with_no_recording_harvests_nothing(cli, to, tmp_path):
    reading = [SAMPLE / "lattices", "--data", SAMPLE, "--shard", "2/2"]
    assert cli("harvest", *reading, "--to", to, "-o", tmp_path / "set").status == 0


@pytest.mark.parametrize("shard", ["0/2", "3/2", "JOB/2", "2"])
def test_a_wrong_shard_is_refused(shard, cli):
    run = cli("extract", SAMPLE / "lattices", "--shard", shard)
    assert (run.status, "--shard takes JOB/N" in run.err) == (2, True)


def test_scattered_recordings_wait_on_disk_and_keep_the_input_s_order(alone, cli, monkeypatch, news, write):
    lattices = re.split(r"(?m)^(?=VERSION)", Path(news[0]).read_text())[1:]
    names = [re.search(r"UTTERANCE=(\S+)", each)[1] for each in lattices]
    # As when Kaldi splits by speaker: each recording is in order, but has parts in every job's file.
    order = sorted(range(len(names)), key=lambda at: (names[at].split("-")[1], random.Random(at).random()))
    monkeypatch.setattr(chunks, "_MOST_HELD", 50_000)
    run = cli("extract", write("mixed.slf", "".join(lattices[at] for at in order)), *news[1:])
    expected = alone["extract"].splitlines()
    assert run.out.splitlines() == [expected[at] for at in order]


def test_an_utterance_that_never_comes_holds_nothing_up(monkeypatch, news, write):
    lattices = re.split(r"(?m)^(?=VERSION)", Path(news[0]).read_text())
    path = write("lacking.slf", "".join(each for each in lattices if "-002\n" not in each[:80]))
    monkeypatch.setattr(chunks, "_MOST_HELD", 100_000)
    monkeypatch.setattr(chunks, "_CHUNK_ARCS", 1)
    progress = []
    list(lattice_ie.extract(path, data=news[2], on_progress=lambda *both: progress.append(both)))
    assert progress[0][0] < progress[0][1]


def test_kaldi_s_frames_travel_with_their_lattices(monkeypatch, reference_data, write):
    folder = reference_data / "formats" / "kaldi" / "wav2vec2"
    data = write(
        "data/segments", "".join(f"LJ001-{n:04} r{n % 3} {n * 10} -1\n" for n in range(1, 33))
    ).parent
    plain = list(lattice_ie.extract(folder, data=data))
    monkeypatch.setattr(chunks, "_MOST_HELD", 1)
    write("data/segments", (data / "segments").read_text() + "".join(f"x{n} r{n} 0 1\n" for n in range(3)))
    monkeypatch.setattr("lattice_ie.formats.reader.Reader.is_repeatable", False)
    assert list(lattice_ie.extract(folder, data=data)) == plain
    assert {each.timing for each in plain} == {"exact"}


def test_every_utterance_is_counted_once(run, write):
    rows = "good\n0 1 paris 0,0,\n1\n\nsilent\n0 1 <eps> 0,0,\n1\n\nnone\n\nloop\n0 0 paris 0,0,\n0\n\n"
    done = run("lattice", "info", write("lat.txt", rows), write("bad.lat", "?"), status=1)
    assert done.stderr.endswith("utterances: 1 done, 2 empty, 1 failed; files or recordings: 1 failed\n")


def test_a_row_s_product_is_the_same_wherever_it_stands():
    rows, weights = (
        np.random.default_rng(0).normal(size=size).astype(np.float32) for size in ((37, 21), (21, 33))
    )
    whole = steady_product(rows, weights)
    assert whole == pytest.approx(rows @ weights, abs=1e-4)
    assert all(
        np.array_equal(steady_product(rows[at : at + 3], weights), whole[at : at + 3]) for at in range(37)
    )


def test_a_shard_reads_only_its_own_entries_of_a_script(cli, reference_data, write, tmp_path):
    lattice_ie.convert(
        reference_data / "formats" / "kaldi" / "wav2vec2", f"ark,scp:{tmp_path}/a.ark,{tmp_path}/a.scp"
    )
    whole = cli("lattice", "info", tmp_path / "a.scp").out.splitlines()
    script = write("b.scp", (tmp_path / "a.scp").read_text() + "lost nowhere.ark:9\n")
    runs = [cli("lattice", "info", script, "--shard", f"{job}/3") for job in (1, 2, 3)]
    assert sorted(line for run in runs for line in run.out.splitlines()) == sorted(whole)
    assert sorted(run.status for run in runs) == [0, 0, 1]


def test_a_wordless_utterance_that_fails_is_counted_once(write):
    tally, lattices = (
        lattice_ie.Tally(),
        write("lat.txt", "a\n0 1 paris 0,0,\n1\n\n" + "a\n0 1 <eps> 0,0,\n1\n\n"),
    )
    list(lattice_ie.stories(lattices, tally=tally, on_failure=tally.fail))
    assert (tally.done, tally.empty, tally.failed) == (1, 0, 1)


def test_equal_rivals_are_stored_alike_whatever_was_read_before(write, tmp_path):
    tied = write("tied.txt", "b\n0 1 oil 0,0,1_1\n0 1 cost 2,0,1_1\n0 1 cause 2,0,1_1\n1\n\n")
    for word in ("cost", "cause"):
        lattice_ie.add_to_index(tmp_path / word, [write("first.txt", f"a\n0 1 {word} 0,0,1_1\n1\n\n"), tied])
        lattice_ie.remove_from_index(tmp_path / word, ["a"])
    assert stored(tmp_path / "cost") == stored(tmp_path / "cause") != []


def spread_under(limit, size):
    """In a process of its own, where no other thread keeps it from forking."""
    script = f"""
import resource
from lattice_ie.pipeline.spreading.workers import Task, on_processes
resource.setrlimit(resource.{limit}, ({size}, {size}))
tasks = [Task(n, lambda travels, n=n: (bytes(n * 1000),)) for n in range(40)]
answers = on_processes(lambda data, threads=1: len(data), tasks, 20)
assert list(answers) == [(n, n * 1000) for n in range(40)]
"""
    subprocess.run([sys.executable, "-B", "-c", script], check=True, timeout=60)


def test_a_limit_on_the_size_of_files_keeps_no_task_from_a_worker():
    spread_under("RLIMIT_FSIZE", 10_000)


def test_no_more_workers_start_than_open_files_allow():
    spread_under("RLIMIT_NOFILE", 64)
