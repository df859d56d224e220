"""The nodes and links of one SLF lattice, numbered from 0 and with its sub-lattices put in."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lattice_ie.errors import LatticeError
from lattice_ie.formats.slf_header import SlfHeader
from lattice_ie.formats.slf_scan import LINK, NODE, NOT_GIVEN
from lattice_ie.jit import Ints, Longs, Records, kernel
from lattice_ie.lattice.assemble import HAS_CYCLE, IS_EMPTY
from lattice_ie.lattice.vocabulary import NO_WORD

_MAX_EXPANDED_LINKS = 5_000_000


class Network(NamedTuple):
    nodes: Records
    links: Records
    start: int
    ends: list[int]


def network_of(header: SlfHeader, nodes: Records, links: Records, warn: Callable[[str], None]) -> Network:
    for name, rows in ((b"NODES", nodes), (b"LINKS", links)):
        if (stated := header.whole_number(name)) not in (None, len(rows)):
            raise LatticeError(
                f"is damaged or cut short: it has {len(rows)} {name.decode().lower()}, not {stated}."
            )
    if not len(nodes):
        raise LatticeError(IS_EMPTY)
    start, end = header.whole_number(b"start"), header.whole_number(b"end")
    if not _is_numbered_in_order(nodes, links, max(start or 0, end or 0)):
        nodes = nodes[np.argsort(nodes["id"], kind="stable")]
        ids = nodes["id"].copy()
        if (ids[1:] == ids[:-1]).any():
            raise LatticeError("is damaged: two nodes have one number.")
        links["source"], links["target"] = _rows(ids, links["source"]), _rows(ids, links["target"])
        start, end = (None if tip is None else int(_rows(ids, np.array([tip]))[0]) for tip in (start, end))
    starts = _tips(nodes, links, -1, warn) if start is None else [start]
    ends = _tips(nodes, links, 1, warn) if end is None else [end]
    if not starts or not ends:
        raise LatticeError(HAS_CYCLE)
    if len(starts) > 1 or (len(ends) > 1 and np.isnan(nodes["time"][ends]).any()):
        raise LatticeError("has more than one node that could be its start or end. Add start= and end=.")
    return Network(nodes, links, starts[0], ends)


def with_sublattices(network: Network, inner: dict[int, Network]) -> Network:
    """Put each of `inner` in front of the node that stands for it."""
    nodes, links, start = [network.nodes], [network.links], network.start
    entry = np.arange(len(network.nodes), dtype=np.int32)
    n_nodes = len(network.nodes)
    if sum(len(each.links) + len(each.nodes) for each in inner.values()) > _MAX_EXPANDED_LINKS:
        raise LatticeError(f"has sub-lattices that expand to more than {_MAX_EXPANDED_LINKS} links.")
    for node, sublattice in inner.items():
        moved = np.concatenate([sublattice.links, null_links(sublattice.ends, node - n_nodes)], dtype=LINK)
        moved["source"] += n_nodes
        moved["target"] += n_nodes
        entry[node] = n_nodes + sublattice.start
        network.nodes["word"][node] = NOT_GIVEN
        nodes.append(sublattice.nodes)
        links.append(moved)
        n_nodes += len(sublattice.nodes)
    network.links["target"] = entry[network.links["target"]]
    all_nodes, all_links = np.concatenate(nodes, dtype=NODE), np.concatenate(links, dtype=LINK)
    return Network(all_nodes, all_links, int(entry[start]), network.ends)


def null_links(sources: list[int], target: int) -> Records:
    return np.array([(source, target, NOT_GIVEN, *[np.nan] * 4) for source in sources], LINK)


def with_room_for_outer_word(network: Network, nodes_begin_words: bool) -> Network:
    """A word on the first node (or the last, where nodes begin words) has no link of its own to lie on."""
    tips = network.ends if nodes_begin_words else [network.start]
    if all(network.nodes[tip]["word"] <= NO_WORD for tip in tips):
        return network
    new, time = len(network.nodes), float(network.nodes[tips[0]]["time"])
    if nodes_begin_words:
        added, network = null_links(tips, new), network._replace(ends=[new])
    else:
        added, network, time = null_links([new], network.start), network._replace(start=new), time * 0.0
    node = np.array([(new, NOT_GIVEN, NOT_GIVEN, time)], NODE)
    return network._replace(nodes=joined([network.nodes, node]), links=joined([network.links, added]))


def joined(tables: list[Records]) -> Records:
    """NumPy would join records field by field, which is slower than joining their bytes."""
    return np.frombuffer(bytearray().join(table.view(np.uint8).data for table in tables), tables[0].dtype)


def _rows(ids: Ints, wanted: Ints) -> Longs:
    rows = np.searchsorted(ids, wanted)
    unknown = np.flatnonzero(ids.take(rows, mode="clip") != wanted)
    if len(unknown):
        raise LatticeError(f"refers to node {wanted[unknown[0]]}, which it does not have.")
    return rows


def _tips(nodes: Records, links: Records, direction: int, warn: Callable[[str], None]) -> list[int]:
    """The nodes with links on one side only. Of several, dead ends are told by their times."""
    found = np.zeros(len(nodes), np.int32)
    tips = found[: _find_tips(links, direction > 0, found)]
    if len(tips) > 1 and not np.isnan(lateness := direction * nodes["time"][tips]).any():
        warn("has several nodes that could be its start or end; the outermost is used. Add start= and end=.")
        tips = tips.compress(lateness == lateness.max())
    return tips.tolist()  # type: ignore[no-any-return]


@kernel
def _is_numbered_in_order(nodes: Records, links: Records, highest: int) -> bool:
    is_in_order = True
    for row in range(len(nodes)):
        is_in_order &= nodes[row]["id"] == row
    for link in links:
        highest = max(highest, link["source"], link["target"])
    return is_in_order and highest < len(nodes)


@kernel
def _find_tips(links: Records, are_ends: bool, found: Ints) -> int:
    for link in links:
        found[link["target"]] |= 1 if are_ends else 2
        found[link["source"]] |= 2 if are_ends else 1
    count = 0
    for node in range(len(found)):
        if found[node] == 1 or len(found) == 1 + len(links) == 1:
            found[count] = node
            count += 1
    return count
