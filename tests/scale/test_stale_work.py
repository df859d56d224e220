"""Kept work is not taken up after a change that no file's date shows."""

import os

import pytest

import lattice_ie
from lattice_ie.pipeline.spreading import journal


@pytest.fixture(autouse=True)
def keeps_everything(monkeypatch):
    monkeypatch.setattr(journal, "_UNKEPT_SECONDS", 0)


def test_other_words_in_an_archive_behind_a_script_are_read_anew(tmp_path):
    archive, script, kept = tmp_path / "lat.ark", tmp_path / "lat.scp", tmp_path / "kept"
    script.write_text(f"a {archive}:2\n")
    (tmp_path / "words.txt").write_text("<eps> 0\nparis 1\nrome 2\n")

    def described(word):
        archive.write_text(f"a \n0 1 {word} 1,1,1_1\n1 0,0,\n\n")
        return lattice_ie.lattice_info(f"scp:{script}", words=tmp_path / "words.txt", resume=kept)

    stopped = described(1)
    first = next(stopped)
    stopped.close()
    assert kept.exists()
    assert list(described(2)) != [first]


def test_work_that_depends_on_a_pipe_is_not_taken_up(tmp_path):
    os.mkfifo(pipe := tmp_path / "metadata")
    keys = {journal.Journal(tmp_path / "kept", int, {"metadata": pipe}).key(bytes) for _ in range(2)}
    assert len(keys) == 2
