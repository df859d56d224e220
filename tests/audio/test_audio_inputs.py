"""Long recordings, wav.scp, and audio as an input of the commands that read lattices."""

import gzip
import os
import threading

import numpy as np
import pytest
import soundfile

import lattice_ie
from lattice_ie.audio.sound import RATE, read_blocks
from lattice_ie.index.reading import Store


def sound(path):
    return np.concatenate(list(read_blocks(path)))


@pytest.fixture(scope="module")
def show(reference_data, tmp_path_factory):
    """A woman from 1 s, music from 10 s to 25 s, and a man from 26 s."""
    speech, samples = reference_data / "speech", np.zeros(34 * RATE, np.int16)
    music = sound(speech / "nonspeech" / "music-vibe-ace.ogg")[5 * RATE : 20 * RATE]
    woman, man = (
        sound(speech / "ljspeech" / "LJ001-0030.flac"),
        sound(speech / "librispeech" / "2033-164914-0003.flac"),
    )
    for start, part in ((1, woman), (10, music), (26, man)):
        samples[start * RATE : start * RATE + len(part)] = part
    path = tmp_path_factory.mktemp("show") / "the show.flac"
    soundfile.write(path, samples, RATE)
    return path


@pytest.fixture(scope="module")
def decoded(show):
    lattice_ie.decode(show, show.parent.with_name("decoded-show"))
    return show.parent.with_name("decoded-show")


@pytest.fixture
def clip(reference_data):
    return reference_data / "speech" / "ljspeech" / "LJ001-0008.flac"


def rows(path):
    return [line.split() for line in path.read_text().splitlines()]


def test_music_is_left_out_and_speakers_are_named(decoded, show):
    assert all(float(end) < 10 or float(start) > 25 for _, _, start, end in rows(decoded / "segments"))
    assert {speaker for _, speaker in rows(decoded / "utt2spk")} == {"the_show-s1", "the_show-s2"}
    assert {row[7] for row in rows(decoded / "rttm")} == {"the_show-s1", "the_show-s2"}
    assert rows(decoded / "speakers.tsv")[1][:4] == ["the_show-s1", "the_show", "female", "wide"]
    assert (decoded / "wav.scp").read_text() == f"the_show {show}\n"


def test_partition_writes_the_same_tables_and_spares_lattices(cli, decoded, show, tmp_path):
    assert cli("partition", show, "-o", tmp_path) == (0, "", "")
    for name in ("segments", "utt2spk", "rttm", "spk2gender", "speakers.tsv", "wav.scp"):
        assert (tmp_path / name).read_text() == (decoded / name).read_text()
    assert "holds lattices" in cli("partition", show, "-o", decoded).err


def test_audio_gives_what_its_decode_folder_gives(cli, decoded, show):
    direct = cli("extract", show)
    assert (direct.status, direct.lines) == (0, cli("extract", decoded, "--data", decoded).lines)
    (germany,) = (each for line in direct.lines for each in line["entities"] if each["text"] == "germany")
    assert 6 < germany["start"] < germany["end"] < 8


def test_the_speakers_of_an_rttm_reach_the_decode_folder(cli, show, write, tmp_path):
    turns = "SPEAKER the_show 1 0.000 9.000 <NA> <NA> Anna <NA> <NA>\n"
    turns += "SPEAKER the_show 1 25.000 9.000 <NA> <NA> Bob <NA> <NA>\n"
    assert cli("decode", show, "--data", write("my.rttm", turns), "-o", tmp_path / "out").status == 0
    assert [speaker for _, speaker in rows(tmp_path / "out" / "utt2spk")] == ["Anna", "Bob"]
    assert (tmp_path / "out" / "rttm").read_text() == turns
    assert not (tmp_path / "out" / "speakers.tsv").exists()


def test_a_folder_of_audio_is_indexed_with_its_sound(cli, clip, write, tmp_path):
    copy = write("in/my clip.flac", clip.read_bytes())
    write("in/notes.txt", "passed over")
    assert cli("index", "add", tmp_path / "index", tmp_path / "in", "--jobs", 1).status == 0
    assert cli("search", tmp_path / "index", "surpassed").lines[0]["recording"] == "my_clip"
    store = Store(tmp_path / "index")
    assert store.recording("my_clip").audio == str(copy)
    store.close()


def test_audio_that_is_harvested_is_listed(cli, clip, tmp_path):
    run = cli("harvest", clip, "--min-confidence", 0, "--to", "lhotse", "-o", tmp_path, "--jobs", 1)
    assert (run.status, run.err) == (0, "")
    assert b"LJ001-0008" in gzip.decompress((tmp_path / "recordings.jsonl.gz").read_bytes())


def test_audio_beside_transcripts_is_not_decoded(cli, clip, write, tmp_path):
    write("in/clip.flac", clip.read_bytes())
    write("in/clip.ctm", "clip 1 0.0 0.5 written\n")
    assert [line["text"] for line in cli("lattice", "info", tmp_path / "in").lines] == ["written"]


def test_audio_is_told_by_its_content_and_must_be_english(cli, clip, write):
    nameless = write("download", clip.read_bytes())
    assert "surpassed" in cli("lattice", "info", nameless, "--jobs", 1).lines[0]["text"]
    run = cli("extract", nameless, "--language", "fr")
    assert (run.status, "models are English" in run.err) == (2, True)


def test_names_that_the_decoder_had_are_not_recovered_again(cli, clip, write, tmp_path):
    names, others = write("names.txt", "Sweynheim\n"), write("others.txt", "Sweynheim\nPannartz\n")
    lattice_ie.decode(clip, tmp_path / "out", metadata=names)
    misheard = gzip.decompress((tmp_path / "out" / "lattices.slf.gz").read_bytes())
    lattice = write("misheard.slf", misheard.replace(b"W=surpassed", b"W=swinehime"))
    assert "swinehime" in cli("lattice", "info", lattice, "--metadata", names).lines[0]["text"]
    assert "sweynheim" in cli("lattice", "info", lattice, "--metadata", others).lines[0]["text"]


def test_a_recording_with_no_speech_has_one_empty_lattice(cli, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(35 * RATE), RATE)
    (line,) = cli("extract", tmp_path / "quiet.wav").lines
    assert (line["utterance"], line["text"], line["end"]) == ("quiet", "", 35)


def test_a_wav_scp_gives_ids_and_runs_commands_only_if_asked(cli, clip, write, tmp_path):
    script = write("wav.scp", f"plain {clip}\npiped touch {tmp_path}/ran; cat {clip} |\nbroken false |\n")
    run = cli("decode", script, "-o", tmp_path / "out", "--jobs", 1)
    assert (run.status, "--allow-commands" in run.err, (tmp_path / "ran").exists()) == (1, True, False)
    run = cli("decode", script, "--allow-commands", "-o", tmp_path / "out", "--jobs", 1)
    assert "broken" in run.err
    plain, piped = cli("lattice", "info", tmp_path / "out").lines
    assert (plain["utterance"], piped["utterance"], piped["text"]) == ("plain", "piped", plain["text"])


def test_a_wav_scp_may_be_saved_on_windows(cli, clip, write, tmp_path):
    script = write("WAV.SCP", b"caf\xe9 " + bytes(clip) + b"\r\n")
    assert cli("decode", script, "-o", tmp_path / "out", "--jobs", 1).status == 0
    assert rows(tmp_path / "out" / "wav.scp") == [["caf\\xe9", str(clip)]]


def test_a_pipe_is_partitioned_like_a_file(decoded, show, tmp_path):
    os.mkfifo(pipe := tmp_path / "the show.flac")
    threading.Thread(target=pipe.write_bytes, args=[show.read_bytes()], daemon=True).start()
    assert lattice_ie.partition(pipe, tmp_path / "out") == 1
    assert (tmp_path / "out" / "rttm").read_text() == (decoded / "rttm").read_text()


def test_a_folder_without_a_record_is_replaced_but_nobody_elses_file(cli, clip, write, tmp_path):
    for name in ("lattices.slf.gz", "segments", "utt2spk", "new_words.tsv"):
        write(f"out/{name}", "")
    mine = write("out/rttm", "mine")
    assert "rttm: was not written by" in cli("decode", clip, "-o", tmp_path / "out").err
    mine.unlink()
    assert cli("decode", clip, "-o", tmp_path / "out", "--jobs", 1).status == 0
    assert rows(tmp_path / "out" / "segments")[0][0] == "LJ001-0008"


def test_a_recording_that_partition_found_silent_is_no_failure(cli, clip, tmp_path):
    soundfile.write(quiet := tmp_path / "quiet.wav", np.zeros(5 * RATE), RATE)
    assert cli("partition", quiet, clip, "-o", tmp_path / "data").status == 0
    assert cli("decode", quiet, clip, "--data", tmp_path / "data", "--jobs", 1, "-o", tmp_path / "out") == (
        0,
        "",
        "",
    )


def test_a_short_file_beside_a_long_one_needs_no_speakers(cli, clip, decoded, tmp_path):
    lattice_ie.decode(clip, tmp_path)
    (tmp_path / "rttm").write_text((decoded / "rttm").read_text())
    assert cli("extract", tmp_path, "--data", tmp_path).err == ""
