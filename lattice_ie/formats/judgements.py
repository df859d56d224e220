"""Relevance judgements: TREC's qrels."""

import re
from pathlib import Path

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import numbered_lines


def read_judgements(path: Path) -> dict[str, set[str]]:
    """The relevant stories of each judged query. Of two judgements of one story, the later holds."""
    relevant: dict[str, set[str]] = {}
    for at, (number, line) in enumerate(numbered_lines(path)):
        fields = line.split()
        if line.startswith("#") or (at == 0 and not any(map(str.isdigit, line))):
            continue
        if len(fields) not in (3, 4) or not re.fullmatch(r"-?\d+(\.0*)?", fields[-1]):
            raise LatticeIEError(f"{path}: line {number} is not 'query 0 story relevance'.")
        stories = relevant.setdefault(fields[0], set())
        (stories.add if float(fields[-1]) > 0 else stories.discard)(fields[-2])
    if not relevant:
        raise LatticeIEError(f"{path}: holds no judgements.")
    return relevant
