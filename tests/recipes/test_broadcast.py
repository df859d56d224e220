"""The broadcast recipe on real speech: two readers with music between them."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import lattice_ie
from lattice_ie.audio.sound import RATE, read_blocks
from lattice_ie.web.app import make_app

RECIPE = Path(__file__).parents[2] / "recipes/broadcast/run.sh"
PROFILES = """
[[profile]]
name = "Tourist office \\"Bay\\""
keywords = ["France"]
file = "sent.jsonl"

[[profile]]
name = "Bank"
keywords = ["interest rates"]
email = ["press@example.org"]
"""


def run(*arguments):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        [RECIPE, *arguments], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def broadcast(reference_data, tmp_path_factory):
    """The folder, the recipe's output, and the times at which the music starts and ends."""
    speech = reference_data / "speech"
    folder = tmp_path_factory.mktemp("broadcast") / "my shows"
    folder.mkdir()

    def sound(*paths):
        return np.concatenate([block for path in paths for block in read_blocks(path)])

    first = sound(*sorted(speech.glob("librispeech/533-1066-000[5-8].flac")))
    music = sound(speech / "nonspeech/music-hungarian-dance.ogg")[5 * RATE : 15 * RATE]
    second = sound(*sorted(speech.glob("ljspeech/LJ001-003[0-2].flac")))
    soundfile.write(folder / "evening.flac", np.concatenate([first, music, second]), RATE)
    (folder / "shows.csv").write_text("recording,date,title\nevening,2026-03-02,Sweynheim and Pannartz\n")
    (folder / "profiles.toml").write_text(PROFILES)
    options = "--metadata", folder / "shows.csv", "--profiles", folder / "profiles.toml"
    done = run(*options, folder / "evening.flac", folder / "work")
    assert done.returncode == 0, done.stderr
    return folder, done.stdout, len(first) / RATE, (len(first) + len(music)) / RATE


def test_stories_and_entities_have_speakers_and_most_music_is_dropped(broadcast):
    folder, _, music_start, music_end = broadcast
    assert len({name for story in lines(folder / "work/stories.jsonl") for name in story["speakers"]}) == 2
    utterances = lines(folder / "work/entities.jsonl")
    decoded = sum(
        max(min(each["end"], music_end) - max(each["start"], music_start), 0) for each in utterances
    )
    assert decoded < (music_end - music_start) / 4
    entities = {entity["text"].lower(): entity for each in utterances for entity in each["entities"]}
    assert entities["tonight"]["end"] < music_start < music_end < entities["france"]["start"]
    assert entities["tonight"]["speaker"] != entities["france"]["speaker"]


def test_the_printed_command_serves_turns_sound_and_alerts(broadcast):
    folder, printed, _, music_end = broadcast
    _, command, path, _, state, *_ = shlex.split(printed)
    assert command == "serve"
    with lattice_ie.Index(path) as index:
        client = make_app(index, Path(state), None).test_client()
        page = client.get("/api/recording?name=evening").json
        assert page["date"] == "2026-03-02"
        starts = sorted(spans[0][0] for spans in page["speakers"].values())
        assert starts == pytest.approx([0, music_end], abs=1.5)
        assert client.get("/audio?recording=evening").data == (folder / "evening.flac").read_bytes()
        assert len(client.get("/api/alerts").json["alerts"]) == 1


def test_alerts_reach_their_destinations_only_when_asked(broadcast):
    folder, _, _, music_end = broadcast
    (alert,) = lines(folder / "work/alerts.jsonl")
    assert alert["profile"] == 'Tourist office "Bay"' and alert["time"] > music_end
    assert not (folder / "sent.jsonl").exists()
    (folder / "local.toml").write_text(PROFILES.rpartition("[[profile]]")[0])
    for _ in range(2):
        done = run(
            "--stage",
            "4",
            "--deliver",
            "true",
            "--profiles",
            folder / "local.toml",
            "unused",
            folder / "work",
        )
        assert done.returncode == 0, done.stderr
    assert [each["id"] for each in lines(folder / "sent.jsonl")] == [alert["id"]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--stage", "1"], "Run stage 0"),
        (["--serve", "yes"], "true or false"),
        (["--profiles", "no"], "no such"),
    ],
)
def test_wrong_calls(tmp_path, options, cause):
    done = run(*options, tmp_path / "a.wav", tmp_path / "work")
    assert done.returncode == 2 and cause in done.stderr
