"""A compiled language model, and its file in the cache."""

import math
import mmap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from lattice_ie.cache import cached
from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.jit import Floats, Ints, Records
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.lm.automaton import HISTORY, LN_10, MOVE, NODE, ROOT, Automaton, build, score_runs
from lattice_ie.lm.classes import CLASSES, Members, members_path, read_members
from lattice_ie.lm.ngrams import BEGIN, END, UNKNOWN, Ngrams, Order
from lattice_ie.text.keys import match_key

NO_ID = -1
UNLISTED = -100 * LN_10
"""The log probability of an unknown word in a model that has no `<unk>`, as in KenLM."""
_UNKNOWN_WORDS = 10_000
"""In a class model, the words that share what is left of `<unk>`."""
_COLUMNS: tuple[Any, ...] = (MOVE, MOVE, HISTORY, NODE, np.int64, np.uint8)
_ALIGNMENT = 64


@dataclass(frozen=True)
class LanguageModel:
    words: list[str]
    automaton: Automaton
    nodes: Records
    offsets: list[int]
    """Where the nodes of each length begin."""
    members: Members = field(default_factory=dict)

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def start(self) -> int:
        """The state at the beginning of a sentence."""
        return int(self.automaton.unigrams[self.word_ids[BEGIN]]["next"]) if BEGIN in self.word_ids else ROOT

    @cached_property
    def _by_key(self) -> dict[str, str]:
        """Of several spellings, the most probable."""
        order = np.argsort(self.automaton.unigrams["log_prob"], kind="stable").tolist()
        words = [*self.members, *map(self.words.__getitem__, order)]
        return dict(zip(map(match_key, words), words, strict=True))

    @cached_property
    def unknown(self) -> tuple[int, float]:
        """The token and the log share that any other word has."""
        token = self.token_of(UNKNOWN, folds=False) or self.token_of(UNKNOWN.upper(), folds=False)
        if token is None:
            return NO_ID, UNLISTED
        left = 1 - sum(share for each, share in self.members.values() if each == self.words[token[0]])
        has_classes = any(each in self.word_ids for each in CLASSES)
        return token[0], math.log(max(left, 1e-9) / (_UNKNOWN_WORDS if has_classes else 1))

    def with_members(self, members: Members) -> "LanguageModel":
        """The model with these words added to their classes. Nothing is compiled again."""
        for word, (token, _) in members.items():
            if token not in self.word_ids:
                raise LatticeIEError(
                    f"{word!r} is of the class {token}, which the model lacks. See its .classes file."
                )
        return replace(self, members=self.members | members)

    def token_of(self, word: str, folds: bool = True) -> tuple[int, float] | None:
        """The id of the word or its class, and its log probability within that. None if it is unknown.

        With `folds`, a word that is not there as it is spelled is looked for by its match key.
        """
        if folds and word not in self.word_ids and word not in self.members:
            word = self._by_key.get(match_key(word), word)
        if word in self.word_ids:
            return self.word_ids[word], 0.0
        if word in self.members:
            token, share = self.members[word]
            return self.word_ids[token], math.log(share)
        return None

    def word_scores(
        self, sentences: Iterable[Sequence[str]], folds: bool = False
    ) -> tuple[Floats, Any, Ints]:
        """The natural log probability of each word and sentence end; which are known; each sentence's
        offset."""
        numbers: dict[str, int] = {}
        rows = [[numbers.setdefault(word, len(numbers)) for word in (*words, END)] for words in sentences]
        flat, offsets = (
            np.array([each for row in rows for each in row], np.intp),
            offsets_of(list(map(len, rows))),
        )
        found = [self.token_of(word, folds) for word in numbers]
        ids, shares = np.array([each or self.unknown for each in found]).reshape(-1, 2)[flat].T
        log_probs = self.log_probs(ids.astype(np.int32), offsets, self.start)
        is_known = np.array([each is not None for each in found], bool)[flat]
        return log_probs + shares, is_known, offsets

    def score(self, sentences: Iterable[Sequence[str]]) -> Floats:
        """The log probability of each sentence with its end, in base 10."""
        log_probs, _, offsets = self.word_scores(sentences)
        return np.add.reduceat(log_probs, offsets[:-1]) / LN_10 if len(log_probs) else log_probs

    def log_probs(self, ids: Ints, offsets: Ints, start: int = ROOT) -> Floats:
        log_probs = np.empty(len(ids))
        score_runs(self.automaton, start, ids, offsets, log_probs)
        return log_probs

    def last_word_log_probs(self, rows: Ints) -> Floats:
        """Of each n-gram's last word after the others, in base 10."""
        width = rows.shape[1]
        flat, offsets = (
            np.ascontiguousarray(rows, np.int32).ravel(),
            np.arange(0, rows.size + 1, width, dtype=np.int32),
        )
        return np.where(
            rows[:, -1] == NO_ID, -np.inf, self.log_probs(flat, offsets)[width - 1 :: width] / LN_10
        )

    def ngrams(self) -> Ngrams:
        orders, histories, before = [], np.empty((1, 0), np.int32), ROOT
        for first, end in pairwise(self.offsets):
            nodes, weights = self.nodes[first:end], self.automaton.histories["backoff"][first:end]
            histories, before = np.column_stack([histories[nodes["parent"] - before], nodes["word"]]), first
            backoff = weights.astype(float) if len(weights) else np.zeros(len(nodes))
            orders.append(Order(histories, nodes["log_prob"].astype(float), backoff))
        return Ngrams(list(self.words), orders)


def compile_model(ngrams: Ngrams) -> LanguageModel:
    return LanguageModel(ngrams.words, *build(ngrams.orders))


def load_model(
    path: PathLike, read: Callable[[Path], Ngrams] | None = None, version: str = ""
) -> LanguageModel:
    """An ARPA file, or what `read` can read, with the class members that lie beside it.

    `version` must change whenever `read` would give another model.
    """
    source = Path(path)

    def write(file: BinaryIO) -> None:
        from lattice_ie.lm.arpa import read_arpa

        _save(compile_model((read or read_arpa)(source)), file)

    kind = f"{version}.lm1".lstrip(".")
    model = _opened(cached(source, kind, write)) or _opened(cached(source, kind, write, anew=True))
    assert model
    return model.with_members(read_members(members_path(source))) if members_path(source).is_file() else model


def _save(model: LanguageModel, file: BinaryIO) -> None:
    letters = np.frombuffer("\n".join(model.words).encode(), np.uint8)
    columns = [*model.automaton, model.nodes, np.array(model.offsets, np.int64), letters]
    for column in [np.array(list(map(len, columns)), np.int64), *columns]:
        file.write(column.view(np.uint8).data)
        file.write(bytes(-column.nbytes % _ALIGNMENT))


def _opened(path: Path) -> LanguageModel | None:
    """None if the file is not whole."""
    columns, at = [], _ALIGNMENT
    try:
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        for dtype, count in zip(
            _COLUMNS, np.frombuffer(content, np.int64, len(_COLUMNS)).tolist(), strict=True
        ):
            columns.append(np.frombuffer(content, dtype, count, at))
            at += columns[-1].nbytes + -columns[-1].nbytes % _ALIGNMENT
    except ValueError:
        return None
    *automaton, nodes, offsets, letters = columns
    words = str(letters.data, "utf-8", "replace").split("\n")
    return (
        LanguageModel(words, Automaton(*automaton), nodes, offsets.tolist()) if at == len(content) else None
    )
