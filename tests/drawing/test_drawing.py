import json
import random
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest

from lattice_ie.drawing.layout import BEST_SIZE, OTHER_SIZE, text_width
from lattice_ie.drawing.words import words_of
from lattice_ie.errors import LatticeIEError
from lattice_ie.pipeline.drawing import draw
from lattice_ie.pipeline.execution import open_reader
from tests.helpers.lattices import Arc, Lattice, kaldi_text, random_lattice, sausage, sentence, slf

ROOT = Path(__file__).parents[2]


def groups(svg, kind):
    return [each for each in ElementTree.fromstring(svg).iterfind(".//{*}g") if each.get("class") == kind]


def tooltips(svg, kind):
    return [each.findtext("{*}title") for each in groups(svg, kind)]


def check_labels(svg):
    boxes = []
    for kind, size in (("best", BEST_SIZE), ("other", OTHER_SIZE)):
        for label in (each.find("{*}text") for each in groups(svg, kind)):
            boxes.append((float(label.get("x")), float(label.get("y")), text_width(label.text, size) / 2))
    assert all(x - half >= -1 and x + half <= 961 for x, _, half in boxes)
    for (x, y, half), (other_x, other_y, other_half) in combinations(boxes, 2):
        assert abs(y - other_y) >= BEST_SIZE or abs(x - other_x) >= half + other_half


@pytest.fixture
def drawn(write):
    def drawn(lattice, grammar="gsp\tnew york\tNYC\n", **options):
        source = write("u.slf", slf(lattice)) if isinstance(lattice, Lattice) else lattice
        (drawing,) = draw(source, grammar=write("grammar.tsv", grammar), **options)
        return drawing.svg

    return drawn


def test_words_and_an_entity_off_the_best_path(drawn, write):
    lattice = sausage("!SIL", "new", {"work": 0.6, "york": 0.39, "fork": 0.01})
    svg = drawn(lattice, data=write("data/segments", "u r 10 11\n").parent)
    assert tooltips(svg, "best") == [
        "new: posterior 1, 10.10 to 10.20 s",
        "work: posterior 0.6, 10.20 to 10.30 s",
    ]
    assert tooltips(svg, "other") == ["york: posterior 0.39, 10.20 to 10.30 s"]
    assert tooltips(svg, "entity off-path") == ["gsp NYC (new york): posterior 0.39, 10.10 to 10.30 s"]
    assert not groups(svg, "entity")
    assert len(groups(drawn(lattice, min_posterior=0.005), "other")) == 2


def test_arcs_of_one_word_and_place_are_merged(drawn):
    arcs = [Arc(0, 1, "a"), Arc(0, 2, "A", 1.0), Arc(1, 3, "<eps>"), Arc(2, 3, "!SIL"), Arc(3, 4, "a")]
    svg = drawn(Lattice(arcs, {4: 0.0}, {0: 0, 1: 20, 2: 23, 3: 30, 4: 50}))
    assert tooltips(svg, "best") == ["a: posterior 1, 0.00 to 0.20 s", "a: posterior 1, 0.30 to 0.50 s"]
    assert not groups(svg, "other")


def test_the_axis_says_what_it_shows(drawn, write):
    svg = drawn(sentence("in new york", frames_a_slot=0))
    assert "depth in words" in svg
    assert tooltips(svg, "entity") == ["gsp NYC (new york): posterior 1"]
    assert "approximate" in drawn(write("u.txt", kaldi_text({"u": sausage("a", {"b": 0.5, "c": 0.5})})))
    assert "approximate" not in drawn(sentence("a b"))


def test_a_word_that_marks_its_onset_runs_to_the_next(write):
    lattice = sausage({"a": 0.7, "b": 0.3}, "<eps>", "<eps>", "c", "<eps>")
    (batch,) = open_reader(write("u.slf", slf(lattice)), {})
    batch.headers[0].words_mark_onsets = True
    path, others = words_of(batch, 0.01)
    assert [word[:3] for word in path + others] == [("a", 0, 0.3), ("c", 0.3, 0.5), ("b", 0, 0.3)]


def test_words_stay_text(drawn, write):
    document = json.dumps({"id": "</title>&\x00", "text": "at&t a<b>c\x01\uffff ]]>x"})
    svg = drawn(write("d.jsonl", document), "org\tat&t\t<script>\n")
    assert [each.findtext("{*}text") for each in groups(svg, "best")] == ["at&t", "a<b>c", "]]>x"]
    assert tooltips(svg, "entity") == ["org <script> (at&t): posterior 1"]


def test_a_lattice_without_words(drawn):
    assert "no words" in drawn(sentence("!SIL"))


def test_labels_never_overlap(write):
    generator = random.Random(0)
    lattices = [random_lattice(generator, words=["a", "bb", "w" * 50, "extraordinary"]) for _ in range(60)]
    for lattice in lattices[::3]:
        lattice.frames = {state: frame // 8 for state, frame in lattice.frames.items()}
    source = write("l.txt", kaldi_text({f"u{number}": each for number, each in enumerate(lattices)}))
    drawings = list(draw(source, grammar=write("g.tsv", "x\ta bb\n"), jobs=2))
    assert [each.utterance for each in drawings] == [f"u{number}" for number in range(60)]
    for each in drawings:
        check_labels(each.svg)


def test_a_huge_lattice_gives_a_bounded_picture(drawn):
    slot = {f"word{number}": 0.05 for number in range(20)}
    svg = drawn(sausage(*[slot] * 1500, frames_a_slot=30))
    assert len(svg) < 2_000_000
    assert "only the beginning is shown; no room for" in svg
    assert len({each.find("{*}path").get("d").split()[-1] for each in groups(svg, "other")}) > 60


def test_min_posterior_is_checked(drawn):
    with pytest.raises(LatticeIEError, match="--min-posterior"):
        drawn(sentence("a"), min_posterior=0)


def test_the_picture_in_the_manual_is_up_to_date():
    (drawing,) = draw(ROOT / "sample/lattices/bulletin-2.slf.gz", data=ROOT / "sample")
    assert tooltips(drawing.svg, "entity off-path")[0].startswith("gsp Sri Lanka")
    check_labels(drawing.svg)
    assert drawing.svg == (ROOT / "docs/lattice.svg").read_text(encoding="utf-8")
