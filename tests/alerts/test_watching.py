"""Watching a folder."""

import json
import sys
from contextlib import closing
from pathlib import Path

import pytest

import lattice_ie

SAMPLE = Path(__file__).parents[2] / "sample"


def document(name, text="tin"):
    return json.dumps({"id": name, "text": text}) + "\n"


@pytest.fixture
def watch(desk, tmp_path):
    (tmp_path / "in").mkdir()
    desk.profile('keywords = ["tin", "pilots"]')
    options = {"interval": 0.001, "settle": 0, "entities": False, "topics": False}
    return lambda **own: closing(
        lattice_ie.watch_alerts(desk.profiles, desk.index, tmp_path / "in", **options | own)
    )


def raised(run):
    return [each.recording for each in run.alerts]


def test_new_and_changed_files_alert_and_a_bad_one_is_reported_once(watch, write):
    with watch() as runs:
        assert raised(next(runs)) == []
        write("in/bad.slf", b"\x00\xff nonsense")
        (problem,) = next(runs).problems
        assert "bad.slf" in problem
        write("in/day/a.jsonl", document("a"))
        write("in/b.jsonl.part", document("b"))
        assert (raised(run := next(runs)), run.problems) == (["a"], [])
        write("in/day/a.jsonl", document("a") + document("c"))
        assert raised(next(runs)) == ["c"]
    write("in/bad.slf", document("d"))
    with watch() as runs:
        assert [raised(next(runs)), raised(next(runs))] == [["d"], []]


def test_a_recording_in_parts_alerts_once(watch, write):
    with watch(data=SAMPLE) as runs:
        found = []
        for path in sorted((SAMPLE / "lattices").iterdir()):
            write(f"in/{path.name}", path.read_bytes())
            found.append(raised(next(runs)))
    assert found == [[], [], ["bulletin"], [], [], []]


def test_a_file_must_rest_first(watch, write, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("lattice_ie.index.alerts.watching.monotonic", lambda: clock[0])
    with watch(settle=3) as runs:
        next(runs)
        for clock[0], text in [(1, "t"), (3, "ti"), (5, "tin"), (7, None)]:
            if text:
                write("in/a.jsonl", document("a", text))
            assert raised(next(runs)) == []
        clock[0] = 8
        assert raised(next(runs)) == ["a"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs leases")
def test_a_file_that_is_open_for_writing_waits(watch, tmp_path):
    with watch() as runs:
        with (tmp_path / "in" / "a.jsonl").open("w") as file:
            print(document("a"), file=file, flush=True)
            assert raised(next(runs)) == []
        assert raised(next(runs)) == ["a"]


def test_profiles_are_read_again_and_a_slip_in_them_stops_nothing(desk, watch, write):
    with watch() as runs:
        next(runs)
        desk.profile("keywords = [")
        write("in/a.jsonl", document("a"))
        assert (raised(run := next(runs)), len(run.problems), next(runs).problems) == (["a"], 1, [])
        desk.profile('keywords = ["zinc"]')
        write("in/b.jsonl", document("b", "zinc"))
        assert raised(next(runs)) == ["b"]
