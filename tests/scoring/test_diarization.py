import random
import re
import subprocess

import pytest

import lattice_ie


def rttm(*turns, recording="show"):
    return "".join(
        f"SPEAKER {recording} 1 {start:.2f} {end - start:.2f} <NA> <NA> {speaker} <NA> <NA>\n"
        for start, end, speaker in turns
    )


def test_a_worked_example(cli, write):
    reference = write("ref.rttm", rttm((0, 10, "ann"), (10, 16, "bob")))
    found = write("rttm", rttm((1, 7, "a"), (7, 16, "b"), (18, 20, "a")))
    (report,) = cli("score", "speakers", found, "--reference", reference, "--collar", 0).lines
    assert report == {
        "recordings": 1,
        "speakers": 2,
        "clusters": 2,
        "collar": 0,
        "speech_missed": 1 / 20,
        "speech_added": 2 / 20,
        "frame_error": 3 / 20,
        "purity": 12 / 15,
        "coverage": 12 / 15,
        "missed": 1 / 16,
        "false_alarm": 2 / 16,
        "confusion": 3 / 16,
        "der": 6 / 16,
    }


def test_no_result_is_all_missed(write):
    report = lattice_ie.score_speakers(write("rttm", ""), write("ref.rttm", rttm((0, 10, "ann"))))
    assert (report.der, report.missed, report.frame_error, report.clusters) == (1, 1, 1, 0)


def test_wrong_calls(cli, write, tmp_path):
    reference = write("ref.rttm", rttm((0, 10, "ann")))
    for arguments, cause in [
        ([write("other", rttm((0, 1, "a"), recording="film")), "--ref", reference], "recording film"),
        ([reference, "--ref", write("text", "hello\n")], "no SPEAKER rows"),
        ([tmp_path / "missing", "--ref", reference], "No such file"),
        ([reference, "--ref", reference, "--collar=-1"], "0 or more"),
    ]:
        run = cli("score", "speakers", *arguments)
        assert run.status == 2
        assert cause in run.err


@pytest.mark.parametrize("collar", [0, 0.25])
@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_md_eval(sclite, write, collar, seed):
    chance = random.Random(seed)

    def turns(speakers):
        for speaker in speakers:
            times = sorted(time / 100 for time in chance.sample(range(10_000), 12))
            yield from zip(times[::2], times[1::2], speaker * 6, strict=True)

    reference = write("ref.rttm", rttm(*turns("abc")) + rttm(*turns("ad"), recording="film"))
    found = write("found.rttm", rttm(*turns("wx")) + rttm(*turns("wxyz"), recording="film"))
    scored = write("all.uem", "show 1 0 100\nfilm 1 0 100\n")
    command = [sclite[0], "md-eval", "-r", reference, "-s", found, "-u", scored, "-c", str(collar)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    spoken, *errors = (
        float(re.search(rf"{name} TIME =\s*([\d.]+)", printed)[1])
        for name in ("SCORED SPEAKER", "MISSED SPEAKER", "FALARM SPEAKER", "SPEAKER ERROR")
    )
    report = lattice_ie.score_speakers(found, reference, collar=collar)
    expected = [seconds / spoken for seconds in (*errors, sum(errors))]
    assert [report.missed, report.false_alarm, report.confusion, report.der] == pytest.approx(
        expected, abs=1e-4
    )
