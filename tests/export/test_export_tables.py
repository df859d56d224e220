import csv
import sys
from datetime import date

import duckdb
import pyarrow.parquet
import pytest

import lattice_ie
from lattice_ie.index.export import table_files, tables
from lattice_ie.index.export.table_files import inert


def rows(query):
    return duckdb.sql(query).fetchall()


def test_duckdb_reads_what_the_index_holds(bulletin, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(table_files, "_ROWS_A_BATCH", 1)
    (sizes,) = cli("index", "export", bulletin, "-o", ".").lines
    assert sizes == {name: rows(f"SELECT count(*) FROM '{name}.parquet'")[0][0] for name in tables.TABLES}
    with lattice_ie.Index(bulletin) as index:
        (story,) = map(index.story, index.numbers())
        counts = index.analyser.counts(story.words)
    assert dict(rows("SELECT term, count FROM 'terms.parquet'")) == pytest.approx(counts, abs=1e-6)
    assert any(0 < count < 1 for count in counts.values())
    assert rows("SELECT date, text FROM 'stories.parquet'") == [(date(2026, 10, 2), story.text)]
    assert rows("SELECT string_agg(text, ' ' ORDER BY first) FROM 'words.parquet' WHERE is_best") == [
        (story.text,)
    ]
    assert sizes["words"] == len(story.words.best) + len(story.words.rivals)
    assert ("title.main", "Balloons") in rows("SELECT name, value FROM 'metadata.parquet'")
    assert rows("SELECT type, start FROM 'entities.parquet' WHERE value = 'New Delhi'") == [("gsp", 11.44)]


def test_csv_holds_what_parquet_holds(bulletin, tmp_path):
    for to in ("csv", "parquet"):
        lattice_ie.export_index(bulletin, tmp_path, to)
    for name in tables.TABLES:
        typed = duckdb.read_parquet(str(tmp_path / f"{name}.parquet"))
        kinds = dict(zip(typed.columns, map(str, typed.types), strict=True))
        read = duckdb.read_csv(str(tmp_path / f"{name}.csv"), header=True, dtype=kinds).fetchall()
        plain = [
            tuple(cell.removeprefix("'") if isinstance(cell, str) else cell for cell in row) for row in read
        ]
        assert plain == typed.fetchall()


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\rx", "  =1", "\uff1d1", "'em"])
def test_formulas_become_text(text):
    assert inert(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-5", "+3.25", "a=b", "", "o'clock"])
def test_other_cells_are_as_they_were(text):
    assert inert(text) == text


def test_awkward_names_and_missing_times(add_texts, tmp_path):
    name = '=SUM(1,"é")'
    index = add_texts({name: "cocoa prices"})
    for to in ("csv", "parquet"):
        lattice_ie.export_index(index, tmp_path, to)
    with (tmp_path / "stories.csv").open(encoding="utf-8", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["story"], row["start"], row["length"]) == (f"'{name}", "", "2.0")
    assert rows(f"SELECT story, start FROM '{tmp_path}/stories.parquet'") == [(name, None)]


def test_rows_are_written_as_they_come_and_from_one_state(add_texts, tmp_path, monkeypatch):
    index, counts = add_texts({"a": "cocoa", "b": "sugar", "c": "gold"}), tables.expected_counts

    def meddling(store, story):
        if story.story == "a":
            lattice_ie.remove_from_index(index, "c")
        return counts(store, story)

    monkeypatch.setattr(tables, "expected_counts", meddling)
    monkeypatch.setattr(table_files, "_ROWS_A_BATCH", 1)
    monkeypatch.setattr(table_files, "BYTES_A_GROUP", 1)
    assert lattice_ie.export_index(index, tmp_path)["stories"] == 3
    assert pyarrow.parquet.read_metadata(tmp_path / "terms.parquet").num_row_groups == 3
    assert lattice_ie.index_info(index).stories == 2


@pytest.mark.parametrize("to", ["csv", "parquet"])
def test_a_failure_leaves_the_last_export(add_texts, tmp_path, monkeypatch, to):
    folder = tmp_path / "out"
    lattice_ie.export_index(add_texts({"a": "cocoa"}), folder, to)
    before, index = {path: path.read_bytes() for path in folder.iterdir()}, add_texts({"b": "gold"})
    monkeypatch.setattr(tables, "expected_counts", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        lattice_ie.export_index(index, folder, to)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("to", "name"), [("csv", "metadata.csv"), ("parquet", "topics.parquet"), ("opensearch", "mapping.json")]
)
def test_only_an_earlier_export_is_overwritten(bulletin, cli, write, tmp_path, to, name):
    for _ in range(2):
        assert cli("index", "export", bulletin, "--to", to, "-o", tmp_path / "out").status == 0
    own = write(f"own/{name}", "recording,title\n")
    run = cli("index", "export", bulletin, "--to", to, "-o", own.parent)
    assert run.status == 2 and f"{name}: is not from an earlier export" in run.err
    assert [path.read_text() for path in own.parent.iterdir()] == ["recording,title\n"]


def test_wrong_calls(bulletin, cli, tmp_path, monkeypatch):
    assert "is a file" in cli("index", "export", bulletin, "-o", bulletin).err
    assert "is no index file" in cli("index", "export", tmp_path / "none", "-o", tmp_path).err
    assert "need --url" in cli("index", "export", bulletin, "-o", tmp_path, "--retries", 0).err
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "lattice-ie[parquet]" in cli("index", "export", bulletin, "-o", tmp_path).err
    assert not list(tmp_path.iterdir())
