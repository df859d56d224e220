"""greedy_words.py INPUT WORDS LIST: list the words that the best tokens spell and the table WORDS lacks."""

import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import kaldiio
from ctc_tokens import read_tokens

from lattice_ie.errors import LatticeIEError
from lattice_ie.text.keys import match_key
from lattice_ie.vocabulary.kaldi_lang import read_ids
from lattice_ie.vocabulary.lexicon import WORD_START
from lattice_ie.vocabulary.output_folder import write_lines


def greedy_words(folder: Path) -> Iterator[str]:
    tokens = read_tokens(folder / "tokens.txt")
    texts = {label - 1: token.replace(WORD_START, " ") for token, label in tokens.labels.items()}
    for token, label in tokens.labels.items():
        if token == tokens.separator or token[0] in "<[":
            texts[label - 1] = " " if token == tokens.separator else ""
    for name, matrix in kaldiio.load_ark(str(folder / "emissions.ark")):
        if matrix.shape[1] != len(texts):
            raise LatticeIEError(
                f"{name}: has {matrix.shape[1]} columns, but tokens.txt has {len(texts)} tokens."
            )
        yield from "".join(texts[token] for token, _ in groupby(matrix.argmax(axis=1).tolist())).split()


if __name__ == "__main__":
    source, table, output = map(Path, sys.argv[1:])
    try:
        unknown = set(map(match_key, greedy_words(source))) - set(map(match_key, read_ids(table)))
    except LatticeIEError as error:
        sys.exit(str(error))
    write_lines(output, sorted(unknown))
