"""HTK's Standard Lattice Format, as HTK, the Sphinx family, RASR, SRILM and Kaldi write it."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise

import numpy as np

from lattice_ie.errors import InputError, LatticeError
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.scanning import NOT_UTF8
from lattice_ie.formats.slf_draft import Lattice, draft_of
from lattice_ie.formats.slf_header import SlfHeader
from lattice_ie.formats.slf_network import Network, network_of, with_room_for_outer_word, with_sublattices
from lattice_ie.formats.slf_scan import NOT_GIVEN, Tables, scan
from lattice_ie.formats.stream import Stream
from lattice_ie.jit import Ints, Records, kernel
from lattice_ie.lattice.batch import Header


def read_slf(stream: Stream, context: Context) -> Iterator[Outcome]:
    return stream.parse(_File(stream, context).parse, counts_lines=True)


class _File:
    def __init__(self, stream: Stream, context: Context) -> None:
        self._stream = stream
        self._context = context
        self._warn = partial(context.warn_once, stream.name)
        self._sublattices: dict[str, Network] = {}
        if context.options.acoustic_scale is None:
            stream.origin.scale_from = "the header"

    def parse(self) -> tuple[int, list[Outcome]]:
        used, tables = scan(self._stream.data, self._stream.is_complete, self._context.spellings)
        outcomes: list[Outcome] = []
        for kind, group in groupby(self._lattices(tables), _kind):
            if kind is None:
                outcomes += group  # type: ignore[arg-type]
                continue
            with np.errstate(all="ignore"):  # What overflows or has no logarithm is refused later.
                draft, faults = draft_of(list(group), self._context)  # type: ignore[arg-type]
            batch, failures = self._context.build(draft, faults)
            self._context.fit_to_segments(batch)
            outcomes += [*failures, batch]
        return used, outcomes

    def _lattices(self, tables: Tables) -> Iterator[Lattice | InputError]:
        stream, text = self._stream, self._stream.data.data
        dialect, word_ids = None, np.empty(0, np.int32)
        for (*_, first_node, first_link, _), entry in pairwise(tables.entries.tolist()):
            begin, body, end_node, end_link, fault_at = entry
            slf = SlfHeader(bytes(text[begin:body]), text[body : body + 64 * (end_node - first_node + 2)])
            nodes, links = tables.nodes[first_node:end_node], tables.links[first_link:end_link]
            header = Header(
                slf.sublattice or slf.utterance or stream.next_name(), stream.name, len(nodes), len(links)
            )
            header.timing = "approximate" if slf.is_approximate else "exact"
            header.searched_for = slf.searched_for
            if slf.dialect is not dialect:
                dialect = slf.dialect
                word_ids = self._context.spellings.mapped(self._context.word_cache(dialect.word).ids)
            try:
                if fault_at >= 0:
                    line, row = stream.line_at(fault_at, width=80)
                    raise LatticeError(f"is damaged: line {line} is neither a node nor a link: {row!r}.")
                network = self._network(slf, nodes, links, word_ids)
                if slf.sublattice is not None:
                    self._sublattices[slf.sublattice] = network
                    continue
                network = with_room_for_outer_word(network, dialect.nodes_begin_words)
                yield Lattice(header, dialect, slf.scoring(), network)
            except LatticeError as error:
                yield header.failure(str(error))

    def _network(self, slf: SlfHeader, nodes: Records, links: Records, word_ids: Ints) -> Network:
        is_readable, has_sublattices = _translate(nodes, links, word_ids)
        if not is_readable:
            raise LatticeError(NOT_UTF8)
        network, inner = network_of(slf, nodes, links, self._warn), {}
        for node in (
            np.flatnonzero(network.nodes["sublattice"] != NOT_GIVEN).tolist() if has_sublattices else ()
        ):
            name = self._context.vocabulary.surface[word_ids[network.nodes["sublattice"][node]]]
            if name not in self._sublattices:
                raise LatticeError(f"uses the sub-lattice {name}, which no earlier SUBLAT defines.")
            inner[node] = self._sublattices[name]
        return with_sublattices(network, inner) if inner else network


def _kind(lattice: Lattice | InputError) -> object:
    """Lattices of one kind are weighed together."""
    return None if isinstance(lattice, InputError) else (id(lattice.dialect), lattice.scoring)


@kernel
def _translate(nodes: Records, links: Records, word_ids: Ints) -> tuple[bool, bool]:
    """Spellings become word ids. Returns whether all had one, and whether a node names a sub-lattice."""
    is_readable, has_sublattices = True, False
    for node in nodes:
        has_sublattices |= node["sublattice"] != NOT_GIVEN
        if node["word"] != NOT_GIVEN:
            node["word"] = word_ids[node["word"]]
            is_readable &= node["word"] >= 0
    for link in links:
        if link["word"] != NOT_GIVEN:
            link["word"] = word_ids[link["word"]]
            is_readable &= link["word"] >= 0
    return is_readable, has_sublattices
