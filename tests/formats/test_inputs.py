import pytest

import lattice_ie
from tests.helpers.lattices import (
    kaldi_text,
    sentence,
    slf,
)

PARIS = sentence("in paris")


def test_a_folder_is_read_by_content_in_natural_order(write, cli, tmp_path):
    write("u10.slf", slf(PARIS))
    write("u2.lat", kaldi_text({"u2": PARIS}))
    write("v/deep", slf(PARIS))
    for name, content in {
        "text": "u2 in paris\n",
        "words.txt": "<eps> 0\nin 1\n",
        "segments": "u r 0 1\nv r 1 2\n",
    }.items():
        write(name, content)
    run = cli("lattice", "info", tmp_path)
    assert (run.status, [line["utterance"] for line in run.lines]) == (0, ["u2", "u10", "deep"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("hello world\n", "is not a Kaldi lattice"),
        ("--- begin wordgraph data ---\n", "Julius"),
        ("", "is empty"),
    ],
)
def test_what_is_no_lattice_is_named(write, cli, content, cause):
    run = cli("lattice", "info", write("a.lat", content))
    assert (run.status, cause in run.err) == (2, True)


def test_nothing_to_read_is_a_wrong_call(cli, tmp_path):
    assert cli("lattice", "info", tmp_path)[::2] == (
        2,
        f"lattice-ie: No lattices were found in {tmp_path}.\n",
    )
    assert cli("lattice", "info", tmp_path / "nothing").status == 2


def test_documents_are_lattices_of_one_path(write, cli):
    path = write("a.jsonl", '{"id": 1, "text": "In Paris, today."}\n{"id": "b"}\n\n{"id": "c", "text": ""}')
    run = cli("extract", path, "--grammar", write("g.tsv", "gsp\tparis\n"))
    assert [(line["utterance"], line["text"]) for line in run.lines] == [("1", "In Paris today"), ("c", "")]
    assert run.lines[0]["entities"][0].items() >= {"text": "Paris", "start": None, "posterior": 1}.items()
    assert (run.status, "line 2" in run.err) == (1, True)


@pytest.mark.parametrize(("end", "expected"), [("-1", 1200.2), ("1200.25", 1200.25)])
def test_times_count_from_the_start_of_the_recording(write, extract, end, expected):
    write("data/utt2spk", "u anna\n")
    result = extract(PARIS, "gsp\tparis", data=write("data/segments", f"u show 1200 {end}\r\n").parent)
    assert (result.recording, result.speaker, result.start, result.end) == ("show", "anna", 1200, expected)
    assert (result.entities[0].start, result.entities[0].end) == (1200.1, 1200.2)


@pytest.mark.parametrize(
    ("segments", "cause"),
    [
        ("other show 0 1\n", "utterance u is not in"),
        ("u show 0,5 1\n", "line 1"),
        ("u a 0 1\nu b 0 1\n", "line 2"),
    ],
)
def test_segments_that_do_not_fit_are_refused(write, extract, segments, cause):
    with pytest.raises(lattice_ie.LatticeIEError, match=cause):
        extract(PARIS, "gsp\tparis", data=write("data/segments", segments).parent)


def test_commands_in_files_and_arguments_are_never_run(write, extract, cli, tmp_path):
    command = f"touch {tmp_path / 'ran'} |"
    assert extract(PARIS, "gsp\tparis", data=write("data/wav.scp", f"u {command}\n").parent).recording == "u"
    assert cli("lattice", "info", write("a.scp", f"u {command}\n")).status == 2
    assert cli("lattice", "info", f"ark:{command}").status == 2
    assert not (tmp_path / "ran").exists()


def test_an_empty_archive_in_a_folder_is_a_failed_job(write, cli, tmp_path):
    write("1.ark", kaldi_text({"u": PARIS}))
    write("2.ark", "")
    write("feats.ark", b"u \0BFM ")
    run = cli("lattice", "info", tmp_path)
    assert (run.status, len(run.lines), "2.ark: is empty" in run.err, "feats" in run.err) == (
        1,
        1,
        True,
        False,
    )


def test_an_htk_lattice_finds_its_segment_and_gets_the_offset_once(write, extract):
    lattice = sentence("in paris")
    lattice.frames = {0: 10_000, 1: 10_020, 2: 10_120}
    write("data/utt2spk", "u anna\n")
    data = write("data/segments", "u show 100 102\n").parent
    result = extract(write("a.slf", slf(lattice, "/feats/u.mfc")), "gsp\tparis", data=data)
    assert (result.speaker, result.entities[0].start, result.entities[0].end) == ("anna", 100.2, 101.2)


def test_a_lattice_longer_than_its_segment_is_questioned(write, cli):
    data = write("data/segments", "u show 10 11\n").parent
    run = cli(
        "lattice", "info", write("a.txt", kaldi_text({"u": PARIS})), "--data", data, "--frame-shift", 0.3
    )
    assert "longer than their segments" in run.err


@pytest.mark.parametrize("extra", ['"recording_id": "r"', '"segments": []', '"speakers": [{"start": 1}]'])
def test_documents_may_have_other_fields(write, extra):
    (info,) = lattice_ie.lattice_info(write("a.jsonl", f'{{{extra}, "id": "a", "text": "new york"}}\n'))
    assert (info.utterance, info.text) == ("a", "new york")


def test_a_folder_of_long_whisper_files_or_whole_second_ctms(write):
    text = "so it goes " * 10_000
    path = write(
        "w/a.json", f'{{"text": "{text}", "segments": [{{"id": 0, "start": 0, "end": 9, "text": "{text}"}}]}}'
    )
    assert [info.text for info in lattice_ie.lattice_info(path.parent)] == [text.strip()]
    assert [info.text for info in lattice_ie.lattice_info(write("c/a", "1001 1 0 1 new 1\n").parent)] == [
        "new"
    ]
