"""Write the references, each recording's oracle list, and 1,000 names that were not spoken."""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path

from lattice_ie.audio.clips import Clip, clips_of, list_audio
from lattice_ie.audio.sphinx_lm import bundled_model
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import numbered_lines, replacing
from lattice_ie.formats.data_files import read_data
from lattice_ie.text.keys import match_key, split_words

NAME_LISTS = Path(__file__).resolve().parents[3] / "grammars" / "en" / "lists"
UNSPOKEN = {"surnames": 500, "first_names": 250, "gsp": 250}


def read_references(data: Path) -> dict[str, list[str]]:
    if (data / "reference.jsonl").exists():
        rows = (json.loads(line) for _, line in numbered_lines(data / "reference.jsonl"))
        texts = {row["id"]: row.get("text") or " ".join(row["words"]) for row in rows}
    else:
        lines = (line.split() for _, line in numbered_lines(data / "text"))
        texts = {name: " ".join(words) for name, *words in lines}
    return {name: list(map(match_key, split_words(text))) for name, text in texts.items()}


def is_unknown(word: str) -> bool:
    return bundled_model().token_of(word) is None


def unspoken_names(spoken: set[str]) -> list[str]:
    """All are unknown to the recogniser, so that each is really added."""
    chosen: list[str] = []
    for name, count in UNSPOKEN.items():
        entries = {match_key(line.split("\t")[0]) for _, line in numbered_lines(NAME_LISTS / f"{name}.tsv")}
        words = sorted(each for each in entries - spoken - set(chosen) if each.isascii() and each.isalpha())
        chosen += random.Random(0).sample(list(filter(is_unknown, words)), count)
    return [word.capitalize() for word in chosen]


def write_lines(path: Path, lines: list[str]) -> None:
    with replacing(path) as file:
        file.writelines(f"{line}\n".encode() for line in lines)


def main(data: Path, work: Path) -> None:
    if work.resolve() == data.resolve():
        raise LatticeIEError(f"{work}: is the data folder. Name another to work in.")
    references = read_references(data)
    listed = clips_of(list_audio([data / "audio"]), read_data(data)[0])
    clips = [clip for clip in listed if isinstance(clip, Clip)]
    if lacking := [clip.id for clip in clips if clip.id not in references]:
        raise LatticeIEError(f"{data}: has no reference for {lacking[0]}.")
    unknown: dict[str, set[str]] = defaultdict(set)
    for clip in clips:
        unknown[clip.recording].update(filter(is_unknown, references[clip.id]))
    write_lines(work / "text", [" ".join([clip.id, *references[clip.id]]) for clip in clips])
    oracle = ({"recording": recording, "words": sorted(words)} for recording, words in unknown.items())
    write_lines(work / "oracle.jsonl", list(map(json.dumps, oracle)))
    spoken = {word.removesuffix("'s") for words in references.values() for word in words}
    write_lines(work / "unspoken.txt", unspoken_names(spoken))


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:]))
    except LatticeIEError as error:
        sys.exit(str(error))
