import json
from pathlib import Path

import pytest

import lattice_ie

SAMPLE = Path(__file__).parents[2] / "sample"


@pytest.fixture(scope="session")
def bulletin(tmp_path_factory):
    """An index of lattices, in which "Sri Lanka" is not on the best path. Tests only read it."""
    folder = tmp_path_factory.mktemp("bulletin")
    metadata = folder / "metadata.csv"
    metadata.write_text("recording,date,title.main\nbulletin,2026-10-02,Balloons\n")
    lattice_ie.add_to_index(folder / "index", SAMPLE / "lattices", data=SAMPLE, metadata=metadata)
    return folder / "index"


@pytest.fixture
def add_texts(write, tmp_path):
    def add_texts(texts, name="index"):
        lines = "\n".join(json.dumps({"id": key, "text": text}) for key, text in texts.items())
        lattice_ie.add_to_index(tmp_path / name, write("texts.jsonl", lines), entities=False)
        return tmp_path / name

    return add_texts
