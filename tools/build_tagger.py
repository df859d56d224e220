"""Rebuild the English part-of-speech tagger, an averaged perceptron, and print its accuracy.

    python tools/build_tagger.py DIR

DIR holds en_ewt-ud-train.conllu.gz and en_ewt-ud-test.conllu.gz, of Universal Dependencies' English-EWT.
"""

import argparse
import gzip
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from lattice_ie.text.written import is_word, without_accents, written_tokens
from lattice_ie.vocabulary import tagger as model
from lattice_ie.vocabulary.tagger import N_ROWS, OFFSETS, TAGS, Tagger

LISTS = Path(__file__).parent.parent / "grammars" / "en" / "lists"
LIST_BITS = {
    "common_words": model.COMMON,
    "first_names": model.FIRST_NAME,
    "surnames": model.SURNAME,
    "gsp": model.PLACE,
    "loc": model.PLACE,
    "regions": model.PLACE,
    "nationalities": model.NATIONALITY,
}
TAG_OF = {"PROPN": "<name>", "NOUN": "<noun>", "VERB": "<verb>", "ADJ": "<adjective>", "ADV": "<adverb>"}
LEAST_COUNT, EPOCHS, BATCH, MARGIN = 5, 8, 64, 100


def read_lists():
    lists = Counter()
    for name, bit in LIST_BITS.items():
        for line in (LISTS / f"{name}.tsv").read_text(encoding="utf-8").splitlines():
            words = filter(is_word, written_tokens(line.split("\t")[0].lower()))
            lists[" ".join(map(without_accents, words))] |= bit
    del lists[""]
    return dict(lists)


def read_treebank(path):
    """Sentences of (token, tag). "Bush's" and "don't" are one token, with the tag of their first part."""
    for block in gzip.decompress(path.read_bytes()).decode().strip().split("\n\n"):
        sentence, whole, last = [], None, 0
        for row in (line.split("\t") for line in block.split("\n") if not line.startswith("#")):
            if "-" in row[0]:
                whole, last = row[1], int(row[0].split("-")[1])
            elif "." not in row[0] and (whole or int(row[0]) > last):
                tag = TAG_OF.get(row[3], "<unk>")
                tag = "<plural>" if tag == "<noun>" and "Number=Plur" in row[5] else tag
                sentence += [(token, tag) for token in written_tokens(whole or row[1])]
                whole = None
        if sentence:
            yield sentence


def lower_case(sentences):
    return [[(token.lower(), tag) for token, tag in sentence] for sentence in sentences]


def as_spoken(sentences):
    return [[pair for pair in sentence if pair[0][0].isalnum()] for sentence in lower_case(sentences)]


def tokens_of(sentences):
    return [[token for token, _ in sentence] for sentence in sentences]


def train(sentences):
    counts = Counter(token for sentence in tokens_of(lower_case(sentences)) for token in sentence)
    frequent = frozenset(word for word, count in counts.items() if count >= LEAST_COUNT)
    tagger = Tagger(read_lists(), frequent, np.empty(0, np.int8))
    sentences = sentences + lower_case(sentences[::2]) + as_spoken(sentences[1::2])
    rows, tokens, places = tagger.encode(tokens_of(sentences))
    truth = np.array([TAGS.index(tag) for sentence in sentences for _, tag in sentence])
    weights, timed = np.zeros((2, N_ROWS * len(OFFSETS), len(TAGS)))
    random, step = np.random.default_rng(0), 0
    for _ in range(EPOCHS):
        for batch in np.array_split(random.permutation(len(truth)), len(truth) // BATCH):
            words = tokens[places[batch, None] + OFFSETS]
            cells = (rows[words] * len(OFFSETS) + np.arange(len(OFFSETS))[:, None])[:, features_in_use()]
            scores = weights[cells].sum(axis=1)
            scores[np.arange(len(batch)), truth[batch]] -= MARGIN
            guess = scores.argmax(axis=1)
            wrong = guess != truth[batch]
            step += 1
            for tags, sign in ((truth[batch], 1.0), (guess, -1.0)):
                np.add.at(weights, (cells[wrong], tags[wrong, None]), sign)
                np.add.at(timed, (cells[wrong], tags[wrong, None]), sign * step)
    averaged = weights - timed / step
    rounded = np.round(averaged * 127 / np.abs(averaged).max()).astype(np.int8)
    return replace(tagger, weights=rounded.reshape(N_ROWS, len(OFFSETS), len(TAGS)))


def features_in_use():
    """Of a neighbour, only the word, its shape, its lists and, next door, its ending tell much."""
    by_distance = ["1111111111", "1110001010", "1100000000"]
    return np.array([[flag == "1" for flag in by_distance[abs(offset)]] for offset in OFFSETS])


def report(tagger, name, sentences, seen):
    guesses = [tag for tags in tagger.tag(tokens_of(sentences)) for tag in tags]
    pairs = [pair for sentence in sentences for pair in sentence]
    scored = [
        (token, tag == guess) for (token, tag), guess in zip(pairs, guesses, strict=True) if is_word(token)
    ]
    unseen = [is_right for token, is_right in scored if token.lower() not in seen]
    print(f"{name}: {np.mean([right for _, right in scored]):.1%} of words, {np.mean(unseen):.1%} of unseen")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path)
    parser.add_argument("--report-on", default="test", choices=["dev", "test"])
    call = parser.parse_args()
    training, held_out = (
        list(read_treebank(call.treebank / f"en_ewt-ud-{part}.conllu.gz"))
        for part in ("train", call.report_on)
    )
    tagger = train(training)
    tagger.save(model.ENGLISH_MODEL)
    seen = {token.lower() for sentence in training for token, _ in sentence}
    report(tagger, "as written", held_out, seen)
    report(tagger, "lower case, no punctuation", as_spoken(held_out), seen)


if __name__ == "__main__":
    main()
