"""Gathering the candidates of a batch: word strings at places, each with what proposed it."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from lattice_ie.entities.search.known_names import KnownNames
from lattice_ie.entities.search.reading import Reading
from lattice_ie.entities.search.runs import Runs, joined, runs_of, singles, slices
from lattice_ie.entities.search.same_place import Places
from lattice_ie.entities.search.view import View, Windows
from lattice_ie.entities.search.walks import PLACE
from lattice_ie.entities.selection import accept
from lattice_ie.grammar.compiled import NO_TYPE
from lattice_ie.grammar.matcher import Matcher
from lattice_ie.jit import Bools, Records
from lattice_ie.lattice.batch import offsets_of, owners
from lattice_ie.text.entity_types import types_for

LEAST_MATCH = 0.005
"""The posterior that a grammar's match needs to be a candidate."""
_LEAST_KNOWN = 1e-4
LEAST_PROMISE = 0.01  # A word off the best path is tagged if its posterior times its look of a name is this.
_ANY_WORD = 0.04  # The look of a name that every word has.
_REACH = 5
_CHUNK, _OVERLAP = 100, 15

OutsideTagger = Callable[[list[list[str]]], list[list[tuple[int, int, str, float]]]]
"""Gives the start, end, type and probability of each entity in each run of words."""


class Match(msgspec.Struct, gc=False):
    """Of a grammar."""

    rank: float
    """Where its rule stands among those of its type, from 0 up to 1."""
    is_chosen: bool
    """The grammar alone would prefer it to its rivals."""
    value: str


class Span(msgspec.Struct, gc=False):
    lattice: int
    start: int
    end: int
    keys: tuple[int, ...]
    tagged: dict[str, float]
    """By type: the tagger's probability, on the most probable path that it read."""
    matches: dict[str, Match]
    outside: dict[str, float]
    """By type: a further tagger's probability."""


class Pool:
    def __init__(self, view: View, reading: Reading) -> None:
        self.spans: list[Span] = []
        self._view, self._reading = view, reading
        stops = np.flatnonzero(reading.punctuation(view, view.best.items)[1]) + 1
        self._best = best_windows(
            Runs(view.best.items, np.union1d(view.best.offsets, stops).astype(np.int32))
        )
        self._by_words: dict[tuple[int, tuple[int, ...]], Places[Span]] = defaultdict(Places)

    def columns(self) -> tuple[Records, Runs]:
        places = np.array([(span.lattice, span.start, span.end) for span in self.spans], PLACE)
        return places, runs_of([span.keys for span in self.spans])

    def add_matches(self, matcher: Matcher) -> None:
        batch, rule_type = self._view.batch, matcher.grammar.machine.rule_type
        ranks = [
            float(np.mean(np.flatnonzero(rule_type == kind) < rule)) for rule, kind in enumerate(rule_type)
        ]
        learnt = [types_for(kind, self._reading.tagger.types) for kind in matcher.grammar.tables.types]
        kinds = [next(iter(learnt[kind]), NO_TYPE) for kind in rule_type]
        with matcher.on(batch, self._view.flow) as matching:
            mentions = matching.mentions(LEAST_MATCH).in_order()
            chosen = accept(mentions, matching.symbol_of_word, LEAST_MATCH)
            rows = np.flatnonzero(np.array(kinds)[mentions.table["rule"]] != NO_TYPE)
            mentions = mentions.only(rows)
            words = Runs(*mentions.spelled())
            values = matching.values(mentions, batch.vocabulary.texts(*words))
        spans = self._add(mentions.table[["lattice", "start", "end"]], words.of(batch.vocabulary.key_of_word))
        rules = mentions.table["rule"].tolist()
        for span, rule, is_chosen, value in zip(spans, rules, chosen[rows].tolist(), values, strict=True):
            span.matches.setdefault(kinds[rule], Match(ranks[rule], is_chosen, value))

    def add_known(self, names: Sequence[KnownNames]) -> None:
        """`names` is by lattice."""
        view, graph = self._view, self._view.graph
        rows = np.flatnonzero(view.occurrences["posterior"] >= _LEAST_KNOWN)
        arcs = view.occurrences["arc"][rows]
        starts = np.stack(
            [rows, graph.lattice[graph.topology.source[arcs]], graph.key[arcs]], axis=1
        ).tolist()
        found = view.find(
            [(run, row) for row, at, key in starts for run in names[at].by_first_key.get(key, ())]
        )
        self._add_arcs(found.arcs.only(np.flatnonzero(found.posterior >= _LEAST_KNOWN)))

    def add_outside(self, tagger: OutsideTagger) -> None:
        batch, windows = self._view.batch, self._best
        texts = [
            [batch.vocabulary.surface[word] for word in run]
            for run in windows.arcs.of(batch.arcs.word).tuples()
        ]
        found = [
            (windows.arcs.offsets[row] + start, windows.arcs.offsets[row] + end, kind, probability)
            for row, spans in enumerate(tagger(texts))
            for start, end, label, probability in spans
            if windows.core_start[row] <= start < windows.core_end[row]
            for kind in types_for(label, self._reading.tagger.types)
        ]
        arcs = slices(windows.arcs.items, *np.array([each[:2] for each in found], int).reshape(-1, 2).T)
        for span, (*_, kind, probability) in zip(self._add_arcs(arcs), found, strict=True):
            span.outside[kind] = probability

    def add_tagged(self) -> None:
        """Tag the best paths, each promising word off them in its best context, and the candidates so far."""
        view, types = self._view, self._reading.tagger.types
        best, detours = self._best, self._detours()
        arcs = joined(best.arcs, detours.arcs)
        window, spans = self._reading.tag(
            arcs.of(view.batch.arcs.word), self._reading.punctuation(view, arcs.items)[0]
        )
        start, end = (np.append(*each)[window] for each in zip(best[1:], detours[1:], strict=True))
        starts_in_core = (start <= spans["start"]) & (spans["start"] < end)
        holds_core = (spans["start"] <= start) & (spans["end"] >= end)
        wanted = np.where(window < len(best.core_start), starts_in_core, holds_core)
        first, spans = arcs.offsets[window[wanted]], spans[wanted]
        found = self._add_arcs(slices(arcs.items, first + spans["start"], first + spans["end"]))
        for span, (kind, probability) in zip(found, spans[["type", "probability"]].tolist(), strict=True):
            span.tagged.setdefault(types[kind], probability)

    def _detours(self) -> Windows:
        """The most probable first."""
        view = self._view
        posterior, arcs = view.occurrences["posterior"], view.occurrences["arc"]
        rows = np.flatnonzero(~view.is_best & (posterior >= LEAST_PROMISE))
        look = self._reading.describe(view.batch.arcs.word[arcs[rows]])["name"] + _ANY_WORD
        rows = rows[(posterior[rows] * look >= LEAST_PROMISE) | view.is_recovered[arcs[rows]]]
        found = view.locate(*self.columns())
        matches = np.flatnonzero(found.is_found)
        matches = matches[~is_on_best_path(view, found.arcs.only(matches))]
        cores = joined(singles(arcs[rows]), found.arcs.only(matches))
        order = np.argsort(-np.append(posterior[rows], found.posterior[matches]), kind="stable")
        return view.in_context(runs_of(list(dict.fromkeys(cores.only(order).tuples()))), _REACH)

    def _add_arcs(self, arcs: Runs) -> list[Span]:
        return self._add(self._view.places(arcs), arcs.of(self._view.graph.key))

    def _add(self, places: Records, keys: Runs) -> list[Span]:
        """The candidate for each run of keys at its place. One that covers its middle is the same."""
        found = []
        for (lattice, start, end), words in zip(places.tolist(), keys.tuples(), strict=True):
            same = self._by_words[lattice, words]
            if (span := same.covering(start, end)) is None:
                span = Span(lattice, start, end, words, {}, {}, {})
                same.add(span)
                self.spans.append(span)
            found.append(span)
        return found


def best_windows(best: Runs) -> Windows:
    """A long sentence is cut into overlapping pieces."""
    n_chunks = offsets_of(-(-best.lengths // _CHUNK))
    path = owners(n_chunks)
    first, last = best.offsets[path], best.offsets[path + 1]
    core = first + _CHUNK * (np.arange(len(path), dtype=np.int32) - n_chunks[path])
    start, end = np.maximum(core - _OVERLAP, first), np.minimum(core + _CHUNK + _OVERLAP, last)
    return Windows(slices(best.items, start, end), core - start, np.minimum(core + _CHUNK, last) - start)


def is_on_best_path(view: View, arcs: Runs) -> Bools:
    """Whether the best path has each run's words, and no others, at its place."""
    start, end = view.best_words_under(view.places(arcs))
    under = slices(view.graph.key[view.best.items], start, end).tuples()
    return np.array([a == b for a, b in zip(under, arcs.of(view.graph.key).tuples(), strict=True)], bool)
