"""A lexicon as Kaldi's `L.fst` and `L_disambig.fst`."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.files import replacing
from lattice_ie.formats.writing.binary_fst import STANDARD, Weights, counts, encode_fsts, preamble
from lattice_ie.formats.writing.cells import join
from lattice_ie.lattice.batch import Topology, offsets_of, owners

_START, _LOOP, _BEFORE_SILENCE, _AFTER_SILENCE, _FIRST_INNER = range(5)
_EVEN_ODDS = math.log(2)


class Paths(NamedTuple):
    """One for each pronunciation."""

    words: NDArray[np.int32]
    costs: NDArray[np.float64]
    sizes: NDArray[np.intp]
    phones: NDArray[np.int32]
    """Of all, end to end."""

    def followed_by(self, symbols: NDArray[np.int32]) -> "Paths":
        """With one more symbol for each path, unless that is 0."""
        has_one = symbols != 0
        phones = np.insert(self.phones, np.cumsum(self.sizes)[has_one], symbols[has_one])
        return self._replace(sizes=self.sizes + has_one, phones=phones)


def paths_of(words: Sequence[int], probabilities: Sequence[float], phones: Sequence[Sequence[int]]) -> Paths:
    sizes, flat = np.array(list(map(len, phones))), np.fromiter(chain.from_iterable(phones), np.int32)
    return Paths(np.array(words, np.int32), -np.log(np.maximum(probabilities, 1e-30)), sizes, flat)


def disambiguation_numbers(pronunciations: Sequence[tuple[int, ...]], may_be_prefixes: bool) -> list[int]:
    """The n of the `#n` that tells each from its homophones and from longer ones that it begins, or 0."""
    uses = Counter(pronunciations)
    ambiguous = {each for each, count in uses.items() if count > 1}
    if may_be_prefixes:
        ambiguous.update(a for a, b in pairwise(sorted(uses)) if b[: len(a)] == a)
    given = dict.fromkeys(ambiguous, 0)
    numbers = [0] * len(pronunciations)
    for at, each in enumerate(pronunciations):
        if each in given:
            numbers[at] = given[each] = given[each] + 1
    return numbers


def write_lexicon_fst(
    path: Path, paths: Paths, silence: int, silence_mark: int = 0, backoff: tuple[int, int] | None = None
) -> None:
    """`silence`, unless 0, follows a word half the time. `backoff` is the `#0` of phones and of words."""
    offsets = offsets_of(paths.sizes)
    first, last = offsets[:-1], offsets[1:] - 1
    target = _FIRST_INNER + np.arange(len(paths.phones)) - owners(offsets)
    source = target - 1
    source[first], target[last] = _LOOP, _LOOP
    word, cost = np.zeros(len(source)), np.zeros(len(source))
    word[first], cost[first] = paths.words, paths.costs
    cost[last] += _EVEN_ODDS if silence else 0.0
    arcs = np.array([source, target, paths.phones, word, cost])
    others: list[tuple[float, ...]] = [(_START, _LOOP, 0, 0, _EVEN_ODDS if silence else 0.0)]
    others += [(_LOOP, _LOOP, *backoff, 0.0)] if backoff else []
    into_silence = arcs[:, last if silence else []]
    into_silence[1] = _BEFORE_SILENCE
    if silence:
        others += [
            (_START, _BEFORE_SILENCE, 0, 0, _EVEN_ODDS),
            (_BEFORE_SILENCE, _AFTER_SILENCE, silence, 0, 0.0),
            (_AFTER_SILENCE, _LOOP, silence_mark, 0, 0.0),
        ]
    arcs = np.hstack([arcs, into_silence, np.array(others).T])
    order = np.argsort(arcs[0].astype(np.int64) << 32 | arcs[3].astype(np.int64), kind="stable")
    source, target, inputs, outputs = (row.astype(np.int32)[order] for row in arcs[:4])
    n_states = _FIRST_INNER + len(paths.phones) - len(paths.words)
    topology = Topology(
        offsets_of([n_states]), offsets_of(np.bincount(source, minlength=n_states)), source, target
    )
    weights = Weights(arcs[4][order]), Weights(np.where(np.arange(n_states) == _LOOP, 0.0, np.inf))
    head = join(preamble(STANDARD), counts(topology))
    encoded = encode_fsts(head, topology, (inputs, outputs), STANDARD, *weights, np.empty(0, np.int32))
    with replacing(path) as file:
        file.write(encoded.data.data)
