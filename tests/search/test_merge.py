import json
import random
import shutil
from pathlib import Path

import pytest

import lattice_ie

SAMPLE = Path(__file__).parents[2] / "sample"
WORDS = ["cocoa", "sugar", "prices", "rose", "zanzibar", "harbour", "strike", "ended", "the", "of"]
QUERIES = ["cocoa", "sugar prices", '"prices rose"', "zanzibaar", "harbour NOT strike", "NOT cocoa", "lanka"]


@pytest.fixture
def shard(write, tmp_path):
    def shard(name, texts, **options):
        lines = "".join(json.dumps({"id": key, "text": text}) + "\n" for key, text in texts)
        lattice_ie.add_to_index(tmp_path / name, write("texts.jsonl", lines), entities=False, **options)
        return tmp_path / name

    return shard


def answers(path):
    with lattice_ie.Index(path) as index:
        hits = [index.search(query, top=top) for query in QUERIES for top in (3, 1000)]
        found = [each.detections for each in lattice_ie.find_keywords(index, ["cocoa", "zanzibaar", "lanka"])]
        info = index.info()
    lattice_ie.export_index(path, folder := Path(f"{path}.csv"), "csv")
    tables = {each.name: each.read_bytes() for each in folder.iterdir()}
    return hits, found, tables, (info.recordings, info.utterances, info.stories, info.hours)


def test_a_merged_index_answers_as_one_built_at_once(shard, tmp_path):
    choice = random.Random(1)
    kinds = [" ".join(choice.choices(WORDS, k=8)) for _ in range(12)]  # So most scores are tied.
    texts = [(f"d{choice.random()}", choice.choice(kinds)) for _ in range(180)]
    whole, shards = shard("whole", texts), [shard(f"shard {at}", texts[at::3]) for at in (2, 0, 1)]
    for path in (whole, shards[0]):
        lattice_ie.add_to_index(path, SAMPLE / "lattices", data=SAMPLE)
    before = {path: path.read_bytes() for path in tmp_path.glob("shard*")}

    totals = lattice_ie.merge_indexes(merged := tmp_path / "merged", shards)
    assert totals == lattice_ie.Added(added=lattice_ie.index_info(whole).recordings)
    assert answers(merged) == answers(whole)
    assert {path: path.read_bytes() for path in tmp_path.glob("shard*")} == before
    assert lattice_ie.merge_indexes(merged, shards) == lattice_ie.Added(unchanged=totals.added)
    again = lattice_ie.add_to_index(merged, SAMPLE / "lattices", data=SAMPLE)
    assert again.unchanged and not again.changed


def test_what_a_killed_job_committed_is_merged_from_its_log(shard, tmp_path):
    with lattice_ie.Index(shard("live", [("a", "cocoa")])):  # While it is open, the log stays.
        shard("live", [("b", "sugar")])
        copies = [shutil.copy(tmp_path / f"live{end}", tmp_path / f"killed{end}") for end in ("", "-wal")]
    before = [path.read_bytes() for path in copies]
    assert lattice_ie.merge_indexes(tmp_path / "merged", copies[0]).added == 2
    assert [path.read_bytes() for path in copies] == before


def test_empty_shards_add_nothing(shard, write, tmp_path, cli):
    lattice_ie.remove_from_index(emptied := shard("emptied", [("x", "tea")]), "x")
    run = cli("index", "merge", tmp_path / "all", write("blank", ""), emptied, shard("one", [("a", "cocoa")]))
    assert (run.status, run.lines) == (0, [{"added": 1, "changed": 0, "unchanged": 0}])


def test_wrong_shards_are_refused_before_anything_is_written(shard, write, tmp_path, cli):
    one, french = shard("one", [("a", "cocoa")]), shard("french", [("b", "sucre")], language="fr")
    causes = {french: "one language", tmp_path / "lost": "no index file", write("x", "words"): "as an index"}
    for other, cause in causes.items():
        run = cli("index", "merge", tmp_path / "all", one, other)
        assert run.status == 2 and f"{other}: " in run.err and cause in run.err
        assert not (tmp_path / "all").exists()
    assert "both the index and a shard" in cli("index", "merge", one, one).err


def test_a_recording_is_replaced_whole_or_refused_by_name(write, tmp_path, cli):
    def made(name, words, *options):
        hours = [write(f"{at}.ctm", f"radio 1 {10 * at} 5 {word}\n") for at, word in words.items()]
        assert cli("index", "add", tmp_path / name, *hours, "--no-entities", *options).status == 0
        return tmp_path / name

    path = made("all", {1: "cocoa"}, "--metadata", write("about.csv", "recording,date\nradio,2024-03-31\n"))
    run = cli("index", "merge", path, made("later", {2: "sugar"}))
    assert run.status == 1 and "later: radio: is in the index with other utterances" in run.err
    assert cli("index", "merge", path, made("both", {1: "tea", 2: "sugar"})).lines[0]["changed"] == 1
    (hit,) = cli("search", path, "tea").lines
    assert (hit["snippet"], hit["date"]) == ("tea sugar", "2024-03-31")


def test_closing_an_index_closes_its_parallel_one(shard):
    index = lattice_ie.Index(shard("one", [("a", "cocoa")]), parallel=(text := shard("text", [("b", "tea")])))
    index.close()
    assert not Path(f"{text}-wal").exists()
