"""Fit the confusion costs and the weights of name recovery, and write its model.

    python tools/fit_recovery.py FOLDER

FOLDER is as for score_recovery.py, with entities in its references. Fit on development data only.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numba
import numpy as np
from score_recovery import read_batches, read_references, sphinx_unigrams, unspoken_names

from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.lattice.positions import seconds
from lattice_ie.lattice.posteriors import forward_backward
from lattice_ie.vocabulary.metadata import Listed, Metadata, read_metadata
from lattice_ie.vocabulary.pronouncer import english_pronouncer
from lattice_ie.vocabulary.recovery import Recoverer
from lattice_ie.vocabulary.recovery.evidence import Candidate, Evidence
from lattice_ie.vocabulary.recovery.model import FORMAT, PATH, Model
from lattice_ie.vocabulary.recovery.sounds import Sounds

# Height, backness, rounding, glide.
VOWELS = {
    "IY": (3, 0, 0, 0), "IH": (2.3, 0.4, 0, 0), "EY": (2, 0, 0, 1), "EH": (1.3, 0.2, 0, 0),
    "AE": (0.3, 0.3, 0, 0), "AA": (0, 1.6, 0, 0), "AO": (0.7, 2, 1, 0), "OW": (1.6, 2, 1, 1),
    "UH": (2.3, 1.6, 1, 0), "UW": (3, 1.8, 1, 0), "AH": (1.3, 1, 0, 0), "ER": (1.5, 1.1, 0.5, 0.5),
    "AY": (0.4, 0.8, 0, 1), "AW": (0.3, 1.3, 0.6, 1), "OY": (1.2, 1.6, 1, 1),
}  # fmt: skip
# Place from the lips back, openness, voice, nasality.
CONSONANTS = {
    "P": (0, 0, 0, 0), "B": (0, 0, 1, 0), "T": (1, 0, 0, 0), "D": (1, 0, 1, 0), "K": (2, 0, 0, 0),
    "G": (2, 0, 1, 0), "CH": (1.5, 0.6, 0, 0), "JH": (1.5, 0.6, 1, 0), "F": (0.2, 1, 0, 0),
    "V": (0.2, 1, 1, 0), "TH": (0.6, 1, 0, 0), "DH": (0.6, 0.8, 1, 0), "S": (1, 1.3, 0, 0),
    "Z": (1, 1.3, 1, 0), "SH": (1.5, 1.3, 0, 0), "ZH": (1.5, 1.3, 1, 0), "HH": (2.2, 1.2, 0, 0),
    "M": (0.3, 1, 1, 2), "N": (1, 1, 1, 2), "NG": (1.7, 1, 1, 2), "L": (0.8, 2.6, 1, 0.5),
    "R": (1.2, 2.8, 1, 0), "W": (0.2, 3, 1, 0), "Y": (1.8, 3, 1, 0),
}  # fmt: skip
GLIDES = [{"R", "ER"}, {"W", "UW"}, {"Y", "IY"}, {"L", "OW"}]
PHONES = [*VOWELS, *CONSONANTS]
GAP = len(PHONES)
PRIOR_COUNT = 40
FREQUENT_WORDS = 10_000
RIDGE = 2.0


class Utterance(NamedTuple):
    words: list[str]
    said: np.ndarray
    said_word: np.ndarray
    heard: np.ndarray
    heard_word: list[str]
    heard_time: np.ndarray


def distance(first: str, second: str) -> float:
    for table, weights in ((VOWELS, (0.8, 0.8, 0.5, 0.5)), (CONSONANTS, (1.0, 1.2, 0.9, 0.9))):
        if first in table and second in table:
            return float(np.abs(np.subtract(table[first], table[second])) @ weights)
    return 1.0 if {first, second} in GLIDES else 5.0


def confusion_model(counts: np.ndarray, background: np.ndarray) -> Model:
    """`counts` is by phone said and phone heard, with a last row and column for nothing."""
    near = np.exp([[-distance(said, heard) for heard in PHONES] for said in PHONES]) * np.sqrt(background)
    np.fill_diagonal(near, 0.0)
    prior = 0.3 * near / near.sum(axis=1, keepdims=True) + 0.62 * np.eye(GAP)
    said = counts[:GAP] + PRIOR_COUNT * np.column_stack([prior, np.full(GAP, 0.08)])
    inserted = counts[GAP, :GAP] + PRIOR_COUNT * 3 * background
    inserted /= said.sum() + inserted.sum()
    said *= (1 - inserted.sum()) / said.sum(axis=1, keepdims=True)
    tables = (said[:, :GAP] / background, said[:, GAP], inserted / background)
    return Model(FORMAT, PHONES, *(np.log(table).round(2).tolist() for table in tables), {}, [])


@numba.njit
def align(said, heard, substitution, deletion, insertion):
    """Pairs of indices in reverse order, with -1 for nothing."""
    best = np.full((len(said) + 1, len(heard) + 1), -np.inf)
    move = np.zeros(best.shape, np.int8)
    best[0, 0] = 0.0
    for i in range(len(said) + 1):
        for j in range(len(heard) + 1):
            if i and j:
                best[i, j] = best[i - 1, j - 1] + substitution[said[i - 1], heard[j - 1]]
            if i and best[i - 1, j] + deletion[said[i - 1]] > best[i, j]:
                best[i, j], move[i, j] = best[i - 1, j] + deletion[said[i - 1]], 1
            if j and best[i, j - 1] + insertion[heard[j - 1]] > best[i, j]:
                best[i, j], move[i, j] = best[i, j - 1] + insertion[heard[j - 1]], 2
    pairs, i, j = [], len(said), len(heard)
    while i or j:
        takes_said, takes_heard = move[i, j] != 2, move[i, j] != 1
        i, j = i - takes_said, j - takes_heard
        pairs.append((i if takes_said else -1, j if takes_heard else -1))
    return pairs


def read_utterances(batches: list[LatticeBatch], references: dict[str, dict]) -> dict[str, Utterance]:
    sounds = Sounds(
        english_pronouncer(), confusion_model(np.zeros((GAP + 1, GAP + 1)), np.full(GAP, 1 / GAP))
    )
    utterances = {}
    for batch in batches:
        flow, vocabulary, time = forward_backward(batch), batch.vocabulary, batch.states.time
        for header, arcs in zip(
            batch.headers, np.split(flow.best_arcs, flow.best_offsets[1:-1]), strict=True
        ):
            arcs = arcs[vocabulary.key_of_word[batch.arcs.word[arcs]] != 0]
            keys = [vocabulary.keys[key] for key in vocabulary.key_of_word[batch.arcs.word[arcs]]]
            words = references[header.id]["words"]
            said, heard = sounds.of_heard(words), sounds.of_heard(keys)
            spans = zip(
                time[batch.topology.source[arcs]], time[batch.topology.target[arcs]], heard, strict=True
            )
            utterances[header.id] = Utterance(
                words,
                np.array(sum(said, ()), int),
                np.repeat(np.arange(len(words)), [len(each) for each in said]),
                np.array(sum(heard, ()), int),
                [key for key, sound in zip(keys, heard, strict=True) for _ in sound],
                np.array(
                    [a + (b - a) * (i + 0.5) / len(each) for a, b, each in spans for i in range(len(each))]
                ),
            )
    return utterances


def aligned_words(utterance: Utterance, model: Model) -> dict[int, list[tuple[int, int]]]:
    """The aligned pairs of each reference word. An inserted phone belongs to the word after it."""
    costs = map(np.array, (model.substitution, model.deletion, model.insertion))
    by_word, word = defaultdict(list), len(utterance.words) - 1
    for i, j in align(utterance.said, utterance.heard, *costs):
        word = utterance.said_word[i] if i >= 0 else word
        by_word[word].append((i, j))
    return by_word


def fit_confusions(utterances: list[Utterance]) -> Model:
    """From the words that were misrecognised, since a new name always is."""
    background = np.bincount(np.concatenate([each.heard for each in utterances]), minlength=GAP) + 20.0
    background /= background.sum()
    model = confusion_model(np.zeros((GAP + 1, GAP + 1)), background)
    for _ in range(3):
        counts = np.zeros((GAP + 1, GAP + 1))
        for each in utterances:
            said, heard = np.append(each.said, GAP), np.append(each.heard, GAP)
            for word, pairs in aligned_words(each, model).items():
                if each.words[word] not in {each.heard_word[j] for _, j in pairs if j >= 0}:
                    np.add.at(counts, (said[[i for i, _ in pairs]], heard[[j for _, j in pairs]]), 1)
        model = confusion_model(counts, background)
    return model


def word_times(utterance: Utterance, model: Model) -> list[float]:
    """About the middle of each reference word."""
    times = np.full(len(utterance.words), np.nan)
    for word, pairs in aligned_words(utterance, model).items():
        if heard := [j for _, j in pairs if j >= 0]:
            times[word] = utterance.heard_time[heard].mean()
    known = np.flatnonzero(~np.isnan(times))
    return np.interp(np.arange(len(times)), known, times[known]).tolist() if len(known) else times.tolist()


def was_said(candidate: Candidate, words: list[str], times: list[float]) -> bool:
    name, (start, end) = candidate.entry.name.words, seconds(np.array([candidate.start, candidate.end]))
    return any(
        tuple(words[at : at + len(name)]) == name
        and start - 0.1 < np.mean(times[at : at + len(name)]) < end + 0.1
        for at, word in enumerate(words)
        if word == name[0]
    )


def training_lists(folder: Path, references: dict[str, dict], known: dict[str, float]) -> Iterator[Metadata]:
    """The true metadata; some of each recording's own names among unspoken ones; unspoken ones alone."""
    yield read_metadata(folder / "metadata.jsonl")
    own = defaultdict(set)
    for row in references.values():
        own[row["doc"]].update(word.removesuffix("'s") for word in row["words"] if word not in known)
        spans = (each for each in row["entities"] if each["type"] not in ("time", "amount"))
        own[row["doc"]].update(
            " ".join(row["words"][e["start"] : e["end"]]).removesuffix("'s") for e in spans
        )
    chance = random.Random(1)
    for seed, (share, n_unspoken) in enumerate([(0.3, 5), (0.5, 40), (0.7, 200), (0.3, 1000)], 1):
        others = unspoken_names(references, 3000, seed)
        yield Metadata(
            recordings={
                recording: [Listed(name.title()) for name in sorted(names) if chance.random() < share]
                + chance.sample(others, n_unspoken)
                for recording, names in own.items()
            }
        )
    yield Metadata(unspoken_names(references, 1000, 10))
    yield Metadata(unspoken_names(references, 4000, 11))


def perfect_transcripts(folder: Path, references: dict[str, dict]) -> list[LatticeBatch]:
    """Every other reference, as from a recogniser that makes no error.

    PocketSphinx is wrong so often that weights fitted to it alone would spoil a good recogniser's words.
    """
    with tempfile.TemporaryDirectory() as scratch, (path := Path(scratch) / "perfect.ctm").open("w") as file:
        for row in list(references.values())[::2]:
            step = int(100 * row["duration"] / len(row["words"])) / 100
            for at, word in enumerate(row["words"]):
                print(row["id"], 1, f"{at * step:.2f}", step, word, file=file, flush=True)
        return read_batches(folder, str(path))


def fit_logistic(terms: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Newton's method, with a ridge on standardised terms. The first term is the bias."""
    ridge, weights = np.diag(RIDGE * terms.var(axis=0).clip(min=0.1)), np.zeros(terms.shape[1])
    ridge[0, 0] = 1e-6
    for _ in range(30):
        p = np.exp(-np.logaddexp(0.0, -terms @ weights))
        weights += np.linalg.solve(
            (terms.T * p * (1 - p)) @ terms + ridge, terms.T @ (labels - p) - ridge @ weights
        )
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    references, known = read_references(folder), sphinx_unigrams()
    lattices, transcripts = read_batches(folder, "lattices"), read_batches(folder, "1best.ctm")
    bare = [replace(batch, arcs=batch.arcs._replace(confidence=None)) for batch in transcripts]
    utterances = read_utterances(lattices, references)
    model = fit_confusions(list(utterances.values()))
    by_frequency = sorted(known, key=known.get, reverse=True)
    model.frequent_words = [word for word in by_frequency if word.replace("'", "").isalpha()][:FREQUENT_WORDS]
    times = {name: word_times(each, model) for name, each in utterances.items()}

    perfect, examples, mistakes = perfect_transcripts(folder, references), defaultdict(list), []
    for metadata in training_lists(folder, references, known):
        # It reads each batch's own vocabulary, so one serves all three inputs.
        recoverer = Recoverer(metadata, pronouncer=english_pronouncer(), model=model)
        for batch in lattices + transcripts + bare:
            for _, lattice, kind, candidates in recoverer.candidates(batch):
                name = batch.headers[lattice].id
                words = references[name]["words"]
                examples[kind] += [
                    (was_said(each, words, times[name]), *each.evidence) for each in candidates
                ]
        for batch in perfect:
            for *_, candidates in recoverer.candidates(batch):
                mistakes += [(False, *each.evidence) for each in candidates]
    for kind, rows in examples.items():
        table = np.array(rows + mistakes, float)
        weights = fit_logistic(table[:, 1:], table[:, 0])
        model.weights[kind] = dict(zip(Evidence._fields, weights.round(3).tolist(), strict=True))
        print(f"{kind}: {len(table)} candidates, {table[:, 0].sum():.0f} true; {model.weights[kind]}")
    PATH.write_bytes(msgspec.json.encode(model) + b"\n")


if __name__ == "__main__":
    main()
