"""The paths of a lattice that hold a run of words at a place."""

from typing import Any

import numpy as np

from lattice_ie.entities.search.runs import runs_of
from lattice_ie.entities.search.view import View, limits_of
from lattice_ie.lattice.assemble import Draft, Edges, assemble
from lattice_ie.lattice.batch import Arcs, LatticeBatch, States, offsets_of
from lattice_ie.lattice.posteriors import costs_of
from lattice_ie.lattice.vocabulary import NO_WORD


def paths_with(view: View, place: Any, keys: tuple[int, ...]) -> LatticeBatch | None:
    """The lattice is copied once for each number of the words that a path has read."""
    graph, (limits,) = view.graph, limits_of(np.array([place]), runs_of([keys])).tolist()
    lattice, earliest, latest, first_past, last_past = limits
    first, last = graph.topology.state_offsets[lattice : lattice + 2]
    arcs = np.arange(*graph.topology.arc_offsets[[first, last]])
    source, target, key = graph.topology.source[arcs], graph.topology.target[arcs], graph.key[arcs]
    size, n_words, start, end = last - first, len(keys), graph.position[source], graph.position[target]
    is_near = (earliest <= start) & (start <= latest) & (end > first_past)
    steps = [(layer, layer, (key == NO_WORD) | (layer in (0, n_words))) for layer in range(n_words + 1)]
    for layer, wanted in enumerate(keys):
        starts_well = is_near | (layer > 0)
        ends_well = (end > last_past) | (layer < n_words - 1)
        steps.append((layer, layer + 1, (key == wanted) & starts_well & ends_well))
    taken = np.concatenate([arcs[allowed] for *_, allowed in steps])
    sources = np.concatenate([source[allowed] + size * layer for layer, _, allowed in steps]) - first
    targets = np.concatenate([target[allowed] + size * layer for _, layer, allowed in steps]) - first
    final_cost = np.append(np.full(size * n_words, np.inf), costs_of(view.flow.stop[first:last]))
    sizes = (offsets_of([len(final_cost)]), offsets_of([len(taken)]))
    draft = Draft(
        [view.batch.headers[lattice].with_own_weights()],
        Edges(*sizes, np.zeros(1, np.int32), sources.astype(np.int32), targets.astype(np.int32)),
        Arcs(view.batch.arcs.word[taken], costs_of(graph.probability[taken]), np.zeros(len(taken))),
        States(
            np.tile(view.batch.states.time[first:last], n_words + 1), final_cost, np.zeros(len(final_cost))
        ),
        view.batch.vocabulary,
    )
    paths, failures = assemble(draft, {})
    return None if failures else paths
