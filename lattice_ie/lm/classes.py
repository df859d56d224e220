"""Lexical back-off classes: tokens that stand in a model for the unknown words of one kind."""

from collections import defaultdict
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import numbered_lines, replacing

CLASSES = (
    "<first_name>",
    "<surname>",
    "<place>",
    "<name>",
    "<noun>",
    "<plural>",
    "<verb>",
    "<adjective>",
    "<adverb>",
)
Members = dict[str, tuple[str, float]]
"""Each added word's class token, and its probability within that class."""


def members_path(model: Path) -> Path:
    return model.with_name(f"{model.name.removesuffix('.gz')}.classes")


def read_members(path: Path) -> Members:
    """Lines of class, probability and word, as in SRILM's class files."""
    members: Members = {}
    totals: dict[str, float] = defaultdict(float)
    for number, line in numbered_lines(path):
        try:
            token, text, word = line.split()
            if not 0 < (probability := float(text)) <= 1 or word in members:
                raise ValueError(line)
        except ValueError:
            raise LatticeIEError(
                f"{path}: line {number} is not a class, a probability and a new word."
            ) from None
        members[word] = token, probability
        totals[token] += probability
        if totals[token] > 1.001:
            raise LatticeIEError(f"{path}: the members of {token} add up to more than 1.")
    return members


def write_members(members: Members, path: Path) -> None:
    with replacing(path) as file:
        file.writelines(f"{token} {share:.9g} {word}\n".encode() for word, (token, share) in members.items())
