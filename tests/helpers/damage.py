"""Seeded damage to files. LATTICE_IE_FUZZ=N makes N times as many copies, from another seed."""

import gzip
import os
import random
import re

import numpy as np

from lattice_ie.errors import LatticeIEError, OverBudgetError
from lattice_ie.lattice.consensus import confusion_networks
from lattice_ie.lattice.posteriors import forward_backward, log_weights
from lattice_ie.lattice.prune import prune_by_beam
from lattice_ie.lattice.ranking import ranked_paths
from tests.helpers.reading import outcomes

_EFFORT = int(os.environ.get("LATTICE_IE_FUZZ", 1))
_FIELDS = [
    b"nan",
    b"NaN",
    b"inf",
    b"-inf",
    b"1e999",
    b"1e308",
    b"-1",
    b"0",
    b"1",
    b"2",
    b"999999999",
    b"null",
    b"",
]
_FIELDS += [b"9" * 400, b"9" * 5000, b"[" * 5000, b"\xff", b"\n"]
_WORDS = [
    b"\xff\xff\xff\x7f",
    b"\xff\xff\xff\xff",
    b"\0\0\xc0\x7f",
    b"\0\0\x80\xff",
    b"\0\0\0\0",
    b"\1\0\0\0",
]
"""Four bytes each: a huge count, -1, NaN, minus infinity, 0 and 1."""


def damaged_copies(content, count):
    chance, packed, lines = random.Random(_EFFORT), gzip.compress(content), content.splitlines(True)
    fields = [found.span() for found in re.finditer(rb"-?[\w.<>]+", content)] or [(0, 0)]
    for _ in range(count * _EFFORT):
        at, other = sorted(chance.randrange(len(content)) for _ in range(2))
        (start, end), at = chance.choice(fields), chance.choice([at, other])
        yield chance.choice(
            [
                content[:at],
                content[:at] + chance.randbytes(1) + content[at + 1 :],
                content[:at] + content[at + chance.randint(1, 9) :],
                content[:other] + content[chance.randint(0, other) :],
                content[:start] + chance.choice(_FIELDS) + content[end:],
                content[:start] + chance.choice(_FIELDS) + content[end:],
                content[:at] + chance.choice(_WORDS) + content[at + 4 :],
                b"".join(chance.choices(lines, k=len(lines))),
                packed[: chance.randrange(len(packed))],
            ]
        )


def check_survives_damage(write, name, content, count=300, target=None, **options):
    """Each damaged copy gives sound lattices or named failures. `target` is read, if it is another file."""
    n_read = n_failed = 0
    for damaged in damaged_copies(content.encode() if isinstance(content, str) else content, count):
        path = write(name, damaged)
        try:
            lattices, failures = outcomes(target or path, **options)
        except LatticeIEError as error:
            assert "No lattices were found" in str(error), damaged
            continue
        n_read, n_failed = n_read + len(lattices), n_failed + len(failures)
        assert all(failure.cause for failure in failures), damaged
        for lattice in lattices.values():
            assert _is_sound(lattice), damaged
    assert n_read and (n_failed or target)


def _is_sound(lattice):
    """As the kernels assume, and as three of them then find."""
    topology, confidence, flow = lattice.topology, lattice.arcs.confidence, forward_backward(lattice)
    try:
        pruned = prune_by_beam(lattice, 5.0)
        listed = len(ranked_paths(pruned, pruned.arcs.word, 3)[0])
        posteriors = confusion_networks(lattice, flow).entries["posterior"]
    except OverBudgetError:
        listed, posteriors = 1, np.ones(1)
    return (
        (topology.source < topology.target).all()
        and (lattice.arcs.word >= 0).all()
        and np.isfinite([*log_weights(lattice)[0], *lattice.states.time, *flow.log_prob]).all()
        and (confidence is None or ((confidence >= 0) & (confidence <= 1)).all())
        and 1 <= listed <= 3
        and ((posteriors >= 0) & (posteriors <= 1)).all()
    )
