"""An index of format 1, through the commands that read its other tables and those that change it."""

import csv
import shutil
from pathlib import Path

import pytest

import lattice_ie


@pytest.fixture
def stored(tmp_path):
    return shutil.copy(Path(__file__).with_name("format-1.index"), tmp_path)


def exported(index, folder):
    lattice_ie.export_index(index, folder, "csv")
    return {path.stem: list(csv.DictReader(path.read_text().splitlines())) for path in folder.glob("*.csv")}


def test_all_that_it_holds_is_read(stored, tmp_path):
    tables = exported(stored, tmp_path / "tables")
    assert [each["text"] for each in tables["words"]] == ["flood", "in", "mum", "bassa", "today"]
    assert [(each["type"], each["start"]) for each in tables["entities"]] == [("time", "1.7")]
    assert tables["topics"][0]["topic"] == "Disasters and accidents"
    assert [(each["name"], each["value"]) for each in tables["metadata"]] == [("date", "2024-03-31")]
    assert [len(tables[name]) for name in ("stories", "terms", "key_terms", "turns")] == [1, 4, 4, 1]
    (found,) = lattice_ie.find_keywords(stored, ["Mombasa"])
    assert [(each.heard, each.by_sound) for each in found.detections] == [("mum bassa", True)]


def test_it_merges_into_a_new_index_and_gives_up_its_recording(stored, tmp_path):
    lattice_ie.merge_indexes(tmp_path / "new.index", [stored])
    assert exported(tmp_path / "new.index", tmp_path / "new") == exported(stored, tmp_path / "old")
    lattice_ie.remove_from_index(stored, ["news"])
    assert lattice_ie.index_info(stored).stories == 0
