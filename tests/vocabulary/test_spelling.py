"""New words for a lexicon of letters."""

import pytest

import lattice_ie
from lattice_ie.vocabulary.lexicon import Lexicon
from lattice_ie.vocabulary.spelling import speller_of


@pytest.mark.parametrize(("case", "ending"), [(str.upper, " |"), (str.lower, ""), (str.lower, " <space>")])
def test_a_new_word_has_its_own_letters_and_no_other_entry(write, tmp_path, case, ending):
    words = ["black", "cube", "bell", "luck"]
    lexicon = write("lexicon.txt", "".join(f"{word} {case(' '.join(word))}{ending}\n" for word in words))
    added = lattice_ie.add_words(write("names.txt", "Lübeck\nBBC\nZeal\n"), tmp_path / "new", lexicon=lexicon)
    assert {each.word: each.pronunciations for each in added} == {
        "lubeck": [case("l u b e c k") + ending],
        "bbc": [case("b b c") + ending],
        "zeal": [],
    }


def test_a_lexicon_of_sounds_is_no_speller():
    entries = {"bat": [("b", "a", "t")], "tab": [("t", "a", "b")], "back": [("b", "a", "k")]}
    assert speller_of(Lexicon(entries, "kaldi")) is None
