import pytest

from tests.helpers.damage import check_survives_damage
from tests.helpers.transcripts import read, text_of


def texts(path, **options):
    lattices, failures = read(path, input_format="text", **options)
    return {key: text_of(lattice) for key, lattice in lattices.items()}, failures


@pytest.mark.parametrize("name", ["indonesian", "mini_librispeech"])
def test_real_files(reference_data, name):
    path = reference_data / "formats/kaldi-data" / name / "text"
    rows = [line.split() for line in path.read_text().splitlines()]
    assert texts(path) == ({key: " ".join(words) for key, *words in rows}, [])


def test_words_stay_as_written_and_a_bad_line_fails_alone(write):
    found, (failure,) = texts(write("text", b"\xef\xbb\xbfa\tU.S., [noise] end.\r\n\r\nb caf\xe9\r\nc"))
    assert found == {"a": "U.S., [noise] end.", "c": ""}
    assert "utterance b (line 3) is not UTF-8" in failure


def test_no_break_spaces_do_not_make_a_line_one_key(write):
    assert "no-break" in texts(write("text", "a\u00a0new\u00a0york\n"))[1][0]


def test_word_ids(write):
    path = write("1.tra", "a" + " 1" * 20 + "\nb 2 1\nc 3\n")
    assert "--words" in texts(path)[1][0]
    found, (failure,) = texts(path, words=write("graph/words.txt", "<eps> 0\nyork 1\nnew 2\n"))
    assert (found["b"], "utterance c (line 3) uses word id 3" in failure) == ("new york", True)


def test_damaged_files(write):
    write("words.txt", "<eps> 0\nyork 1\nnew 2\n")
    check_survives_damage(write, "damaged", "a 2 1\nb\nc 1 1 2\n", input_format="text")
