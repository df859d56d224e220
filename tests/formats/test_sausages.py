import gzip
import struct

import numpy as np
import pytest

import lattice_ie
from lattice_ie.formats import stream
from lattice_ie.formats.symbols import read_symbols
from lattice_ie.lattice.assemble import IS_EMPTY
from tests.helpers.damage import check_survives_damage
from tests.helpers.reading import (
    cause,
    check_saved_forms,
    only,
    paths,
    probabilities,
    read,
)

A = "a [ 0 1 ] [ 1 0.75 3 0.25 ] [ 0 1 ] [ 2 0.5 0 0.5 ] \n"
TEXT = A + "b [ 2 1 ] \n"
TIMES = "a 0 10.5 ; 10.5 40 ; 40 40 ; 50 80 \nb 5 20 \n"
EXPECTED = {"new york": 0.375, "new": 0.375, "knew york": 0.125, "knew": 0.125}


def binary(key, *numbers):
    cells = (struct.pack("<bi" if isinstance(each, int) else "<bf", 4, each) for each in numbers)
    return key.encode() + b" \0B" + b"".join(cells)


BINARY_A = binary("a", 4, 1, 0, 1.0, 2, 1, 0.75, 3, 0.25, 1, 0, 1.0, 2, 2, 0.5, 0, 0.5)
BINARY = BINARY_A + binary("b", 1, 1, 2, 1.0)
BINARY_TIMES = binary("a", 4, 0.0, 10.5, 10.5, 40.0, 40.0, 40.0, 50.0, 80.0) + binary("b", 1, 5.0, 20.0)


@pytest.fixture(autouse=True)
def words(write):
    write("words.txt", "<eps> 0\nnew 1\nyork 2\nknew 3\n")


@pytest.mark.parametrize("name", ["sausages.txt", "sausages.ark"])
def test_real_files_give_kaldis_own_transcripts_and_times(reference_data, name):
    kaldi = reference_data / "formats" / "kaldi"
    folder, table = kaldi / "converted", kaldi / "indonesian" / "words.txt"
    symbols, rows = read_symbols(table), map(str.split, (folder / "mbr.words.txt").read_text().splitlines())
    expected = {key: " ".join(symbols[int(word)] for word in ids) for key, *ids in rows}
    assert {i.utterance: i.text for i in lattice_ie.lattice_info(folder / name, words=table)} == expected
    lattices, _ = read(folder / name, words=table)
    for key, *fields in map(str.split, (folder / "sausage_times.txt").read_text().splitlines()):
        frames = [float(field) for field in fields if field != ";"]
        time, topology = lattices[key].states.time * 100, lattices[key].topology
        assert lattices[key].headers[0].timing == "approximate"
        assert (np.diff(time) >= 0).all()
        spans, stated = (
            np.stack([time[topology.source], time[topology.target]], 1),
            np.reshape(frames, (-1, 2)),
        )
        assert all(np.abs(stated - span).max(1).min() < 1e-3 for span in spans[lattices[key].arcs.word > 0])


@pytest.mark.parametrize("content", [TEXT, BINARY])
def test_paths_without_times(write, content):
    lattices, failures = read(write("sausages", content))
    assert not failures and probabilities(lattices["a"]) == pytest.approx(EXPECTED)
    (header,) = lattices["a"].headers
    assert (header.stored_states, header.stored_arcs, header.timing) == (5, 6, "absent")


@pytest.mark.parametrize(
    ("name", "times_name", "times"),
    [
        ("sausages.1.txt", "sausage_times.1.txt", TIMES),
        ("sausages.txt", "times.ark", BINARY_TIMES),
        ("saudi.sau", "saudi.times", TIMES),
        ("sau.1", "times.1.gz", gzip.compress(BINARY_TIMES)),
        ("cn.txt", "cn.txt.times", TIMES),
        ("cn.txt", "cn.times", TIMES),
    ],
)
def test_a_name_spans_empty_bins_and_pauses(write, name, times_name, times):
    write(times_name, times)
    grammar = write("g.tsv", "gsp\tnew york\nx\tyork\n")
    a, b = lattice_ie.extract(write(name, TEXT), grammar=grammar, all_candidates=True)
    assert {(e.text, e.start, e.end, e.posterior) for e in a.entities + b.entities} == {
        ("new york", 0.105, 0.8, 0.375),
        ("york", 0.5, 0.8, 0.5),
        ("york", 0.05, 0.2, 1.0),
    }
    assert a.timing == "approximate"


def test_the_frame_shift_comes_from_beside_the_file(write):
    write("times", TIMES), write("frame_subsampling_factor", "3")
    assert paths(read(write("sausages", TEXT))[0]["b"])[0].spans == [(0.15, 0.6)]


@pytest.mark.parametrize(
    "times", ["a 0 1 ; 1 2\n", "c 0 1\n", "a 0 1 ; 1 2 ; 2 nan ; 3 4\n", BINARY_TIMES[:30]]
)
def test_times_that_do_not_match_are_not_used(write, caplog, times):
    write("times", times)
    assert only(write("sausages", A)).headers[0].timing == "absent"
    assert "get no times" in caplog.text


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("x", IS_EMPTY),
        ("x [ 1 nan ]", "not a probability"),
        ("x [ 1 -1 2 2 ]", "not a probability"),
        ("x [ 1 0 ]", "nothing has any probability"),
        ("x [ 1 ]", "line 2"),
        ("x [ 1 1 ] [ 2", "line 2"),
        ("x [ one 1 ]", "where a word id should be"),
        ("x [ 999999999 1 ]", "word id 999999999"),
    ],
)
def test_a_bad_line_fails_alone(write, line, complaint):
    lattices, failures = read(write("sausages", f"{A}{line}\nb [ 2 1 ]\n"))
    assert list(lattices) == ["a", "b"] and complaint in failures["x"]


def test_a_wrong_count_fails_alone(write):
    lattices, failures = read(write("sausages", binary("x", 2**31 - 1, 2**31 - 1, 1, 1.0) + BINARY))
    assert list(lattices) == ["a", "b"] and "counts" in failures["x"]


def test_the_wrong_word_table_refuses_the_file(write):
    assert "ends at 3" in cause(write("sausages", "a [ 7 1 ]\nb [ 8 1 ]\nc [ 1 1 ]\n"))


def test_no_cut_passes(write):
    write("times", TIMES)
    for content in (A.rstrip(), BINARY_A):
        for length in range(1, len(content)):
            lattices, failures = read(write("sausages", content[:length]), input_format="sausages")
            assert failures and not lattices, length


def test_binary_entries_cross_chunks(write, monkeypatch):
    content = b"".join(BINARY_A.replace(b"a", b"u%d" % number, 1) for number in range(9))
    for chunk in range(20, 120, 7):
        monkeypatch.setattr(stream, "CHUNK_BYTES", chunk)
        lattices, failures = read(write("sausages", content), input_format="sausages")
        assert not failures and len(lattices) == 9
        assert probabilities(lattices["u8"]) == pytest.approx(EXPECTED)


def test_files_as_people_save_them(write):
    write("times", TIMES)
    check_saved_forms(write, "sausages", TEXT, input_format="sausages")


@pytest.mark.parametrize(("content", "times"), [(TEXT, TIMES), (BINARY, BINARY_TIMES)])
def test_damage(write, content, times):
    path = write("sausages", content)
    check_survives_damage(write, "times", times, 80, target=path, input_format="sausages")
    write("times", times)
    check_survives_damage(write, "sausages", content, input_format="sausages")
