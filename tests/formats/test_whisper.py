import json

import pytest

from lattice_ie.text.keys import split_words
from tests.helpers.damage import check_survives_damage
from tests.helpers.transcripts import confidences, read, text_of, timed_words

SPOKEN = [(" In", 1, 2), (" Paris,", 2.5, 3), (" today.", 3, 4)]
EXPECTED = [("In", 1, 2), ("Paris", 2.5, 3), ("today", 3, 4)]


def words(rows, key="word", **more):
    return [{key: word, "start": start, "end": end, **more} for word, start, end in rows]


@pytest.fixture
def load(write):
    def load(content):
        lattices, failures = read(write("show.json", json.dumps(content)))
        assert not failures
        return lattices

    return load


@pytest.mark.parametrize(
    ("name", "n_lattices", "timing", "has_confidences"),
    [
        ("openai-jfk", 1, "approximate", False),
        ("faster-whisper-words", 1, "exact", True),
        ("faster-whisper-speakers", 11, "approximate", False),
        ("whisperx-aligned", 1, "exact", False),
    ],
)
def test_real_files(reference_data, name, n_lattices, timing, has_confidences):
    path = reference_data / "formats/whisper" / f"{name}.json"
    segments, lattices = json.loads(path.read_text())["segments"], list(read(path)[0].values())
    found = [word for lattice in lattices for word in timed_words(lattice)]
    assert [word for word, _, _ in found] == split_words(" ".join(each["text"] for each in segments))
    assert (found[0][1], found[-1][2]) == pytest.approx((segments[0]["start"], segments[-1]["end"]))
    assert (len(lattices), lattices[0].headers[0].timing) == (n_lattices, timing)
    assert (confidences(lattices[0]) is not None) == has_confidences


@pytest.mark.parametrize(
    ("content", "confidence"),
    [
        ({"segments": [{"words": words([each], probability=0.5)} for each in SPOKEN]}, [0.5] * 3),
        ({"segments": [{"words": words(SPOKEN, "text", confidence=0.5), "confidence": 0.1}]}, [0.5] * 3),
        ({"segments": [{"words": words(EXPECTED, score=0.5), "avg_logprob": float("nan")}]}, None),
        ({"segments": [{"text": "In Paris today", "start": 0, "end": 9}], "words": words(EXPECTED)}, None),
        ({"speakers": [], "chunks": [{"text": w, "timestamp": [s, e]} for w, s, e in SPOKEN]}, None),
        (
            {
                "transcription": [
                    {"text": w, "offsets": {"from": s * 1e3, "to": e * 1e3}} for w, s, e in SPOKEN
                ]
            },
            None,
        ),
    ],
)
def test_each_producers_word_times(load, content, confidence):
    lattice = load(content)["show"]
    assert (timed_words(lattice), lattice.headers[0].timing) == (EXPECTED, "exact")
    assert confidences(lattice) == confidence


def test_words_without_times_fill_the_gap_around_them(load):
    untimed = [
        {"word": "2020"},
        *words([("was", 2, 3)]),
        {"word": "10"},
        {"word": "20"},
        *words([("ok", 5, 6)]),
    ]
    found = timed_words(load({"segments": [{"start": 1, "end": 6, "words": untimed}]})["show"])
    assert found == [("2020", 1, 2), ("was", 2, 3), ("10", 3, 4), ("20", 4, 5), ("ok", 5, 6)]


def test_segment_times_are_spread_and_the_last_may_be_missing(load):
    chunks = [{"text": " New York", "timestamp": [1, 10]}, {"text": " is big", "timestamp": [11, None]}]
    lattice = load({"chunks": chunks})["show"]
    assert timed_words(lattice) == [("New", 1, 5), ("York", 5, 10), ("is", 11, 11), ("big", 11, 11)]
    assert lattice.headers[0].timing == "approximate"


def test_the_parts_of_a_word_are_joined(load):
    parts = words([(" about", 0, 1), (" $2", 1, 2), (".5", 2, 3), (" million", 3, 4)], probability=0.5)
    lattice = load({"segments": [{"words": parts}]})["show"]
    assert (timed_words(lattice)[1], confidences(lattice)[1]) == (("$2.5", 1, 3), 0.25)


def test_each_run_of_a_speaker_is_a_lattice(load):
    turns = [
        {"text": w, "timestamp": [s, e], "speaker": who} for (w, s, e), who in zip(SPOKEN, "aab", strict=True)
    ]
    lattices = load({"speakers": turns})
    headers = [each.headers[0] for each in lattices.values()]
    assert [(each.id, each.recording, each.speaker, each.offset) for each in headers] == [
        ("show-1", "show", "a", 1),
        ("show-2", "show", "b", 3),
    ]
    assert timed_words(lattices["show-2"]) == EXPECTED[2:]


def test_silence_and_bare_text(load):
    assert text_of(load({"text": "", "segments": []})["show"]) == ""
    lattice = load({"text": " In Paris."})["show"]
    assert (text_of(lattice), lattice.headers[0].timing) == ("In Paris", "absent")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"segments": [{"start": "x"}]}', "segments[0].start"),
        ('{"a":' * 10**5, "nested"),
        ("{}", "no segments"),
    ],
    ids=["type", "nesting", "other"],
)
def test_faults_are_named(write, content, cause):
    assert cause in read(write("a.json", content), input_format="whisper")[1][0]


def test_damaged_files(write):
    segments = [
        {"words": words(SPOKEN, probability=0.5), "speaker": "a"},
        {"text": "a b", "start": 5, "end": 6},
    ]
    check_survives_damage(
        write, "damaged", json.dumps({"segments": segments}, indent=1), input_format="whisper"
    )
