"""Confusion networks, and the transcript with the fewest expected word errors.

The method is that of Xu, Povey, Mangu and Zhu (2011): align the whole lattice to a transcript by expected
edit distance, take the best word of each bin as the new transcript, and repeat. Two things make it cheaper.
A state keeps its distances to a window of the transcript only, so time is linear in the utterance's length.
And distances are stored less the position, so deletions are free and a row needs no sequential scan.
"""

from typing import NamedTuple

import numpy as np

from lattice_ie.errors import OverBudgetError
from lattice_ie.jit import (
    Floats,
    Ints,
    Records,
    inlined,
    kernel,
    record_type,
    routine,
    scratch,
    unsigned,
    wide,
)
from lattice_ie.lattice.batch import LatticeBatch, Topology, look_up
from lattice_ie.lattice.networks import BIN, ENTRY, Networks, settle_times
from lattice_ie.lattice.posteriors import Flow
from lattice_ie.lattice.vocabulary import NO_WORD

_WINDOW = 64
_WINDOW_STEP = 16
_SLOTS = 5
"""Bins for each word of the transcript: four for words inserted before it, and its own."""
_MAX_ROUNDS = 10
_NEGLIGIBLE = 1e-9
_LOWEST_LISTED = 1e-6
_TIE = 1e-9
_NONE = -1
_SHARE = record_type(mass=np.float64, position=np.int32, inserted=np.int32, next=np.int32)
"""Of the paths through a state, those that have used up so many of the transcript's words."""
_PAUSED = -1
"""In place of a count of 0 inserted words, where a pause or the end has come since the last word's bin."""
_TALLY = record_type(
    posterior=np.float64,
    confidence=np.float64,  # This and the times are weighed by the posterior.
    start=np.float64,
    end=np.float64,
    word=np.int32,
    symbol=np.int32,
    bin=np.int32,
    next_of_symbol=np.int32,
    next_in_bin=np.int32,
)


class _Lattices(NamedTuple):
    topology: Topology
    word: Ints
    symbol: Ints
    confidence: Floats
    time: Floats
    flow: Flow


class _Space(NamedTuple):
    transcript: Ints
    """Symbols, from index 1."""
    rows: Floats
    """By state, the expected edit distance to each prefix of the transcript, less the prefix's length."""
    window: Ints
    """By state, the prefix that its row begins with."""
    before: Floats
    unmatched: Floats
    shares: Records
    first_share: Ints
    tallies: Records
    first_of_symbol: Ints
    is_in_transcript: Ints
    first_in_bin: Ints
    winners: Ints


def confusion_networks(batch: LatticeBatch, flow: Flow, *, keeps_best_path: bool = False) -> Networks:
    """Fillers count as no word. With `keeps_best_path`, its words are chosen whatever their bins say."""
    arcs, n_states, n_keys = batch.arcs, len(flow.stop), len(batch.vocabulary.keys)
    confidence = np.empty(0) if arcs.confidence is None else arcs.confidence
    symbol = look_up(batch.vocabulary.key_of_word, arcs.word)
    lattices = _Lattices(batch.topology, arcs.word, symbol, confidence, batch.states.time, flow)
    largest = int(np.diff(batch.topology.state_offsets).max())
    room = 1_000_000 + 16 * len(symbol)
    space = _Space(
        np.zeros(2 * largest + 1, np.int32),
        scratch(largest * _WINDOW, float),
        np.empty(n_states, np.int32),
        np.empty(_WINDOW + 1),
        np.empty(_WINDOW),
        scratch(room, _SHARE),
        np.empty(n_states, np.int32),
        scratch(room, _TALLY),
        np.full(n_keys, _NONE, np.int32),
        np.zeros(n_keys, np.int32),
        *(np.empty(_SLOTS * (2 * largest + 1), np.int32) for _ in range(2)),
    )
    found = Networks(np.zeros(len(batch) + 1, np.int32), scratch(room, BIN), scratch(2 * room, ENTRY))
    n_entries = _decode(lattices, space, 0 if keeps_best_path else _MAX_ROUNDS, found)
    return Networks(found.bin_offsets, found.bins[: found.bin_offsets[-1]], found.entries[:n_entries])


@kernel
def _decode(lattices: _Lattices, space: _Space, max_rounds: int, found: Networks) -> int:
    flow, n_entries = lattices.flow, 0
    for lattice in range(len(flow.log_prob)):
        first, end = lattices.topology.state_offsets[lattice], lattices.topology.state_offsets[lattice + 1]
        length = 0
        for arc in flow.best_arcs[flow.best_offsets[lattice] : flow.best_offsets[lattice + 1]]:
            space.transcript[length + 1] = lattices.symbol[arc]
            length += lattices.symbol[arc] != NO_WORD
        n_bins = 0
        for _ in range(max(max_rounds, 1)):
            for position in range(1, length + 1):
                space.is_in_transcript[space.transcript[position]] = 1
            n_bins = _SLOTS * (length + 1)
            _forward(lattices, space, first, end, length)
            _backward(lattices, space, first, end, length)
            for position in range(1, length + 1):
                space.is_in_transcript[space.transcript[position]] = 0
            if not _choose(space, n_bins, max_rounds > 0):
                break
            length = 0
            for winner in space.winners[:n_bins]:
                if winner != _NONE and length + 2 < len(space.transcript):
                    length += 1
                    space.transcript[length] = space.tallies[winner]["symbol"]
        n_entries = _emit(space, n_bins, found, lattice, n_entries)
        settle_times(found.bins[found.bin_offsets[lattice] : found.bin_offsets[lattice + 1]])
    return n_entries


@routine
def _forward(lattices: _Lattices, space: _Space, first: int, end: int, length: int) -> None:
    topology, flow, rows, before, unmatched = (
        lattices.topology,
        lattices.flow,
        space.rows,
        space.before,
        space.unmatched,
    )
    width = min(length + 1, _WINDOW)
    for state in range(first, end):
        space.window[state] = _NONE
    space.window[first] = 0
    for cell in range(width):
        rows[cell] = 0.0
    for state in range(first, end):
        if space.window[state] == _NONE:
            continue
        own, onward, viewed = wide(state - first) * width, 0, _NONE
        if width <= length:
            nearest = 0
            for cell in range(width):
                nearest = cell if rows[own + cell] + cell < rows[own + nearest] + nearest else nearest
            onward = (
                (space.window[state] + nearest - (width - _WINDOW_STEP) // 2) // _WINDOW_STEP * _WINDOW_STEP
            )
            onward = max(0, min(onward, length + 1 - width))
        for arc in range(unsigned(topology.arc_offsets[state]), unsigned(topology.arc_offsets[state + 1])):
            posterior, target = flow.occupancy[state] * flow.probability[arc], unsigned(topology.target[arc])
            if posterior < _NEGLIGIBLE * _NEGLIGIBLE:
                continue
            row, share, symbol = (
                wide(target - first) * width,
                posterior / flow.occupancy[target],
                lattices.symbol[arc],
            )
            if space.window[target] == _NONE:
                space.window[target] = onward
                for cell in range(width):
                    rows[unsigned(row + cell)] = 0.0
            if space.window[target] != viewed:
                viewed = wide(space.window[target])
                for cell in range(width + 1):
                    before[cell] = _distance(rows, own, width, viewed + cell - 1 - space.window[state])
                before[0] = before[0] if viewed else np.inf
                for cell in range(width):
                    unmatched[cell] = min(before[cell], before[cell + 1] + 1.0)
            if symbol == NO_WORD:
                for cell in range(width):
                    rows[unsigned(row + cell)] += share * before[cell + 1]
            elif not space.is_in_transcript[unsigned(symbol)]:
                for cell in range(width):
                    rows[unsigned(row + cell)] += share * unmatched[cell]
            else:
                matched = np.inf
                for cell in range(width):
                    matched = (
                        before[cell] - 1.0 if space.transcript[unsigned(viewed + cell)] == symbol else matched
                    )
                    rows[unsigned(row + cell)] += share * min(matched, unmatched[cell])


@inlined
def _distance(rows: Floats, row: int, width: int, cell: int) -> float:
    """Past the window the rest is deleted; before it, each word that is given up may cost an error."""
    return float(rows[unsigned(row + max(0, min(cell, width - 1)))] - 2.0 * min(cell, 0))


@routine
def _backward(lattices: _Lattices, space: _Space, first: int, end: int, length: int) -> None:
    """Follow the cheapest edits back from the end, and tally each word in the bin that it falls in."""
    topology, flow, shares = lattices.topology, lattices.flow, space.shares
    width = min(length + 1, _WINDOW)
    n_shares = n_tallies = 0
    for slot in range(_SLOTS * (length + 1)):
        space.first_in_bin[slot] = _NONE
    for state in range(end - 1, first - 1, -1):
        space.first_share[state] = _NONE
        if flow.occupancy[state] < _NEGLIGIBLE or space.window[state] == _NONE:
            continue
        own, window = wide(state - first) * width, wide(space.window[state])
        if flow.stop[state] > 0.0:
            n_shares = _add_share(
                space, n_shares, state, length, _PAUSED, flow.occupancy[state] * flow.stop[state]
            )
        for arc in range(unsigned(topology.arc_offsets[state]), unsigned(topology.arc_offsets[state + 1])):
            target, symbol = unsigned(topology.target[arc]), wide(lattices.symbol[arc])
            part = flow.occupancy[state] * flow.probability[arc] / flow.occupancy[target]
            index = wide(space.first_share[target])
            while index != _NONE:
                share = shares[unsigned(index)]
                index, mass = wide(share["next"]), part * share["mass"]
                position, inserted = wide(share["position"]), wide(share["inserted"])
                if mass < _NEGLIGIBLE:
                    continue
                if symbol == NO_WORD:
                    is_pause = lattices.time[target] > lattices.time[state]
                    inserted = _PAUSED if is_pause and not inserted else inserted
                else:
                    place = _place(space, own, width, window, position, symbol, not inserted)
                    if place:
                        position, inserted, slot = place - 1, 0, _SLOTS * place - 1
                    else:
                        inserted = min(max(inserted, 0) + 1, _SLOTS)
                        slot = _SLOTS * (position + 1) - 1 - inserted
                    if inserted < _SLOTS:
                        n_tallies = _tally(lattices, space, n_tallies, slot, arc, state, mass)
                n_shares = _add_share(space, n_shares, state, position, inserted, mass)
    for index in range(n_tallies):
        space.first_of_symbol[space.tallies[index]["symbol"]] = _NONE


@inlined
def _place(
    space: _Space, row: int, width: int, window: int, position: int, symbol: int, is_free: bool
) -> int:
    """Which of the transcript's first `position` words a word stands for, or 0 if it is inserted.

    Ties go as in Kaldi: to an insertion while the gap is free, and otherwise to the word before the gap.
    """
    if not position:
        return 0
    is_same = space.transcript[unsigned(position)] == symbol
    replacing = _distance(space.rows, row, width, position - 1 - window) - is_same
    inserting = _distance(space.rows, row, width, position - window) + (1.0 - 2 * _TIE * is_free)
    if space.is_in_transcript[unsigned(symbol)] and not is_same:
        for earlier in range(min(position - 1, window + width), window, -1):
            if space.transcript[unsigned(earlier)] == symbol:
                if space.rows[row + earlier - 1 - window] - 1.0 < min(replacing, inserting) - _TIE:
                    return earlier
                break
    return position if replacing <= inserting + _TIE else 0


@inlined
def _add_share(space: _Space, count: int, state: int, position: int, inserted: int, mass: float) -> int:
    index = wide(space.first_share[unsigned(state)])
    while index != _NONE:
        share = space.shares[unsigned(index)]
        if share["position"] == position and share["inserted"] == inserted:
            share["mass"] += mass
            return count
        index = wide(share["next"])
    if count == len(space.shares):
        raise OverBudgetError
    share = space.shares[unsigned(count)]
    share["mass"], share["position"], share["inserted"] = mass, position, inserted
    share["next"], space.first_share[unsigned(state)] = space.first_share[unsigned(state)], count
    return count + 1


@inlined
def _tally(
    lattices: _Lattices, space: _Space, count: int, slot: int, arc: int, source: int, mass: float
) -> int:
    symbol = unsigned(lattices.symbol[unsigned(arc)])
    index, looked_at = wide(space.first_of_symbol[symbol]), 0
    while index != _NONE and space.tallies[unsigned(index)]["bin"] != slot and looked_at < 8:
        index, looked_at = wide(space.tallies[unsigned(index)]["next_of_symbol"]), looked_at + 1
    if looked_at == 8:  # A common word in a long utterance is found sooner from its bin.
        index = wide(space.first_in_bin[slot])
        while index != _NONE and space.tallies[unsigned(index)]["symbol"] != symbol:
            index = wide(space.tallies[unsigned(index)]["next_in_bin"])
    if index == _NONE:
        if count == len(space.tallies):
            raise OverBudgetError
        index, new = count, space.tallies[unsigned(count)]
        new["posterior"] = new["confidence"] = new["start"] = new["end"] = 0.0
        new["word"], new["symbol"], new["bin"] = lattices.word[unsigned(arc)], symbol, slot
        new["next_of_symbol"], new["next_in_bin"] = space.first_of_symbol[symbol], space.first_in_bin[slot]
        space.first_of_symbol[symbol] = space.first_in_bin[slot] = count
        count += 1
    tally = space.tallies[unsigned(index)]
    if mass > tally["posterior"]:  # Spellings of one word share a tally.
        tally["word"] = lattices.word[unsigned(arc)]
    tally["posterior"] += mass
    tally["confidence"] += mass * (lattices.confidence[unsigned(arc)] if len(lattices.confidence) else 1.0)
    tally["start"] += mass * lattices.time[unsigned(source)]
    tally["end"] += mass * lattices.time[unsigned(lattices.topology.target[unsigned(arc)])]
    return count


@routine
def _choose(space: _Space, n_bins: int, may_change: bool) -> bool:
    """Note each bin's winning tally, and return whether that changes the transcript."""
    changes = False
    for slot in range(n_bins):
        is_word = slot % _SLOTS == _SLOTS - 1 and slot < n_bins - 1
        symbol = space.transcript[slot // _SLOTS + 1] if is_word else NO_WORD
        best = holder = _NONE
        highest, held, nothing, index = 0.0, 0.0, 1.0, wide(space.first_in_bin[slot])
        while index != _NONE:
            tally = space.tallies[unsigned(index)]
            nothing -= tally["posterior"]
            if tally["posterior"] > highest:
                best, highest = index, tally["posterior"]
            if tally["symbol"] == symbol:
                holder, held = index, tally["posterior"]
            index = wide(tally["next_in_bin"])
        is_beaten = may_change and max(highest, nothing) > (held if is_word else nothing) + _LOWEST_LISTED
        space.winners[slot] = (best if highest > nothing else _NONE) if is_beaten else holder
        changes |= is_beaten
    return changes


@routine
def _emit(space: _Space, n_bins: int, found: Networks, lattice: int, n_entries: int) -> int:
    """The bins that hold a word, each with its winner first and its share of no word among the rest."""
    count, entries = wide(found.bin_offsets[lattice]), found.entries
    for slot in range(n_bins):
        winner, index, first = wide(space.winners[slot]), wide(space.first_in_bin[slot]), n_entries
        if index == _NONE:
            continue
        if count == len(found.bins) or n_entries + len(space.tallies) >= len(entries):
            raise OverBudgetError
        total = start = end = 0.0
        n_entries += 1
        while index != _NONE:
            tally = space.tallies[unsigned(index)]
            if index == winner or tally["posterior"] >= _LOWEST_LISTED:
                entry = entries[unsigned(first if index == winner else n_entries)]
                entry["word"], entry["posterior"] = tally["word"], min(tally["posterior"], 1.0)
                n_entries += index != winner
                total, start, end = total + tally["posterior"], start + tally["start"], end + tally["end"]
            index = wide(tally["next_in_bin"])
        if total == 0.0:
            n_entries = first
            continue
        if winner == _NONE or total < 1.0 - _LOWEST_LISTED:
            entry = entries[first if winner == _NONE else n_entries]
            entry["word"], entry["posterior"] = NO_WORD, max(1.0 - total, _NEGLIGIBLE)
            n_entries += winner != _NONE
        new = found.bins[count]
        new["first_entry"], new["word"], new["confidence"] = first, entries[first]["word"], 0.0
        if winner != _NONE:
            tally = space.tallies[winner]
            total, start, end = tally["posterior"], tally["start"], tally["end"]
            new["confidence"] = min(tally["confidence"], 1.0)
        new["start"], new["end"] = start / total, max(start, end) / total
        count += 1
    found.bin_offsets[lattice + 1] = count
    return n_entries
