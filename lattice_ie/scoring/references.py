"""Reference transcripts."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import numbered_lines
from lattice_ie.formats.documents import Document
from lattice_ie.jit import Ints
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.lattice.vocabulary import NO_WORD, Vocabulary
from lattice_ie.text.keys import split_words


def read_references(path: Path, vocabulary: Vocabulary) -> dict[str, Ints]:
    """Each id's words as key ids, without fillers. From JSON Lines, or a Kaldi `text` or its folder."""
    if path.is_dir():
        if not (path / "text").exists():
            raise LatticeIEError(f"{path}: has no file named text. Give the reference with --reference.")
        path = path / "text"
    texts: dict[str, list[str]] = {}
    for number, name, text in _entries(path):
        if name in texts:
            raise LatticeIEError(f"{path}: line {number} lists {name} a second time.")
        texts[name] = split_words(text)
    if not texts:
        raise LatticeIEError(f"{path}: holds no transcripts.")
    words = vocabulary.add([word for text in texts.values() for word in text])
    keys = vocabulary.key_of_word[words]
    spoken = np.flatnonzero(keys != NO_WORD)
    keys, bounds = keys[spoken], np.searchsorted(spoken, offsets_of(list(map(len, texts.values()))))
    return {name: keys[start:end] for name, (start, end) in zip(texts, pairwise(bounds), strict=True)}


def _entries(path: Path) -> Iterator[tuple[int, str, str]]:
    """Line numbers, ids and texts. The first line tells the format."""
    is_json = None
    for number, line in numbered_lines(path):
        if is_json is None:
            is_json = line.lstrip().startswith("{")
        if not is_json:
            name, *text = line.split(maxsplit=1)
            yield number, name, "".join(text)
            continue
        try:
            document = msgspec.json.decode(line, type=Document)
        except msgspec.DecodeError as error:
            raise LatticeIEError(f'{path}: line {number} is not {{"id", "text"}}: {error}.') from None
        yield number, str(document.id), document.text
