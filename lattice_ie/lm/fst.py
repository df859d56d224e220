"""A model as Kaldi's `G.fst`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import replacing
from lattice_ie.formats.writing.binary_fst import STANDARD, Weights, counts, encode_fsts, preamble
from lattice_ie.formats.writing.cells import join
from lattice_ie.lattice.batch import Topology, offsets_of, owners
from lattice_ie.lm.automaton import LN_10, ROOT
from lattice_ie.lm.classes import Members
from lattice_ie.lm.model import LanguageModel, compile_model
from lattice_ie.lm.ngrams import BEGIN, END, NEVER, Ngrams

BACKOFF_SYMBOL = "#0"
_MAX_ARCS = 400_000_000


def write_grammar_fst(
    ngrams: Ngrams | LanguageModel, word_ids: Mapping[str, int], path: Path, members: Members | None = None
) -> None:
    """Back-off arcs read `#0`, or nothing if the table lacks that.

    Words that the table lacks are left out.
    """
    model = compile_model(ngrams) if isinstance(ngrams, Ngrams) else ngrams
    unigrams, moves, histories = model.automaton
    moves = np.concatenate([unigrams, moves[moves["key"] != 0]])
    moves = moves[moves["log_prob"] > NEVER]
    state, token = moves["key"] >> 32, moves["key"] & 0xFFFFFFFF
    is_used = np.zeros(len(histories), bool)
    is_used[[ROOT, model.start]] = is_used[state] = is_used[histories["shorter"]] = True
    is_end = token == model.word_ids.get(END, -1)
    is_used[moves["next"][~is_end]] = True
    used = np.flatnonzero(is_used)
    used = np.append(model.start, used[used != model.start])
    number = np.zeros(len(histories), np.int32)
    number[used] = np.arange(len(used))
    final_cost = np.full(len(used), np.inf if END in model.word_ids else 0.0)
    final_cost[number[state[is_end]]] = -LN_10 * moves["log_prob"][is_end]

    labels, shares, first_label = _labels(model, word_ids, model.members | (members or {}))
    sizes = np.diff(first_label)[token]
    if sizes.sum(dtype=np.int64) > _MAX_ARCS:
        raise LatticeIEError(
            f"{path}: would have over {_MAX_ARCS} arcs. Add fewer words, or prune the model."
        )
    offsets = offsets_of(sizes)
    move = owners(offsets)
    row, backing = (first_label[token] - offsets[:-1])[move] + np.arange(len(move)), used[used != ROOT]
    source = number[np.append(state[move], backing)]
    inputs = np.append(labels[row], np.full(len(backing), word_ids.get(BACKOFF_SYMBOL, 0), np.int32))
    outputs = np.append(labels[row], np.zeros(len(backing), np.int32))
    target = number[np.append(moves["next"][move], histories["shorter"][backing])]
    cost = -LN_10 * np.append(moves["log_prob"][move] + shares[row], histories["backoff"][backing])
    order = np.argsort(source.astype(np.int64) << 32 | inputs)
    arc_offsets = offsets_of(np.bincount(source, minlength=len(used)))
    topology = Topology(offsets_of([len(used)]), arc_offsets, source[order], target[order])
    head, weights = join(preamble(STANDARD), counts(topology)), (Weights(cost[order]), Weights(final_cost))
    encoded = encode_fsts(
        head, topology, (inputs[order], outputs[order]), STANDARD, *weights, np.empty(0, np.int32)
    )
    with replacing(path) as file:
        file.write(encoded.data.data)


def _labels(model: LanguageModel, word_ids: Mapping[str, int], members: Members) -> tuple[np.ndarray, ...]:
    """The labels that each token stands for, their log shares of it, and where each token's begin."""
    left = dict.fromkeys(model.words, 1.0)
    rows = []
    for word, (token, share) in members.items():
        left[token] -= share
        rows += [(model.word_ids[token], word_ids[word], share)] if word in word_ids else []
    listed = (
        word for word in model.words if word_ids.get(word) and word not in (BEGIN, END) and left[word] > 1e-9
    )
    rows += [(model.word_ids[word], word_ids[word], left[word]) for word in listed]
    if not rows:
        raise LatticeIEError("The word table has none of the language model's words. Is their case the same?")
    tokens, labels, shares = np.array(sorted(rows)).T
    first_label = offsets_of(np.bincount(tokens.astype(np.intp), minlength=len(model.words)))
    return labels.astype(np.int32), np.log10(shares), first_label
