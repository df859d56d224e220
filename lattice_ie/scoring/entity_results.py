"""The entities that a system found: `extract`'s results, or a line an entity."""

from collections.abc import Iterable
from typing import Annotated

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.scoring.result_lines import result_lines

_SHAPES = 'a result of extract or {"utterance", "type", "text"}'
_Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Found(msgspec.Struct, gc=False):
    type: str
    text: str
    confidence: _Probability | None = None
    accepted: bool = True
    start: float | None = None
    heard: str | None = None


class Result(msgspec.Struct):
    utterance: str
    recording: str
    transcript: str | None
    """None where the line was one entity."""
    entities: list[Found]
    """The accepted ones."""
    start: float | None
    end: float | None


class _Line(msgspec.Struct):
    utterance: str | int
    recording: str | int | None = None
    text: str | None = None
    entities: list[Found] | None = None
    start: float | None = None
    end: float | None = None
    type: str | None = None
    confidence: _Probability | None = None
    accepted: bool = True

    def __post_init__(self) -> None:
        if self.entities is None:
            if self.type is None or self.text is None:
                raise ValueError('it has neither "entities" nor "type" and "text"')
            self.entities, self.text = [Found(self.type, self.text, self.confidence, self.accepted)], None


def read_results(sources: Iterable[object]) -> list[Result]:
    """A source is a path, or an object or dict with the fields of a line."""
    results, transcribed = [], set()
    for place, line in result_lines(sources, _Line, _SHAPES):
        name = str(line.utterance)
        if line.text is not None:
            if name in transcribed:
                raise LatticeIEError(f"{place} is a second result for the utterance {name}.")
            transcribed.add(name)
        accepted = [entity for entity in line.entities or () if entity.accepted]
        recording = name if line.recording is None else str(line.recording)
        results.append(Result(name, recording, line.text, accepted, line.start, line.end))
    if not results:
        raise LatticeIEError("There are no results to score.")
    return results
