"""A grammar at work on batches. This is the Python side of the kernels in this folder."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lattice_ie.grammar.compiled import OPEN, Grammar
from lattice_ie.grammar.grouping import new_groups
from lattice_ie.grammar.lexicon import FILLER, Lexicon, Symbols
from lattice_ie.grammar.subsets import is_crowded, new_subsets
from lattice_ie.grammar.sweep import Chain
from lattice_ie.grammar.tracker import FOUND, STEP, track_mention
from lattice_ie.grammar.transduce import new_threads, transduce
from lattice_ie.grammar.values import Renderer
from lattice_ie.grammar.walk import find_mentions, new_search
from lattice_ie.jit import Ints, Records, scratch
from lattice_ie.lattice.assemble import Draft, Edges, assemble
from lattice_ie.lattice.batch import Arcs, LatticeBatch, States, by_arc, look_up, offsets_of, owners
from lattice_ie.lattice.fillers import remove_fillers
from lattice_ie.lattice.frontier import MAX_WALKERS, new_frontier
from lattice_ie.lattice.positions import positions
from lattice_ie.lattice.posteriors import Flow, costs_of, forward_backward
from lattice_ie.lattice.vocabulary import Vocabulary

LOWEST_LISTED = 1e-4
_REMEMBERED_VALUES = 100_000


@dataclass(frozen=True)
class Mentions:
    table: Records
    """Rows of `grouping.MENTION`."""
    words: Ints
    """The word ids that the rows point into."""
    heard: Ints | None = None
    """Beside them, what was heard in the place of each recovered word."""

    def only(self, rows: NDArray[Any]) -> "Mentions":
        """`rows` are indices. Taking them is much faster than indexing records."""
        return replace(self, table=self.table.take(rows))

    def in_order(self) -> "Mentions":
        """By lattice and start; then the longest first."""
        table = self.table
        keys = (-table["posterior"].round(9), table["rule"], -table["end"], table["start"], table["lattice"])
        return self.only(np.lexsort(keys))

    def spelled(self) -> tuple[Ints, Ints]:
        """The word ids of each row in turn, and the offset at which each row's begin."""
        places, offsets = self.places()
        return self.words[places], offsets

    def places(self) -> tuple[Ints, Ints]:
        """As `spelled`, with the indices into `words`."""
        offsets = offsets_of(self.table["n_words"])
        row = owners(offsets)
        return self.table["first_word"][row] + np.arange(len(row)) - offsets[row], offsets


class Workspace:
    """One thread's scratch space, kept from batch to batch. Memory is taken only as far as it is touched."""

    def __init__(self, grammar: Grammar, symbols: Symbols, marks_entities: bool) -> None:
        self.subsets = new_subsets(grammar.machine, symbols, marks_entities=marks_entities)
        self.groups = new_groups(len(grammar.machine.rule_type))
        self.threads = new_threads(len(grammar.machine.is_final))
        self.values: dict[tuple[int, str], str] = {}
        self._room = 0

    def fit(self, symbols: Symbols, batch: LatticeBatch) -> None:
        self.subsets = self.subsets._replace(symbols=symbols)
        needed = max(len(symbols.n_parts), len(batch.states.time), len(batch.arcs.word))
        if needed > self._room:
            self._room = 2 * needed
            self.frontier = new_frontier(self._room)
            self.context = new_frontier(self._room, self.frontier.steps)
            self.search = new_search(self._room, self._room)


class Matcher:
    """Binds a grammar to a vocabulary. Threads may share one."""

    def __init__(self, grammar: Grammar, vocabulary: Vocabulary, *, marks_entities: bool = True) -> None:
        self.grammar = grammar
        self.lexicon = Lexicon(grammar.tables, vocabulary)
        self.renderer = Renderer(grammar)
        self._marks_entities = marks_entities
        self._idle = threading.local()

    @cached_property
    def pattern_starts(self) -> Ints:
        """By rule."""
        machine = self.grammar.machine
        return machine.target.compress(machine.label == OPEN)

    @contextmanager
    def on(self, batch: LatticeBatch, flow: Flow) -> Iterator["Matching"]:
        symbol_of_word, symbols = self.lexicon.update()
        marks_onsets = [header.words_mark_onsets for header in batch.headers]
        if any(marks_onsets):
            stays = (symbol_of_word[batch.arcs.word] != FILLER) | ~by_arc(batch, marks_onsets)
            batch = remove_fillers(batch, flow, stays)
            flow = forward_backward(batch)
        space = vars(self._idle).pop("space", None)
        if space is None or is_crowded(space.subsets):
            space = Workspace(self.grammar, symbols, self._marks_entities)
        space.fit(symbols, batch)
        yield Matching(self, space, batch, flow, symbol_of_word)
        self._idle.space = space  # Not after an error, which may have left it in any state.


class Matching:
    """One grammar on one batch."""

    def __init__(
        self, matcher: Matcher, space: Workspace, batch: LatticeBatch, flow: Flow, symbol_of_word: Ints
    ) -> None:
        self.grammar = matcher.grammar
        self.space = space
        self.batch = batch
        self.symbol_of_word = symbol_of_word
        self._matcher = matcher
        self._stop = flow.stop
        word, symbol = batch.arcs.word, look_up(symbol_of_word, batch.arcs.word)
        position = positions(batch, symbol)
        confidence = np.empty(0) if batch.arcs.confidence is None else batch.arcs.confidence
        self.chain = Chain(
            *batch.topology, word, symbol, flow.probability, flow.occupancy, position, confidence
        )

    def chain_with_errors(self) -> Chain:
        """The chain with an arc beside each doubtful word, which takes the probability that it is wrong."""
        chain = self.chain
        if not len(chain.confidence):
            return chain
        is_doubtful = (chain.confidence < 1) & (chain.symbol != FILLER)
        copies = offsets_of(1 + is_doubtful)
        arc, right = owners(copies), copies[:-1][is_doubtful]
        symbol, probability = chain.symbol[arc], chain.probability[arc]
        symbol[right + 1] = self._matcher.lexicon.misheard
        probability[right] *= chain.confidence[is_doubtful]
        probability[right + 1] *= 1 - chain.confidence[is_doubtful]
        return chain._replace(
            arc_offsets=copies[chain.arc_offsets],
            source=chain.source[arc],
            target=chain.target[arc],
            word=chain.word[arc],
            symbol=symbol,
            probability=probability,
            confidence=np.empty(0),
        )

    def mentions(self, floor: float) -> Mentions:
        """Every mention with a posterior of `floor` or more."""
        space = self.space
        n_mentions, n_arcs = find_mentions(
            self.chain, space.subsets, space.frontier, space.context, space.search, space.groups, floor
        )
        read, heard = space.search.arcs[:n_arcs], self.batch.arcs.heard
        found = Mentions(
            space.groups.mentions[:n_mentions], self.chain.word[read], None if heard is None else heard[read]
        )
        lattice = -1
        for row in np.flatnonzero(found.table["may_repeat"]).tolist():
            if found.table[row]["lattice"] != lattice:
                lattice, space.frontier.steps[0] = found.table[row]["lattice"], 0
            mention = found.table[row]
            mention["posterior"], _ = self._track(found, row, np.empty(0, STEP))
            if len(self.chain.confidence):  # Tracking counts paths, and knows nothing of confidences.
                arcs = space.search.arcs[mention["first_word"] :][: mention["n_words"]]
                mention["posterior"] *= self.chain.confidence[arcs].prod()
        return replace(found, table=found.table.compress(found.table["posterior"] >= floor))

    def values(self, mentions: Mentions, texts: list[str]) -> list[str]:
        """What each mention's rule writes for it, or else its text. Names recur, so values are remembered."""
        known = self.space.values
        if len(known) > _REMEMBERED_VALUES:
            known.clear()
        keys = list(zip(mentions.table["rule"].tolist(), texts, strict=True))
        new = {key: row for row, key in enumerate(keys) if key not in known}
        if new:
            written = self._written(replace(mentions, table=mentions.table.take(list(new.values()))))
            known.update((key, value or key[1]) for key, value in zip(new, written, strict=True))
        return list(map(known.__getitem__, keys))

    def _written(self, mentions: Mentions) -> list[str]:
        words, word_offsets = mentions.spelled()
        starts = self._matcher.pattern_starts[mentions.table["rule"]]
        offsets, threads = np.zeros(len(starts) + 1, np.int32), self.space.threads
        symbols = self.space.subsets.symbols
        transduce(
            self.grammar.machine, symbols, threads, starts, word_offsets, words, self.symbol_of_word, offsets
        )
        surface, parts = self.batch.vocabulary.surface, self._matcher.lexicon.keys

        def spelling(read: int) -> str:
            return surface[read] if read > 0 else parts[-read]

        written, value = threads.written[: offsets[-1]].tolist(), self._matcher.renderer.value
        return [value(written[start:end], spelling) for start, end in pairwise(offsets.tolist())]

    def paths_with(self, mentions: Mentions, row: int) -> LatticeBatch:
        """The lattice of just the paths that contain a mention."""
        steps, frontier = scratch(2 * MAX_WALKERS, STEP), self.space.frontier
        frontier.steps[0] = 0
        steps = steps[: self._track(mentions, row, steps)[1]]
        walkers = frontier.walkers[1 : frontier.counts[0]["walkers"] + 1]
        stop = np.where(walkers["tag"] == FOUND, self._stop[walkers["state"]], 0.0)
        header = self.batch.headers[mentions.table[row]["lattice"]]
        sizes = (offsets_of([len(walkers)]), offsets_of([len(steps)]))
        draft = Draft(
            [header.with_own_weights()],
            Edges(*sizes, np.zeros(1, np.int32), steps["source"] - 1, steps["target"] - 1),
            Arcs(
                self.chain.word[steps["arc"]],
                costs_of(self.chain.probability[steps["arc"]]),
                np.zeros(len(steps)),
            ),
            States(self.batch.states.time[walkers["state"]], costs_of(stop), np.zeros(len(walkers))),
            self.batch.vocabulary,
        )
        return assemble(draft, {})[0]

    def _track(self, mentions: Mentions, row: int, steps: Records) -> tuple[float, int]:
        mention, rule_type = mentions.table[row], self.grammar.machine.rule_type
        words = mentions.words[mention["first_word"] : mention["first_word"] + mention["n_words"]]
        last_rule = int(np.flatnonzero(rule_type == rule_type[mention["rule"]])[-1])
        space, symbols = self.space, self.symbol_of_word[words]
        return track_mention(self.chain, space.subsets, space.frontier, mention, symbols, last_rule, steps)
