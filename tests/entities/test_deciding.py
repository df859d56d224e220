"""`extract` with a model, over whole recordings."""

import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

import lattice_ie
from tests.helpers.lattices import kaldi_text, random_lattice, sausage, sentence
from tests.helpers.models import ctm, named

SAMPLE = Path(__file__).parents[2] / "sample"
FAINT = sausage("in", {"pairs": 0.85, "paris": 0.15})


def random_utterances(count, n_recordings=5):
    """The recordings take turns."""
    words = ["angela", "merkel", "paris", "said"]
    return {
        f"r{seed % n_recordings}-{seed}": random_lattice(random.Random(seed), words) for seed in range(count)
    }


def accepted(results):
    return {each.utterance: [entity for entity in each.entities if entity.accepted] for each in results}


def test_an_entity_off_the_best_path_is_found(decide):
    (result,) = decide({"a-1": sausage("in", {"pairs": 0.55, "paris": 0.45})})
    (entity,) = result.entities
    assert (result.text, entity.type, entity.text, entity.value) == ("in pairs", "gsp", "paris", "Paris")
    assert (entity.start, entity.end, entity.posterior) == pytest.approx((0.1, 0.2, 0.45))


def test_evidence_is_pooled_over_a_recording_and_no_further(decide):
    results = decide({"a-1": FAINT, "b-1": FAINT, "a-2": "to paris", "b-2": "to berlin"})
    assert list(map(named, results)) == [[("gsp", "Paris")], [], [("gsp", "Paris")], [("gsp", "Berlin")]]


def test_the_threshold_decides_what_is_accepted(decide):
    (entity,) = decide({"a-1": FAINT}, all_candidates=True)[0].entities
    assert not entity.accepted and entity.value == "Paris"
    assert decide({"a-1": FAINT}, threshold=entity.confidence)[0].entities
    assert not decide({"a-1": FAINT}, threshold=entity.confidence + 1e-3)[0].entities


@pytest.mark.parametrize("rules", [None, "org\tmerkel said\nprod\tparis\nprod\tsaid angela\n"])
def test_accepted_entities_are_disjoint_in_order_and_the_same_with_all(decide, write, rules):
    utterances, grammar = random_utterances(150), rules and write("more.tsv", rules)
    plain, listed = (decide(utterances, grammar=grammar, all_candidates=each) for each in (False, True))
    assert [each.utterance for each in plain] == list(utterances)
    assert {each.utterance: each.entities for each in plain} == accepted(listed)
    assert 100 < sum(len(each.entities) for each in plain) < sum(len(each.entities) for each in listed)
    assert all(one.end <= other.start for each in plain for one, other in pairwise(each.entities))
    for each in listed:
        assert each.entities == sorted(each.entities, key=lambda entity: (entity.start, -entity.end))


@pytest.mark.parametrize("model", ["toy", "en"])
def test_files_their_order_and_jobs_change_nothing(archive, write, toy, model):
    utterances = random_utterances(60)
    source, data = archive(utterances)
    options = {"model": toy if model == "toy" else model, "data": data, "all_candidates": True}
    expected = {each.utterance: each for each in lattice_ie.extract(source, **options)}
    for jobs, order in [(1, sorted(utterances)), (3, list(utterances)), (2, list(utterances)[::-1])]:
        files = [
            write(f"{at}.txt", kaldi_text({key: utterances[key] for key in order[at : at + 7]}))
            for at in range(0, len(order), 7)
        ]
        assert list(lattice_ie.extract(files, jobs=jobs, **options)) == [expected[key] for key in order]


@pytest.mark.parametrize("files", [["a1 a2 b1"], ["a1", "a2", "b1"], ["a1 b1 a2"], ["a2", "a1 b1"]])
def test_a_transcript_s_recording_needs_no_data_folder(write, toy, files):
    rows = {"a1": "a 1 0 1 merkel\n", "a2": "a 1 60 1 angela\na 1 61 1 merkel\n", "b1": "b 1 0 1 merkel\n"}
    paths = [write(f"{at}.ctm", "".join(map(rows.get, each.split()))) for at, each in enumerate(files)]
    results = lattice_ie.extract(paths, model=toy)
    found = sorted((each.recording, entity.value) for each in results for entity in each.entities)
    assert found == [("a", "Angela Merkel"), ("a", "Angela Merkel"), ("b", "Merkel")]


def test_the_sample_gives_the_same_entities_with_all_and_with_jobs():
    plain, listed, threaded = (
        list(lattice_ie.extract(SAMPLE / "lattices", data=SAMPLE, **options))
        for options in ({}, {"all_candidates": True}, {"jobs": 3})
    )
    assert plain == threaded and accepted(plain) == accepted(listed)
    assert ("gsp", "New Delhi") in [pair for each in plain for pair in named(each)]
    assert all(one.end <= other.start for each in plain for one, other in pairwise(each.entities))


@pytest.fixture
def broken(archive, write):
    """A recording whose third utterance cannot be read."""
    source, data = archive(
        {"a-1": "merkel spoke", "a-2": "angela merkel", "a-3": "so lost", "b-1": "to paris"}
    )
    parts = source.read_text().replace("1\t2\tlost", "1\tx\tlost").split("\n\n")[:4]
    return [write(f"{at}.txt", f"{part}\n\n") for at, part in enumerate(parts)], data


def test_a_failed_utterance_leaves_the_rest_of_its_recording(cli, broken, toy):
    run = cli("extract", *broken[0], "--data", broken[1], "--model", toy)
    assert run.status and "a-3" in run.err
    values = [(line["utterance"], line["entities"][0]["value"]) for line in run.lines]
    assert values == [("a-1", "Angela Merkel"), ("a-2", "Angela Merkel"), ("b-1", "Paris")]


def test_what_came_before_a_raised_failure_is_given_out(broken, toy):
    results = lattice_ie.extract(broken[0], data=broken[1], model=toy)
    assert [named(next(results)), named(next(results))] == [[("pers", "Angela Merkel")]] * 2
    with pytest.raises(lattice_ie.InputError, match="a-3"):
        next(results)


@pytest.mark.parametrize(
    ("others", "value"),
    [
        ({"a-2": "angela merkel spoke"}, "Angela Merkel"),
        ({"a-2": "angela merkel's speech"}, "Angela Merkel"),
        ({"b-1": "angela merkel spoke"}, "Merkel"),
        ({"a-2": "angela smith spoke"}, "Merkel"),
        ({"a-2": "angela merkel and max merkel"}, "Merkel"),
    ],
)
def test_a_surname_is_linked_to_the_one_full_name_of_its_recording(decide, others, value):
    (entity,) = decide({"a-1": "then merkel left", **others})[0].entities
    assert (entity.text, entity.value) == ("merkel", value)


@pytest.mark.parametrize(
    ("recording", "title", "value"),
    [
        ("a", "A day with Angela Merkel", "Angela Merkel"),
        ("b", "A day with Angela Merkel", "Merkel"),
        ("a", "When Angela Merkel met Max Merkel", "Merkel"),
    ],
)
def test_a_surname_is_linked_through_metadata(decide, write, recording, title, value):
    metadata = write("metadata.jsonl", json.dumps({"recording": recording, "title": title}))
    results = decide({"a-1": "then merkel left", "b-1": "nothing"}, metadata=metadata)
    assert named(results[0]) == [("pers", value)]


def test_a_name_in_metadata_is_found_exactly(decide, write):
    utterances = {"a-1": "we went to green mcbride again"}
    assert not decide(utterances)[0].entities
    (entity,) = decide(utterances, metadata=write("names.txt", "Green McBride\tplace\n"))[0].entities
    assert (entity.type, entity.value, entity.recovered) == ("gsp", "Green McBride", False)


def test_a_name_in_metadata_is_found_by_its_sound(write):
    source = write(
        "talk.ctm", ctm("yesterday the president my three paula series center said that he would go")
    )
    source.write_text(source.read_text().replace("0.98", "0.5"))
    metadata = write("names.txt", "Maithripala Sirisena\tperson\n")
    (result,) = lattice_ie.extract(source, metadata=metadata, all_candidates=True)
    found = [each for each in result.entities if each.value == "Maithripala Sirisena" and each.recovered]
    assert any(each.type == "pers" and "series" in each.heard for each in found)


def test_a_grammar_replaces_the_built_in_model_but_adds_to_a_chosen_one(decide, write):
    grammar = write("more.tsv", "drug\taspirin\nteam\tparis united\nfirst\tangela\n")
    utterances = {"a-1": "angela merkel took aspirin in berlin with paris united"}
    drug, team = ("drug", "aspirin"), ("team", "paris united")
    assert named(decide(utterances, model=None, grammar=grammar)[0]) == [("first", "angela"), drug, team]
    expected = [("pers", "Angela Merkel"), drug, ("gsp", "Berlin"), team]
    assert named(decide(utterances, grammar=grammar)[0]) == expected


def test_topics_and_speakers_come_with_a_model(write, toy):
    source, topics = write("talk.ctm", ctm("to paris and berlin")), write("topics.tsv", "travel\tto paris\n")
    turns = "SPEAKER talk 1 0 1 <NA> <NA> ann <NA> <NA>\nSPEAKER talk 1 1 1 <NA> <NA> bob <NA> <NA>\n"
    results = list(lattice_ie.extract(source, model=toy, topic_grammar=topics, data=write("t.rttm", turns)))
    assert [entity.speaker for each in results for entity in each.entities] == ["ann", "bob"]
    assert results[0].topics[0].topic == "travel"


def test_a_lattice_without_times_gives_entities_in_order(decide):
    (result,) = decide({"a-1": sentence("angela merkel left paris for berlin", frames_a_slot=0)})
    assert named(result) == [("pers", "Angela Merkel"), ("gsp", "Paris"), ("gsp", "Berlin")]
    assert {entity.start for entity in result.entities} == {None}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--language", "fi"], "no built-in entity model for the language 'fi'"),
        (["--model", "nowhere"], "nowhere: is no folder"),
        (["--model", "fr", "--language", "de"], "is a model of 'fr'"),
        (["--grammar", "en", "--tagger", "any"], "pass --model too"),
        (["--threshold", "0"], "--threshold must lie"),
    ],
)
def test_bad_options_are_named(cli, options, message):
    run = cli("extract", SAMPLE / "lattices", *options)
    assert run.status == 2 and message in run.err and not run.out


@pytest.mark.parametrize("command", [["extract"], ["explain", "Paris"]])
def test_the_model_is_never_overwritten(cli, write, toy, command):
    content = (toy / "entities.model").read_bytes()
    model = write("model/entities.model", content)
    run = cli(*command, write("talk.ctm", ctm("to paris")), "--model", model.parent, "-o", model)
    assert run.status == 2 and model.read_bytes() == content
