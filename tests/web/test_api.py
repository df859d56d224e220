import pytest

import lattice_ie
from lattice_ie.web.app import make_app


def get(client, name, /, **arguments):
    answer = client.get(f"/api/{name}", query_string=arguments)
    assert answer.status_code == 200, answer.text
    assert client.get("/" if name == "search" else f"/{name}", query_string=arguments).status_code == 200
    return answer.json


def runs_of(recording):
    return [run for story in recording["transcript"] for each in story["paragraphs"] for run in each["runs"]]


def test_a_snippet_marks_matches_and_explains_those_that_the_best_path_lacks(client):
    result = get(client, "search", q="lanka pilots")["results"][0]
    (excerpt,) = result["excerpts"]
    marks = {each["text"]: each["mark"] for each in excerpt["pieces"]}
    assert (result["recording"], result["date"], result["has_audio"]) == ("bulletin", "2026-03-02", True)
    assert " ".join(each["text"] for each in excerpt["pieces"]) == excerpt["hit"]["snippet"]
    assert marks["pilots"] == "match"
    (lost,) = excerpt["lost"]
    assert lost["word"] == "lanka"
    assert marks[lost["heard"]] == "lost"


def test_an_entity_filter_marks_the_whole_name(client):
    (result,) = get(client, "search", filter='entity:"San Francisco"')["results"]
    assert [each["text"] for each in result["excerpts"][0]["pieces"] if each["mark"]] == ["san francisco"]


def test_it_follows_changes_to_the_index_and_to_the_audio(tmp_path, write):
    path, sound = tmp_path / "live.index", write("talk.wav", b"RIFF")
    options = {"entities": False, "topics": False, "audio": sound}
    lattice_ie.add_to_index(path, write("a.ctm", "talk 1 0 1 otter\n"), **options)
    with lattice_ie.Index(path) as index:
        client = make_app(index, tmp_path / "none.alerts", None).test_client()
        assert get(client, "search", q="otter")["results"][0]["has_audio"]
        assert get(client, "alerts")["alerts"] == []
        sound.unlink()
        assert not get(client, "recording", name="talk")["has_audio"]
        assert client.get("/audio?recording=talk").status_code == 404
        lattice_ie.add_to_index(path, write("b.ctm", "chat 1 0 1 otter\n"), entities=False, topics=False)
        lattice_ie.remove_from_index(path, ["talk"])
        assert [each["recording"] for each in get(client, "search", q="otter")["results"]] == ["chat"]


def test_each_facet_narrows_the_search_to_its_count(client):
    query = "pilots OR river OR bank OR zebra"
    facets = get(client, "search", q=query)["facets"]
    assert all(facets[field] for field in ("topic", "entity", "speaker", "date"))
    for each in (each for values in facets.values() for each in values):
        narrowed = get(client, "search", q=query, filter=each["filter"])
        assert narrowed["paging"]["total"] == each["stories"], each
    assert facets["date"] == [{"value": "2026-03-02", "stories": 1, "filter": "date:2026-03-02"}]


def test_results_come_in_pages_and_facets_say_what_they_count(client):
    first, last, past = (get(client, "search", q="walrus", page=page) for page in (1, 31, 32))
    assert (first["paging"]["total"], first["paging"]["pages"], first["faceted_stories"]) == (310, 31, 300)
    assert len({each["story"] for each in first["results"] + last["results"]}) == 20
    assert past["results"] == []
    assert "Counted over the best 300 stories" in client.get("/?q=walrus").text


@pytest.mark.parametrize("query", ["", " ", '"(', "AND", "\0", "'; DROP TABLE stories", "NOT walrus", "%"])
def test_any_text_is_a_query(client, query):
    assert get(client, "search", q=query)["query"] == query.strip()


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("search?q=date:2024-13-45", 400, "date:2024-13-45"),
        ("search?page=0", 400, "`page`"),
        ("recordings?page=99999999999999999999", 400, "`page`"),
        ("recording?name=bulletin&word=x", 400, "`word`"),
        ("recording?name=absent", 404, "absent"),
    ],
)
def test_errors_name_their_cause(client, address, status, cause):
    answer, page = client.get(f"/api/{address}"), client.get(f"/{address.removeprefix('search')}")
    assert answer.status_code == page.status_code == status
    assert cause in answer.json["error"]
    assert cause in page.text


def test_a_recording_has_entities_alternatives_and_speakers(client, archive):
    recording = get(client, "recording", name="bulletin")
    runs = runs_of(recording)
    names = {each["entity"]["value"]: [w["text"] for w in each["words"]] for each in runs if each["entity"]}
    assert names["San Francisco"] == ["san", "francisco"]
    (word,) = [word for each in runs for word in each["words"] if word["text"] == "streamlined"]
    assert "sri" in [each["text"] for each in word["alternatives"]]
    assert list(recording["speakers"]) == ["ljspeech"]
    assert str(archive.parent) not in str([recording, get(client, "recordings")])


def test_a_document_without_times_has_its_entities_marked(client):
    (run,) = [each for each in runs_of(get(client, "recording", name="note007")) if each["entity"]]
    assert [(word["text"], word["start"]) for word in run["words"]] == [("New", None), ("York", None)]


def test_a_long_recording_opens_at_the_page_of_the_hit(client):
    (result,) = get(client, "search", q="narwhal AND recording:long")["results"]
    story, word = result["story"], result["excerpts"][0]["word"]
    page = get(client, "recording", name="long", story=story, word=word)
    assert page["paging"]["page"] == page["paging"]["pages"] > 1
    assert [w["number"] for each in runs_of(page) for w in each["words"] if w["text"] == "narwhal"] == [word]
    assert get(client, "recording", name="long", story="renamed", t=9995.1)["here"] == [story, word]


def test_recordings_and_alerts_come_in_pages(client):
    first, last = get(client, "recordings"), get(client, "recordings", page=7)
    assert (first["recordings"][0]["recording"], len(last["recordings"])) == ("bulletin", 14)
    newer = get(client, "alerts")
    older = get(client, "alerts", before=newer["next"])
    assert [each["id"] for each in newer["alerts"] + older["alerts"]] == [f"a{51 - at}" for at in range(52)]
    assert (older["next"], older["has_audio"]) == (None, {"bulletin": True})


def test_audio_comes_in_ranges_and_only_by_a_recording_s_name(client, archive):
    file = archive.with_name("bulletin.wav")
    with client.get("/audio?recording=bulletin", headers={"Range": "bytes=4-43"}) as part:
        assert (part.status_code, part.mimetype, part.data) == (206, "audio/wav", file.read_bytes()[4:44])
    past = client.get("/audio?recording=bulletin", headers={"Range": "bytes=9999999-"})
    assert (past.status_code, past.headers["Content-Range"]) == (416, f"bytes */{file.stat().st_size}")
    for name in ("evening", "unlisted", "bulletin.wav", file, archive):
        assert client.get("/audio", query_string={"recording": name}).status_code == 404
