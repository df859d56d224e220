"""Running PocketSphinx. This module is all that a decoding process imports."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pocketsphinx import Decoder, NGramModel, get_model_path

BUNDLED_LM = Path(get_model_path("en-us/en-us.lm.bin"))
_LM_WORDS = 72_548  # `add_word` divides a weight by this.


class AddedWord(NamedTuple):
    word: str
    probability: float
    """As a unigram."""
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
        # Half the dictionary's words are not in the LM. They have their pronunciations already.
        for number, phones in enumerate(() if decoder.lookup_word(word) else pronunciations, 1):
            decoder.add_word(word if number == 1 else f"{word}({number})", " ".join(phones), False)
    decoder.add_lm("open", model)
    decoder.activate_search("open")
    return decoder
