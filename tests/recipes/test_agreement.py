"""tools/compare_decoders.py, and the times on which three decoders must agree."""

import json
import subprocess
import sys

from tests.helpers.recipes import RECIPES


def compare(*files):
    tool = RECIPES.parent / "tools" / "compare_decoders.py"
    return subprocess.run([sys.executable, tool, *map(str, files)], capture_output=True, text=True)


def rows(done):
    assert done.returncode == 0, done.stderr
    lines = [line for line in done.stdout.splitlines() if line.startswith("| ")]
    return [line.strip("| ").split(" | ") for line in lines[1:]]


def line(recording, *mentions):
    entities = [{"text": text, "start": start, "end": end} for text, start, end in mentions]
    return json.dumps({"recording": recording, "entities": entities}) + "\n"


def test_the_nearest_mentions_are_paired_however_far_apart(write):
    first = line("a", ("rome", 1, 1.5), ("rome", 4, 4.5), ("u. s.", 7, 8), ("paris", 9, 9.5))
    second = line("a", ("ROME", 4.1, 4.5), ("U S", 7, 8.3), ("PARIS", 19, 19.5)) + line("b", ("ROME", 1, 1.5))
    done = compare(f"one={write('1.jsonl', first)}", f"two={write('2.jsonl', second)}")
    assert rows(done) == [["one, two", "3", "33.3%", "0.30 s", "10.00 s"]]
    assert "a 'paris': one (9.0, 9.5), two (19.0, 19.5)" in done.stdout


def test_entities_without_times_are_refused(write):
    done = compare(
        write("1.jsonl", line("a", ("rome", 1, 2))), write("2.jsonl", line("a", ("rome", None, None)))
    )
    assert done.returncode == 1 and "2.jsonl" in done.stderr and "with times" in done.stderr


def test_kaldi_k2_and_our_own_search_agree_within_a_tenth_of_a_second(
    kaldi_run, k2_run, lj_decoded, cli, tmp_path
):
    own = tmp_path / "own.jsonl"
    assert cli("extract", lj_decoded, "--data", lj_decoded, "-o", own).status == 0
    found = rows(compare(kaldi_run / "entities.jsonl", k2_run / "exp" / "entities.jsonl", own))
    assert len(found) == 3
    for _, pairs, share, *_ in found:
        assert int(pairs) >= 8 and share == "100.0%"
