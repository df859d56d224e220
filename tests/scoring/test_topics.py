import json

import pytest

from lattice_ie import LatticeIEError, Topic, score_topics


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def result(name, rest=None, **posteriors):
    topics = [{"topic": topic, "posterior": p, "accepted": p > 0.5} for topic, p in posteriors.items()]
    return {"story": name, "recording": name, "topics": topics} | (rest or {})


LABELS = "id,topics\na,oil|ship\nb,oil\nc,gold\nd,gold\ne,\nf,\n"
RESULTS = [
    result("a", oil=0.9, ship=0.4),
    result("b", gold=0.8, oil=0.6),
    result("c", gold=0.3),
    result("e", oil=0.1),
    result("stray", oil=1.0),
]


def test_every_figure_of_a_small_case(write, caplog):
    report = score_topics(RESULTS, write("labels.csv", LABELS))
    assert (report.stories, report.hits, report.hit_rate, report.missing, report.unscored) == (
        6,
        2,
        0.5,
        2,
        1,
    )
    assert (report.all.labelled, report.all.found, report.all.right, report.micro_f1) == (5, 3, 2, 0.5)
    assert {topic: each.f1 for topic, each in report.topics.items()} == {"gold": 0, "oil": 1, "ship": 0}
    assert report.macro_f1 == pytest.approx(1 / 3, abs=1e-6)
    assert report.micro_f1_with_top == 0.6
    assert report.macro_f1_with_top == pytest.approx((0.5 + 0.8) / 3, abs=1e-6)
    rejection = report.rejection
    assert (rejection.on_topic_rejected, rejection.off_topic, rejection.off_topic_rejected) == (1, 2, 1)
    assert report.brier == pytest.approx((0.01 + 0.36 + 0.64 + 0.16 + 0.49 + 1 + 0.01) / 6, abs=1e-6)
    assert report.calibration.ece == pytest.approx((2 * 0.35 + 0.7 + 0.1) / 4)
    assert "count as missed: 2, such as d" in caplog.text
    assert "not scored: 1, such as stray" in caplog.text


def test_automatic_stories_match_by_time_even_where_their_ids_are_the_references(write):
    labels = write("l.csv", "story,show,start,end,topic\ns1,n,0,30,oil\ns2,n,30,60,gold\ns3,n,60,90,ship\n")
    results = [
        result("s1", {"recording": "n", "start": 0, "end": 5}, ship=0.9),
        result("s2", {"recording": "n", "start": 5, "end": 33}, oil=0.9),
        result("s3", {"recording": "n", "start": 33, "end": 60}, gold=0.9),
    ]
    report = score_topics(results, labels)
    assert (report.hits, report.missing, report.unscored) == (2, 1, 1)


def test_a_story_inside_another_takes_its_own_result(write):
    stories = [
        {"story": "all", "recording": "n", "start": 0, "end": 60, "topics": ["oil"]},
        {"story": "part", "recording": "n", "start": 10, "end": 20, "topics": ["gold"]},
    ]
    report = score_topics(stories, write("l.jsonl", lines(stories)))
    assert (report.hit_rate, report.brier, report.calibration) == (1, None, None)


def test_the_topics_of_extract_are_accepted_from_a_half(write):
    results = [{"utterance": "a", "recording": "n", "topics": [Topic("oil", 0.7), Topic("ship", 0.2)]}]
    report = score_topics(results, write("l.csv", "id,topic\na,oil;ship\n"))
    assert (report.hit_rate, report.all.precision, report.all.recall) == (1, 1, 0.5)


@pytest.mark.parametrize(
    ("results", "cause"),
    [
        ([result("x", oil=1)], "matches no result by id or by time: it has such as a"),
        ([result("a", oil=1)] * 2, "second result for a"),
        ([result("a", oil=2)], "is not a result of stories"),
        ([{"id": "a"}], 'no "topics"'),
        ([{"topics": []}], 'neither "story" nor "id"'),
        ([], "no results"),
    ],
)
def test_bad_results(write, results, cause):
    with pytest.raises(LatticeIEError, match=cause):
        score_topics(results, write("labels.csv", LABELS))


def test_the_command(cli, write, tmp_path):
    results, labels = write("r.jsonl", lines(RESULTS)), write("labels.csv", LABELS)
    call = ("score", "topics", results, "--ref", labels)
    assert cli(*call, "--plot", tmp_path / "p.svg").lines[0]["hit_rate"] == 0.5
    assert "2 topics: confidence 0.850, right 0.500" in (tmp_path / "p.svg").read_text()
    assert "hit rate 0.500 [ 2 / 4, 2 with no result ]" in cli(*call, "--format", "table").out
    assert [cli(*call, option, labels).status for option in ("-o", "--plot")] == [2, 2]
    assert labels.read_text() == LABELS
