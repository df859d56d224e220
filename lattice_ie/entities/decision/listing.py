"""An utterance's entities, from the decided candidates and the grammar matches that need no decision."""

from collections import defaultdict
from collections.abc import Sequence

from lattice_ie.entities.candidates import Placed, add_supports
from lattice_ie.entities.decision.values import written_form
from lattice_ie.entities.search.proposals import Candidate
from lattice_ie.entities.search.same_place import Places
from lattice_ie.grammar.matcher import LOWEST_LISTED

_PROBABLE = 0.5


def listed(
    candidates: Sequence[Candidate], matches: Sequence[Sequence[Placed]], list_all: bool, n_supports: int
) -> list[Placed]:
    """`matches` is by grammar, and each overrules the candidates and the grammars before it."""
    shown: list[Placed] = []
    for each in candidates:
        if each.entity.accepted or (list_all and each.entity.posterior >= LOWEST_LISTED):
            shown.append(each)
            each.entity.value = each.entity.value if each.entity.accepted else written_form(each)
            if n_supports and each.paths and (paths := each.paths()):
                add_supports(each.entity, paths, n_supports)
    for of_grammar in matches:
        _settle(*([each for each in side if each.entity.accepted] for side in (shown, of_grammar)))
        shown = sorted(_distinct([*shown, *of_grammar]), key=lambda each: (each.start, -each.end))
    return [each for each in shown if each.entity.accepted or list_all]


def _settle(found: Sequence[Placed], matches: Sequence[Placed]) -> None:
    """A match displaces what it overlaps, unless it lies inside something probable.

    Both lists are in order.
    """
    first = 0
    for match in matches:
        while first < len(found) and found[first].end <= match.start:
            first += 1
        end = first
        while end < len(found) and found[end].start < match.end:
            end += 1
        rivals = [each for each in found[first:end] if each.entity.accepted]
        if any(_holds(each, match) and each.entity.confidence >= _PROBABLE for each in rivals):
            match.entity.accepted = False
        for each in rivals if match.entity.accepted else ():
            each.entity.accepted = False


def _holds(outer: Placed, inner: Placed) -> bool:
    return outer.entity.text != inner.entity.text and f" {inner.entity.text} " in f" {outer.entity.text} "


def _distinct(found: Sequence[Placed]) -> list[Placed]:
    """Of those with one type, words and place, the accepted one stays, or else the first."""
    kept: dict[tuple[str, str], Places[Placed]] = defaultdict(Places)
    for each in sorted(found, key=lambda each: not each.entity.accepted):
        same = kept[each.entity.type, each.entity.text]
        if each.entity.accepted or same.covering(each.start, each.end) is None:
            same.add(each)
    return [each for same in kept.values() for each in same.items]
