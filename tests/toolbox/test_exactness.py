"""Pruning, n-best lists and consensus against the enumeration of paths."""

import io
import json
import math
import random
from collections import defaultdict

import pytest

import lattice_ie
from tests.helpers.lattices import alternatives, kaldi_text, random_lattice, sausage, slf
from tests.helpers.reading import only, paths, read


@pytest.fixture
def lattices(write):
    generator = random.Random(3)
    made = {f"u{number}": random_lattice(generator, fillers=["<eps>"]) for number in range(150)}
    return made, write("in.txt", kaldi_text(made))


def spelled(arcs):
    return " ".join(arc.word for arc in arcs if arc.word != "<eps>")


def lines_of(tool, source, **options):
    output = io.BytesIO()
    tool(source, output, to="jsonl", **options)
    return [json.loads(line) for line in output.getvalue().splitlines()]


@pytest.mark.parametrize("beam", [0, 0.7, 3])
def test_a_beam_keeps_the_arcs_of_the_paths_within_it(lattices, tmp_path, beam):
    made, source = lattices
    lattice_ie.prune(source, tmp_path / "out", beam=beam)
    for key, pruned in read(tmp_path / "out")[0].items():
        every = list(made[key].paths())
        floor = max(weight for _, weight in every) * math.exp(-beam)
        wanted = {arc for arcs, weight in every if weight >= floor for arc in arcs}
        assert sorted(pruned.arcs.acoustic_cost) == pytest.approx(sorted(arc.acoustic for arc in wanted))


def test_density_and_posterior_bound_what_is_left_but_spare_the_best_path(lattices, tmp_path):
    _, source = lattices
    before = list(lattice_ie.lattice_info(source))
    for options in ({"density": 2}, {"posterior": 0.9}):
        lattice_ie.prune(source, tmp_path / "out", **options)
        after = list(lattice_ie.lattice_info(tmp_path / "out"))
        assert [each.text for each in after] == [each.text for each in before]
        assert sum(each.arcs for each in after) < 0.6 * sum(each.arcs for each in before)


def test_density_keeps_as_much_as_it_may(write, tmp_path):
    slots = [{"a": 0.5, "b": 0.3, "c": 0.2}, {"d": 0.9, "e": 0.07, "f": 0.03}]
    lattice_ie.prune(write("in", slf(sausage(*slots))), tmp_path / "out", density=2.5)
    assert [path.text for path in paths(only(tmp_path / "out"))] == ["a d", "b d", "c d"]


@pytest.mark.parametrize("n", [1, 4, 1000])
def test_n_best_strings_are_distinct_and_have_their_best_paths_weights(lattices, n):
    made, source = lattices
    found = defaultdict(list)
    for line in lines_of(lattice_ie.nbest, source, n=n):
        key, rank = line["utterance"].split("-")
        found[key].append((line["text"], line["log_prob"]))
        assert int(rank) == len(found[key])
    for key, lattice in made.items():
        best = defaultdict(float)
        for arcs, weight in lattice.paths():
            best[spelled(arcs)] = max(best[spelled(arcs)], weight)
        wanted = sorted(best.items(), key=lambda pair: -pair[1])[:n]
        assert found[key] == [(text, pytest.approx(math.log(weight), abs=1e-5)) for text, weight in wanted]


def test_fillers_make_strings_differ_only_in_a_graph_that_has_them_as_words(write):
    lattice = alternatives(("a b", 0.5), ("a <sil> b", 0.3), ("A b(2)", 0.1), ("c", 0.1))
    assert [each["text"] for each in lines_of(lattice_ie.nbest, write("u.slf", slf(lattice)))] == ["a b", "c"]
    assert len(lines_of(lattice_ie.nbest, write("u.txt", kaldi_text({"u": lattice})))) == 4


def test_consensus_finds_a_transcript_that_no_path_has(write):
    lattice = alternatives(("a x", 0.4), ("b y", 0.3), ("b z", 0.3))
    source = write("u.slf", slf(lattice))
    (line,) = lines_of(lattice_ie.consensus, source)
    assert [(each["word"], each["confidence"]) for each in line["words"]] == [("b", 0.6), ("x", 0.4)]
    assert [[each["word"] for each in slot["words"]][:1] for slot in line["bins"]] == [["b"], ["x"]]
    assert lines_of(lattice_ie.convert, source)[0]["text"] == "a x"


def test_a_run_of_inserted_words_keeps_its_order(write):
    lattice = alternatives(("a z", 0.4), ("a new york z", 0.3), ("a new york y", 0.3))
    assert lines_of(lattice_ie.consensus, write("u.slf", slf(lattice)))[0]["text"] == "a new york z"


def edits(one, other):
    row = list(range(len(other) + 1))
    for index, word in enumerate(one, 1):
        before, row = row, [index]
        for place, rival in enumerate(other):
            row.append(min(before[place] + (word != rival), before[place + 1] + 1, row[-1] + 1))
    return row[-1]


def test_consensus_lowers_the_risk_and_keeps_each_words_expected_count(lattices):
    made, source = lattices
    risks = defaultdict(float)
    for line, best in zip(
        lines_of(lattice_ie.consensus, source), lattice_ie.lattice_info(source), strict=True
    ):
        every = [(spelled(arcs).split(), share) for arcs, share in made[best.utterance].posteriors()]
        for name, text in (("consensus", line["text"]), ("best path", best.text)):
            risks[name] += sum(share * edits(words, text.split()) for words, share in every)
        for word in "abc":
            listed = sum(
                each["posterior"] for slot in line["bins"] for each in slot["words"] if each["word"] == word
            )
            assert listed == pytest.approx(sum(share * words.count(word) for words, share in every), abs=0.02)
        for slot in line["bins"]:
            assert sum(each["posterior"] for each in slot["words"]) == pytest.approx(1, abs=1e-4)
        times = [slot[edge] for slot in line["bins"] for edge in ("start", "end")]
        assert times == sorted(times)
    assert risks["consensus"] < risks["best path"]


def test_a_long_lattice_is_aligned_all_the_way(write):
    generator = random.Random(1)
    slots = [
        dict(zip(generator.sample("abcdefghijklmnopqrstuvwxyz", 2), (0.7, 0.2), strict=True))
        for _ in range(3000)
    ]
    (line,) = lines_of(
        lattice_ie.consensus, write("u.slf", slf(sausage(*(s | {"<eps>": 0.1} for s in slots))))
    )
    assert line["text"].split() == [next(iter(slot)) for slot in slots]
    assert all(0.5 < each["confidence"] < 0.95 for each in line["words"])


def test_two_hundred_slots_of_twenty_equal_words_are_no_trouble(write):
    source = write("u.slf", slf(sausage(*[{f"w{n}": 0.05 for n in range(20)}] * 200)))
    assert len({line["text"] for line in lines_of(lattice_ie.nbest, source, n=500)}) == 500
    assert 100 < len(lines_of(lattice_ie.consensus, source)[0]["words"]) <= 200
