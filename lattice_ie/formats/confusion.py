"""Confusion networks: a row of bins, each a choice between words."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.errors import LatticeError
from lattice_ie.formats.sketch import Sketch
from lattice_ie.formats.spelled import Spelled
from lattice_ie.lattice.assemble import IS_EMPTY
from lattice_ie.lattice.batch import Header, offsets_of, owners

Spans = NDArray[np.float64]
"""A row for each bin: its start and its end, or NaN for one that is not known."""


class Bin(NamedTuple):
    words: list[bytes]
    """Empty for no word."""
    weights: list[float]


def network(header: Header, bins: list[Bin], spans: Spans | None) -> Spelled:
    """Each bin's weights are divided by their total. An epsilon arc fills any time between two bins."""
    if not bins:
        raise LatticeError(IS_EMPTY)
    words = [word for each in bins for word in each.words]
    weight = np.array([weight for each in bins for weight in each.weights])
    owner = owners(offsets_of([len(each.words) for each in bins]))
    total = np.bincount(owner, weight, len(bins))
    if not ((weight >= 0).all() and np.isfinite(total).all()):
        raise LatticeError("has a posterior that is not a probability.")
    if not total.all():
        raise LatticeError("has a bin in which nothing has any probability.")
    share = weight / total[owner]
    header.stored_states, header.stored_arcs = len(bins) + 1, len(words)
    time, first_state = np.zeros(len(bins) + 1), np.arange(len(bins))
    pauses = first_state[:0]
    if spans is not None:
        is_spoken = np.bincount(owner, share * [bool(word) for word in words]) >= 0.5
        start, end = _in_order(spans, is_spoken).T
        follows_pause = np.append(False, start[1:] > end[:-1])
        first_state += np.cumsum(follows_pause)
        pauses = first_state[follows_pause] - 1
        time = np.empty(first_state[-1] + 2)
        time[first_state], time[first_state + 1] = start, end
        header.timing, header.duration = "approximate", float(time[-1])
    source = np.append(first_state[owner], pauses)
    cost = np.append(-np.log(share), np.zeros(len(pauses)))
    sketch = Sketch(header, len(time), source, source + 1, (), cost, time=time, finals={len(time) - 1: 0.0})
    return Spelled(sketch, words + [b""] * len(pauses))


def _in_order(spans: Spans, is_spoken: NDArray[np.bool_]) -> Spans:
    """Spans that do not overlap. A bin that probably holds no word gives way to those that do."""
    bounds, is_firm = spans.ravel(), np.repeat(is_spoken, 2) & ~np.isnan(spans.ravel())
    next_firm = np.fmin.accumulate(np.where(is_firm, bounds, np.inf)[::-1])[::-1]
    bounds = np.where(is_firm, bounds, np.minimum(bounds, next_firm))
    # A bin with no end lasts until the next known time; one with no start follows the bin before.
    next_known = np.fmin.accumulate(bounds[::-1])[::-1]
    bounds[1::2] = np.where(np.isnan(bounds), next_known, bounds)[1::2]
    return np.maximum.accumulate(np.fmax(bounds, 0.0)).reshape(-1, 2)
