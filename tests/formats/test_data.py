"""What `--data` takes."""

import gzip
import json

import pytest

import lattice_ie
from lattice_ie.formats.data_folder import DataFolder
from lattice_ie.lattice.batch import Header
from tests.helpers.damage import damaged_copies

RTTM = """SPKR-INFO show 1 <NA> <NA> <NA> unknown anna <NA>
SPEAKER show 1 0 3 <NA> <NA> anna <NA> <NA>
SPEAKER show 1 2.8 4 <NA> <NA> josé <NA> <NA>
SPEAKER show 1 7 3 <NA> <NA> anna <NA> <NA>
"""
SUPERVISION = {"id": "u", "recording_id": "show", "start": 2, "duration": 3, "channel": 0, "speaker": "anna"}
CUT = {"id": "c", "start": 100, "duration": 9, "channel": 0, "supervisions": [SUPERVISION], "type": "MonoCut"}
PADDING = {"id": "p", "duration": 1, "type": "PaddingCut"}


def placed(data, utterance, **fields):
    header = Header(utterance, "", 0, 0, **fields)
    assert data.place(header) is None
    return header.recording, header.offset, header.end, header.speaker, header.channel


def mix(name, *cuts):
    return {"id": name, "type": "MixedCut", "tracks": [{"cut": cut, "offset": at} for cut, at in cuts]}


def test_lhotse_agrees_with_its_kaldi_twin(reference_data):
    kaldi = DataFolder(reference_data / "formats/kaldi-data/mini_librispeech")
    lhotse = DataFolder(reference_data / "formats/lhotse/mini_librispeech/lhotse")
    for utterance in (kaldi.path / "utt2spk").read_text().split()[::2]:
        assert placed(lhotse, utterance)[:4] == placed(kaldi, utterance)[:4]
        assert lhotse.length(utterance) == kaldi.length(utterance)


def test_real_cuts_and_turns(reference_data):
    formats = reference_data / "formats"
    ami = DataFolder(formats / "lhotse/ami")
    assert placed(ami, "ES2011a-0") == ("ES2011a", 93.94, 95.68, "FEE042", "A")
    assert placed(ami, "a7889ee6-1703-4d0d-98b3-91f1d45a790d")[1:4] == (0, 6, None)
    turns = DataFolder(formats / "rttm")
    assert placed(turns, "ES2011a", offset=65, end=77)[3] == "FEE044"
    assert placed(turns, "VT_20051027-1400", offset=1003.3, end=1004)[3] == "1"
    call = formats / "ctm/earnings21/4386541.rev-kaldi.ctm"
    (result,) = lattice_ie.extract(call, data=formats / "rttm/earnings21-4386541.rttm")
    assert len({entity.speaker for entity in result.entities} - {None}) > 2


def test_lattices_are_keyed_by_supervision_or_by_cut(write):
    other = CUT | {"id": "d", "channel": [0, 1], "type": "MultiCut", "start": 200}
    other["supervisions"] = [SUPERVISION | {"id": "v"}]
    noise = {"id": "n", "start": 0, "duration": 2, "supervisions": [], "recording": {"id": "hum"}}
    cuts = [CUT, other, mix("padded", (PADDING, 0), (CUT, 1), (noise, 0)), mix("both", (CUT, 0), (other, 9))]
    data = DataFolder(write("cuts.jsonl.gz", gzip.compress("\n".join(map(json.dumps, cuts)).encode())))
    assert placed(data, "u") == ("show", 102, 105, "anna", "A")
    assert placed(data, "c") == ("show", 100, 109, "anna", "A")
    assert placed(data, "d") == ("show", 200, 209, "anna", None)
    assert placed(data, "padded")[:3] == ("show", 99, 109)
    assert placed(data, "both")[:3] == ("both", 0, 18)
    assert "is not in" in data.place(Header("unknown", "", 0, 0))


@pytest.mark.parametrize("row", ["u 1 1 1 paris", "show-b 1 101 1 paris", "show B 101 1 paris"])
def test_a_ctm_names_an_utterance_a_recording_or_a_file(write, extract, row):
    write("data/segments", "u show-b 100 110\nv show-b 110 150\n")
    write("data/utt2spk", "u anna\nv ben\n")
    data = write("data/reco2file_and_channel", "show-b show B\n").parent
    result = extract(write("a.ctm", row), "gsp\tparis", data=data)
    assert (result.recording, result.speaker, result.entities[0].start) == ("show-b", "anna", 101)
    assert placed(DataFolder(data), "u")[4] == "B"


def test_a_speakers_run_lies_within_its_segment(write, extract):
    path = write(
        "u.json", json.dumps({"segments": [{"text": "Paris", "start": 1, "end": 2, "speaker": "s"}]})
    )
    result = extract(path, "gsp\tparis", data=write("data/segments", "u show 100 110\n").parent)
    assert (result.recording, result.speaker, result.start, result.entities[0].end) == ("show", "s", 101, 102)


def test_turns_name_the_speakers_of_utterances_and_entities(write, cli):
    ctm = write("a.ctm", "".join(f"show A {start} 1 paris\n" for start in (1, 2.6, 20)))
    (line,) = cli("extract", ctm, "--grammar", write("g.tsv", "gsp\tparis"), "--data", write("t", RTTM)).lines
    assert line["speaker"] == "anna"  # Though the longest turn is not hers.
    assert [entity.get("speaker", "omitted") for entity in line["entities"]] == ["anna", "josé", "omitted"]


def test_turns_in_a_data_folder_follow_the_channel_and_yield_to_utt2spk(write):
    write("data/rttm", RTTM + "SPEAKER show 2 0 9 <NA> <NA> ben <NA>\n")
    write("data/utt2spk", "w carl\n")
    data = DataFolder(write("data/segments", "u show 3 6 A\nv show 3 6 B\nw show 3 6\n").parent)
    assert [placed(data, each)[3:] for each in "uvw"] == [("josé", "A"), ("ben", "B"), ("carl", None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("u show 0 1\n", "--data takes"),
        ("SPEAKER show 1 0,5 1 <NA> <NA> a\n", "line 1"),
        ('{"id": "r", "duration": 1, "sources": []}', "not a Lhotse supervision or cut"),
        (json.dumps([SUPERVISION, SUPERVISION | {"start": 7}]), "u in a second place"),
    ],
)
def test_wrong_files_are_refused(write, content, cause):
    with pytest.raises(lattice_ie.LatticeIEError, match=cause):
        DataFolder(write("data", content))


@pytest.mark.parametrize("sound", [RTTM, json.dumps([mix("m", (CUT, 1))], indent=1)], ids=["rttm", "cuts"])
def test_damaged_files_are_read_or_named(write, sound):
    outcomes = set()
    for content in damaged_copies(sound.encode(), 500):
        path = write("data", content)
        try:
            outcomes.add(DataFolder(path).place(Header("show", "", 0, 0)) is None)
        except lattice_ie.LatticeIEError as error:
            outcomes.add(False)
            assert str(error).startswith(str(path))
    assert outcomes == {True, False}
