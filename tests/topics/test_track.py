"""Topic tracking, on invented news."""

import json
import random
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import lattice_ie
from lattice_ie import LatticeIEError, TrackedTopic
from lattice_ie.formats.tracked_topics import read_tracked_topics
from lattice_ie.topics.terms import Bag, joined
from lattice_ie.topics.tracking import tracker as tracker_module
from lattice_ie.topics.tracking.background import Background, damped_counts, stacked
from lattice_ie.topics.tracking.entries import Entries, nearest_rows
from lattice_ie.topics.tracking.models import TopicModels
from lattice_ie.topics.tracking.tracker import Description, Tracker

ROOT = Path(__file__).parents[2]
SUBJECTS = {
    "volcano": "volcano lava ash eruption crater magma sulphur evacuation",
    "football": "football goal striker referee penalty stadium league keeper",
    "court": "judge jury verdict lawyer witness appeal prison trial",
    "farm": "wheat harvest tractor drought barley farmer cattle silo",
    "space": "rocket orbit satellite astronaut launch capsule moon telescope",
    "music": "violin concert orchestra opera singer piano melody choir",
    "health": "doctor vaccine hospital nurse fever surgeon clinic patient",
    "rail": "train railway station ticket platform carriage signal tunnel",
}
COMMON = "said today people report week official city country morning group"
VOLCANO = [TrackedTopic("volcano", ["volcano"])]


def story(subject, chance, n_words=14):
    words = chance.choices(SUBJECTS[subject].split(), k=n_words - 6) + chance.choices(COMMON.split(), k=6)
    return " ".join(words)


def news(n_stories, seed=0):
    chance, names = random.Random(seed), list(SUBJECTS)
    return [story(names[at % len(names)], chance) for at in range(n_stories)]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def bag(*terms):
    return Bag(np.zeros(len(terms), np.int32), np.array(terms, np.int32), np.ones(len(terms)))


@pytest.fixture
def documents(write):
    def documents(texts, name="stream.jsonl", **fields):
        return write(name, jsonl({"id": f"d{at}", "text": text, **fields} for at, text in enumerate(texts)))

    return documents


@pytest.fixture
def past(documents):
    return documents(news(240, seed=1), "past.jsonl")


@pytest.fixture
def show(write):
    """Stories of 25 s: two on a volcano with one between them, and a third 125 s later."""
    subjects = ["court", "volcano", "farm", "volcano", "space", "music", "rail", "health", "court", "volcano"]
    chance = random.Random(2)
    words = " ".join(story(subject, chance, 50) for subject in subjects).split()
    rows = (f"show 1 {at / 2} {0.05 if at % 10 == 9 else 0.5} {word}\n" for at, word in enumerate(words))
    return write("show.ctm", "".join(rows))


def scores(topics, stream, **options):
    return [each.score for each in lattice_ie.track(topics, stream, all_trials=True, **options)]


@pytest.mark.parametrize("has_past", [True, False])
def test_expansion_finds_a_story_without_the_keyword(documents, past, has_past):
    stream = documents([*([] if has_past else news(240)), "lava ash crater magma", "judge jury said today"])
    options = {"past": past if has_past else (), "adaptation": False}
    on, off = scores(VOLCANO, stream, **options)[-2:]
    assert on > tracker_module.THRESHOLD > off
    assert scores(VOLCANO, stream, expansion=False, **options)[-2] < 1


def test_adaptation_follows_a_new_event(documents, past):
    topic = [TrackedTopic("zorb", ["zorblat"])]
    stream = documents([*["zorblat zorblat capsule capsule"] * 5, "capsule"])
    adapted, fixed = (
        scores(topic, stream, past=past, expansion=False, adaptation=on) for on in (True, False)
    )
    assert adapted[0] == fixed[0] > tracker_module.THRESHOLD
    assert adapted[-1] > fixed[-1] + 0.1


def test_a_keyword_that_the_past_lacks_hits_only_where_it_is(documents, past):
    stream = documents([*news(16), f"{news(1)[0]} zorblat", "today"])
    hits = lattice_ie.track([TrackedTopic("zorb", ["Zorblat"])], stream, past=past)
    assert [each.id for each in hits] == ["d16"]


def test_no_score_depends_on_a_later_story_or_another_topic(documents):
    texts, other = news(90), TrackedTopic("court", examples=["The jury gave its verdict."])
    whole = scores(VOLCANO, documents(texts))
    assert scores(VOLCANO, documents([*texts[:50], *["volcano judge"] * 9]))[:50] == pytest.approx(whole[:50])
    assert scores([other, *VOLCANO], documents(texts))[1::2] == pytest.approx(whole, abs=2e-3)


def test_the_labels_of_the_past_are_not_used(documents, past):
    labelled, stream = documents(news(240, seed=1), "labelled.jsonl", topics=["volcano"]), documents(news(9))
    assert scores(VOLCANO, stream, past=labelled) == scores(VOLCANO, stream, past=[past])


def test_the_raw_score_is_the_likelihood_ratio():
    background = Background([damped_counts(bag(1, 2)), damped_counts(bag(2, 3))], np.array([1]))
    models = TopicModels(background, stacked([damped_counts(bag(1))]), 0.25)
    (of_1, of_3), weights = background.probability[[0, 2]], background.weight[[0, 2]]
    counts = np.array([1 + np.log(2), 1])
    ratios = np.log([(0.25 + 0.75 * of_1) / of_1, 0.75 * of_3 / of_3])
    length = np.sqrt(np.sum((counts * weights) ** 2) + 1)
    assert models.scores(damped_counts(bag(1, 3, 1))) == pytest.approx([counts @ ratios / length], rel=1e-5)


def test_a_likelier_word_scores_higher():
    def score(posterior):
        tracker = Tracker([Description("one", bag(1), [])], [bag(2, 3), bag(3, 4), bag(1, 5)])
        return tracker.score(bag(1, 2, 3)._replace(expected=np.array([posterior, 1, 1])))[0]

    assert score(0.001) < score(0.3) < score(0.9)


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(tracker_module, "_MOST_RECENT", 20)
    tracker = Tracker([Description("one", bag(1), [])])
    for at in range(200):
        assert np.isfinite(tracker.score(bag(1 + at % 3, 10 + at))).all()
    assert tracker._models._counts.shape[0] <= 24
    assert tracker.score(joined([])).tolist() == [0]


def test_neighbours_agree_with_brute_force():
    dense = np.random.default_rng(0).random((30, 12)).clip(0.6) - 0.6
    products = dense @ dense.T * (1 - np.eye(30))
    products[products < np.sort(products)[:, [-3]]] = 0
    matrix = Entries(*map(np.ascontiguousarray, dense.nonzero()), dense[dense > 0], dense.shape)
    assert nearest_rows(matrix, 3).dense() == pytest.approx(products, abs=1e-6)


def test_windows_cover_a_recording_and_near_hits_merge(show, past):
    trials = list(lattice_ie.track(VOLCANO, show, past=past, all_trials=True))
    assert (trials[0].id, trials[0].start, round(trials[-1].end)) == ("show#1", 0, 250)
    assert all(20 < each.end - each.start < 32 for each in trials[:-1])
    assert all(8 < step < 16 for step in np.diff([each.start for each in trials]))
    first, second = lattice_ie.track(VOLCANO, show, past=past)
    assert 10 <= first.start <= 30 and 95 <= first.end <= 115 and second.start >= 210
    assert first.score == max(each.score for each in trials if each.start < 150)


def test_stories_are_trials_in_the_order_of_time(show, past, write):
    boundaries = write("stories.txt", "c show 75 100\na show 0 25\nb show 25 50\nsilent show 900 950\n")
    trials = lattice_ie.track(VOLCANO, show, past=past, boundaries=boundaries, all_trials=True)
    found = [(each.id, each.start, each.on_topic) for each in trials]
    assert found == [("a", 0, False), ("b", 25, True), ("c", 75, True), ("silent", 900, False)]


def test_written_keywords_meet_spoken_words(documents, past):
    topics = [TrackedTopic("maker", ["QXZ"]), TrackedTopic("rate", ["15%"])]
    hits = lattice_ie.track(topics, documents(["q x z said", "fifteen percent today"]), past=past)
    assert [(each.topic, each.id) for each in hits] == [("maker", "d0"), ("rate", "d1")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.jsonl", jsonl([{"topic": "a", "keywords": ["x y", "z"], "examples": ["T\nOne, two."]}])),
        ("t.csv", '\ufeffTopic;Keywords;Title;Text\r\na;x y, z;;\r\n\r\na;;T;"One, two."\r\n;;U;None.\r\n'),
    ],
)
def test_forms_of_the_topics_file(write, name, content):
    assert read_tracked_topics(write(name, content)) == [TrackedTopic("a", ["x y", "z"], ["T\nOne, two."])]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"keywords": "lava"}, 'line 1 has no "topic"'),
        ({"topic": "", "keywords": "lava"}, 'line 1 has an empty "topic"'),
        ({"topic": "a", "words": "lava"}, 'no "keywords", "examples" or "text" for a'),
        ({"topic": "a", "keywords": [["lava"]]}, "neither text nor a number"),
        ({"topic": "a", "keywords": "the, of"}, "a has only stop words"),
        ({"topics": [], "text": "lava"}, "names no topics"),
    ],
)
def test_bad_topics(write, documents, row, cause):
    with pytest.raises(LatticeIEError, match=cause):
        list(lattice_ie.track(write("t.jsonl", jsonl([row])), documents(["lava"])))


def test_the_command(cli, write, documents, past):
    topics, stream, output = write("t.csv", "topic,keywords\nv,volcano\n"), documents(news(4)), write("o", "")
    assert cli("track", topics, stream, "--past", past, "-o", output).status == 0
    (hit,) = map(json.loads, output.read_text().splitlines())
    assert hit.pop("score") > tracker_module.THRESHOLD
    assert hit == {"topic": "v", "id": "d0", "recording": "d0", "start": None, "end": None, "on_topic": True}
    assert len(cli("track", topics, stream, "--all").out.splitlines()) == 4

    assert cli("track", topics, write("empty.jsonl", ""), "-o", output).status == 2
    assert output.read_text()
    assert cli("track", topics, stream, "--threshold", 1000, "-o", output).status == 0
    assert not output.read_text()
    for own in (topics, past):
        assert "would overwrite" in cli("track", topics, stream, "--past", past, "-o", own).err


def test_the_manual(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs/tracking.md").read_text()
    run = cli(*shlex.split(re.search(r"lattice-ie (track sample.*)", page)[1]))
    assert "ballooning" in run.out
    assert all(line in page for line in run.out.splitlines())
