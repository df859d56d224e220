"""Store CTC output as the features of Lhotse cuts, with a column for each of the lang folder's tokens."""

import argparse
import json
import sys
from pathlib import Path

import kaldiio
import numpy as np
from prepare_lang import read_tokens
from scipy.special import log_softmax

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import read_text, replacing, replacing_packed
from lattice_ie.formats.data_files import read_data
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
    duration = shape[0] * shift if place.end is None else round(place.end - place.start, 6)
    if abs(duration - shape[0] * shift) > 0.2 + 0.1 * duration:
        raise LatticeIEError(
            f"{name}: {shape[0]} frames of {shift} s are not {duration} s. See --frame-shift."
        )
    span = {"start": place.start, "duration": duration}
    features = span | {
        "type": "ctc-log-probs",
        "recording_id": place.recording,
        "num_frames": shape[0],
        "num_features": shape[1],
        "frame_shift": shift,
        "sampling_rate": SAMPLING_RATE,
        "storage_type": "numpy_files",
        "storage_path": str(file.parent.absolute()),
        "storage_key": file.name,
    }
    said = {"id": name, "recording_id": place.recording, "start": 0, "duration": duration, "speaker": speaker}
    return {"id": name, **span, "channel": 0, "supervisions": [said], "features": features, "type": "MonoCut"}


def prepare(
    emissions: Path, data: Path, lang: Path, output: Path, tokens: Path, frame_shift: float | None
) -> None:
    corpus, _ = read_data(data)
    columns, width = columns_of(lang / "tokens.txt", tokens)
    shift = frame_shift or float(read_text(emissions.with_name("frame_shift")))
    (output / "log_probs").mkdir(parents=True, exist_ok=True)
    with emissions.open("rb") as archive, replacing_packed(output / "cuts.jsonl.gz") as cuts:
        for number, (name, matrix) in enumerate(kaldiio.load_ark(archive)):
            if matrix.shape[1] != width:
                raise LatticeIEError(f"{emissions}: {name} has {matrix.shape[1]} columns for {width} tokens.")
            if corpus.segments is not None and name not in corpus.segments:
                raise LatticeIEError(f"{emissions}: {name} is not in {data / 'segments'}.")
            log_probs, path = log_softmax(matrix, axis=1)[:, columns], output / "log_probs" / f"{number}.npy"
            with replacing(path) as file:
                np.save(file, log_probs)
            place = corpus.segments[name] if corpus.segments else Segment(name, 0.0, None, None)
            cut = cut_of(name, place, corpus.speakers.get(name), path, log_probs.shape, shift)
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
