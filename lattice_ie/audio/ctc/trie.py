"""The words that the search may write, as a tree of their spellings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lattice_ie.audio.ctc.tokens import Spellings, packed
from lattice_ie.jit import Floats, Records, inlined, kernel, record_type, unsigned, wide

TRIE_ROOT = 0
NO_ENTRY = -1
NODE = record_type(
    next_letters=np.int64, letter=np.int32, child=np.int32, sibling=np.int32, entry=np.int32, best=np.float32
)
"""`next_letters` has a bit for each child. `best` is the log probability of the likeliest word below."""
ENTRY = record_type(token=np.int32, log_share=np.float32, next=np.int32)
"""A word with one spelling: its token in the LM, its share of that, and the next entry spelled the same."""


class Trie(NamedTuple):
    nodes: Records
    entries: Records

    def extended(self, spellings: Sequence[str], entries: Records, log_probs: Floats) -> "Trie":
        """A copy with more entries. `log_probs` are theirs as unigrams."""
        texts = packed(spellings)
        trie = Trie(_with_room(self.nodes, len(texts.letters)), _with_room(self.entries, len(entries)))
        trie.entries[len(self.entries) :] = entries
        n_nodes = _insert(trie, len(self.nodes), len(self.entries), texts, log_probs)
        return Trie(trie.nodes[:n_nodes], trie.entries)


def empty_trie() -> Trie:
    return Trie(np.array([(0, 0, 0, 0, NO_ENTRY, 0)], NODE), np.empty(0, ENTRY))


def _with_room(rows: Records, count: int) -> Records:
    longer = np.empty(len(rows) + count, rows.dtype)
    longer[: len(rows)].view(np.uint8)[:] = rows.view(np.uint8)  # NumPy copies records field by field.
    return longer


@inlined
def child_of(nodes: Records, node: int, letter: int) -> int:
    """The root if there is none."""
    if not nodes[unsigned(node)]["next_letters"] >> (letter & 63) & 1:
        return TRIE_ROOT
    node = wide(nodes[unsigned(node)]["child"])
    while node and nodes[unsigned(node)]["letter"] != letter:
        node = wide(nodes[unsigned(node)]["sibling"])
    return node


@kernel
def _insert(trie: Trie, n_nodes: int, first_entry: int, spellings: Spellings, log_probs: Floats) -> int:
    nodes = trie.nodes
    for row in range(len(log_probs)):
        node = TRIE_ROOT
        for at in range(spellings.offsets[row], spellings.offsets[row + 1]):
            letter, parent = wide(spellings.letters[at]), nodes[node]
            node = child_of(nodes, node, letter)
            if node == TRIE_ROOT:
                node, n_nodes, new = n_nodes, n_nodes + 1, nodes[n_nodes]
                new["next_letters"], new["letter"], new["child"] = 0, letter, TRIE_ROOT
                new["sibling"], new["entry"], new["best"] = parent["child"], NO_ENTRY, -np.inf
                parent["child"] = node
                parent["next_letters"] |= 1 << (letter & 63)
            nodes[node]["best"] = max(nodes[node]["best"], log_probs[row])
        if node != TRIE_ROOT:
            trie.entries[first_entry + row]["next"] = nodes[node]["entry"]
            nodes[node]["entry"] = first_entry + row
    return n_nodes
