"""Kills, interruptions and full disks, at every step of writing."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import lattice_ie
from lattice_ie.files import replacing
from lattice_ie.temporary import sweep

ROOT = Path(__file__).parents[2]
LATTICES = ROOT / "sample" / "lattices"
FAULTS = "full pipe SIGTERM SIGINT SIGKILL"


def check_faults(folder, old, new, main_file, faults=FAULTS):
    done = subprocess.run(
        [sys.executable, "-m", "tests.helpers.faults", faults, old, new],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    before, after, *trials = json.loads(done.stdout)
    before, after = before["files"], after["files"]
    assert before != after
    assert {trial["fault"] for trial in trials} == set(faults.split())
    for trial in trials:
        fault, status, err, files = (trial[key] for key in ("fault", "status", "err", "files"))
        assert "Traceback" not in err and "Exception" not in err, trial
        if fault == "full":
            assert (status, files) == (2, before), trial
            assert any(f"out/{name}: File too large" in err for name in after), trial
        elif fault == "pipe":
            assert status in (0, 141) and "pipe" not in err, trial
        elif fault == "SIGKILL":
            named = {name: digest for name, digest in files.items() if "/." not in f"/{name}"}
            assert named.items() <= before.items() or named.items() <= after.items(), trial
            assert main_file not in named or named in (before, after), trial
            assert (trial["again"]["status"], trial["again"]["files"]) == (0, after), trial
        else:
            assert status == 128 + getattr(signal, fault) and files in (before, after), trial
    return trials


def test_lattices_and_their_companions_are_of_one_run(write, tmp_path):
    write("a.ctm", "a 1 0 1 cocoa\na 1 1 1 rose\n")
    write("b.ctm", "".join(f"b 1 {at} 1 word{at}\n" for at in range(40)))
    call = "lattice convert {} --to kaldi -o ark,scp:out/lat.ark,out/lat.scp".format
    check_faults(tmp_path, call("a.ctm"), call("b.ctm"), "lat.ark", "full SIGINT SIGKILL")


def test_a_folder_is_of_one_run(write, tmp_path):
    for name, word in {"a": "cocoa", "b": "sugar"}.items():
        write(f"{name}.ctm", "".join(f"{name} 1 {at / 2} 0.5 {word}{'s' * at} 1\n" for at in range(12)))
    call = "harvest {} -o out".format
    check_faults(tmp_path, call("a.ctm"), call("b.ctm"), "text", "full SIGTERM SIGKILL")


def test_results_are_whole_or_as_they_were(write, tmp_path):
    write("a.ctm", "a 1 0 1 cocoa\n"), write("b.ctm", "b 1 0 1 sugar\n")
    call = "lattice info {} -o out/info.jsonl".format
    check_faults(tmp_path, call("a.ctm"), call("b.ctm"), "info.jsonl")


def test_a_file_that_is_still_being_written_is_not_swept(tmp_path):
    with replacing(tmp_path / "a") as file:
        file.write(b"whole")
        file.flush()
        os.utime(file.name, (0, 0))
        sweep.cache_clear()
        sweep(tmp_path)
    assert (tmp_path / "a").read_bytes() == b"whole"


def test_a_failed_run_leaves_a_folder_of_lattices_as_it_was(write, tmp_path):
    old = write("out/a.slf", "older")
    inputs = [write("a.ctm", "a 1 0 1 cocoa\n"), LATTICES, write("bad.slf", "VERSION=1.0\nN=2 L=1\nI=0 t=")]
    with pytest.raises(lattice_ie.InputError):
        lattice_ie.convert(inputs, old.parent, to="slf")
    assert [path.read_text() for path in old.parent.iterdir()] == ["older"]


def test_no_memory_is_a_message(cli, monkeypatch):
    monkeypatch.setattr(lattice_ie, "lattice_info", lambda *_, **__: bytearray(1 << 60))
    run = cli("lattice", "info", LATTICES)
    assert run.status == 2 and "ran out of memory" in run.err
