"""Accuracy, speed and memory of partitioning.

    python tools/make_programme.py SPEECH programme.flac
    python tools/benchmark_partition.py accuracy programme.flac
    python tools/benchmark_partition.py accuracy SPEECH/ami/*.flac
    python tools/benchmark_partition.py speed programme.flac [--silero PYTHON]

Each recording has its RTTM beside it. PYTHON has silero-vad, onnxruntime and soundfile.
"""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import soundfile
from timing import measure

# Model-labelled, from memory of the corpora's lists of readers.
_GENDERS = dict.fromkeys(["367", "533", "1998", "3080", "3331", "LJ001"], "female")
_GENDERS |= dict.fromkeys(["1688", "2033", "2414", "2609", "3005"], "male")

_PARTITION = """
import pathlib, sys
from lattice_ie.audio.partition.partitioner import Partitioner
from lattice_ie.audio.sound import read_blocks
path, repeats, jobs = pathlib.Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
Partitioner(jobs=jobs)(block for _ in range(repeats) for block in read_blocks(path))
"""
_SILERO = """
import json, sys, silero_vad, soundfile, torch
sound = torch.from_numpy(soundfile.read(sys.argv[1], dtype="float32")[0])
model = silero_vad.load_silero_vad(onnx=True)
found = silero_vad.get_speech_timestamps(sound, model, min_silence_duration_ms=1000)
print(json.dumps([[each["start"] / 16000, each["end"] / 16000] for each in found]))
"""


def accuracy(paths: list[Path], silero: str | None) -> None:
    # Imported here, since a child's peak memory starts from its parent's.
    import json

    from make_programme import TELEPHONE_MARK

    from lattice_ie.audio.partition.partitioner import Partitioner
    from lattice_ie.audio.sound import read_blocks
    from lattice_ie.lattice.turns import Turn
    from lattice_ie.scoring.diarization import compare_turns, read_turns

    reference, partitioner = read_turns(path.with_suffix(".rttm") for path in paths), Partitioner()
    found = {path.stem: partitioner(read_blocks(path)) for path in paths}

    def scored(stretches: dict, collar: float = 0.25):
        turns = {name: [Turn(a, b, str(who)) for a, b, who in own] for name, own in stretches.items()}
        return compare_turns(reference, turns, collar)

    for collar in (0.25, 0):
        print(scored({name: each.turns for name, each in found.items()}, collar))
    pieces = {name: each.pieces for name, each in found.items()}
    lengths = [piece.end - piece.start for own in pieces.values() for piece in own]
    print(f"{len(lengths)} pieces, the longest of {max(lengths):.1f} s")
    print(f"speech in no piece: {scored(pieces).speech_missed:.2%} of the time")
    labels: Counter[tuple[str, str | None, str | None]] = Counter()
    for name, partition in found.items():
        for start, end, speaker in reference[name]:
            reader = speaker.removesuffix(TELEPHONE_MARK)
            for turn in partition.turns:
                seconds, voice = (
                    max(min(end, turn.end) - max(start, turn.start), 0),
                    partition.voices[turn[2]],
                )
                labels["gender", _GENDERS.get(reader), voice.gender] += seconds
                labels["bandwidth", "wide" if reader == speaker else "telephone", voice.bandwidth] += seconds
    for (kind, true, given), seconds in sorted((+labels).items(), key=str):
        print(f"{kind} {true or 'unknown'}, labelled {given or 'unsure'}: {seconds:.0f} s")
    if silero:
        spans = {
            path.stem: json.loads(subprocess.check_output([silero, "-c", _SILERO, path])) for path in paths
        }
        report = scored({name: [(*span, 0) for span in own] for name, own in spans.items()})
        print(f"Silero VAD: frame error {report.frame_error:.2%}, of which missed {report.speech_missed:.2%}")


def speed(paths: list[Path], silero: str | None) -> None:
    """Whole processes, with their start and the reading of the file."""
    for path in paths:
        seconds, ours = soundfile.info(path).duration, [sys.executable, "-c", _PARTITION, str(path)]
        runs = [("lattice-ie", times, [*ours, times, 1]) for times in (1, 4)]
        runs += [("Silero VAD", 1, [silero, "-c", _SILERO, path])] if silero else []
        for name, times, command in runs:
            cost, length = measure(command), seconds * times
            print(
                f"{name}, {length / 60:.0f} min, one core: {length / cost.wall_seconds:.0f}x real time "
                f"({length / cost.cpu_seconds:.0f}x by CPU time), {cost.peak_megabytes:.0f} MB"
            )
        cores, began = len(os.sched_getaffinity(0)), time.perf_counter()
        subprocess.run([*ours, "1", str(cores)], check=True)
        print(f"lattice-ie, {cores} cores: {seconds / (time.perf_counter() - began):.0f}x real time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("audio", type=Path, nargs="+")
    parser.add_argument("--silero", metavar="PYTHON")
    call = parser.parse_args()
    {"accuracy": accuracy, "speed": speed}[call.what](call.audio, call.silero)
