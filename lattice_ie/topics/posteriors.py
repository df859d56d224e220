"""The probability that an utterance matches a topic's grammar at least once."""

import msgspec
import numpy as np

from lattice_ie.grammar.lexicon import FILLER
from lattice_ie.grammar.matcher import LOWEST_LISTED, Matching
from lattice_ie.grammar.subsets import EMPTY, EVERY_TYPE, Subsets, move, root
from lattice_ie.grammar.sweep import Chain, sweep
from lattice_ie.jit import Floats, Longs, kernel
from lattice_ie.lattice.frontier import Frontier


class Topic(msgspec.Struct, gc=False):
    topic: str
    posterior: float


def find_topics(matching: Matching) -> list[list[Topic]]:
    """For each lattice, its topics, the most probable first. The matcher must not mark entities."""
    names, space = matching.grammar.types, matching.space
    posteriors = np.zeros((len(matching.batch), len(names)))
    chain = matching.chain_with_errors()
    _topic_posteriors(chain, space.subsets, space.frontier, np.full(len(names), -1), posteriors)
    lattices, topics = np.nonzero(posteriors >= LOWEST_LISTED)
    listed = posteriors[lattices, topics].round(9).clip(max=1.0)
    order = np.argsort(-listed, kind="stable")
    found: list[list[Topic]] = [[] for _ in range(len(matching.batch))]
    for lattice, topic, posterior in zip(
        *(each[order].tolist() for each in (lattices, topics, listed)), strict=True
    ):
        found[lattice].append(Topic(names[topic], posterior))
    return found


@kernel
def _topic_posteriors(
    chain: Chain, subsets: Subsets, frontier: Frontier, last_arc: Longs, found: Floats
) -> None:
    """A topic is swept only if the expected count of the words that can begin it reaches the floor."""
    rules = root(subsets, EVERY_TYPE)
    for lattice in range(len(found)):
        first = chain.state_offsets[lattice]
        for state in range(first, chain.state_offsets[lattice + 1]):
            for arc in range(chain.arc_offsets[state], chain.arc_offsets[state + 1]):
                begun = EMPTY if chain.symbol[arc] == FILLER else move(subsets, rules, chain.symbol[arc])
                for member in range(subsets.sets[begun]["first"], subsets.sets[begun]["end"]):
                    topic = subsets.rule_type[subsets.rule_of_state[subsets.members[member]]]
                    if last_arc[topic] != arc:
                        last_arc[topic] = arc
                        found[lattice, topic] += chain.occupancy[state] * chain.probability[arc]
        for topic in range(found.shape[1]):
            if found[lattice, topic] >= LOWEST_LISTED:
                frontier.steps[0] = 0
                found[lattice, topic] = sweep(chain, subsets, frontier, first, EMPTY, root(subsets, topic))
