"""Cutting models down."""

import itertools
import random

import numpy as np
import pytest

import lattice_ie
from lattice_ie.lm.mixing import renormalized
from lattice_ie.lm.model import compile_model, load_model
from lattice_ie.lm.ngrams import Ngrams


@pytest.fixture
def lm(write, tmp_path):
    chance = random.Random(0)
    lines = (" ".join(chance.choices("abcdefg", [30, 20, 10, 5, 3, 2, 1], k=5)) for _ in range(300))
    lattice_ie.train_lm(write("text.txt", "\n".join(lines)), tmp_path / "full.arpa")
    return tmp_path / "full.arpa"


def distributions(model, length):
    """A row for each history of that length."""
    rows = np.array(list(itertools.product(range(len(model.words)), repeat=length + 1)), np.int32)
    return (10 ** model.last_word_log_probs(rows)).reshape(-1, len(model.words))


@pytest.mark.parametrize(
    "options", [{"threshold": 1e-4}, {"threshold": 9}, {"order": 2}, {"order": 9}, {"vocabulary_size": 3}]
)
def test_what_is_left_sums_to_one_and_lists_its_histories(lm, tmp_path, options):
    info = lattice_ie.prune_lm(lm, tmp_path / "small.arpa", **options)
    model = load_model(tmp_path / "small.arpa")
    assert distributions(model, 2).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert [len(order.ids) for order in model.ngrams().orders] == info.ngrams
    assert (sum(info.ngrams) < load_model(lm).offsets[-1] - 1) == (options != {"order": 9})


def test_a_bigram_goes_if_the_model_without_it_is_near_enough(lm, tmp_path):
    lattice_ie.prune_lm(lm, tmp_path / "bigram.arpa", order=2)
    lattice_ie.prune_lm(lm, tmp_path / "small.arpa", order=2, threshold=3e-4)
    model = load_model(tmp_path / "bigram.arpa")
    words, (unigrams, bigrams) = model.ngrams()
    before, weights = distributions(model, 1), distributions(model, 0)[0]
    weights[words.index("<s>")] = weights[words.index("</s>")]
    expected = set()
    for row, (history, word) in enumerate(bigrams.ids):
        others = bigrams.take(np.arange(len(bigrams.ids)) != row)
        after = distributions(compile_model(renormalized(Ngrams(words, [unigrams, others]))), 1)
        divergence = weights[history] * before[history] @ np.log(before[history] / after[history])
        if np.expm1(divergence) >= 3e-4:
            expected.add((words[history], words[word]))
    small = load_model(tmp_path / "small.arpa").ngrams()
    assert {(small.words[a], small.words[b]) for a, b in small.orders[1].ids} == expected
    assert 0 < len(expected) < len(bigrams.ids)


def test_a_vocabulary_in_another_case_chooses_the_words(lm, cli, write, tmp_path):
    table = write("words.txt", "<eps> 0\nG 1\nB 2\nC 3\nZ 4\n")
    assert cli("lm", "prune", lm, "--vocab", table, "--vocab-size", 2, "-o", tmp_path / "o.arpa").status == 0
    assert set(load_model(tmp_path / "o.arpa").words) == {"<s>", "</s>", "<unk>", "b", "c"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "Say what to cut"), (["--threshold", "nan"], "--threshold"), (["--order", 0], "--order")],
)
def test_a_wrong_call_is_refused(lm, cli, tmp_path, options, cause):
    run = cli("lm", "prune", lm, *options, "-o", tmp_path / "small.arpa")
    assert run.status == 2 and cause in run.err
    assert "overwrite" in cli("lm", "prune", lm, "--order", 1, "-o", lm).err
