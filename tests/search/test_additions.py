import json
import shutil

import pytest

import lattice_ie


def hour(write, at, word, shift=0.0):
    return write(f"{at}.ctm", f"radio 1 {10 * at - shift} 5 {word}\nradio 1 {10 * at + 5} 5 news\n")


def words_of(path):
    with lattice_ie.Index(path) as index:
        return " ".join(index.story(number).text for number in index.numbers("radio"))


def test_hourly_transcripts_replace_only_their_own_hour(write, tmp_path):
    path, options = tmp_path / "index", {"entities": False}
    lattice_ie.add_to_index(path, [hour(write, 1, "cocoa"), hour(write, 3, "sugar")], **options)
    lattice_ie.add_to_index(path, hour(write, 2, "coffee", shift=0.01), **options)
    assert words_of(path) == "cocoa news coffee news sugar news"
    lattice_ie.add_to_index(path, hour(write, 2, "tea"), **options)
    assert words_of(path) == "cocoa news tea news sugar news"


def test_the_same_speech_under_other_ids_is_refused(write, tmp_path, cli):
    path, data = tmp_path / "index", write("data/segments", "u1 radio 10 20\n").parent
    cli("index", "add", path, write("data/text", "u1 cocoa news\n"), "--data", data, "--no-entities")
    run = cli("index", "add", path, hour(write, 1, "coco"), "--no-entities")
    assert run.status == 2 and "same speech" in run.err and words_of(path) == "cocoa news"


@pytest.fixture
def documents(write, tmp_path):
    rows = [
        {"id": "a", "title": "Zanzibar", "date": "2024-03-31T10:00:00", "text": "The WHO can be of help."},
        {"id": "b", "text": "He told us who can be of help."},
    ]
    path = write("texts.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    lattice_ie.add_to_index(tmp_path / "index", path, entities=False)
    return tmp_path / "index"


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("zanzibar", "a"),
        ("date:2024-03", "a"),
        ("WHO", "a"),
        ("who", "ab"),
        ("help NOT Gambia", "ab"),
        ('"Gambia"', ""),
    ],
)
def test_titles_dates_acronyms_and_faint_sounds(query, ids, documents, cli):
    assert sorted(hit["id"] for hit in cli("search", documents, "--top", 5, query).lines) == list(ids)


def test_more_metadata_keeps_what_was_there(documents, write):
    for columns in ("recording,date,show\nb,2020-01-02,noon\n", "recording,rights\nb,ours\n"):
        lattice_ie.add_to_index(
            documents, documents.with_name("texts.jsonl"), metadata=write("m.csv", columns)
        )
    with lattice_ie.Index(documents) as index:
        info = index.recording("b")
    assert (info.date, set(info.metadata)) == ("2020-01-02", {"date", "show", "rights"})


def test_no_index_is_overwritten_by_results(documents, cli, tmp_path):
    other = shutil.copy(documents, tmp_path / "other")
    assert (
        cli("search", documents, "help", "-o", other).status == 2
        and other.read_bytes() == documents.read_bytes()
    )
    assert cli("index", "add", tmp_path / "new", tmp_path / "texts.jsonl", "-o", tmp_path / "new").status == 2


def test_alerts_go_on_after_an_older_index_is_put_back(documents, write, cli, tmp_path):
    profiles, backup = (
        write("profiles.csv", "name,keywords\nbeans,cocoa\n"),
        shutil.copy(documents, tmp_path / "backup"),
    )
    for name in ("first", "second"):
        shutil.copy(backup, documents)
        lattice_ie.add_to_index(
            documents, write("new.jsonl", json.dumps({"id": name, "text": "cocoa"})), entities=False
        )
        assert [alert["recording"] for alert in cli("alerts", profiles, documents).lines] == [name]
