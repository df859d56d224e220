import gzip
import random

import pytest

import lattice_ie
from tests.helpers.damage import check_survives_damage
from tests.helpers.transcripts import confidences, read, text_of, timed_words

CALL = """;; a comment
call A 0.5 0.25 to 0.9
call A * * <ALT_BEGIN>
call A 1.0 0.5 paris 0.8
call A * * <ALT>
call A 1.25 0.25 a 1
call A 1.5 0.75 parish 1
call A * * <ALT>
call A * * @
call A * * <ALT_END>
call A 2.0 1 today -1
call B 0 1 yes 1.0001
other 1 3 1 no 0.5 lex anna
"""


@pytest.mark.parametrize("name", ["earnings21/4386541.rev-kaldi", "earnings21/4386541.librispeech-kaldi"])
def test_a_real_call_keeps_its_words_times_and_confidences(reference_data, name):
    path = reference_data / "formats/ctm" / f"{name}.ctm"
    rows = [line.split() for line in path.read_text().splitlines()]
    lattices, failures = read(path)
    words = timed_words(lattices["4386541"])
    assert not failures
    assert [(word, start) for word, start, _ in words] == [(row[4], float(row[2])) for row in rows]
    assert [end - start for _, start, end in words] == pytest.approx([float(r[3]) for r in rows], abs=0.021)
    assert confidences(lattices["4386541"]) == [float(row[5]) for row in rows]


def test_nist_files(reference_data):
    lattices, failures = read(reference_data / "formats/ctm/nist/lvc_hyp.ctm")
    assert (list(lattices), failures) == (["2347-A", "2347-B", "3129-A", "3129-B"], [])
    assert text_of(lattices["2347-A"]).startswith("THEY PRIDE ABOUT A;S FAR")
    lattices, failures = read(reference_data / "formats/ctm/nist/rover.ctm")
    assert (len(lattices), failures, confidences(lattices["file1"])) == (6, [], None)


@pytest.mark.parametrize("name", ["aligned", "unaligned"])
def test_kaldis_word_ids(reference_data, name):
    kaldi = reference_data / "formats/kaldi"
    path, table = kaldi / f"converted/{name}.ctm", kaldi / "indonesian/words.txt"
    words = dict(line.split()[::-1] for line in table.read_text().splitlines())
    lattices, _ = read(path, words=table)
    expected = [words[line.split()[4]] for line in path.read_text().splitlines()]
    assert " ".join(map(text_of, lattices.values())).split() == expected
    assert "--words" in read(path)[1][0]


def test_a_few_numerals_are_words_unless_a_table_is_there(write, caplog):
    path = write("a.ctm", "u 1 0 1 2\nv 1 0 1 7\n")
    assert text_of(read(path)[0]["u"]) == "2"
    assert "--words" in caplog.text
    write("words.txt", "<eps> 0\nparis 2\n")
    lattices, (failure,) = read(path)
    assert text_of(lattices["u"]) == "paris"
    assert "utterance v (line 2) uses word id 7" in failure


def test_channels_branches_and_pauses(write):
    lattices, failures = read(write("a.ctm", CALL))
    headers = [(each.headers[0].recording, each.headers[0].channel) for each in lattices.values()]
    assert (list(lattices), failures) == (["call-A", "call-B", "other"], [])
    assert headers == [("call", "A"), ("call", "B"), ("other", "1")]
    expected = [("to", 0.5, 0.75), ("paris", 1, 1.5), ("a", 1.25, 1.5), ("parish", 1.5, 2), ("today", 2, 3)]
    assert sorted(timed_words(lattices["call-A"])) == sorted(expected)
    assert (confidences(lattices["call-B"]), confidences(lattices["other"])) == ([1], [0.5])
    info = next(lattice_ie.lattice_info(write("a.ctm", CALL)))
    assert (info.text, info.log_prob, info.timing) == ("to paris today", 0, "exact")


def test_the_order_of_rows_does_not_matter(write):
    rows = [f"u{row % 3} 1 {row} 4 w{row}\n" for row in range(30)]
    lattices, _ = read(write("a.ctm", "".join(random.Random(0).sample(rows, len(rows)))))
    assert timed_words(lattices["u0"]) == [(f"w{at}", at, at + 3 + (at == 27)) for at in range(0, 30, 3)]


def test_files_as_people_save_them(write):
    saved = "\ufeff" + CALL.replace(" ", "\t").replace("\n", " \r\n\r\n").rstrip()
    assert list(lattice_ie.lattice_info(write("a", saved))) == list(lattice_ie.lattice_info(write("b", CALL)))


def test_a_comment_marks_later_times_as_approximate(write):
    lattices, _ = read(write("a.ctm", "u 1 0 1 a\n;; times are approximate: not aligned\nv 1 0 1 b\n"))
    assert [each.headers[0].timing for each in lattices.values()] == ["exact", "approximate"]


@pytest.mark.parametrize(
    "stated", [("87", "1", "100"), ("-0.2", "0", "-1"), ("0", "0", "0"), ("a", "b", "c")]
)
def test_other_scores_are_not_taken_for_probabilities(write, caplog, stated):
    lattices, _ = read(write("a.ctm", "".join(f"u{i} 1 0 1 a {each}\n" for i, each in enumerate(stated))))
    assert list(map(confidences, lattices.values())) == [None] * 3
    assert "not probabilities" in caplog.text


@pytest.mark.parametrize(
    "row",
    [
        b"bad",
        b"bad 1 2 1",
        b"bad 1 2,5 1 b",
        b"bad 1 nan 1 b",
        b"bad 1 2 -1 b",
        b"bad 1 1e9 1 b",
        b"bad 1 2 1 b 7",
        b"bad 1 2 1 b nan",
        b"bad 1 2 1 caf\xe9",
        b"bad 1 * * <ALT>",
        b"bad 1 * * <ALT_BEGIN>",
    ],
)
def test_a_damaged_row_fails_its_own_utterance(write, row):
    lattices, (failure,) = read(write("a.ctm", b"bad 1 0 1 a 0.5\n" + row + b"\ngood 1 0 1 c 0.5\n"))
    assert list(lattices) == ["good"]
    assert "utterance bad" in failure
    assert "line 2" in failure


def test_a_cut_gzip_keeps_the_utterances_before_the_cut(write):
    packed = gzip.compress(
        "".join(f"u{row // 100} 1 {row % 100} 1 w{row}\n" for row in range(30_000)).encode()
    )
    lattices, failures = read(write("a.ctm.gz", packed[: len(packed) // 2]))
    assert {len(each.arcs.word) for each in lattices.values()} == {100}
    assert "breaks off" in failures[0]
    assert "cut short" in failures[1]


def test_damaged_files(write):
    check_survives_damage(write, "damaged", CALL, input_format="ctm")
