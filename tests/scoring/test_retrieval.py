import json

import pytest

import lattice_ie

QRELS = "1 0 a 1\n1 0 b 2\n1 0 c 0\n1 0 never 1\n2 0 a 1\n3 0 z 1\n"
HITS = [("1", "c", 9), ("1", "a", 8), ("1", "a", 7), ("1", "b", 6), ("2", "a", 1), ("9", "a", 1)]


def run_of(hits):
    return "".join(f"{query} Q0 {story} 1 {score} x\n" for query, story, score in hits)


def test_measures_count_a_story_once_and_a_query_with_no_hits_as_zero(write):
    report = lattice_ie.score_retrieval(write("run", run_of(HITS)), write("qrels", QRELS))
    assert (report.queries, report.missing, report.unscored) == (3, 1, 1)
    assert (report.map, report.mrr, report.p_at_1, report.p_at_10) == pytest.approx(
        (((1 / 2 + 2 / 3) / 3 + 1) / 3, 0.5, 1 / 3, 0.1), abs=1e-6
    )


def test_runs_json_lines_and_hits_score_alike(write, cli):
    hits = [lattice_ie.Hit(query, story, "r", None, None, score) for query, story, score in HITS]
    lines = "".join(json.dumps({"query": q, "id": story, "score": score}) + "\n" for q, story, score in HITS)
    qrels, windows = write("qrels", QRELS), "\ufeff" + run_of(HITS[::-1]).replace("\n", "\r\n")
    first, second = (
        cli("score", "retrieval", write("run", text), "--reference", qrels).lines for text in (lines, windows)
    )
    assert first == second
    assert first[0]["map"] == lattice_ie.score_retrieval(hits, qrels).map
    assert "by_query" not in first[0]
    table = cli("score", "retrieval", write("run", lines), "--ref", qrels, "--by-query", "--format", "table")
    assert table.out.splitlines()[2].split() == ["2", "1.0000", "1.0000", "1.0000", "0.1000"]


def test_ties_go_to_the_later_id_and_three_columns_are_read(write):
    qrels = write("qrels", "query-id\tcorpus-id\tscore\n1\ta\t1\n")
    assert lattice_ie.score_retrieval(write("run", run_of([(1, "a", 1), (1, "b", 1)])), qrels).mrr == 0.5
    assert lattice_ie.score_retrieval([], qrels).map == 0


@pytest.mark.parametrize(
    ("run", "qrels", "message"),
    [
        ("1 Q0 a 1\n", QRELS, "line 1 is not a hit"),
        ("1 Q0 a 1 nan x\n", QRELS, "no number"),
        ("", "1 0 a yes\n", "line 1 is not 'query 0 story relevance'"),
        ("", "\n", "holds no judgements"),
    ],
)
def test_bad_files_are_named(write, run, qrels, message):
    with pytest.raises(lattice_ie.LatticeIEError, match=message):
        lattice_ie.score_retrieval(write("run", run), write("qrels", qrels))
