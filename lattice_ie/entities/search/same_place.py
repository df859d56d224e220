"""When two findings of the same words are one: the earlier covers the middle of the later."""

from bisect import bisect_right, insort
from operator import attrgetter
from typing import Generic, Protocol, TypeVar

_START = attrgetter("start")


class _Stretch(Protocol):
    start: int
    end: int


_Item = TypeVar("_Item", bound=_Stretch)


class Places(Generic[_Item]):
    """The findings of one run of words, by their starts."""

    __slots__ = ("items",)

    def __init__(self) -> None:
        self.items: list[_Item] = []

    def covering(self, start: int, end: int) -> _Item | None:
        middle = (start + end) // 2
        at = bisect_right(self.items, middle, key=_START)
        return self.items[at - 1] if at and middle < self.items[at - 1].end else None

    def add(self, item: _Item) -> None:
        insort(self.items, item, key=_START)
