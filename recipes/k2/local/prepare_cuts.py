"""Store CTC output as the features of Lhotse cuts, with a column for each of the lang folder's tokens."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from prepare_lang import read_tokens
from scipy.special import log_softmax

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import replacing, replacing_packed
from lattice_ie.formats.data_files import read_data
from lattice_ie.formats.data_kaldi import read_kaldi_folder
from lattice_ie.formats.kaldi_setup import positive_number
from lattice_ie.formats.matrices import Matrix, read_matrices
from lattice_ie.formats.segments import Segment

SAMPLING_RATE = 16_000
"""Lhotse asks for one, and only rounds times by it."""


def columns_of(lang: Path, model: Path) -> tuple[list[int], int]:
    """The model's column for each token of the lang folder, and how many columns it has."""
    (_, *wanted), known = read_tokens(lang), read_tokens(model)
    if missing := [token for token in wanted if token not in known]:
        raise LatticeIEError(f"{model}: lacks the lang folder's token {missing[0]!r}. Is it another model's?")
    return [next(iter(known.values())), *(known[token] for token in wanted)], max(known.values()) + 1


def cut_of(
    name: str, place: Segment, speaker: str | None, file: Path, shape: tuple[int, int], shift: float
) -> dict:
    duration = round(shape[0] * shift, 6)  # Lhotse wants it to match the frames exactly.
    length = duration if place.end is None else round(place.end - place.start, 6)
    if abs(length - duration) > 0.2 + 0.1 * length:
        raise LatticeIEError(f"{name}: {shape[0]} frames of {shift} s are not {length} s. See --frame-shift.")
    channel = int(place.channel in ("B", "2"))
    features = {
        "type": "ctc-log-probs",
        "recording_id": place.recording,
        "channels": channel,
        "start": place.start,
        "duration": duration,
        "num_frames": shape[0],
        "num_features": shape[1],
        "frame_shift": shift,
        "sampling_rate": SAMPLING_RATE,
        "storage_type": "numpy_files",
        "storage_path": str(file.parent.absolute()),
        "storage_key": file.name,
    }
    both = {"id": name, "duration": duration, "channel": channel}
    said = both | {"recording_id": place.recording, "start": 0, "speaker": speaker}
    return both | {"start": place.start, "supervisions": [said], "features": features, "type": "MonoCut"}


def read_log_probs(emissions: Path, columns: list[int], width: int) -> Iterator[tuple[str, Matrix]]:
    for entry in read_matrices(emissions):
        if isinstance(entry, InputError):
            raise entry
        name, matrix = entry
        if matrix.shape[1] != width:
            raise InputError(str(emissions), f"has {matrix.shape[1]} columns for {width} tokens.", name)
        if not len(matrix) or not np.isfinite(matrix.max(axis=1)).all():
            raise InputError(str(emissions), "is empty, or has scores that are not numbers.", name)
        yield name, log_softmax(matrix, axis=1)[:, columns]


def prepare(
    emissions: Path, data: Path, lang: Path, output: Path, tokens: Path, frame_shift: float | None
) -> None:
    # `lattice-ie decode` cuts up long recordings, and writes their segments beside the emissions.
    given, beside = read_data(data)[0], read_kaldi_folder(emissions.parent)
    segments, speakers = given.segments or beside.segments, beside.speakers | given.speakers
    if not frame_shift and not emissions.with_name("frame_shift").is_file():
        raise InputError(str(emissions), "has no file frame_shift beside it. Pass --frame-shift.")
    shift = frame_shift or positive_number(emissions.with_name("frame_shift"))
    (output / "log_probs").mkdir(parents=True, exist_ok=True)
    matrices = read_log_probs(emissions, *columns_of(lang / "tokens.txt", tokens))
    with replacing_packed(output / "cuts.jsonl.gz") as cuts:
        for number, (name, log_probs) in enumerate(matrices):
            if segments and name not in segments:
                raise InputError(str(emissions), f"is not among the segments of {data}.", name)
            path = output / "log_probs" / f"{number}.npy"
            with replacing(path) as file:
                np.save(file, log_probs)
            place = segments[name] if segments else Segment(name, 0.0, None)
            cut = cut_of(name, place, speakers.get(name), path, log_probs.shape, shift)
            cuts.write(f"{json.dumps(cut)}\n".encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for operand in ("emissions", "data", "lang", "output"):
        parser.add_argument(operand, type=Path)
    parser.add_argument("--tokens", type=Path, required=True, help="the names of the matrices' columns")
    parser.add_argument(
        "--frame-shift", type=float, help="by default, the file frame_shift beside the emissions"
    )
    try:
        prepare(**vars(parser.parse_args()))
    except (LatticeIEError, OSError) as error:
        sys.exit(str(error))
