"""Pronunciation lexicons: Kaldi's, icefall's, Sphinx's and CMUdict."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, numbered_lines
from lattice_ie.text.keys import is_filler, without_variant

Phones = tuple[str, ...]
Style = Literal["kaldi", "lexiconp", "lexiconp_silprob", "align_lexicon", "pieces", "sphinx"]
"""`kaldi` is plain `word phone...`, as in icefall too. `pieces` has BPE pieces for phones. `sphinx` numbers
a word's further pronunciations, as CMUdict does."""
WORD_START = "\u2581"
"""SentencePiece's mark."""

_NUMBERS_BEFORE_PHONES = {"lexiconp_silprob": 4, "lexiconp": 1}
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_POSITION = re.compile(r"_[BIES]$")
_DISAMBIGUATION = re.compile(r"#\d+")
_PROBABILITY = re.compile(r"[01]\.\d+")
_SPREADSHEET = re.compile(r'\S+[,;]|\S+ [\d.]+[,;]|".*"$')
_HEADER = re.compile(r"(?i)words? (phones|phonemes|pronunciations?|transcription)\b")
_PHRASE_AND_PHONES = re.compile(r"\s*[^\s#]+ +[^\W\d][^\t#]*\t[^\s#]+ [^\t]+$")
_AFTER_PHONES = re.compile(r"[^\s#]+\t[^\s#]+ [^\W\d][^\t#]*\t+[^\s#]")
_COMMENT_MARKS = (";;", "##", "# ")


@dataclass(frozen=True)
class Lexicon:
    pronunciations: dict[str, list[Phones]]
    """By the word as it is written, less `(2)`. Phones lack the position marks of an `align_lexicon`."""
    style: Style

    def lines(self, word: str, pronunciations: Sequence[Phones]) -> list[str]:
        """A new word's entries, in this lexicon's style."""
        lines = []
        for number, phones in enumerate(pronunciations, 1):
            head = f"{word}({number})" if self.style == "sphinx" and number > 1 else word
            if self.style == "align_lexicon":
                marks = "S" if len(phones) == 1 else "B" + "I" * (len(phones) - 2) + "E"
                head, phones = f"{word} {word}", tuple(map("_".join, zip(phones, marks, strict=True)))
            neutral = {"lexiconp": ["1.0"], "lexiconp_silprob": ["1.0", "0.5", "1.0", "1.0"]}
            lines.append(" ".join([head, *neutral.get(self.style, ()), *phones]))
        return lines


def read_lexicon(path: PathLike) -> Lexicon:
    path = Path(path)
    rows = _rows(path)
    style = _style(path, [fields for _, fields in rows[:: len(rows) // 500 + 1]])
    n_numbers = _NUMBERS_BEFORE_PHONES.get(style, 0)
    first_phone = 2 if style == "align_lexicon" else 1 + n_numbers
    pronunciations: dict[str, list[Phones]] = {}
    for number, fields in rows:
        word, phones = fields[0], tuple(fields[first_phone:])
        word = without_variant(word) if word[-1] == ")" else word
        if n_numbers and not _has_numbers(fields, n_numbers):
            raise LatticeIEError(f"{path}: line {number} lacks the probability that other lines have.")
        if phones and "." in phones[0] and _PROBABILITY.fullmatch(phones[0]):
            raise LatticeIEError(f"{path}: line {number} has a number where other lines have a phone.")
        if not phones and not is_filler(word):
            raise LatticeIEError(f"{path}: line {number} gives no phones for {word!r}.")
        if style == "align_lexicon":
            if fields[1:2] != fields[:1]:
                raise LatticeIEError(f"{path}: line {number} does not give its word twice, as others do.")
            phones = tuple(_POSITION.sub("", phone) for phone in phones)
        if word != fields[0] and style == "kaldi":
            style = "sphinx"
        if phones not in (known := pronunciations.setdefault(word, [])):
            known.append(phones)
    return Lexicon(pronunciations, style)


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    rows = []
    for number, line in numbered_lines(path):
        fields = line.split()
        if fields[0][0] in ";#" and line.lstrip().startswith(_COMMENT_MARKS):
            continue
        if "\t" in line and _PHRASE_AND_PHONES.match(line) and fields[0] != fields[1]:
            raise LatticeIEError(f"{path}: line {number} has a space in its word. Join the parts with _.")
        if "\t" in line and _AFTER_PHONES.match(line):
            raise LatticeIEError(f"{path}: line {number} has a column after its phones. Remove it.")
        if "#" in line:
            fields = fields[: fields.index("#", 1)] if "#" in fields[1:] else fields
            fields = fields[:-1] if fields[1:] and _DISAMBIGUATION.fullmatch(fields[-1]) else fields
        rows.append((number, fields))
    if not rows:
        raise LatticeIEError(f"{path}: has no entries.")
    _refuse_heading(path, rows)
    return rows


def _refuse_heading(path: Path, rows: list[tuple[int, list[str]]]) -> None:
    """A recogniser, which gets a copy of the file, would take it for an entry."""
    headings = [number for number, fields in rows[:5] if _HEADER.match(" ".join(fields))]
    number, (word, *phones) = rows[0]
    is_apart = len(rows) > 2 and rows[1][0] > number + 1 and rows[2][0] == rows[1][0] + 1
    is_wordy = word[0].isalpha() and any(len(each) > 3 and each.isalnum() for each in phones)
    if is_apart and is_wordy and all({*phones}.isdisjoint(fields[1:]) for _, fields in rows[1:]):
        headings.append(number)
    if headings:
        raise LatticeIEError(f"{path}: line {min(headings)} is a title or a header, and no entry. Remove it.")


def _style(path: Path, sample: list[list[str]]) -> Style:
    def mostly(test: Callable[[list[str]], bool]) -> bool:
        return 2 * sum(map(test, sample)) > len(sample)

    if mostly(lambda fields: _SPREADSHEET.match(" ".join(fields)) is not None):
        raise LatticeIEError(f"{path}: has commas, semicolons or quotes around fields. Use spaces or tabs.")
    if mostly(lambda fields: len(fields) == 1):
        raise LatticeIEError(f"{path}: is a list of words. A lexicon's lines are `word phone phone...`.")
    if mostly(lambda fields: len(fields) > 1 and all(map(str.isdecimal, fields[1:]))):
        raise LatticeIEError(f"{path}: has ids where a lexicon has phones. Give the lexicon.txt.")
    if mostly(lambda fields: _has_numbers(fields, 4)):
        return "lexiconp_silprob"
    if mostly(lambda fields: _has_numbers(fields, 1)):
        return "lexiconp"
    if mostly(lambda fields: len(fields) > 2 and fields[0] == fields[1]):
        return "align_lexicon"
    if mostly(lambda fields: "".join(fields[1:]).startswith(WORD_START)):
        return "pieces"
    return "sphinx" if path.suffix in (".dic", ".dict") else "kaldi"


def _has_numbers(fields: list[str], count: int) -> bool:
    return len(fields) > count and all(map(_NUMBER.fullmatch, fields[1 : 1 + count]))
