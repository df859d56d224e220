import math

import pytest

import lattice_ie
from lattice_ie.lattice.assemble import HAS_CYCLE
from tests.formats.test_conformance import check, expectations
from tests.helpers.damage import check_survives_damage
from tests.helpers.reading import cause, check_saved_forms, only, paths, read

UNIT = math.log(1.0003)
LATTICE = """\
# -logbase 1.000300e+00
#
Frames 90
#
Nodes 5 (NODEID WORD STARTFRAME FIRST-ENDFRAME LAST-ENDFRAME)
0 york 50 89 89 ; 0
1 new(2) 10 49 49 ; 0
2 knew 12 49 49 ; 0
3 lost 20 30 30 ; 0
4 <s> 0 9 11 ; 0
#
Initial 4
Final 0
#
BestSegAscr 1 (NODEID ENDFRAME ASCORE)
1 49 -1000
#
Edges (FROM-NODEID TO-NODEID ASCORE)
1 0 -1000
2 0 -3000
3 0 -5
4 1 -100
4 2 -100
End
"""


def test_every_real_file_has_its_expected_values(reference_data):
    files = list(expectations(reference_data, "sphinx"))
    assert len(files) == 4
    for folder, name, expected in files:
        expected["lattices"][0]["key"] = name.split("/")[1].split(".lat")[0]
        check(folder / name, expected)


@pytest.mark.parametrize("name", ["LJ001-0007.pocketsphinx5", "LJ001-0024.pocketsphinx5"])
def test_a_lattice_and_its_slf_twin_give_the_same_entities(reference_data, write, name):
    formats, grammar = reference_data / "formats", write("g.tsv", "x\tbible\nx\tprinted with\nx\tactually\n")
    options = {"grammar": grammar, "all_candidates": True, "acoustic_scale": 0.05}
    native, twin = (
        next(lattice_ie.extract(formats / path, **options)).entities
        for path in (f"sphinx/converted/{name}.lat", f"slf/converted/{name}.slf")
    )
    assert native
    assert [(e.text, e.start, e.end) for e in native] == [(e.text, e.start, e.end) for e in twin]
    assert [e.posterior for e in native] == pytest.approx([e.posterior for e in twin], abs=1e-4)


def test_words_times_and_scores(write):
    lattice = only(write("u1.lat", LATTICE))
    best, other = paths(lattice)
    assert best == ("<s> new york", pytest.approx(-1100 * UNIT), [(0, 0.1), (0.1, 0.5), (0.5, 0.9)])
    assert other[:2] == ("<s> knew york", pytest.approx(-3100 * UNIT))
    (header,) = lattice.headers
    assert (header.id, header.stored_states, header.stored_arcs, header.timing) == ("u1", 5, 5, "exact")


def test_options(write):
    best, _ = paths(only(write("u.lat", LATTICE), acoustic_scale=0.1, frame_shift=0.02))
    assert (best.score, best.spans[-1]) == (pytest.approx(-110 * UNIT), (1.0, 1.8))


def test_several_lattices_in_a_file_warn_once(write, cli):
    run = cli("lattice", "info", write("u.lat", LATTICE + LATTICE.replace("4 2 -100", "4 2 x") + LATTICE))
    assert [line["utterance"] for line in run.lines] == ["u", "u-3"]
    assert run.err.count("by sound alone") == 1
    assert "u-2 is damaged: line 47 is not an edge" in run.err


def test_one_node_and_no_logbase(write, caplog):
    text = "Frames 9\nNodes 1\n0 yes 0 8 8\nInitial 0\nFinal 0\nBestSegAscr 0\nEdges\nEnd\n"
    assert paths(only(write("u.lat", text))) == [("yes", 0, [(0, 0.09)])]
    assert "1.0001 is assumed" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (b"Nodes 5", b"Nodes 999999999", "promises 999999999 nodes"),
        (b"3 lost", b"2 lost", "not numbered"),
        (b"3 0 -5", b"3 5 -5", "node that it does not have"),
        (b"Final 0", b"Final 7", "node that it does not have"),
        (b"3 0 -5", b"0 1 -5", HAS_CYCLE),
        (b"3 0 -5", b"3 0 nan", "line 21"),
        (b"1.000300e+00", b"nan", "logbase"),
        (b"Frames 90", b"Frames 999999999", "has a time"),
        (b"knew", b"kn\xe9w", "UTF-8"),
    ],
)
def test_faults_are_named(write, old, new, complaint):
    assert complaint in cause(write("u.lat", LATTICE.encode().replace(old, new)))


def test_no_cut_passes(write):
    for length in range(len(LATTICE) - 1):
        lattices, failures = read(write("u.lat", LATTICE[:length]), input_format="sphinx")
        assert not lattices and "cut short" in failures["u"], length


def test_files_as_people_save_them(write):
    check_saved_forms(write, "u.lat", LATTICE, input_format="sphinx")


def test_damage(write):
    check_survives_damage(write, "u.lat", LATTICE, input_format="sphinx")
