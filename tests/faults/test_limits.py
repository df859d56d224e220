"""Refusals of what is too large: under a cap on memory, or with the limit scaled down."""

import gzip
import resource
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pytest

import lattice_ie
from lattice_ie import bundle, files


def bomb(head, unit, megabytes):
    return gzip.compress(head) + gzip.compress(unit * (2**20 // len(unit))) * megabytes


@pytest.mark.parametrize(
    ("command", "head", "unit", "cause"),
    [
        ("lattice info", b'{"id": "a", "text": "', b"word ", "line 1 is over the limit of 100 MB"),
        ("lm prune --order 1 -o out", b"\\data\\\nngram 1=3\n\n\\1-grams:\n", b"-1 a -1\n", "holds far more"),
    ],
)
def test_a_small_file_that_unpacks_to_10_gb_is_refused(write, tmp_path, command, head, unit, cause):
    path = write("bomb.gz", bomb(head, unit, 10_000))
    done = subprocess.run(
        [sys.executable, "-c", "from lattice_ie.cli.main import run; run()", *command.split(), path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)),
        capture_output=True,
        text=True,
        cwd=tmp_path,
        timeout=300,
    )
    assert done.returncode == 2 and f"{path}: " in done.stderr and cause in done.stderr


def test_lists_have_a_limit_whether_packed_endless_or_plain(write, monkeypatch):
    monkeypatch.setattr(files, "MOST_STREAMED_BYTES", 1 << 21)
    with (sparse := write("sparse.tsv", "")).open("wb") as file:
        file.truncate(9 << 30)
    for path in (write("names.tsv.gz", bomb(b"", b"pers\tann lee\n", 5)), Path("/dev/zero"), sparse):
        with pytest.raises(lattice_ie.LatticeIEError, match=f"{path.name}: is over the limit"):
            files.read_packed_text(path)


def test_a_model_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "_STEP_BYTES", 1000)
    with zipfile.ZipFile(path := tmp_path / "model", "w") as archive:
        archive.writestr("format", "1")
        for name in "ab":
            archive.writestr(name, zlib.compress(bytes(50_000)))
    monkeypatch.setattr(bundle, "MOST_UNPACKED_BYTES", 100_000)
    assert bundle.read_bundle(path, 1) == dict.fromkeys("ab", bytes(50_000))
    monkeypatch.setattr(bundle, "MOST_UNPACKED_BYTES", 99_999)
    with pytest.raises(lattice_ie.LatticeIEError, match="model: unpacks to more than the limit"):
        bundle.read_bundle(path, 1)


def test_what_states_its_size_is_refused_unread(write, cli, tmp_path):
    arpa = write("a.arpa", "\\data\\\nngram 1=2000000000\n\n\\1-grams:\n")
    assert "the limit is 1,000,000,000" in cli("lm", "prune", arpa, "--order", 1, "-o", tmp_path / "out").err
    grammar = write("g.tsv", "pers\t" + "ann " * 5000 + "\n")
    assert "10,000 characters" in cli("grammar", "compile", grammar, "-o", tmp_path / "out").err


def test_deep_nesting_is_a_message(write, cli):
    run = cli("alerts", write("deep.toml", "a = " + "[" * 20_000 + "]" * 20_000), "index")
    assert run.status == 2 and "nested" in run.err


def test_supports_of_a_long_utterance_are_its_best_strings(write):
    words = [("paris", "pairs", -9) if at == 7 else ("up", "down", -2 - at / 100) for at in range(1200)]
    arcs = (
        f"{at} {at + 1} {one} 0,0,1\n{at} {at + 1} {other} {-gap},0,1\n"
        for at, (one, other, gap) in enumerate(words)
    )
    lattice = write("long.txt", f"u\n{''.join(arcs)}1200\n\n")
    (result,) = lattice_ie.extract(lattice, grammar=write("g.tsv", "gsp\tparis\n"), supports=3)
    places = [
        each.text.split().index("down") if "down" in each.text else None
        for each in result.entities[0].supports
    ]
    assert places == [None, 0, 1]
