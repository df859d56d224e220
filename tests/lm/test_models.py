"""Reading, training, mixing and exporting n-gram models."""

import gzip
import json
import random
import re
import subprocess

import numpy as np
import pytest

import lattice_ie
from lattice_ie.lm.arpa import read_arpa, write_arpa
from lattice_ie.lm.model import compile_model, load_model
from lattice_ie.lm.training import kneser_ney
from tests.helpers.damage import damaged_copies
from tests.helpers.kaldi_programs import run
from tests.helpers.reading import as_people_save

ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-0.6\t</s>
-0.5\ta\t-0.2
-0.7\tb\t-0.3
-1\t<unk>

\\2-grams:
-0.1\t<s> a\t-0.4
-0.3\ta b
-0.2\tb </s>

\\3-grams:
-0.05\t<s> a b

\\end\\
"""


def babble(seed, count=300, words="abcdefghijklmnop"):
    generator = random.Random(seed)
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [generator.choices(words, weights, k=generator.randint(1, 9)) for _ in range(count)]


def as_text(sentences):
    return "".join(" ".join(words) + "\n" for words in sentences)


def total_after(model, history):
    """Over every word that can follow, the added ones among them."""
    words = [*(word for word in model.words if word != "<s>"), *model.members]
    log_probs, _, offsets = model.word_scores([*history, word] for word in words)
    taken = {token for token, _ in model.members.values()}
    return sum(
        p for word, p in zip(words, np.exp(log_probs[offsets[1:] - 2]), strict=True) if word not in taken
    )


@pytest.fixture(scope="module")
def real_text(reference_data, tmp_path_factory):
    """Training and held-out sentences, with the held-out words that training lacks left out."""
    with gzip.open(reference_data / "entities/text/slue-voxpopuli.jsonl.gz") as lines:
        sentences = [json.loads(line)["tokens"] for line in lines]
    folder, known = tmp_path_factory.mktemp("text"), {word for words in sentences[500:] for word in words}
    (folder / "train").write_text(as_text(sentences[500:]))
    (folder / "test").write_text(
        as_text([word for word in words if word in known] for words in sentences[:500])
    )
    return folder


def test_back_off_by_hand(write):
    model = load_model(write("m.arpa", ARPA))
    wanted = [-0.1 - 0.05 - 0.2, -0.5 - 0.7 - 0.3 - 0.5 - 0.2 - 0.6, -0.1 - 0.4 - 0.2 - 1 - 0.6]
    assert model.score([["a", "b"], ["b", "a"], ["a", "zebra"]]) == pytest.approx(wanted)


def test_a_history_that_is_not_listed_still_leads_to_its_n_grams(write):
    model = load_model(write("m.arpa", ARPA.replace("-0.05\t<s> a b", "-0.05\tb a b")))
    assert model.score([["b", "a", "b"]]) == pytest.approx([-1.2 - 0.8 - 0.05 - 0.2])


def test_scores_equal_kenlms(kenlm, reference_data, real_text, tmp_path):
    for order in (2, 5):
        lattice_ie.train_lm(
            real_text / "train", tmp_path / f"{order}.arpa", order=order, min_counts=[1, 1, 2]
        )
    for path in [*tmp_path.glob("*.arpa"), *(reference_data / "formats/arpa").glob("*.[al]*")]:
        model, generator = load_model(path), random.Random(0)
        write_arpa(model.ngrams(), tmp_path / "copy")  # KenLM is strict about tabs and preambles.
        if "missing" in path.name:  # KenLM refuses it.
            continue
        theirs = kenlm.Model(
            str(path if path.parent == tmp_path or "srilm" in path.name else tmp_path / "copy")
        )
        words = [*(word for word in model.words if word not in ("<s>", "</s>")), "zzz"]
        listed = [[model.words[each] for each in row] for row in model.ngrams().orders[-1].ids[:200]]
        sentences = [[w for w in row if w != "<s>"] + generator.choices(words, k=3) for row in listed]
        sentences += map(str.split, (real_text / "test").read_text().splitlines()[:100])
        wanted = [sum(score for score, *_ in theirs.full_scores(" ".join(each))) for each in sentences]
        assert model.score(sentences) == pytest.approx(wanted, abs=1e-4, rel=1e-7), path


def test_perplexity_is_that_of_opengrms_kneser_ney(opengrm, real_text, cli, tmp_path):
    def call(*command):
        return subprocess.run(
            [opengrm / command[0], *command[1:]], cwd=tmp_path, check=True, capture_output=True
        )

    call("ngramsymbols", real_text / "train", "symbols")
    call("farcompilestrings", "--symbols=symbols", "--keep_symbols", real_text / "train", "train.far")
    call("ngramcount", "--order=4", "train.far", "counts")
    call("ngrammake", "--method=kneser_ney", "--bins=3", "counts", "model")
    (tmp_path / "theirs.arpa").write_bytes(call("ngramprint", "--ARPA", "model").stdout)
    cli("lm", "train", real_text / "train", "--order", 4, "-o", tmp_path / "ours.arpa.gz")
    ours, theirs = (
        cli("lm", "perplexity", tmp_path / name, real_text / "test").lines[0]
        for name in ("ours.arpa.gz", "theirs.arpa")
    )
    assert ours["oov"] == theirs["oov"] == 0
    assert ours["perplexity"] == pytest.approx(theirs["perplexity"], rel=0.01)


@pytest.mark.parametrize("options", [{}, {"min_counts": [2, 3]}, {"vocabulary": list("abcz")}])
@pytest.mark.parametrize("order", [1, 2, 4])
def test_trained_models_sum_to_one(order, options):
    model = compile_model(kneser_ney(babble(0), order, **options))
    for history in [[], *babble(1, 20)]:
        assert total_after(model, history) == pytest.approx(1, abs=1e-5)


def test_a_model_sums_to_one_after_words_join_a_class():
    model = compile_model(kneser_ney(babble(0, words=[*"abc", "<surname>", *"def"]), 3))
    model = model.with_members({"smith": ("<surname>", 0.75), "jones": ("<surname>", 0.25)})
    for history in ([], ["a"], ["smith", "b"], ["jones"]):
        assert total_after(model, history) == pytest.approx(1, abs=1e-5)
    with_class, with_word = model.score([["a", "<surname>", "b"], ["a", "jones", "b"]])
    assert with_word == pytest.approx(with_class + np.log10(0.25))


def test_mixing_fits_its_weights_and_beats_both_parts(write, cli, tmp_path):
    for name, words in (("x", "abcdefgh"), ("y", "hgfexyz")):
        lattice_ie.train_lm(write(f"{name}.txt", as_text(babble(0, words=words))), tmp_path / name)
    held_out = write("held-out", as_text(babble(1, 300, "abcdefgh") + babble(1, 100, "hgfexyz")))
    (report,) = cli(
        "lm", "mix", tmp_path / "x", tmp_path / "y", "--held-out", held_out, "-o", tmp_path / "xy"
    ).lines
    assert report["weights"] == pytest.approx([0.78, 0.22], abs=0.06)
    mixed, *parts = (
        lattice_ie.perplexity(tmp_path / name, held_out).perplexity_with_oov for name in ("xy", "x", "y")
    )
    assert mixed < min(parts)
    assert total_after(load_model(tmp_path / "xy"), ["a", "x"]) == pytest.approx(1, abs=1e-5)


def test_the_fst_gives_each_sentence_at_least_its_probability(kaldi, write, tmp_path):
    lattice_ie.train_lm(write("text.txt", as_text(babble(0, words=[*"abc", "<place>"]))), tmp_path / "m")
    write("m.classes", "<place> 0.5 rome\n")
    words = write("words.txt", "<eps> 0\na 1\nb 2\nc 3\nrome 4\n")
    lattice_ie.export_lm(tmp_path / "m", tmp_path / "G.fst", words=words)
    for sentence in babble(2, 10, [*"abc", "rome"]):
        rows = "".join(f"{n} {n + 1} {word}\n" for n, word in enumerate(sentence)) + f"{len(sentence)}\n"
        linear = run(kaldi, "fstcompile", "--acceptor", f"--isymbols={words}", given=rows.encode())
        paths = run(kaldi, "fstcompose", "-", tmp_path / "G.fst", given=linear)
        cost = float(run(kaldi, "fstshortestdistance", "--reverse", given=paths).split()[1])
        exact = -load_model(tmp_path / "m").score([sentence])[0] * np.log(10)
        assert exact - 1.5 < cost < exact + 1e-3  # An FST may also back off where it need not.


def test_an_edited_model_is_compiled_again_and_a_damaged_cache_is_mended(write, monkeypatch, tmp_path):
    monkeypatch.setenv("LATTICE_IE_CACHE", str(tmp_path / "cache"))
    before = load_model(write("m.arpa", ARPA)).score([["b"]])
    after = load_model(write("m.arpa", ARPA.replace("-0.7", "-0.9"))).score([["b"]])
    assert after == pytest.approx(before - 0.2)
    for compiled in (tmp_path / "cache").glob("*.lm1"):
        compiled.write_bytes(compiled.read_bytes()[:100])
    assert load_model(tmp_path / "m.arpa").score([["b"]]) == after


def test_files_as_people_save_them(write):
    for saved in as_people_save("Notes first.\n" + ARPA.replace("\t", " ")):
        assert load_model(write("m.arpa", saved)).score([["a", "b"]]) == pytest.approx([-0.35])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ARPA[:-30], "cut short"),
        (ARPA.replace("2=3", "2=999999"), "header counts"),
        (ARPA.replace("2=3", "2=999999999999"), "limit"),
        (ARPA.replace("a b\n-0.2", "a c\n-0.2"), "unigrams"),
        (ARPA.replace("-0.3\ta b", "nan\ta b"), "line 15"),
        ("hello\n", "not an ARPA"),
    ],
)
def test_wrong_models_are_named(write, cli, content, cause):
    result = cli("lm", "perplexity", write("m.arpa", content), write("t.txt", "a\n"))
    assert (result.status, cause in result.err) == (2, True)


def test_damaged_models(write):
    outcomes = set()
    for content in damaged_copies(ARPA.encode(), 400):
        try:
            outcomes.add(
                bool(np.isfinite(compile_model(read_arpa(write("m", content))).score([["a", "b"]])[0]))
            )
        except lattice_ie.InputError as error:
            outcomes.add(bool(re.match("is|has", error.cause)) and "refused")
    assert outcomes == {True, "refused"}


def test_kinds_of_text_and_no_input_is_overwritten(write, cli, tmp_path):
    model = write("m.arpa", ARPA)
    texts = [write("t.txt", "a b\r\n\r\n"), write("t.jsonl", '{"text": "a b"}\n'), write("text", "u1 a b\n")]
    (report,) = cli("lm", "perplexity", model, *texts, "--by-sentence").lines
    assert (report["words"], report["by_sentence"]) == (6, pytest.approx([-0.35] * 3))
    assert (
        cli("lm", "train", texts[0], "-o", texts[0]).status
        == cli("lm", "export", model, "-o", model).status
        == 2
    )


@pytest.mark.parametrize("options", [{"normalize": True}, {"classes": True, "vocabulary_size": 3}])
def test_a_model_has_its_vocabularys_spellings(write, tmp_path, options):
    words = write("words.txt", "<eps> 0\n<UNK> 1\nTHE 2\nCAT 3\nSAT 4\n#0 5\n")
    write("m.classes", "<gone> 1 stale\n")
    lattice_ie.train_lm(
        write("t.txt", "The cat sat.\nThe zebra sat.\n"), tmp_path / "m", vocabulary=words, **options
    )
    model = load_model(tmp_path / "m")
    assert [word for word in model.words if word[0] != "<" or "unk" in word.lower()] in (
        ["<UNK>", "THE", "CAT", "SAT"],
        ["<UNK>", "THE", "SAT", "CAT"],
    )
    assert model.score([["THE", "CAT", "SAT"]]) > model.score([["SAT", "CAT", "THE"]]) + 1
