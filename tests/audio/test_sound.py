import tracemalloc

import numpy as np
import pytest
import soundfile

from lattice_ie.audio.sound import RATE, cut_at_pauses, read_pieces
from lattice_ie.errors import InputError


def tone(seconds, rate):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "options"),
    [
        ("a.wav", 8_000, 1, {"subtype": "ULAW"}),
        ("a.wav", 96_000, 6, {"subtype": "FLOAT"}),
        ("a.flac", 22_050, 2, {}),
        ("a.opus", 48_000, 2, {"format": "OGG", "subtype": "OPUS"}),
        ("a.mp3", 44_100, 2, {}),
        ("misnamed.raw", 16_000, 1, {"format": "FLAC"}),
    ],
)
def test_any_format_rate_and_channels_give_the_same_sound(tmp_path, name, rate, channels, options):
    soundfile.write(tmp_path / name, np.tile(tone(2, rate)[:, None], channels), rate, **options)
    (piece,) = read_pieces(tmp_path / name)
    assert piece.is_whole
    assert piece.duration == pytest.approx(2, abs=0.01)
    assert np.abs(piece.samples / 32768 - tone(2, RATE))[2000:-2000].max() < 0.05


def test_long_sound_is_cut_in_its_pauses_and_nothing_is_lost():
    samples = (tone(70, RATE) * 30_000).astype(np.int16)
    for pause in (21, 44):
        samples[pause * RATE : pause * RATE + RATE // 2] = 0
    pieces = list(cut_at_pauses(np.array_split(samples, 9)))
    assert [piece.start for piece in pieces] == pytest.approx([0, 21.25, 44.25], abs=0.11)
    assert np.array_equal(np.concatenate([piece.samples for piece in pieces]), samples)


def test_memory_does_not_follow_the_length(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(1200 * 8_000, np.int16), 8_000)
    tracemalloc.start()
    durations = [piece.duration for piece in read_pieces(tmp_path / "a.wav")]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(durations) <= 30
    assert sum(durations) == pytest.approx(1200)
    assert peak < 10_000_000


def test_a_span_is_read_alone(tmp_path):
    samples = np.arange(3 * RATE).astype(np.int16)
    soundfile.write(tmp_path / "a.wav", samples, RATE)
    (piece,) = read_pieces(tmp_path / "a.wav", 1.0, 1.5)
    assert np.array_equal(piece.samples, samples[RATE : 3 * RATE // 2])
    with pytest.raises(InputError, match="no sound from 4 s on"):
        list(read_pieces(tmp_path / "a.wav", 4.0))


def test_bad_sound_is_named(tmp_path):
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), RATE)
    soundfile.write(tmp_path / "nan.wav", np.full(9, np.nan), RATE, subtype="FLOAT")
    soundfile.write(tmp_path / "slow.wav", np.zeros(9), 1)
    soundfile.write(tmp_path / "cut.flac", tone(9, RATE), RATE)
    (tmp_path / "cut.flac").write_bytes((tmp_path / "cut.flac").read_bytes()[:20_000])
    causes = {"empty.wav": "no sound", "nan.wav": "not numbers", "slow.wav": "too few", "cut.flac": "damaged"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            list(read_pieces(tmp_path / name))
