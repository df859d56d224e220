"""Make a language's meanings from word vectors: the commonest terms, their frequencies and short vectors.

    python build_meanings.py LANGUAGE VECTORS.npz OUT_DIR

VECTORS has the commonest word first. OUT_DIR gets a model with no topics, for `train topics --base`.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from lattice_ie.text.terms import Normaliser, built_in_rules
from lattice_ie.topics.meanings import quantised, unit_rows
from lattice_ie.topics.model import Settings, TopicModel

WORDS_READ, TERMS, COMMON_TERMS, DIMENSIONS = 250_000, 30_000, 10_000, 128


def main() -> None:
    language, source, out = sys.argv[1:]
    with np.load(source) as arrays:
        words, vectors = arrays["words"][:WORDS_READ].tolist(), arrays["vectors"][:WORDS_READ]
    vectors, zipf = unit_rows(vectors.astype(np.float32)), 1 / (np.arange(len(words)) + 30)
    normaliser, frequency, rows = Normaliser(built_in_rules(language)), Counter(), defaultdict(list)
    for row, word in enumerate(words):
        terms = [term for token in normaliser.tokens(word) if (term := normaliser.term(token))]
        for term in terms:  # Numerals make "twenty" as common as it is in speech.
            frequency[term] += zipf[row]
        if len(terms) == 1 and word.replace("'", "").isalpha():
            rows[terms[0]].append(row)
    for name in normaliser.compounds().values():
        if " " in name and (parts := [part for part in name.split() if part in rows]):
            rarest = min(parts, key=frequency.get)
            rows[name], frequency[name] = rows[rarest], min(frequency[rarest] / 2, 3e-4)
    names = sorted(rows, key=frequency.get, reverse=True)[:TERMS]
    table = unit_rows(np.stack([np.average(vectors[rows[name]], 0, zipf[rows[name]]) for name in names]))
    table = unit_rows(table - table[:COMMON_TERMS].mean(axis=0))
    variances, axes = np.linalg.eigh(table[:COMMON_TERMS].T @ table[:COMMON_TERMS])
    # Half whitened, so that the first few axes do not decide every similarity.
    table = unit_rows(table @ axes[:, -DIMENSIONS:] * variances[-DIMENSIONS:] ** -0.25).astype(np.float32)
    shares = np.array([0.0, *map(frequency.get, names)])
    meanings = quantised(shares / shares.sum(), np.vstack([table[:1], table]))
    TopicModel(Settings(normaliser.rules), ["", *names], meanings).save(Path(out))


if __name__ == "__main__":
    main()
