"""Reading transcripts in tests."""

from tests.helpers.reading import outcomes


def read(path, **options):
    """Each lattice as a batch by its id, and the failures' messages."""
    lattices, failures = outcomes(path, **options)
    return lattices, list(map(str, failures))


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
