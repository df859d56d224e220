"""`ark:` and `scp:`."""

import gzip
import io
import sys

import pytest

import lattice_ie
from tests.helpers.lattices import sentence, slf
from tests.helpers.reading import read

TEXTS = {"a": "in paris", "b": "to rome", "c": "at home"}


@pytest.fixture(params=["ark,scp", "ark,t,scp"])
def archive(request, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = write("in.slf", "".join(slf(sentence(text), key) for key, text in TEXTS.items()))
    lattice_ie.convert(source, f"{request.param}:x.ark,x.scp")
    (tmp_path / "x.ark.words.txt").rename("words.txt")
    return tmp_path / "x.ark", dict(line.split() for line in (tmp_path / "x.scp").read_text().splitlines())


def texts(*inputs, **options):
    return [(info.utterance, info.text) for info in lattice_ie.lattice_info(inputs, **options)]


def test_archives_scripts_and_offsets(archive, write):
    path, places = archive
    write("x.1.gz", gzip.compress(path.read_bytes()))
    for name in (
        "ark:x.ark",
        "ark,s,cs:x.ark",
        "scp:x.scp",
        "p,scp:x.scp",
        "x.scp",
        "ark:gunzip -c x.*.gz |",
    ):
        assert texts(name) == list(TEXTS.items())
    assert texts(f"ark:{places['b']}") == [("b", "to rome")]
    script = write("y.scp", f"\ufeffnew {places['c']}\r\n\r\nold\t{places['a']} \r\n")
    assert texts(script) == [("new", "at home"), ("old", "in paris")]


@pytest.mark.parametrize("name", ["ark", "scp"])
def test_standard_input(archive, monkeypatch, name):
    content = io.BufferedReader(io.BytesIO(archive[0].with_suffix(f".{name}").read_bytes()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(content))
    assert texts(f"{name}:-", words="words.txt") == list(TEXTS.items())


def test_a_script_that_has_moved_finds_the_archive_beside_it(archive, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path.parent)
    assert texts(f"scp:{tmp_path}/x.scp") == list(TEXTS.items())


def test_each_bad_entry_fails_alone(archive, write):
    bad = {
        "gone": "y.ark:2",
        "far": "x.ark:99999",
        "amid": "x.ark:9",
        "folder": ".",
        "bare": "",
        "run": "touch ran |",
    }
    rows = [f"{key} {place}\n" for key, place in bad.items()]
    lattices, failures = read(write("y.scp", f"a {archive[1]['a']}\n{''.join(rows)}b {archive[1]['b']}\n"))
    assert (list(lattices), list(failures)) == (["a", "b"], list(bad))
    assert "--allow-commands" in failures["run"] and not archive[0].with_name("ran").exists()


def test_commands_run_only_when_that_is_asked_for(archive, cli, write):
    assert "--allow-commands" in cli("lattice", "info", "ark:cat x.ark | cat |").err
    options = {"allow_commands": True, "words": "words.txt"}
    assert texts("ark:cat x.ark | cat |", **options) == list(TEXTS.items())
    script = write("y.scp", "u printf '0 1 1 0,0,\\n1\\n' |\n")
    assert texts(script, **options) == [("u", "in")]
    with pytest.raises(lattice_ie.InputError, match="exit code 3"):
        texts("ark:cat x.ark; exit 3 |", **options)
