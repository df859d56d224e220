"""A CTC model's tokens. Kaldi keeps label 0 for no token, so a token's label is its column plus 1."""

from pathlib import Path
from typing import NamedTuple

from lattice_ie.audio.ctc.tokens import Tokens, read_tokens
from lattice_ie.formats.word_marks import token_role
from lattice_ie.lattice.alignment import SEPARATOR


class Labels(NamedTuple):
    labels: dict[str, int]
    blank: str
    separator: str | None


def read_labels(path: Path) -> Labels:
    names = read_tokens(path)
    return Labels(
        {name: label for label, name in enumerate(names, 1)},
        names[Tokens(names, str(path)).blank],
        next((name for name in names if token_role(name) == SEPARATOR), None),
    )
