import itertools
import random
import subprocess

import numpy as np
import pytest

import lattice_ie
from lattice_ie.lm.arpa import write_arpa
from lattice_ie.lm.model import load_model
from lattice_ie.lm.pruning import without_words
from lattice_ie.lm.training import kneser_ney
from lattice_ie.vocabulary import model_edits
from lattice_ie.vocabulary.kaldi_lang import read_ids
from lattice_ie.vocabulary.lexicon import read_lexicon

PLAIN = ["we", "met", "in", "saw", "the", "mat", "sand", "lamb", "kit", "dots", "rob", "bask", "rare", "odd"]
NAMES = "Ann Dorsk\tperson\nDorsk\tsurname\nBlent\tsurname\nMolta\tplace\nmat\n"


def lexicon_text(words=PLAIN):
    """Each letter is a phone. The made-up words give the pronouncer something to learn from."""
    more = map("".join, itertools.product("bdklmnrst", "aeio", "bdklmnrst"))
    words = dict.fromkeys([*words, *list(more)[::3]])
    return "<unk> SPN\n" + "".join(f"{word} {' '.join(word.upper())}\n" for word in words)


def sentences(slots):
    pick = random.Random(0).choice
    common = [f"we {pick(['met', 'saw'])} {pick(slots)} in the {pick(PLAIN[5:12])}" for _ in range(200)]
    return [line.split() for line in [*common, "rare odd", "the rare"]]


@pytest.fixture
def recogniser(write):
    def make(slots=("<first_name> <surname>", "<surname>", "<place>", "<unk>", "rob")):
        lexicon = write("in/lexicon.txt", lexicon_text())
        words = ["<eps>", *read_lexicon(lexicon).pronunciations, "#0", "<s>", "</s>"]
        write("in/words.txt", "".join(f"{word} {at}\n" for at, word in enumerate(words)))
        ngrams = kneser_ney(sentences(slots), 3)
        if "<unk>" not in slots:
            ngrams = without_words(ngrams, {"<unk>"})
        write_arpa(ngrams, lexicon.with_name("model.arpa"))
        return lexicon.parent

    return make


def assert_sums_to_one(path):
    """After every history that the file lists, by a plain reading of the ARPA rules."""
    table = {}
    for fields in (line.split("\t") for line in path.read_text().splitlines() if "\t" in line):
        table[tuple(fields[1].split())] = float(fields[0]), float(fields[2]) if fields[2:] else 0.0

    def log_prob(ngram):
        return table[ngram][0] if ngram in table else table.get(ngram[:-1], (0, 0))[1] + log_prob(ngram[1:])

    assert all(ngram[:-1] in table for ngram in table if ngram[1:])
    words, order = [ngram for ngram in table if len(ngram) == 1 and ngram != ("<s>",)], max(map(len, table))
    histories = [(), *(ngram for ngram in table if len(ngram) < order and ngram[-1] != "</s>")]
    for history in histories[:: len(histories) // 150 + 1]:
        assert sum(10 ** log_prob(history + word) for word in words) == pytest.approx(1, abs=1e-4), history


def by_word(run):
    assert run.status == 0, run.err
    return {line["word"]: line for line in run.lines}


def test_new_words_share_their_class_by_their_counts(cli, write, recogniser, tmp_path):
    lang, out = recogniser(), tmp_path / "out"
    report = by_word(cli("vocab", "add", write("names.tsv", NAMES + "東京\n#0\n"), "--lang", lang, "-o", out))
    assert {word: line["status"] for word, line in report.items()} == {
        **dict.fromkeys(["ann", "dorsk", "blent", "molta"], "added"),
        "mat": "known",
        "東京": "skipped",
        "#0": "skipped",
    }
    assert [report[word]["probability"] for word in ("dorsk", "blent")] == pytest.approx(
        [2 / 13, 1 / 13], 1e-5
    )
    assert report["dorsk"]["pronunciations"][0] == "D O R S K"
    assert (out / "lexicon.txt").read_text().startswith((lang / "lexicon.txt").read_text())
    assert "dorsk D O R S K" in (out / "pocketsphinx.dict").read_text().splitlines()
    assert read_ids(lang / "words.txt").items() < read_ids(out / "words.txt").items()
    assert_sums_to_one(out / "lm.arpa")
    (of_classes,) = load_model(lang / "model.arpa").score([["we", "met", "<first_name>", "<surname>", "in"]])
    for model in ("lm.arpa", "base.lm"):
        (score,) = load_model(out / model).score([["we", "met", "ann", "dorsk", "in"]])
        assert score == pytest.approx(of_classes + np.log10(1 / 11 * 2 / 13), abs=1e-5)


@pytest.mark.parametrize(("slots", "token"), [(["<unk>", "rob"], "<unk>"), (["rob"], None)])
def test_a_model_without_classes_uses_its_unknown_word_or_unigrams(
    cli, write, recogniser, tmp_path, slots, token
):
    report = by_word(
        cli("vocab", "add", write("n", NAMES), "--lang", recogniser(slots), "-o", tmp_path / "out")
    )
    assert report["dorsk"]["token"] == token
    assert report["dorsk"]["probability"] == pytest.approx(2 * report["blent"]["probability"], 1e-4)
    assert "dorsk" in load_model(tmp_path / "out/lm.arpa").word_ids
    assert_sums_to_one(tmp_path / "out/lm.arpa")


def test_an_arpa_file_cut_to_its_budget_still_sums_to_one(cli, write, recogniser, tmp_path, monkeypatch):
    monkeypatch.setattr(model_edits, "_MOST_COPIES", 20)
    run = cli("vocab", "add", write("n", NAMES), "--lang", recogniser(), "-o", tmp_path / "out")
    assert "backs off" in run.err
    assert_sums_to_one(tmp_path / "out/lm.arpa")


@pytest.mark.parametrize("again", ["out", "other"])
def test_two_runs_equal_one_and_change_no_id(write, recogniser, tmp_path, again):
    lang, lists = recogniser(), [write("a", NAMES), write("b", "Stelk\tsurname\n")]
    lattice_ie.add_words(lists, tmp_path / "once", lang=lang)
    lattice_ie.add_words(lists[0], tmp_path / "out", lang=lang)
    first = read_ids(tmp_path / "out/words.txt")
    lattice_ie.add_words(lists[1], tmp_path / again, lang=tmp_path / "out")
    assert read_ids(tmp_path / again / "words.txt") == first | {"stelk": len(first)}
    for name in ("lexicon.txt", "phones.txt", "L_disambig.fst"):
        assert (tmp_path / again / name).read_bytes() == (tmp_path / "once" / name).read_bytes()
    twice, once = (load_model(tmp_path / each / "lm.arpa") for each in (again, "once"))
    text = [["we", "met", "stelk", "dorsk"]]
    assert twice.score(text) == pytest.approx(once.score(text), abs=1e-5)


def test_a_word_that_only_the_model_lacks_keeps_its_id_and_phones(write, recogniser, tmp_path):
    lang = recogniser()
    (report,) = lattice_ie.add_words(write("n", "Bab"), tmp_path / "out", lang=lang)
    assert (report.added_to, report.id) == (["lm"], read_ids(lang / "words.txt")["bab"])
    assert (tmp_path / "out/lexicon.txt").read_text() == (lang / "lexicon.txt").read_text()


def test_icefall_gets_its_tokens_and_a_warning_about_ids(cli, write, recogniser, tmp_path):
    lang = recogniser()
    phones = sorted({phone for line in lexicon_text().splitlines() for phone in line.split()[1:]})
    tokens = write(
        "in/tokens.txt", "".join(f"{each} {at}\n" for at, each in enumerate(["<eps>", *phones, "#0"]))
    )
    run = cli("vocab", "add", write("n", "Kits\n"), "--lang", lang, "-o", tmp_path / "out")
    assert "first_word_disambig_id" in run.err
    assert read_ids(tokens).items() < read_ids(tmp_path / "out/tokens.txt").items()
    assert {"kit K I T #1", "kits K I T S"} < set(
        (tmp_path / "out/lexicon_disambig.txt").read_text().split("\n")
    )


def test_a_real_lang_folder_keeps_its_phones_and_other_files(cli, write, recogniser, tmp_path):
    lang, out = tmp_path / "lang", tmp_path / "out"
    lattice_ie.add_words(write("a", "mat"), lang, lang=recogniser())
    for path in lang.iterdir():
        if path.name not in ("words.txt", "phones.txt", "phones", "G.fst"):
            path.unlink()
    write("lang/topo", "as it was")
    run = cli("vocab", "add", write("n", "Dorsk"), "--lang", lang, "-o", out)
    assert "G.fst cannot take new words" in run.err and not (out / "G.fst").exists()
    for name in ("topo", "phones.txt", "phones/silence.csl"):
        assert (out / name).read_text() == (lang / name).read_text()
    assert "dorsk dorsk D_B O_I R_I S_I K_E" in (out / "phones/align_lexicon.txt").read_text().splitlines()
    assert (out / "lexicon.txt").read_text().startswith(lexicon_text())


@pytest.mark.parametrize(("known", "expected"), [("b\xe9b", "b\xe9k"), ("beb", "bek")])
def test_accents_stay_where_the_lexicon_has_them(write, tmp_path, known, expected):
    lexicon = write("lexicon.txt", lexicon_text([known]).replace("bek B E K\n", ""))
    (report,) = lattice_ie.add_words(write("n", "B\xe9k"), tmp_path / "out", lexicon=lexicon)
    assert (report.word, report.status) == (expected, "added")


def test_with_no_files_the_embedded_dictionary_is_extended(write, tmp_path):
    from pocketsphinx import Decoder

    reports = lattice_ie.add_words(write("n", "Anna Zorvik"), tmp_path / "out")
    assert [report.status for report in reports] == ["known", "added"]
    decoder = Decoder(dict=str(tmp_path / "out/pocketsphinx.dict"), lm=None)
    assert decoder.lookup_word("zorvik") == reports[1].pronunciations[0]


def test_wrong_calls_change_nothing(cli, write, recogniser, tmp_path):
    lang, names = recogniser(), write("n", NAMES)
    before = {path: path.read_bytes() for path in lang.iterdir()}
    upper, out = write("upper.txt", lexicon_text().upper()), ["-o", tmp_path / "out"]
    for arguments, cause in [
        ([names, "--lang", lang, "-o", lang], "would overwrite"),
        ([names, "--lang", lang, "-o", names], "is a file"),
        ([names, "--lang", lang, "--lexicon", upper, *out], "upper case"),
        (
            [names, "--lang", lang, "--phones", write("p", "<eps> 0\nA 1\n"), *out],
            "lacks the lexicon's phone",
        ),
        ([write("empty", "\n"), "--lang", lang, *out], "holds no words"),
    ]:
        run = cli("vocab", "add", *arguments)
        assert (run.status, run.out) == (2, "") and cause in run.err
    assert {path: path.read_bytes() for path in lang.iterdir()} == before


def test_kaldi_builds_a_graph_that_decodes_a_new_word(kaldi, reference_data, write, tmp_path):
    data, out = reference_data / "formats", tmp_path / "out"
    old = data / "kaldi/indonesian"
    (report,) = lattice_ie.add_words(
        write("n", "Sukabumi"),
        out,
        lexicon=data / "lexicon/indonesian/lexiconp.txt",
        words=old / "words.txt",
        lm=data / "arpa/srilm-indonesian.arpa",
        language="id",
    )
    assert (report.word, report.id, report.pronunciations[0]) == ("SUKABUMI", 1235, "S U K A B U M I")
    assert (out / "phones/word_boundary.int").read_text() == (old / "word_boundary.int").read_text()
    real = (data / "lexicon/indonesian/align_lexicon.txt").read_text().splitlines()
    assert set(real) < set((out / "phones/align_lexicon.txt").read_text().splitlines())
    assert_sums_to_one(out / "lm.arpa")

    def run(script):
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], cwd=out, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    # The trained model's topology names the phones by the ids of the real lang folder.
    model = run(f"gmm-copy --binary=false {old}/mono.mdl -")
    write("out/topo", model[model.index("<Topology>") : model.index("</Topology>")] + "</Topology>\n")
    ids = read_ids(out / "words.txt")
    sentence = " ".join(str(ids[word]) for word in ("SAYA", "DARI", "SUKABUMI"))
    write("out/text", f"u {sentence}\n")
    write("out/feats", "u [\n" + "0\n" * 120 + "]\n")
    alignment = run(
        """gmm-init-mono topo 1 0.mdl tree
        arpa2fst --disambig-symbol='#0' --read-symbol-table=words.txt lm.arpa G2.fst
        fsttablecompose L_disambig.fst G2.fst | fstdeterminizestar --use-log=true > LG.fst
        compile-graph --read-disambig-syms=phones/disambig.int tree 0.mdl L_disambig.fst G.fst HCLG.fst
        compile-train-graphs tree 0.mdl L.fst ark:text ark:- | align-equal-compiled ark:- ark:feats ark,t:-"""
    ).split()[1:]
    arcs = "".join(f"{at} {at + 1} {each} {each}\n" for at, each in enumerate(alignment))
    write("out/frames", f"{arcs}{len(alignment)}\n")
    best = run("fstcompile frames | fstcompose - HCLG.fst | fstshortestpath | fsttopsort | fstprint")
    words = [fields[3] for fields in map(str.split, best.splitlines()) if fields[3:4] not in ([], ["0"])]
    assert " ".join(words) == sentence


def test_refresh_swaps_the_least_likely_words_for_the_news(cli, write, recogniser, tmp_path):
    lang, out = recogniser(["rob", "kit"]), tmp_path / "out"
    today = write("today", "We met Dorsk in the sand.\n" * 2 + "We saw Blent, Molta and Molta.\n")
    recent = write("recent", "We saw Dorsk in the sand.\nWe met Blent.\n" * 5 + "We met Molta.\n" * 4)
    held_out = write("held", "We met Dorsk in the sand.\nWe saw Blent odd.\n")
    run = cli(
        "vocab", "refresh", today, "--recent", recent, "--held-out", held_out, "--lang", lang, "-o", out
    )
    (report,) = run.lines
    assert (report["added"], report["removed"]) == (["dorsk"], ["odd"])
    assert report["before"]["vocabulary"] == report["after"]["vocabulary"] == len(PLAIN)
    assert (report["before"]["oov_rate"], report["after"]["oov_rate"], report["tokens_compared"]) == (
        20,
        20,
        9,
    )
    assert report["after"]["perplexity"] < report["before"]["perplexity"]
    ids = read_ids(lang / "words.txt")
    ids["dorsk"] = ids.pop("odd")
    assert read_ids(out / "words.txt") == ids
    assert set(read_lexicon(out / "lexicon.txt").pronunciations) == set(ids) - {"<eps>", "#0", "<s>", "</s>"}
    assert_sums_to_one(out / "lm.arpa")
    assert "held out" in cli("vocab", "refresh", today, "--held-out", today, "--lang", lang, "-o", out).err
