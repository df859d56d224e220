import json
import re
import shutil
from pathlib import Path

import pytest

import lattice_ie
from tests.helpers.lattices import kaldi_text, sausage
from tests.helpers.reading import as_people_save

ROOT = Path(__file__).parents[2]
OTHERS = {
    f"other{at}": f"the council met on {day} to discuss parking"
    for at, day in enumerate(["monday", "friday"] * 10)
}


@pytest.fixture
def index_of(write, tmp_path):
    def index_of(texts, name="test.index", **options):
        lines = "".join(
            json.dumps({"id": key, "text": text}) + "\n" for key, text in (texts | OTHERS).items()
        )
        lattice_ie.add_to_index(tmp_path / name, write("texts.jsonl", lines), entities=False, **options)
        return tmp_path / name

    return index_of


def found(path, query, parallel=None, **options):
    with lattice_ie.Index(path, parallel=parallel) as index:
        return [hit.id for hit in index.search(query, **options)]


def test_a_word_ranks_by_its_posterior_and_is_shown_with_what_was_heard(write, tmp_path):
    lattices = {
        f"p{share}": sausage("prices", "of", {"cocoa": share / 10, "copper": 1 - share / 10}, "rose")
        for share in (1, 9, 4)
    }
    lattice_ie.add_to_index(
        tmp_path / "index", write("lattices.txt", kaldi_text(lattices)), entities=False, frame_shift=0.01
    )
    with lattice_ie.Index(tmp_path / "index") as index:
        hits = index.search("cocoa", sounds=False, feedback=False)
    assert [hit.recording for hit in hits] == ["p9", "p4", "p1"]
    (evidence,) = hits[1].evidence
    assert (evidence.heard, evidence.start, evidence.end) == ("copper", 0.2, 0.3)
    assert evidence.posterior == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ('"15% rise"', "a fifteen per cent rise"),
        ("IBM", "shares of i b m fell"),
        ('"U.S. elections"', "the u s election"),
    ],
)
def test_written_queries_meet_spoken_words(query, text, index_of):
    assert found(index_of({"a": text}), query, sounds=False) == ["a"]


def test_a_word_that_the_recogniser_lacks_is_found_by_its_sound(index_of):
    path = index_of({"a": "the port of mum bassa was closed", "b": "the port of dover was closed"})
    assert found(path, "Mombasa") == found(path, '"port of Mombasa"') == ["a"]
    assert found(path, "Mombasa", sounds=False) == found(path, "Timbuktu") == []
    with lattice_ie.Index(path) as index:
        assert [(each.how, each.heard) for each in index.search("Mombasa")[0].evidence] == [
            ("sound", "mum bassa")
        ]


def test_letters_stand_in_for_phones_in_german(index_of):
    path = index_of({"a": "die bundes tags wahl ist vorbei", "b": "das wetter bleibt kalt"}, language="de")
    assert found(path, "Bundestagswahl") == ["a"]


def test_words_that_lie_together_rank_higher(index_of):
    padding = " and then" * 15
    path = index_of(
        {"apart": f"so{padding} oil{padding} prices", "together": f"so{padding}{padding} oil prices"}
    )
    assert found(path, "oil prices") == ["together", "apart"]


def test_feedback_prefers_stories_like_the_best(index_of):
    texts = {f"best{at}": "jaguar jaguar jaguar jungle prey predator" for at in range(5)}
    path = index_of(
        texts
        | {"car": "jaguar engine wheels dealer", "cat": "jaguar jungle prey predator", "lion": "lion prey"}
    )
    assert found(path, "jaguar", feedback=False)[5:] == ["car", "cat"]
    assert found(path, "jaguar")[5:] == ["cat", "car"]


def test_a_parallel_text_finds_a_story_with_no_word_of_the_query(index_of):
    path = index_of({"a": "the volcano threw ash and lava over the island"})
    papers = index_of({"paper": "Eyjafjallajokull, a volcano, erupted with ash and lava."}, "papers.index")
    assert found(path, "Eyjafjallajokull") == [] and found(path, "Eyjafjallajokull", papers) == ["a"]


def test_a_file_of_queries_is_plain_text(index_of, write, cli):
    path = index_of({"a b": "rain and floods", "c": "no rain"})
    for content in as_people_save('id query\nq1 rain,NOT,"floods\nq2 ?!\n'.replace(" ", "\t")):
        run = cli("search", path, "--queries", write("queries.tsv", content), "--format", "trec")
        assert [line.split()[:4] for line in run.out.splitlines()] == [
            ["q1", "Q0", "a_b", "1"],
            ["q1", "Q0", "c", "2"],
        ]
    assert "line 1 is not id<TAB>text" in cli("search", path, "--queries", write("bad.tsv", "q1 rain\n")).err
    assert "is not id<TAB>text" in cli("search", path, "--queries", write("bad.tsv", "q1\train\tnote\n")).err
    assert cli("search", path, "snow")[:2] == (0, "")


def test_the_documented_example_finds_what_the_best_path_lost(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "sample", tmp_path / "sample")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "index.md").read_text(), re.DOTALL)[1])
    assert capsys.readouterr().out.startswith("bulletin-001 ")


def test_an_index_of_format_1_opens_and_grows(tmp_path, write):
    path = shutil.copy(Path(__file__).with_name("format-1.index"), tmp_path)
    assert found(path, '"floods in Mombasa" date:2024-03 entity.time:today') == ["s1"]
    lattice_ie.add_to_index(path, write("later.ctm", "news 1 5 1 rescue\n"), entities=False)
    with lattice_ie.Index(path) as index:
        assert [hit.snippet for hit in index.search("flood AND rescue")] == [
            "flood in mum bassa today rescue"
        ]
