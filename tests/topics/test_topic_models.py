import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

import lattice_ie
from lattice_ie.bundle import read_bundle, write_bundle
from lattice_ie.topics.model import BUILT_IN, built_in_languages, built_in_model
from lattice_ie.topics.models.calibration import ranking_of
from lattice_ie.topics.models.ngrams import fit_bigram, fit_unigram
from lattice_ie.topics.models.svm import fit_svms
from lattice_ie.topics.table import table_of
from lattice_ie.topics.terms import Bag
from tests.helpers.damage import damaged_copies
from tests.helpers.lattices import kaldi_text, sausage
from tests.helpers.models import toy_model

NEWS = {
    "en": ("The striker scored twice and his team won the cup final.", "Sports"),
    "fr": ("Le tribunal a condamné l'accusé à dix ans de prison.", "Justice"),
    "de": ("Ein Orkan bringt Sturm, Regen und Gewitter.", "Wetter"),
    "pt": ("O hospital confirmou novos casos da doença e pede vacinas.", "Saúde"),
}


def accepted(story):
    return {each.topic for each in story.topics if each.accepted}


@pytest.mark.parametrize("method", ["discriminative", "unigram", "bigram", "characters", "characters-mmi"])
def test_each_method_learns_and_is_calibrated(method, labelled, documents, classify, tmp_path):
    report = lattice_ie.train_topics(labelled, tmp_path / "model", method=method)
    assert report.held_out == 150 and report.held_out_hit_rate > 0.95
    unseen = list(documents(1, 200))
    stories = classify(*(each["text"] for each in unseen), model=tmp_path / "model")
    assert (
        np.mean(
            [story.topics[0].topic in each["topics"] for story, each in zip(stories, unseen, strict=True)]
        )
        > 0.95
    )
    expected = sum(topic.posterior for story in stories for topic in story.topics)
    assert expected == pytest.approx(sum(len(each["topics"]) for each in unseen), rel=0.15)


def test_a_story_may_have_several_topics_or_none(model, classify):
    both, neither, empty = classify(
        "rain and flood water from the river, and the farmers lost their wheat crop and barley harvest",
        "the orchestra played a symphony and the choir sang an opera at the concert hall last night",
        "and so it is",
        model=model,
    )
    assert accepted(both) == {"floods", "farming"} and not both.rejected
    assert neither.rejected and empty.rejected and neither.topics and empty.topics[0].posterior == 0


def test_meanings_carry_a_topic_to_words_that_training_lacked(model, classify):
    stories = classify("soybeans maize livestock", "goalkeeper midfielder soccer", model=model)
    assert [each.topics[0].topic for each in stories] == ["farming", "football"]


def test_a_word_off_the_best_path_decides(model, write):
    lattice = sausage({"we": 0.6, "wheat": 0.4}, {"have": 0.6, "harvest": 0.4}, {"again": 0.6, "grain": 0.4})
    (story,) = lattice_ie.stories(
        write("lattice.txt", kaldi_text({"u": lattice})), model=model, entities=False
    )
    assert (story.text, accepted(story)) == ("we have again", {"farming"})


def test_the_documented_table_trains(write, cli, classify, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "topics.md").read_text()
    table = write("labelled.csv", re.search(r"```csv[^\n]*\n(.*?)```", page, re.DOTALL)[1])
    assert cli("train", "topics", table, "-o", tmp_path / "model").status == 0
    assert "| farming | 2 |" in (tmp_path / "model" / "MODEL_CARD.md").read_text()
    stories = classify(
        "heavy rain flooded the river villages", "the match was a draw", model=tmp_path / "model"
    )
    assert [accepted(each) for each in stories] == [{"floods"}, set()]


@pytest.mark.parametrize("method", ["discriminative", "unigram", "bigram", "characters", "characters-mmi"])
@pytest.mark.parametrize("language", ["en", "sw"])
def test_one_document_a_topic_is_enough(method, language, write, classify, tmp_path):
    table = write("labelled.csv", "text,topic\nmvua mafuriko,Rain\nmpira,sport\n")
    assert lattice_ie.train_topics(table, tmp_path / "model", method=method, language=language).held_out == 0
    stories = classify("mafuriko", "mpira", "", model=tmp_path / "model")
    assert [each.topics[0].topic for each in stories[:2]] == ["Rain", "sport"] and stories[2].rejected


def test_a_model_keeps_its_topic_grammar(write, classify, tmp_path):
    rows = [
        f"{word},{topic}\n"
        for topic, words in [("x", "qa qb qc"), ("y", "za zb zc")]
        for word in words.split()
    ]
    grammar = write(
        "kinds.tsv", "".join(f"{letter}\t{letter}{other}\n" for letter in "qz" for other in "abcd")
    )
    lattice_ie.train_topics(
        write("labelled.csv", "text,topic\n" + "".join(rows)), tmp_path / "m", topic_grammar=grammar
    )
    grammar.unlink()
    assert [accepted(each) for each in classify("zd", "qd", model=tmp_path / "m")] == [{"y"}, {"x"}]


def test_training_twice_gives_the_same_bytes(model, labelled, tmp_path):
    lattice_ie.train_topics(labelled, tmp_path)
    assert (tmp_path / "topics.model").read_bytes() == (model / "topics.model").read_bytes()


def test_topics_that_differ_in_case_are_one(write, tmp_path):
    table = write("labelled.csv", "text,topic\nrain,Floods\nriver,floods\nwater,Floods\ngoal,sport\n")
    assert lattice_ie.train_topics(table, tmp_path / "model").topics == {"Floods": 3, "sport": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,topic\nrain,floods\nriver,floods\n", "needs two topics"),
        ("text,topic\nrain,floods\nand the,other\n", "'other' have no words"),
        ('text,topic\nrain,a\ngoal,b\nboth,"a, b"\n', "looks like several topics"),
        ("id,text\n1,rain\n", "topics"),
        (json.dumps({"topics": ["floods"]}), 'no "text"'),
    ],
)
def test_bad_training_data_is_refused(content, cause, write, cli, tmp_path):
    run = cli("train", "topics", write("labelled.csv", content), "-o", tmp_path / "model")
    assert run.status == 2 and cause in run.err and not (tmp_path / "model" / "topics.model").exists()


def test_a_folder_may_hold_both_kinds_of_model(labelled, write, tmp_path):
    toy_model().save(tmp_path / "both")
    card = write("both/MODEL_CARD.md", "of the entities")
    for _ in range(2):
        lattice_ie.train_topics(labelled, tmp_path / "both")
    assert card.read_text() == "of the entities" and card.with_name("MODEL_CARD.topics.md").is_file()
    text = write("a.jsonl", json.dumps({"id": 1, "text": "the river flood reached london on monday"}))
    (story,), (extraction,) = (
        job(text, model=tmp_path / "both") for job in (lattice_ie.stories, lattice_ie.extract)
    )
    assert story.topics[0].topic == "floods" and story.entities == extraction.entities


def test_the_machines_reach_the_optimum():
    random = np.random.default_rng(0)
    features, is_on, costs = (
        random.normal(size=(60, 8)) / 3,
        random.random((60, 35)) < 0.3,
        random.uniform(0.2, 2, 60),
    )
    weights = fit_svms(csr_array(features), csr_array(is_on.astype(float)), costs, np.zeros(8)).toarray()
    for topic in (0, 34):

        def loss(own, signs=2 * is_on[:, topic] - 1):
            return own @ own / 2 + costs @ (1 - signs * (features @ own)).clip(min=0) ** 2

        assert weights[:, topic] == pytest.approx(minimize(loss, np.zeros(8)).x, abs=0.05)


def test_unigram_and_bigram_probabilities_sum_to_one():
    random, terms = np.random.default_rng(0), np.arange(1, 7)
    bags = [Bag(*random.integers(1, 7, (2, 40), np.int32), np.ones(40)) for _ in range(6)]
    table, labels = table_of(bags), csr_array(np.eye(2)[[0, 1] * 3])
    unigram = fit_unigram(table.counts, table.terms, labels, 7)
    bigram = fit_bigram(table, labels, unigram)
    following = table_of([Bag(np.array([3]), np.array([term]), np.ones(1)) for term in terms])
    by_unigram, by_bigram = unigram.scores(following), bigram.scores(following, unigram)
    assert not np.allclose(by_unigram, by_bigram, atol=0.01)
    for scores in (by_unigram, by_bigram):  # A score is over the length plus one.
        assert unigram.general[terms] @ np.exp(2 * scores) == pytest.approx([1, 1], abs=1e-5)


def test_the_n_best_confidence_is_the_reports():
    assert ranking_of(np.array([[1.0, 9.0, 5.0, 3.0]]), np.ones(1)).confidence == pytest.approx(
        (9 - 4) / (9 - 1)
    )


@pytest.mark.parametrize("language", NEWS)
def test_each_built_in_model_knows_its_news(language, classify):
    assert built_in_languages() == sorted(NEWS)
    assert accepted(*classify(NEWS[language][0], language=language)) == {NEWS[language][1]}
    card = (BUILT_IN / language / "MODEL_CARD.md").read_text()
    assert all(each in card for each in ["CC BY", *built_in_model(language).settings.topics])


def test_the_built_in_models_are_small():
    assert sum(path.stat().st_size for path in BUILT_IN.glob("*/*")) < 6_500_000


@pytest.mark.parametrize("method", ["discriminative", "bigram", "characters"])
def test_models_of_format_1_open(method, classify):
    stored = json.loads(Path(__file__).with_name("format-1.json").read_text())
    (story,) = classify(stored["text"], model=Path(__file__).with_name(f"format-1-{method}.model"))
    assert {each.topic: each.posterior for each in story.topics} == pytest.approx(stored[method], abs=1e-4)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_model_is_refused_or_still_works(classify, tmp_path):
    path, n_refused = tmp_path / "topics.model", 0
    members = read_bundle(shutil.copy(Path(__file__).with_name("format-1-discriminative.model"), path), 1)
    for name, content in members.items():
        for damaged in [None, *damaged_copies(content, 4)]:
            with path.open("wb") as file:
                changed = members | {name: damaged}
                write_bundle(file, 1, {name: each for name, each in changed.items() if each is not None})
            try:
                assert classify("river flood", model=path)[0].text == "river flood"
            except lattice_ie.LatticeIEError as error:
                n_refused += "damaged" in str(error)
    assert n_refused > len(members)
