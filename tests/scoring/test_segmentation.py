import gzip
import json
from itertools import pairwise

import numpy as np
import pytest

from lattice_ie import LatticeIEError, score_segmentation
from lattice_ie.scoring.segmentation import Cuts, boundary_counts, nearest_cuts, pk, window_diff

STORIES = "a n 0 39.5\nb n 40 80\n"
SEGMENTS = "".join(f"u{at} n {10 * at} {10 * at + 9.5}\n" for at in range(8))
SENTENCES = ["One , two [noise] three .", "Four five .", "Six seven .", "Eight nine ten ."]
TEXT = json.dumps({"id": "n", "sentences": SENTENCES, "boundaries": [2]})


def timed(*times, recording="n"):
    return [
        {"story": at, "recording": recording, "start": a, "end": b}
        for at, (a, b) in enumerate(pairwise(times))
    ]


def test_pk_and_window_diff_follow_their_definitions():
    random = np.random.default_rng(0)
    for units in range(2, 60):
        sides = [np.flatnonzero(random.random(units - 1) < 0.25) + 1 for _ in range(2)]
        k = min(max(round(units / (len(sides[0]) + 1) / 2), 1), units - 1)
        counts = [[sum(at < cut <= at + k for cut in side) for side in sides] for at in range(units - k)]
        assert pk(Cuts(units, *sides)) == np.mean([bool(a) != bool(b) for a, b in counts])
        assert window_diff(Cuts(units, *sides)) == np.mean([a != b for a, b in counts])
    assert pk(Cuts(1, np.array([0]), np.array([1]))) == 0


def test_a_boundary_is_matched_once():
    cuts = Cuts(20, np.array([0, 5, 7]), np.array([6, 12, 12, 20]))
    assert [boundary_counts(cuts, tolerance) for tolerance in (0, 1, 5)] == [(2, 3, 0), (2, 3, 1), (2, 3, 2)]


def test_positions_snap_to_the_nearest_gap():
    starts, ends = np.array([1.0, 10, 40]), np.array([9.0, 12, 50])
    assert nearest_cuts(np.array([0, 4.9, 5.1, 10.5, 13, 39, 46]), starts, ends).tolist() == [
        0,
        0,
        1,
        1,
        2,
        2,
        3,
    ]


def test_utterances_or_seconds(write):
    reference, data = write("ref.txt", STORIES), write("data/segments", SEGMENTS).parent
    report = score_segmentation(timed(0.7, 43, 80), reference, data=data)
    assert (report.unit, report.pk, report.boundaries.f1) == ("utterance", 0, 1)
    report = score_segmentation(timed(0.7, 43, 80), reference)
    assert (report.unit, report.pk, report.boundaries.found, report.boundaries.f1) == ("second", 0.1, 1, 0)
    assert (report.miss, report.false_alarm) == (3 / 15, 3 / 50)
    assert report.cost == pytest.approx((0.3 * 0.2 + 0.21 * 0.06) / 0.21, abs=1e-6)
    assert score_segmentation(timed(0, 43, 80), reference, tolerance=3).boundaries.f1 == 1


def test_sentences_by_words_or_by_times(write, caplog):
    reference = write("ref.jsonl", TEXT)
    results = [
        {"story": a, "recording": "n", "first_word": a, "end_word": b} for a, b in pairwise([0, 5, 10])
    ]
    report = score_segmentation(results, reference, window=3)
    assert (report.unit, report.pk, report.cost, caplog.text) == ("sentence", 0, 0, "")
    score_segmentation(results[:1], reference)
    assert "10 words in the reference and 5 in the results" in caplog.text
    data = write("data/segments", "".join(SEGMENTS.splitlines(True)[:4])).parent
    assert score_segmentation(timed(0, 20.4, 40), reference, data=data).boundaries.f1 == 1
    assert score_segmentation(timed(0, 10.4, 40), reference, data=data).pk == pytest.approx(2 / 3)


def test_a_recording_with_no_result_is_uncut(cli, write):
    results = write("r.jsonl", "\n".join(map(json.dumps, timed(0, 40, 80) + timed(0, 9, recording="x"))))
    call = ("score", "segmentation", results, "--ref", write("ref.txt", STORIES + STORIES.replace("n", "m")))
    (report,) = cli(*call).lines
    assert (report["missing"], report["unscored"], report["boundaries"]["recall"]) == (1, 1, 0.5)
    assert "by_recording" not in report
    table = cli(*call, "--by-recording", "--format", "table").out.splitlines()
    assert [row.split()[:2] for row in table[1:4]] == [["n", "0.000"], ["m", "0.333"], ["all", "0.167"]]


@pytest.mark.parametrize(
    ("results", "reference", "options", "cause"),
    [
        (timed(0, 9, recording="x"), STORIES, {}, "has none of the results' recordings"),
        ([{"story": "n"}], STORIES, {}, "has no times"),
        (timed(0, 9), TEXT, {}, 'no "first_word"'),
        (timed(0, 9), TEXT, {"data": SEGMENTS}, "4 sentences, but 8 utterances"),
        (timed(0, 9), STORIES, {"data": "u x 0 1"}, "no segments of the recording n"),
        (timed(0, 9), TEXT.replace("[2]", "[9]"), {}, "line 1 has 4 sentences"),
        (timed(0, 9), STORIES, {"window": 0}, "--window"),
        (timed(0, 9), STORIES, {"target_prior": 1}, "--target-prior"),
    ],
)
def test_bad_input(write, results, reference, options, cause):
    data = {"data": write("data/segments", options["data"]).parent} if "data" in options else {}
    with pytest.raises(LatticeIEError, match=cause):
        score_segmentation(results, write("ref", reference), **options | data)


def test_the_baselines_that_nltk_gave(reference_data):
    choi, news = reference_data / "topics/choi/3-11.jsonl.gz", reference_data / "topics/spoken-news"
    with gzip.open(choi) as file:
        uncut = [{"id": json.loads(line)["id"], "first_word": 0} for line in file]
    assert round(score_segmentation(uncut, choi).pk, 3) == 0.471

    speakers = dict(map(str.split, (news / "utt2spk").read_text().splitlines()))
    rows = list(map(str.split, (news / "segments").read_text().splitlines()))
    turns = [
        {"story": name, "recording": show, "start": float(start)}
        for before, (name, show, start, _) in pairwise([["", ""], *rows])
        if before[1] != show or (speakers[before[0]], speakers[name]) == ("reporter", "anchor")
    ]
    report = score_segmentation(turns, news / "stories.jsonl", data=news)
    assert (round(report.pk, 3), round(report.boundaries.f1, 3)) == (0.179, 0.784)
