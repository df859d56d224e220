"""HTK's Standard Lattice Format, as HTK, the Sphinx family, RASR, SRILM and Kaldi write it."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.scanning import NOT_UTF8
from lattice_ie.formats.slf_header import SlfError, SlfHeader
from lattice_ie.formats.slf_network import Network, network_of, null_links, with_sublattices
from lattice_ie.formats.slf_scan import NODE, NOT_GIVEN, scan
from lattice_ie.formats.stream import Stream
from lattice_ie.jit import Floats, Ints, Records
from lattice_ie.lattice.assemble import Draft, Edges
from lattice_ie.lattice.batch import Arcs, Header, States
from lattice_ie.lattice.positions import MAX_SECONDS
from lattice_ie.lattice.vocabulary import NO_WORD

_UNREADABLE = -2


def read_slf(stream: Stream, context: Context) -> Iterator[Outcome]:
    return stream.parse(_File(stream, context).parse, counts_lines=True)


class _File:
    def __init__(self, stream: Stream, context: Context) -> None:
        self._stream = stream
        self._context = context
        self._sublattices: dict[str, Network] = {}
        if context.options.acoustic_scale is None:
            stream.origin.scale_from = "the header"

    def parse(self) -> tuple[int, list[Outcome]]:
        data = self._stream.data
        used, tables, spellings = scan(data, self._stream.is_complete)
        outcomes: list[Outcome] = []
        word_ids: dict[object, Ints] = {}
        for (*_, first_node, first_link, _), entry in pairwise(tables.entries.tolist()):
            begin, body, end_node, end_link, fault_at = entry
            first_lines = data[body : body + 64 * (end_node - first_node + 2)]
            slf = SlfHeader(data[begin:body].tobytes(), first_lines.data)
            nodes, links = tables.nodes[first_node:end_node], tables.links[first_link:end_link]
            header = Header(
                slf.sublattice or slf.utterance or self._stream.next_name(),
                self._stream.name,
                len(nodes),
                len(links),
            )
            if slf.dialect not in word_ids:
                known = self._context.word_cache(slf.dialect.word).ids(spellings)
                word_ids[slf.dialect] = np.append(
                    np.where(known < 0, _UNREADABLE, known), np.int32(NOT_GIVEN)
                )
            try:
                if fault_at >= 0:
                    line, text = self._stream.line_at(fault_at, width=80)
                    raise SlfError(f"is damaged: line {line} is neither a node nor a link: {text!r}.")
                network = self._network(slf, nodes, links, word_ids[slf.dialect])
                if slf.sublattice is not None:
                    self._sublattices[slf.sublattice] = network
                    continue
                with np.errstate(all="ignore"):  # What overflows or has no logarithm is refused later.
                    draft = _draft(header, slf, network, self._context)
                batch, failures = self._context.build(draft, {})
                self._context.fit_to_segments(batch)
                outcomes += [*failures, batch]
            except SlfError as error:
                outcomes.append(header.failure(str(error)))
        return used, outcomes

    def _network(self, slf: SlfHeader, nodes: Records, links: Records, word_ids: Ints) -> Network:
        for rows in (nodes, links):
            rows["word"] = word_ids[rows["word"]]
            if (rows["word"] == _UNREADABLE).any():
                raise SlfError(NOT_UTF8)
        network = network_of(slf, nodes, links, partial(self._context.warn_once, self._stream.name))
        inner = {}
        for node in np.flatnonzero(network.nodes["sublattice"] != NOT_GIVEN).tolist():
            name = self._context.vocabulary.surface[word_ids[network.nodes["sublattice"][node]]]
            if name not in self._sublattices:
                raise SlfError(f"uses the sub-lattice {name}, which no earlier SUBLAT defines.")
            inner[node] = self._sublattices[name]
        return with_sublattices(network, inner) if inner else network


def _draft(header: Header, slf: SlfHeader, network: Network, context: Context) -> Draft:
    network = _with_room_for_outer_word(network, slf.dialect.nodes_begin_words)
    nodes, links = network.nodes, network.links
    source, target = links["source"].copy(), links["target"].copy()
    on_nodes = nodes["word"][source if slf.dialect.nodes_begin_words else target]
    word = np.maximum(np.where(links["word"] == NOT_GIVEN, on_nodes, links["word"]), np.int32(NO_WORD))
    final_cost = np.full(len(nodes), np.inf)
    final_cost[network.ends] = 0.0
    state_offsets, arc_offsets = (np.array([0, len(rows)], np.int32) for rows in (nodes, links))
    return Draft(
        [header],
        Edges(state_offsets, arc_offsets, np.array([network.start], np.int32), source, target),
        _weighed_arcs(header, slf, links, word, context),
        States(_times(header, slf, network), final_cost, final_cost),
        context.vocabulary,
    )


def _with_room_for_outer_word(network: Network, nodes_begin_words: bool) -> Network:
    """A word on the first node (or the last, where nodes begin words) has no link of its own to lie on."""
    tips = network.ends if nodes_begin_words else [network.start]
    if (network.nodes["word"][tips] <= NO_WORD).all():
        return network
    new = len(network.nodes)
    node = np.array([(new, NOT_GIVEN, NOT_GIVEN, network.nodes["time"][tips[0]])], NODE)
    if nodes_begin_words:
        added, network = null_links(tips, new), network._replace(ends=[new])
    else:
        node["time"] = node["time"] * 0.0
        added, network = null_links([new], network.start), network._replace(start=new)
    return network._replace(nodes=_appended(network.nodes, node), links=_appended(network.links, added))


def _appended(rows: Records, more: Records) -> Records:
    """NumPy would join records field by field, which is slower than joining their bytes."""
    return np.concatenate([rows.view(np.uint8), more.view(np.uint8)]).view(rows.dtype)


def _times(header: Header, slf: SlfHeader, network: Network) -> Floats:
    stated = network.nodes["time"] * slf.number("tscale", 1.0)
    time: Floats = np.fmax(stated, 0.0)
    if time.max() > MAX_SECONDS:
        raise SlfError(
            f"has a time of {time.max():g} s, over the limit of {MAX_SECONDS} s. Is tscale= missing?"
        )
    if time.any():
        header.timing = "approximate" if slf.is_approximate or np.isnan(stated).any() else "exact"
        header.duration = float(time[network.ends].max() or time.max())
    return time


def _weighed_arcs(header: Header, slf: SlfHeader, links: Records, word: Ints, context: Context) -> Arcs:
    """HTK's score divided by `lmscale`. Undivided, nearly all the probability would lie on one path."""
    options, base = context.options, slf.number("base", math.e)
    header_scale = slf.number("lmscale", 1.0)
    divisor = header_scale or 1.0
    penalty = options.word_penalty
    if penalty is None:
        stated = np.array([slf.number("wdpenalty", 0.0, lowest=-1e9) or np.nan])
        penalty = float(_natural_logs(stated, 0.0 if slf.dialect.penalty_is_probability else base)[0])
    graph = header_scale * _natural_logs(links["language"], base)
    graph += slf.number("prscale", 1.0) * _natural_logs(links["pronunciation"], base)
    if penalty:
        graph[: header.stored_arcs] += penalty * (word[: header.stored_arcs] != NO_WORD)
    header.acoustic_scale = slf.number("acscale", slf.dialect.acoustic_scale) / divisor
    if options.acoustic_scale is not None:
        header.acoustic_scale = options.acoustic_scale
    if options.lm_scale is not None:
        header.lm_scale = options.lm_scale
        if divisor != 1 and options.acoustic_scale is None and options.lm_scale != 1:
            context.warn_once(
                header.source,
                "--lm-scale comes on top of the header's lmscale. To replace that with N, pass 1/N as "
                "--acoustic-scale instead.",
            )
    posterior = _posteriors(header, slf, links, context)
    return Arcs(word, graph / -divisor, -_natural_logs(links["acoustic"], base), posterior)


def _natural_logs(scores: Floats, base: float) -> Floats:
    """A base of 0 means plain probabilities. A score that is not given counts as log 1."""
    if base == 0:
        return np.log(np.where(np.isnan(scores), 1.0, scores))
    return np.where(np.isnan(scores), 0.0, scores) * math.log(base)


def _posteriors(header: Header, slf: SlfHeader, links: Records, context: Context) -> Floats | None:
    """The `p=` column. Paths follow it where there are no language-model scores to weigh them by."""
    missing = np.isnan(links["posterior"])
    if not len(links) or (missing.all() and not slf.dialect.lacks_language_scores):
        return None
    posterior: Floats = np.where(missing, 1.0, links["posterior"])
    if (np.abs(links["language"]) > 0).any():
        return posterior
    if context.options.acoustic_scale is not None:
        context.warn_once(
            header.source,
            "has no language-model scores, so with --acoustic-scale its paths are weighed "
            "by sound alone. Leave the option out to follow the decoder's own posteriors.",
        )
        return posterior
    lowest, highest = posterior.min(), posterior.max(where=~missing | missing.all(), initial=0.0)
    if lowest < 0 or highest == np.inf:
        raise SlfError("has a p= that is not a probability.")
    if highest == 0 or (lowest > 0.99 and len(np.unique(links["source"])) < len(links)):
        raise SlfError(
            f"has no language-model scores, and no posteriors were computed (every p= is {highest:.0f}). "
            "Rescore it with an LM, or have PocketSphinx call hyp() before it writes the lattice."
        )
    header.follows_posteriors = True
    return posterior
