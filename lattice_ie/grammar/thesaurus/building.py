"""Labels to a grammar. They are plain chains of words, so the arrays are filled without Pynini."""

from collections import Counter, defaultdict

import numpy as np

from lattice_ie.errors import GrammarError
from lattice_ie.formats.thesaurus import Concept
from lattice_ie.grammar.compiled import CLOSE, FIRST_LABEL, NOTHING, OPEN, Grammar, Machine, Tables
from lattice_ie.grammar.thesaurus.wordings import Wording, wordings
from lattice_ie.lattice.batch import offsets_of
from lattice_ie.text.terms import Normaliser, built_in_rules


def with_ancestors(concepts: list[Concept], index: int) -> set[int]:
    found, waiting = {index}, [index]
    while waiting:
        new = set(concepts[waiting.pop()].parents) - found
        found |= new
        waiting += new
    return found


def build_grammar(
    concepts: list[Concept], labels: list[list[str]], language: str
) -> tuple[Grammar, list[bool]]:
    """A type for each concept, and whether each rule holds its concept's hints."""
    rules = defaultdict[tuple[int, bool], list[Wording]](list)
    for concept, wording in _allotted(concepts, labels, language):
        rules[concept, wording.is_hint].append(wording)
    if not rules:
        raise GrammarError("No label of the thesaurus has a word in it.")
    words, arcs, starts, n_states = dict[str, int](), list[tuple[int, int, int]](), list[int](), 0
    for chains in rules.values():
        start, opened, closing, final = range(n_states, n_states + 4)
        starts.append(start)
        arcs += [(start, OPEN, opened), (closing, CLOSE, final)]
        n_states += 4
        for wording in chains:
            inner = range(n_states, n_states + len(wording.slots) - 1)
            n_states = inner.stop
            for source, slot, target in zip([opened, *inner], wording.slots, [*inner, closing], strict=True):
                arcs += [(source, words.setdefault(key, FIRST_LABEL + len(words)), target) for key in slot]
    sources, label, targets = np.array(sorted(arcs), np.int32).reshape(-1, 3).T.copy()
    degrees = np.bincount(sources, minlength=n_states)
    is_final = np.zeros(n_states, np.int32)
    is_final[targets[label == CLOSE]] = 1
    machine = Machine(
        offsets_of(degrees),
        label,
        np.full_like(label, NOTHING),
        targets,
        is_final,
        np.array([*starts, n_states], np.int32),
        np.array(starts, np.int32),
        np.array([concept for concept, _ in rules], np.int32),
        np.zeros(0, np.int32),
        offsets_of([]),
    )
    uses = Counter(concept.label for concept in concepts)
    types = [each.label if uses[each.label] == 1 else f"{each.label} <{each.id}>" for each in concepts]
    return Grammar(machine, Tables(types, [], list(words)), b""), [is_hint for _, is_hint in rules]


def _allotted(concepts: list[Concept], labels: list[list[str]], language: str) -> list[tuple[int, Wording]]:
    """Words go to the concepts with the best claim, and of a concept and its ancestor to the ancestor."""
    claims = defaultdict[tuple[str, ...], list[tuple[int, Wording]]](list)
    normaliser = Normaliser(built_in_rules(language))
    for concept, texts in enumerate(labels):
        for text in texts:
            for wording in wordings(text, normaliser):
                claims[wording.keys].append((concept, wording))
    best = {keys: min(wording.claim for _, wording in rivals) for keys, rivals in claims.items()}
    allotted = []
    for keys, rivals in claims.items():
        owners = {concept: wording for concept, wording in rivals if wording.claim == best[keys]}
        for concept, wording in owners.items():
            if len(owners) > 1 and len(with_ancestors(concepts, concept) & owners.keys()) > 1:
                continue
            if len(keys) == 1:  # "Securities" is no form of "security" if both are labels.
                own, *others = wording.slots[0]
                free = (form for form in others if (form,) not in best or best[form,] > wording.claim)
                wording = wording._replace(slots=((own, *free),))
            allotted.append((concept, wording))
    return allotted
