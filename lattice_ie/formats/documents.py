"""Text documents and Kaldi transcripts. A text is a lattice with one path."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from lattice_ie.errors import InputError
from lattice_ie.formats.context import Context, Outcome
from lattice_ie.formats.json_text import decode
from lattice_ie.formats.lines import chunks_of_lines, is_utf_8, shown
from lattice_ie.formats.punctuation import punctuate
from lattice_ie.formats.spellings import NOT_UTF_8, DistinctWords, look_up_words
from lattice_ie.formats.stream import Stream
from lattice_ie.jit import Ints
from lattice_ie.lattice.assemble import Draft, Edges
from lattice_ie.lattice.batch import Arcs, Header, States, offsets_of, owners
from lattice_ie.lattice.vocabulary import Vocabulary
from lattice_ie.text.keys import split_marked

_ODD_SPACE = "has a no-break or other unusual space in its key. Part the words with plain spaces."


class Document(msgspec.Struct):
    id: str | int
    text: str
    title: Any = None
    date: Any = None

    def with_title(self) -> "Document":
        if not isinstance(self.title, str) or self.text.startswith(title := self.title.strip()):
            return self
        return msgspec.structs.replace(self, text=f"{title} . {self.text}")


def draft_of(documents: list[Document], source: str, vocabulary: Vocabulary) -> Draft:
    texts = [split_marked(document.text) for document in documents]
    words = vocabulary.add([word for text, _ in texts for word in text])
    lengths = [len(text) for text, _ in texts]
    draft = draft_of_words([str(each.id) for each in documents], lengths, words, source, vocabulary)
    for header, text, document in zip(draft.headers, texts, documents, strict=True):
        header.date = str(document.date) if document.date else None
        punctuate(header, *text)
    return draft


def draft_of_words(
    ids: list[str], lengths: list[int], words: Ints, source: str, vocabulary: Vocabulary
) -> Draft:
    arc_offsets = offsets_of(lengths)
    state_offsets = offsets_of([length + 1 for length in lengths])
    sources = np.arange(arc_offsets[-1], dtype=np.int32) - arc_offsets[owners(arc_offsets)]
    final_cost = np.full(state_offsets[-1], np.inf)
    final_cost[state_offsets[1:] - 1] = 0.0
    free = np.zeros(len(sources))
    return Draft(
        [Header(each, source, length + 1, length) for each, length in zip(ids, lengths, strict=True)],
        Edges(state_offsets, arc_offsets, np.zeros(len(ids), np.int32), sources, sources + 1),
        Arcs(words, free, free),
        States(np.zeros(len(final_cost)), final_cost, final_cost),
        vocabulary,
    )


def read_documents(stream: Stream, context: Context) -> Iterator[Outcome]:
    """JSON Lines of `{"id", "text"}`."""
    decoder = msgspec.json.Decoder(Document)
    for first, lines in chunks_of_lines(stream):
        documents = []
        for number, line in enumerate(lines, first):
            try:
                if line.strip():
                    documents.append(decode(decoder, line))
            except ValueError as error:
                yield InputError(stream.name, f'line {number} is not {{"id", "text"}}: {error}.')
        documents = [each.with_title() for each in documents] if context.reads_titles else documents
        batch, failures = context.build(draft_of(documents, stream.name, context.vocabulary), {})
        yield from failures
        yield batch


def read_transcripts(stream: Stream, context: Context) -> Iterator[Outcome]:
    """Kaldi's `text`: lines of a key and its words, which stay as they are written."""
    spellings, numbered, damage = DistinctWords(), [np.empty(0, np.int32)], None
    keys, lengths, line_numbers = list[bytes](), list[int](), list[int]()
    try:
        for first, lines in chunks_of_lines(stream):
            rows = {number: row for number, row in enumerate(map(bytes.split, lines), first) if row}
            line_numbers += rows
            keys += [row.pop(0) for row in rows.values()]
            lengths += map(len, rows.values())
            numbered.append(spellings.number(chain.from_iterable(rows.values())))
    except InputError as error:
        damage = error
    words = np.concatenate(numbered)
    ids, complaints = look_up_words(spellings.distinct(), len(words), stream, context)
    faults = {index: NOT_UTF_8 for index, key in enumerate(keys) if not is_utf_8(key)}
    names = list(map(shown, keys))
    faults |= {index: _ODD_SPACE for index, name in enumerate(names) if len(name.split()) > 1}
    owner = owners(offsets_of(lengths))
    for word in np.flatnonzero(np.isin(words, list(complaints))).tolist():
        faults.setdefault(int(owner[word]), complaints[words[word]])
    draft = draft_of_words(names, lengths, ids[words], stream.name, context.vocabulary)
    faults = {index: f"(line {line_numbers[index]}) {fault}" for index, fault in faults.items()}
    batch, failures = context.build(draft, faults)
    yield from failures
    yield batch
    if damage or not keys:
        raise damage or InputError(stream.name, "holds no transcripts.")
