"""A thesaurus as its files state it, and as a checked hierarchy in one language."""

from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import msgspec

from lattice_ie.errors import GrammarError
from lattice_ie.text.spoken import language_code


class Label(NamedTuple):
    text: str
    tag: str = ""
    """Its language, in lower case. Without one it belongs to all."""
    is_preferred: bool = False


@dataclass
class Entry:
    """What the files say of one concept. Entries are kept by id."""

    source: str
    """The file, and perhaps the line, for messages."""
    labels: list[Label] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    is_retired: bool = False


class Concept(msgspec.Struct, array_like=True, gc=False):
    id: str
    label: str
    level: int
    """1 at the top. With several parents, the shortest way up counts."""
    parents: list[int]
    """Indices of concepts, which come before this one."""


def usual_language(entries: dict[str, Entry]) -> str:
    """The one language that labels are tagged with, or else English."""
    languages = _languages(entries) - {""}
    return languages.pop() if len(languages) == 1 else "en"


def hierarchy(entries: dict[str, Entry], language: str) -> tuple[list[Concept], list[list[str]]]:
    """The concepts in use, and beside them their labels. A retired one leaves its children to its parents."""
    wanted, found = {"", language_code(language)}, _languages(entries)
    if not wanted & found:
        source = next(iter(entries.values())).source
        others = f", only in {', '.join(sorted(found))}" if found else ""
        raise GrammarError(f"{source}: the thesaurus has no labels in the language {language!r}{others}.")
    concepts, labels = list[Concept](), list[list[str]]()
    stand_ins: dict[str, list[int]] = {}
    tag = language.lower().replace("_", "-")
    for name in _parents_first(entries):
        entry = entries[name]
        parents = sorted({index for parent in entry.parents for index in stand_ins[parent]})
        stand_ins[name] = parents if entry.is_retired else [len(concepts)]
        if not entry.is_retired:
            own = [label for label in entry.labels if language_code(label.tag) in wanted]
            shown = min(
                own or entry.labels or [Label(name)],
                key=lambda label: (not label.is_preferred, label.tag != tag, label.tag),
            )
            level = 1 + min((concepts[parent].level for parent in parents), default=0)
            concepts.append(Concept(name, shown.text, level, parents))
            labels.append(list(dict.fromkeys(label.text for label in own)))
    return concepts, labels


def _languages(entries: dict[str, Entry]) -> set[str]:
    tags = {label.tag for entry in entries.values() if not entry.is_retired for label in entry.labels}
    return set(map(language_code, tags))


def _parents_first(entries: dict[str, Entry]) -> list[str]:
    for name, entry in entries.items():
        for parent in entry.parents:
            if parent not in entries:
                raise GrammarError(
                    f"{entry.source}: {name!r} has the parent {parent!r}, which is not in the thesaurus."
                )
    try:
        return list(
            TopologicalSorter({name: entries[name].parents for name in sorted(entries)}).static_order()
        )
    except CycleError as error:
        cycle = error.args[1]
        raise GrammarError(
            f"{entries[cycle[0]].source}: a concept lies under itself: {' > '.join(cycle)}."
        ) from None
