"""What is written reads back the same, and goes where it should."""

import gzip
import random
import re
from pathlib import Path

import numpy as np
import pytest

import lattice_ie
from lattice_ie.formats.writing.cells import decimals, join
from tests.helpers.lattices import (
    Lattice,
    kaldi_binary,
    kaldi_text,
    random_lattice,
    sentence,
    slf,
    word_ids,
    words_txt,
)
from tests.helpers.reading import only, paths, read

SAMPLE = Path(__file__).parents[2] / "sample"
TIMED = ["kaldi", "kaldi-text", "slf"]
UNTIMED = ["openfst", "openfst-text", "openfst-archive", "openfst-archive-text", "k2", "k2-torch"]
PARIS = sentence("in paris")


@pytest.mark.parametrize("form", TIMED + UNTIMED)
@pytest.mark.parametrize("count", [1, 40])
def test_every_path_comes_back(write, tmp_path, form, count):
    generator = random.Random(count)
    made = {f"u{n}": random_lattice(generator, ["a", "b\\c", "'em", "7", "é", "[x]"]) for n in range(count)}
    made |= {"lone": Lattice([], {0: 1.5})} if count > 1 else {}
    source = write("in.txt", kaldi_text(made))
    assert lattice_ie.convert(source, tmp_path / "u0", to=form) == len(made)
    (before, _), (after, failures) = read(source), read(tmp_path / "u0")
    assert (list(after), failures) == (list(before), {})
    for key, lattice in before.items():
        wanted, found = paths(lattice), paths(after[key])
        assert sorted(path.text for path in found) == sorted(path.text for path in wanted)
        assert [path.score for path in found] == pytest.approx([path.score for path in wanted], abs=1e-5)
        assert (
            (found[0].spans == wanted[0].spans) if form in TIMED else after[key].headers[0].timing == "absent"
        )


SOURCES = [
    "kaldi/wav2vec2/lat.1.gz",
    "kaldi/indonesian/mono.lat.1.gz",
    "k2/wav2vec2/batch.fsavec.pt",
    "slf/htk-ami",
    "slf/pocketsphinx/050c0103.slf",
    "sphinx/sphinx3/pittsburgh.lat.gz",
]


@pytest.mark.parametrize("form", [None, *TIMED])
@pytest.mark.parametrize("name", SOURCES)
def test_real_lattices_keep_their_entities_times_and_posteriors(reference_data, write, tmp_path, name, form):
    source = reference_data / "formats" / name
    common = {word for info in lattice_ie.lattice_info(source) for word in info.text.split()[:3]}
    options = {"grammar": write("g.tsv", "".join(f"x\t{word}\n" for word in common)), "threshold": 0.2}
    lattice_ie.convert(source, tmp_path / "out", to=form)
    for old, new in zip(
        *(lattice_ie.extract(each, **options) for each in (source, tmp_path / "out")), strict=True
    ):
        assert (new.text, new.timing, new.end) == (old.text, old.timing, old.end)
        assert [(e.text, e.start, e.end) for e in new.entities] == [
            (e.text, e.start, e.end) for e in old.entities
        ]
        assert [e.posterior for e in new.entities] == pytest.approx(
            [e.posterior for e in old.entities], abs=2e-3
        )


@pytest.mark.parametrize("form", ["ctm", "lhotse"])
def test_transcripts_keep_their_words_times_and_confidences(cli, write, tmp_path, form):
    rows = "call B 0.5 0.25 in 0.4\ncall B 1 0.5 a\\;b 0.9\n"
    lattice_ie.convert(write("in.ctm", rows), tmp_path / "out", to=form)
    assert cli("lattice", "convert", tmp_path / "out", "--to", "ctm").out == rows


def test_ctm_counts_from_the_recording_and_is_sorted(cli, write):
    data = write("data/segments", "late show 100 101\nearly show 10 11\n").parent
    run = cli("lattice", "ctm", write("in.slf", slf(PARIS, "late") + slf(PARIS, "early")), "--data", data)
    assert [line.split()[:3] for line in run.out.splitlines()] == [
        ["show", "1", t] for t in ("10", "10.1", "100", "100.1")
    ]


def test_times_are_never_invented(cli, write):
    run = cli(
        "lattice", "ctm", write("in.slf", slf(sentence("a b", frames_a_slot=0), "bare") + slf(PARIS, "u"))
    )
    assert (run.status, len(run.out.splitlines()), "utterance bare has no word times" in run.err) == (
        1,
        2,
        True,
    )


def test_a_lattice_that_starts_late_keeps_its_times_in_kaldi(write, tmp_path):
    late = sentence("in paris")
    late.frames = {0: 500, 1: 520, 2: 560}
    lattice_ie.convert(write("u.slf", slf(late)), tmp_path / "out", to="kaldi")
    assert paths(only(tmp_path / "out"))[0].spans == [(5, 5.2), (5.2, 5.6)]


def test_ids_need_no_table_until_words_are_wanted(cli, write, tmp_path):
    source = write("in.ark", kaldi_binary({"u": PARIS}, {"in": 70_000, "paris": 3}))
    assert re.findall(r"\d\t\d\t(\d+)", cli("lattice", "prune", source, "--to", "kaldi-text").out) == [
        "70000",
        "3",
    ]
    run = cli("lattice", "convert", source, "--to", "slf")
    assert (run.status, "--words" in run.err) == (2, True)


def test_a_given_table_keeps_its_ids_and_a_word_that_it_lacks_is_named(cli, write):
    words = write("lang/words.txt", "<eps> 0\nIN 5\nread 6\nread(2) 7\nPARIS 9\n")
    source = write("in.slf", slf(sentence("in rome"), "bad") + slf(PARIS, "good"))
    run = cli("lattice", "convert", source, "--to", "kaldi-text", "--words", words)
    assert (run.status, re.findall(r"\d\t\d\t([1-9])", run.out)) == (1, ["5", "9"])
    assert "utterance bad has the word 'rome'" in run.err
    assert "\t7\t" in cli("lattice", "convert", write("in.txt", "u\n0 1 7 1,1,\n1\n\n"), "--words", words).out


def test_new_ids_need_a_place_for_their_table(cli, write):
    source = write("u.slf", slf(PARIS))
    assert "--words" in cli("lattice", "convert", source, "--to", "kaldi").err
    assert "\tparis\t" in cli("lattice", "convert", source, "--to", "kaldi-text").out


def test_a_companion_is_ignored_once_its_file_has_been_replaced(write, tmp_path):
    lattice_ie.convert(write("in.txt", kaldi_text({"u": PARIS})), tmp_path / "out", frame_shift=0.03)
    assert next(lattice_ie.lattice_info(tmp_path / "out")).frame_shift == 0.03
    assert next(lattice_ie.lattice_info(write("out", kaldi_text({"other": PARIS})))).frame_shift == 0.01


def test_a_companion_of_format_1_still_opens(write):
    size = len(content := kaldi_binary({"u": PARIS}, ids := word_ids({"u": PARIS})))
    write("lang/table", words_txt(ids))
    notes = '"words": "lang/table", "acoustic_scale": 1.0, "frame_shift": 0.04, "times_are_exact": true'
    write("a.ark.lattice-ie.json", f'{{"format": 1, "size": {size}, {notes}, "marks": [["gone", null]]}}')
    (info,) = lattice_ie.lattice_info(write("a.ark", content))
    assert (info.text, info.acoustic_scale, info.duration, info.timing) == ("in paris", 1, 0.8, "exact")


def test_lattices_with_other_frames_do_not_join_an_archive(cli, write, tmp_path):
    write("b/frame_shift", "0.03")
    sources = [write(f"{name}/lat.1", kaldi_text({name: PARIS})) for name in "ab"]
    run = cli("lattice", "convert", *sources)
    assert (run.status, "utterance b has frames of 0.03 s" in run.err, "b \n" in run.out) == (1, True, False)


def test_specifiers_gzip_and_folders(cli, write, tmp_path):
    source = write("in.slf", slf(PARIS, "../a\\ b") + slf(PARIS, "c"))
    cli("lattice", "convert", source, "-o", f"ark,t:{tmp_path}/out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()).startswith(b"../a_b \n0\t1\t")
    cli("lattice", "convert", source, "-o", f"{tmp_path}/each/")
    assert sorted(path.name for path in (tmp_path / "each").iterdir()) == ["%2E.%2Fa b.slf", "c.slf"]
    assert [line["utterance"] for line in cli("lattice", "info", tmp_path / "each").lines] == ["../a b", "c"]
    run = cli("lattice", "convert", source, source, "-o", tmp_path / "each")
    assert (run.status, run.err.count("would overwrite the first")) == (1, 2)


def test_no_input_is_overwritten(cli, write, tmp_path):
    archive = write("a.ark", content := kaldi_text({"u": PARIS}))
    for source in (archive, f"ark:{archive}", write("a.scp", f"u {archive}:2\n"), tmp_path):
        run = cli("lattice", "prune", source, "-o", archive)
        assert (run.status, "among the inputs" in run.err, archive.read_text()) == (2, True, content)
    assert cli("lattice", "prune", write("empty.lat", ""), "-o", archive).status == 2
    assert archive.read_text() == content


@pytest.mark.parametrize("command", ["convert", "prune", "nbest", "consensus", "ctm"])
def test_threads_change_nothing(cli, command):
    one, two = (cli("lattice", command, *[SAMPLE / "lattices"] * 4, "--jobs", jobs) for jobs in (1, 2))
    assert one == two and one.status == 0 and one.out


@pytest.mark.parametrize(
    "call",
    ["prune --beam -1", "prune --posterior 2", "prune --density nan", "nbest -n 0", "convert --to pdf"],
)
def test_wrong_options_are_named(cli, call):
    command, option, value = call.split()
    run = cli("lattice", command, SAMPLE / "lattices", f"{option}={value}")
    assert (run.status, run.out, option in run.err) == (2, "", True)


def test_drawings_go_to_a_file_or_a_folder(cli, tmp_path):
    assert "several lattices" in cli("lattice", "draw", SAMPLE / "lattices", "-o", tmp_path / "a.svg").err
    assert cli("lattice", "draw", SAMPLE / "lattices", "-o", tmp_path / "all").status == 0
    one = cli("lattice", "draw", SAMPLE / "lattices", "--utterance", "bulletin-2").out
    assert one == (tmp_path / "all/bulletin-2.svg").read_text() and "Sri Lanka" in one


def test_the_summary_says_where_settings_came_from(cli, write, tmp_path):
    write("frame_subsampling_factor", "3")
    source = write("decode/lat.1", kaldi_text({"a": PARIS, "none": Lattice([], {}), "b": PARIS})).parent
    run = cli("lattice", "info", "--summary", source)
    ((summary,), (setup,)) = run.lines, run.lines[0]["setups"]
    assert (
        summary.items()
        >= {"lattices": 2, "empty": ["none"], "failed": 0, "depth": 1, "duration": 1.2}.items()
    )
    assert (
        setup.items() >= {"acoustic_scale": 0.1, "scale_from": "Kaldi's custom", "frame_shift": 0.03}.items()
    )
    assert (run.status, setup["frame_shift_from"]) == (1, str(tmp_path / "frame_subsampling_factor"))
    assert "0.03, from" in cli("lattice", "info", "--summary", source, "--format", "table").out


def test_score_wer_prints_one_line(cli, write):
    call = ["score", "wer", write("u.slf", slf(PARIS)), "--reference", write("text", "u in rome\n")]
    assert cli(*call).lines[0].items() >= {"words": 2, "errors": 1, "wer": 50, "oracle_wer": 50}.items()
    assert (
        "%WER 50.00 [ 1 / 2, 0 ins, 0 del, 1 sub ]" in cli(*call, "--by-utterance", "--format", "table").out
    )


def test_numbers_are_printed_to_nine_digits():
    generator = np.random.default_rng(0)
    values = np.append(
        generator.normal(size=5000) * 10.0 ** generator.integers(-40, 40, 5000), [0, 1, 1e9, 0.9999999999]
    )
    printed = join(decimals(values), b" ").data.tobytes().split()
    assert list(map(float, printed)) == pytest.approx(values, rel=1e-8, abs=0)
    assert printed[-4:] == [b"0", b"1", b"1e9", b"1"]


@pytest.mark.parametrize("form", TIMED)
def test_an_inputs_own_offset_goes_into_the_times(cli, write, tmp_path, form):
    line = '{"id": "u", "recording_id": "u", "start": 30, "duration": 2, '
    line += '"alignment": {"word": [["a", 30.5, 1, 1]]}}'
    lattice_ie.convert(write("in.jsonl", line), tmp_path / "out", to=form)
    assert cli("lattice", "ctm", tmp_path / "out").out == "u 1 30.5 1 a 1\n"


def test_a_piped_ctc_decode_and_the_consensus_of_k2_keep_their_setup(reference_data, cli, write, tmp_path):
    folder = reference_data / "formats/kaldi/wav2vec2"
    moved = write("lat.gz", (folder / "lat.1.gz").read_bytes())
    info = next(lattice_ie.lattice_info(moved, words=folder / "words.txt"))
    assert (info.acoustic_scale, info.frame_shift, info.timing) == (1, 0.02, "exact")
    lattice_ie.consensus(reference_data / "formats/k2/wav2vec2/LJ001-0002.fsa.pt", tmp_path / "out")
    assert next(lattice_ie.lattice_info(tmp_path / "out")).timing == "exact"


def test_recovered_words_extend_the_table(reference_data, write, tmp_path):
    folder, names = reference_data / "formats/kaldi/wav2vec2", write("names.txt", "Schoeffer\nSweynheim\n")
    assert lattice_ie.convert(folder, tmp_path / "out", metadata=names) == 32
    old, new = (
        (each).read_text().splitlines() for each in (folder / "words.txt", tmp_path / "out.words.txt")
    )
    assert new[: len(old)] == old and len(new) > len(old)
    wanted = [info.text for info in lattice_ie.lattice_info(folder, metadata=names)]
    assert [info.text for info in lattice_ie.lattice_info(tmp_path / "out")] == wanted
    assert "schoeffer" in " ".join(wanted).lower()


def test_new_ids_do_not_depend_on_threads(write, tmp_path):
    options = {"to": "kaldi", "metadata": SAMPLE / "bulletin.txt"}
    for jobs in (1, 2):
        lattice_ie.convert([SAMPLE / "lattices"] * 4, tmp_path / f"{jobs}", jobs=jobs, **options)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
