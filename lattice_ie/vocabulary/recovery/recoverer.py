"""The stage that adds each recording's new names to its lattices."""

import functools
import threading
from collections.abc import Callable, Iterator

from lattice_ie.lattice.batch import LatticeBatch
from lattice_ie.lattice.posteriors import forward_backward
from lattice_ie.lattice.reshape import with_spans
from lattice_ie.vocabulary.metadata import Metadata, fingerprint
from lattice_ie.vocabulary.pronouncer import Pronouncer
from lattice_ie.vocabulary.recovery.choice import FAINT, LEAST_POSTERIOR, choose, probabilities
from lattice_ie.vocabulary.recovery.evidence import Candidate, Examiner, Kind
from lattice_ie.vocabulary.recovery.graph import WordGraph
from lattice_ie.vocabulary.recovery.model import Model, built_in_model
from lattice_ie.vocabulary.recovery.names import NameList, listed_names
from lattice_ie.vocabulary.recovery.search import Search
from lattice_ie.vocabulary.recovery.sounds import Sounds
from lattice_ie.vocabulary.recovery.splice import Splicer


class Recoverer:
    """Threads may share one. A lattice's result does not depend on the others in its batch.

    `is_known` says whether the recogniser has a word. Without it, every name and rare word is looked for.
    """

    def __init__(
        self,
        metadata: Metadata,
        *,
        pronouncer: Pronouncer,
        is_known: Callable[[str], bool] | None = None,
        language: str = "en",
        model: Model | None = None,
    ) -> None:
        self._metadata, self._is_known, self._language = metadata, is_known, language
        self._model = model or built_in_model()
        self._sounds = Sounds(pronouncer, self._model)
        frequent = self._model.frequent_words if language == "en" else []
        self._ranks = {word: rank for rank, word in enumerate(frequent, 1)}
        self._lock = threading.Lock()
        self._names_in = functools.lru_cache(32)(self._read_names)
        self._names_of = functools.lru_cache(32)(lambda keys: self._names_in(tuple(metadata.texts(*keys))))
        self._fingerprint_of = functools.lru_cache(32)(lambda keys: fingerprint(metadata.texts(*keys)))

    def __call__(self, batch: LatticeBatch, keeps_faint: bool = False) -> LatticeBatch:
        """The batch, with its words on their spans, and the names as further paths."""
        batch, splicer, least = with_spans(batch), None, FAINT if keeps_faint else LEAST_POSTERIOR
        for graph, lattice, kind, candidates in self.candidates(batch):
            for recovery in choose(candidates, probabilities(candidates, self._model.weights[kind]), least):
                splicer = splicer or Splicer(graph)
                splicer.add(lattice, recovery)
        return splicer.spliced() if splicer else batch

    def candidates(self, batch: LatticeBatch) -> Iterator[tuple[WordGraph, int, Kind, list[Candidate]]]:
        """For each lattice that has names to look for, their matches before they are weighed."""
        graph, search = None, Search()
        for lattice, header in enumerate(batch.headers):
            keys = self._metadata.keys_for(header)
            # A decoder that had the names has heard more than its lattice keeps.
            if header.searched_for and header.searched_for == self._fingerprint_of(keys):
                continue
            with self._lock:
                names = self._names_of(keys)
            if names.entries:
                graph = graph or WordGraph(batch, forward_backward(batch), self._sounds)
                examiner = Examiner(graph, lattice, self._sounds, self._ranks)
                yield graph, lattice, examiner.kind, examiner.candidates(names, search)

    def _read_names(self, texts: tuple[str, ...]) -> NameList:
        names = listed_names(list(texts), self._is_known, self._sounds.pronouncer.knows, self._language)
        return NameList(names, self._sounds, self._language)
