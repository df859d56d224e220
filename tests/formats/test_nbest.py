import math
import random

import pytest

import lattice_ie
from tests.formats.test_sausages import binary
from tests.helpers.damage import check_survives_damage
from tests.helpers.reading import cause, check_saved_forms, only, paths, read, scores

LOG10, BYTELOG = math.log(10), 1024 * math.log(1.0001)
SPHINX = """\
# u7
# frames 90
# logbase 1.000300e+00
# langwt 1.000000e+01
# inspen 2.000000e-01
T -30000 A -10000 L -1000 0 0 0 <s> 10 -5000 -500 new(2) 50 -5000 -500 york 90
T -50000 A -20000 L -2000 5 -20000 -2000 newark 90
End; best -30000 worst -50000 diff -20000 beam -491291
"""
SRILM = "-80 -2 2 <s> new york </s>\n-88 -1.5 1 newark -pau-\n-96 -3 0\n"
VERSION_1 = "NBestList1.0\n(-10) new york\n(-30) newark\n"
VERSION_2 = """\
NBestList2.0
(-30) new ( st: 0.10 et: 0.39 g: -4 a: -10 ) #[n]uw ( st: 0.10 et: 0.19 g: 0 a: -5 ) \
n[uw]y-0 ( st: 0.70 et: 0.99 g: 0 a: -5 ) york ( st: 0.50 et: 0.89 g: -6 a: -10 )
(-50) -pau- ( st: 0.00 et: 0.09 g: 0 a: -5 ) newark ( st: 0.10 et: 0.89 g: -20 a: -25 )
"""
KALDI = "u-a-1 1 2 \nu-a-2 3 \nu-a-3 \nv-1 2 \n"
GRAPH, ACOUSTIC = "u-a-1 1 \nu-a-2 2 \nu-a-3 3 \nv-1 4 \n", "u-a-1 10 \nu-a-2 20 \nu-a-3 30 \nv-1 -5 \n"


@pytest.fixture
def tables(write):
    write("words.txt", "<eps> 0\nnew 1\nyork 2\nnewark 3\n")
    return write("1.graph_cost", GRAPH), write("1.acoustic_cost", ACOUSTIC)


def srilm(probabilities):
    return "".join(f"0 {math.log10(p)} {len(text.split())} {text}\n" for text, p in probabilities)


def test_the_real_sphinx_list(reference_data):
    lattice = only(reference_data / "formats/nbest/sphinx3/pittsburgh.nbest")
    best, other = paths(lattice)
    assert best.text == "<s> <sil> P I T T S B U R G H <sil> </s>"
    assert [best.score, other.score] == pytest.approx(
        [t * math.log(1.0003) / 9.5 for t in (-5662826, -5800994)]
    )
    assert other.spans[other.text.split().index("MARCH")] == (2.31, 2.52)
    (header,) = lattice.headers
    assert (header.id, header.timing, header.origin.scale_from) == (
        "pittsburgh",
        "exact",
        "the header's langwt",
    )


def test_the_real_kaldi_tables_equal_the_lattices_that_they_came_from(reference_data):
    kaldi = reference_data / "formats" / "kaldi"
    (lists, failures), (linear, _) = (
        read(kaldi / "converted" / name, words=kaldi / "indonesian/words.txt")
        for name in ("nbest.words.txt", "nbest.ark")
    )
    assert not failures and len(lists) == 12
    for name, lattice in lists.items():
        expected = [paths(each)[0] for key, each in linear.items() if key.rpartition("-")[0] == name]
        assert scores(lattice) == pytest.approx({path.text: path.score for path in expected}, abs=0.01)


def test_sphinx(write):
    path, unit = write("f.nbest", SPHINX + SPHINX.replace("# u7\n", "")), math.log(1.0003)
    lattices, _ = read(path)
    assert list(lattices) == ["u7", "f"]
    assert paths(lattices["u7"]) == [
        ("<s> new york", pytest.approx(-3000 * unit), [(0, 0.1), (0.1, 0.5), (0.5, 0.9)]),
        ("newark", pytest.approx(-5000 * unit), [(0.05, 0.9)]),
    ]
    scaled = read(path, acoustic_scale=1, lm_scale=10)[0]["u7"]
    assert scores(scaled)["newark"] == pytest.approx(-50000 * unit)


def test_srilm_without_a_header(write):
    path = write("u.nbest", SRILM)
    expected = {"<s> new york </s>": -12 * LOG10, "newark": -12.5 * LOG10, "": -15 * LOG10}
    assert scores(only(path)) == pytest.approx(expected)
    assert scores(only(path, acoustic_scale=1, lm_scale=2))["newark"] == pytest.approx(-91 * LOG10)


def test_srilm_with_one_score(write):
    expected = {"new york": -10 * BYTELOG, "newark": -30 * BYTELOG}
    assert scores(only(write("u", VERSION_1), acoustic_scale=0.1)) == pytest.approx(expected)


def test_srilm_with_times(write):
    path = write("u", VERSION_2)
    assert paths(only(path)) == [
        ("new york", pytest.approx(-30 * BYTELOG), [(0.1, 0.4), (0.5, 0.9)]),
        ("newark", pytest.approx(-50 * BYTELOG), [(0.1, 0.9)]),
    ]
    assert scores(only(path, acoustic_scale=0))["new york"] == pytest.approx(-10 * BYTELOG)


@pytest.mark.parametrize(
    "content",
    [
        KALDI,
        "u-a-1 new york\nu-a-2 newark\nu-a-3\nv-1 york\n",
        binary("u-a-1", 2, 1, 2) + binary("u-a-2", 1, 3) + binary("u-a-3", 0) + binary("v-1", 1, 2),
    ],
)
def test_kaldi(write, tables, content):
    lattices, failures = read(write("1.words", content), input_format="nbest")
    assert not failures
    assert scores(lattices["u-a"]) == pytest.approx({"new york": -2, "newark": -4, "": -6})
    assert scores(lattices["v"]) == pytest.approx({"york": -3.5})


@pytest.mark.parametrize(("graph", "acoustic"), [("lm_cost", "ac_cost"), ("lmwt", "acwt")])
def test_kaldis_usual_names_and_binary_costs(write, graph, acoustic):
    write(graph, binary("u-1", 1.5)), write(acoustic, binary("u-1", 2.0))
    assert scores(only(write("words", "u-1 yes\n"), input_format="nbest", acoustic_scale=1)) == {"yes": -3.5}


def test_kaldi_weights_are_never_invented(write, tables):
    path = write("1.words", KALDI)
    write("1.graph_cost", GRAPH.replace("u-a-2 2", "u-a-2 nan"))
    lattices, failures = read(path)
    assert list(lattices) == ["v"] and "no cost for u-a-2" in failures["u-a"]
    tables[1].unlink()
    assert "no table of its acoustic costs" in cause(path)


def test_sharing_keeps_every_path_and_its_weight(write):
    chance = random.Random(3)
    for _ in range(60):
        rows = [
            (" ".join(chance.choices("abc", k=chance.randint(0, 6))), chance.uniform(0.01, 1))
            for _ in range(chance.randint(1, 12))
        ]
        lattice = only(write("u", srilm(rows)))
        found = sorted((path.text, math.exp(path.score)) for path in paths(lattice))
        assert found == [(text, pytest.approx(p)) for text, p in sorted(rows)]
        time = lattice.states.time
        assert (time[lattice.topology.source] <= time[lattice.topology.target]).all()


def test_beginnings_and_endings_are_stored_once(write):
    lattice = only(write("u", srilm([("a b c x y z", 0.5), ("a b d x y z", 0.3), ("a b x y z", 0.2)])))
    assert (lattice.arcs.word > 0).sum() == 7


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ({"to new york": 0.6, "to the new york": 0.3, "to newark": 0.1}, [0.9]),
        ({"in new york now": 0.4, "so um well in new york now": 0.3, "in new york no": 0.3}, [1.0]),
        ({"a b c d new york e": 0.5, "new york f g": 0.3, "a b c d x y z new york": 0.2}, [1.0]),
        ({"a newark b": 0.5, "a new york b": 0.3, "x y a new york": 0.2}, [0.5]),
        ({"new york or new york": 0.6, "um new york or newark": 0.4}, [1.0, 0.6]),
    ],
)
def test_a_name_is_one_mention_without_times(write, extract, rows, expected):
    result = extract(write("u", srilm(rows.items())), "gsp\tnew york\n", all_candidates=True)
    assert [entity.posterior for entity in result.entities] == pytest.approx(expected)
    assert {(entity.start, entity.end) for entity in result.entities} == {(None, None)}
    assert (result.timing, result.end) == ("absent", None)


def test_long_repetitive_hypotheses_take_little_time(write):
    rows = [("a b " * 5000 + "c", 0.6), ("x " + "b a a " * 3000, 0.4)]
    (info,) = lattice_ie.lattice_info(write("u", srilm(rows)), input_format="nbest")
    assert info.text == rows[0][0]


@pytest.mark.parametrize(
    ("text", "old", "new", "complaint"),
    [
        (SPHINX, "# langwt 1.000000e+01\n", "", "no `# langwt` line"),
        (SPHINX, "1.000000e+01", "nan", "langwt of nan"),
        (SPHINX, " 50 ", " 5 ", "backwards"),
        (SPHINX, "newark 90", "newark", "line 7"),
        (SPHINX, "T -50000", "T " + "9" * 400, "line 7"),
        (SRILM, "-88", "nan", "not a number"),
        (SRILM, " 1 ", " 999999999999 ", "line 2"),
        (VERSION_1, "(-30)", "-30", "line 3"),
        (VERSION_1, "(-10) new york\n(-30) newark\n", "", "is empty"),
        (VERSION_2, "et: 0.89 g: -6", "et: 1e9 g: -6", "has a time"),
        (VERSION_2, " a: -25 )\n", "", "cut short"),
        (SRILM, " york </s>\n-88 -1.5 1 newark -pau-\n-96 -3 0\n", " york\n-1 -1 3 a b", "cut short"),
    ],
    ids=lambda value: value[:12],
)
def test_faults_are_named(write, text, old, new, complaint):
    assert complaint in cause(write("u", text.replace(old, new)), input_format="nbest")


def test_no_cut_passes(write, tables):
    for name, text, end in [("u", SPHINX, SPHINX.index("End") + 3), ("1.words", KALDI, KALDI.index("v"))]:
        for length in range(1, end):
            lattices, failures = read(write(name, text[:length]), input_format="nbest")
            assert failures and not lattices, text[:length]


@pytest.mark.parametrize("text", [SPHINX, SRILM, VERSION_1, VERSION_2, KALDI], ids=lambda text: text[:12])
def test_saved_forms_and_damage(write, tables, text):
    check_saved_forms(write, "1.words", text, input_format="nbest")
    check_survives_damage(write, "1.words", text, 150, input_format="nbest")


def test_damaged_costs(write, tables):
    check_survives_damage(write, "1.graph_cost", GRAPH, 100, target=write("1.words", KALDI))
