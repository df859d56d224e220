"""N-best lists: telling whose they are."""

import re
from collections.abc import Iterator

from lattice_ie.formats import nbest_kaldi, nbest_sphinx, nbest_srilm
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.stream import Stream

_SPHINX = re.compile(rb"\s*+(#\s|T\s++-?\d++\s++A\s)")
_SRILM = re.compile(rb"\s*+(##|NBestList|\(|(?i:[-+]?(inf(inity)?|nan|[\d.]++(e[-+]?\d+)?))\s)")


def read_nbest(stream: Stream, context: Context) -> Iterator[Outcome]:
    if _SPHINX.match(stream.data.data):
        return nbest_sphinx.read(stream, context)
    if _SRILM.match(stream.data.data):
        return nbest_srilm.read(stream, context)
    return nbest_kaldi.read(stream, context)
