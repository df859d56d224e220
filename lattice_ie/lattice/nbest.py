"""The most probable distinct word strings."""

import heapq

import numpy as np

from lattice_ie.errors import OverBudgetError
from lattice_ie.jit import Floats, Ints, allocating_kernel, kernel, wide
from lattice_ie.lattice.batch import LatticeBatch, Topology, offsets_of
from lattice_ie.lattice.fillers import remove_fillers
from lattice_ie.lattice.posteriors import Flow, forward_backward
from lattice_ie.lattice.vocabulary import NO_WORD

_BEAM = 1000  # Prefixes of one length that are tried, beyond the n that are asked for.
_NARROWEST_BEAM, _WORDS_AT_FULL_BEAM = 10, 100
_MAX_HYPOTHESES = 4_000_000


def best_strings(batch: LatticeBatch, n: int) -> list[list[tuple[str, float]]]:
    """For each lattice, its n best strings without fillers, each with the summed posterior of its paths.

    The posteriors are exact. So is the choice, unless the lattice is so flat that the beam fills.
    """
    key_of_word = batch.vocabulary.key_of_word
    spoken = remove_fillers(batch, forward_backward(batch), key_of_word[batch.arcs.word] != NO_WORD)
    flow = forward_backward(spoken)
    key = key_of_word[spoken.arcs.word]
    by_key, by_state = np.zeros(len(batch.vocabulary.keys)), np.zeros(len(flow.stop))
    bound = np.empty(len(flow.stop))
    _bound_suffixes(spoken.topology, key, flow, by_key, bound)
    results = []
    for start in spoken.topology.state_offsets[:-1].tolist():
        words, lengths, log_probs = _search(
            spoken.topology, spoken.arcs.word, key, flow, bound, start, n, by_key, by_state
        )
        texts = batch.vocabulary.texts(words, offsets_of(lengths))
        results.append(sorted(zip(texts, np.exp(log_probs).tolist(), strict=True), key=lambda pair: -pair[1]))
    return results


@kernel
def _bound_suffixes(topology: Topology, key: Ints, flow: Flow, by_key: Floats, bound: Floats) -> None:
    """No string from a state is more probable than max over words w of sum over its arcs of p * bound."""
    for state in range(len(bound) - 1, -1, -1):
        arcs = range(topology.arc_offsets[state], topology.arc_offsets[state + 1])
        shift = 0.0 if flow.stop[state] > 0.0 else -np.inf
        for arc in arcs:
            shift = max(shift, bound[topology.target[arc]])
        for arc in arcs:
            by_key[key[arc]] += flow.probability[arc] * np.exp(bound[topology.target[arc]] - shift)
        best = max(flow.stop[state], 1e-300)
        for arc in arcs:
            best, by_key[key[arc]] = max(best, by_key[key[arc]]), 0.0
        bound[state] = shift + np.log(best)


@allocating_kernel
def _search(
    topology: Topology,
    word: Ints,
    key: Ints,
    flow: Flow,
    bound: Floats,
    start: int,
    n: int,
    by_key: Floats,
    by_state: Floats,
) -> tuple[Ints, Ints, Floats]:
    """A* over prefixes. A prefix owns a run of (state, mass) pairs, scaled to sum to 1 against underflow."""
    offsets, target = topology.arc_offsets, topology.target
    # A longer utterance has more entities and a longer search for each, so the beam narrows by the square.
    n_steps, last = 1, start
    while offsets[last] < offsets[last + 1]:
        likeliest = wide(offsets[last])
        for arc in range(offsets[last], offsets[last + 1]):
            likeliest = wide(arc) if flow.probability[arc] > flow.probability[likeliest] else likeliest
        n_steps, last = n_steps + 1, wide(target[likeliest])
    beam = max(_NARROWEST_BEAM, min(_BEAM, _BEAM * _WORDS_AT_FULL_BEAM**2 // n_steps**2))
    pairs = [(start, 1.0)]
    for arc in range(offsets[start], offsets[start + 1]):
        if key[arc] == NO_WORD:
            pairs.append((wide(target[arc]), flow.probability[arc]))
    prefixes = [(-1, -1, 0, 0, len(pairs), 0.0)]  # parent, last arc, length, run of pairs, log scale
    tried = [0]
    queue = [(0.0, 0, 0, 0)]  # -bound, -length, prefix, the arc that extends it or -1 to end it
    queue.pop()
    finished = [(0, 0.0)]
    finished.pop()
    while True:
        prefix = len(prefixes) - 1
        _, _, length, first, end, scale = prefixes[prefix]
        shift, ending = -np.inf, 0.0
        for state, mass in pairs[first:end]:
            ending += mass * flow.stop[state]
            for arc in range(offsets[state], offsets[state + 1]):
                shift = max(shift, bound[target[arc]])
        if ending > 0.0:
            heapq.heappush(queue, (-scale - np.log(ending), -length - 1, prefix, -1))
        for state, mass in pairs[first:end]:
            for arc in range(offsets[state], offsets[state + 1]):
                by_key[key[arc]] += mass * flow.probability[arc] * np.exp(bound[target[arc]] - shift)
        for state, _ in pairs[first:end]:
            for arc in range(offsets[state], offsets[state + 1]):
                if key[arc] != NO_WORD and by_key[key[arc]] > 0.0:
                    # Rounded, so that among equals the longest prefix goes first.
                    cost = np.rint((-scale - shift - np.log(by_key[key[arc]])) * 1e9) / 1e9
                    heapq.heappush(queue, (cost, -length - 1, prefix, wide(arc)))
                by_key[key[arc]] = 0.0
        if len(queue) + len(pairs) > _MAX_HYPOTHESES:
            raise OverBudgetError

        tried.append(0)
        last_arc = parent = -1
        while last_arc < 0 and len(queue) and len(finished) < n:
            cost, depth, parent, last_arc = heapq.heappop(queue)
            if last_arc < 0:
                finished.append((parent, -cost))
            elif tried[-depth] == n + beam:
                last_arc = -1
        if last_arc < 0:
            break

        _, _, length, first, end, scale = prefixes[parent]
        tried[length + 1] += 1
        new_first, total = len(pairs), 0.0
        for state, mass in pairs[first:end]:
            for arc in range(offsets[state], offsets[state + 1]):
                onward = mass * flow.probability[arc]
                if key[arc] == key[last_arc] and onward > 0.0:
                    if by_state[target[arc]] == 0.0:
                        pairs.append((wide(target[arc]), 0.0))
                    by_state[target[arc]] += onward
                    total += onward
        for index in range(new_first, len(pairs)):
            state = pairs[index][0]
            pairs[index], by_state[state] = (state, by_state[state] / total), 0.0
        prefixes.append((parent, last_arc, length + 1, new_first, len(pairs), scale + np.log(total)))

    lengths, log_probs = np.empty(len(finished), np.int32), np.empty(len(finished))
    n_words = 0
    for rank, (prefix, log_prob) in enumerate(finished):
        lengths[rank], log_probs[rank] = prefixes[prefix][2], log_prob
        n_words += lengths[rank]
    words = np.empty(n_words, np.int32)
    for prefix, _ in finished[::-1]:
        while prefix:
            n_words -= 1
            words[n_words], prefix = word[prefixes[prefix][1]], prefixes[prefix][0]
    return words, lengths, log_probs
