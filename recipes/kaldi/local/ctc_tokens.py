"""A CTC model's tokens. Kaldi keeps label 0 for no token, so a token's label is its id plus 1."""

import re
from pathlib import Path
from typing import NamedTuple

from lattice_ie.errors import LatticeIEError
from lattice_ie.vocabulary.kaldi_lang import read_ids

BLANKS = ("<blk>", "<blank>", "<pad>", "[PAD]")
SEPARATORS = ("|", "<space>", "<SPACE>")


class Tokens(NamedTuple):
    labels: dict[str, int]
    blank: str
    separator: str | None


def read_tokens(path: Path) -> Tokens:
    labels = {
        token: number + 1 for token, number in read_ids(path).items() if not re.fullmatch(r"#\d+", token)
    }
    if sorted(labels.values()) != list(range(1, len(labels) + 1)):
        raise LatticeIEError(f"{path}: must number its tokens from 0, with no gap.")
    blank, separator = (next(filter(labels.__contains__, each), None) for each in (BLANKS, SEPARATORS))
    if blank is None:
        raise LatticeIEError(f"{path}: has no blank, which is one of {', '.join(BLANKS)}.")
    return Tokens(labels, blank, separator)
