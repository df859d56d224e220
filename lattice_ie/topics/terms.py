"""Expected counts of terms: the one pipeline that topics, tracking and search share."""

import threading
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Ints, Records, scratch
from lattice_ie.lattice.batch import LatticeBatch, offsets_of, owners
from lattice_ie.lattice.frontier import new_frontier
from lattice_ie.lattice.posteriors import Flow
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.text.keys import is_filler
from lattice_ie.text.terms import LONGEST_COMPOUND, Normaliser, TermRules
from lattice_ie.topics.counting import COUNT, NO_TERM, NODE, ROOT, Tables, Tally, count_terms

LEAST_COUNT = 1e-4
_ROWS_AN_ARC = 16
_CAPITALS, _SMALL = 1, 2


class Bag(NamedTuple):
    """Expected counts in a passage or a story. A term may have several rows."""

    previous: Ints
    """The term before, or NO_TERM if there is none or pairs were not asked for."""
    term: Ints
    expected: Floats


def joined(bags: Iterable[Bag]) -> Bag:
    empty = Bag(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
    return Bag(*map(np.concatenate, zip(empty, *bags, strict=True)))


class Terms:
    """The terms of a vocabulary's words. It only grows, so ids stay valid. Threads may share one."""

    def __init__(self, rules: TermRules, vocabulary: Vocabulary, names: Sequence[str] = ("",)) -> None:
        """`names` get the first ids, so that a model's arrays can be indexed by id."""
        self.rules, self.vocabulary = rules, vocabulary
        self.names = list(names)
        """By term id."""
        self._normaliser, self._lock = Normaliser(rules), threading.Lock()
        self._term_ids = dict(zip(names, range(len(names)), strict=True))
        self._token_ids, self.tokens, self._term_of_token = {"": 0}, [""], [NO_TERM]
        self._tables, self._cases = self._with_compounds(), np.empty(0, np.int64)
        self.whole_names = {
            self._term_id(self._normaliser.term(name)): name for name in rules.joined.values()
        }
        """By term: how a compound or an acronym is spelt."""

    def count(
        self, batch: LatticeBatch, flow: Flow, passage_of_state: Ints, n_passages: int, *, pairs: bool = False
    ) -> list[Bag]:
        """A bag for each passage. What has a count under LEAST_COUNT there is left out."""
        tables, arcs = self._up_to_date(), batch.arcs
        longest_word = int(np.diff(tables.token_offsets).max())
        n_rows = len(arcs.word) * (_ROWS_AN_ARC if pairs else 2) + 64 * longest_word + 100_000
        tally = Tally(
            scratch(n_rows, COUNT),
            scratch(1 << n_rows.bit_length(), np.int32),
            np.zeros(1, np.int64),
            np.empty(LONGEST_COMPOUND + 1, np.int32),
            pairs,
        )
        confidence = np.empty(0) if arcs.confidence is None else arcs.confidence
        frontier = new_frontier(len(flow.stop))
        count_terms(
            batch.topology, self.readings(batch), confidence, flow, passage_of_state, tables, frontier, tally
        )
        return _by_passage(tally.counts[: tally.size[0]], n_passages)

    def ids(self, names: Iterable[str]) -> Ints:
        """Of terms, such as a model's."""
        with self._lock:
            return np.array([self._term_id(name) for name in names], np.int32)

    def by_word(self, values: Floats) -> Floats:
        """For each word, the sum of its terms' values. A term past the last has the last."""
        tables = self._up_to_date()
        sums = np.cumsum(values.take(tables.term_of_token[tables.tokens], mode="clip"))
        return np.diff(np.append(0.0, sums)[tables.token_offsets])[::2]

    def tokens_of(self, readings: Ints) -> tuple[Ints, Ints, Ints]:
        """For each token of these readings in turn: which one it is of, its id and its term."""
        tables = self._up_to_date()
        starts, ends = tables.token_offsets[readings], tables.token_offsets[readings + 1]
        word = owners(offsets := offsets_of(ends - starts))
        tokens = tables.tokens[np.arange(offsets[-1]) + (starts - offsets[:-1])[word]]
        return word, tokens, tables.term_of_token[tokens]

    def readings(self, batch: LatticeBatch) -> Ints:
        """By arc: twice its word, plus one where "WHO" or "IT" stands among words in small letters, or
        alone."""
        offsets, words = self._up_to_date().token_offsets, batch.arcs.word
        readings, cases = 2 * words, self._cases[words]
        arcs = np.flatnonzero(offsets[readings + 1] < offsets[readings + 2])
        if len(arcs):
            lattice = owners(batch.topology.first_arcs)
            is_cased = (np.bincount(lattice, cases == _SMALL) > 0) | (np.bincount(lattice) == 1)
            in_headline = np.pad(
                (cases[1:] == _CAPITALS) & (cases[:-1] == _CAPITALS) & (np.diff(lattice) == 0), 1
            )
            readings[arcs] += is_cased[lattice[arcs]] & ~in_headline[arcs] & ~in_headline[arcs + 1]
        return readings

    def _readings_of(self, word: str) -> tuple[list[str], list[str]]:
        acronym = self._normaliser.acronym(word) if word.isupper() else ""
        return self._normaliser.tokens(word), [acronym] * bool(acronym)

    def _up_to_date(self) -> Tables:
        with self._lock:
            tables = self._tables
            if new := self.vocabulary.surface[len(self._cases) :]:
                runs = [list(map(self._token_id, run)) for word in new for run in self._readings_of(word)]
                self._cases = np.append(
                    self._cases,
                    [
                        _CAPITALS * word.isupper()
                        + _SMALL * (word != word.upper() and (word.isalpha() or not is_filler(word)))
                        for word in new
                    ],
                )
                ends = offsets_of(list(map(len, runs)))[1:] + tables.token_offsets[-1]
                self._tables = tables._replace(
                    token_offsets=np.append(tables.token_offsets, ends),
                    tokens=np.append(tables.tokens, np.fromiter(chain(*runs), np.int32)),
                    term_of_token=np.array(self._term_of_token, np.int32),
                )
            return self._tables

    def _token_id(self, token: str) -> int:
        if token not in self._token_ids:
            self._token_ids[token] = len(self._term_of_token)
            self._term_of_token.append(self._term_id(self._normaliser.term(token)))
            self.tokens.append(token)
        return self._token_ids[token]

    def _term_id(self, name: str) -> int:
        if name not in self._term_ids:
            self._term_ids[name] = len(self.names)
            self.names.append(name)
        return self._term_ids[name]

    def _with_compounds(self) -> Tables:
        compounds = {
            tuple(map(self._token_id, run)): self._term_id(term)
            for run, term in self._normaliser.compounds().items()
        }
        # In this order a node's parent and token rise, so that a search finds it.
        runs = sorted(
            {(), *(run[:end] for run in compounds for end in range(1, len(run) + 1))}, key=_by_length
        )
        number, n_tokens = {run: at for at, run in enumerate(runs)}, len(self._term_of_token)
        rows = [(number[run[:-1]], run[-1], compounds.get(run, NO_TERM), len(run)) for run in runs[1:]]
        nodes = np.array([(ROOT, 0, NO_TERM, 0), *rows], NODE)
        edges = nodes["parent"].astype(np.int64) * n_tokens + nodes["token"]
        none = np.empty(0, np.int32)
        return Tables(np.zeros(1, np.int32), none, none, n_tokens, nodes, edges)


def _by_length(run: Sequence[int]) -> tuple[int, Sequence[int]]:
    return len(run), run


def _by_passage(rows: Records, n_passages: int) -> list[Bag]:
    """A faint pair still adds to its term."""
    previous = np.where(rows["count"] < LEAST_COUNT, NO_TERM, rows["previous"])
    order = np.lexsort((previous, rows["term"], rows["passage"]))
    keys = np.stack([rows["passage"][order], previous[order], rows["term"][order]])
    firsts = np.flatnonzero(np.diff(keys, prepend=-1).any(axis=0))
    counts = np.add.reduceat(rows["count"][order], firsts) if len(firsts) else np.empty(0)
    (passage, previous, term), counts = keys[:, firsts[counts >= LEAST_COUNT]], counts[counts >= LEAST_COUNT]
    bounds = np.searchsorted(passage, np.arange(n_passages + 1)).tolist()
    return [Bag(previous[a:b], term[a:b], counts[a:b]) for a, b in pairwise(bounds)]
