"""A lexicon as Kaldi's `L.fst` and `L_disambig.fst`."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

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


def disambiguation_numbers(pronunciations: Sequence[tuple[str, ...]], may_be_prefixes: bool) -> list[int]:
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
    target = (_FIRST_INNER + np.arange(len(paths.phones)) - owners(offsets)).astype(np.int32)
    source = target - 1
    source[first], target[last] = _LOOP, _LOOP
    word, cost = np.zeros_like(source), np.zeros(len(source))
    word[first], cost[first] = paths.words, paths.costs
    cost[last] += _EVEN_ODDS if silence else 0.0
    arcs: list[NDArray[Any]] = [source, target, paths.phones, word, cost]
    into_silence = [column[last if silence else last[:0]] for column in arcs]
    into_silence[1][:] = _BEFORE_SILENCE
    others: list[tuple[float, ...]] = [(_START, _LOOP, 0, 0, _EVEN_ODDS if silence else 0.0)]
    others += [(_LOOP, _LOOP, *backoff, 0.0)] if backoff else []
    if silence:
        others += [
            (_START, _BEFORE_SILENCE, 0, 0, _EVEN_ODDS),
            (_BEFORE_SILENCE, _AFTER_SILENCE, silence, 0, 0.0),
            (_AFTER_SILENCE, _LOOP, silence_mark, 0, 0.0),
        ]
    columns = [
        np.concatenate([column, copies, more.astype(column.dtype)])
        for column, copies, more in zip(arcs, into_silence, np.array(others).T, strict=True)
    ]
    # Kaldi composes by output label, so each state's arcs go in that order.
    order = np.argsort(columns[0].astype(np.int64) << 32 | columns[3], kind="stable")
    source, target, inputs, outputs, cost = (column[order] for column in columns)
    n_states = _FIRST_INNER + len(paths.phones) - len(paths.words)
    topology = Topology(
        offsets_of([n_states]), offsets_of(np.bincount(source, minlength=n_states)), source, target
    )
    weights = Weights(cost), Weights(np.where(np.arange(n_states) == _LOOP, 0.0, np.inf))
    head = join(preamble(STANDARD), counts(topology))
    encoded = encode_fsts(head, topology, (inputs, outputs), STANDARD, *weights, np.empty(0, np.int32))
    with replacing(path) as file:
        file.write(encoded.data.data)
