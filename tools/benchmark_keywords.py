"""Measure the term-weighted value of keyword search for names, from lattices and from the best path.

    python tools/benchmark_keywords.py DATA [--indexes DIR]

DATA holds lattices/, 1best.ctm, segments, metadata.jsonl and reference.jsonl. The keywords are all the names
that the reference labels. With --indexes, the indexes are kept there and used again.
"""

import argparse
import json
import logging
import random
import tempfile
from pathlib import Path

import lattice_ie
from lattice_ie.text.entity_types import is_numeric


def write_reference(data: Path, stm: Path) -> list[str]:
    """Returns the names."""
    segments = {name: rest for name, *rest in map(str.split, (data / "segments").read_text().splitlines())}
    lines, names = [], set[str]()
    for each in map(json.loads, (data / "reference.jsonl").read_text().splitlines()):
        (recording, start, end), words = segments[each["id"]], each["words"]
        lines.append(f"{recording} 1 speaker {start} {end} {' '.join(words)}\n")
        names |= {
            " ".join(words[e["start"] : e["end"]]) for e in each["entities"] if not is_numeric(e["type"])
        }
    stm.write_text("".join(lines))
    return sorted(names)


def unsaid_names(stm: Path) -> list[str]:
    """From the grammar's lists, with no word that the reference has."""
    said, lists = set(stm.read_text().split()), Path(__file__).parent.parent / "grammars" / "en" / "lists"
    lines = (
        line for kind in ("pers", "org", "gsp") for line in (lists / f"{kind}.tsv").read_text().splitlines()
    )
    names = {line.split("\t")[0].lower() for line in lines if line[:1].isalpha()}
    return random.Random(0).sample(sorted(name for name in names if said.isdisjoint(name.split())), 300)


def measure(data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    names = write_reference(data, stm := folder / "reference.stm")
    print("| Index | Sounds | ATWV | MTWV | Hits | False alarms | Unsaid names with a yes |")
    print("|---" * 7 + "|")
    for metadata in (None, data / "metadata.jsonl"):
        for source in ("1best.ctm", "lattices"):
            label = source + ("+metadata" if metadata else "")
            if not (index := folder / f"{label}.index").exists():
                lattice_ie.add_to_index(index, data / source, data=data, metadata=metadata)
            for sounds in (False, True):
                report = lattice_ie.score_keywords(lattice_ie.find_keywords(index, names, sounds=sounds), stm)
                figures = f"{report.atwv:.3f} | {report.mtwv:.3f} | {report.hits} | {report.false_alarms}"
                unsaid = lattice_ie.find_keywords(index, unsaid_names(stm), sounds=sounds)
                wrong = sum(any(each.decision for each in found.detections) for found in unsaid)
                print(f"| {label} | {'yes' if sounds else 'no'} | {figures} | {wrong} |", flush=True)
    print(f"{report.keywords} keywords, {report.targets} occurrences, {report.duration:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--indexes", type=Path)
    call = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        measure(call.data, call.indexes or Path(folder))


if __name__ == "__main__":
    main()
