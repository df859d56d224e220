import math

import numpy as np
import pytest
from pocketsphinx import NGramModel

from lattice_ie.audio.sphinx import BUNDLED_LM
from lattice_ie.audio.sphinx_engine import SphinxEngine
from lattice_ie.audio.sphinx_lm import bundled_model, bundled_ngrams
from lattice_ie.audio.sphinx_trie import LOG_BASE, read_trie
from lattice_ie.errors import LatticeIEError


def test_ngrams_have_the_decoders_own_probabilities():
    (words, orders), own = bundled_ngrams(), NGramModel.readfile(str(BUNDLED_LM))
    assert [len(order.ids) for order in orders] == [72_547, 2_051_541, 1_669_625]
    for order in orders:
        rows = [*range(0, len(order.ids), 4999), -1]
        scores = [own.prob([words[word] for word in order.ids[row][::-1]]) for row in rows]
        assert order.log_prob[rows] == pytest.approx(np.array(scores) * math.log10(LOG_BASE), abs=1e-4)


def test_backing_off_agrees_with_the_decoder():
    words = ["<s>", "the", "purple", "president", "of", "the", "harbour", "sneezed", "</s>"]
    own = NGramModel.readfile(str(BUNDLED_LM))
    score = sum(own.prob(words[max(last - 2, 0) : last + 1][::-1]) for last in range(1, len(words)))
    assert bundled_model().score([words[1:-1]])[0] == pytest.approx(score * math.log10(LOG_BASE), abs=0.05)


def test_the_model_with_classes_sums_to_one():
    model = bundled_model()
    history = [model.word_ids["said"], model.word_ids["mr"]]
    rows = np.array([[*history, word] for word in range(len(model.words))])
    assert (10 ** model.last_word_log_probs(rows)).sum() == pytest.approx(1, abs=1e-3)


def test_a_damaged_model_is_refused(write):
    with pytest.raises(LatticeIEError, match="cut short"):
        read_trie(write("cut.bin", BUNDLED_LM.read_bytes()[:100_000]))
    with pytest.raises(LatticeIEError, match="not a binary language model"):
        read_trie(write("text.bin", "\\data\\"))


def test_a_longer_list_costs_each_name_probability():
    names = ["Aaberg", "Aakre", "Aarestad", "Abbenhaus", "Abbruzzese"]
    alone, among = (
        SphinxEngine().additions([f"Mr {name} spoke." for name in each])[0] for each in (names[:1], names)
    )
    assert [added.word for added in among.words] == [name.lower() for name in names]
    assert among.members["aaberg"][1] < alone.members["aaberg"][1]
    assert sum(share for _, share in among.members.values()) <= 1
