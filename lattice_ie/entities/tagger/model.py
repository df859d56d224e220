"""A trained tagger, and how it is stored."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.entities.tagger.crf import potentials_of
from lattice_ie.entities.tagger.lstm import Singles, Weights, run_lstm
from lattice_ie.entities.tagger.products import steady_product
from lattice_ie.entities.tagger.spelling import N_FEATURES, N_MARKS, spell
from lattice_ie.jit import Bytes, Floats, Ints

UNKNOWN = 0
_LEVELS = 16
_WORDS_A_RUN = 3000  # More would outgrow the processor's cache.


class Network(NamedTuple):
    spelling: Singles
    """By hashed feature. A word's are summed, with its mark's, and set beside its vector."""
    marks: Singles
    lstm_input: Singles
    lstm_state: Singles
    lstm_bias: Singles
    hidden: Singles
    hidden_bias: Singles
    output: Singles
    output_bias: Singles

    @property
    def lstm(self) -> Weights:
        return Weights(self.lstm_input, self.lstm_state, self.lstm_bias)


class WordVectors(NamedTuple):
    """Four bits a number. The first word is empty and stands for every unknown one; frequent words follow."""

    keys: list[str]
    codes: Bytes
    lowest: Singles
    step: Singles

    def of(self, rows: NDArray[Any]) -> Singles:
        codes = self.codes[rows]
        return np.asarray(self.lowest + self.step * np.hstack([codes >> 4, codes & 15]), np.float32)


def quantised(keys: list[str], vectors: Singles) -> WordVectors:
    # Frequent words are the ones that matter, and they lie further out.
    lowest, highest = np.quantile(vectors[:20_000], [0.001, 0.999], axis=0).astype(np.float32)
    step = np.maximum((highest - lowest) / (_LEVELS - 1), np.float32(1e-6))
    high, low = np.hsplit(((vectors - lowest) / step).round().clip(0, _LEVELS - 1).astype(np.uint8), 2)
    return WordVectors(keys, high << 4 | low, lowest, step)


@dataclass(frozen=True)
class Tagger:
    types: list[str]
    vectors: WordVectors
    network: Network

    @cached_property
    def rows(self) -> dict[str, int]:
        return dict(zip(self.vectors.keys, range(len(self.vectors.keys)), strict=True))

    def embed(self, words: Sequence[str]) -> tuple[Singles, Ints]:
        """Each word as the LSTM reads it, but for its mark, and its row among the vectors."""
        rows, features = look_up(words, self.rows)
        return np.hstack([self.vectors.of(rows), self.network.spelling[features].sum(axis=1)]), rows

    def potentials(self, embedded: Singles, words: Ints, marks: Ints, offsets: Ints) -> Floats:
        """For the CRF. `words` are rows of `embedded`, one sequence after another."""
        network = self.network
        scores = np.empty((len(words), network.output.shape[1]), np.float32)
        for part in _runs(offsets):
            own = slice(part[0], part[-1])
            kinds, input_of = np.unique(words[own] * np.int64(N_MARKS) + marks[own], return_inverse=True)
            inputs = embedded[kinds // N_MARKS]
            inputs[:, -network.marks.shape[1] :] += network.marks[kinds % N_MARKS]
            states = run_lstm(network.lstm, inputs, part - part[0], steady_product, input_of)[0]
            hidden = steady_product(states, network.hidden) + network.hidden_bias
            scores[own] = steady_product(hidden.clip(min=0.0), network.output) + network.output_bias
        return potentials_of(scores)

    def members(self) -> dict[str, bytes]:
        """For a bundle."""
        arrays = {name: array.astype(np.float16) for name, array in self.network._asdict().items()}
        arrays |= {name: getattr(self.vectors, name) for name in ("codes", "lowest", "step")}
        members = {"words": "\n".join(self.vectors.keys).encode()}
        for name, array in arrays.items():
            np.save(file := io.BytesIO(), array)
            members[f"{name}.npy"] = file.getvalue()
        return members


def tagger_from(types: list[str], members: dict[str, bytes]) -> Tagger:
    def array(name: str) -> Any:
        return np.load(io.BytesIO(members[f"{name}.npy"]))

    vectors = WordVectors(members["words"].decode().split("\n"), *map(array, WordVectors._fields[1:]))
    return Tagger(types, vectors, Network(*(array(name).astype(np.float32) for name in Network._fields)))


def look_up(words: Sequence[str], rows: dict[str, int]) -> tuple[Ints, Ints]:
    """Each word's row and hashed features."""
    spelled = [spell(word, rows) for word in words]
    features = np.array([each for _, each in spelled], np.int32).reshape(-1, N_FEATURES)
    return np.array([rows.get(key, UNKNOWN) for key, _ in spelled], np.int32), features


def _runs(offsets: Ints) -> Iterator[Ints]:
    """The offsets of a few whole sequences at a time."""
    first = 0
    while offsets[first] < offsets[-1]:
        last = min(int(np.searchsorted(offsets, offsets[first] + _WORDS_A_RUN)), len(offsets) - 1)
        yield offsets[first : last + 1]
        first = last
