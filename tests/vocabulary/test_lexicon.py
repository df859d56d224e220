import pytest

from lattice_ie import LatticeIEError
from lattice_ie.vocabulary.lexicon import read_lexicon

ENTRIES = {"a": [("AH",), ("EY",)], "cat": [("K", "AE", "T")]}
STYLES = {
    "kaldi": "a AH\na EY\ncat K AE T\n",
    "sphinx": "a AH\na(2) EY\ncat K AE T\n",
    "lexiconp": "a 1.0 AH\na 1.0 EY\ncat 1.0 K AE T\n",
    "lexiconp_silprob": "a 1.0 0.5 1.0 1.0 AH\na 1.0 0.5 1.0 1.0 EY\ncat 1.0 0.5 1.0 1.0 K AE T\n",
    "align_lexicon": "a a AH_S\na a EY_S\ncat cat K_B AE_I T_E\n",
}


@pytest.mark.parametrize("style", STYLES)
def test_each_style_is_read_and_written(write, style):
    lexicon = read_lexicon(write("lexicon.txt", STYLES[style]))
    assert (lexicon.style, lexicon.pronunciations) == (style, ENTRIES)
    lines = [line for word, each in ENTRIES.items() for line in lexicon.lines(word, each)]
    assert lines == STYLES[style].splitlines()


def test_what_editors_and_recipes_add_changes_nothing(write):
    text = (
        "\ufeff;;; CMUdict\r\n\r\na\tAH #1\r\n  a(2)   EY # the letter\r\n# note\r\ncat K AE T\r\ncat K AE T"
    )
    assert read_lexicon(write("lexicon.txt", text)).pronunciations == ENTRIES


def test_pieces_are_told_from_phones(write):
    assert read_lexicon(write("lexicon.txt", "<UNK> <unk>\nCAT ▁C AT\nAT ▁ AT\n")).style == "pieces"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "has no entries"),
        ("cat\ndog\n", "is a list of words"),
        ("<eps> 0\ncat 1\n", "has ids where"),
        ("cat,K AE T\ndog,D AO G\n", "commas, semicolons or quotes"),
        ("cat 1.0;K AE T\n", "commas, semicolons or quotes"),
        ('"cat"\t"K AE T"\n', "commas, semicolons or quotes"),
        ("a\tAH\nnew york\tN UW Y AO R K\n", "line 2 has a space in its word"),
        ("a AH\nI AY\ncat 1.0 K AE T\n", "line 3 has a number where"),
        ("a AH\ncat\nI AY\n", "line 2 gives no phones for 'cat'"),
        ("a 1.0 AH\nI 0.5 AY\ncat K AE T\n", "line 3 lacks the probability"),
        ("a a AH_S\nI I AY_S\ncat K_B AE_I T_E\n", "line 3 does not give its word twice"),
        (b"a AH\ncaf\xe9 K\n", "line 2 is not UTF-8"),
    ],
)
def test_other_files_are_refused_by_cause(write, text, cause):
    with pytest.raises(LatticeIEError, match=cause):
        read_lexicon(write("lexicon.txt", text))


def test_the_three_files_of_a_kaldi_recipe_agree(reference_data):
    folder = reference_data / "formats" / "lexicon" / "indonesian"
    plain, weighted, aligning = (
        read_lexicon(folder / f"{name}.txt").pronunciations
        for name in ("lexicon", "lexiconp", "align_lexicon")
    )
    assert aligning.pop("<eps>") == [("SIL",)]
    assert plain == weighted
    assert {word: set(each) for word, each in plain.items()} == {
        word: set(each) for word, each in aligning.items()
    }
