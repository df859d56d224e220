"""From a stream of batches to whole recordings, cut into passages whose terms are counted."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from lattice_ie.entities.candidates import Placed
from lattice_ie.entities.search.views import Views
from lattice_ie.errors import InputError
from lattice_ie.files import PathLike
from lattice_ie.formats.reader import Reader
from lattice_ie.formats.stories import StorySpan, read_boundaries
from lattice_ie.index.timed_words import timed_words
from lattice_ie.jit import Longs
from lattice_ie.lattice.batch import Header, LatticeBatch
from lattice_ie.pipeline.deciding import Pending, Viewer
from lattice_ie.pipeline.extractor import Extractor
from lattice_ie.pipeline.model_choice import Models
from lattice_ie.pipeline.spreading.running import Running, recordings_of
from lattice_ie.text.spoken import language_code
from lattice_ie.topics.gathering import Counting, add_topics
from lattice_ie.topics.passages import cut_passages
from lattice_ie.topics.recording import Part, Recording
from lattice_ie.topics.terms import Terms

_TOO_LATE = (
    "is of the recording {}, which came earlier and is done. Give its parts one after another, or --data, "
    "or ids that differ."
)
_NO_TIMES = "has no times, so --boundaries cannot place it. Give --data."


class Boundaries:
    """The stories of `--boundaries`, by recording."""

    def __init__(self, path: PathLike | None) -> None:
        self.path, self.spans = path, defaultdict[str, list[StorySpan]](list)
        for span in () if path is None else read_boundaries(path):
            self.spans[span.recording].append(span)
        self._times: dict[str, list[float]] = {
            name: np.unique([(each.start, each.end) for each in spans]).tolist()
            for name, spans in self.spans.items()
        }

    def times(self, header: Header) -> Sequence[float]:
        return self._times.get(header.recording or header.id, ())


@dataclass(slots=True)
class _Utterance:
    header: Header
    terms: Terms
    parts: list[Part]
    cuts: Longs
    pending: Pending | None = None

    def add(self, entities: Sequence[Placed]) -> None:
        for each in entities:
            self.parts[np.searchsorted(self.cuts, each.start, "right")].entities.append(each.entity)


class Listener:
    """With no `language`, each input is in the one that it states, or else in `default_language`.

    Entities come from `models`, or else from the grammar of `extractor`, if it has one.
    """

    def __init__(
        self,
        reader: Reader,
        counting: Callable[[str], Counting],
        language: str | None,
        boundaries: Boundaries,
        extractor: Extractor | None = None,
        models: Models | None = None,
        *,
        default_language: str = "en",
        for_index: bool = False,
    ) -> None:
        self._default_language, self._for_index = default_language, for_index
        self._reader, self._new_counting, self._language = reader, counting, language
        self._boundaries, self._extractor, self._models = boundaries, extractor or Extractor(None), models
        self._by_language: dict[str, tuple[Counting, Viewer]] = {}
        self._lock = threading.Lock()

    def recordings(self, running: Running) -> Iterator[Recording]:
        """In the order of their first utterances."""
        return (
            self.finish([each])[0] for each in recordings_of(self.stage, self._reader, running, self.refusal)
        )

    def refusal(self, header: Header) -> InputError | None:
        """Of a recording that comes a second time."""
        if self._for_index and header.recording:
            return None
        return header.failure(_TOO_LATE.format(header.recording or header.id))

    def stage(self, batch: LatticeBatch) -> list[_Utterance | InputError]:
        utterances: list[_Utterance] = []
        for language, lattices in batch.split_by(self._language_of):
            counting, viewer = self.of_language(language)
            deciding = self._models.of_language(language) if self._models else None
            views = deciding.views(lattices) if deciding else viewer(lattices, None, self._extractor.prune)
            for looked in views:
                own, view = self._counted(looked, counting), looked.views[0]
                if deciding:
                    for each, pending in zip(own, deciding.pending(looked), strict=True):
                        each.pending = pending
                elif matcher := self._extractor.entity_matcher:
                    for each, found in zip(
                        own, self._extractor.match(matcher, view.batch, view.flow), strict=True
                    ):
                        each.add(found)
                utterances += own
        return list(map(self._placeable, utterances))

    def _counted(self, looked: Views, counting: Counting) -> list[_Utterance]:
        """Words and times are those that `extract` gives.

        Counts are from the last view, which is the best.
        """
        first, last = looked.views[0], looked.views[-1]
        cut = cut_passages(first.batch, first.flow, self._boundaries.times)
        parts = counting.parts(last.batch, last.flow, cut)
        for part, words in zip(parts, timed_words(last, cut), strict=True) if self._for_index else ():
            part.timed_words = words
        if counting.topic_grammar:
            add_topics(parts, counting.topic_grammar, first.batch, first.flow, cut)
        return [
            _Utterance(header, counting.terms, parts[start:end], cut.cuts[start + 1 : end])
            for header, (start, end) in zip(first.batch.headers, pairwise(cut.offsets.tolist()), strict=True)
        ]

    def _placeable(self, utterance: _Utterance) -> _Utterance | InputError:
        is_lost = self._boundaries.times(utterance.header) and utterance.parts[0].passage.middle is None
        return utterance.header.failure(_NO_TIMES) if is_lost else utterance

    def finish(self, recordings: list[list[_Utterance]]) -> list[Recording]:
        waiting = [[each.pending for each in recording if each.pending] for recording in recordings]
        if self._models:
            self._models.finish(list(filter(None, waiting)))
        for each in chain(*recordings):
            each.add(each.pending.decided if each.pending else ())
        return list(map(_recording, recordings))

    def _language_of(self, header: Header) -> str:
        return language_code(self._language or header.language or self._default_language)

    def of_language(self, language: str) -> tuple[Counting, Viewer]:
        with self._lock:
            if language not in self._by_language:
                self._by_language[language] = (
                    self._new_counting(language),
                    Viewer(self._reader.context, language),
                )
            return self._by_language[language]


def _recording(utterances: list[_Utterance]) -> Recording:
    first, parts = utterances[0], [part for each in utterances for part in each.parts]
    recording = Recording(first.header.recording or first.header.id, parts, first.terms)
    recording.utterances = [(each.header, each.parts) for each in utterances]
    return recording
