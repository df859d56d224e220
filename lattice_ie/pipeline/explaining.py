"""`explain`: what became of a name in each recording."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lattice_ie.entities.candidates import Placed, times_of
from lattice_ie.entities.explanation import Explanation, Occurrence, Verdict, deciding_features, summary_of
from lattice_ie.entities.search.evidence import Columns
from lattice_ie.entities.search.known_names import spellings_of
from lattice_ie.entities.search.pool import LEAST_PROMISE
from lattice_ie.entities.search.view import View
from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.grammar.sources import GrammarSource
from lattice_ie.lattice.batch import Header, LatticeBatch
from lattice_ie.lattice.posteriors import forward_backward
from lattice_ie.lattice.reshape import with_spans
from lattice_ie.pipeline.deciding import Deciding, Pending
from lattice_ie.pipeline.execution import Inputs, OnFailure, OnProgress, open_reader
from lattice_ie.pipeline.extraction import matchers
from lattice_ie.pipeline.extractor import GRAMMAR_THRESHOLD, Extractor
from lattice_ie.pipeline.language_models import open_model
from lattice_ie.pipeline.model_choice import Models, chosen_model
from lattice_ie.pipeline.spreading.running import Running, recordings_of
from lattice_ie.text.entity_keys import entity_key
from lattice_ie.text.keys import match_key, split_words
from lattice_ie.vocabulary.lexicon import read_lexicon


class _Traced(msgspec.Struct):
    """The name in one utterance."""

    pending: Pending
    forms: set[str]
    found: list[tuple[int, int, Occurrence]]
    """With positions, in order."""

    @property
    def candidates(self) -> list[Placed]:
        return [*self.pending.proposals.candidates, *chain(*self.pending.matches)]

    def at(self, low: int, high: int, new: Occurrence) -> Occurrence:
        """The occurrence that overlaps these positions. If there is none, the new one is added."""
        after = bisect_left(self.found, high, key=itemgetter(0))
        if after and low < self.found[after - 1][1]:
            return self.found[after - 1][2]
        self.found.insert(after, (low, high, new))
        return new


def explain(
    name: str,
    inputs: Inputs,
    *,
    recording: str | None = None,
    grammar: GrammarSource | None = None,
    model: PathLike | None = None,
    tagger: str | None = None,
    language: str | None = None,
    threshold: float | None = None,
    prune: float = 0.0,
    jobs: int = 1,
    on_failure: OnFailure | None = None,
    on_progress: OnProgress | None = None,
    **read_options: Any,
) -> Iterator[Explanation]:
    """Yield how far a name gets in `extract` with the same arguments, for one recording or for each."""
    if not split_words(name):
        raise LatticeIEError(f"The name {name!r} has no words.")
    if grammar is not None and model is None:
        raise LatticeIEError(
            "explain follows a model: pass --model too, or try the grammar with `extract --all`."
        )
    chosen = chosen_model(model, language)
    reader = open_reader(inputs, read_options, language=chosen.settings.language, has_model=True)
    extractor = Extractor(*matchers(reader, grammar, None, language), threshold, prune=prune)
    models = Models(chosen, model is None and language is None, reader, extractor, tagger)
    tracer = _Tracer(name, models, recording, read_options.get("lexicon"))
    return tracer.explanations(
        recordings_of(tracer.stage, reader, Running(jobs, None, on_failure, on_progress))
    )


class _Tracer:
    def __init__(self, name: str, models: Models, recording: str | None, lexicon: PathLike | None) -> None:
        self._name, self._models, self._recording, self._lexicon = name, models, recording, lexicon

    def stage(self, batch: LatticeBatch) -> list[_Traced | InputError | None]:
        """None for a lattice of another recording."""
        traced: list[_Traced | InputError | None] = [None] * len(batch)
        for at, header in enumerate(batch.headers):
            if self._recording in (None, header.recording or header.id):
                (part,) = self._models.parts(with_spans(batch.only(at)))
                traced[at] = part if isinstance(part, InputError) else self._traced(*part)
        return traced

    def explanations(self, recordings: Iterator[list[_Traced | None]]) -> Iterator[Explanation]:
        is_empty = True
        for recording in recordings:
            if traced := [each for each in recording if each]:
                is_empty = False
                yield self._explanation(traced)
        if is_empty and self._recording is not None:
            raise LatticeIEError(
                f"The inputs have no recording {self._recording!r}. Recordings are named by --data."
            )

    def _spellings(self, deciding: Deciding) -> list[tuple[str, ...]]:
        return spellings_of(split_words(self._name), deciding.model.settings.language)

    def _traced(self, deciding: Deciding, lattice: LatticeBatch) -> _Traced:
        (looked,), spellings = deciding.views(lattice), self._spellings(deciding)
        traced = _Traced(
            deciding.pending(looked)[0], {entity_key(" ".join(words)) for words in spellings}, []
        )
        for view in (View(lattice, forward_backward(lattice), 0.0), looked.views[-1]):
            for low, high, place in _places(view, spellings):
                is_looked_at = view is looked.views[-1] and place.posterior >= LEAST_PROMISE
                place = traced.at(low, high, place)
                place.verdict = "not matched" if is_looked_at else place.verdict
        # These include a name whose words are joined or have an elided article.
        for each in traced.candidates:
            if entity_key(each.entity.text) in traced.forms:
                entity = each.entity
                place = Occurrence(
                    lattice.headers[0].id, entity.start, entity.end, entity.posterior, "rejected"
                )
                traced.at(each.start, each.end, place)
        return traced

    def _explanation(self, recording: list[_Traced]) -> Explanation:
        deciding, header = self._models.for_recording(recording[0].pending), recording[0].pending.header
        evidence, first_row = deciding.decide([[each.pending for each in recording]]), 0
        for each in recording:
            _judge(each, deciding, evidence, first_row)
            first_row += len(each.pending.proposals.candidates)
        found = [place for each in recording for *_, place in each.found]
        verdict, reason = summary_of(found) if found else self._why_absent(deciding, header)
        return Explanation(self._name, header.recording or header.id, verdict, reason, found)

    def _why_absent(self, deciding: Deciding, header: Header) -> tuple[Verdict, str]:
        source, knows = self._vocabulary(deciding, header)
        if knows is None:
            return "not in the lattice", "No path has its words. To check the vocabulary, pass --words."
        lacked = min(
            ([word for word in words if not knows(word)] for words in self._spellings(deciding)), key=len
        )
        if lacked:
            advice = "Try --metadata, or `vocab add`."
            return "not in the vocabulary", f"{source} lacks {', '.join(lacked)}. {advice}"
        return "not in the lattice", f"{source} has its words, but no path does."

    def _vocabulary(self, deciding: Deciding, header: Header) -> tuple[str, Callable[[str], bool] | None]:
        context = deciding.context
        if table := header.origin.words or context.options.words:
            words = context.symbol_table(Path(table)).symbols.values()
            return str(table), set(map(match_key, words)).__contains__
        if self._lexicon is not None:
            return str(self._lexicon), set(
                map(match_key, read_lexicon(Path(self._lexicon)).pronunciations)
            ).__contains__
        if deciding.viewer.looks_twice(header):
            model = open_model("en")
            return "PocketSphinx's English model", lambda word: model.token_of(word) is not None
        return "", None


def _places(view: View, spellings: list[tuple[str, ...]]) -> Iterator[tuple[int, int, Occurrence]]:
    vocabulary, firsts = view.batch.vocabulary, view.graph.key[view.occurrences["arc"]]
    ids = [vocabulary.add(list(words)) for words in spellings]
    runs = [tuple(vocabulary.key_of_word[each].tolist()) for each in ids]
    located = view.find([(run, row) for run in runs for row in np.flatnonzero(firsts == run[0]).tolist()])
    rows = np.flatnonzero(located.is_found)
    places, posteriors = view.places(located.arcs.only(rows)), located.posterior[rows].tolist()
    for (_, low, high), start, end, posterior in zip(
        places.tolist(), *times_of(view.batch, places), posteriors, strict=True
    ):
        yield low, high, Occurrence(view.batch.headers[0].id, start, end, float(f"{posterior:.6g}"), "pruned")


def _judge(traced: _Traced, deciding: Deciding, evidence: Columns, first_row: int) -> None:
    """`first_row` is where the utterance's candidates begin in the evidence."""
    candidates = traced.candidates
    starts, ends = np.array([(each.start, each.end) for each in candidates], np.int64).reshape(-1, 2).T
    for low, high, place in traced.found:
        here = {
            row: candidates[row].entity for row in np.flatnonzero((starts < high) & (low < ends)).tolist()
        }
        own = [row for row, entity in here.items() if entity_key(entity.text) in traced.forms]
        place.instead = [entity.text for row, entity in here.items() if entity.accepted and row not in own]
        if not own:
            continue
        row = max(own, key=lambda row: (here[row].accepted, here[row].confidence))
        place.verdict, place.type = "accepted" if here[row].accepted else "rejected", here[row].type
        place.confidence, place.posterior = here[row].confidence, here[row].posterior
        place.threshold = deciding.extractor.threshold or GRAMMAR_THRESHOLD
        if row < len(traced.pending.proposals.candidates):
            place.threshold = float(evidence["threshold"][first_row + row])
            place.features = deciding_features(deciding.model.trees, evidence, first_row + row)
