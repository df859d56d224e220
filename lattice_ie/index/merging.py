"""Joining the utterances that an index has of a recording with those that have arrived."""

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.writing import Utterance
from lattice_ie.jit import Bools, Floats


def merged(old: list[Utterance], new: list[Utterance]) -> list[Utterance]:
    """An utterance takes the place of the first that it replaces, which is all the order that text has."""
    whole, by_name = list[Utterance | None](old), dict[str, list[int]]()
    for at, each in enumerate(old):
        by_name.setdefault(each.name, []).append(at)
    for each in new:
        places = by_name.setdefault(each.name, [])
        replaced = [(at, other) for at in places if (other := whole[at]) and _replaces(each, other)]
        for at, _ in replaced:
            whole[at] = None
        if not replaced:
            places.append(len(whole))
            whole.append(each)
        else:
            at, other = replaced[0]
            whole[at] = other if other[:3] == each[:3] else each
    kept = [each for each in whole if each]
    _check_not_doubled([each for each in kept if each.row], [each for each in kept if not each.row])
    return kept


def _replaces(new: Utterance, old: Utterance) -> bool:
    """A transcript of a channel's next hour has the id of the hour before."""
    spans = _spans([new, old])
    return (
        new.is_placed
        or old.is_placed
        or bool(np.isnan(spans).any())
        or bool(_coincide(spans[0], spans[1:])[0])
    )


def _check_not_doubled(old: list[Utterance], new: list[Utterance]) -> None:
    """People may talk at once, but not with themselves, and not beside a transcript of the whole."""
    spans = _spans(old)
    for each, span in zip(new, _spans(new), strict=True) if old else ():
        speaker = each.parts[0].passage.speaker
        for other in (old[at] for at in np.flatnonzero(_coincide(span, spans))):
            is_one_speaker = each.is_placed and speaker and speaker == other.parts[0].passage.speaker
            if is_one_speaker or each.is_placed != other.is_placed:
                raise LatticeIEError(
                    f"has {other.name} in the index, and {each.name} is the same speech under another id. "
                    "To replace the recording, `index remove` it first."
                )


def _spans(utterances: list[Utterance]) -> Floats:
    """NaN where there are no times."""
    edges = [(each.parts[0].passage.start, each.parts[-1].passage.end) for each in utterances]
    return np.array(edges, float).reshape(-1, 2)


def _coincide(span: Floats, others: Floats) -> Bools:
    """They share more than half of the shorter."""
    shared = np.minimum(span[1], others[:, 1]) - np.maximum(span[0], others[:, 0])
    return np.asarray(2 * shared + 1e-6 > np.minimum(span[1] - span[0], others[:, 1] - others[:, 0]))
