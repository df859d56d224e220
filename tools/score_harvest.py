"""How much `harvest` keeps, and how many of the kept words are wrong.

    python tools/score_harvest.py spoken DATA/entities/spoken/dev [--min-confidence X...]
    python tools/score_harvest.py ljspeech DATA/speech/ljspeech --lattices DATA/formats/kaldi/wav2vec2

Captions are simulated from the written text: a tenth of its words are dropped, replaced or added to.
"""

import argparse
import csv
import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import lattice_ie
from lattice_ie.files import read_packed_text
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.scoring.alignment import align_words
from lattice_ie.text.spoken import spoken_words

EDITED = 0.1


def spoken_set(folder):
    """Each utterance's spoken words, and each recording's written tokens."""
    said = {row["id"]: row["words"] for row in map(json.loads, (folder / "reference.jsonl").open())}
    written = defaultdict(list)
    for row in map(json.loads, read_packed_text(folder / "written.jsonl.gz").splitlines()):
        written[row["doc"]] += " ".join(row["tokens"]).replace(" '", "'").replace(" n't", "n't").split()
    return said, written, {"inputs": folder / "lattices", "data": folder}


def ljspeech_set(folder):
    rows = list(csv.DictReader((folder / "transcripts.tsv").open(), delimiter="\t", quoting=csv.QUOTE_NONE))
    said = {Path(row["file"]).stem: spoken_words(row["spoken_text"]) for row in rows}
    return said, {Path(row["file"]).stem: row["text"].split() for row in rows}, {}


def write_captions(written, folder):
    chance, words = random.Random(0), [word for tokens in written.values() for word in tokens]
    folder.mkdir()
    for recording, tokens in written.items():
        edited = []
        for token in tokens:
            other = chance.choice(words)
            edits = [[], [], [other], [token, other]]
            edited += chance.choice(edits) if chance.random() < EDITED else [token]
        (folder / f"{recording}.txt").write_text(" ".join(edited))


def errors(words, reference):
    vocabulary = Vocabulary()
    path, wanted = vocabulary.add(words), vocabulary.add(reference)
    return align_words(path, vocabulary.key_of_word[wanted], vocabulary.key_of_word).errors


def kept_errors(words, first, last, reference):
    """The errors and reference words of `words[first:last]`, in a best alignment of the whole utterance.

    A word that is missing just at a cut counts against the stretch.
    """
    cost = np.zeros((len(words) + 1, len(reference) + 1), int)
    places = cost[0] = np.arange(len(reference) + 1)
    for at, word in enumerate(words, 1):
        cost[at] = cost[at - 1] + 1
        cost[at, 1:] = np.minimum(cost[at, 1:], cost[at - 1, :-1] + [word != each for each in reference])
        cost[at] = np.minimum.accumulate(cost[at] - places) + places
    at, place, visited = len(words), len(reference), defaultdict(list)
    while True:
        visited[at].append(place)
        if not at and not place:
            break
        if (
            at
            and place
            and cost[at, place] == cost[at - 1, place - 1] + (words[at - 1] != reference[place - 1])
        ):
            at, place = at - 1, place - 1
        elif at and cost[at, place] == cost[at - 1, place] + 1:
            at -= 1
        else:
            place -= 1
    part = reference[min(visited[first]) : max(visited[last])]
    return errors(words[first:last], part), len(part)


def score(folder, transcripts, said):
    counts = []
    for recording, start, end in (line.split()[1:] for line in (folder / "segments").open()):
        for each in transcripts[recording]:
            middles = [(word["start"] + word["end"]) / 2 for word in each["words"]]
            if inside := [at for at, time in enumerate(middles) if float(start) <= time <= float(end)]:
                words = [word["word"].lower().replace(".", "") for word in each["words"]]
                counts.append(kept_errors(words, inside[0], inside[-1] + 1, said[each["utterance"]]))
    return np.sum(counts, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=["spoken", "ljspeech"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lattices", type=Path)
    parser.add_argument("--min-confidence", type=float, nargs="+", default=[None])
    parser.add_argument("--min-seconds", type=float, nargs="+", default=[None])
    call = parser.parse_args()
    said, written, reading = (spoken_set if call.set == "spoken" else ljspeech_set)(call.folder)
    reading |= {"inputs": call.lattices} if call.lattices else {}
    with tempfile.TemporaryDirectory() as name:
        work, transcripts = Path(name), defaultdict(list)
        write_captions(written, work / "captions")
        lattice_ie.consensus(output=work / "all.jsonl", to="jsonl", **reading)
        lines = list(map(json.loads, (work / "all.jsonl").open()))
        for line in lines:
            transcripts[line["recording"]].append(line)
        wrong = sum(errors(line["text"].split(), said[line["utterance"]]) for line in lines)
        total = sum(len(said[line["utterance"]]) for line in lines)
        print(f"everything: WER {wrong / total:.1%} of {total} words")
        for captions in (None, work / "captions"):
            for confidence in call.min_confidence:
                for seconds in call.min_seconds:
                    limits = {"min_confidence": confidence} | ({"min_seconds": seconds} if seconds else {})
                    kept = lattice_ie.harvest(output=work / "kept", captions=captions, **limits, **reading)
                    wrong, total = score(work / "kept", transcripts, said)
                    print(
                        f"captions {bool(captions)}, confidence {kept.min_confidence}, seconds {seconds}: "
                        f"{kept.kept_seconds / kept.seconds:.1%} of {kept.seconds:.0f} s in "
                        f"{kept.kept_segments} segments, WER {wrong / total:.1%} of {total} words"
                    )


if __name__ == "__main__":
    main()
