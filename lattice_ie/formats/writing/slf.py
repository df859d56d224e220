"""HTK's Standard Lattice Format, with words on links."""

import re

import numpy as np

from lattice_ie.formats.slf_header import APPROXIMATE, SEARCHED_FOR
from lattice_ie.formats.writing.cells import Cells, blobs, decimals, integers, join
from lattice_ie.formats.writing.writer import Faults, Page, Writer, local_states
from lattice_ie.lattice.batch import Header, LatticeBatch, by_arc, by_state, durations
from lattice_ie.lattice.posteriors import arc_posteriors, forward_backward
from lattice_ie.lattice.reshape import with_one_end

_SPECIAL = re.compile(r"""[\0- \\]|^["']""")


class SlfWriter(Writer):
    needs = "spans"
    extension = ".slf"
    quotes_keys = True

    def encode(self, page: Page, faults: Faults) -> Cells:
        batch = with_one_end(page.batch, ~_ends_plainly(page.batch))
        topology, headers, numbers = batch.topology, batch.headers, local_states(batch)
        is_timed = by_state(batch, [header.timing != "absent" for header in headers])
        nodes = join(b"I=", numbers, join(b"\tt=", decimals(batch.states.time)).only_if(is_timed), b"\n")
        # Where a producer's posteriors stand in for LM scores, they are written as what they are.
        follows = [batch.arcs.posterior is not None and header.acoustic_scale == 0 for header in headers]
        language = -batch.arcs.graph_cost * by_arc(batch, [header.written_scales[0] for header in headers])
        scores = [join(b"\tl=", decimals(language)).only_if(~by_arc(batch, follows))]
        if any(follows):
            posteriors = decimals(arc_posteriors(batch, forward_backward(batch)))
            scores.append(join(b"\tp=", posteriors).only_if(by_arc(batch, follows)))
        number = integers(np.arange(len(language)) - by_arc(batch, topology.first_arcs[:-1]))
        source, target = numbers.take(topology.source), numbers.take(topology.target)
        word, acoustic = (
            self.labels.spelled(batch.arcs.word, _quoted, "!NULL"),
            decimals(-batch.arcs.acoustic_cost),
        )
        links = join(
            b"J=", number, b"\tS=", source, b"\tE=", target, b"\tW=", word, b"\ta=", acoustic, *scores, b"\n"
        )
        sizes = (np.diff(each).tolist() for each in (topology.state_offsets, topology.first_arcs))
        heads = blobs(list(map(_head, page.keys, headers, follows, *sizes)))
        return join(heads, nodes.grouped(topology.state_offsets), links.grouped(topology.first_arcs))


def _ends_plainly(batch: LatticeBatch) -> np.ndarray:
    """Whether each lattice's only final state is free and lies at its end, after at least one link."""
    states, offsets = batch.states, batch.topology.state_offsets
    lasts = offsets[1:] - 1
    is_free = (states.graph_cost[lasts] == 0) & (states.acoustic_cost[lasts] == 0) & (np.diff(offsets) > 1)
    is_alone = np.add.reduceat(states.is_final, offsets[:-1]) == 1
    return is_free & is_alone & (states.time[lasts] >= durations(batch) - 1e-6)  # type: ignore[no-any-return]


def _quoted(word: str) -> str:
    return _SPECIAL.sub(lambda found: f"\\{ord(found[0]):03o}" if found[0] <= " " else f"\\{found[0]}", word)


def _head(key: str, header: Header, follows_posteriors: bool, n_nodes: int, n_links: int) -> bytes:
    acoustic_scale = header.written_scales[1]
    scale = f"lmscale={1 / acoustic_scale:.12g}\n" if acoustic_scale > 1e-8 else "acscale=0\n"
    scale += f"postscale={header.posterior_scale:.12g}\n" * (header.posterior_scale != 1)
    return (
        f"VERSION=1.0\nUTTERANCE={_quoted(key)}\n"
        + f"{APPROXIMATE}\n" * (header.timing == "approximate")
        + f"{SEARCHED_FOR}{header.searched_for}\n" * bool(header.searched_for)
        + scale * (not follows_posteriors)
        + f"start=0 end={n_nodes - 1}\nN={n_nodes} L={n_links}\n"
    ).encode(errors="backslashreplace")
