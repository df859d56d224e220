"""The built-in models, on cases so plain that any good model of the language gets them right."""

import json
from pathlib import Path

import pytest

import lattice_ie
from lattice_ie.entities.model import BUILT_IN, built_in_languages, built_in_model
from tests.helpers.lattices import Lattice, kaldi_text, sausage, sentence
from tests.helpers.models import ctm, named

SENTENCES = {
    "en": ("Yesterday, President Barack Obama flew to Germany and paid twenty dollars.", "Germany"),
    "fr": ("Hier, le président Barack Obama est arrivé en Allemagne et a payé vingt euros.", "Allemagne"),
    "de": (
        "Gestern ist Präsident Barack Obama nach Frankreich geflogen und zahlte zwanzig Euro.",
        "Frankreich",
    ),
    "pt": ("Ontem, o presidente Barack Obama chegou à Alemanha e pagou vinte euros.", "Alemanha"),
}
ENGLISH = "yesterday president barack obama flew to germany and paid twenty dollars"


def check(results, country="Germany"):
    found = [pair for each in results for pair in named(each)]
    assert ("pers", "Barack Obama") in found
    assert {("gsp", country), ("loc", country)} & set(found)
    assert any(kind == "amount" and "20" in value for kind, value in found)


@pytest.mark.parametrize("language", SENTENCES)
def test_lower_case_ctm(write, language):
    text, country = SENTENCES[language]
    source = write("talk.ctm", ctm(text.lower().replace(",", "").replace(".", "")))
    check(lattice_ie.extract(source, language=language), country)


@pytest.mark.parametrize("language", SENTENCES)
def test_cased_and_punctuated_whisper_output(write, language):
    text, country = SENTENCES[language]
    words = [
        {"word": f" {word}", "start": at / 2, "end": (at + 1) / 2, "probability": 0.98}
        for at, word in enumerate(text.split())
    ]
    source = write("talk.json", json.dumps({"segments": [{"text": text, "words": words}]}))
    (result,) = lattice_ie.extract(source, language=language)
    check([result], country)
    person = next(each for each in result.entities if each.value == "Barack Obama")
    assert (person.text, person.start) == ("Barack Obama", text.split().index("Barack") / 2)


@pytest.mark.parametrize("text", [ENGLISH, ENGLISH.upper()])
def test_a_kaldi_lattice_in_either_case(write, text):
    check(lattice_ie.extract(write("lattice.txt", kaldi_text({"u": sentence(text)}))))


@pytest.mark.parametrize("pattern", ["kaldi/wav2vec2", "k2/wav2vec2/*.fsa.txt"])
def test_ctc_lattices_give_a_grammar_s_times_and_posteriors(reference_data, pattern):
    inputs = sorted((reference_data / "formats").glob(pattern))
    by_model, by_grammar = (
        {
            (each.utterance, entity.text, entity.start, entity.end): entity.posterior
            for each in lattice_ie.extract(inputs, grammar=grammar, all_candidates=True)
            for entity in each.entities
            if entity.accepted or not grammar
        }
        for grammar in (None, "en")
    )
    assert by_grammar
    assert {key: by_model.get(key) for key in by_grammar} == pytest.approx(by_grammar)


def test_names_in_synthetic_speech(reference_data, write):
    """The decision may have been trained on these, so the floors only show that nothing broke."""
    dev = reference_data / "entities/spoken/dev"
    recordings = sorted({line.split()[1] for line in (dev / "segments").read_text().splitlines()})[1::5]
    inputs = sorted(path for each in recordings for path in dev.glob(f"lattices/{each}-*"))
    reference = [
        line
        for line in (dev / "reference.jsonl").read_text().splitlines(True)
        if json.loads(line)["doc"] in recordings
    ]
    scores = []
    for metadata in (None, dev / "metadata.jsonl"):
        results = list(lattice_ie.extract(inputs, data=dev, metadata=metadata))
        scores.append(lattice_ie.score_entities(results, write("part.jsonl", "".join(reference))).names.f1)
    assert scores[0] > 45 and scores[1] > max(60, scores[0] + 5)


@pytest.mark.parametrize("options", [{}, {"all_candidates": True, "supports": 2, "prune": 0.1}])
@pytest.mark.parametrize("has_metadata", [False, True])
@pytest.mark.parametrize(
    "lattice", [Lattice([], {0: 0.0}), sausage("!SIL", {"<eps>": 0.5, "!SIL": 0.5}), sentence("<unk>")]
)
def test_an_utterance_without_words_has_no_entities(write, lattice, has_metadata, options):
    metadata = write("names.txt", "Barack Obama\n") if has_metadata else None
    source = write("lattice.txt", kaldi_text({"u": lattice}))
    (result,) = lattice_ie.extract(source, metadata=metadata, **options)
    assert not named(result)


def test_an_hour_in_one_ctm(write):
    repeats = 9000 // len(ENGLISH.split()) + 1
    results = list(lattice_ie.extract(write("talk.ctm", ctm(f"{ENGLISH} " * repeats))))
    starts = [entity.start for each in results for entity in each.entities if entity.text == "barack obama"]
    assert starts == pytest.approx([0.8 + 4.4 * at for at in range(repeats)])


def test_all_that_extract_ships_with_is_under_25_mb():
    package = Path(lattice_ie.__file__).parent
    files = [path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    files = [path for path in files if not path.is_relative_to(package / "topics")]
    assert sum(path.stat().st_size for path in files if path.suffix != ".py") < 25_000_000


@pytest.mark.parametrize("language", SENTENCES)
def test_each_model_has_a_card(language):
    assert built_in_languages() == sorted(SENTENCES)
    card, settings = (BUILT_IN / language / "MODEL_CARD.md").read_text(), built_in_model(language).settings
    assert settings.language == language and {"time", "amount"} <= {*settings.types, *settings.rule_types}
    assert all(each in card for each in ["## Training data", "## Limits", *settings.types])
