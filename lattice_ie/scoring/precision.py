"""Precision, recall and F1 from counts."""

import msgspec


class PrecisionRecall(msgspec.Struct):
    labelled: int
    found: int
    right: int
    precision: float
    """From 0 to 1, or for entities in percent, as are the next two."""
    recall: float
    f1: float


def precision_recall(labelled: int, found: int, right: int, in_percent: bool = False) -> PrecisionRecall:
    scale, digits = (100, 4) if in_percent else (1, 6)
    shares = (
        round(scale * right / (whole or 1), digits) for whole in (found, labelled, (found + labelled) / 2)
    )
    return PrecisionRecall(labelled, found, right, *shares)
