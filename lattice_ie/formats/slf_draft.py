"""The words, times and weights of SLF lattices that one program wrote with the same settings."""

import math
from typing import NamedTuple

import numpy as np

from lattice_ie.formats.context import Context
from lattice_ie.formats.slf_header import Dialect, Scoring
from lattice_ie.formats.slf_network import Network, joined
from lattice_ie.formats.slf_scan import NOT_GIVEN
from lattice_ie.jit import Floats, Ints, Records, inlined, kernel, record_type, unsigned
from lattice_ie.lattice.assemble import Draft, Edges
from lattice_ie.lattice.batch import Arcs, Header, States, offsets_of
from lattice_ie.lattice.positions import MAX_SECONDS
from lattice_ie.lattice.vocabulary import NO_WORD

_SURVEY = record_type(
    latest=np.float64,
    lacks_times=np.bool_,
    has_language=np.bool_,
    has_posteriors=np.bool_,
    lowest=np.float64,  # Of the posteriors.
    highest=np.float64,
)
SPHINX_SCALE = 1 / 9.5
"""Against LM scores, as the Sphinx decoders weigh them in their last pass."""
_ON_TOP = (
    "--lm-scale comes on top of the header's lmscale. "
    "To replace that with N, pass 1/N as --acoustic-scale instead."
)
_BY_SOUND = (
    "has no language-model scores, so with --acoustic-scale its paths are weighed by sound alone. "
    "Leave the option out to follow the decoder's own posteriors."
)


class Lattice(NamedTuple):
    header: Header
    dialect: Dialect
    scoring: Scoring
    network: Network


def draft_of(lattices: list[Lattice], context: Context) -> tuple[Draft, dict[int, str]]:
    """HTK's score is divided by `lmscale`. Undivided, nearly all the probability would lie on one path."""
    headers, networks = [each.header for each in lattices], [each.network for each in lattices]
    _, dialect, scoring, _ = lattices[0]
    nodes, links = joined([each.nodes for each in networks]), joined([each.links for each in networks])
    edges = Edges(
        offsets_of([len(each.nodes) for each in networks]),
        offsets_of([len(each.links) for each in networks]),
        np.array([each.start for each in networks], np.int32),
        *np.empty((2, len(links)), np.int32),
    )
    word, (graph_cost, acoustic_cost, posterior) = np.empty(len(links), np.int32), np.empty((3, len(links)))
    time, surveys = np.empty(len(nodes)), np.zeros(len(headers), _SURVEY)
    scoring = scoring._replace(word_penalty=_word_penalty(dialect, scoring, context))
    stored = np.array([header.stored_arcs for header in headers], np.int32)
    columns = (graph_cost, acoustic_cost, posterior, time)
    _weigh(nodes, links, edges, stored, dialect.nodes_begin_words, scoring, word, columns, surveys)

    final_cost, faults, scales = np.full(len(nodes), np.inf), {}, _scales(lattices[0], context)
    for index, (first, survey) in enumerate(
        zip(edges.state_offsets.tolist(), surveys.tolist(), strict=False)
    ):
        header, network, end_time = headers[index], networks[index], 0.0
        for end in network.ends:
            final_cost[first + end], end_time = 0.0, max(end_time, time.item(first + end))
        header.acoustic_scale, header.lm_scale, header.posterior_scale = scales
        latest, lacks_times, has_language, has_posteriors, lowest, highest = survey
        header.timing = "absent" if not latest else "approximate" if lacks_times else header.timing
        header.duration = end_time or latest or None
        if latest > MAX_SECONDS:
            faults[index] = (
                f"has a time of {latest:g} s, over the limit of {MAX_SECONDS} s. Is tscale= missing?"
            )
        elif len(network.links) and not has_language and (has_posteriors or dialect.lacks_language_scores):
            given = context.options.acoustic_scale
            header.scale_with_lm = SPHINX_SCALE if given is None and scales[0] == 1 else scales[0]
            if context.will_rescore:
                continue
            if given is not None:
                context.warn_once(header.source, _BY_SOUND)
            elif fault := _why_not_posteriors(network.links, lowest, highest if has_posteriors else 1.0):
                faults[index] = fault
            else:
                header.follows_posteriors = True
    has_column = dialect.lacks_language_scores or surveys["has_posteriors"].any()
    arcs = Arcs(word, graph_cost, acoustic_cost, posterior if has_column else None)
    return Draft(headers, edges, arcs, States(time, final_cost, final_cost), context.vocabulary), faults


def _word_penalty(dialect: Dialect, scoring: Scoring, context: Context) -> float:
    if context.options.word_penalty is not None:
        return float(context.options.word_penalty)
    if scoring.word_penalty and (dialect.penalty_is_probability or not scoring.base):
        return float(np.log(scoring.word_penalty))
    return scoring.word_penalty * math.log(scoring.base or 1.0)


def _scales(lattice: Lattice, context: Context) -> tuple[float, float, float]:
    acoustic_scale, lm_scale = context.options.acoustic_scale, context.options.lm_scale
    divisor = lattice.scoring.lm_scale or 1.0
    if divisor != 1 and acoustic_scale is None and lm_scale not in (None, 1):
        context.warn_once(lattice.header.source, _ON_TOP)
    own_scale = lattice.scoring.acoustic_scale / divisor
    if acoustic_scale is None and lm_scale is None:
        flattening = lattice.scoring.posterior_scale or 1.0
        return own_scale * flattening, flattening, flattening
    return own_scale if acoustic_scale is None else acoustic_scale, 1.0 if lm_scale is None else lm_scale, 1.0


def _why_not_posteriors(links: Records, lowest: float, highest: float) -> str | None:
    if lowest < 0 or highest == np.inf:
        return "has a p= that is not a probability."
    if highest == 0 or (lowest > 0.99 and len(np.unique(links["source"])) < len(links)):
        return (
            f"has no language-model scores, and no posteriors were computed (every p= is {highest:.0f}). "
            "Rescore it with an LM (--lm), or have PocketSphinx call hyp() before it writes the lattice."
        )
    return None


@kernel
def _weigh(
    nodes: Records,
    links: Records,
    edges: Edges,
    stored: Ints,
    nodes_begin_words: bool,
    scoring: Scoring,
    word: Ints,
    columns: tuple[Floats, Floats, Floats, Floats],
    surveys: Records,
) -> None:
    graph_cost, acoustic_cost, posterior, time = columns
    log_base, divisor = np.log(scoring.base), scoring.lm_scale if scoring.lm_scale else 1.0
    for lattice in range(len(surveys)):
        survey, first, first_link = surveys[lattice], edges.state_offsets[lattice], edges.arc_offsets[lattice]
        for node in range(unsigned(first), unsigned(edges.state_offsets[lattice + 1])):
            stated = nodes[node]["time"] * scoring.time_scale
            time[node] = stated if stated > 0.0 else 0.0
            survey["latest"] = max(survey["latest"], time[node])
            survey["lacks_times"] |= np.isnan(stated)
        survey["lowest"] = 1.0
        for arc in range(unsigned(first_link), unsigned(edges.arc_offsets[lattice + 1])):
            link = links[arc]
            edges.source[arc], edges.target[arc], word[arc] = link["source"], link["target"], link["word"]
            if word[arc] == NOT_GIVEN:
                node = first + (link["source"] if nodes_begin_words else link["target"])
                word[arc] = max(nodes[node]["word"], NO_WORD)
            graph = scoring.lm_scale * _natural_log(link["language"], log_base)
            graph += scoring.pronunciation_scale * _natural_log(link["pronunciation"], log_base)
            graph += (
                scoring.word_penalty if word[arc] != NO_WORD and arc - first_link < stored[lattice] else 0.0
            )
            graph_cost[arc], acoustic_cost[arc] = graph / -divisor, -_natural_log(link["acoustic"], log_base)
            survey["has_language"] |= abs(link["language"]) > 0.0
            posterior[arc] = 1.0
            if not np.isnan(link["posterior"]):
                posterior[arc], survey["has_posteriors"] = link["posterior"], True
                survey["lowest"] = min(survey["lowest"], posterior[arc])
                survey["highest"] = max(survey["highest"], posterior[arc])


@inlined
def _natural_log(score: float, log_base: float) -> float:
    """A base of 0 means plain probabilities. A score that is not given counts as log 1."""
    if np.isnan(score):
        return 0.0
    return float(np.log(score)) if log_base == -np.inf else score * log_base
