"""The topics, entities, speakers and dates that would narrow a search."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec

from lattice_ie.index.analysis import Analyser
from lattice_ie.index.records import StoredStory

_MOST_VALUES = 8
_QUOTES = re.compile('["\u201c\u201d\u201e]')
_NUMERIC_TYPES = ("time", "amount")  # "Today" and "two" would crowd out the names.
_DAY, _MONTH, _YEAR = map(len, ("YYYY-MM-DD", "YYYY-MM", "YYYY"))


class FacetValue(msgspec.Struct):
    value: str
    stories: int
    filter: str | None
    """In the query language, or None if that cannot express the value."""


def facets_of(
    stories: Sequence[StoredStory], dates: Sequence[str], analyser: Analyser
) -> dict[str, list[FacetValue]]:
    names = {
        "topic": map(topics_of, stories),
        "entity": map(_names_in, stories),
        "speaker": (story.speakers for story in stories),
    }
    return {field: _commonest(field, each, analyser) for field, each in names.items()} | {
        "date": _periods(dates)
    }


def topics_of(story: StoredStory) -> list[str]:
    accepted = [each.topic for each in story.topics if each.accepted]
    return list(dict.fromkeys([*accepted, *(each.label for each in story.descriptors)]))


def _names_in(story: StoredStory) -> list[str]:
    return [each.value for each in story.entities if each.accepted and each.type not in _NUMERIC_TYPES]


def _commonest(field: str, by_story: Iterable[list[str]], analyser: Analyser) -> list[FacetValue]:
    """Spellings that one filter finds are one value."""
    counts, spellings = Counter[str](), dict[str, str]()
    for names in by_story:
        own = {analyser.name_key(field, name): name for name in names}
        counts.update(own.keys())
        for key, name in own.items():
            spellings.setdefault(key, name)
    values = []
    for key, count in counts.most_common(_MOST_VALUES):
        plain = _QUOTES.sub(" ", spellings[key])
        is_found = analyser.name_key(field, plain) == key
        values.append(FacetValue(spellings[key], count, f'{field}:"{plain}"' if is_found else None))
    return values


def _periods(dates: Sequence[str]) -> list[FacetValue]:
    """Days, or months or years if there are too many. The latest comes first."""
    for width in (_DAY, _MONTH, _YEAR):
        if len(counts := Counter(date[:width] for date in dates)) <= _MOST_VALUES:
            break
    return [FacetValue(each, counts[each], f"date:{each}") for each in sorted(counts, reverse=True)]
