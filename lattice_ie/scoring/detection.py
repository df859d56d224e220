"""The detection cost of NIST's Topic Detection and Tracking evaluations, and its trade-off curve.

`scores`, `is_target` and `decisions` have a row a topic and a column a story, or are one such row. Every
topic weighs the same, and must have a target.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from lattice_ie.errors import LatticeIEError
from lattice_ie.jit import Bools, Floats

_Rate = TypeVar("_Rate", float, Floats)


@dataclass(frozen=True)
class Costs:
    miss_cost: float
    false_alarm_cost: float
    target_prior: float

    def __post_init__(self) -> None:
        if not (0 < self.miss_cost < math.inf and 0 < self.false_alarm_cost < math.inf):
            raise LatticeIEError("--miss-cost and --false-alarm-cost must be above 0.")
        if not 0 < self.target_prior < 1:
            raise LatticeIEError(f"--target-prior must lie between 0 and 1, but is {self.target_prior:g}.")

    def normalised(self, miss: _Rate, false_alarm: _Rate) -> _Rate:
        """1 is the cost of the better of always saying no and always saying yes."""
        no, yes = self.miss_cost * self.target_prior, self.false_alarm_cost * (1 - self.target_prior)
        return (no * miss + yes * false_alarm) / min(no, yes)


TRACKING = Costs(1.0, 0.1, 0.02)
SEGMENTATION = Costs(1.0, 0.3, 0.3)


class Curve(NamedTuple):
    """The error rates of saying yes from each threshold up. The first, infinity, says no to all."""

    threshold: Floats
    miss: Floats
    false_alarm: Floats


class Minimum(NamedTuple):
    cost: float
    threshold: float
    miss: float
    false_alarm: float


def error_rates(decisions: Bools, is_target: Bools) -> tuple[float, float]:
    """Of misses and of false alarms."""
    on, off = _weights(is_target)
    said_yes = np.ravel(decisions).astype(bool)
    return float(on[~said_yes].sum()), float(off[said_yes].sum())


def det_curve(scores: Floats, is_target: Bools) -> Curve:
    """One threshold serves all topics. Equal scores are on the same side of it."""
    lowered, rank = np.unique(-np.ravel(scores), return_inverse=True)
    on, off = (np.bincount(rank, weights) for weights in _weights(is_target))
    return Curve(np.r_[np.inf, -lowered], np.r_[on[::-1].cumsum()[::-1], 0.0], np.r_[0.0, off.cumsum()])


def lowest_cost(curve: Curve, costs: Costs = TRACKING) -> Minimum:
    cost = costs.normalised(curve.miss, curve.false_alarm)
    best = cost.argmin()
    return Minimum(float(cost[best]), *(float(column[best]) for column in curve))


def minimum_cost(scores: Floats, is_target: Bools, costs: Costs = TRACKING) -> float:
    return lowest_cost(det_curve(scores, is_target), costs).cost


def _weights(is_target: Bools) -> tuple[Floats, Floats]:
    """What each trial adds to the rate of misses, and of false alarms, if it is wrong."""
    targets = np.atleast_2d(is_target).astype(bool)
    on, off = (each / each.sum(1, keepdims=True).clip(1) / len(each) for each in (targets, ~targets))
    return on.ravel(), off.ravel()
