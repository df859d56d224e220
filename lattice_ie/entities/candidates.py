"""The entities of a batch."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import msgspec
import numpy as np

from lattice_ie.entities.selection import accept
from lattice_ie.grammar.compiled import NO_TYPE
from lattice_ie.grammar.matcher import LOWEST_LISTED, Matching, Mentions
from lattice_ie.jit import Ints, Records
from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.lattice.nbest import best_strings
from lattice_ie.lattice.positions import seconds
from lattice_ie.lattice.turns import Turns
from lattice_ie.lattice.vocabulary import NO_WORD, Vocabulary

_ROUNDING = 1e-6  # Relative. A posterior of one half is at the threshold, whatever its last digits.


class Support(msgspec.Struct, gc=False):
    """A transcript of the whole utterance that contains an entity."""

    text: str
    posterior: float


class Entity(msgspec.Struct, omit_defaults=True, gc=False):
    type: str
    text: str
    """The words as the recogniser wrote them, or as they were recovered."""
    value: str
    """Their written or canonical form."""
    start: float | None
    """Seconds from the start of the recording, or None if the input has no times."""
    end: float | None
    posterior: float
    confidence: float
    accepted: bool
    supports: list[Support] | None = None
    speaker: str | None = None
    """Whose turn overlaps it most, where turns are known."""
    recovered: bool = False
    """It holds a word that came from metadata, not from the recogniser."""
    heard: str | None = None
    """What the recogniser wrote in the place of a recovered entity."""


class Placed(msgspec.Struct, gc=False):
    entity: Entity
    start: int
    end: int
    """Positions, which order entities even where there are no times."""


def placed_entities(
    matching: Matching, threshold: float, list_all: bool, n_supports: int
) -> list[list[Placed]]:
    """For each lattice, its entities in order of time."""
    mentions = matching.mentions(min(threshold, LOWEST_LISTED if list_all else 1.0) * (1 - _ROUNDING))
    mentions = mentions.in_order()
    accepted = accept(mentions, matching.symbol_of_word, threshold * (1 - _ROUNDING))
    has_type = np.array([kind != NO_TYPE for kind in matching.grammar.tables.types])
    listed = has_type[matching.grammar.machine.rule_type[mentions.table["rule"]]] & (accepted | list_all)
    mentions, accepted = mentions.only(np.flatnonzero(listed)), accepted[listed]
    entities = _entities(matching, mentions, accepted.tolist())
    if mentions.heard is not None:
        places, offsets = mentions.places()
        mark_recovered(
            entities, mentions.words[places], mentions.heard[places], offsets, matching.batch.vocabulary
        )
    for row, entity in enumerate(entities if n_supports else ()):
        add_supports(entity, matching.paths_with(mentions, row), n_supports)
    bounds = np.searchsorted(mentions.table["lattice"], np.arange(len(matching.batch) + 1))
    placed = list(map(Placed, entities, mentions.table["start"].tolist(), mentions.table["end"].tolist()))
    for header, (start, end) in zip(matching.batch.headers, pairwise(bounds.tolist()), strict=True):
        if header.turns:
            name_speakers(entities[start:end], header.turns)
    return [placed[start:end] for start, end in pairwise(bounds.tolist())]


def add_supports(entity: Entity, paths: LatticeBatch, n_supports: int) -> None:
    """`paths` is the lattice of just the paths that contain the entity."""
    (strings,) = best_strings(paths, n_supports)
    entity.supports = [Support(text, float(f"{share * entity.posterior:.9g}")) for text, share in strings]


def mark_recovered(
    entities: list[Entity], ids: Ints, heard_ids: Ints, offsets: Ints, vocabulary: Vocabulary
) -> None:
    """Each entity has a run of words, and beside each word what was heard in its place."""
    words, heard = ids.tolist(), heard_ids.tolist()
    for entity, (start, end) in zip(entities, pairwise(offsets.tolist()), strict=True):
        if any(heard[start:end]):
            written = []
            # Words that replace one stretch together each carry the whole of it.
            for stretch, run in groupby(range(start, end), heard.__getitem__):
                written += [words[at] for at in run] if stretch == NO_WORD else [stretch]
            entity.recovered, entity.heard = True, " ".join(vocabulary.surface[word] for word in written)


def name_speakers(entities: list[Entity], turns: Turns) -> None:
    for entity in entities:
        if entity.start is not None and entity.end is not None:
            entity.speaker = turns.speaker_at(entity.start, entity.end)


def times_of(batch: LatticeBatch, places: Records) -> Iterator[list[float | None]]:
    """The starts, and then the ends, of rows that have a lattice and two positions."""
    origins = np.array([np.nan if h.timing == "absent" else h.offset or 0.0 for h in batch.headers])
    for name in ("start", "end"):
        times = (seconds(places[name]) + origins[places["lattice"]]).round(6)
        yield np.where(np.isnan(times), np.array(None), times).tolist()


def _entities(matching: Matching, mentions: Mentions, accepted: list[bool]) -> list[Entity]:
    table, batch, grammar = mentions.table, matching.batch, matching.grammar
    starts, ends = times_of(batch, table)
    types = map(grammar.tables.types.__getitem__, grammar.machine.rule_type[table["rule"]].tolist())
    texts = batch.vocabulary.texts(*mentions.spelled())
    values = matching.values(mentions, texts)
    posteriors = table["posterior"].round(9).clip(max=1.0).tolist()
    return list(map(Entity, types, texts, values, starts, ends, posteriors, posteriors, accepted))
