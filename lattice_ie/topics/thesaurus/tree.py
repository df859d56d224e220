"""From the counts of a story's labels to its descriptors."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial

import msgspec
import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike, as_paths
from lattice_ie.grammar.thesaurus.building import with_ancestors
from lattice_ie.grammar.thesaurus.loading import CompiledThesaurus, compiled_thesaurus
from lattice_ie.jit import Floats, Ints

THRESHOLD = 0.01
DEEPEST_LEVEL = 3
_LEAST_COUNT = 0.5
"""However short the story, a label must more likely have been said than not."""


class Descriptor(msgspec.Struct, gc=False):
    """A concept of a thesaurus that a story is about."""

    id: str
    label: str
    level: int
    """1 at the top."""
    parents: list[str]
    """Their ids."""
    count: float
    """The expected number of mentions of it and of all concepts under it."""
    share: float
    """That count over the story's words."""


class Thesaurus:
    """A concept number is an index into `concepts`, plus their length where it counts hints."""

    def __init__(self, compiled: CompiledThesaurus) -> None:
        self.grammar, self.concepts, is_hint = compiled
        self.concept_of_rule: Ints = self.grammar.machine.rule_type.copy()
        self.concept_of_rule[is_hint] += len(self.concepts)
        self._lineage = cache(partial(with_ancestors, self.concepts))

    def descriptors(
        self,
        concept: Ints,
        count: Floats,
        n_words: float,
        *,
        threshold: float = THRESHOLD,
        deepest_level: int = DEEPEST_LEVEL,
    ) -> list[Descriptor]:
        """Those whose share reaches `threshold`, by level and then by count. A concept may be given twice."""
        if not 0 <= threshold <= 1:
            raise LatticeIEError(f"A descriptor's threshold lies between 0 and 1, but is {threshold:g}.")
        if deepest_level < 1:
            raise LatticeIEError(f"The deepest level of descriptors is 1 or more, but is {deepest_level}.")
        numbers, rows = np.unique(concept, return_inverse=True)
        counts = dict(zip(numbers.tolist(), np.bincount(rows, count).tolist(), strict=True))
        totals, n_words = self._added_up(self._with_hints_weighed(counts)), max(n_words, 1.0)
        found, highest = [], max(totals.values(), default=0.0)
        for index, total in totals.items():
            # Everyday words, such as "value" or "party", leave a little in every domain.
            is_stray = 2 * self._in_domain(totals, index) <= highest
            least = max(_LEAST_COUNT, round(threshold * n_words * (2 if is_stray else 1), 6))
            each, total = self.concepts[index], round(total, 6)
            if each.level <= deepest_level and total >= least:
                parents, share = (
                    [self.concepts[parent].id for parent in each.parents],
                    round(total / n_words, 6),
                )
                found.append(Descriptor(each.id, each.label, each.level, parents, total, share))
        return sorted(found, key=lambda each: (each.level, -each.count, each.id))

    def _with_hints_weighed(self, counts: dict[int, float]) -> list[tuple[int, float]]:
        """A hint counts as far as another mention in its domain bears it out."""
        size, weighed = len(self.concepts), list[tuple[int, float]]()
        totals = self._added_up([(number % size, count) for number, count in counts.items()])
        for number, count in counts.items():
            others = self._in_domain(totals, number % size) - min(count, 1.0)
            weighed.append((number % size, count * min(others, 1.0) if number >= size else count))
        return weighed

    def _added_up(self, counts: list[tuple[int, float]]) -> dict[int, float]:
        """A mention counts once in each ancestor, however many ways lead there."""
        totals = defaultdict[int, float](float)
        for index, count in counts:
            for ancestor in self._lineage(index):
                totals[ancestor] += count
        return totals

    def _in_domain(self, totals: dict[int, float], index: int) -> float:
        """The count of its top concept, or of the strongest of them."""
        return max(totals[ancestor] for ancestor in self._lineage(index))


def load_thesaurus(paths: PathLike | Iterable[PathLike], language: str | None = None) -> Thesaurus:
    """From SKOS files and tables, read as one. Without `language`: their only one, or English."""
    return Thesaurus(compiled_thesaurus(as_paths(paths), language))
