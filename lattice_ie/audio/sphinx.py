"""Running PocketSphinx. This module is all that a decoding process imports."""

import tempfile
from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from pocketsphinx import Decoder, NGramModel, get_model_path

BUNDLED_LM = Path(get_model_path("en-us/en-us.lm.bin"))
_LM_WORDS = 72_548  # `add_word` divides a weight by this.


class AddedWord(NamedTuple):
    word: str
    probability: float
    """As a unigram, in the search alone."""
    pronunciations: list[tuple[str, ...]]


class Recognition(NamedTuple):
    transcript: str
    lattice: bytes
    """SLF with acoustic scores, which include the penalties for pauses and noises, and no LM scores."""


def recognise(audio: bytes, added: Sequence[AddedWord] = ()) -> Recognition | None:
    """`audio` is 16-bit samples at 16 kHz. None if the decoder finds no path, as in a click."""
    decoder = _new_decoder(added)
    decoder.start_utt()
    decoder.process_raw(audio, full_utt=True)
    decoder.end_utt()
    hypothesis = decoder.hyp()  # It also fills in the lattice's posteriors.
    if hypothesis is None or (lattice := decoder.get_lattice()) is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lattice.slf")
        lattice.write_htk(str(path))
        return Recognition(hypothesis.hypstr, path.read_bytes())


def _new_decoder(added: Sequence[AddedWord]) -> Decoder:
    """A used one would carry over its noise estimate and its words."""
    decoder = Decoder(lm=None, loglevel="FATAL")
    model = NGramModel(decoder.config, decoder.logmath, str(BUNDLED_LM))
    for word, probability, pronunciations in added:
        model.add_word(word, probability * _LM_WORDS)
        _add_pronunciations(decoder, word, pronunciations)
    decoder.add_lm("open", model)
    decoder.activate_search("open")
    return decoder


def _add_pronunciations(decoder: Decoder, word: str, pronunciations: list[tuple[str, ...]]) -> None:
    """The dictionary may have some already, as half its words are not in the LM."""

    def variant(index: int) -> str:
        return f"{word}({index + 1})" if index else word

    listed = list(takewhile(bool, map(decoder.lookup_word, map(variant, count()))))
    new = [phones for phones in map(" ".join, pronunciations) if phones not in listed]
    for index, phones in enumerate(new, len(listed)):
        decoder.add_word(variant(index), phones, False)
