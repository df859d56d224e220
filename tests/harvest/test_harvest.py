import os
import random
import subprocess

import numpy as np
import pytest
import soundfile

import lattice_ie
from lattice_ie.formats.captions import read_caption_words
from lattice_ie.scoring.agreement import Captions

SAID = "in nineteen ninety nine the council spent five million dollars on a bridge over the river"
SRT = """1
00:00:09,000 --> 00:00:11,000
>> JOHN SMITH: In 1999 the council
[door slams] <i>spent</i>

2
00:00:11,000 --> 00:00:14,000
- (sighs) $5 million on a bridge
♪ la la ♪ over the river.
"""
VTT = """WEBVTT

NOTE made by hand

first
00:09.000 --> 00:11.000 align:start
<v John>In<00:00:09.500><c> 1999</c><00:00:10.000><c> the council</c>

NOTE not spoken

second
00:11.000 --> 00:12.000
In 1999 the council
spent $5&nbsp;million

00:12.000 --> 00:14.000
&gt;&gt; Anna: on a bridge (APPLAUSE) over the river.
"""


def ctm(text, recording="news", channel="1"):
    """Words of half a second from 1 s on. `word?` is doubtful, and each `_` is a pause of 0.4 s."""
    rows, time = [], 1.0
    for word in text.split():
        if word != "_":
            rows.append(
                f"{recording} {channel} {time:.2f} 0.5 {word.rstrip('?')} {0.4 if '?' in word else 1}\n"
            )
        time += 0.4 if word == "_" else 0.5
    return "".join(rows)


def table(path):
    return dict(line.split(maxsplit=1) for line in path.read_text().splitlines())


@pytest.fixture
def kept(write, tmp_path):
    def kept(text, **options):
        lattice_ie.harvest(write("in.ctm", ctm(text)), tmp_path / "out", **options)
        texts, places = table(tmp_path / "out/text"), table(tmp_path / "out/segments")
        return sorted((*map(float, places[name].split()[1:]), text) for name, text in texts.items())

    return kept


def texts(stretches):
    return [text for *_, text in stretches]


def noise(path, seconds, rate=16000, channels=1):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, np.random.default_rng(0).uniform(-0.3, 0.3, (int(seconds * rate), channels)), rate)
    return path


def test_runs_of_sure_words_are_cut_out_with_a_margin_in_pauses_only(kept):
    assert kept("a b c d e? f? g h i j _ k? l m?") == [(0.85, 3.0, "a b c d"), (4.0, 6.15, "g h i j")]


def test_a_word_is_given_up_for_a_cut_in_a_pause(kept):
    assert texts(kept("a? b _ c d e f _ g h?")) == ["c d e f"]


def test_long_runs_are_cut_in_their_pauses(kept):
    assert texts(kept("a b c _ d e f g _ h i j", max_seconds=3)) == ["a b c", "d e f g", "h i j"]
    assert texts(kept("a b c _ _ _ d e f")) == ["a b c", "d e f"]


def test_no_stretch_holds_an_unknown_word(kept):
    assert kept("a b c <unk> d e f") == [(0.85, 2.5, "a b c"), (3.0, 4.5, "d e f")]


def test_no_stretch_spans_a_word_that_may_be_missing(write, tmp_path):
    nodes = "".join(f"I={at} t={at}\n" for at in range(6))
    links = [(0, "a", 0), (1, "b", 0), (2, "!NULL", 0), (2, "not", -0.5), (3, "c", 0), (4, "d", 0)]
    arcs = "".join(f"J={n} S={s} E={s + 1} W={w} a=0 l={score}\n" for n, (s, w, score) in enumerate(links))
    lattice_ie.harvest(write("u.slf", f"VERSION=1.0\nN=6 L=6\n{nodes}{arcs}"), tmp_path / "out")
    assert list(table(tmp_path / "out/text").values()) == ["a b", "c d"]


def test_a_stretch_has_one_speaker_named_after_the_recording(kept, write, tmp_path):
    rttm = "SPEAKER news 1 0 3 <NA> <NA> A <NA>\nSPEAKER news 1 3 9 <NA> <NA> B <NA>\n"
    assert texts(kept("a b c d e f g", data=write("rttm", rttm))) == ["a b c d", "e f g"]
    assert list(table(tmp_path / "out/spk2utt")) == ["news_A", "news_B"]


@pytest.mark.parametrize("content", [SRT, VTT, SRT.replace("\n", "\r\n")], ids=["srt", "vtt", "crlf"])
def test_captions_are_read_as_spoken(write, content):
    assert read_caption_words(write("captions", content), "en") == SAID.split()


@pytest.mark.parametrize(
    ("name", "given", "content"),
    [("c/news.en.srt", "c", SRT), ("any.vtt", "any.vtt", VTT), ("d/text", "d", f"other no\nnews {SAID}\n")],
)
def test_only_what_the_captions_confirm_is_kept(kept, write, tmp_path, name, given, content):
    write(name, content)
    heard = SAID.replace("council", "counsel").replace("on a", "on").replace("million", "million?")
    assert texts(kept(heard, captions=tmp_path / given)) == [
        "in nineteen ninety nine the",
        "spent five million dollars on",
        "bridge over the river",
    ]


def test_a_written_transcript_agrees_with_spoken_captions(kept, write):
    assert texts(kept("In 1999, they spent $5 million.", captions=write("c.txt", SAID))) == [
        "In 1999,",
        "spent $5 million.",
    ]


def test_agreement_bears_repeats_and_gaps_but_not_a_stray_phrase():
    chance = random.Random(0)
    hour = [f"w{chance.randrange(3000)}" for _ in range(10_000)]
    unscripted = [f"x{n}" for n in range(100)]
    heard = [*hour[5000:], *unscripted, *hour[70:74], *unscripted, *hour]
    assert Captions(hour * 2).agreeing(heard)[-1].stop == len(heard)
    agreed = {at for run in Captions(hour * 2).agreeing(heard) for at in run}
    assert agreed == {*range(5000), *range(5204, len(heard))}
    assert len(Captions(["la"] * 20_000).agreeing(["la", "la", "la", "di"] * 5000)) == 5000


@pytest.fixture
def corpus(write, tmp_path):
    """Three kinds of audio file, and speakers whose names would sort otherwise than their utterances."""
    noise(tmp_path / "my audio/a.wav", 3)
    noise(tmp_path / "my audio/m.flac", 4, 44100, 2)
    noise(tmp_path / "my audio/z.mp3", 4, 22050)
    write("data/utt2spk", "z jo\na jo-ann\nm jo\n")
    transcripts = write("in.ctm", "".join(ctm("one two three four", name) for name in "zam"))
    return transcripts, "--data", tmp_path / "data", "--audio", tmp_path / "my audio"


def test_kaldi_cuts_the_segments(cli, corpus, kaldi, tmp_path):
    out = tmp_path / "my data"
    run = cli("harvest", *corpus, "-o", out)
    assert (run.status, run.lines[0]["kept_segments"], run.lines[0]["kept_speakers"]) == (0, 3, 2)
    assert table(out / "wav.scp")["a"] == str(tmp_path / "my audio/a.wav")
    script = """for f in text segments utt2spk spk2utt wav.scp; do sort -cu -k1,1 $f; done
        sort -k2 utt2spk | cmp - utt2spk
        extract-segments scp:wav.scp segments ark:cut
        wav-to-duration --read-entire-file ark:cut ark,t:durations"""
    subprocess.run(["bash", "-ec", script], cwd=out, env=os.environ | {"LC_ALL": "C"}, check=True)
    durations = table(out / "durations")
    assert list(durations) == list(table(out / "text"))
    assert list(map(float, durations.values())) == pytest.approx([2.15] * 3, abs=0.001)


def test_lhotse_loads_the_manifests(cli, corpus, k2_python, tmp_path):
    assert cli("harvest", *corpus, "--to", "lhotse", "-o", tmp_path / "out").status == 0
    script = """import json, sys, lhotse
both = [lhotse.load_manifest(f"{sys.argv[1]}/{name}.jsonl.gz") for name in ("recordings", "supervisions")]
lhotse.validate_recordings_and_supervisions(*both, read_data=True)
cuts = lhotse.CutSet.from_manifests(*both).trim_to_supervisions()
print(json.dumps([[cut.load_audio().shape, cut.supervisions[0].text] for cut in cuts]))"""
    assert k2_python(script, tmp_path / "out") == [[[1, 34400], "one two three four"]] * 3


def test_a_command_in_wav_scp_is_passed_on_and_never_run(cli, write, tmp_path):
    command = f"touch {tmp_path}/ran |"
    write("data/wav.scp", f"news {command}\n")
    call = "harvest", write("in.ctm", ctm("a b c")), "--data", tmp_path / "data", "-o", tmp_path / "out"
    assert cli(*call).status == 0
    assert table(tmp_path / "out/wav.scp") == {"news": command}
    assert "has only a command" in cli(*call, "--to", "lhotse").err
    assert (tmp_path / "out/text").exists() and not (tmp_path / "ran").exists()


def test_an_utterances_own_file_is_cut_from_its_start(cli, write, tmp_path):
    write("data/segments", "clip show 100 104\n")
    audio = noise(tmp_path / "clip.wav", 4)
    transcript = write("in.ctm", ctm("a b c", "clip"))
    cli("harvest", transcript, "--data", tmp_path / "data", "--audio", audio, "-o", tmp_path / "out")
    assert list(table(tmp_path / "out/segments").values()) == ["clip 0.85 2.65"]


def test_recordings_that_fail_are_named_and_the_rest_written(cli, write, tmp_path):
    for name, seconds in (("good", 4), ("short", 1), ("call", 4)):
        noise(tmp_path / f"audio/{name}.wav", seconds)
    write("audio/broken.mp3", "no sound")
    rows = [ctm("a b c d", name) for name in ("good", "short", "lost", "broken", "call")]
    transcripts = write("in.ctm", "".join(rows) + ctm("e f g", "call", "2"))
    run = cli("harvest", transcripts, "--audio", tmp_path / "audio", "-o", tmp_path / "out")
    assert run.status == 1 and list(table(tmp_path / "out/wav.scp")) == ["good"]
    for cause in ("ends at 1 s", "lost has no audio", "broken.mp3: is damaged", "several channels of call"):
        assert cause in run.err


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("news 1 0 1 a\nnews 1 1 1 b\n", [], "has no word confidences"),
        ('{"id": "a", "text": "no times"}\n', [], "has no times"),
        (ctm("a? b? c?"), [], "Nothing of 3 words was kept"),
        (";; times are approximate\n" + ctm("a b c d e?"), [], "kept whole or not"),
        (ctm("a b c"), ["--min-confidence", "95"], "between 0 and 1"),
        (ctm("a b c"), ["--min-seconds", "30"], "under --max-seconds"),
        (ctm("a b c"), ["--captions", "missing"], "no such file"),
    ],
)
def test_refusals(cli, write, tmp_path, content, options, cause):
    run = cli("harvest", write("input", content), *options, "-o", tmp_path / "out")
    assert run.status == 2 and cause in run.err


def test_only_its_own_untouched_folder_is_replaced(cli, write, tmp_path):
    call = "harvest", write("in.ctm", ctm("a b c")), "-o", tmp_path / "out"
    assert cli(*call, "--to", "lhotse").status == cli(*call).status == 0
    assert not (tmp_path / "out/supervisions.jsonl.gz").exists()
    assert "among the inputs" in cli(*call, "--captions", tmp_path / "out/text").err
    corrected = write("out/text", "news-news-0000085-0000250 a bee sea\n")
    assert "was edited" in cli(*call).err and "bee" in corrected.read_text()


def test_real_lattices_keep_most_speech(cli, reference_data, tmp_path):
    lattices, audio = reference_data / "formats/kaldi/wav2vec2", reference_data / "speech/ljspeech"
    (report,) = cli("harvest", lattices, "--audio", audio, "-o", tmp_path / "out").lines
    assert 0.6 < report["kept_seconds"] / report["seconds"] < 0.95
    assert "IN BEING COMPARATIVELY MODERN" in table(tmp_path / "out/text").values()
