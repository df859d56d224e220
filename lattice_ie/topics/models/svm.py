"""Linear support vector machines, one for each topic, by dual coordinate descent (Hsieh et al. 2008).

Topics are trained in blocks, so that one pass over a document's features serves many.
"""

import numpy as np
from scipy.sparse import csr_array, hstack

from lattice_ie.jit import Bools, Floats, Ints, Longs, kernel, unsigned
from lattice_ie.topics.meanings import Singles
from lattice_ie.topics.table import Sparse, with_values

_BLOCK, _MOST_PASSES, _FULL_PASS_EVERY = 32, 60, 6
_TOLERANCE, _NEAR_MARGIN = 0.1, 0.1


def fit_svms(features: Sparse, labels: Sparse, costs: Floats, least_weight: Floats) -> Sparse:
    """Weights by feature and topic, without those under the feature's `least_weight`."""
    rows = (
        features.indptr.astype(np.int64),
        features.indices.astype(np.int32),
        features.data.astype(np.float32),
    )
    ridge, lengths = 0.5 / costs, with_values(features, features.data**2).sum(axis=1)
    random, by_topic, blocks = np.random.default_rng(0), labels.tocsc(), []
    for first in range(0, labels.shape[1], _BLOCK):
        is_on = np.ascontiguousarray(by_topic[:, first : first + _BLOCK].toarray() > 0)
        width = -(-is_on.shape[1] // 8) * 8  # Whole vector registers.
        weights, duals = np.zeros((features.shape[1], width), np.float32), np.zeros(is_on.shape)
        is_near, is_full = np.ones(len(costs), bool), True
        for turn in range(1, _MOST_PASSES + 1):
            order = random.permutation(np.flatnonzero(is_near | is_full))
            steps = np.zeros(width, np.float32)
            is_settled = (
                _descend(rows, order, is_on, ridge, lengths, duals, weights, steps, is_near) < _TOLERANCE
            )
            if is_settled and is_full:
                break
            is_full = is_settled or turn % _FULL_PASS_EVERY == 0
        weights[np.abs(weights) < least_weight[:, None]] = 0.0
        blocks.append(csr_array(weights[:, : is_on.shape[1]]))
    return hstack(blocks, format="csr")


@kernel
def _descend(
    rows: tuple[Longs, Ints, Singles],
    order: Longs,
    is_on: Bools,
    ridge: Floats,
    lengths: Floats,
    duals: Floats,
    weights: Singles,
    steps: Singles,
    is_near: Bools,
) -> float:
    """One pass. Returns the worst violation of the conditions for an optimum."""
    offsets, columns, values = rows
    worst = 0.0
    for row in order:
        steps[:] = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            value, own = values[at], weights[unsigned(columns[at])]
            for topic in range(len(steps)):
                steps[topic] += value * own[topic]
        is_near[row] = has_moved = False
        for topic in range(is_on.shape[1]):
            sign, dual = 1.0 if is_on[row, topic] else -1.0, duals[row, topic]
            slope = sign * steps[topic] - 1.0 + dual * ridge[row]
            duals[row, topic] = max(dual - slope / (lengths[row] + ridge[row]), 0.0)
            steps[topic] = sign * (duals[row, topic] - dual)
            is_near[row] |= dual > 0.0 or slope < _NEAR_MARGIN
            if steps[topic] != 0.0:
                worst, has_moved = max(worst, abs(slope)), True
        if has_moved:
            for at in range(offsets[row], offsets[row + 1]):
                value, own = values[at], weights[unsigned(columns[at])]
                for topic in range(len(steps)):
                    own[topic] += value * steps[topic]
    return worst
