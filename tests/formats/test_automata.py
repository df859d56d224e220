"""k2 and OpenFst."""

import io
import pickle
import random
import struct
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest

import lattice_ie
from tests.helpers.damage import check_survives_damage
from tests.helpers.kaldi_programs import run
from tests.helpers.lattices import kaldi_binary, kaldi_text, random_lattice, slf, word_ids, words_txt
from tests.helpers.reading import cause, check_saved_forms, only, paths, read, scores

WORDS = "<eps> 0\nin 1\nnew 2\nyork 3\n"
RAGGED = "0 1 5 5 [ 1 ] -0.5\n1 2 5 0 [ ] 0\n2 3 7 7 [ 2 3] -1\n3 4 -1 -1 [ ] -0.25\n4\n"


@pytest.fixture(autouse=True)
def words(write):
    return write("words.txt", WORDS)


def test_an_arc_may_hold_several_words(write):
    lattice = only(write("u.fsa.txt", RAGGED), frame_shift=0.04)
    assert (scores(lattice), lattice.headers[0].duration) == ({"in new york": -1.75}, pytest.approx(0.12))
    check_saved_forms(write, "u.fsa.txt", RAGGED)


def test_what_print_shows_is_read(write):
    printed = (
        f'FsaVec[0]: {RAGGED}\nFsaVec[1]: {RAGGED}\nproperties_str = "Valid".\nlm_scores: tensor([0.,\n 1.])'
    )
    lattices, failures = read(write("u.txt", printed))
    assert ([scores(each) for each in lattices.values()], failures) == ([{"in new york": -1.75}] * 2, {})


def test_frames_of_unknown_length_give_no_times(write, cli):
    result = cli("lattice", "info", write("u.fsa.txt", RAGGED))
    assert (result.lines[0]["timing"], "--frame-shift" in result.err) == ("absent", True)


def test_a_k2_file_cut_anywhere_is_refused(write):
    for length in range(2, len(RAGGED) - 1):
        assert cause(write("u.fsa.txt", RAGGED[:length]), input_format="k2")


def test_ids_without_a_table_serve_info_but_not_extract(write, cli):
    source = write("other/u.fsa.txt", RAGGED)
    assert cli("lattice", "info", source).lines[0]["text"] == "1 2 3"
    assert "--words" in cli("extract", source).err


class Tensor:
    def __init__(self, values, dtype=np.int32):
        self.numpy = lambda: np.array(values, dtype)
        self.detach = self.cpu = lambda: self


def live_fsa():
    bits = np.array([-3, -1, 0], np.float32).view(np.int32)
    arcs = Tensor([[0, 1, 4, bits[0]], [0, 1, 5, bits[1]], [1, 2, -1, bits[2]]])
    shape = SimpleNamespace(row_splits=lambda axis: Tensor([0, 1, 3, 3]))
    ragged = SimpleNamespace(num_axes=2, shape=shape, values=Tensor([1, 2, 3]))
    saved = {"arcs": arcs, "aux_labels": ragged, "lm_scores": Tensor([0, -1, 0], np.float32)}
    return SimpleNamespace(as_dict=lambda: saved)


def test_objects_in_memory(words):
    fsa = live_fsa()
    assert next(lattice_ie.lattice_info(fsa, words=words)).text == "new york"
    assert next(lattice_ie.lattice_info(fsa, words=words, acoustic_scale=0.1)).text == "in"
    named = [fsa.as_dict() | {"ids": [name], "frame_shift": 0.04} for name in "ab"]
    assert [(each.utterance, each.end) for each in lattice_ie.extract(named, words=words)] == [
        ("a", 0.04),
        ("b", 0.04),
    ]
    with pytest.raises(lattice_ie.InputError, match="one for each lattice"):
        list(lattice_ie.lattice_info(fsa.as_dict() | {"ids": ["a", "b"]}))


def test_a_pickle_is_never_run(write, tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("a/data.pkl", pickle.dumps({"arcs": Touch()}, protocol=2))
    assert "not a tensor" in cause(write("a.pt", content.getvalue()))
    assert cause(write("b.pt", pickle.dumps({"arcs": Touch()})))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("5 7 1 0.5\n7 2 3\n2 1\n", {"in york": -1.5}),
        ("0 1 1 1\n1 2 2 2\n2\n", {"in new": 0}),
        ("0 1 9 1 2\n1 2 9 0\n2\n", {"in": -2}),
        ("0 1 to 2\n1 2 2024 0\n2\n", {"to 2024": -2}),
        ("0 1 a b\n1 2 c <eps>\n2\n", {"b": 0}),
    ],
)
def test_openfst_text_tells_acceptors_from_transducers(write, text, wanted):
    assert scores(only(write("u.txt", text))) == wanted
    check_saved_forms(write, "u.txt", text)


def test_what_is_ambiguous_or_cyclic_is_named(write):
    assert "fstcompile" in cause(write("u.txt", "0 1 1 2\n1 2 2 3\n2\n"))
    assert "cycle" in cause(write("u.txt", "0 1 1 1 0.5\n1 0 2 2 0.5\n1\n"))


def test_both_kinds_of_far(write, kaldi, tmp_path):
    fsts = [
        write(name, run(kaldi, "fstcompile", given=b"0 1 %d %d 1\n1\n" % (n, n)))
        for n, name in enumerate("ab", 1)
    ]
    for kind in ("sttable", "stlist"):
        run(kaldi, "farcreate", f"--far_type={kind}", *fsts, tmp_path / "all.far")
        lattices, failures = read(tmp_path / "all.far")
        assert ({key: paths(each)[0].text for key, each in lattices.items()}, failures) == (
            {"a": "in", "b": "new"},
            {},
        )
    assert "cut short" in read(write("cut.far", (tmp_path / "all.far").read_bytes()[:-4]))[1][None]


def test_a_graph_among_lattices_is_passed_over(write, cli, tmp_path):
    write("G.fst.txt", "0 0 1 1 0.5\n0\n")
    write("u.fsa.txt", RAGGED)
    result = cli("lattice", "info", tmp_path)
    assert (result.status, len(result.lines), "G.fst.txt" in result.err) == (0, 1, True)


def three_lattices():
    generator = random.Random(0)
    return {f"u{number}": random_lattice(generator) for number in range(3)}


FORMS = "kaldi kaldi-text slf k2 k2-torch openfst openfst-text openfst-archive openfst-archive-text"


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize("form", FORMS.split())
def test_damage(write, tmp_path, form, is_named):
    made = three_lattices()
    table = write("words.txt", words_txt(word_ids(made)))
    source = write(
        "in.slf", "".join(slf(made[key], key) for key in list(made)[: 1 if form == "openfst-text" else 3])
    )
    lattice_ie.convert(source, tmp_path / "sound", to=form, words=table)
    options = {"input_format": form} if is_named else {}
    check_survives_damage(write, "damaged", (tmp_path / "sound").read_bytes(), 200, **options)


def test_damage_to_real_layouts(write, reference_data):
    folder = reference_data / "formats"
    options = {"words": folder / "k2/wav2vec2/words.txt"}
    check_survives_damage(write, "u.fsa.txt", RAGGED, frame_shift=0.04)
    for name in ("const.fst", "const-aligned.fst", "vector-log64.fst"):
        check_survives_damage(
            write, "u.fst", (folder / "openfst/converted" / name).read_bytes(), 60, **options
        )
    # A zip's checksums would catch all damage, so the pickle is damaged before it is packed.
    saved = zipfile.ZipFile(folder / "k2/wav2vec2/LJ001-0002.fsa.pt")

    def repacked(name, pickled):
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for member in saved.namelist():
                archive.writestr(member, pickled if member.endswith(".pkl") else saved.read(member))
        return write(name, content.getvalue())

    check_survives_damage(
        repacked, "u.pt", saved.read(saved.namelist()[0]), input_format="k2-torch", **options
    )


@pytest.mark.parametrize("count", [2**31 - 1, 10**6, 1, -5])
def test_a_wrong_count_loses_only_its_own_lattice(write, count):
    made = three_lattices()
    ids = word_ids(made)
    write("words.txt", words_txt(ids))
    entries = [bytearray(kaldi_binary({key: made[key]}, ids)) for key in made]
    for at in (61, 85, 89):  # The counts of states, of final frames, and of the first state's arcs.
        middle = entries[1].copy()
        middle[at : at + 4] = struct.pack("<i", count + 100 * (count == 1))
        lattices, failures = read(write("a.ark", b"".join([entries[0], middle, entries[2]])))
        assert (list(lattices), list(failures)) == (["u0", "u2"], ["u1"])


def test_a_text_archive_that_is_cut_between_rows_is_named(write):
    text = kaldi_text(three_lattices())
    lattices, failures = read(write("a.txt", text + "cut \n0\t1\ta\t1,1,\n0\t2\tb\t1,1,\n1\t0,0,\n"))
    assert (len(lattices), "cut short" in failures["cut"]) == (3, True)


@pytest.mark.parametrize("count", [1, 2])
def test_a_long_k2_file_is_told_by_its_last_arcs(write, tmp_path, count):
    rows = "".join(f"{n} {n + 1} 1 -0.5\n{n} {n + 1} 2 -1\n" for n in range(90_000))
    write("long/words.txt", WORDS)
    for text, sign in ((f"{rows}90000 90001 -1 0\n90001\n", -1), (f"{rows}90000\n", 1)):
        table = f"a\n{text}\nb\n{text}" if count > 1 and sign < 0 else text
        found = list(lattice_ie.lattice_info(write("long/u.txt", table).parent))
        assert found[-1].log_prob == pytest.approx(90_000 * np.logaddexp(sign * 0.5, sign))
