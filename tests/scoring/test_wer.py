"""Word error rates, against listing paths and against Kaldi."""

import json
import random
import re
import subprocess
from itertools import product

import numpy as np
import pytest

from lattice_ie.errors import InputError, LatticeIEError, OverBudgetError
from lattice_ie.pipeline.scoring import score_wer
from lattice_ie.scoring import alignment
from tests.helpers.lattices import FILLERS, Lattice, kaldi_text, random_lattice, sausage, sentence

EMPTY = Lattice([], {})


def distance(words, reference):
    row = list(range(len(reference) + 1))
    for word in words:
        above, row = row, [row[0] + 1]
        for place, wanted in enumerate(reference):
            row.append(min(above[place] + (word != wanted), above[place + 1] + 1, row[-1] + 1))
    return row[-1]


def strings(lattice):
    return {tuple(arc.word for arc in arcs if arc.word not in FILLERS) for arcs, _ in lattice.paths()}


def check(score, paths, reference):
    text, oracle = score.text.split(), score.oracle_text.split()
    assert score.oracle_errors == min(distance(path, reference) for path in paths)
    assert tuple(oracle) in paths
    assert distance(oracle, reference) == score.oracle_errors
    assert (
        score.errors == distance(text, reference) == score.substitutions + score.deletions + score.insertions
    )
    assert score.insertions - score.deletions == len(text) - len(reference)


@pytest.fixture
def score(write):
    def score(lattices, text, **options):
        return score_wer(write("lattices.txt", kaldi_text(lattices)), write("text", text), **options)

    return score


def test_the_oracle_is_the_least_distance_over_all_paths(score):
    generator = random.Random(0)
    lattices = {f"u{number}": random_lattice(generator) for number in range(300)}
    lengths = [*range(9), *range(9), 70]
    references = {name: generator.choices("abcd", k=generator.choice(lengths)) for name in lattices}
    report = score(
        lattices, "".join(f"{name} {' '.join(words)}\n" for name, words in references.items()), jobs=2
    )
    assert [each.utterance for each in report.by_utterance] == list(lattices)
    for each in report.by_utterance:
        check(each, strings(lattices[each.utterance]), references[each.utterance])
    assert report.words == sum(map(len, references.values()))
    assert report.oracle_wer == pytest.approx(100 * report.oracle_errors / report.words, abs=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_segments_are_joined_in_order_of_time_for_a_recording(score, write, seed):
    generator = random.Random(seed)
    lattices = {name: random_lattice(generator, words="ab") for name in "xyz"}
    data = write("data/segments", "z r 0 1\nx r 1 2\nempty r 2 3\ny r 3 4\n").parent
    reference = generator.choices("abc", k=generator.randint(1, 14))
    (found,) = score({"empty": EMPTY, **lattices}, f"r {' '.join(reference)}", data=data).by_utterance
    assert found.utterance == "r"
    check(found, {z + x + y for z, x, y in product(*(strings(lattices[name]) for name in "zxy"))}, reference)


def test_a_recording_with_segments_left_out_is_warned_of(score, write, caplog):
    data = write("data/segments", "x r 0 1\ny r 1 2\nz other 0 1\n").parent
    report = score({"x": sentence("a")}, "r a b\nother c\n", data=data)
    assert (report.words, report.deletions, report.missing) == (2, 1, 1)
    assert "no lattice for 1 segments of the recordings, such as y" in caplog.text


def test_words_compare_by_key_without_fillers(score):
    text = json.dumps({"id": 7, "text": "The U.S. [noise] won, <unk> again."})
    report = score({"7": sentence("the !SIL us WON(2) [laughter] again")}, text)
    assert (report.words, report.errors) == (4, 0)


def test_the_reference_defaults_to_the_data_folder(write):
    lattices, data = write("l.txt", kaldi_text({"u": sentence("a b")})), write("data/utt2spk", "u s\n").parent
    with pytest.raises(LatticeIEError, match="no reference"):
        score_wer(lattices)
    with pytest.raises(LatticeIEError, match="no file named text"):
        score_wer(lattices, data=data)
    write("data/text", "u a c\n")
    assert score_wer(lattices, data=data).wer == score_wer(lattices, data).wer == 50


def test_empty_unknown_and_absent_utterances(score, caplog):
    lattices = {"good": sausage("a", {"b": 0.4, "c": 0.6}), "empty": EMPTY, "unknown": sentence("a")}
    text, failures = "good a b\nempty a b c\nabsent a\n", []
    report = score(lattices, text, on_failure=failures.append)
    assert sorted(failure.utterance for failure in failures) == ["empty", "unknown"]
    assert (report.utterances, report.words, report.missing) == (2, 5, 1)
    assert (report.substitutions, report.deletions, report.wer, report.oracle_wer) == (1, 3, 80, 60)
    assert "1 of 3 transcripts, such as absent" in caplog.text
    with pytest.raises(InputError, match="unknown has no transcript"):
        score(lattices, text)


def test_a_repeated_utterance_counts_once(write):
    files = [write(name, kaldi_text({"u": sentence(name)})) for name in "ab"]
    failures = []
    assert score_wer(files, write("text", "u a"), on_failure=failures.append).errors == 0
    assert "second time" in str(*failures)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("r a\n", "give the segments with --data"),
        ("u a\nu b\n", "line 2 lists u a second time"),
        ('{"id": "u"}\n', "line 1 is not"),
        ("\n", "no transcripts"),
        ("u <unk>\n", "no error rate"),
    ],
)
def test_useless_references_are_explained(score, text, cause):
    with pytest.raises(LatticeIEError, match=cause):
        score({"u": sentence("a")}, text, on_failure=lambda failure: None)


def test_a_long_transcript(write):
    reference = [f"w{number}" for number in range(3000)]
    words = ["wrong" if place % 100 == 50 else word for place, word in enumerate(reference) if place % 30]
    files = [
        write(name, json.dumps({"id": "r", "text": " ".join(text)}))
        for name, text in (("hypothesis.jsonl", words), ("reference.jsonl", reference))
    ]
    report = score_wer(*files)
    assert (report.substitutions, report.deletions, report.insertions) == (20, 100, 0)


def test_half_a_million_arcs_against_three_thousand_words():
    n_slots, width = 3000, 170
    slot = np.arange(n_slots * width, dtype=np.int32) // width
    offsets = np.minimum(np.arange(n_slots + 2, dtype=np.int32), n_slots) * width
    words = np.arange(1, len(slot) + 1, dtype=np.int32)
    graph = alignment.WordGraph(offsets, slot + 1, words, np.arange(n_slots + 1) == n_slots)
    keys, reference = np.arange(len(words) + 1, dtype=np.int32), words[7::width].copy()
    reference[::10] = len(keys)
    assert alignment.closest_path([graph], reference, keys)[1:] == (300, 0, 0)
    with pytest.raises(OverBudgetError):
        alignment.closest_path([graph], np.tile(reference, 20), keys)


def test_a_lattice_past_the_limit_fails_by_name(score, monkeypatch):
    monkeypatch.setattr(alignment, "MAX_STATE_CELLS", 10)
    failures = []
    report = score(
        {"u": sentence("a"), "v": sentence("a b c d")}, "u a\nv a b c\n", on_failure=failures.append
    )
    assert (report.utterances, report.missing) == (1, 0)
    assert "utterance v is too large" in str(*failures)


@pytest.mark.parametrize("name", ["mono", "tri2"])
def test_counts_equal_kaldis(kaldi, reference_data, write, name):
    folder = reference_data / "formats/kaldi/indonesian"
    lattices = folder / f"{name}.lat.1.gz"
    report = score_wer(lattices, folder / "text", words=folder / "words.txt", acoustic_scale=0.1)

    def run(program, *arguments):
        return subprocess.run([kaldi / program, *arguments], capture_output=True, text=True, check=True)

    ids = dict(line.split() for line in (folder / "words.txt").read_text().splitlines())
    spellings = {number: word for word, number in ids.items()}
    fillers = [number for word, number in ids.items() if word[0] in "<!" and number != "0"]
    rows = [line.split() for line in (folder / "text").read_text().splitlines()]
    lines = (" ".join([key, *(ids.get(word, "99999") for word in words)]) for key, *words in rows)
    reference, archive = (
        f"ark:{write('text.int', chr(10).join(lines) + chr(10))}",
        f"ark:gunzip -c {lattices}|",
    )

    best = run("lattice-best-path", "--acoustic-scale=0.1", archive, "ark,t:-").stdout
    rows = [line.split() for line in best.splitlines()]
    best = "".join(
        f"{key} {' '.join(spellings[w] for w in words if w not in fillers)}\n" for key, *words in rows
    )
    summary = run(
        "compute-wer", "--text", "--mode=present", f"ark:{folder / 'text'}", f"ark:{write('best', best)}"
    )
    counts = re.search(r"(\d+) / (\d+), (\d+) ins, (\d+) del, (\d+) sub", summary.stdout).groups()
    found = (report.errors, report.words, report.insertions, report.deletions, report.substitutions)
    assert found == tuple(map(int, counts))

    edits = write("edits", "")
    wildcards = f"--wildcard-symbols={':'.join(fillers)}"
    run("lattice-oracle", wildcards, archive, reference, "ark:/dev/null", f"ark,t:{edits}")
    expected = {key: int(count) for key, count in map(str.split, edits.read_text().splitlines())}
    assert {each.utterance: each.oracle_errors for each in report.by_utterance} == expected
    assert 0 < report.oracle_errors < report.errors
