"""Reading transcripts in tests, sound and damaged."""

import gzip
import random
import re

import numpy as np

import lattice_ie
from lattice_ie.formats.options import ReadOptions
from lattice_ie.formats.reader import Reader
from lattice_ie.lattice.batch import LatticeBatch

_ODDITIES = [
    b"nan",
    b"NaN",
    b"-1",
    b"1e308",
    b"-1e999",
    b"9" * 5000,
    b"\xff",
    b"[" * 5000,
    b"null",
    b"\n",
    b"",
]


def read(path, **options):
    """Each lattice as a batch by its id, and the failures' messages."""
    lattices, failures = {}, []
    for outcome in Reader([path], ReadOptions(**options)):
        if isinstance(outcome, LatticeBatch):
            lattices |= {header.id: outcome.only(index) for index, header in enumerate(outcome.headers)}
        else:
            failures.append(str(outcome))
    return lattices, failures


def timed_words(lattice):
    """(word, start, end), in the recording's time."""
    time = (lattice.states.time + (lattice.headers[0].offset or 0)).round(3).tolist()
    arcs = zip(lattice.arcs.word, lattice.topology.source, lattice.topology.target, strict=True)
    return [(lattice.vocabulary.surface[word], time[start], time[end]) for word, start, end in arcs if word]


def text_of(lattice):
    return " ".join(word for word, _, _ in timed_words(lattice))


def confidences(lattice):
    column = lattice.arcs.confidence
    return None if column is None else column[lattice.arcs.word != 0].round(6).tolist()


def damaged(sound, count):
    """Copies that are cut, have bytes or fields changed or lines shuffled, or are cut after gzip."""
    generator = random.Random(0)
    fields = list(re.finditer(rb"[\w.<>]+", sound))
    for _ in range(count):
        at, field, packed = generator.randrange(len(sound)), generator.choice(fields), gzip.compress(sound)
        lines = sound.splitlines(True)
        yield sound[:at]
        yield sound[:at] + generator.randbytes(1) + sound[at + 1 :]
        yield sound[: field.start()] + generator.choice(_ODDITIES) + sound[field.end() :]
        yield b"".join(generator.choices(lines, k=len(lines)))
        yield packed[: generator.randrange(len(packed))]


def check_damage(write, sound, input_format, count=100):
    """Whatever is read is a sound lattice, and both outcomes occur."""
    n_read = n_failed = 0
    for content in damaged(sound.encode(), count):
        try:
            lattices, failures = read(write("damaged", content), input_format=input_format)
        except lattice_ie.LatticeIEError as error:
            assert "No lattices" in str(error)
            continue
        n_read, n_failed = n_read + len(lattices), n_failed + len(failures)
        for lattice in lattices.values():
            time, confidence = lattice.states.time, lattice.arcs.confidence
            assert np.isfinite(time).all()
            assert (time[lattice.topology.source] <= time[lattice.topology.target]).all()
            assert confidence is None or ((confidence >= 0) & (confidence <= 1)).all()
    assert min(n_read, n_failed) > count / 4
