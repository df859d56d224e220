"""Reading files down to their paths, for the tests of several readers."""

import math
from typing import NamedTuple

from lattice_ie.errors import InputError
from lattice_ie.formats.options import ReadOptions
from lattice_ie.formats.reader import Reader
from lattice_ie.lattice.posteriors import log_weights


class Path(NamedTuple):
    text: str
    score: float
    spans: list


def outcomes(path, **options):
    """The lattices by id, each a batch of one, and the failures."""
    lattices, failures = {}, []
    for outcome in Reader([path], ReadOptions(**options)):
        if isinstance(outcome, InputError):
            failures.append(outcome)
        else:
            batch = outcome.aligned()
            lattices.update((header.id, batch.only(index)) for index, header in enumerate(batch.headers))
    return lattices, failures


def read(path, **options):
    """The lattices by id, and the failures' causes by id."""
    lattices, failures = outcomes(path, **options)
    return lattices, {failure.utterance: failure.cause for failure in failures}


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
