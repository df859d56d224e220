"""recipes/k2, with real k2 and Lhotse."""

import json
import shutil
import sys

import kaldiio
import numpy as np
import pytest

import lattice_ie
from tests.helpers.recipes import results, run_recipe, score

pytest.importorskip("pynini")

PIECES = ["▁ro", "me", "▁in", "▁me", "ro", "<blk>"]


def recipe(*arguments, status=0):
    return run_recipe("k2", *arguments, status=status)


def table(symbols):
    return "".join(f"{symbol} {number}\n" for number, symbol in enumerate(symbols))


def cut(name, start, duration, text, **more):
    said = {"id": f"{name}-0", "recording_id": "show", "start": 0, "duration": duration, "text": text}
    fields = {"id": name, "start": start, "duration": duration, "channel": 0, "type": "MonoCut"}
    return json.dumps(fields | {"supervisions": [said | {"speaker": "Ann Lee"}]} | more) + "\n"


@pytest.fixture
def pieces(tmp_path, write):
    """The options for a model of word pieces, with its blank last, that hears `in rome` and `in mero`."""
    write("ctc/tokens.txt", table(PIECES))
    write("ctc/frame_shift", "0.04\n")
    rows = np.log(np.eye(6, dtype=np.float32) * 0.9994 + 0.0001)
    heard = {"u": rows[[5, 2, 2, 5, 0, 5, 1, 1, 5]], "v": rows[[2, 5, 3, 4, 5]]}
    kaldiio.save_ark(str(tmp_path / "ctc" / "emissions.ark"), heard)
    write("lang/tokens.txt", table(["<blk>", *PIECES[:-1], "#0", "#1"]))
    write("lang/words.txt", table(["<eps>", "in", "me", "rome", "roro", "meme", "#0", "<s>", "</s>"]))
    write("lang/lexicon.txt", "rome ▁ro me\nin ▁in\nme ▁me\nroro ▁ro ro\nmeme ▁me me\n")
    write("cuts.jsonl", cut("u", 10, 0.36, "IN ROME") + cut("v", 20, 0.2, "IN MERO"))
    lattice_ie.train_lm(write("text.txt", "me in rome\nrome roro meme\n"), tmp_path / "lm.arpa")
    return ["--emissions", tmp_path / "ctc" / "emissions.ark", "--old-lm", tmp_path / "lm.arpa"]


def test_saved_lattices_go_to_an_index_without_k2(reference_data, tmp_path, write):
    saved, exp = tmp_path / "saved", tmp_path / "work" / "exp"
    others = shutil.ignore_patterns("*.pt", "words.txt", "tokens.txt")
    shutil.copytree(lang := reference_data / "formats" / "k2" / "wav2vec2", saved, ignore=others)
    clips = reference_data / "speech" / "ljspeech"
    recipe("--decode-dir", saved, "--lang", lang, "--k2-python", "none", clips, tmp_path / "work")

    assert (score(exp, "first_pass")["utterances"], score(exp, "first_pass")["errors"]) == (32, 45)
    assert {result["timing"] for result in results(exp)} == {"exact"}
    found = {entity["text"]: (entity["start"], entity["end"]) for entity in results(exp)[29]["entities"]}
    assert found["GERMANY"] == pytest.approx((5.62, 5.98))
    assert lattice_ie.Index(exp / "index").search("germany")[0].recording == "LJ001-0030"


def test_a_lattice_that_is_saved_twice_is_named_and_the_rest_are_scored(reference_data, tmp_path):
    saved, clips = reference_data / "formats" / "k2" / "wav2vec2", reference_data / "speech" / "ljspeech"
    recipe("--decode-dir", saved, "--stop-stage", 0, clips, tmp_path)
    done = recipe("--decode-dir", saved, "--stage", 9, clips, tmp_path, status=1)
    assert "LJ001-0002 comes a second time" in done.stderr
    assert score(tmp_path / "exp", "first_pass")["utterances"] == 32


def test_ctc_output_goes_through_an_hlg_to_an_index(k2_run):
    exp = k2_run / "exp"
    assert "decoded LJ001-0029 to LJ001-0032" in (exp / "log" / "decode.2.log").read_text()
    first, rescored = score(exp, "first_pass"), score(exp, "rescored")
    assert first["utterances"] == rescored["utterances"] == 12
    assert rescored["oracle_wer"] < rescored["wer"] < 15
    (setup,) = lattice_ie.summarize(exp / "lattices").setups
    assert (setup.timing, setup.frame_shift, setup.acoustic_scale) == ("exact", 0.02, 1)
    assert "subiaco" in list(lattice_ie.lattice_info(exp / "lattices"))[10].text.split()
    assert {"italy", "germany", "france"} <= {entity["text"] for entity in results(exp)[9]["entities"]}
    assert lattice_ie.Index(exp / "index").search("subiaco")[0].recording == "LJ001-0031"


def test_lhotse_finds_the_cuts_sound(k2_run, k2_python):
    script = "import lhotse as l, sys; c = l.load_manifest(sys.argv[1]); l.validate(c); print(len(c))"
    assert k2_python(script, k2_run / "data" / "manifests" / "cuts.jsonl.gz") == 12


def test_a_lang_of_word_pieces_takes_a_name_above_its_backoff_symbol(k2_python, pieces, tmp_path, write):
    work, grammar = tmp_path / "work", write("places.tsv", "gsp\trome\ngsp\tmero\n")
    options = ["--lang", tmp_path / "lang", "--metadata", write("names.txt", "Mero\n")]
    recipe(*pieces, *options, "--stop-stage", 5, tmp_path / "cuts.jsonl", work)

    words = (work / "data" / "lang_ctc" / "words.txt").read_text()
    assert words == (tmp_path / "lang" / "words.txt").read_text() + "mero 9\n"
    lattices, manifests = work / "exp" / "lattices", work / "data" / "manifests"
    found = list(lattice_ie.extract(lattices, data=manifests, grammar=grammar))
    assert [(each.recording, each.speaker) for each in found] == [("show", "Ann_Lee")] * 2
    spans = [(entity.text, entity.start, entity.end) for each in found for entity in each.entities]
    assert spans == [("rome", 10.16, 10.32), ("mero", 20.08, 20.16)]
    assert lattice_ie.score_wer(lattices, data=manifests).errors == 0
    # The LM's scores are kept apart: without them, a path costs only what its frames do.
    assert all(each.log_prob < -3 for each in lattice_ie.lattice_info(lattices))
    assert all(each.log_prob > -0.1 for each in lattice_ie.lattice_info(lattices, lm_scale=0.0))


def test_cuts_give_their_audio_files(write, tmp_path):
    recording = {
        "id": "show",
        "sources": [{"type": "file", "channels": [0], "source": "/audio/the show.flac"}],
    }
    cuts = write("cuts.jsonl", cut("u", 1.5, 2, "A  B", recording=recording))
    recipe("--decode-dir", tmp_path, "--stop-stage", 0, cuts, tmp_path / "work")
    assert {path.name: path.read_text() for path in (tmp_path / "work" / "data" / "test").iterdir()} == {
        "segments": "u show 1.5 3.5 A\n",
        "utt2spk": "u Ann_Lee\n",
        "text": "u A B\n",
        "wav.scp": "show /audio/the show.flac\n",
    }


@pytest.mark.parametrize(
    ("options", "work", "message"),
    [
        (["--k2-python", sys.executable], "work", "Name one with --k2-python"),
        (["--lang", "ctc"], "work", "needs a tokens.txt and a words.txt"),
        (["--metadata", "absent.txt"], "work", "absent.txt is not there"),
        (["--stage", 5], "work", "Run stage 3 first"),
        ([], "lang", "holds other files"),
        ([], "a;b", "a shell's signs"),
    ],
)
def test_a_wrong_call_is_refused_by_name(k2_python, pieces, tmp_path, monkeypatch, options, work, message):
    monkeypatch.chdir(tmp_path)
    assert message in recipe(*pieces, "--stage", 1, *options, "cuts.jsonl", work, status=2).stderr


def test_ctc_output_that_fits_neither_the_lang_nor_the_cuts_is_refused(k2_python, pieces, tmp_path, write):
    operands = [tmp_path / "cuts.jsonl", tmp_path / "work"]
    assert "Give its own lexicon.txt with --lang" in recipe(*pieces, *operands, status=1).stderr
    write("work/data/lang_ctc/tokens.txt", table(["<blk>", *PIECES[:-1]]))
    done = recipe(*pieces, "--stage", 4, "--frame-shift", 0.5, *operands, status=1)
    assert "9 frames of 0.5 s are not 0.36 s" in done.stderr
    write("ctc/tokens.txt", table(PIECES[1:]))
    assert "lacks the lang folder's token '▁ro'" in recipe(*pieces, "--stage", 4, *operands, status=1).stderr
