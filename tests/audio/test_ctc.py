"""The CTC search, on made-up scores whose every alignment can be listed, and on a real model's."""

import itertools
import math
import pickle
from collections import defaultdict

import kaldiio
import numpy as np
import pytest

import lattice_ie
from lattice_ie.audio.ctc.tokens import Tokens
from lattice_ie.formats.matrices import read_matrices
from lattice_ie.lm.model import load_model

LETTERS = ["<blk>", "|", *"abcdefghijklmnopqrstuvwxyz'"]
TEXT = ["the cat sat", "the cat ran", "a cat sat on the mat", "the rat sat", "look at the book", "a a"]


@pytest.fixture
def lm(write, tmp_path):
    lattice_ie.train_lm(write("text.txt", "\n".join(TEXT * 3)), tmp_path / "lm.arpa", order=2)
    return tmp_path / "lm.arpa"


def spikes(frames, tokens=LETTERS):
    """A frame is a token, `_` for the blank, or rivals such as `c/r`."""
    scores = np.full((len(frames), len(tokens)), -30, np.float32)
    for row, frame in enumerate(frames):
        scores[row, [tokens.index("<blk>" if each == "_" else each) for each in frame.split("/")]] = 0
    return scores


@pytest.fixture
def matrices(write, tmp_path):
    def save(entries, tokens=LETTERS, **how):
        write("ctc/tokens.txt", "".join(f"{token} {number}\n" for number, token in enumerate(tokens)))
        write("ctc/frame_shift", "0.02\n")
        kaldiio.save_ark(str(tmp_path / "ctc" / "scores.ark"), entries, **how)
        return tmp_path / "ctc" / "scores.ark"

    return save


@pytest.fixture
def heard(cli, lm, matrices, tmp_path):
    def decode(frames, *options, tokens=LETTERS):
        run = cli(
            "decode",
            matrices({"u": spikes(frames, tokens)}, tokens),
            "--lm",
            lm,
            *options,
            "-o",
            tmp_path / "out",
        )
        assert (run.status, run.err) == (0, "")
        return cli("lattice", "info", tmp_path / "out").lines[0]["text"]

    return decode


def test_a_word_spans_its_own_tokens(cli, heard, tmp_path):
    assert heard([*"__tthe||____c_at_|__"]) == "the cat"
    rows = [line.split()[2:5] for line in cli("lattice", "ctm", tmp_path / "out").out.splitlines()]
    assert rows == [["0.04", "0.08", "the"], ["0.24", "0.08", "cat"]]


def test_a_doubled_letter_needs_a_blank(heard):
    assert heard([*"bo_ok"]) == "book"
    assert heard([*"book"]) == "bok"


def test_the_lm_chooses_and_the_lattice_keeps_the_rival(cli, heard, lm, write, tmp_path):
    assert heard([*"the|", "c/r", *"at|sat"]) == "the cat sat"
    run = cli("extract", tmp_path / "out", "--grammar", write("g.tsv", "prod\tcat\nprod\trat\n"), "--all")
    posteriors = {each["text"]: each["posterior"] for each in run.lines[0]["entities"]}
    cat, rat = 10 ** (0.35 * load_model(lm).score([["the", word, "sat"] for word in ("cat", "rat")]))
    assert posteriors == pytest.approx({"cat": cat / (cat + rat), "rat": rat / (cat + rat)}, abs=1e-4)


@pytest.mark.parametrize("to", ["slf", "kaldi", "k2-torch"])
def test_a_written_lattice_keeps_lm_scores_that_rescoring_can_take_out(to, cli, heard, lm, write, tmp_path):
    assert heard([*"the|", "c/r", *"at|sat"]) == "the cat sat"
    lattice_ie.train_lm(write("even.txt", "the cat sat\nthe rat sat\n"), even := tmp_path / "even.arpa")
    assert cli("lattice", "convert", tmp_path / "out", "--to", to, "-o", tmp_path / "copy" / "u").status == 0
    grammar = write("g.tsv", "prod\tcat\n")
    run = cli("extract", tmp_path / "copy" / "u", "--lm", even, "--old-lm", lm, "--grammar", grammar, "--all")
    assert run.lines[0]["entities"][0]["posterior"] == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("tokens", [["<blk>", "|", "a", "b"], ["<blk>", "\u2581a", "\u2581b", "b"]])
def test_the_best_path_is_the_best_of_all_alignments(seed, tokens, matrices, write, tmp_path):
    lattice_ie.train_lm(
        write("t.txt", "a ab b\nab a a\nbb b\nb ab bb\n"), lm := tmp_path / "ab.arpa", order=2
    )
    scores = np.random.default_rng(seed).normal(0, 2, (7, 4)).astype(np.float32)
    scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
    best = defaultdict(lambda: -math.inf)
    for path in itertools.product(range(4), repeat=7):
        text = "".join(tokens[token] for token, _ in itertools.groupby(path) if token)
        words = tuple(text.replace("|", " ").replace("\u2581", " ").split())
        best[words] = max(best[words], scores[range(7), path].sum())
    known = [words for words in best if set(words) <= {"a", "ab", "b", "bb"}]
    totals = load_model(lm).score(known) * math.log(10) + [best[words] for words in known]

    lattice_ie.decode(
        matrices({"u": scores}, tokens), tmp_path / "out", lm=lm, lm_weight=1, word_cost=0, beam=50
    )
    lattice_ie.nbest(tmp_path / "out", tmp_path / "best.slf", n=1)
    (info,) = lattice_ie.lattice_info(tmp_path / "best.slf", lm_scale=1)
    assert tuple(info.text.split()) == known[totals.argmax()]
    assert info.log_prob == pytest.approx(totals.max(), abs=1e-3)


def test_what_the_tokens_spell_is_a_word_though_the_lm_lacks_it(heard):
    assert heard([*"the|zorblat|sat"]) == "the zorblat sat"


def test_a_name_of_the_metadata_beats_its_misspelling(heard, write, tmp_path):
    frames = [*"the|zorbl", "a/e", *"t|sat"]
    assert heard(frames) == "the zorblat sat"
    assert heard(frames, "--metadata", write("names.txt", "Zorblet\n")) == "the zorblet sat"
    assert (tmp_path / "out" / "new_words.tsv").read_text().splitlines()[1].startswith("u\tzorblet\t")


def test_a_name_that_is_spelled_as_it_sounds_is_found(heard, write):
    assert heard([*"the|swinehime|sat"], "--metadata", write("n.txt", "Sweynheim\n")) == "the sweynheim sat"


def test_word_pieces_join_in_any_way(heard):
    pieces = ["<blk>", "<unk>", "\u2581", "\u2581the", "\u2581c", "at", "a", "t", "s"]
    assert heard(["\u2581the", "\u2581c", "at", "\u2581", "s", "a", "t"], tokens=pieces) == "the cat sat"


def test_phones_go_through_a_lexicon(heard, write):
    phones = ["<blk>", "DH", "AH", "K", "AE", "T", "S", "R"]
    lexicon = write("lexicon.txt", "the DH AH\ncat K AE T\nrat R AE T\nsat S AE T\na AH\n")
    assert (
        heard(["DH", "AH", "R", "AE", "T", "_", "S", "AE", "T"], "--lexicon", lexicon, tokens=phones)
        == "the rat sat"
    )


def test_a_long_matrix_is_cut_between_words(cli, lm, matrices, tmp_path):
    ark = matrices({"show": spikes([*("the|cat|sat|" + "_" * 38)] * 70)})
    assert cli("decode", ark, "--lm", lm, "-o", tmp_path / "out").status == 0
    lines = cli("extract", tmp_path / "out", "--data", tmp_path / "out").lines
    assert " ".join(line["text"] for line in lines).split() == ["the", "cat", "sat"] * 70
    assert {line["recording"] for line in lines} == {"show"}
    assert max(line["end"] - line["start"] for line in lines) <= 30
    assert lines[-1]["end"] == 70


def test_noise_ends_in_a_bounded_lattice(matrices, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.3, (400, len(LETTERS))).astype(np.float32)
    assert lattice_ie.decode(matrices({"u": noise}), tmp_path / "out") == 1
    (info,) = lattice_ie.lattice_info(tmp_path / "out")
    assert info.arcs <= 150 * (len(info.text.split()) + 1)


@pytest.mark.parametrize("how", [{"text": True}, {"compression_method": 2}, {"scp": "scores.scp"}])
def test_every_form_of_matrix_is_read(how, cli, lm, matrices, monkeypatch, tmp_path):
    (tmp_path / "ctc").mkdir()
    monkeypatch.chdir(tmp_path / "ctc")
    ark = matrices({"one": spikes([*"a|cat"]), "two": spikes([*"the|mat"])}, **how)
    assert cli("decode", f"scp:{how['scp']}" if "scp" in how else ark, "--lm", lm, "-o", "out").status == 0
    assert [line["text"] for line in cli("lattice", "info", "out").lines] == ["a cat", "the mat"]


def test_a_text_archive_may_have_an_empty_matrix_and_windows_line_ends(cli, lm, matrices, tmp_path):
    ark = matrices({"one": spikes([*"a|cat"]), "two": spikes([*"the|mat"])}, text=True)
    ark.write_bytes((b"none  [ ]\n" + ark.read_bytes()).replace(b"\n", b"\r\n"))
    assert cli("decode", ark, "--lm", lm, "-o", tmp_path / "out").status == 0
    assert [line["text"] for line in cli("lattice", "info", tmp_path / "out").lines] == [
        "",
        "a cat",
        "the mat",
    ]
    ark.write_bytes(ark.read_bytes()[:-9])
    assert "two is cut short" in cli("decode", ark, "--lm", lm, "-o", tmp_path / "out").err


def test_bad_matrices_are_named_and_the_rest_go_on(cli, lm, matrices, tmp_path):
    good = spikes([*"cat"])
    ark = matrices({"narrow": good[:, :5], "nan": good * np.nan, "good": good, "cut": good})
    ark.write_bytes(ark.read_bytes()[:-9])
    run = cli("decode", ark, "--lm", lm, "-o", tmp_path / "out")
    assert run.status == 1
    assert all(cause in run.err for cause in ("5 columns, but there are 29", "not numbers", "cut short"))
    assert [line["utterance"] for line in cli("lattice", "info", tmp_path / "out").lines] == ["good"]


def test_probabilities_are_not_taken_for_logits(cli, lm, matrices, tmp_path):
    run = cli("decode", matrices({"u": np.exp(spikes([*"cat"]))}), "--lm", lm, "-o", tmp_path / "out")
    assert run.status and "holds probabilities" in run.err


def test_a_pickle_in_an_archive_is_not_run(write, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (failure,) = read_matrices(write("trap.ark", b"key PKL" + pickle.dumps(Trap())))
    assert "not an archive of Kaldi matrices" in str(failure)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ctc", "model"], "neither audio nor --ctc"),
        (["--language", "fr"], "--ctc and --lm"),
        (["--beam", "0"], "--beam must lie"),
        (["--emissions"], "--emissions goes with --ctc"),
    ],
)
def test_wrong_calls_name_their_cause(options, cause, cli, matrices, tmp_path):
    run = cli("decode", matrices({"u": spikes(["a"])}), *options, "-o", tmp_path / "out")
    assert (run.status, cause in run.err) == (2, True), run.err
    assert not (tmp_path / "out").exists()


def test_matrices_need_their_frame_shift(cli, matrices, tmp_path):
    ark = matrices({"u": spikes(["a"])})
    ark.with_name("frame_shift").unlink()
    assert "need --frame-shift" in cli("decode", ark, "-o", tmp_path / "out").err


@pytest.fixture
def spoken(reference_data, write):
    rows = (reference_data / "speech" / "ljspeech" / "transcripts.tsv").read_text().splitlines()[21:]
    return write("text", "".join(f"{row[:10]} {row.split(chr(9))[-1].replace('-', ' ')}\n" for row in rows))


def test_wav2vec2_s_lattices_beat_its_greedy_path(cli, lj_decoded, spoken, write):
    tokens = Tokens([line.split()[0] for line in (lj_decoded / "tokens.txt").read_text().splitlines()], "")
    lines = (
        " ".join([key, *tokens.greedy_words(each)])
        for key, each in read_matrices(lj_decoded / "emissions.ark")
    )
    (greedy,) = cli(
        "score", "wer", write("greedy.txt", "\n".join(lines)), "--from", "text", "--reference", spoken
    ).lines
    (ours,) = cli("score", "wer", lj_decoded, "--reference", spoken).lines
    assert ours["oracle_wer"] < ours["wer"] <= greedy["wer"] < 15


def test_its_matrices_give_the_same_words_and_take_names(cli, lj_decoded, write, tmp_path):
    def texts(folder):
        return " ".join(each.text for each in lattice_ie.lattice_info(folder))

    assert cli("decode", lj_decoded / "emissions.ark", "-o", tmp_path / "same").status == 0
    assert texts(tmp_path / "same") == texts(lj_decoded)
    names = write("names.txt", "Sweynheim\nPannartz\nSubiaco\n")
    assert (
        cli("decode", lj_decoded / "emissions.ark", "--metadata", names, "-o", tmp_path / "told").status == 0
    )
    assert "sweynheim" not in texts(lj_decoded)
    assert "sweynheim" in texts(tmp_path / "told")
