"""What `stories` and `track` found, or another system in their form."""

import math
from collections.abc import Iterable
from typing import Annotated, NamedTuple

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.scoring.result_lines import result_lines

_ACCEPTED_FROM = 0.5


class Place(NamedTuple):
    """A story, a document or a window."""

    id: str
    recording: str
    """A document is its own recording."""
    times: tuple[float, float] | None


class FoundTopic(msgspec.Struct, gc=False):
    topic: str | int
    posterior: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    accepted: bool | None = None


class Guess(NamedTuple):
    topic: str
    posterior: float | None
    accepted: bool


class _Placed(msgspec.Struct, kw_only=True, gc=False):
    story: str | int | None = None
    id: str | int | None = None
    utterance: str | int | None = None
    recording: str | int | None = None
    show: str | int | None = None
    start: float | None = None
    end: float | None = None

    def __post_init__(self) -> None:
        if (times := self.place().times) and not 0 <= times[0] <= times[1] < math.inf:
            raise ValueError(f"it runs from {times[0]:g} to {times[1]:g}")

    def place(self) -> Place:
        name = _first(self.story, self.id, self.utterance)
        if name is None:
            raise ValueError('it has neither "story" nor "id"')
        times = None if self.start is None or self.end is None else (self.start, self.end)
        return Place(name, _first(self.recording, self.show) or name, times)


class FoundStory(_Placed, kw_only=True):
    first_word: int | None = None
    end_word: int | None = None
    topics: list[FoundTopic | str] | None = None
    rejected: bool = False

    def guesses(self) -> list[Guess]:
        """Best first. A bare name is accepted."""
        guesses: dict[str, Guess] = {}
        for each in self.topics or ():
            found = FoundTopic(each) if isinstance(each, str) else each
            is_likely = found.posterior is None or found.posterior >= _ACCEPTED_FROM
            accepted = not self.rejected and (is_likely if found.accepted is None else found.accepted)
            guesses.setdefault(str(found.topic), Guess(str(found.topic), found.posterior, accepted))
        return list(guesses.values())


class Trial(_Placed, kw_only=True):
    topic: str | int
    score: float
    on_topic: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        if not math.isfinite(self.score):
            raise ValueError(f"its score is {self.score}")


def read_stories(sources: Iterable[object]) -> list[FoundStory]:
    stories: dict[tuple[str, str], FoundStory] = {}
    for line, story in result_lines(sources, FoundStory, "a result of stories"):
        name, recording, _ = story.place()
        if stories.setdefault((recording, name), story) is not story:
            raise LatticeIEError(f"{line} is a second result for {name}.")
    if not stories:
        raise LatticeIEError("There are no results to score.")
    return list(stories.values())


def read_trials(sources: Iterable[object]) -> list[Trial]:
    return [trial for _, trial in result_lines(sources, Trial, '{"topic", "id", "score", "on_topic"}')]


def _first(*names: str | int | None) -> str | None:
    return next((str(name) for name in names if name is not None), None)
