"""The automata in what a `k2.Fsa`'s `as_dict()` gives, in memory or from a file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Ints
from lattice_ie.lattice.batch import offsets_of


class Fsa(NamedTuple):
    n_states: int
    source: Ints
    target: Ints
    label: Ints
    score: Floats
    word_offsets: Ints | None = None
    """Arc `i` has the `words` from `word_offsets[i]` on. Without them an arc has one, which may be 0."""
    words: Ints | None = None
    """None for an acceptor, whose labels are the words."""
    lm_score: Floats | None = None


def split(saved: Mapping[str, Any]) -> list[Fsa]:
    """An FsaVec's arcs are flat, after its size and the offsets of each lattice's states and arcs."""
    table = _array(saved["arcs"], np.int32)
    if table.ndim == 1:
        size = int(table[0]) + 1
        state_offsets, arc_offsets = table[2 : 2 + size], table[2 + size : 2 + 2 * size]
        table = table[2 + 2 * size :].reshape(-1, 4)
        _check_offsets(arc_offsets, size, len(table))
    else:
        state_offsets, arc_offsets = offsets_of([table[:, 1].max(initial=-1) + 1]), offsets_of([len(table)])
    with np.errstate(invalid="ignore"):
        score = np.ascontiguousarray(table[:, 3]).view(np.float32).astype(float)
    lm_score = _array(saved["lm_scores"], float) if "lm_scores" in saved else None
    word_offsets, words = _words(saved, len(table))
    for column in (lm_score, words if word_offsets is None else None):
        if column is not None and column.shape != score.shape:
            raise ValueError("an attribute does not have one value for each arc")
    fsas = []
    for n_states, first, end in zip(
        np.diff(state_offsets).tolist(), arc_offsets, arc_offsets[1:], strict=False
    ):
        fsa = Fsa(n_states, *table[first:end, :3].T, score[first:end])  # type: ignore[call-arg]
        if word_offsets is not None:
            own = word_offsets[first : end + 1]
            fsa = fsa._replace(word_offsets=own - own[0], words=words[own[0] : own[-1]])
        elif words is not None:
            fsa = fsa._replace(words=words[first:end])
        fsas.append(fsa if lm_score is None else fsa._replace(lm_score=lm_score[first:end]))
    return fsas


def _words(saved: Mapping[str, Any], n_arcs: int) -> tuple[Ints | None, Any]:
    """The offsets of each arc's aux labels, if they are ragged, and the labels."""
    words: Any = saved.get("aux_labels")
    if hasattr(words, "num_axes"):  # A k2.RaggedTensor, which is saved as a tuple.
        words = (words.shape.row_splits(1), words.values)
    if not isinstance(words, tuple):
        return None, None if words is None else _array(words, np.int32)
    offsets, words = _array(words[0], np.int32), _array(words[-1], np.int32).ravel()
    _check_offsets(offsets, n_arcs + 1, len(words))
    return offsets, words


def _array(tensor: Any, dtype: type) -> Any:
    array = tensor.detach().cpu().numpy() if hasattr(tensor, "detach") else tensor
    if not isinstance(array, np.ndarray) or array.ndim not in (1, 2):
        raise ValueError("an attribute is not a tensor")
    with np.errstate(invalid="ignore"):
        return array.astype(dtype, casting="same_kind", copy=False)


def _check_offsets(offsets: Ints, size: int, total: int) -> None:
    if offsets.shape != (size,) or offsets[0] or offsets[-1] != total or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("its counts do not agree with its content")
