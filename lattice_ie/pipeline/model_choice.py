"""Running the model that was asked for, or the built-in one of the language that each input states."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from lattice_ie.entities.model import EntityModel, built_in_model, has_built_in, load_model
from lattice_ie.entities.outside import HuggingFaceTagger
from lattice_ie.errors import InputError
from lattice_ie.files import PathLike
from lattice_ie.formats.reader import Reader
from lattice_ie.lattice.batch import Header, LatticeBatch
from lattice_ie.pipeline.deciding import Deciding, Pending
from lattice_ie.pipeline.extractor import Extractor
from lattice_ie.pipeline.refining import Recovery
from lattice_ie.text.spoken import check_language, language_code


def chosen_model(source: PathLike | None, language: str | None) -> EntityModel:
    model = built_in_model(language or "en") if source is None else load_model(source)
    check_language(source, model.settings.language, language)
    return model


class Models:
    """`model` is for all the inputs, unless it is only the default. Threads may share one."""

    def __init__(
        self, model: EntityModel, is_default: bool, reader: Reader, extractor: Extractor, tagger: str | None
    ) -> None:
        # A model's second look is at the lattices before recovery, so it takes that step over.
        self._recovery = next((step for step in reader.steps if isinstance(step, Recovery)), None)
        reader.steps = [step for step in reader.steps if step is not self._recovery]
        self._reader, self._extractor, self._is_default = reader, extractor, is_default
        self._outside = None if tagger is None else HuggingFaceTagger(tagger)
        self._language, self._lock = model.settings.language, threading.Lock()
        self._by_language = {self._language: self._deciding(model, self._recovery)}

    def parts(self, batch: LatticeBatch) -> Iterator[tuple[Deciding, LatticeBatch] | InputError]:
        """The whole batch with its model, or else each lattice with its own."""
        for language, lattices in batch.split_by(self._language_of):
            if deciding := self.of_language(language):
                yield deciding, lattices
            else:
                advice = "Pass --model or --grammar, or --language en."
                cause = f"is in {language!r}, which has no built-in model. {advice}"
                yield from (header.failure(cause) for header in lattices.headers)

    def of_language(self, language: str) -> Deciding | None:
        return self._of(language) if language in self._by_language or has_built_in(language) else None

    def for_recording(self, pending: Pending) -> Deciding:
        return self._of(self._language_of(pending.header))

    def stage(self, batch: LatticeBatch) -> list[Pending | InputError]:
        results: list[Pending | InputError] = []
        for part in self.parts(batch):
            if isinstance(part, InputError):
                results.append(part)
            else:
                deciding, lattices = part
                results += chain(*map(deciding.pending, deciding.views(lattices)))
        return results

    def finish(self, recordings: list[list[Pending]]) -> None:
        by_model: dict[Deciding, list[list[Pending]]] = defaultdict(list)
        for recording in recordings:
            by_model[self.for_recording(recording[0])].append(recording)
        for deciding, own in by_model.items():
            deciding.decide(own)

    def _language_of(self, header: Header) -> str:
        return language_code(header.language) if self._is_default and header.language else self._language

    def _of(self, language: str) -> Deciding:
        with self._lock:
            if language not in self._by_language:
                recovery = self._recovery.in_language(language) if self._recovery else None
                self._by_language[language] = self._deciding(built_in_model(language), recovery)
            return self._by_language[language]

    def _deciding(self, model: EntityModel, recovery: Recovery | None) -> Deciding:
        return Deciding(model, self._reader.context, self._extractor, recovery, self._outside)
