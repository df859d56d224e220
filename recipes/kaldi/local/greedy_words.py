"""greedy_words.py INPUT WORDS LIST: list the words that the best tokens spell and the table WORDS lacks."""

import sys
from collections.abc import Iterator
from pathlib import Path

from lattice_ie.audio.ctc.tokens import Tokens, read_tokens
from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.matrices import read_matrices
from lattice_ie.text.keys import match_key
from lattice_ie.vocabulary.kaldi_lang import read_ids
from lattice_ie.vocabulary.output_folder import write_lines


def greedy_words(folder: Path) -> Iterator[str]:
    tokens = Tokens(read_tokens(folder / "tokens.txt"), str(folder / "tokens.txt"))
    for entry in read_matrices(folder / "emissions.ark"):
        if isinstance(entry, LatticeIEError):
            raise entry
        name, matrix = entry
        if matrix.shape[1] != len(tokens.names):
            raise LatticeIEError(
                f"{name}: has {matrix.shape[1]} columns, but tokens.txt has {len(tokens.names)} tokens."
            )
        yield from tokens.greedy_words(matrix)


if __name__ == "__main__":
    source, table, output = map(Path, sys.argv[1:])
    try:
        unknown = set(map(match_key, greedy_words(source))) - set(map(match_key, read_ids(table)))
    except LatticeIEError as error:
        sys.exit(str(error))
    write_lines(output, sorted(unknown))
