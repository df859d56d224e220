"""The kinds of topic model, behind one way to fit them and one to score."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from lattice_ie.jit import Floats
from lattice_ie.topics.meanings import Meanings
from lattice_ie.topics.models.characters import Characters, fit_characters
from lattice_ie.topics.models.discriminative import Discriminative, fit_discriminative
from lattice_ie.topics.models.ngrams import Bigram, Unigram, fit_bigram, fit_unigram
from lattice_ie.topics.table import Sparse, Table

Method = Literal["discriminative", "unigram", "bigram", "characters", "characters-mmi"]


class Scorer(NamedTuple):
    """Every kind has a unigram, whose scores add up over passages as the search for stories needs."""

    unigram: Unigram
    discriminative: Discriminative | None = None
    bigram: Bigram | None = None
    characters: Characters | None = None

    def scores(self, table: Table, meanings: Meanings, names: Sequence[str]) -> Floats:
        """By row and topic."""
        if self.discriminative:
            return self.discriminative.scores(table, self.unigram, meanings)
        if self.bigram:
            return self.bigram.scores(table, self.unigram)
        return self.characters.scores(table, names) if self.characters else self.unigram.scores(table)


def fit_scorer(
    method: Method, table: Table, labels: Sparse, meanings: Meanings, names: Sequence[str]
) -> Scorer:
    unigram = fit_unigram(table.counts, table.terms, labels, len(names))
    if method == "discriminative":
        return Scorer(unigram, discriminative=fit_discriminative(table, labels, meanings, len(names)))
    if method == "bigram":
        return Scorer(unigram, bigram=fit_bigram(table, labels, unigram))
    if method == "unigram":
        return Scorer(unigram)
    return Scorer(unigram, characters=fit_characters(table, labels, names, method == "characters-mmi"))
