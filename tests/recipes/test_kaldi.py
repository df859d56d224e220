"""recipes/kaldi, with Kaldi's own programs."""

import json
import shutil
from functools import partial

import kaldiio
import numpy as np
import pytest
import soundfile

import lattice_ie
from tests.helpers import tone_models
from tests.helpers.recipes import RECIPES, run_recipe, score

RECIPE = RECIPES / "kaldi"
SENTENCES = ["a lion ran in rome", "milan near me", "a lion near lorien"]


recipe = partial(run_recipe, "kaldi")


def texts(exp):
    return [each.text for each in lattice_ie.lattice_info(exp / "decode")]


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in [folder, *folder.rglob("*")]}


def span_of(name, exp, grammar):
    grammar.write_text(f"gsp\t{name}\n")
    results = list(lattice_ie.extract(exp / "decode", data=exp / "data", grammar=grammar))
    assert {result.timing for result in results} == {"exact"}
    (entity,) = (entity for result in results for entity in result.entities)
    return entity.start, entity.end


@pytest.fixture(scope="module")
def gmm(kaldi, tmp_path_factory):
    return tone_models.train_gmm(tmp_path_factory.mktemp("gmm"))


@pytest.fixture
def tones(tmp_path):
    return tone_models.write_data(tmp_path / "tones", SENTENCES, "flac")


def test_ctc_output_goes_through_a_tlg_to_an_index(kaldi_run):
    exp = kaldi_run
    assert (exp / "decode" / "num_jobs").read_text() == "2\n"
    assert "latgen-faster-mapped" in (exp / "decode" / "log" / "decode.2.log").read_text()
    first, rescored = score(exp, "first_pass"), score(exp, "rescored")
    assert first["utterances"] == rescored["utterances"] == 12
    assert rescored["oracle_wer"] < rescored["wer"] < 10
    assert f"| Rescored | {rescored['wer']:.1f}% |" in (exp / "results.md").read_text()
    assert "sweynheim" in texts(exp)[10].split()
    assert "sweynheim" not in (exp / "lang_spelled" / "greedy_words.txt").read_text()
    results = [json.loads(line) for line in (exp / "entities.jsonl").read_text().splitlines()]
    assert {result["timing"] for result in results} == {"exact"}
    assert {"italy", "germany", "france"} <= {entity["text"] for entity in results[9]["entities"]}
    assert lattice_ie.Index(exp / "index").search("sweynheim")[0].recording == "LJ001-0031"


def test_word_pieces_with_the_blank_last_take_their_own_lexicon(kaldi, tmp_path, write):
    tokens = ["▁ro", "me", "▁in", "▁me", "<blk>"]
    write("ctc/tokens.txt", "".join(f"{token} {number}\n" for number, token in enumerate(tokens)))
    write("ctc/frame_shift", "0.04\n")
    frames = np.log(np.eye(5, dtype=np.float32)[[4, 2, 2, 4, 0, 4, 1, 1, 4]] * 0.995 + 0.001)
    kaldiio.save_ark(str(tmp_path / "ctc" / "emissions.ark"), {"u": frames})
    write("lang/lexicon.txt", "rome ▁ro me\nin ▁in\nme ▁me\n")
    write("data/utt2spk", "u u\n")
    lattice_ie.train_lm(write("text.txt", "me in rome\nrome\n"), tmp_path / "lm.arpa")
    given = ["--emissions", tmp_path / "ctc", "--old-lm", tmp_path / "lm.arpa", "--stop-stage", 4]
    exp = tmp_path / "exp"

    assert "--lang" in recipe(*given, tmp_path / "data", exp, status=1).stderr
    recipe(*given, "--stage", 2, "--lang", tmp_path / "lang", tmp_path / "data", exp)
    assert texts(exp) == ["in rome"]
    assert span_of("rome", exp, tmp_path / "g.tsv") == pytest.approx((0.16, 0.32))


def test_a_gmm_hears_a_name_once_it_is_in_the_metadata(gmm, tones, tmp_path, write):
    exp, before = tmp_path / "exp", snapshot(gmm)
    recipe("--model-dir", gmm, "--nj", 8, "--stop-stage", 4, tones, exp)
    assert texts(exp)[:2] == SENTENCES[:2] and "lorien" not in texts(exp)[2]
    assert (exp / "decode" / "num_jobs").read_text() == "3\n"

    names = ["--old-lm", gmm / "lm.arpa", "--metadata", write("names.txt", "Lorien\n")]
    recipe("--model-dir", gmm, *names, "--lm", gmm / "lm.arpa", "--stage", 2, tones, exp)
    assert texts(exp) == SENTENCES
    assert (score(exp, "rescored")["words"], score(exp, "rescored")["errors"]) == (12, 0)
    assert [path.name for path in (exp / "decode").glob("lat.*")] == ["lat.1.gz"]
    assert span_of("milan", exp, tmp_path / "g.tsv") == pytest.approx((0.3, 1.05), abs=0.04)
    assert snapshot(gmm) == before


def test_a_gmm_with_a_transform_decodes_segments_through_the_users_cmd(gmm, tmp_path, write):
    model = shutil.copytree(gmm, tmp_path / "lda")
    write("lda/splice_opts", "--left-context=1 --right-context=1\n")
    write("lda/final.mat", tone_models.matrix_text(np.eye(39)[13:26]))
    first, second = map(tone_models.sound_of, SENTENCES[:2])
    soundfile.write(tmp_path / "the news.wav", np.concatenate([first, second]), tone_models.RATE, "PCM_24")
    cut, end = len(first) / tone_models.RATE, (len(first) + len(second)) / tone_models.RATE
    write("data/wav.scp", f"\ufeffnews {tmp_path}/the news.wav\r\n")
    write("data/segments", f"b news {cut} {end}\r\n\r\na news 0 {cut}")
    write("data/utt2spk", "b two\r\na one\r\n")
    queue = write(
        "queue", f'#!/bin/sh\necho "$3" >>{tmp_path}/jobs\nshift 2\nexec {RECIPES}/common/run_jobs.sh "$@"\n'
    )
    queue.chmod(0o755)
    exp = tmp_path / "exp"

    recipe(
        "--model-dir", model, "--cmd", f"{queue} --mem 4G", "--nj=2", "--stop-stage=4", tmp_path / "data", exp
    )
    assert texts(exp) == SENTENCES[:2]
    assert span_of("milan", exp, tmp_path / "g.tsv") == pytest.approx((cut + 0.3, cut + 1.05), abs=0.04)
    assert (tmp_path / "jobs").read_text().split().count("JOB=1:2") == 2


def test_a_chain_model_with_ivectors_gives_true_times(gmm, tones, tmp_path):
    model, exp = tone_models.make_chain_model(gmm, tmp_path / "chain"), tmp_path / "exp"
    given = ["--model-dir", model, "--lang", gmm / "lang", "--stop-stage", 4, "--nj", 2]
    recipe(*given, tones, exp)
    assert texts(exp)[:2] == SENTENCES[:2]
    assert span_of("milan", exp, tmp_path / "g.tsv") == pytest.approx((0.3, 1.05), abs=0.05)
    (setup,) = lattice_ie.summarize(exp / "decode").setups
    assert (setup.acoustic_scale, setup.frame_shift) == pytest.approx((0.1, 0.03))

    (model / "ivector_extractor" / "final.ie").write_text("damaged")
    failed = recipe(*given, "--stage", 4, tones, exp, status=1)
    assert f"{exp}/decode/log/ivectors.1.log" in failed.stderr
    assert "Run stage 4 first" in recipe(*given, "--stage", 5, "--stop-stage", 8, tones, exp, status=2).stderr


def test_a_decode_folder_is_only_read(reference_data, tmp_path, write):
    decode = shutil.copytree(reference_data / "formats" / "kaldi" / "wav2vec2", tmp_path / "my decode")
    before, exp = snapshot(decode), tmp_path / "my results"
    labelled = {
        "id": "LJ001-0029",
        "tokens": ["in", "italy"],
        "entities": [{"start": 1, "end": 2, "type": "gsp"}],
    }
    given = ["--decode-dir", decode, "--entities", write("labelled.jsonl", json.dumps(labelled))]
    printed = recipe(*given, reference_data / "speech" / "ljspeech", exp).stdout

    assert score(exp, "first_pass")["utterances"] == 32 and 7 < score(exp, "first_pass")["wer"] < 8.5
    assert "recall 100.0%" in printed and "Rescored" not in printed
    assert {hit.recording for hit in lattice_ie.Index(exp / "index").search("italy")} == {
        "LJ001-0029",
        "LJ001-0030",
    }
    assert snapshot(decode) == before


def test_data_without_transcripts_is_not_scored(reference_data, tmp_path, write):
    write("data/utt2spk", "LJ001-0001 lj\n")
    write("data/cuts.jsonl.gz", b"")
    decode = reference_data / "formats" / "kaldi" / "wav2vec2"
    recipe("--decode-dir", decode, "--stop-stage", "0", tmp_path / "data", tmp_path / "exp")
    shutil.copy(tmp_path / "data" / "cuts.jsonl.gz", tmp_path / "exp" / "data")
    recipe("--decode-dir", decode, "--stage", "8", tmp_path / "data", tmp_path / "exp")
    assert not list((tmp_path / "exp" / "scores").iterdir())


def test_transcripts_are_read_in_the_recipes_language(tmp_path, write):
    write("clips/a.wav", b"")
    write("clips/transcripts.tsv", "file\ttext\na.wav\tUn café.\n")
    decode = write("decode/lat.1.gz", b"").parent
    recipe(
        "--decode-dir", decode, "--language", "fr", "--stop-stage", "0", tmp_path / "clips", tmp_path / "exp"
    )
    assert (tmp_path / "exp" / "data" / "text").read_text() == "a un café\n"


def test_a_gmm_decode_with_a_job_missing_is_scored_and_fails(reference_data, tmp_path, write):
    source = reference_data / "formats" / "kaldi" / "indonesian"
    for name, place in {
        "mono.lat.1.gz": "mono/decode/lat.1.gz",
        "mono.mdl": "mono/final.mdl",
        "words.txt": "mono/graph/words.txt",
        "word_boundary.int": "mono/graph/phones/word_boundary.int",
        "text": "data/text",
    }.items():
        write(place, (source / name).read_bytes())
    names = [line.split()[0] for line in (source / "text").read_text().splitlines()]
    write("data/utt2spk", "".join(f"{name} {name.split('_')[0]}\n" for name in names))
    write("mono/decode/num_jobs", "2\n")
    grammar, decode, exp = write("g.tsv", "prod\tkopi\n"), tmp_path / "mono" / "decode", tmp_path / "exp"

    done = recipe(
        "--decode-dir", decode, "--extract-opts", f"--grammar {grammar}", tmp_path / "data", exp, status=1
    )
    assert "lat.2.gz" in done.stderr
    assert (
        score(exp, "first_pass")["errors"]
        == lattice_ie.score_wer(decode / "lat.1.gz", source / "text").errors
    )
    results = [json.loads(line) for line in (exp / "entities.jsonl").read_text().splitlines()]
    assert {result["timing"] for result in results} == {"exact"}
    assert {entity["text"] for result in results for entity in result["entities"]} == {"KOPI"}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("data new", "give one of"),
        ("--decode-dir old/decode --ctc model data new", "give one of"),
        ("--decode-dir old/decode --stag 1 data new", "--stag is no option"),
        ("--decode-dir old/decode --nj 0 data new", "--nj takes a number"),
        ("--decode-dir old/decode --lm en data new", "--lm needs --old-lm"),
        ("--decode-dir old/decode --metadata absent data new", "absent: no such file"),
        ("--decode-dir old/decode old new", "has neither utt2spk"),
        ("--decode-dir old/decode data old/decode/new", "only read"),
        ("--decode-dir old/decode data old", "did not write"),
        ("--model-dir old data old", "did not write"),
        ("--model-dir old data a;b", "Kaldi cannot take"),
        ("--model-dir old data new", "final.mdl is missing"),
    ],
)
def test_a_wrong_call_names_its_cause_and_harms_nothing(kaldi, call, cause, tmp_path, write, monkeypatch):
    write("old/decode/lat.1.gz", "")
    write("data/utt2spk", "u u\n")
    monkeypatch.chdir(tmp_path)
    before = snapshot(tmp_path / "old")
    assert cause in recipe(*call.split(), status=2).stderr
    assert snapshot(tmp_path / "old") == before
