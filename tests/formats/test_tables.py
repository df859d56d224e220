"""Each kind of file that people make, in each way that they save it."""

import csv
import gzip
import io
import unicodedata
from datetime import date

import pytest

from lattice_ie import LatticeIEError, compile_grammar
from lattice_ie.formats.data_kaldi import read_kaldi_folder
from lattice_ie.formats.judgements import read_judgements
from lattice_ie.formats.keyword_lists import read_keywords
from lattice_ie.formats.labelled import Span, read_labelled
from lattice_ie.formats.queries import read_queries
from lattice_ie.formats.stories import StorySpan, TopicDocument, read_boundaries, read_topic_documents
from lattice_ie.formats.thesaurus_table import add_tables
from lattice_ie.formats.tracked_topics import TrackedTopic, read_tracked_topics
from lattice_ie.grammar.tables import read_table
from lattice_ie.index.alerts.profiles import Profile, read_profiles
from lattice_ie.text.dates import parse_day
from lattice_ie.vocabulary.lexicon import read_lexicon
from lattice_ie.vocabulary.metadata import read_metadata


def thesaurus(path):
    add_tables([path], entries := {})
    return {name: ([label.text for label in each.labels], each.parents) for name, each in entries.items()}


# The reader, the rows with `/` between cells, and the result.
KINDS = {
    "grammar": (
        lambda path: read_table(path, ("type", "words", "value"), 2),
        ["type/words/value", "org/Smith, Jones/SJ", "pers/René/"],
        [["org", "Smith, Jones", "SJ"], ["pers", "René", ""]],
    ),
    "list": (
        lambda path: read_table(path, ("words", "value"), 1),
        ["words/value", "Smith, Jones/SJ", "René/R"],
        [["Smith, Jones", "SJ"], ["René", "R"]],
    ),
    "names": (
        lambda path: [(each, each.word_class) for each in read_metadata(path).shared],
        ["name/class", "René Lee/person", "Brzezno/place"],
        [("René Lee", "<person>"), ("Brzezno", "<place>")],
    ),
    "keywords": (
        read_keywords,
        ["id/keyword", "KW-1/rome, italy", "KW-2/café"],
        {"KW-1": "rome, italy", "KW-2": "café"},
    ),
    "queries": (
        read_queries,
        ["id/text", 'a/the "big" café', "b/oil, gas"],
        {"a": 'the "big" café', "b": "oil, gas"},
    ),
    "boundaries": (
        read_boundaries,
        ["story/recording/start/end", "a/café/0/12.5", "b/news/12.5/30"],
        [StorySpan("a", "café", 0, 12.5), StorySpan("b", "news", 12.5, 30)],
    ),
    "judgements": (
        read_judgements,
        ["query/story/relevance", "q1/café/1", "q2/b/0"],
        {"q1": {"café"}, "q2": set()},
    ),
    "entities": (
        lambda path: [(each.tokens, each.entities) for each in read_labelled(path)],
        ["token/tag", "René/B-pers", ",/O", '"/O', "/", "Rome/B-gsp"],
        [(["René", ",", '"'], [Span(0, 1, "pers")]), (["Rome"], [Span(0, 1, "gsp")])],
    ),
    "metadata": (
        lambda path: {name: set(texts) - {"seen"} for name, texts in read_metadata(path).recordings.items()},
        ["recording/title", "r1/Zorvik, at last", "r2/René\nLee"],
        {"r1": {"Zorvik, at last"}, "r2": {"René\nLee"}},
    ),
    "documents": (
        read_topic_documents,
        ["id/text/topics", 'a/"Up", he said/café|oil', "b/One\n\n# Two/"],
        [TopicDocument("a", '"Up", he said', ["café", "oil"]), TopicDocument("b", "One\n\n# Two", [])],
    ),
    "tracked": (
        read_tracked_topics,
        ["topic/keywords", "café/beans, milk", "oil/crude"],
        [TrackedTopic("café", ["beans", "milk"]), TrackedTopic("oil", ["crude"])],
    ),
    "profiles": (
        lambda path: read_profiles(path).profiles,
        ["name/keywords/threshold/track", "René/race, wind/7,5/Yes", "farm/wheat//FALSE"],
        [Profile("René", ["race", "wind"], threshold=7.5, track=True), Profile("farm", ["wheat"])],
    ),
    "thesaurus": (
        thesaurus,
        ["label/parent/synonyms", "food//", "café/food/bar; inn"],
        {"food": (["food"], []), "café": (["café", "bar", "inn"], ["food"])},
    ),
}
HEADER_IS_OPTIONAL = [
    "grammar",
    "list",
    "names",
    "keywords",
    "queries",
    "boundaries",
    "judgements",
    "entities",
]


def saved(rows, delimiter=",", lineterminator="\n", **dialect):
    csv.writer(
        text := io.StringIO(), delimiter=delimiter, lineterminator=lineterminator, **dialect
    ).writerows(rows)
    return text.getvalue()


def titled(title, rows):
    blank = [""] * len(rows[0])
    return [[title, *blank[1:]], blank, *rows]


SAVINGS = {
    "commas": saved,
    "tabs": lambda rows: saved(rows, "\t"),
    "semicolons": lambda rows: saved(rows, ";"),
    "windows": lambda rows: "\ufeff" + saved(rows, lineterminator="\r\n"),
    "old mac": lambda rows: saved(rows).replace("\n", "\r"),
    "no last line end": lambda rows: saved(rows).rstrip("\n"),
    "all quoted": lambda rows: saved(rows, quoting=csv.QUOTE_ALL),
    "all quoted, tabs": lambda rows: saved(rows, "\t", quoting=csv.QUOTE_ALL),
    "trailing separators": lambda rows: saved([[*row, "", ""] for row in rows], ";"),
    "empty rows": lambda rows: saved([[], *rows, [""] * len(rows[0]), [" "]]),
    "sep line": lambda rows: "sep=;\n" + saved(rows, ";"),
    "comment": lambda rows: '# from "the desk\n' + saved(rows, "\t"),
}
SAVINGS_WITH_A_HEADER = {
    "capitals": lambda rows: saved([[f"{name.upper()} " for name in rows[0]], *rows[1:]]),
    "title": lambda rows: saved(titled("Export of 3 May", rows), ";"),
    "title like a heading": lambda rows: saved(titled(rows[0][0].title(), rows)),
    "reversed": lambda rows: saved([row[::-1] for row in rows], "\t"),
}
EVERY_SAVING = SAVINGS | SAVINGS_WITH_A_HEADER


def rows_of(kind):
    return [row.split("/") for row in KINDS[kind][1]]


@pytest.mark.parametrize("kind", KINDS)
def test_every_way_of_saving_gives_the_same(write, kind):
    read, _, expected = KINDS[kind]
    for name in ("a.csv", "a.txt"):
        for saving, save in EVERY_SAVING.items():
            assert read(write(name, save(rows_of(kind)).encode())) == expected, (name, saving)
    assert read(write("a.csv.gz", gzip.compress(saved(rows_of(kind)).encode()))) == expected


@pytest.mark.parametrize("kind", HEADER_IS_OPTIONAL)
def test_and_so_without_a_header(write, kind):
    read, _, expected = KINDS[kind]
    for name in ("a.csv", "a.txt"):
        for saving, save in SAVINGS.items():
            assert read(write(name, save(rows_of(kind)[1:]).encode())) == expected, (name, saving)


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"profiles"}))
def test_a_further_column_changes_nothing(write, kind):
    header, *rows = rows_of(kind)
    text = saved([["remark", *header], *(["seen" * any(row), *row] for row in rows)])
    assert KINDS[kind][0](write("a.csv", text)) == KINDS[kind][2]


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"boundaries", "judgements", "entities"}))
def test_names_do_not_change_with_the_editor(write, kind):
    text = unicodedata.normalize("NFD", saved(rows_of(kind))).replace(" ", "\xa0")
    assert KINDS[kind][0](write("a.csv", text)) == KINDS[kind][2]


@pytest.mark.parametrize("kind", KINDS)
def test_other_encodings_are_refused(write, kind):
    for encoding in ("utf-16", "utf-16-le", "cp1252"):
        with pytest.raises(LatticeIEError, match="Save the file as UTF-8"):
            KINDS[kind][0](write("a.csv", saved(rows_of(kind)).encode(encoding)))


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("grammar", "Names\n\ngsp\tRome\n", "line 1 .* A title needs a header"),
        ("grammar", "gsp\tRome\ntype\twords\norg\tUN\n", "line 2 is a header with a row above it"),
        ("grammar", "words,value\nRome,R\n", 'no column named "type"'),
        ("list", "Towns\n\nRome\tR\nBonn\tB\n", "line 1 .* A title needs a header"),
        ("names", "name,title\nshow1,Floods\n", 'no "recording" column'),
        ("keywords", "My list\nKW-1 rome\nKW-2 bonn\n", "line 1 has no id"),
        ("keywords", "rome,bonn\noslo,lima\n", "has two columns"),
        ("keywords", "id,keyword\na,rome, italy\n", "line 2 has more cells"),
        ("queries", "Topics\t\n\na\toil\n", "line 1 .* A title needs a header"),
        ("queries", "oil price\tq1\ngas\tq2\n", "ids in the second column"),
        ("boundaries", "a;news;0;1,200\n", "the end '1,200'"),
        ("judgements", "q1\tmy story\t1\n", "line 1 is not"),
        ("metadata", "title,recording\nZorvik, at last,r1\n", "line 2 has more cells"),
        ("metadata", 'recording,title\nr1,"Zorvik\nr2,Floods\n', "line 2 has a cell that opens with a quote"),
        ("documents", 'text,topic\n"Oil,a\nGas,b\n"Tin, lead",c\n', "line 2 has a cell that opens"),
    ],
)
def test_what_could_be_misread_is_refused(write, kind, text, cause):
    with pytest.raises(LatticeIEError, match=cause):
        KINDS[kind][0](write("a.csv", text))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_list_of_one_column_keeps_its_commas_and_its_words(write, name):
    words = ["Smith, Jones", "1,000", "name", "text", "recording"]
    path = write(name, "\n".join(words))
    assert [each for each, _ in KINDS["list"][0](path)] == words
    assert list(read_keywords(path)) == read_metadata(path).shared == words


def test_a_table_may_have_one_column(write):
    documents = read_topic_documents(write("a.csv", 'Text\n"Oil, gas"\nTin\n'), needs_topics=False)
    assert [each.text for each in documents] == ["Oil, gas", "Tin"]


def test_a_column_may_number_the_sentences(write):
    path = write("a.csv", "Sentence #,Word,POS,Tag\n1,Rome,NNP,B-gsp\n,fell,VBD,O\n2,Ann,NNP,B-pers\n")
    assert [each.tokens for each in read_labelled(path)] == [["Rome", "fell"], ["Ann"]]


@pytest.mark.parametrize("text", ["u1,ann\n", "u1; ann\n", '"u1"\t"ann"\n'])
def test_a_data_folder_keeps_kaldis_form(write, text):
    with pytest.raises(LatticeIEError, match=r"line 1 .* spaces or tabs"):
        read_kaldi_folder(write("utt2spk", text).parent)


@pytest.mark.parametrize("top", ["Word\tPronunciation\n", "New words\n\n"])
def test_a_lexicon_has_no_heading(write, top):
    with pytest.raises(LatticeIEError, match="line 1 is a title or a header"):
        read_lexicon(write("lexicon.txt", top + "cat\tK AE T\ndog\tD AO G\n"))


def test_a_remark_in_a_lexicon_is_no_phone(write):
    with pytest.raises(LatticeIEError, match="line 2 has a column after its phones"):
        read_lexicon(write("lexicon.txt", "cat\tK AE T\t# checked\ndog\tD AO G\tchecked\n"))


def test_types_that_differ_in_case_are_one(write):
    pytest.importorskip("pynini")
    grammar = compile_grammar(write("a.csv", "ORG,UN\norg,EU\nSport,race\nsport,match\n"))
    assert sorted(grammar.tables.types) == ["Sport", "org"]


def test_dates():
    days = "2024-03-31|2024/3/31|2024.03.31|20240331|31.3.2024|31/03/2024|3/31/2024 9:05 PM|31-MAR-2024"
    for text in f"{days}|31st of March 2024|Sunday, March 31, 2024|2024-03-31T23:00:00Z".split("|"):
        assert parse_day(text) == date(2024, 3, 31), text
    assert parse_day("03.04.2024") == date(2024, 4, 3)
    faults = {
        "03/04/2024": "two days",
        "31-Mar-24": "century",
        "45382": "count of days",
        "310324": "not under",
    }
    for text, cause in faults.items():
        with pytest.raises(ValueError, match=cause):
            parse_day(text)
