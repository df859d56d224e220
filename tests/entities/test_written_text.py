"""The built-in models on text with capitals and punctuation."""

import json

import pytest

import lattice_ie
from lattice_ie.text.keys import split_marked


@pytest.fixture
def found(write):
    def found(text, names=None, **options):
        source = write("text.jsonl", json.dumps({"id": "t", "text": text}))
        (result,) = lattice_ie.extract(source, metadata=names and write("names.txt", names), **options)
        return result

    return found


def whisper(write, name, text, **fields):
    return write(name, json.dumps({"segments": [{"start": 0, "end": 5, "text": text}], **fields}))


def test_a_stop_ends_a_sentence_unless_a_small_letter_follows():
    assert split_marked('He left. "Why?" Acme Inc. said so, to Mr. Lee')[1] == {
        1: True,
        2: True,
        4: False,
        6: False,
    }


@pytest.mark.parametrize(
    ("text", "joined"),
    [
        ("I spoke to John. Kennedy was not there.", "John Kennedy"),
        ("We thank Anna, Peter, Maria and Thomas.", "Peter Maria"),
    ],
)
def test_no_person_spans_punctuation(found, text, joined):
    listed = [each.text for each in found(text, threshold=0.01).entities]
    assert joined not in listed
    assert joined.split()[1] in listed


@pytest.mark.parametrize("kind", ["org", "prod", "gsp"])
def test_a_word_list_gives_the_type(found, kind):
    result = found(
        "we spoke with flumox and morgan stanley today", f"Flumox\t{kind}\nMorgan Stanley\t{kind}\n"
    )
    assert [(each.type, each.value) for each in result.entities[:2]] == [
        (kind, "Flumox"),
        (kind, "Morgan Stanley"),
    ]


@pytest.mark.parametrize("name", ["Zoë Müller", "Jean-Claude Juncker"])
def test_metadata_leaves_a_right_name_alone(found, name):
    text = f"Today {name} met the press Later {name.split()[-1]} left"
    result = found(text.replace("press", "press."), f"{name}\n")
    assert result.text == text
    people = [each for each in result.entities if each.type == "pers"]
    assert [(each.value, each.recovered) for each in people] == [(name, False)] * 2


@pytest.mark.parametrize(
    ("text", "value", "language"),
    [
        ("President Jean-Claude Juncker spoke.", "Jean-Claude Juncker", "en"),
        ("He works for AT&T in Texas.", "AT&T", "en"),
        ("She said that Microsoft's profit rose.", "Microsoft", "en"),
        ("Il dit qu'Angela Merkel est partie.", "Angela Merkel", "fr"),
        ("L'UNESCO a publié un rapport.", "UNESCO", "fr"),
    ],
)
def test_a_value_keeps_the_case_of_the_text(found, text, value, language):
    assert value in [each.value for each in found(text, language=language).entities]


def test_a_surname_meets_the_metadata_without_its_accents(found):
    result = found("president jose barroso spoke first and then mr barroso left", "José Barroso\n")
    assert [each.value for each in result.entities if each.type == "pers"] == ["José Barroso"] * 2


@pytest.mark.parametrize(
    ("summary", "text", "value"),
    [
        ("Miss Innes, Liddy and Mr. Jamieson wait in the lodge.", "i am sure i kissed liddy", "Liddy"),
        ("Martin Luther King, Jr. speaks.", "then martin luther king spoke", "Martin Luther King"),
    ],
)
def test_a_comma_in_the_metadata_parts_two_people(write, summary, text, value):
    metadata = write("metadata.jsonl", json.dumps({"recording": "t", "summary": summary}))
    (result,) = lattice_ie.extract(write("t.jsonl", json.dumps({"id": "t", "text": text})), metadata=metadata)
    assert [each.value.removesuffix(" Jr").removesuffix(" Jr.") for each in result.entities] == [value]


def test_a_suffix_is_no_surname(found):
    result = found("Martin Luther King Jr. spoke. Then Dr. King left with Stephen King.")
    assert [each.value for each in result.entities if each.text == "King"] == ["King"]


@pytest.mark.parametrize(
    ("name", "text", "language"),
    [
        ("ONU", "Le secrétaire de l'ONU est parti.", "fr"),
        ("Jean Claude Juncker", "Then Jean-Claude Juncker spoke.", "en"),
    ],
)
def test_explain_finds_what_extract_accepts(write, name, text, language):
    source = write("text.jsonl", json.dumps({"id": "t", "text": text}))
    assert next(lattice_ie.explain(name, source, language=language)).verdict == "accepted"


def test_each_whisper_file_gets_the_model_of_its_language(write):
    french = "Un ministre est arrivé à Paris le 14 juillet 2019."
    files = [
        whisper(write, "a.json", french, language="fr"),
        whisper(write, "b.json", "She flew to Paris on Monday.", language="english"),
        whisper(write, "c.json", "Llegó a Madrid.", language="es"),
        whisper(write, "d.json", french, result={"language": "fr"}),
    ]
    failures = []
    a, b, d = lattice_ie.extract(files, on_failure=failures.append)
    assert [(each.type, each.value) for each in a.entities] == [("loc", "Paris"), ("time", "2019-07-14")]
    assert d.entities == a.entities
    assert [each.type for each in b.entities] == ["gsp", "time"]
    assert [each.utterance for each in failures] == ["c"]
    assert "'es', which has no built-in model" in failures[0].cause
    assert len(list(lattice_ie.extract(files, language="en"))) == 4
