import pytest

from lattice_ie.lattice.assemble import IS_EMPTY
from tests.helpers.damage import check_survives_damage
from tests.helpers.reading import check_saved_forms, only, paths, probabilities, read

PLAIN = """\
name plain
numaligns 3
posterior 2
align 0 new 1.5 knew 0.5
align 1 *DELETE* 2
align 2 york 1 *DELETE* 1
"""
TIMED = """\
name timed
numaligns 3
posterior 1
align 0 knew 0.25 new 0.75
reference 0 new
hyps 0 new 1 2
info 0 knew 0.0 0.45 -10 -1 n:uw 10:35
info 0 new 0.1 0.3 -10 -1 n:uw 10:20
align 1 *DELETE* 0.4 uh 0.1
posterior 1 0.5
transposterior 1 0.5
info 1 uh 0.3 0.6 -10 -1 : :
align 2 york 1
info 2 york 0.5 0.4 -10 -1 : :
"""


def test_several_meshes_each_normalised_by_its_bins(write):
    lattices, failures = read(write("m.mesh", PLAIN + TIMED + PLAIN.removeprefix("name plain\n")))
    assert not failures and list(lattices) == ["plain", "timed", "m"]
    expected = {"new york": 0.375, "new": 0.375, "knew york": 0.125, "knew": 0.125}
    assert probabilities(lattices["plain"]) == pytest.approx(expected)
    assert probabilities(lattices["timed"])["new uh york"] == pytest.approx(0.15)
    assert [each.headers[0].timing for each in lattices.values()] == ["absent", "approximate", "absent"]


def test_an_unlikely_word_gives_way_in_time(write):
    spans = {path.text: path.spans for path in paths(only(write("m", TIMED)))}
    assert spans["new uh york"] == [(0.1, 0.4), (0.4, 0.5), (0.5, 0.9)]


def test_time_lines_end_their_bins(write):
    best = paths(only(write("m", "numaligns 2\nalign 0 a 1\ntime 0 0.4\nalign 1 b 1\ntime 1 0.9\n")))[0]
    assert best.spans == [(0, 0.4), (0.4, 0.9)]


def test_a_bin_without_times_lies_between_its_neighbours(write):
    text = "numaligns 3\nalign 0 a 1\ninfo 0 a 0 1\nalign 1 b 1\nalign 2 c 1\ninfo 2 c 2 1\n"
    assert paths(only(write("m", text)))[0].spans == [(0, 1), (1, 2), (2, 3)]


def test_the_lm_scale_applies(write):
    assert probabilities(only(write("m", PLAIN), lm_scale=2))["new york"] == pytest.approx(0.375**2)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (b"numaligns 3", b"numaligns 99999999999", "3 of 99999999999 bins"),
        (b"align 1", b"align 7", "not numbered"),
        (b"align 1", b"align 0", "line 5"),
        (b"0.5", b"nan", "not a probability"),
        (b"0.5", b"1e999", "not a probability"),
        (b" 0.5", b"", "line 4"),
        (b"posterior 2", b"info 0 new 1e9 1", "has a time"),
        (b"knew", b"kn\xe9w", "UTF-8"),
        (PLAIN[11:].encode(), b"numaligns 0\n", IS_EMPTY),
    ],
)
def test_a_bad_mesh_fails_alone(write, old, new, complaint):
    lattices, failures = read(write("m", PLAIN.encode().replace(old, new) + TIMED.encode()))
    assert list(lattices) == ["timed"] and complaint in failures["plain"]


def test_no_cut_passes(write):
    for length in range(len(PLAIN) - 1):
        lattices, failures = read(write("m", PLAIN[:length]), input_format="mesh")
        assert failures and not lattices, length


def test_files_as_people_save_them(write):
    check_saved_forms(write, "m", TIMED + PLAIN, input_format="mesh")


def test_damage(write):
    check_survives_damage(write, "m", TIMED + PLAIN, input_format="mesh")
