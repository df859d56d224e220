"""Reading files down to their paths, and damaging them, for the tests of several readers."""

import math
import random
import re
from typing import NamedTuple

import numpy as np

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.formats.options import ReadOptions
from lattice_ie.formats.reader import Reader
from lattice_ie.lattice.posteriors import log_weights

_NASTY = [b"nan", b"inf", b"-inf", b"1e999", b"-1", b"0", b"999999999", b"9" * 400, b"9" * 5000, b"\xff", b""]


class Path(NamedTuple):
    text: str
    score: float
    spans: list


def read(path, **options):
    """The lattices by id, each a batch of one, and the failures' causes by id."""
    lattices, failures = {}, {}
    for outcome in Reader([path], ReadOptions(**options)):
        if isinstance(outcome, InputError):
            failures[outcome.utterance] = outcome.cause
        else:
            lattices.update((header.id, outcome.only(index)) for index, header in enumerate(outcome.headers))
    return lattices, failures


def only(path, **options):
    lattices, failures = read(path, **options)
    assert not failures
    (lattice,) = lattices.values()
    return lattice


def cause(path, **options):
    lattices, failures = read(path, **options)
    assert not lattices
    (found,) = failures.values()
    return found


def paths(lattice):
    """Every path, the best first."""
    (weight, final), time = log_weights(lattice), lattice.states.time.round(6).tolist()
    found, stack = [], [(0, [], 0.0, [])]
    while stack:
        state, words, score, spans = stack.pop()
        if final[state] > -math.inf:
            found.append(Path(" ".join(words), score + final[state], spans))
        for arc in range(*lattice.topology.arc_offsets[state : state + 2]):
            word, target = lattice.vocabulary.surface[lattice.arcs.word[arc]], lattice.topology.target[arc]
            said, span = ([word], [(time[state], time[target])]) if word else ([], [])
            stack.append((target, words + said, score + weight[arc], spans + span))
    return sorted(found, key=lambda path: -path.score)


def scores(lattice):
    return {path.text: path.score for path in paths(lattice)}


def probabilities(lattice):
    return {text: math.exp(score) for text, score in scores(lattice).items()}


def as_people_save(text):
    yield text.replace("\n", "\r\n")
    yield "\ufeff" + text
    yield text.replace(" ", "\t")
    yield text.replace("\n", "  \n") + "\n \n"
    yield text.rstrip()


def check_saved_forms(write, name, text, **options):
    def result(content):
        lattices, failures = read(write(name, content), **options)
        return {key: paths(lattice) for key, lattice in lattices.items()}, failures

    clean = result(text)
    assert clean[0]
    for saved in as_people_save(text):
        assert result(saved) == clean, saved


def mutations(content, count):
    chance = random.Random(7)
    numbers = [found.span() for found in re.finditer(rb"-?[\d.]+", content)] or [(0, 0)]
    for _ in range(count):
        at, other = sorted(chance.randrange(len(content)) for _ in range(2))
        start, end = chance.choice(numbers)
        yield chance.choice(
            [
                content[:at],
                content[:at] + chance.randbytes(1) + content[at + 1 :],
                content[:at] + content[at + chance.randint(1, 9) :],
                content[:other] + content[at:],
                content[:start] + chance.choice(_NASTY) + content[end:],
                content[:start] + chance.choice(_NASTY) + content[end:],
            ]
        )


def check_survives_damage(write, name, content, count=250, target=None, **options):
    """Each damaged copy gives sound lattices or named failures. `target` is read, if it is another file."""
    n_read = n_failed = 0
    for damaged in mutations(content.encode() if isinstance(content, str) else content, count):
        path = write(name, damaged)
        try:
            lattices, failures = read(target or path, **options)
        except LatticeIEError as error:
            assert "No lattices were found" in str(error)
            continue
        n_read, n_failed = n_read + len(lattices), n_failed + len(failures)
        for lattice in lattices.values():
            assert (lattice.topology.source < lattice.topology.target).all(), damaged
            assert (lattice.arcs.word >= 0).all(), damaged
            assert np.isfinite(log_weights(lattice)[0]).all(), damaged
            assert np.isfinite(lattice.states.time).all(), damaged
    assert n_read and (n_failed or target)
