"""A back-off n-gram model as a trie: a few bytes an n-gram on disk, and arcs that can be taken by range."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.jit import Bytes, Ints, Longs, inlined, kernel, unsigned, wide
from lattice_ie.lm.ngrams import Order

ROOT = 0
TICK = 2.0**-16
"""Costs are whole numbers of these, in nats, so that their sums are exact in OpenFst's floats too."""
TICKS_A_STEP = 1 << 13
"""A stored cost counts steps."""
Shorts = NDArray[np.uint16]


class Nodes(NamedTuple):
    """The root, and then the n-grams by length, history and label."""

    label: Shorts
    n_children: Shorts
    cost: Bytes
    backoff: Bytes


class Trie(NamedTuple):
    nodes: Nodes
    first_child: Ints
    shorter: Ints
    """The longest proper suffix that has children."""


def nodes_of(orders: list[Order]) -> Nodes:
    """The orders must hold every prefix and suffix of their n-grams."""
    n_labels = len(orders[0].ids)
    keys: list[Longs] = []
    rows = []
    for order in orders:
        key = order.ids[:, 0].astype(np.int64)
        for earlier, column in zip(keys, order.ids.T[1:], strict=True):
            key = np.searchsorted(earlier, key) * n_labels + column
        sorting = np.argsort(key, kind="stable")
        keys.append(key[sorting])
        rows.append(order.take(sorting))
    sizes = [1, *map(len, keys)]
    children = [np.bincount(key // n_labels, minlength=size) for key, size in zip(keys, sizes, strict=False)]
    return Nodes(
        np.concatenate([[0], *(key % n_labels for key in keys)]).astype(np.uint16),
        np.concatenate([*children, np.zeros(sizes[-1])]).astype(np.uint16),
        _costs(np.concatenate([[0], *(each.log_prob for each in rows)])),
        _costs(np.concatenate([[0], *(each.backoff for each in rows)])),
    )


def linked(nodes: Nodes, n_labels: int) -> Trie:
    """Raises `ValueError` unless the nodes are a trie that kernels, which check no bounds, can walk."""
    size = len(nodes.label)
    trie = Trie(nodes, np.empty(size + 1, np.int32), np.zeros(size, np.int32))
    is_whole = size > n_labels and all(len(column) == size for column in nodes)
    if not (is_whole and nodes.n_children[ROOT] == n_labels > nodes.label.max() and _link(trie)):
        raise ValueError("its n-grams do not agree")
    return trie


def _costs(log_probs: Any) -> Bytes:
    return np.asarray(np.clip(np.rint(-np.log(10) / (TICK * TICKS_A_STEP) * log_probs), 0, 255), np.uint8)


@inlined
def state_after(trie: Trie, node: int) -> int:
    return node if trie.nodes.n_children[unsigned(node)] else wide(trie.shorter[unsigned(node)])


@inlined
def child_from(trie: Trie, state: int, label: int) -> int:
    """The state's first child whose label is no lower than this, or the end of its children."""
    low, high = wide(trie.first_child[unsigned(state)]), wide(trie.first_child[unsigned(state + 1)])
    while low < high:
        middle = (low + high) >> 1
        if trie.nodes.label[unsigned(middle)] < label:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _link(trie: Trie) -> bool:
    nodes, first_child, shorter = trie
    end = first_child[ROOT] = 1
    for node in range(len(shorter)):
        end += nodes.n_children[node]
        if end > len(shorter) or end <= node + 1 < len(shorter):
            return False
        first_child[node + 1] = end
    for parent in range(1, len(shorter)):
        history = shorter[parent]
        for node in range(first_child[parent], first_child[parent + 1]):
            suffix = child_from(trie, history, nodes.label[node])
            if suffix == first_child[history + 1]:
                return False
            shorter[node] = state_after(trie, suffix)
    return True
