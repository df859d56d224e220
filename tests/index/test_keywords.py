from math import log
from pathlib import Path
from xml.etree import ElementTree

import pytest

import lattice_ie
from lattice_ie.formats.keyword_lists import read_keywords
from tests.helpers.lattices import Arc, Lattice, kaldi_text

SAMPLE = Path(__file__).parents[2] / "sample"
KWLIST = """<kwlist language="english" version="1">
  <kw kwid="KW-1"><kwtext>San Francisco</kwtext></kw>
  <kw kwid="K&amp;&quot;2"><kwtext>zzyzx</kwtext></kw>
</kwlist>"""


@pytest.fixture(scope="module")
def bulletin(tmp_path_factory):
    path = tmp_path_factory.mktemp("keywords") / "bulletin.index"
    lattice_ie.add_to_index(path, SAMPLE / "lattices", data=SAMPLE, entities=False)
    return path


@pytest.fixture
def spoken(write, tmp_path):
    """An index of words, one a second. A dash is a pause."""

    def spoken(text):
        rows = (f"r 1 {at} 0.9 {word}\n" for at, word in enumerate(text.split()) if word != "-")
        lattice_ie.add_to_index(tmp_path / "i", write("r.ctm", "".join(rows)), entities=False)
        return tmp_path / "i"

    return spoken


def detections(index, text, **options):
    (found,) = lattice_ie.find_keywords(index, [text], **options)
    return found.detections


def test_keywords_are_exact_words_at_their_own_times(spoken):
    index = spoken("the bank banks on john's bank rate and the bank - rate of the i b m board for john")

    def times(text):
        return [(each.start, each.end) for each in detections(index, text, sounds=False)]

    assert times("Bank") == [(1, 1.9), (5, 5.9), (9, 9.9)]
    assert times("banks") == [(2, 2.9)]
    assert times("bank rate") == [(5, 6.9)]
    assert times("of the") == [(12, 13.9)]
    assert times("IBM board") == [(14, 17.9)]
    assert (times("john's"), times("john")) == ([(4, 4.9)], [(19, 19.9)])
    assert times("banking") == times("rate bank") == times("?!") == []


def test_a_word_that_is_said_twice_running_is_found_twice(spoken):
    assert [each.start for each in detections(spoken("a very very good day"), "very")] == [1, 2]


def test_a_word_off_the_best_path_is_found(write, tmp_path):
    arcs = [Arc(0, 1, "new"), Arc(1, 2, "work", -log(0.7)), Arc(1, 2, "york", -log(0.3)), Arc(2, 3, "today")]
    lattice = write("lattice.txt", kaldi_text({"u": Lattice(arcs, {3: 0.0}, {0: 0, 1: 50, 2: 90, 3: 150})}))
    lattice_ie.add_to_index(index := tmp_path / "i", lattice, entities=False)
    (word,), (phrase,) = detections(index, "york"), detections(index, "New York")
    assert (word.heard, word.start, word.end, word.decision) == ("work", 0.5, 0.9, True)
    assert word.posterior == pytest.approx(0.3, abs=0.001)
    assert (phrase.heard, phrase.start, phrase.end, phrase.by_sound) == ("new work", 0, 0.9, False)
    assert detections(index, "work york", sounds=False) == []
    assert not detections(index, "york", threshold=0.5)[0].decision


def test_a_word_that_the_recogniser_lacks_is_found_by_sound(spoken):
    index = spoken("we flew from cat man do to the coast")
    (found,) = lattice_ie.find_keywords(index, {"k": "Kathmandu"})
    best = found.detections[0]
    assert (found.unknown_words, best.heard, best.start, best.end) == (1, "cat man do", 3, 5.9)
    assert best.by_sound and best.decision
    assert detections(index, "Kathmandu", sounds=False) == []


def test_a_kwslist_is_nists_and_scores_as_json_lines_do(bulletin, cli, write, tmp_path):
    kwlist, xml = write("kwlist.xml", KWLIST), tmp_path / "out.xml"
    assert cli("keywords", bulletin, kwlist, "-o", xml).status == 0
    root = ElementTree.parse(xml).getroot()
    assert (root.tag, root.get("kwlist_filename")) == ("kwslist", "kwlist.xml")
    assert [(each.get("kwid"), each.get("oov_count")) for each in root] == [("KW-1", "0"), ('K&"2', "1")]
    hit = root.find("detected_kwlist/kw").attrib
    assert list(hit) == ["file", "channel", "tbeg", "dur", "score", "decision"]
    reference = write("true.stm", "bulletin 1 s 17.83 22.12 on sunday in san francisco\n")
    lines = write("out.jsonl", cli("keywords", bulletin, kwlist).out)
    report = cli("score", "keywords", xml, "--ref", reference, "--keywords", kwlist).lines
    assert report == cli("score", "keywords", lines, "--ref", reference).lines
    assert (report[0]["atwv"], report[0]["left_out_keywords"]) == (1, 1)
    assert "--keywords" in cli("score", "keywords", xml, "--ref", reference).err
    assert "ATWV 1.0000" in cli("score", "keywords", lines, "--ref", reference, "--format", "table").out
    assert "YES" in cli("keywords", bulletin, kwlist, "--format", "table").out
    assert "among the inputs" in cli("keywords", bulletin, kwlist, "-o", kwlist).err


def test_text_has_occurrences_but_no_times(write, tmp_path, caplog):
    lattice_ie.add_to_index(tmp_path / "i", write("a.jsonl", '{"id": "a", "text": "The river rose."}\n'))
    found = list(lattice_ie.find_keywords(tmp_path / "i", ["river rose"]))
    assert [(each.recording, each.start) for each in found[0].detections] == [("a", None)]
    assert "<kw " not in "".join(lattice_ie.kwslist_lines(found))
    assert "have no times" in caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("KW-001 new york\nKW-007 rome\n", {"KW-001": "new york", "KW-007": "rome"}),
        ("1 new york\n2 rome\n", {"1": "new york", "2": "rome"}),
        ("\ufeffid\tkeyword\r\na\tnew  york\r\n\r\n", {"a": "new york"}),
        ("Keyword;note;ID\nnew york;big;a\n", {"a": "new york"}),
        ("a\tnew york\n", {"a": "new york"}),
        ("G7 summit\nG20 summit\n", {"G7 summit": "G7 summit", "G20 summit": "G20 summit"}),
        ("# places\ncovid-19 tests\ncovid-19 tests\n", {"covid-19 tests": "covid-19 tests"}),
    ],
)
def test_lists_of_keywords(write, text, expected):
    assert read_keywords(write("keywords.txt", text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no keywords"),
        ("a\tx\na\ty\n", "'a' is given twice"),
        ("<kwlist><kw", "cannot be read as XML"),
        ("<kwslist/>", "not a <kwlist>"),
        ('<kwlist><kw kwid="a"/></kwlist>', "lacks its id or its words"),
    ],
)
def test_bad_lists_are_named(bulletin, write, cli, text, message):
    run = cli("keywords", bulletin, write("keywords", text))
    assert (run.status, run.out) == (2, "") and message in run.err
