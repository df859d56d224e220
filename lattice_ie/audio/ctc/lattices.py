"""From the arcs that the search leaves to a lattice in which each word has its true span."""

from collections.abc import Callable

import numpy as np

from lattice_ie.audio.ctc.search import FINAL, START, Found, Weights
from lattice_ie.audio.ctc.trie import NO_ENTRY
from lattice_ie.jit import Bools, Floats, Ints, Records, kernel
from lattice_ie.lattice.assemble import Draft, Edges, assemble
from lattice_ie.lattice.batch import Arcs, Header, LatticeBatch, States, offsets_of
from lattice_ie.lattice.vocabulary import NO_WORD, Vocabulary


def lattice_of(
    found: Found, word_of: Callable[[int], str], weights: Weights, beam: float, header: Header
) -> LatticeBatch | None:
    """The paths within `beam` of the best, on the acoustic scale. None if there is no path."""
    assert header.frame_shift
    is_kept, ahead, behind = np.zeros(len(found.arcs), bool), *np.full((2, len(found.frames)), -np.inf)
    _within_beam(found.arcs, weights.lm, beam, ahead, behind, is_kept)
    if not is_kept.any():
        return None
    arcs = _best_of_twins(found.arcs[is_kept])
    vocabulary, (entries, rows) = Vocabulary(), np.unique(arcs["entry"], return_inverse=True)
    words = vocabulary.add(["" if entry == NO_ENTRY else word_of(entry) for entry in entries.tolist()])[rows]
    used, ends = np.unique(np.append(arcs["source"], arcs["target"]), return_inverse=True)
    (source, target), frames = ends.reshape(2, -1), found.frames[used]

    # A word ends at its last token, and an empty arc takes the pause.
    has_pause = (arcs["end"] < frames[target]) & (words != NO_WORD)
    pauses, which = np.unique(target[has_pause] << 32 | arcs["end"][has_pause], return_inverse=True)
    target[has_pause] = len(used) + which
    sources = np.append(source, len(used) + np.arange(len(pauses))).astype(np.int32)
    targets = np.append(target, pauses >> 32).astype(np.int32)
    times = np.append(frames, pauses & 0xFFFFFFFF) * header.frame_shift
    times[FINAL] = max(times[FINAL], header.duration or 0)

    final, free = np.where(np.arange(len(times)) == FINAL, 0.0, np.inf), np.zeros(len(pauses))
    columns = Arcs(
        np.append(words, free.astype(np.int32)),
        np.append(-arcs["language"], free),
        np.append(-arcs["acoustic"], free),
    )
    starts: Ints = np.array([START], np.int32)
    edges = Edges(offsets_of([len(times)]), offsets_of([len(sources)]), starts, sources, targets)
    return assemble(Draft([header], edges, columns, States(times, final, final), vocabulary), {})[0]


def _best_of_twins(arcs: Records) -> Records:
    """Two alignments of one word between two states must not count twice."""
    arcs = arcs[np.lexsort((-arcs["acoustic"], arcs["entry"], arcs["target"], arcs["source"]))]
    differs = np.any([np.diff(arcs[name], prepend=-2) != 0 for name in ("source", "target", "entry")], axis=0)
    return arcs[differs]


@kernel
def _within_beam(
    arcs: Records, lm_weight: float, beam: float, ahead: Floats, behind: Floats, is_kept: Bools
) -> None:
    """The search wrote the arcs in order of time."""
    behind[START] = ahead[FINAL] = 0.0
    for arc in arcs:
        score = behind[arc["source"]] + arc["acoustic"] + lm_weight * arc["language"]
        behind[arc["target"]] = max(behind[arc["target"]], score)
    for index in range(len(arcs) - 1, -1, -1):
        arc = arcs[index]
        score = arc["acoustic"] + lm_weight * arc["language"] + ahead[arc["target"]]
        ahead[arc["source"]] = max(ahead[arc["source"]], score)
        is_kept[index] = behind[arc["source"]] + score > behind[FINAL] - beam
