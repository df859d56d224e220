import json

import pytest

from lattice_ie.errors import LatticeIEError
from lattice_ie.text.spoken import spoken_words
from lattice_ie.vocabulary.classes import with_classes
from lattice_ie.vocabulary.metadata import read_metadata
from lattice_ie.vocabulary.new_words import find_names, find_words
from lattice_ie.vocabulary.tagger import COMMON, english_tagger


def is_common(word):
    return bool(english_tagger().lists.get(word, 0) & COMMON) or len(word) == 1


def classes_in(*texts, language="en"):
    return {new.word: new.word_class for new in find_words(texts, is_common, language)}


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("58,825 votes", "fifty eight thousand eight hundred twenty five votes"),
        ("July 28, 2014", "july twenty eighth twenty fourteen"),
        ("2006-05-01", "may first two thousand six"),
        ("in 1905, the 1990s", "in nineteen oh five the nineteen nineties"),
        ("$2.5m or £1", "two point five million dollars or one pound"),
        ("that\xb4s \xa8 Acme\u2122", "that's acme"),
        ("$3.20", "three dollars twenty cents"),
        ("27\u201349%", "twenty seven to forty nine percent"),
        ("his 21st, at 3:05", "his twenty first at three oh five"),
        ("007 $1990s", "zero zero seven one thousand nine hundred ninety dollars"),
        ("Zoë\u2019s U.S.-made <b>R&amp;D</b>", "zoe's us made r and d"),
        ("See https://example.org/a_b, or mail a.b@example.org.", "see or mail"),
    ],
)
def test_english_is_put_into_words(written, spoken):
    assert spoken_words(written) == spoken.split()


def test_other_languages_keep_their_accents_signs_and_numerals():
    assert spoken_words("L'été à Orléans, 1998!", "fr") == ["l'été", "à", "orléans", "1998"]
    assert spoken_words("हिन्दी भाषा।", "hi") == ["हिन्दी", "भाषा"]
    assert classes_in("Hier, Zorvik chantait.", language="fr")["zorvik"] == "<name>"


def test_unknown_words_get_their_classes():
    text = (
        "On Monday Anneliese Zorvik met Mr. Quandle in Brzezno. The glorbish frindles were snarfing "
        "the blickification very gloopily."
    )
    assert classes_in(text) == {
        "anneliese": "<first_name>",
        "zorvik": "<surname>",
        "quandle": "<surname>",
        "brzezno": "<place>",
        "glorbish": "<adjective>",
        "frindles": "<plural>",
        "snarfing": "<verb>",
        "blickification": "<noun>",
        "gloopily": "<adverb>",
    } | {word: each for word, each in classes_in(text).items() if word in ("monday", "mr")}


@pytest.mark.parametrize("case", [str.title, str.upper, str.lower, str])
def test_a_title_gives_the_same_name_in_any_case(case):
    assert find_names([case("Voters choose Anneliese Zorvik after long campaign")]) == [
        ("anneliese", "zorvik")
    ]


def test_a_possessive_brings_its_bare_word_and_an_acronym_is_spelled():
    found = find_words(["They read Zörvik\u2019s letter to the NPP, and praised Zörvik."], is_common)
    assert [(new.word, new.written, new.count, new.is_name) for new in found] == [
        ("zorvik", "Zörvik", 2, True),
        ("zorvik's", "Zörvik's", 1, True),
    ]


def test_with_no_vocabulary_names_and_rare_words_are_found():
    found = find_words(["In July, Bob Smith bought the sanitisers."], None)
    assert [new.word for new in found] == ["bob", "smith", "sanitisers"]


def test_training_text_gets_classes_for_its_unknown_words():
    sentences = ["We met Anneliese Zorvik of the NPP in Brzezno twice in 1999.", ""]
    assert [" ".join(words) for words in with_classes(sentences, is_common)] == [
        "we met <first_name> <surname> of the n p p in <place> twice in nineteen ninety nine",
        "",
    ]


ROW = {"recording": "r1", "title": "Zorvik, at last", "people": "Ann Quandle"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.jsonl", json.dumps(ROW) + "\n\n"),
        ("m.json", json.dumps([ROW | {"people": ["Ann Quandle"], "length": 3}], indent=2)),
        ("m.csv", 'recording,title,people\nr1,"Zorvik, at last",Ann Quandle\n'),
        ("m.csv", "\ufeffExport\r\n\r\nTitle;Recording;People\r\n;;\r\nZorvik, at last; r1;Ann Quandle\r\n"),
        ("m.txt", "recording\ttitle\tpeople\nr1\tZorvik, at last\tAnn Quandle"),
    ],
)
def test_tables_give_each_recording_its_texts(write, name, content):
    metadata = read_metadata(write(name, content))
    assert (metadata.texts("r1"), metadata.texts("r2")) == (["Zorvik, at last", "Ann Quandle"], [])


@pytest.mark.parametrize("separator", ["\t", ",", "; "])
@pytest.mark.parametrize("case", [str.upper, str.lower, str])
def test_a_word_list_is_of_names_in_any_case_and_may_give_classes(write, separator, case):
    lines = ["# guests", "Anneliese Zorvik", "Brzezno|place", "Xu Quandle|person", "Snarf|verb"]
    texts = read_metadata(write("list.txt", case("\r\n".join(lines)).replace("|", separator))).texts("any")
    assert classes_in(*texts) == {
        "anneliese": "<first_name>",
        "zorvik": "<surname>",
        "brzezno": "<place>",
        "xu": "<first_name>",
        "quandle": "<surname>",
        "snarf": "<verb>",
    }
    assert find_names(texts) == [("anneliese", "zorvik"), ("brzezno",), ("xu", "quandle")]


@pytest.mark.parametrize(
    "content",
    ["Guests\nname,class,note\nBrzezno,surname,late\n", 'class;name\nsurname;"Brzezno"', "Brzezno <surname>"],
)
def test_a_list_may_be_a_table(write, content):
    assert classes_in(*read_metadata(write("list.csv", content)).texts("any")) == {"brzezno": "<surname>"}


def test_a_short_sentence_is_no_name(write):
    texts = read_metadata(write("note.txt", "They visited Anneliese Zorvik twice.")).texts("any")
    assert find_names(texts) == [("anneliese", "zorvik")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m.jsonl", '{"recording": "a"}\n{"title": "b"}', 'line 2 has no "recording"'),
        ("m.jsonl", '{"recording": "a"}\n{"title', "line 2 is not JSON"),
        ("m.csv", "recording,title\n,Zorvik", 'line 2 has no "recording"'),
        ("m.csv", "file,title,date\na,Zorvik,2020", 'no "recording" column'),
        ("m.txt", "Zorvik\tsurname\nBrzezno\tplaec", "line 2 has the class 'plaec'"),
        ("m.txt", "Zorvik".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_bad_metadata_is_refused_with_its_cause(write, name, content, cause):
    with pytest.raises(LatticeIEError, match=cause):
        read_metadata(write(name, content))
