"""`--shard`: one job's share of the recordings."""

import hashlib
import re
from typing import NamedTuple

from lattice_ie.errors import LatticeIEError


class Shard(NamedTuple):
    job: int
    """From 1, as in Kaldi."""
    n_jobs: int

    def has(self, recording: str) -> bool:
        """By name alone, so that jobs agree whatever files each is given, and in whatever order."""
        digest = hashlib.blake2b(recording.encode(errors="backslashreplace"), digest_size=8).digest()
        return int.from_bytes(digest) % self.n_jobs == self.job - 1


def shard_of(text: str | None) -> Shard | None:
    if text is None:
        return None
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", str(text))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise LatticeIEError(f"--shard takes JOB/N, with JOB from 1 to N, such as 3/8. It is {text!r}.")
    return Shard(int(found[1]), int(found[2]))
