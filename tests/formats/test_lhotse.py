import gzip
import json

import pytest

from tests.helpers.damage import check_survives_damage
from tests.helpers.transcripts import confidences, read, text_of, timed_words

ALIGNED = [["in", 10.5, 0.5, 0.9], ["", 11, 0.5, None], ["u.s.", 11.5, 0.5, None]]


def supervision(name="u", **more):
    return {"id": name, "recording_id": "show", "start": 10, "duration": 3, "channel": 1, **more}


def lines(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


@pytest.mark.parametrize(
    "name", ["ami/ES2011a_sups.jsonl.gz", "mini_librispeech/lhotse/supervisions.jsonl.gz"]
)
def test_real_supervisions(reference_data, name):
    path = reference_data / "formats/lhotse" / name
    entries = list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))
    lattices, failures = read(path)
    assert (len(lattices), failures) == (len(entries), [])
    for entry in entries:
        header = lattices[entry["id"]].headers[0]
        assert (header.recording, header.speaker, header.channel) == (
            entry["recording_id"],
            entry["speaker"],
            "A",
        )
        assert (header.offset, header.end) == pytest.approx(
            (entry["start"], entry["start"] + entry["duration"])
        )
        assert text_of(lattices[entry["id"]]) == entry["text"].strip()


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("ami/cuts.json", ["I'M ABIGAIL CLAFLIN", "YOU CAN CALL ME ABBIE"]),
        ("libri/cuts.json", ["EXAMPLE OF TEXT"]),
        ("supervision.json", ["transcript of the first segment", "", "", ""]),
    ],
)
def test_real_arrays(reference_data, name, texts):
    lattices, failures = read(reference_data / "formats/lhotse" / name)
    assert (list(map(text_of, lattices.values())), failures) == (texts, [])


@pytest.mark.parametrize("as_objects", [False, True])
@pytest.mark.parametrize("in_cut", [False, True])
def test_an_alignment_counts_from_the_start_of_the_recording(write, as_objects, in_cut):
    keys = ("symbol", "start", "duration", "score")
    items = [dict(zip(keys, each, strict=True)) for each in ALIGNED] if as_objects else ALIGNED
    entries = [supervision(text="other words", alignment={"word": items, "phone": []})]
    if in_cut:
        inner = [entries[0] | {"start": 2}]
        entries = [{"id": name, "start": 8, "duration": 9, "supervisions": inner} for name in "ab"]
    (lattice,) = read(write("a.jsonl", lines(*entries)))[0].values()
    header = lattice.headers[0]
    assert (header.offset, header.end, header.channel, header.timing) == (10, 13, "B", "exact")
    assert (timed_words(lattice), confidences(lattice)) == ([("in", 10.5, 11), ("u.s.", 11.5, 12)], [0.9, 1])


def test_timing(write):
    entries = [
        supervision("spread", text="In it."),
        supervision("guessed", alignment={"word": ALIGNED}, custom={"timing": "approximate"}),
        supervision("untimed", text="a b", start=0, duration=0, custom={"timing": "absent"}),
    ]
    lattices, _ = read(write("a.json", json.dumps(entries)))
    assert [each.headers[0].timing for each in lattices.values()] == ["approximate", "approximate", "absent"]
    assert timed_words(lattices["spread"]) == [("In", 10, 11.5), ("it", 11.5, 13)]
    assert lattices["untimed"].headers[0].end is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"duration": -1}, "line 1"),
        ({"alignment": {"word": [["a"]]}}, "utterance bad has a damaged word alignment"),
        ({"alignment": {"word": [["a", 0, 1]]}}, "utterance bad has a word that comes before"),
    ],
)
def test_a_damaged_supervision_fails_alone(write, fields, cause):
    lattices, (failure,) = read(write("a.jsonl", lines(supervision("bad", **fields), supervision())))
    assert (list(lattices), cause in failure) == (["u"], True)


def test_an_array_that_is_cut_keeps_its_whole_entries(write):
    text = json.dumps([supervision("a", text='} " {'), supervision("b")], indent=1)
    lattices, failures = read(write("a.json", text[:-20]))
    assert (list(lattices), "cut short" in failures[-1]) == (["a"], True)


@pytest.mark.parametrize("as_array", [False, True])
def test_damaged_files(write, as_array):
    cut = {"id": "c", "start": 1, "duration": 20, "supervisions": [supervision("v", text="a b")]}
    entries = [supervision(alignment={"word": ALIGNED}), {"id": "m", "tracks": [{"cut": cut, "offset": 1}]}]
    check_survives_damage(
        write,
        "damaged",
        json.dumps(entries, indent=1) if as_array else lines(*entries),
        input_format="lhotse",
    )
