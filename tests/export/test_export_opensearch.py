"""Against a real server."""

import json
import math
import re
import uuid
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import lattice_ie
from lattice_ie import Loaded, load_into_server
from lattice_ie.index.export import loading
from lattice_ie.index.export.documents import feature
from lattice_ie.index.export.server import Server

PROGRAMME = Path(__file__).parents[2] / "sample" / "programme"


@pytest.fixture
def server(opensearch):
    with closing(Server(f"{opensearch}/test-{uuid.uuid4().hex}", 3, None)) as server:
        yield server
        server.ask("DELETE", allow=(404,))


def hits(server, request):
    server.ask("POST", "/_refresh")
    return server.ask("POST", "/_search", request).body["hits"]["hits"]


def names(server, request=None):
    return sorted(hit["_source"]["story"] for hit in hits(server, request or {"size": 100}))


def test_a_word_off_the_best_path_is_found_and_scored_by_its_count(bulletin, server, cli):
    assert cli("index", "export", bulletin, "--url", server.url).lines[0]["added"] == 1
    assert not hits(server, {"query": {"match": {"text": "lanka"}}})
    (hit,) = hits(server, *cli("index", "request", bulletin, "Lanka?").lines)
    with lattice_ie.Index(bulletin) as index:
        count = index.analyser.counts(index.story(*index.numbers()).words)["lanka"]
    assert 0 < count < 1
    assert hit["_score"] == pytest.approx(math.log(2 / (count + 0.5)) * count / (count + 1.2), rel=0.01)
    assert hit["_source"]["date"] == "2026-10-02"
    for kind, n_hits in (("gsp", 1), ("pers", 0)):
        both = [{"term": {"entities.type": kind}}, {"term": {"entities.value": "New Delhi"}}]
        query = {"nested": {"path": "entities", "query": {"bool": {"filter": both}}}}
        assert len(hits(server, {"query": query})) == n_hits


def test_requests_use_stems_and_spoken_forms(add_texts, server):
    index = add_texts({"a": "prices rose twenty per cent", "b": "i b m sold it", "c": "to be or not to be"})
    load_into_server(index, server.url)
    expected = {"Pricing": ["a"], "20": ["a"], "%": ["a"], "IBM": ["b"], "to be": ["c"], '"*(': [], "": []}
    assert {text: names(server, lattice_ie.search_request(index, text)) for text in expected} == expected
    assert feature("a.b") == "a%2Eb" != feature("a%2Eb")


def test_loading_again_follows_changes_and_spares_other_documents(add_texts, server, monkeypatch):
    monkeypatch.setattr(loading, "STORIES_A_PAGE", 2)
    monkeypatch.setattr(loading, "BYTES_A_REQUEST", 1500)
    index = add_texts({"a": "cocoa", "b": "sugar", "c": "gold", "empty": "the"})
    assert load_into_server(index, server.url) == Loaded(added=4)
    assert load_into_server(index, server.url) == Loaded(unchanged=4)
    server.ask("PUT", "/_doc/note", {"story": "note"}, allow=(201,))
    add_texts({"a": "coffee", "d": "oil"})
    lattice_ie.remove_from_index(index, "b")
    assert load_into_server(index, server.url) == Loaded(added=1, changed=1, unchanged=2, removed=1)
    assert names(server) == ["a", "c", "d", "empty", "note"]
    assert names(server, lattice_ie.search_request(index, "cocoa sugar")) == []


def test_stories_that_are_cut_anew_replace_the_old(server, write, tmp_path):
    for cuts in (["x evening 0 40", "y evening 40 900"], ["z evening 0 900"]):
        options = {"data": PROGRAMME, "boundaries": write("cuts", "\n".join(cuts)), "entities": False}
        lattice_ie.add_to_index(tmp_path / "index", PROGRAMME / "text", **options)
        load_into_server(tmp_path / "index", server.url)
        assert names(server) == [each[0] for each in cuts]


def test_an_unrelated_index_is_left_alone(bulletin, server, cli):
    server.ask("PUT", "/_doc/1", {"story": "mine"}, allow=(201,))
    before = server.ask("GET", "/_mapping")
    run = cli("index", "export", bulletin, "--url", server.url, "--take-over")
    assert run.status == 2 and "was not made by lattice-ie" in run.err
    assert names(server) == ["mine"] and server.ask("GET", "/_mapping") == before


def test_another_index_file_must_be_told_to_take_over(add_texts, server, cli):
    load_into_server(add_texts({"a": "cocoa", "b": "sugar"}), server.url)
    other = add_texts({"b": "sugar"}, "other")
    assert "--take-over" in cli("index", "export", other, "--url", server.url).err
    assert names(server) == ["a", "b"]
    assert load_into_server(other, server.url, take_over=True) == Loaded(changed=1, removed=1)
    assert load_into_server(other, server.url) == Loaded(unchanged=1)


def test_a_refused_story_is_named_and_is_loaded_next_time(add_texts, server, cli):
    load_into_server(add_texts({"a": "cocoa"}), server.url)
    server.ask("PUT", "/_settings", {"index.blocks.write": True})
    index = add_texts({"b": "sugar"})
    run = cli("index", "export", index, "--url", server.url)
    assert (run.status, run.lines[0]["failed"]) == (1, 1) and "story b was not added: 403" in run.err
    server.ask("PUT", "/_settings", {"index.blocks.write": False})
    assert load_into_server(index, server.url) == Loaded(added=1, unchanged=1)


def test_the_files_load_as_they_are(add_texts, server, tmp_path):
    index = add_texts({"a": "cocoa", "b": "sugar"})
    lattice_ie.export_index(index, tmp_path, "opensearch")
    server.ask("PUT", body=json.loads((tmp_path / "mapping.json").read_text()))
    assert not server.ask("POST", "/_bulk", (tmp_path / "bulk.ndjson").read_bytes()).body["errors"]
    assert load_into_server(index, server.url) == Loaded(unchanged=2)
    lattice_ie.remove_from_index(index, "a")
    lattice_ie.export_index(index, tmp_path, "opensearch")
    server.ask("POST", "/_bulk?refresh", (tmp_path / "bulk.ndjson").read_bytes())
    server.ask("POST", "/_delete_by_query", json.loads((tmp_path / "stale.json").read_text()))
    assert names(server) == ["b"]


def test_the_examples_in_the_manual(bulletin, server, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "export.md").read_text()
    blocks, names_made = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)), {}
    monkeypatch.chdir(tmp_path)
    Path("news.index").symlink_to(bulletin)
    load_into_server("news.index", server.url)
    exec(blocks["python"], names_made)
    assert (
        names(server, names_made["request"]) == names(server, json.loads(blocks["json"])) == ["bulletin-001"]
    )
    lattice_ie.export_index("news.index", "tables")
    assert [row[0] for row in duckdb.sql(blocks["sql"]).fetchall()] == ["bulletin-001"]
