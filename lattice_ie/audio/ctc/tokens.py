"""A CTC model's tokens: which is the blank, which begin a word, and what each spells."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.errors import LatticeIEError
from lattice_ie.formats.symbols import read_symbols
from lattice_ie.formats.word_marks import token_role
from lattice_ie.jit import Ints
from lattice_ie.lattice import alignment
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.text.keys import is_filler
from lattice_ie.vocabulary.lexicon import WORD_START

LogProbs = NDArray[np.float32]
"""A row for each frame, and a column for each token."""
IDLE, GOES_ON, BEGINS, MAY_BEGIN = range(4)
"""What a token does to the word before it. An idle one, such as `<unk>`, counts as a blank."""
_BLANKS = ("<blk>", "<blank>", "<pad>", "[pad]", "<eps>")
_FIRST_PHONE = 0xF0000  # Private use: a phone is one character, whatever its name.


class Spellings(NamedTuple):
    """Strings, as a kernel takes them."""

    letters: Ints
    offsets: Ints


def packed(texts: Sequence[str]) -> Spellings:
    letters = np.frombuffer("".join(texts).encode("utf-32-le"), np.int32).copy()
    return Spellings(letters, offsets_of(list(map(len, texts))))


class Tokens:
    def __init__(self, names: Sequence[str], source: str, are_phones: bool = False) -> None:
        self.names, self.are_phones = list(names), are_phones
        lower = [name.lower() for name in names]
        blanks = [lower.index(name) for name in _BLANKS if name in lower]
        if not blanks:
            raise LatticeIEError(f"{source}: has no blank token. Name it {', '.join(_BLANKS[:3])}.")
        self.blank = blanks[0]
        roles = list(map(token_role, names))
        begins = [role in (alignment.SEPARATOR, alignment.INITIAL) for role in roles]
        is_idle = [_is_idle(name, role) for name, role in zip(names, roles, strict=True)]
        self.kinds = np.select([is_idle, begins], [IDLE, BEGINS], GOES_ON if any(begins) else MAY_BEGIN)
        self.texts = [
            ""
            if idle or role == alignment.SEPARATOR or name == WORD_START
            else chr(_FIRST_PHONE + number)
            if are_phones
            else name.removeprefix(WORD_START)
            for number, (name, role, idle) in enumerate(zip(lower, roles, is_idle, strict=True))
        ]
        self.spellings = packed(self.texts)
        self._text_of = dict(zip(names, self.texts, strict=True))

    def spelling(self, tokens: Sequence[str]) -> str:
        """Of a lexicon's entry. Empty if it has a token that the model lacks."""
        texts = list(map(self._text_of.get, tokens))
        return "" if None in texts else "".join(filter(None, texts))

    def normalised(self, scores: NDArray[np.floating]) -> LogProbs:
        """From logits or log probabilities. The blank takes the share of the idle tokens."""
        shifted = (scores - scores.max(axis=1, keepdims=True)).astype(np.float32)
        shares = np.exp(shifted)
        is_idle = self.kinds == IDLE
        idle = np.logaddexp.reduce(shifted[:, is_idle], axis=1)
        shifted[:, is_idle] = -np.inf
        shifted[:, self.blank] = idle
        return shifted - np.log(shares.sum(axis=1, keepdims=True))  # type: ignore[no-any-return]

    def greedy_words(self, log_probs: LogProbs) -> list[str]:
        """What the most probable token of each frame spells."""
        return "".join(self._greedy_texts(log_probs)).split()

    def _greedy_texts(self, log_probs: LogProbs) -> Iterator[str]:
        for token, _ in groupby(log_probs.argmax(axis=1).tolist()):
            yield " " * (self.kinds[token] in (BEGINS, MAY_BEGIN)) + self.texts[token]


def read_tokens(path: Path) -> list[str]:
    """One for each column. A graph's own symbols have none: `#0`, and `<eps>` where there is a blank too."""
    names = read_symbols(path)
    if sorted(names) != list(range(len(names))):
        raise LatticeIEError(f"{path}: its ids do not run from 0 to {len(names) - 1}.")
    tokens = [name for _, name in sorted(names.items()) if not re.fullmatch(r"#\d+", name)]
    has_both = tokens[:1] == ["<eps>"] and any(name.lower() in _BLANKS for name in tokens[1:])
    return tokens[has_both:]


def _is_idle(name: str, role: int) -> bool:
    is_mark = len(name) > 2 and name[0] in "<[" and is_filler(name.lower())
    return role == alignment.BLANK or (is_mark and role != alignment.SEPARATOR)
