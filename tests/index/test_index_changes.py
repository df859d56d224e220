"""Adding, replacing and removing, alone and beside other processes."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec
import pytest

import lattice_ie
from lattice_ie import Index, LatticeIEError
from lattice_ie.index.database import connect
from lattice_ie.index.writing import Writer

add_to_index = partial(lattice_ie.add_to_index, entities=False)  # Their model is slow to load.
SAMPLE = Path(__file__).parents[2] / "sample"
PROGRAMME = SAMPLE / "programme"
LINES = (PROGRAMME / "text").read_text().splitlines(keepends=True)
QUERIES = ["river rescue", '"interest rates"', "speaker:speaker2", "cup AND final", "new delhi", "balloon"]
# It says when each recording is committed, and can stop for good with the next one half written.
WRITER = """
import sys, time
from pathlib import Path
import lattice_ie
from lattice_ie.index import postings

index, stops_at, *files = sys.argv[1:]
append = postings.append

def append_and_stop(database, new):
    database.execute("PRAGMA cache_size = 1")
    append(database, new)
    print("stopped", flush=True)
    time.sleep(300)

print("ready", flush=True)
sys.stdin.readline()
for file in files:
    if Path(file).stem == stops_at:
        postings.append = append_and_stop
    lattice_ie.add_to_index(index, file, entities=False)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "news.index"


@pytest.fixture
def ctm(write):
    def ctm(recording, text, start=0):
        rows = (f"{recording} 1 {start + at / 2} 0.5 {word}\n" for at, word in enumerate(text.split()))
        return write(f"{start}/{recording}.ctm", "".join(rows))

    return ctm


@pytest.fixture
def writer(path):
    started = []

    def writer(files, stops_at=""):
        command = [sys.executable, "-c", WRITER, path, stops_at, *files]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        assert started[-1].stdout.readline() == "ready\n"
        return started[-1]

    yield writer
    for process in started:
        with process:
            process.kill()


def contents(path):
    with Index(path) as index:
        stories = [index.story(n) for each in index.recordings() for n in index.numbers(each.recording)]
        hits = [sorted(index.search(each, top=100), key=lambda hit: (hit.id, hit.start)) for each in QUERIES]
    return [msgspec.structs.replace(each, entities=[]) for each in stories], hits


def found(path, query):
    with Index(path) as index:
        return sorted({hit.recording for hit in index.search(query, top=100, feedback=False, sounds=False)})


def is_sound(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize(("source", "data"), [(SAMPLE / "lattices", SAMPLE), (PROGRAMME / "text", PROGRAMME)])
def test_adding_twice_changes_no_byte(path, source, data):
    assert add_to_index(path, source, data=data, entities=True) == lattice_ie.Added(added=1)
    before = path.read_bytes()
    assert add_to_index(path, source, data=data, entities=True) == lattice_ie.Added(unchanged=1)
    assert path.read_bytes() == before


def test_a_changed_utterance_replaces_the_old_one(path, write, tmp_path):
    new = "evening-15 the zebra was given to five thousand keepers\n"
    add_to_index(path, PROGRAMME / "text", data=PROGRAMME)
    assert found(path, '"side effects"') == ["evening"]
    assert add_to_index(path, write("new/text", new), data=PROGRAMME) == lattice_ie.Added(changed=1)
    assert (found(path, '"side effects"'), found(path, "zebra")) == ([], ["evening"])
    add_to_index(tmp_path / "whole", write("text", "".join([*LINES[:14], new, *LINES[15:]])), data=PROGRAMME)
    assert contents(path) == contents(tmp_path / "whole")


def test_a_changed_document_replaces_the_old_one(path, write):
    for text in ("The river rose.", "The zebra ran."):
        add_to_index(path, write("a.jsonl", f'{{"id": "a", "text": "{text}"}}\n'))
    assert (found(path, "river"), found(path, "zebra")) == ([], ["a"])


@pytest.mark.parametrize("seed", range(2))
def test_a_transcript_may_arrive_in_parts_in_any_order(path, write, tmp_path, seed):
    lines = random.Random(seed).sample(LINES, len(LINES))
    for part in range(3):
        add_to_index(path, write(f"{part}/text", "".join(lines[part::3])), data=PROGRAMME)
    add_to_index(tmp_path / "whole", PROGRAMME / "text", data=PROGRAMME)
    stories, hits = contents(path)
    assert len(stories) > 1 and all(hits[:4])
    assert (stories, hits) == contents(tmp_path / "whole")


def test_lattices_may_arrive_in_parts_in_any_order(path, tmp_path):
    files = sorted((SAMPLE / "lattices").iterdir())
    for part in (files[4:], files[:4:2], files[1:4:2]):
        add_to_index(path, part, data=SAMPLE)
    add_to_index(tmp_path / "whole", files, data=SAMPLE)
    assert contents(path) == contents(tmp_path / "whole")


def test_ctm_parts_of_one_recording_are_joined_and_replaced_by_time(path, ctm):
    def text():
        return " ".join(story.text for story in contents(path)[0])

    parts = [ctm("r", "tennis ends", 200), ctm("r", "floods rise"), ctm("r", "banks fail", 100)]
    for part in parts:
        add_to_index(path, part)
    assert text() == "floods rise banks fail tennis ends"
    assert [add_to_index(path, part).unchanged for part in parts] == [1, 1, 1]
    add_to_index(path, ctm("r", "banks thrive", 100))
    assert text() == "floods rise banks thrive tennis ends"
    add_to_index(path, ctm("r", "again " * 500))
    assert set(text().split()) == {"again"}


def test_removing_leaves_none_of_its_words_in_the_file(path, ctm, cli):
    add_to_index(path, [ctm(f"kept{at}", "the river rose") for at in range(15)])
    for text in ("quagga by the river", "xylograph by the river"):
        add_to_index(path, ctm("hushhush", text))
    assert b"xylograph" in path.read_bytes()
    assert "nothing was removed" in cli("index", "remove", path, "hushhush", "absent").err
    assert found(path, "xylograph") == ["hushhush"]
    with Index(path):  # As a server would have it.
        assert cli("index", "remove", path, "hushhush").status == 0
        stored = b"".join(each.read_bytes() for each in path.parent.glob("news.index*"))
    assert [word for word in (b"xylograph", b"quagga", b"hushhush") if word in stored] == []
    assert len(found(path, "river")) == 15


def test_an_emptied_index_can_be_searched_and_filled(path, ctm):
    add_to_index(path, file := ctm("r", "the river rose"))
    lattice_ie.remove_from_index(path, "r")
    with Index(path) as index:
        assert index.search("river kathmandu") == index.search("NOT river") == []
        assert not next(lattice_ie.find_keywords(index, ["river"])).detections
        add_to_index(path, file)
        assert [hit.recording for hit in index.search("river")] == ["r"]


def test_a_snapshot_does_not_see_a_later_commit(path, ctm):
    add_to_index(path, ctm("a", "the river rose"))
    with Index(path) as index:
        with index.snapshot():
            before = index.search("river")
            with closing(connect(path)) as database, (writer := Writer(database)).changing(purges=True):
                writer.remove("a")
            assert index.search("river") == before != []
        assert index.search("river") == []


def test_searches_go_on_during_a_write_and_a_kill_loses_only_that_write(path, ctm, writer):
    files = [ctm(name, f"the river rose in {name}") for name in ("york", "leeds", "hull")]
    add_to_index(path, files[0])
    process = writer(files[1:], stops_at="hull")
    print(file=process.stdin, flush=True)
    assert process.stdout.readline() == "stopped\n"
    assert found(path, "river") == ["leeds", "york"]
    process.kill()
    process.wait()
    assert is_sound(path) and found(path, "river OR hull") == ["leeds", "york"]
    assert add_to_index(path, files) == lattice_ie.Added(added=1, unchanged=2)
    assert found(path, "hull") == ["hull"]


def test_two_writers_make_and_fill_one_index_while_it_is_searched(path, ctm, writer):
    processes = [
        writer(
            [
                ctm(name, "the river rose", 1000 * own + 10 * at)
                for at in range(2)
                for name in (f"r{own}{at}", "both")
            ]
        )
        for own in range(2)
    ]
    for process in processes:
        print(file=process.stdin, flush=True)
    seen = []
    while any(process.poll() is None for process in processes):
        try:
            now = found(path, "river")
        except LatticeIEError:
            assert not seen
            now = []
        assert set(seen) <= set(now)
        seen = now
        time.sleep(0.1)
    assert [process.returncode for process in processes] == [0, 0]
    assert is_sound(path) and len(found(path, "river")) == 5
    assert len(next(lattice_ie.find_keywords(path, ["river"])).detections) == 8


@pytest.mark.parametrize("kind", ["text", "one byte", "database"])
def test_a_file_that_is_no_index_is_left_alone(path, ctm, cli, kind):
    if kind == "database":
        with closing(sqlite3.connect(path)) as database:
            database.execute("CREATE TABLE mine (x)")
    else:
        path.write_text("my notes\n" * 100 if kind == "text" else "x")
    before = path.read_bytes()
    for call in (
        ["index", "add", path, ctm("r", "river")],
        ["search", path, "x"],
        ["index", "remove", path, "r"],
    ):
        run = cli(*call)
        assert run.status == 2 and str(path) in run.err and "index" in run.err.replace(str(path), "")
    assert path.read_bytes() == before


def test_a_missing_index_is_not_made_by_a_search(path, ctm, cli):
    assert "`index add` makes one" in cli("search", path, "x").err
    assert not path.exists()
    assert "`index add` makes one" in cli("index", "add", path.parent, ctm("r", "river")).err


def test_a_newer_format_is_refused(path, ctm, cli):
    add_to_index(path, file := ctm("r", "river"))
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    for call in (["index", "add", path, file], ["search", path, "x"]):
        assert "has format 99. Upgrade" in cli(*call).err


def test_an_index_in_a_read_only_folder_can_be_searched(ctm, tmp_path):
    path, file = tmp_path / "shelf ?#%" / "news.index", ctm("r", "the river rose")
    add_to_index(path, file)
    # Permissions bind root only without its capabilities.
    unprivileged = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    if unprivileged and (not shutil.which("setpriv") or subprocess.run([*unprivileged, "true"]).returncode):
        pytest.skip("root can write anywhere")
    script = f"""
import lattice_ie
print(lattice_ie.Index({str(path)!r}).search("river", sounds=False)[0].recording)
lattice_ie.remove_from_index({str(path)!r}, "r")"""
    path.parent.chmod(0o555)
    try:
        done = subprocess.run([*unprivileged, sys.executable, "-c", script], capture_output=True, text=True)
    finally:
        path.parent.chmod(0o755)
    assert done.stdout == "r\n", done.stderr
    assert "LatticeIEError" in done.stderr and "readonly" in done.stderr


def test_a_reader_without_locks_notices_a_write(path, ctm, monkeypatch):
    add_to_index(path, ctm("a", "the river rose"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        index = Index(path)
    with index:
        assert index.search("river")
        add_to_index(path, ctm("b", "the river fell"))
        with pytest.raises(LatticeIEError, match="it has changed"):
            index.search("river")


@pytest.mark.parametrize(
    "date", ["2024-03-31", "31/03/2024", "31 March 2024", "2024-03-31T18:00:00Z", "20240331"]
)
def test_dates_come_from_metadata_and_stay(path, ctm, write, date):
    file = ctm("r", "the river rose")
    add_to_index(path, file, metadata=write("metadata.csv", f"recording,Date,title\nr,{date},Floods\n"))
    assert add_to_index(path, file).added == 0
    with Index(path) as index:
        assert (index.recording("r").date, index.recording("r").metadata["title"]) == ("2024-03-31", "Floods")
        assert [hit.date for hit in index.search("date:2024-03")] == ["2024-03-31"]


def test_a_date_may_be_empty_or_be_corrected(path, ctm, write):
    for date, expected in [("", []), ("2023-01-01", []), ("2024-01-01", ["r"])]:
        metadata = write("metadata.csv", f"recording,date,title\nr,{date},Floods\n")
        add_to_index(path, ctm("r", "the river rose"), metadata=metadata)
        assert found(path, "date:2024") == expected


def test_an_ambiguous_date_stops_the_job_before_it_begins(path, ctm, write):
    with pytest.raises(LatticeIEError, match="for r, the date '01/02/2024' may be either"):
        add_to_index(path, ctm("r", "river"), metadata=write("m.csv", "recording,date\nr,01/02/2024\n"))
    assert not path.exists()
