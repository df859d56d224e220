import json
import math
import re
import signal
from contextlib import closing

import numpy as np
import pytest
import soundfile

import lattice_ie
from lattice_ie.audio import sphinx_engine
from lattice_ie.audio.sound import RATE, read_pieces
from lattice_ie.audio.sphinx import recognise
from lattice_ie.audio.sphinx_lm import bundled_model


@pytest.fixture
def speech(reference_data):
    """It says "in being comparatively modern", and the other "has never been surpassed"."""
    return [reference_data / "speech" / "ljspeech" / f"LJ001-{number:04}.flac" for number in (2, 8)]


@pytest.fixture
def click(tmp_path):
    soundfile.write(tmp_path / "click.wav", np.arange(80) % 2 / 2, RATE)
    return tmp_path / "click.wav"


def test_the_folder_is_input_and_data(cli, speech, tmp_path):
    out = tmp_path / "out"
    assert cli("decode", speech[0], "-o", out) == (0, "", "")
    run = cli("extract", out, "--data", out)
    (line,) = run.lines
    assert (run.status, run.err) == (0, "")
    assert "comparatively" in line["text"]
    assert (line["recording"], line["start"], line["end"]) == ("LJ001-0002", 0, pytest.approx(1.9, abs=0.01))


def test_links_carry_the_trigrams_scores(cli, speech, tmp_path):
    lattice_ie.decode(speech[1], tmp_path)
    best, (info,) = cli("lattice", "nbest", "-n", 1, tmp_path).out, lattice_ie.lattice_info(tmp_path)
    words = info.text.split()
    expected = bundled_model().score([words])[0] * math.log(10) - 1.5 * len(words)
    assert sum(map(float, re.findall(r"\tl=(\S+)", best))) == pytest.approx(expected, abs=1e-3)
    assert "lmscale=11\n" in best


def test_the_decoders_own_weights_give_its_own_transcript(monkeypatch, speech, tmp_path):
    monkeypatch.setattr(sphinx_engine, "_LM_WEIGHT", 9.5)
    monkeypatch.setattr(sphinx_engine, "_WORD_COST", -math.log(0.65) / 6.5)
    lattice_ie.decode(speech, tmp_path)
    own = [recognise(next(read_pieces(path)).samples.tobytes()).transcript for path in speech]
    assert [info.text for info in lattice_ie.lattice_info(tmp_path)] == own


def test_neither_order_nor_jobs_change_a_result(speech, tmp_path):
    assert lattice_ie.decode(speech, tmp_path / "one") == 2
    assert lattice_ie.decode(speech[::-1], tmp_path / "two", jobs=2) == 2
    one, two = (list(lattice_ie.lattice_info(tmp_path / name)) for name in ("one", "two"))
    assert one == two[::-1]


def test_a_new_word_is_recognised_in_its_own_recording_only(cli, reference_data, write, tmp_path):
    sound = (reference_data / "speech" / "ljspeech" / "LJ001-0003.flac").read_bytes()
    audio = [write(f"audio/{name}.flac", sound) for name in ("told", "untold")]
    write("data/segments", "a told 4.5 8\nb untold 4.5 8\n")
    rows = [{"recording": "told", "title": "On woodcutters"}, {"recording": "untold", "title": "On books"}]
    metadata, out = write("metadata.jsonl", "\n".join(map(json.dumps, rows))), tmp_path / "out"
    assert cli("decode", *audio, "--data", tmp_path / "data", "--metadata", metadata, "-o", out).status == 0
    told, untold = cli("lattice", "info", out).lines
    assert "woodcutters" in told["text"]
    assert "woodcutters" not in untold["text"]
    assert (out / "new_words.tsv").read_text().splitlines()[1].startswith("told\twoodcutters\t")
    assert (out / "segments").read_text() == "a told 4.500 8.000\nb untold 4.500 8.000\n"


def test_files_that_are_utterances_keep_their_place_and_speaker(cli, click, write, tmp_path):
    write("data/segments", "click show 60 61\n")
    write("data/utt2spk", "click ann\n")
    metadata, out = write("m.csv", "recording,title\nshow,Mr Aaberg speaks\n"), tmp_path / "out"
    assert cli("decode", click, "--data", tmp_path / "data", "--metadata", metadata, "-o", out) == (0, "", "")
    assert (out / "segments").read_text() == "click show 60.000 60.005\n"
    assert (out / "utt2spk").read_text() == "click ann\n"
    assert "show\taaberg\t" in (out / "new_words.tsv").read_text()
    assert "give --data" in cli("decode", click, "--metadata", metadata, "-o", out).err


def test_a_long_file_is_one_recording_and_silence_has_no_words(cli, speech, tmp_path):
    (piece,), out = read_pieces(speech[0]), tmp_path / "out"
    soundfile.write(tmp_path / "my show.wav", np.pad(piece.samples, (40 * RATE, 0)), RATE)
    assert cli("decode", tmp_path / "my show.wav", "--no-partition", "-o", out).status == 0
    first, *_, last = cli("extract", out, "--data", out).lines
    assert (first["utterance"], first["recording"], first["text"]) == ("my_show-0001", "my_show", "")
    assert "comparatively" in last["text"]
    assert last["end"] == pytest.approx(41.9, abs=0.01)


def test_bad_files_are_named_and_the_rest_go_on(cli, click, write, tmp_path):
    write("bad.mp3", "not sound")
    write("other/click.wav", click.read_bytes())
    write("notes.txt", "passed over")
    run = cli("decode", tmp_path, "-o", tmp_path / "out")
    assert run.status == 1
    assert "bad.mp3: is damaged" in run.err
    assert "would have the id click" in run.err
    assert "notes.txt" not in run.err
    assert [line["text"] for line in cli("lattice", "info", tmp_path / "out").lines] == [""]
    assert cli("decode", tmp_path / "bad.mp3", "-o", tmp_path / "out").status == 2
    assert (tmp_path / "out" / "segments").read_text().startswith("click ")


def test_no_data_folder_is_overwritten(cli, click, write):
    segments = write("data/segments", "click show 0 1\n")
    run = cli("decode", click, "-o", segments.parent)
    assert (run.status, segments.read_text()) == (2, "click show 0 1\n")
    assert "was not written by `decode`" in run.err
    assert "takes a folder" in cli("decode", click, "-o", click).err


@pytest.mark.parametrize(
    ("own", "theirs"), [(signal.default_int_handler, signal.SIG_DFL), (signal.SIG_IGN, signal.SIG_IGN)]
)
def test_ctrl_c_ends_the_decoding_processes_if_it_ends_ours(own, theirs):
    before = signal.signal(signal.SIGINT, own)
    try:
        with closing(sphinx_engine.SphinxEngine(2)) as engine:
            assert engine._pool.submit(signal.getsignal, signal.SIGINT).result() == theirs
    finally:
        signal.signal(signal.SIGINT, before)
