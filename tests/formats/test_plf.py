import gzip
import json

import pytest

import lattice_ie
from lattice_ie.formats import stream
from lattice_ie.lattice.assemble import HAS_CYCLE, IS_EMPTY
from tests.formats.test_conformance import close_to, spoken
from tests.helpers.damage import check_survives_damage
from tests.helpers.reading import cause, check_saved_forms, only, read, scores

GOOD = "((('new', -0.5, 1),('newark', -1, 2),),(('york', -0.25, 1),('*EPS*', -2e0, 1),),)"
FILE = f"{GOOD}\n\n()\n((('a', {{'lm': -1, 'am': -2}}, 1),),)\n{GOOD}\n"


def test_the_real_file_has_its_expected_values(reference_data):
    folder, failures = reference_data / "formats" / "plf", []
    ((name, expected),) = json.loads((folder / "expected.json").read_text()).items()
    found = {
        info.utterance: info for info in lattice_ie.lattice_info(folder / name, on_failure=failures.append)
    }
    assert [failure.cause for failure in failures] == [IS_EMPTY] * expected["n_empty"]
    assert len(found) + len(failures) == expected["n_lattices"]
    assert sum(info.states for info in found.values()) == expected["states"]
    assert sum(info.arcs for info in found.values()) == expected["arcs"]
    assert "fisher_dev-3979" in found
    for wanted in expected["lattices"]:
        key = f"fisher_dev-{wanted['line']}"
        if not wanted["states"]:
            assert key in [failure.utterance for failure in failures]
            continue
        assert (found[key].states, found[key].arcs) == (wanted["states"], wanted["arcs"])
        assert found[key].log_prob == close_to(wanted["total_logprob"])
        if wanted["margin"] is None or wanted["margin"] >= 0.01:
            assert found[key].text == spoken(wanted["best_words"])


def test_scores_are_graph_costs(write):
    path = write("u.plf", GOOD)
    assert scores(only(path, acoustic_scale=0.1)) == {"new york": -0.75, "newark": -1, "new": -2.5}
    assert scores(only(path, lm_scale=2))["newark"] == -2


@pytest.mark.parametrize(
    ("arc", "word", "score"),
    [
        (r"""("o'brien", -1, 1)""", "o'brien", -1),
        (r"('o\'brien',-1,1,)", "o'brien", -1),
        (r"('a\\', -1, 1)", "a\\", -1),
        (r"('a),(b', +1.5, 1)", "a),(b", 1.5),
        (r"('s\xc3\xad', 0, 1)", "sí", 0),
        (r"(u's\u00ed', 0, 1)", "sí", 0),
        ("""( 'a' , { 'x' : -1, "y":-2, } , 1 )""", "a", -3),
        ("('a', -1, -2, 1)", "a", -3),
        ("('a', -1)", "a", -1),
    ],
)
def test_ways_to_write_an_arc(write, arc, word, score):
    assert scores(only(write("u.plf", f"(({arc}))"), input_format="plf")) == {word: score}


@pytest.mark.parametrize("chunk", [16, 100, 1000])
def test_empty_lines_keep_the_numbering_at_any_chunk_size(write, monkeypatch, chunk):
    monkeypatch.setattr(stream, "CHUNK_BYTES", chunk)
    lattices, failures = read(write("u.plf", "\n" + FILE * 2 + "\n\n"), input_format="plf")
    assert list(lattices) == [f"u-{line}" for line in (2, 5, 6, 7, 10, 11)]
    assert failures == {f"u-{line}": IS_EMPTY for line in (1, 3, 4, 8, 9)}


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (b"((('a', 0, 0),('b', 0, 1),),)", HAS_CYCLE),
        (b"((('a', 0, 999999999),),)", "state that it does not have"),
        (b"((('a', 0, 1e99),),)", "not PLF"),
        (b"((('a', 0, -1),),)", "not PLF"),
        (b"((('a', 0, 1.5),),)", "not PLF"),
        (b"((('a', nan, 1),),)", "not PLF at byte 9"),
        (b"((('a', inf, 1),),)", "infinitely good"),
        (b"((('\xe9', 0, 1),),)", "UTF-8"),
        (rb"((('\ud800', 0, 1),),)", "UTF-8"),
        (b"(((str(1), 0, 1),),)", "not PLF at byte 4"),
        pytest.param(b"(" * 100_000, "not PLF at byte 4", id="deep"),
    ],
)
def test_a_bad_line_fails_alone(write, line, complaint):
    lattices, failures = read(write("u.plf", b"\n".join([GOOD.encode(), line, GOOD.encode()])))
    assert list(lattices) == ["u-1", "u-3"]
    assert complaint in failures["u-2"]


def test_no_cut_passes(write):
    for length in range(1, len(GOOD)):
        assert "utterance" not in cause(write("u.plf", GOOD[:length]), input_format="plf")
    assert "cut short" in cause(write("u.plf", GOOD[:-3]))


def test_a_cut_gzip_is_named(write):
    packed = gzip.compress("".join(f"((('w{n}', 0, 1),),)\n" for n in range(20_000)).encode())
    lattices, failures = read(write("u.plf.gz", packed[: len(packed) // 3]))
    assert lattices and list(failures) == [None]


def test_probabilities_in_place_of_logarithms_are_pointed_out(write, caplog):
    only(write("u.plf", "((('a', 0.25, 1),('b', 0.75, 1),),(('c', 1.0, 1),),)"))
    assert "look like probabilities" in caplog.text


def test_files_as_people_save_them(write):
    check_saved_forms(write, "u.plf", FILE)


def test_damage(write):
    check_survives_damage(write, "u.plf", FILE, input_format="plf")
