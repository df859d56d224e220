"""What a query asks for."""

from typing import Literal, NamedTuple

OPERATORS = ("AND", "OR", "NOT")


class Text(NamedTuple):
    """Words side by side. A story needs one of them, and ranks higher with more."""

    text: str


class Phrase(NamedTuple):
    text: str


class Filter(NamedTuple):
    field: str
    """`entity`, `entity.TYPE`, `topic`, `speaker` or `recording`."""
    value: str


class Dates(NamedTuple):
    first: int
    last: int
    """As `date.toordinal` counts. Both are included."""


class Not(NamedTuple):
    clause: "Clause"


class Group(NamedTuple):
    operator: Literal["AND", "OR", "WITH"]
    """WITH joins what stands side by side. Its text only ranks if a phrase or a group is beside it, and all
    the rest must hold."""
    clauses: tuple["Clause", ...]


Clause = Text | Phrase | Filter | Dates | Not | Group
