import itertools
import json
import math
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

import lattice_ie
from lattice_ie.topics.segmenting.habits import pause_cue, turn_cue
from lattice_ie.topics.segmenting.search import best_edges, story_posteriors
from tests.helpers.lattices import kaldi_text, sausage
from tests.helpers.reading import as_people_save

ROOT = Path(__file__).parents[2]
FLOOD, BANK, VACCINE, FOOTBALL = slice(4, 9), slice(9, 13), slice(13, 16), slice(16, 19)


@pytest.fixture
def sentences(programme):
    return [line.split(maxsplit=1)[1] for line in (programme / "text").read_text().splitlines()]


def firsts(stories):
    return [int(each.utterances[0][-2:]) for each in stories]


def test_the_search_agrees_with_enumeration():
    scores, cuts = np.random.default_rng(0).normal(size=(6, 6)) * 2, {}
    for is_cut in itertools.product([False, True], repeat=5):
        edges = (0, *itertools.compress(range(1, 6), is_cut), 6)
        cuts[edges] = math.exp(sum(scores[first, past - 1] for first, past in itertools.pairwise(edges)))
    expected = np.zeros((6, 6))
    for edges, weight in cuts.items():
        for first, past in itertools.pairwise(edges):
            expected[first, past - 1] += weight / sum(cuts.values())
    posteriors, total = story_posteriors(scores)
    assert posteriors == pytest.approx(expected) and total == pytest.approx(math.log(sum(cuts.values())))
    assert tuple(best_edges(scores)) == max(cuts, key=cuts.get)


def test_the_sample_programme(programme):
    stories = list(lattice_ie.stories(programme / "text", data=programme))
    assert firsts(stories)[:5] == [1, 5, 10, 14, 17]
    assert [each.kind for each in (*stories[:2], stories[-1])] == ["headlines", "story", "filler"]
    topics = [[topic.topic for topic in each.topics if topic.accepted] for each in stories[:5]]
    assert topics == [[], ["Disasters and accidents"], ["Economy and business"], ["Health"], ["Sports"]]
    assert {"vaccine", "malaria"} <= set(stories[3].key_terms) and "five" not in stories[3].key_terms
    assert "5 %" in [each.value for each in stories[2].entities]
    assert stories[1].speakers == ["speaker1", "speaker2", "speaker3"]
    assert [each.first_word for each in stories[1:]] == [each.end_word for each in stories[:-1]]


def test_the_documented_example(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs" / "stories.md").read_text()
    command, shown = re.search(r"lattice-ie (stories sample.*?)\n\n(.*?\n)\n", page, re.DOTALL).groups()
    assert textwrap.dedent(shown) in cli(*command.split()).out


@pytest.mark.parametrize("language", ["en", "sw"])
def test_text_needs_no_model_speakers_or_times(language, sentences, write):
    text = " ".join(f"{each.capitalize()}." for each in sentences[4:16])
    path = write("news.jsonl", json.dumps({"id": "news", "text": text}))
    stories = list(lattice_ie.stories(path, topics=False, entities=False, language=language))
    assert " ".join(each.text for each in stories).lower() == " ".join(sentences[4:16])
    assert all(each.start is None and not each.topics and not each.rejected for each in stories)
    if language == "en":
        assert [each.text.split()[1] for each in stories] == ["of", "central", "say"]


def test_an_article_stays_whole(sentences, write):
    path = write("news.jsonl", json.dumps({"id": "a", "text": ". ".join(sentences[FLOOD])}))
    assert [each.story for each in lattice_ie.stories(path, entities=False)] == ["a-001"]


def test_entities_with_no_times_go_to_their_own_stories(sentences, write):
    path = write("news.jsonl", json.dumps({"id": "news", "text": ". ".join(sentences[4:16])}))
    stories = lattice_ie.stories(path, grammar=write("things.tsv", "thing\tmalaria\nthing\tschools\n"))
    assert [[entity.text for entity in each.entities] for each in stories] == [["schools"], [], ["malaria"]]


def test_a_transcript_of_a_whole_recording_is_cut_at_its_pauses(sentences, write):
    rows, clock, starts = [], 0.0, []
    for sentence in sentences[4:16]:
        starts.append(clock)
        rows += [f"news 1 {clock + at / 4} 0.25 {word}\n" for at, word in enumerate(sentence.split())]
        clock += len(sentence.split()) / 4 + 0.5
    stories = lattice_ie.stories(write("news.ctm", "".join(rows)), entities=False)
    assert [each.start for each in stories] == [starts[0], starts[5], starts[9]]


def test_short_utterances_in_any_order(sentences, write):
    pieces = [
        (at, each.split()[first : first + 5])
        for at, each in enumerate(sentences[4:16])
        for first in range(0, len(each.split()), 5)
    ]
    write(
        "data/segments",
        "".join(f"u{at} news {2 * at + of} {2 * at + of + 2}\n" for at, (of, _) in enumerate(pieces)),
    )
    path = write(
        "data/text", "".join(f"u{at} {' '.join(words)}\n" for at, (_, words) in [*enumerate(pieces)][::-1])
    )
    stories = lattice_ie.stories(path, data=path.parent, entities=False)
    assert [each.text.split()[1] for each in stories] == ["of", "central", "say"]


def test_a_long_recording_is_cut_alike_all_through(sentences, write):
    lines = [
        line for _ in range(30) for story in (FLOOD, BANK, VACCINE, FOOTBALL) for line in sentences[story]
    ]
    write("data/segments", "".join(f"u{at} day {at} {at + 1}\n" for at in range(len(lines))))
    path = write("data/text", "".join(f"u{at} {line}\n" for at, line in enumerate(lines)))
    stories = list(lattice_ie.stories(path, data=path.parent, entities=False))
    assert [each.start for each in stories] == [15 * turn + at for turn in range(30) for at in (0, 5, 9, 12)]
    assert {each.kind for each in stories} == {"story"}


def test_a_story_may_be_longer_than_the_searchs_window(sentences, write):
    lines = [sentences[5]] * 300 + sentences[BANK]
    path = write("news.jsonl", json.dumps({"id": "news", "text": ". ".join(lines)}))
    stories = list(lattice_ie.stories(path, entities=False))
    assert [each.first_word for each in stories] == [0, 300 * len(sentences[5].split())]


def test_anchors_are_found_from_their_turns():
    speakers = np.array([7, 2, 3, 2, 7, 4, 4, 7, 5, 1, 6, 1, 8, 1, 9, 1, 10, 7])
    usual = turn_cue(speakers).log_odds(None)
    assert (
        usual[speakers == 7][1:].min() > usual[speakers == 1].max() > usual[~np.isin(speakers, [1, 7])].max()
    )
    learnt = turn_cue(speakers).log_odds(np.isin(speakers, [1, 7]).astype(float))
    assert learnt[speakers == 1].min() > 1 > 0 > learnt[speakers == 2].max()


def test_pauses_that_say_nothing_lose_their_weight():
    pauses = np.tile([0.3, 0.3, 0.3, 3.0, 0.3], 40)
    cue, is_long = pause_cue(pauses), pauses > 1
    assert cue.log_odds(is_long.astype(float))[is_long].min() > cue.log_odds(None)[is_long].max() > 1
    assert np.abs(cue.log_odds(np.full(200, 0.2))).max() < 0.2


def test_known_boundaries_cut_inside_an_utterance(write, cli):
    lattice = write(
        "lattice.txt", kaldi_text({"news": sausage("river", "flood", {"new": 0.6, "goal": 0.4}, "york")})
    )
    for content in as_people_save("late news 0.2 9\nearly news 0 0.2\nnone news 10 11\n"):
        run = cli(
            "stories",
            lattice,
            "--boundaries",
            write("b.txt", content),
            "--no-entities",
            "--frame-shift",
            0.01,
        )
        assert [(each["story"], each["text"], each["end"]) for each in run.lines] == [
            ("late", "new york", 9),
            ("early", "river flood", 0.2),
            ("none", "", 11),
        ]
        assert [each["key_terms"] for each in run.lines[1:]] == [["flood", "river"], []]


def test_its_own_output_serves_as_boundaries(programme, cli, tmp_path):
    call = ("stories", programme / "text", "--data", programme, "--no-entities")
    cli(*call, "-o", tmp_path / "stories.jsonl")
    again = cli(*call, "--boundaries", tmp_path / "stories.jsonl").lines
    assert [(each["story"], each["text"]) for each in again] == [
        (each["story"], each["text"]) for each in cli(*call).lines
    ]


def test_boundaries_need_times(write, cli):
    texts = write("a.jsonl", '{"id": "news", "text": "rain"}\n{"id": "other", "text": "goal"}\n')
    run = cli("stories", texts, "--boundaries", write("b.txt", "s news 0 5\n"), "--no-entities")
    assert run.status == 1 and "news has no times" in run.err and "such as other" in run.err
    assert [each["story"] for each in run.lines] == ["other-001"]


def test_a_topic_grammar_gives_the_probability_of_any_match(write, model):
    lattices = {
        name: sausage({"rain": 0.5, "reign": 0.5}, {"rain": 0.2, "train": 0.8}) for name in ("u1", "u2")
    }
    path, grammar = write("lattices.txt", kaldi_text(lattices)), write("topics.tsv", "weather\train\n")
    options = {
        "data": write("data/segments", "u1 news 0 1\nu2 news 1 2\n").parent,
        "whole": True,
        "entities": False,
    }
    ((topic,),) = (each.topics for each in lattice_ie.stories(path, topic_grammar=grammar, **options))
    assert (topic.topic, topic.posterior) == ("weather", pytest.approx(1 - (0.5 * 0.8) ** 2))
    (story,) = lattice_ie.stories(path, topic_grammar=grammar, model=model, **options)
    assert {"weather", "floods"} <= {each.topic for each in story.topics}


def test_descriptors_and_grammar_topics_follow_the_stories(sentences, write):
    path = write("news.jsonl", json.dumps({"id": "news", "text": ". ".join(sentences[4:16])}))
    tree = write("tree.tsv", "label\tparent\nhealth\t\nvaccine\thealth\nriver\t\n")
    stories = list(lattice_ie.stories(path, thesaurus=tree, topic_grammar=tree, entities=False))
    counts = [{each.label: each.count for each in story.descriptors} for story in stories]
    assert counts == [{"river": 2}, {}, {"health": 3, "vaccine": 2}]
    assert [{each.topic for each in story.topics} for story in stories] == [
        {"river"},
        set(),
        {"health", "vaccine"},
    ]


def test_entities_are_those_of_extract_for_any_number_of_jobs(cli):
    inputs = (ROOT / "sample" / "lattices", "--data", ROOT / "sample")
    stories = cli("stories", *inputs).lines
    assert [entity for each in stories for entity in each["entities"]] == [
        entity for each in cli("extract", *inputs).lines for entity in each["entities"]
    ]
    assert cli("stories", *inputs, "--jobs", 3).lines == stories


def test_each_whisper_file_is_in_its_own_language(write, cli):
    texts = {"fr": " Le tribunal a condamné l'accusé à la prison.", "es": " El tribunal condenó al acusado."}
    files = [
        write(
            f"{code}.json", json.dumps({"language": code, "segments": [{"start": 0, "end": 3, "text": text}]})
        )
        for code, text in texts.items()
    ]
    run = cli("stories", *files)
    assert [[topic["topic"] for topic in each["topics"][:1]] for each in run.lines] == [["Justice"], []]
    assert (
        run.status == 0 and "es: has no built-in model, so its stories have no topics or entities" in run.err
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--topic-threshold", "0"], "--topic-threshold"),
        (["--descriptor-levels", "0"], "--descriptor-levels"),
        (["--no-entities", "--grammar", "en"], "--no-entities"),
        (["--model", "nowhere"], "`train topics` makes one"),
        (["--model", "fr", "--language", "de"], "is a model of 'fr'"),
    ],
)
def test_a_wrong_call_is_named(options, cause, programme, cli):
    run = cli("stories", programme / "text", *options)
    assert run.status == 2 and cause in run.err


def test_the_first_spoken_show_is_cut_where_its_stories_begin(reference_data):
    news = reference_data / "topics" / "spoken-news"
    true = {
        row["start"] for row in map(json.loads, (news / "stories.jsonl").open()) if row["show"] == "show01"
    }
    stories = lattice_ie.stories(sorted(news.glob("lattices/show01-*")), data=news, entities=False)
    assert len(true ^ {each.start for each in stories}) <= 2


def test_a_recording_that_comes_back_is_refused(write, cli):
    files = [
        write(f"{at}.ctm", f"{name} 1 {at} 1 rain\n") for at, name in enumerate(["news", "other", "news"])
    ]
    run = cli("stories", *files, "--no-entities")
    assert run.status == 1 and "came earlier" in run.err
    assert [each["story"] for each in run.lines] == ["news-001", "other-001"]


def test_a_show_with_no_speakers_or_utterances_is_still_cut(reference_data, write):
    rows = (reference_data / "topics" / "spoken-news" / "1best.ctm").read_text().splitlines(True)
    show = write("show.ctm", "".join(row for row in rows if row.startswith("show16 ")))
    assert 8 <= len(list(lattice_ie.stories(show, entities=False))) <= 14
