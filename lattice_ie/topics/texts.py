"""Counting the terms of texts that are in memory, such as training documents and keywords."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from lattice_ie.formats.documents import Document, draft_of
from lattice_ie.lattice.assemble import assemble
from lattice_ie.lattice.posteriors import forward_backward
from lattice_ie.topics.gathering import Counting
from lattice_ie.topics.passages import cut_passages
from lattice_ie.topics.recording import Part
from lattice_ie.topics.terms import Bag, Terms, joined

_TEXTS_A_BATCH = 500


def count_texts(texts: Sequence[str], terms: Terms) -> Iterator[Bag]:
    return (joined(each.bag for each in parts) for parts in parts_of_texts(texts, Counting(terms)))


def parts_of_texts(texts: Sequence[str], counting: Counting) -> Iterator[list[Part]]:
    """They take the same way as lattices do, so that the two cannot come to differ."""
    for first in range(0, len(texts), _TEXTS_A_BATCH):
        documents = [Document(at, text) for at, text in enumerate(texts[first : first + _TEXTS_A_BATCH])]
        batch, _ = assemble(draft_of(documents, "text", counting.terms.vocabulary), {})
        flow = forward_backward(batch)
        cut = cut_passages(batch, flow)
        parts = counting.parts(batch, flow, cut)
        yield from (parts[start:end] for start, end in pairwise(cut.offsets.tolist()))
