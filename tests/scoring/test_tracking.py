import json
from statistics import NormalDist
from xml.etree import ElementTree

import numpy as np
import pytest

from lattice_ie import LatticeIEError, score_tracking
from lattice_ie.scoring.detection import TRACKING, det_curve, error_rates, minimum_cost

LABELS = "id,topics\na,oil\nb,oil\nc,<R&D>\nd,\n"


def trials(topic, threshold, **scores):
    return [
        {"topic": topic, "id": name, "score": s, "on_topic": s >= threshold} for name, s in scores.items()
    ]


TRIALS = trials("oil", 8, a=9, b=7, c=5, d=5) + trials("<R&D>", 2, a=1, b=2, c=3, d=1)


def test_the_minimum_is_that_of_trying_every_threshold():
    random = np.random.default_rng(1)
    is_target = random.random((4, 200)) < np.c_[[0.05, 0.1, 0.2, 0.5]]
    scores = (random.normal(size=is_target.shape) + 2 * is_target).round(1)
    curve, costs = det_curve(scores, is_target), []
    for threshold, *rates in zip(*curve, strict=True):
        rows = list(zip(scores >= threshold, is_target, strict=True))
        miss, false_alarm = np.mean([(1 - yes[on].mean(), yes[~on].mean()) for yes, on in rows], axis=0)
        assert rates == pytest.approx([miss, false_alarm])
        assert error_rates(scores >= threshold, is_target) == pytest.approx((miss, false_alarm))
        costs.append(miss + 4.9 * false_alarm)
    assert minimum_cost(scores, is_target) == pytest.approx(min(costs))
    assert minimum_cost(np.zeros(200), is_target[0]) == pytest.approx(TRACKING.normalised(1.0, 0.0))


def test_own_thresholds_and_one_for_all(write):
    report = score_tracking(TRIALS, write("l.csv", LABELS))
    assert (report.topics["oil"].cost, report.topics["oil"].threshold) == (0.5, 7)
    assert report.cost == pytest.approx((0.5 + 4.9 / 3) / 2, abs=1e-6)
    assert (report.mean_min_cost, report.min_cost, report.threshold, report.missing) == (0, 0.5, 7, 0)


def test_trials_that_are_left_out_are_a_no(write, caplog):
    labels, results = write("l.csv", LABELS), trials("oil", -9, a=-5) + trials("tea", 0, a=1)
    report = score_tracking(results, labels)
    assert (report.cost, report.min_cost, report.missing, report.left_out_topics) == (0.5, 0.5, 3, ["tea"])
    assert "track --all" in caplog.text
    report = score_tracking(results, labels, topics=["oil", "<R&D>"])
    assert (report.cost, report.topics["<R&D>"].threshold) == (0.75, None)


def test_a_story_takes_its_best_window_but_not_one_that_grazes_it(write):
    labels = write("l.csv", "story,recording,start,end,topic\na,n,0,40,oil\nb,n,40,80,\nc,n,80,84,oil\n")
    windows = [(0, 1), (25, 9), (50, 2), (75, 6), (200, 9)]
    results = [
        {
            "topic": "oil",
            "id": at,
            "recording": "n",
            "start": at,
            "end": at + 20,
            "score": s,
            "on_topic": s > 7,
        }
        for at, s in windows
    ]
    report = score_tracking(results, labels)
    assert (report.miss, report.false_alarm, report.min_cost, report.threshold) == (0.5, 0, 0, 6)
    assert report.unscored == 1


@pytest.mark.parametrize(
    ("results", "cause"),
    [
        ([], "no results"),
        (trials("tea", 0, a=1), "no story on any topic that was tracked, such as tea"),
        (trials("oil", 0, x=1), "matches no result"),
        (trials("oil", 0, a=float("nan")), "its score is nan"),
        ([{"topic": "oil", "id": "a", "score": 1}], "on_topic"),
    ],
)
def test_bad_results(write, results, cause):
    with pytest.raises(LatticeIEError, match=cause):
        score_tracking(results, write("l.csv", LABELS))


def test_the_command_and_its_plot(cli, write, tmp_path):
    results, plot = write("r.jsonl", "\n".join(map(json.dumps, TRIALS))), tmp_path / "det.svg"
    call = ("score", "tracking", results, "--ref", write("l.csv", LABELS))
    (report,) = cli(*call, "--det", plot, "--false-alarm-cost", 1, "--target-prior", 0.5).lines
    assert report["cost"] == pytest.approx(1 / 4 + 1 / 6, abs=1e-6)
    picture = ElementTree.parse(plot)
    assert [each.text for each in picture.findall(".//{*}g[@class='topic']/{*}title")] == ["<R&D>", "oil"]
    low, at, high = map(NormalDist().inv_cdf, (0.0001, 1 / 6, 0.99))
    dot = picture.find(".//{*}g[@class='actual']/{*}circle")
    assert float(dot.get("cx")) == pytest.approx(460 * (at - low) / (high - low), abs=0.1)
    assert "mean, at one threshold" in cli(*call, "--format", "table").out
    assert "both --det and -o" in cli(*call, "--det", plot, "-o", plot).err
    assert "ends in .svg" in cli(*call, "--det", tmp_path / "det.png").err
