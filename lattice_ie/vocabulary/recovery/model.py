"""What recovery has learnt. `tools/fit_recovery.py` writes the file."""

import functools
from pathlib import Path

import msgspec

FORMAT = 1
PATH = Path(__file__).with_name("model.json")


class Model(msgspec.Struct):
    format: int
    phones: list[str]
    substitution: list[list[float]]
    """By phone said and phone heard: log P(heard | said) / P(heard)."""
    deletion: list[float]
    """By phone said: the log probability that nothing is heard."""
    insertion: list[float]
    """By phone heard: the log odds that nothing was said."""
    weights: dict[str, dict[str, float]]
    """For each kind of input, the weight of each piece of evidence."""
    frequent_words: list[str]
    """English, the most frequent first."""


@functools.cache
def built_in_model() -> Model:
    return msgspec.json.decode(PATH.read_bytes(), type=Model)
