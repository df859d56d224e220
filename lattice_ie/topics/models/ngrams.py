"""The papers' unigram and bigram topic models, as log-likelihood ratios against the general model."""

from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Longs
from lattice_ie.topics.meanings import Singles
from lattice_ie.topics.table import Sparse, Table, by_row, split_pairs, spread_rows, times_rows, with_values

_OWN_SHARE = 0.5  # Of a topic's probabilities. The general model has the rest.
_FEWEST_TERMS = 100  # A topic with this little text has half of that share.
_DISCOUNT, _CUTOFF = 0.8, 1.5


class Unigram(NamedTuple):
    gains: Sparse
    """By term and topic: the log ratio, less that of a term that the topic never had."""
    unseen: Floats
    """By topic: that one."""
    general: Singles
    """By term: its probability over all topics."""

    def log_ratios(self, counts: Sparse, terms: Longs) -> Floats:
        """A term that no topic had says nothing."""
        is_seen = np.append(self.general, 0.0)[terms.clip(max=len(self.general))] > 0
        return np.asarray(times_rows(counts, terms, self.gains) + np.outer(counts @ is_seen, self.unseen))

    def scores(self, table: Table) -> Floats:
        return per_term(self.log_ratios(table.counts, table.terms), table.sizes)


def per_term(log_ratios: Floats, sizes: Floats) -> Floats:
    return log_ratios / (sizes[:, None] + 1.0)


def fit_unigram(counts: Sparse, terms: Longs, labels: Sparse, n_terms: int) -> Unigram:
    """Counts are damped, as a term that comes once in a story tends to come again."""
    damped = counts.sqrt()
    own, everywhere = (damped.T @ labels).tocsr(), damped.sum(axis=0)
    sizes = own.sum(axis=0)
    probability = with_values(own, own.data / sizes[own.indices])
    # Topics count equally, or the commonest would look like the general model.
    general = 0.9 * probability.sum(axis=1) / max(int(np.count_nonzero(sizes)), 1)
    general += 0.1 * everywhere / max(everywhere.sum(), 1.0)
    share = _OWN_SHARE * sizes / (sizes + _FEWEST_TERMS)
    gains = np.log1p((share / (1 - share))[own.indices] * probability.data / by_row(own, general))
    by_term = np.bincount(terms, general, n_terms).astype(np.float32)
    return Unigram(spread_rows(with_values(own, gains), terms, n_terms), np.log1p(-share), by_term)


class Bigram(NamedTuple):
    """With absolute discounting, backing off to the unigram."""

    back_off: Sparse
    """By previous term and topic: the logarithm of the weight."""
    pairs: Longs
    gains: Sparse
    """By pair and topic: the log ratio against backing off."""

    def scores(self, table: Table, unigram: Unigram) -> Floats:
        rows = np.searchsorted(self.pairs, table.pairs)
        rows[np.append(self.pairs, -1)[rows] != table.pairs] = len(self.pairs)
        backed_off = times_rows(table.pair_counts, split_pairs(table.pairs)[0], self.back_off)
        gained = times_rows(table.pair_counts, rows, self.gains)
        return unigram.scores(table) + per_term(backed_off + gained, table.sizes)


def fit_bigram(table: Table, labels: Sparse, unigram: Unigram) -> Bigram:
    """A pair counts once in a story, since stories repeat their phrases."""
    has_pair = with_values(table.pair_counts, table.pair_counts.data.clip(max=1.0))
    n_terms, counts = len(unigram.general), (has_pair.T @ labels).tocsr()
    previous, term = split_pairs(table.pairs)
    histories = spread_rows(counts, previous, n_terms)
    counts.data[counts.data < _CUTOFF] = 0.0
    kept = np.flatnonzero(counts.sum(axis=1))
    counts = counts[kept]
    counts.eliminate_zeros()
    if not len(kept):
        return Bigram(spread_rows(counts, kept, n_terms), kept, counts)
    topic, before, after = counts.indices, by_row(counts, previous[kept]), by_row(counts, term[kept])
    # A few more counts keep a rare history from seeming certain.
    own = (counts.data - _DISCOUNT) / (histories[before, topic] + 10.0)
    taken = spread_rows(with_values(counts, own), previous[kept], n_terms)
    back_off = with_values(taken, np.log1p(-taken.data))
    log_lower = unigram.gains[after, topic] + unigram.unseen[topic] + back_off[before, topic]
    gains = np.log1p(own / (unigram.general[after] * np.exp(log_lower)))
    return Bigram(back_off, table.pairs[kept], with_values(counts, gains.astype(np.float32)))
