import itertools
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest

from lattice_ie import LatticeIEError
from lattice_ie.audio.partition import clustering
from lattice_ie.audio.partition.changes import changes
from lattice_ie.audio.partition.excerpts import Excerpt
from lattice_ie.audio.partition.features import CEPSTRA, features
from lattice_ie.audio.partition.gaussians import moments_of
from lattice_ie.audio.partition.partitioner import Partitioner
from lattice_ie.audio.partition.pieces import pieces_of
from lattice_ie.audio.partition.records import Partition, Stretch
from lattice_ie.audio.partition.turns import Run, turns_of
from lattice_ie.audio.partition.voices import voice_counts, voice_of
from lattice_ie.audio.partition.windows import FRAME_STEP, windows
from lattice_ie.audio.sound import RATE, read_blocks
from lattice_ie.lattice.turns import Turn
from lattice_ie.scoring.diarization import compare_turns, read_turns

TOOLS = Path(__file__).parents[2] / "tools"
NO_LULLS = np.empty((0, 2))


def read(*paths):
    return np.concatenate([block for path in paths for block in read_blocks(path)])


def covered(stretches):
    return sum(end - start for start, end, _ in stretches)


def assert_decodable(pieces, duration):
    assert all(0 <= start < end <= duration and end - start < 30 for start, end, _ in pieces)
    assert all(one.end <= other.start for one, other in itertools.pairwise(pieces))


@pytest.fixture(scope="module")
def speech(reference_data):
    return reference_data / "speech"


@pytest.fixture(scope="module")
def partitioner(speech):
    return Partitioner()


@pytest.fixture(scope="module")
def reading(speech):
    return read(*sorted(speech.glob("ljspeech/*.flac"))[:5])


def test_a_programme(partitioner, speech, tmp_path):
    path = tmp_path / "programme.flac"
    subprocess.run([sys.executable, TOOLS / "make_programme.py", speech, path, "--minutes=10"], check=True)
    reference, found = read_turns([path.with_suffix(".rttm")]), partitioner(read_blocks(path))
    turns = [Turn(start, end, str(speaker)) for start, end, speaker in found.turns]
    report = compare_turns(reference, {"programme": turns}, 0.25)
    assert report.frame_error <= 0.04
    assert report.purity >= 0.95
    assert report.coverage >= 0.9
    assert report.clusters <= report.speakers + 4
    assert_decodable(found.pieces, found.duration)
    assert list(dict.fromkeys(turn.speaker for turn in found.turns)) == list(range(len(found.voices)))
    for start, end, reader in reference["programme"]:
        main = max(found.turns, key=lambda turn: min(turn.end, end) - max(turn.start, start))
        assert (found.voices[main.speaker].bandwidth == "telephone") == reader.endswith("@telephone")


def test_neither_jobs_nor_blocks_change_the_result(partitioner, reading):
    whole = partitioner([reading])
    assert whole.voices == [("female", "wide")]
    assert len(whole.pieces) > 1
    assert whole.duration == len(reading) / RATE
    assert Partitioner(jobs=3)(np.array_split(reading, 777)) == whole


@pytest.mark.parametrize("change", ["quiet", "clipped", "music bed", "short"])
def test_hard_speech_is_kept(partitioner, reading, speech, change):
    sound = reading[: 20 * RATE].astype(float)
    music = read(speech / "nonspeech/music-vibe-ace.ogg")[: len(sound)]
    sound = {
        "quiet": sound / 300,
        "clipped": (sound * 30).clip(-32768, 32767),
        "music bed": (sound + music * (sound.std() / music.std())) / 2,
        "short": sound[: RATE // 2],
    }[change]
    found = partitioner([sound.round().astype(np.int16)])
    assert covered(found.pieces) > 0.97 * found.duration


def test_what_is_not_speech_is_dropped(partitioner, speech):
    assert partitioner([]) == Partition([], [], [], 0)
    assert partitioner([np.zeros(40 * RATE, np.int16)]) == Partition([], [], [], 40)
    assert partitioner([np.array([5, -5], np.int16)]).pieces == []
    assert partitioner([np.random.default_rng(0).normal(0, 900, 15 * RATE).astype(np.int16)]).pieces == []
    assert covered(partitioner(read_blocks(speech / "nonspeech/music-hungarian-dance.ogg")).pieces) < 2


def test_it_reads_only_a_little_ahead(partitioner):
    endless = itertools.count()
    heard = partitioner.hear(np.zeros(RATE, np.int16) for _ in endless)
    assert next(itertools.islice(heard, 20, None)).end > next(endless) - 60


def test_a_model_that_is_cached_is_not_fetched(partitioner, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    assert Partitioner()([]).duration == 0


def test_a_model_that_cannot_be_had(monkeypatch, write, tmp_path):
    def fail(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *arguments, **options: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    with pytest.raises(LatticeIEError, match=r"--partition-model FILE.*--no-partition"):
        Partitioner()
    with pytest.raises(LatticeIEError, match="No such file"):
        Partitioner(tmp_path / "missing.onnx")
    with pytest.raises(LatticeIEError, match="is not the model"):
        Partitioner(write("model.onnx", "<html>"))


@pytest.mark.parametrize("length", [1, 159_999, 160_000, 160_001, 295_270, 295_271, 500_000])
def test_each_frame_has_one_window(length):
    frames = [
        window.first_frame + frame
        for window in windows([np.zeros(length, np.int16)])
        for frame in range(window.own_frames.start, window.own_frames.stop)
    ]
    assert frames == list(range(len(frames)))
    assert abs(len(frames) - length / FRAME_STEP) < 4


@pytest.mark.parametrize(
    ("pitch", "band", "voice"),
    [
        (100, (0, 7500), ("male", "wide")),
        (147, (0, 7500), (None, "wide")),
        (220, (0, 7500), ("female", "wide")),
        (100, (300, 3400), ("male", "telephone")),
        (220, (300, 3400), ("female", "telephone")),
    ],
)
def test_the_voice_of_a_buzz(pitch, band, voice):
    times = np.arange(RATE) / RATE
    harmonics = [hertz for hertz in range(pitch, band[1], pitch) if hertz >= band[0]]
    measured = features(sum(1e6 / hertz * np.sin(2 * np.pi * hertz * times) for hertz in harmonics))
    assert voice_of(voice_counts(measured, np.arange(len(measured.pitch)))) == voice


def test_a_change_of_voice_is_found():
    cepstra = np.random.default_rng(0).normal(size=(400, CEPSTRA))
    assert changes(cepstra) == []
    cepstra[160:] += 10
    assert changes(cepstra) == [160]


def cluster(speakers):
    chance, clusters = np.random.default_rng(0), clustering.Clustering()
    means = chance.normal(0, 8, (max(speakers) + 1, CEPSTRA))
    for window, speaker in enumerate(speakers):
        moments = moments_of(chance.normal(means[speaker], 1, (300, CEPSTRA)))
        clusters.add(Excerpt([[0, 1]], True, window, 0, moments, np.zeros(66, int)))
    labels, voices = clusters.finish()
    assert set(labels) == set(voices)
    return labels


def test_speakers_are_known_again_in_later_batches():
    speakers = np.random.default_rng(1).integers(6, size=400).tolist()
    labels = cluster(speakers)
    assert len(set(labels)) == len(set(zip(speakers, labels, strict=True))) == 6


def test_the_speaker_heard_longest_ago_is_forgotten(monkeypatch):
    monkeypatch.setattr(clustering, "_BATCH", 4)
    monkeypatch.setattr(clustering, "_REMEMBERED", 3)
    assert cluster([0, 1, 2, 0, 3, 0, 4, 4, 1, 0]) == [0, 1, 2, 0, 4, 0, 6, 6, 8, 0]


def test_turns_bridge_pauses_and_keep_the_doubtful_runs_of_a_known_voice():
    runs = [Run(0, 5, 0, True), Run(5.5, 7, 0, False), Run(9, 10, 0, True), Run(12, 20, 1, False)]
    assert turns_of(runs) == [(0, 7, 0), (9, 10, 0)]


def test_a_long_turn_is_cut_at_its_quietest_moments():
    lulls = np.array([[5, 0], [14, 3], [22, 1], [28, 2], [45, 1], [59, 0]], float)
    assert pieces_of([Stretch(0, 60, 0)], lulls, 60) == [(0, 22, 0), (22, 45, 0), (45, 60, 0)]


def test_pieces_cover_any_turns():
    chance = np.random.default_rng(0)
    for _ in range(200):
        starts, lengths = np.sort(chance.uniform(0, 60, 12)), 0.1 + chance.exponential(2, 12) ** 2
        turns = list(map(Stretch, starts, starts + lengths, chance.integers(3, size=12)))
        duration = max(turn.end for turn in turns)
        pieces = pieces_of(turns, NO_LULLS, duration)
        assert_decodable(pieces, duration)
        for start, end, _ in turns:
            inside = sum(max(min(end, piece.end) - max(start, piece.start), 0) for piece in pieces)
            assert inside == pytest.approx(end - start)
