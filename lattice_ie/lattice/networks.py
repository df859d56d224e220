"""Confusion networks: rows of bins, in each of which words compete."""

from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Ints, Records, kernel, record_type, routine
from lattice_ie.lattice.batch import Arcs, LatticeBatch, States, Topology
from lattice_ie.lattice.posteriors import costs_of
from lattice_ie.lattice.vocabulary import NO_WORD

BIN = record_type(
    first_entry=np.int32,
    word=np.int32,  # The one chosen, or 0. It is the first entry's.
    confidence=np.float64,
    start=np.float64,
    end=np.float64,
)
ENTRY = record_type(word=np.int32, posterior=np.float64)
_PAUSE = 1e-6


class Networks(NamedTuple):
    bin_offsets: Ints
    """By lattice."""
    bins: Records
    """In order of time, and never overlapping."""
    entries: Records

    @property
    def entry_offsets(self) -> Ints:
        return np.append(self.bins["first_entry"], np.int32(len(self.entries)))

    def chosen(self) -> tuple[Records, Ints]:
        """The bins whose choice is a word, and where each lattice's begin among them."""
        rows = np.flatnonzero(self.bins["word"])
        return self.bins[rows], np.searchsorted(rows, self.bin_offsets).astype(np.int32)


def as_lattices(networks: Networks, batch: LatticeBatch) -> LatticeBatch:
    """The networks of this batch, with posteriors for graph costs and an epsilon for each pause."""
    n_states, n_arcs = 2 * len(networks.bins) + len(batch), len(networks.entries) + len(networks.bins)
    built = Topology(*(np.empty(size + 1, np.int32) for size in (len(batch), n_states, n_arcs, n_arcs)))
    word, probability, time = np.empty(n_arcs, np.int32), np.empty(n_arcs), np.empty(n_states)
    n_states, n_arcs = _chain_bins(networks, networks.entry_offsets, built, word, probability, time)
    final_cost, source = np.full(n_states, np.inf), built.source[:n_arcs]
    final_cost[built.state_offsets[1:] - 1] = 0.0
    return LatticeBatch(
        [header.with_own_weights() for header in batch.headers],
        Topology(built.state_offsets, built.arc_offsets[: n_states + 1], source, source + 1),
        Arcs(word[:n_arcs], costs_of(probability[:n_arcs]), np.zeros(n_arcs)),
        States(time[:n_states], final_cost, final_cost),
        batch.vocabulary,
    )


@kernel
def _chain_bins(
    networks: Networks, entry_offsets: Ints, built: Topology, word: Ints, probability: Floats, time: Floats
) -> tuple[int, int]:
    state = arc = 0
    for lattice in range(len(networks.bin_offsets) - 1):
        built.state_offsets[lattice], time[state] = state, 0.0
        for index in range(networks.bin_offsets[lattice], networks.bin_offsets[lattice + 1]):
            if networks.bins[index]["start"] > time[state] + _PAUSE:
                built.arc_offsets[state], built.source[arc], word[arc], probability[arc] = (
                    arc,
                    state,
                    NO_WORD,
                    1.0,
                )
                state, arc = state + 1, arc + 1
                time[state] = networks.bins[index]["start"]
            built.arc_offsets[state] = arc
            for entry in networks.entries[entry_offsets[index] : entry_offsets[index + 1]]:
                built.source[arc], word[arc], probability[arc] = state, entry["word"], entry["posterior"]
                arc += 1
            state += 1
            time[state] = networks.bins[index]["end"]
        built.arc_offsets[state] = arc
        state += 1
    built.state_offsets[-1], built.arc_offsets[state] = state, arc
    return state, arc


@routine
def settle_times(bins: Records) -> None:
    """Averaged times may overlap. Chosen words then share the time by their lengths; the rest fit between."""
    floor, last = 0.0, -1
    for index in range(len(bins)):
        this = bins[index]
        if this["word"] == NO_WORD:
            continue
        if last >= 0 and this["start"] < bins[last]["end"] - _PAUSE:
            previous = bins[last]
            start, end = max(floor, min(previous["start"], this["start"])), max(previous["end"], this["end"])
            first, second = previous["end"] - previous["start"], this["end"] - this["start"]
            previous["start"], this["end"] = start, end
            previous["end"] = this["start"] = start + (end - start) * first / max(first + second, _PAUSE)
        floor, last = (0.0 if last < 0 else bins[last]["end"]), index
    ceiling = np.inf
    for index in range(len(bins) - 1, -1, -1):
        this = bins[index]
        this["start"], this["end"] = min(this["start"], ceiling), min(this["end"], ceiling)
        ceiling = ceiling if this["word"] == NO_WORD else this["start"]
    floor = 0.0
    for this in bins:
        this["start"], this["end"] = max(this["start"], floor), max(this["end"], floor)
        floor = this["end"]
