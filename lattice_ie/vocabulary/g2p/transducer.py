"""A joint-sequence model as an OpenFst transducer from letters to phones."""

from itertools import zip_longest

import numpy as np

from lattice_ie.formats.openfst_binary import HAS_INPUT_SYMBOLS, HAS_OUTPUT_SYMBOLS
from lattice_ie.formats.writing.binary_fst import (
    STANDARD,
    Weights,
    counts,
    encode_fsts,
    preamble,
    symbol_table,
)
from lattice_ie.formats.writing.cells import join
from lattice_ie.formats.writing.labels import EPSILON
from lattice_ie.jit import Ints
from lattice_ie.lattice.batch import Topology, offsets_of, owners
from lattice_ie.vocabulary.g2p.model import END, FIRST_UNIT, JointModel
from lattice_ie.vocabulary.g2p.trie import ROOT, TICK, TICKS_A_STEP


def transducer_of(model: JointModel) -> bytes:
    """A `vector` FST of standard arcs, sorted by input, with its symbol tables. Backing off reads nothing."""
    letters = [EPSILON, *sorted(model.letters)]
    phones = [EPSILON, *sorted({phone for _, each in model.units for phone in each})]
    pairs, first_pair = _label_pairs(model, letters, phones)
    nodes, first_child, shorter = model.trie
    states = np.flatnonzero(nodes.n_children)
    states = np.append(model.start, states[states != model.start])
    number = np.zeros(len(shorter), np.int64)
    number[states] = np.arange(len(states))
    number = np.where(nodes.n_children > 0, number, number[shorter])
    parent = np.append(ROOT, owners(first_child - 1))

    # A unit's first pair of labels has its cost. The others are a chain, shared by the arcs that end alike.
    moves = np.flatnonzero(nodes.label >= FIRST_UNIT)
    unit = nodes.label[moves].astype(np.int64) - FIRST_UNIT
    chains, chain_of = np.unique(unit << 32 | number[moves], return_inverse=True)
    chain_unit, chain_target = chains >> 32, chains & 0xFFFFFFFF
    lengths = np.diff(first_pair)[chain_unit] - 1
    first_link = offsets_of(lengths)
    chain = owners(first_link)
    place = np.arange(len(chain)) - first_link[chain] + 1
    links = len(states) + np.arange(len(chain))
    backing = states[states != ROOT]

    source = np.concatenate([number[parent[moves]], links, number[backing]])
    target = np.concatenate(
        [
            np.where(lengths > 0, len(states) + first_link[:-1], chain_target)[chain_of],
            np.where(place < lengths[chain], links + 1, chain_target[chain]),
            number[shorter[backing]],
        ]
    )
    rows = np.append(first_pair[unit], first_pair[chain_unit[chain]] + place)
    inputs, outputs = np.concatenate([pairs[rows], np.zeros((len(backing), 2), np.int32)]).T
    cost = (
        TICK
        * TICKS_A_STEP
        * np.concatenate([nodes.cost[moves], np.zeros(len(links)), nodes.backoff[backing]])
    )
    cost[: len(moves)] += TICK * np.array(model.tie_breakers)[unit]
    final_cost, ends = np.full(len(states) + len(links), np.inf), np.flatnonzero(nodes.label == END)
    final_cost[number[parent[ends]]] = TICK * TICKS_A_STEP * nodes.cost[ends]

    order = np.argsort(source << 32 | inputs, kind="stable")
    arc_offsets = offsets_of(np.bincount(source, minlength=len(final_cost)))
    source, target = (each[order].astype(np.int32) for each in (source, target))
    topology = Topology(offsets_of([len(final_cost)]), arc_offsets, source, target)
    tables = _symbol_table("letters", letters) + _symbol_table("phones", phones)
    head = join(preamble(STANDARD, HAS_INPUT_SYMBOLS | HAS_OUTPUT_SYMBOLS), counts(topology), tables)
    labels, weights = (inputs[order], outputs[order]), (Weights(cost[order]), Weights(final_cost))
    return encode_fsts(head, topology, labels, STANDARD, *weights, np.empty(0, np.int32)).data.tobytes()


def _label_pairs(model: JointModel, letters: list[str], phones: list[str]) -> tuple[Ints, Ints]:
    """Each unit's input and output labels, side by side, and where each unit's begin."""
    letter_ids, phone_ids = ({name: label for label, name in enumerate(each)} for each in (letters, phones))
    rows = [
        list(
            zip_longest(
                map(letter_ids.__getitem__, spelling), map(phone_ids.__getitem__, sounds), fillvalue=0
            )
        )
        for spelling, sounds in model.units
    ]
    return np.array([pair for row in rows for pair in row], np.int32), offsets_of(list(map(len, rows)))


def _symbol_table(name: str, symbols: list[str]) -> bytes:
    return symbol_table(name, dict(enumerate(symbols)))
