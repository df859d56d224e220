"""The tools against Kaldi's own programs, on real decodes."""

import pytest

import lattice_ie
from lattice_ie.formats.symbols import read_symbols
from lattice_ie.text.keys import is_filler
from tests.helpers.kaldi_programs import arcs_by_key, run, table, unpacked

DECODES = {
    "indonesian/mono.lat.1.gz": 0.1,
    "indonesian/tri2.lat.1.gz": 0.1,
    "punjabi-digits/lat.1.gz": 0.1,
    "english-phrase/lat.1.gz": 0.1,
    "wav2vec2/lat.1.gz": 1.0,
}


@pytest.fixture
def folder(reference_data):
    return reference_data / "formats" / "kaldi"


def ctm_rows(text, spell=str):
    rows = (line.split() for line in text.splitlines() if not line.startswith(";;"))
    timed = [(key, spell(word), float(at), float(at) + float(n), float(p)) for key, _, at, n, word, p in rows]
    return [row for row in timed if not is_filler(row[1])]


@pytest.mark.parametrize("beam", [0.5, 4, 8])
@pytest.mark.parametrize(("name", "scale"), DECODES.items())
def test_pruning_keeps_the_same_arcs(kaldi, folder, tmp_path, name, scale, beam):
    options = (f"--acoustic-scale={scale}", f"--beam={beam}")
    run(kaldi, "lattice-prune", *options, unpacked(folder / name), f"ark:{tmp_path}/theirs.ark")
    # Kaldi scales its costs there and back, which moves their last digit. Ours are the input's own.
    lattice_ie.prune(folder / name, tmp_path / "ours.ark", beam=beam)
    ours, theirs = (arcs_by_key(kaldi, f"ark:{tmp_path}/{each}.ark") for each in ("ours", "theirs"))
    assert ours.keys() == theirs.keys()
    for key in ours:
        assert labels_and_frames(ours[key]) == labels_and_frames(theirs[key]), key


def labels_and_frames(rows):
    return sorted((label, "".join(weight).rpartition(",")[2]) for label, *weight in rows)


@pytest.mark.parametrize(("name", "scale"), DECODES.items())
def test_n_best_lists_hold_the_same_strings(kaldi, folder, tmp_path, name, scale):
    theirs = run(
        kaldi, "lattice-to-nbest", f"--acoustic-scale={scale}", "--n=20", unpacked(folder / name), "ark:-"
    )
    lattice_ie.nbest(folder / name, tmp_path / "ours.ark", n=20)
    wanted, found = (
        lists_in(kaldi, archive, scale) for archive in (theirs, (tmp_path / "ours.ark").read_bytes())
    )
    assert found.keys() == wanted.keys()
    for key, paths in wanted.items():
        # Kaldi adds in single precision, so it may swap two paths that are all but equal.
        assert list(found[key].values()) == pytest.approx(list(paths.values()), abs=0.01)
        assert found[key].keys() == paths.keys()


def lists_in(kaldi, archive, scale):
    """For each utterance, the cost of each path by its frames and words, in order."""
    columns = []
    for place in range(4):
        outputs = ["ark,t:-" if each == place else "ark:/dev/null" for each in range(4)]
        columns.append(table(run(kaldi, "nbest-to-linear", "ark:-", *outputs, given=archive)))
    lists = {}
    for key in columns[0]:
        frames, words, (graph,), (acoustic,) = (column[key] for column in columns)
        lists.setdefault(key.rpartition("-")[0], {})[*frames, "", *words] = float(graph) + scale * float(
            acoustic
        )
    return lists


@pytest.mark.parametrize("name", ["mono.lat.1.gz", "tri2.lat.1.gz"])
def test_consensus_has_the_error_rate_of_kaldis(kaldi, folder, tmp_path, name):
    lattices, reference = folder / "indonesian" / name, folder / "indonesian" / "text"
    run(kaldi, "lattice-mbr-decode", "--acoustic-scale=0.1", unpacked(lattices), f"ark,t:{tmp_path}/theirs")
    lattice_ie.consensus(lattices, tmp_path / "ours.ark")
    options = {"input_format": "text", "words": lattices.with_name("words.txt")}
    theirs = lattice_ie.score_wer(tmp_path / "theirs", reference, **options)
    ours = lattice_ie.score_wer(tmp_path / "ours.ark", reference)
    assert ours.words == theirs.words > 2000
    assert ours.wer == pytest.approx(theirs.wer, abs=0.2)
    assert ours.oracle_wer <= lattice_ie.score_wer(lattices, reference).oracle_wer


@pytest.mark.parametrize("name", ["compact.ark", "plain.ark", "aligned.ark"])
def test_ctm_is_that_of_word_aligned_lattices(folder, cli, name):
    words = folder / "indonesian" / "words.txt"
    found = ctm_rows(cli("lattice", "ctm", folder / "converted" / name, "--words", words).out)
    spellings = read_symbols(words)
    wanted = ctm_rows((folder / "converted/aligned.ctm").read_text(), lambda word: spellings[int(word)])
    same = [(ours, theirs) for ours, theirs in zip(found, wanted, strict=True) if ours[:2] == theirs[:2]]
    # Where states merge changes the expected distances a little, and one choice is 0.49 against 0.49.
    assert len(same) >= (136 if name == "aligned.ark" else 135)
    for ours, theirs in same:
        assert ours[2:4] == pytest.approx(theirs[2:4], abs=0.0101)
        assert ours[4] == pytest.approx(theirs[4], abs=0.03)


def test_every_word_of_five_best_paths_has_kaldis_times(kaldi, folder, cli):
    folder /= "indonesian"
    spellings, lattices = read_symbols(folder / "words.txt"), folder / "mono.lat.1.gz"
    paths = run(kaldi, "lattice-to-nbest", "--acoustic-scale=0.1", "--n=5", unpacked(lattices), "ark:-")
    model = (folder / "word_boundary.int", folder / "mono.mdl")
    aligned = run(kaldi, "lattice-align-words", *model, "ark:-", "ark:-", given=paths)
    printed = run(kaldi, "nbest-to-ctm", "ark:-", "-", given=aligned).decode().replace("\n", " 1\n")
    wanted = ctm_rows(printed, lambda word: spellings[int(word)])
    found = ctm_rows(cli("lattice", "nbest", lattices, "-n", 5, "--to", "ctm").out)
    assert len(wanted) > 5000
    assert [row[:2] for row in found] == [row[:2] for row in wanted]
    assert [time for row in found for time in row[2:4]] == pytest.approx(
        [t for row in wanted for t in row[2:4]]
    )


@pytest.mark.parametrize("form", ["kaldi", "kaldi-text"])
@pytest.mark.parametrize("name", ["indonesian/mono.lat.1.gz", "converted/plain.ark"])
def test_kaldi_reads_back_the_very_lattices(kaldi, folder, tmp_path, name, form):
    lattice_ie.convert(folder / name, tmp_path / "copy", to=form)
    assert arcs_by_key(kaldi, f"ark:{tmp_path}/copy") == arcs_by_key(kaldi, unpacked(folder / name))


def test_depth_is_kaldis(kaldi, folder):
    lattices = folder / "indonesian" / "mono.lat.1.gz"
    depths = table(run(kaldi, "lattice-depth", unpacked(lattices), "ark,t:-"))
    seconds = {info.utterance: info.duration for info in lattice_ie.lattice_info(lattices)}
    wanted = sum(float(depth) * seconds[key] for key, (depth,) in depths.items()) / sum(seconds.values())
    assert lattice_ie.summarize(lattices).depth == pytest.approx(wanted, abs=1e-3)
