"""What `index add` can do without the index, and so on any worker."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.merging import merged
from lattice_ie.index.records import RecordingInfo, StoredStory
from lattice_ie.index.writing import Utterance
from lattice_ie.pipeline.catalogue import with_boundaries
from lattice_ie.pipeline.execution import Inputs
from lattice_ie.pipeline.retelling import Reteller
from lattice_ie.pipeline.spreading.running import at_first_items
from lattice_ie.pipeline.stories import TellingJob

INDEX_LANGUAGE = "index_language"
"""The option that gives the language of an index that is there already."""


class Arrival(NamedTuple):
    """A recording, or a part of one."""

    info: RecordingInfo
    """With its boundaries alone."""
    language: str
    date: str | None
    n_words: int
    utterances: list[Utterance]
    stories: list[StoredStory] | None = None
    """As they are if the index has nothing of it yet."""


class IndexJob(TellingJob[Arrival]):
    def __init__(self, inputs: Inputs, options: dict[str, Any]) -> None:
        telling = dict(options)
        language = telling.pop(INDEX_LANGUAGE)
        super().__init__(inputs, telling, default_language=language, for_index=True)
        self.options[INDEX_LANGUAGE] = language
        self._retellers: dict[str, Reteller] = {}

    def reteller(self, language: str) -> Reteller:
        if language not in self._retellers:
            self._retellers[language] = Reteller(self.tellers[self.listener.of_language(language)[0].terms])
        return self._retellers[language]

    def finish(self, recordings: list[list[Any]]) -> Iterator[list[Arrival]]:
        arrivals, wholes = list[Arrival](), dict[str, dict[int, tuple[RecordingInfo, list[Utterance]]]]()
        for at, each in enumerate(self.listener.finish(recordings)):
            info, language = (
                with_boundaries(RecordingInfo(each.name), self.boundaries),
                each.terms.rules.language,
            )
            utterances = self.reteller(language).utterances(each)
            arrivals.append(
                Arrival(info, language, each.utterances[0][0].date, int(each.word_offsets[-1]), utterances)
            )
            with suppress(LatticeIEError):  # It comes again when the recording is stored.
                wholes.setdefault(language, {})[at] = info, merged([], utterances)
        for language, own in wholes.items():
            for at, stories in zip(own, self.reteller(language).stories(list(own.values())), strict=True):
                arrivals[at] = arrivals[at]._replace(stories=stories)
        return at_first_items(recordings, ([each] for each in arrivals))
