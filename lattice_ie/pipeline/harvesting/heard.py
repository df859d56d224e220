"""Each lattice's transcript of least risk, with what speaks for and against each word."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lattice_ie.jit import Floats
from lattice_ie.lattice.batch import Header, LatticeBatch
from lattice_ie.lattice.consensus import confusion_networks
from lattice_ie.lattice.posteriors import Flow, forward_backward
from lattice_ie.lattice.reshape import with_spans
from lattice_ie.lattice.vocabulary import NO_WORD
from lattice_ie.text.keys import is_silence, match_key


@dataclass(slots=True)
class Word:
    text: str
    start: float
    """Seconds from the start of the recording."""
    end: float
    confidence: float
    follows: float
    """The probability that no word is missing before it."""


@dataclass(slots=True)
class Heard:
    header: Header
    words: list[Word]
    noises: list[tuple[float, float]]
    """Where the best path has `<unk>`, a hesitation or a noise: sound that the words do not account for."""


def heard_in(batch: LatticeBatch) -> list[Heard]:
    batch = with_spans(batch)
    flow = forward_backward(batch)
    networks = confusion_networks(batch, flow)
    posteriors = networks.entries["posterior"][networks.bins["first_entry"]].tolist()
    columns = (networks.bins[name].tolist() for name in ("word", "start", "end", "confidence"))
    bins = list(zip(*columns, posteriors, strict=True))
    found = []
    for lattice, (first, last) in enumerate(pairwise(networks.bin_offsets.tolist())):
        header, words, follows = batch.headers[lattice], [], 1.0
        offset = header.offset or 0.0
        for word, start, end, confidence, posterior in bins[first:last]:
            if word == NO_WORD:
                follows = min(follows, posterior)
                continue
            text = batch.vocabulary.surface[word]
            words.append(Word(text, offset + start, offset + end, confidence, follows))
            follows = 1.0
        noises = _noises(batch, flow, lattice) + offset
        found.append(Heard(header, words, [(start, end) for start, end in noises.tolist()]))
    return found


def _noises(batch: LatticeBatch, flow: Flow, lattice: int) -> Floats:
    arcs = flow.best_arcs[flow.best_offsets[lattice] : flow.best_offsets[lattice + 1]]
    words, vocabulary = batch.arcs.word[arcs], batch.vocabulary
    fillers = np.unique(words[vocabulary.key_of_word[words] == NO_WORD]).tolist()
    arcs = arcs[np.isin(words, [word for word in fillers if _is_noise(vocabulary.surface[word])])]
    return batch.states.time[np.stack([batch.topology.source[arcs], batch.topology.target[arcs]], axis=1)]


def _is_noise(filler: str) -> bool:
    return not is_silence(filler) and any(map(str.isalpha, match_key(filler)))
