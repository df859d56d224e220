"""Score the recovery of new names on the best paths of stored lattices.

    python tools/score_recovery.py FOLDER [--input lattices] [--names 1000] [--errors]

FOLDER holds reference.jsonl ({"id","doc","words"}), metadata.jsonl, segments, and PocketSphinx's lattices/
or 1best.ctm. A wanted word is a spoken one that PocketSphinx's language model lacks and the recording's
metadata holds. It is found if the utterance's best path has it, as often as the reference does at most.
A recovered word is false if the utterance's reference lacks it.
"""

import argparse
import json
import random
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lattice_ie.audio.sphinx_trie import read_trie
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.lattice.posteriors import forward_backward
from lattice_ie.pipeline.execution import open_reader
from lattice_ie.scoring.alignment import align_words
from lattice_ie.text.keys import match_key
from lattice_ie.vocabulary.metadata import Listed, Metadata, read_metadata
from lattice_ie.vocabulary.pronouncer import english_pronouncer
from lattice_ie.vocabulary.recovery import Recoverer

LISTS = Path(__file__).resolve().parent.parent / "grammars" / "en" / "lists"
NAME_LISTS = ("first_names", "surnames", "gsp", "pers", "org")


class Score(NamedTuple):
    wer: float
    found: int
    wanted: int
    recovered: int
    false: int
    missed: list[str]


def read_references(folder: Path) -> dict[str, dict]:
    lines = (folder / "reference.jsonl").read_text().splitlines()
    return {row["id"]: row for row in map(json.loads, lines)}


def read_batches(folder: Path, name: str) -> list[LatticeBatch]:
    return list(open_reader(folder / name, {"data": folder}))


def sphinx_unigrams() -> dict[str, float]:
    from pocketsphinx import get_model_path

    ngrams = read_trie(Path(get_model_path("en-us/en-us.lm.bin")))
    unigrams = ngrams.orders[0]
    return dict(zip((ngrams.words[i] for i in unigrams.ids[:, 0]), unigrams.log_prob.tolist(), strict=True))


def unspoken_names(references: dict[str, dict], count: int, seed: int) -> list[str]:
    """Names of people, places and organisations, none of which any reference holds."""
    spoken = [[word.removesuffix("'s") for word in row["words"]] for row in references.values()]
    said = {word for words in spoken for word in words}
    lines = (line for name in NAME_LISTS for line in (LISTS / f"{name}.tsv").read_text().splitlines())
    names = sorted({line.split("\t")[0].lower() for line in lines})
    names = [name for name in names if re.fullmatch(r"[a-z]{3,}( [a-z]{2,}){0,2}", name)]
    names = [name for name in names if said.isdisjoint(name.split())]
    return [Listed(name.title()) for name in random.Random(seed).sample(names, min(count, len(names)))]


def wanted_words(metadata: Metadata, is_known: Callable[[str], bool]) -> dict[str, set[str]]:
    """By recording. The text is split here, so that the target does not depend on what is being scored."""
    wanted = {}
    for recording, texts in metadata.recordings.items():
        text = unicodedata.normalize("NFKD", " ".join(texts).lower().replace("\u2019", "'"))
        words = re.findall(r"[a-z]+(?:'[a-z]+)*", re.sub("[\u0300-\u036f]", "", text))
        forms = {form for word in words for form in (word, word.removesuffix("'s"))}
        wanted[recording] = {form for form in forms if not is_known(form)}
    return wanted


def score(batches: list[LatticeBatch], references: dict[str, dict], wanted: dict[str, set[str]]) -> Score:
    errors = n_words = n_wanted = recovered = false = 0
    missed = []
    for batch in batches:
        flow, vocabulary = forward_backward(batch), batch.vocabulary
        for header, arcs in zip(
            batch.headers, np.split(flow.best_arcs, flow.best_offsets[1:-1]), strict=True
        ):
            row, words = references[header.id], batch.arcs.word[arcs]
            reference = vocabulary.add(row["words"])
            errors += align_words(words, vocabulary.key_of_word[reference], vocabulary.key_of_word).errors
            n_words += len(row["words"])
            keys = [match_key(vocabulary.surface[word]) for word in words if vocabulary.key_of_word[word]]
            said = Counter(word for word in row["words"] if word in wanted.get(row["doc"], ()))
            n_wanted += said.total()
            missed += [f"{header.id} {word}: {' '.join(keys)}" for word in (said - Counter(keys)).elements()]
            if batch.arcs.heard is not None:
                new = [match_key(vocabulary.surface[word]) for word in words[batch.arcs.heard[arcs] != 0]]
                recovered += len(new)
                false += (Counter(new) - Counter(row["words"])).total()
    return Score(100 * errors / n_words, n_wanted - len(missed), n_wanted, recovered, false, missed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--input", default="lattices", help="lattices or 1best.ctm")
    parser.add_argument("--names", type=int, default=1000, help="the length of the list of unspoken names")
    parser.add_argument("--errors", action="store_true", help="print the wanted words that were missed")
    options = parser.parse_args()
    references, batches = read_references(options.folder), read_batches(options.folder, options.input)
    hours = sum(row["duration"] for row in references.values()) / 3600
    metadata, is_known = read_metadata(options.folder / "metadata.jsonl"), sphinx_unigrams().__contains__
    wanted, unspoken = (
        wanted_words(metadata, is_known),
        Metadata(unspoken_names(references, options.names, 0)),
    )
    runs = [
        ("none", Metadata(), None),
        ("metadata", metadata, None),
        ("metadata, vocabulary known", metadata, is_known),
        (f"{len(unspoken.shared)} unspoken", unspoken, None),
        (f"{len(unspoken.shared)} unspoken, vocabulary known", unspoken, is_known),
    ]
    pronouncer = english_pronouncer()
    Recoverer(metadata, pronouncer=pronouncer)(batches[0])  # Loading is not timed.
    print(f"{'names':36}   WER  wanted words found  recovered  false  CPU s an hour")
    for title, names, knows in runs:
        recoverer, start = (
            Recoverer(names, pronouncer=pronouncer, is_known=knows),
            time.process_time(),
        )
        recovered = list(map(recoverer, batches))
        speed, result = (time.process_time() - start) / hours, score(recovered, references, wanted)
        found = f"{result.found}/{result.wanted} = {result.found / max(result.wanted, 1):.1%}"
        print(
            f"{title:36} {result.wer:5.2f} {found:>19} {result.recovered:10} {result.false:6} {speed:14.1f}"
        )
        if options.errors and title == "metadata":
            print(*result.missed, sep="\n")


if __name__ == "__main__":
    main()
