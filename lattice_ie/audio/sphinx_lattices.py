"""From the decoder's lattice to one that has full language-model scores."""

import io
from dataclasses import replace
from pathlib import Path

from lattice_ie.audio.sphinx import Recognition
from lattice_ie.audio.sphinx_lm import bundled_model
from lattice_ie.errors import InputError
from lattice_ie.formats.context import Context
from lattice_ie.formats.options import ReadOptions
from lattice_ie.formats.slf import read_slf
from lattice_ie.formats.stream import stream_of
from lattice_ie.formats.writing.destination import Destination
from lattice_ie.formats.writing.output import write_pages
from lattice_ie.formats.writing.slf import SlfWriter
from lattice_ie.formats.writing.writer import Page
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.lattice.prune import prune_by_beam
from lattice_ie.lm.classes import Members
from lattice_ie.lm.rescoring import Blend, Rescorer

# The decoder's own last pass has 9.5 and 0.07, and inserts too many words.
_LM_WEIGHT = 11.0
_WORD_COST = 1.5
_BEAM = 10.0
_DENSITY = 150
_NO_WORDS = b"VERSION=1.0\nN=2 L=1\nI=0 t=0\nI=1 t=0.01\nJ=0 S=0 E=1 W=!NULL a=0 l=0\n"


def scored_lattice(
    recognition: Recognition | None, members: Members, source: Path, utterance: str, duration: float
) -> bytes:
    """As SLF. Where nothing was recognised, it has one link and no word."""
    context = Context(ReadOptions(), ())
    batch = _read(recognition.lattice if recognition else _NO_WORDS, source, context)
    # The decoder notes when each word begins, so the last has no end.
    batch.states.time[-1] = duration
    header = batch.headers[0].changed(id=utterance, duration=duration, scale_with_lm=1 / _LM_WEIGHT)
    batch = replace(batch, headers=[header])
    if recognition:
        model, blend = bundled_model().with_members(members), Blend(word_cost=_WORD_COST)
        batch = prune_by_beam(Rescorer(model, batch.vocabulary, blend=blend)(batch), _BEAM, _DENSITY)
    text = io.BytesIO()
    write_pages(iter([Page(batch, [utterance])]), lambda: SlfWriter, Destination(text, ()), context, _raise)
    return text.getvalue()


def _read(slf: bytes, source: Path, context: Context) -> LatticeBatch:
    outcome = next(read_slf(stream_of(source, io.BufferedReader(io.BytesIO(slf)), str(source)), context))
    if isinstance(outcome, InputError):
        raise outcome
    return outcome


def _raise(failure: InputError) -> None:
    raise failure
