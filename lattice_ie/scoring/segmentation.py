"""Pk, WindowDiff and the errors of boundaries.

A recording is a row of `units`. A cut is the number, from 0, of a unit that begins a story. Cuts at either
end of the row part nothing, and are ignored.
"""

from typing import NamedTuple

import numpy as np

from lattice_ie.jit import Floats, Longs


class Cuts(NamedTuple):
    units: int
    labelled: Longs
    found: Longs

    def inner(self) -> list[Longs]:
        """Both sides, in order."""
        return [np.sort(each[(each > 0) & (each < self.units)]) for each in (self.labelled, self.found)]


def pk(cuts: Cuts) -> float:
    """The share of windows that hold a boundary on one side only."""
    labelled, found = _window_counts(cuts, _half_a_story(cuts))
    return float(np.mean((labelled > 0) != (found > 0)))


def window_diff(cuts: Cuts) -> float:
    """The share of windows that hold more boundaries on one side."""
    labelled, found = _window_counts(cuts, _half_a_story(cuts))
    return float(np.mean(labelled != found))


def window_outcomes(cuts: Cuts, width: int) -> Longs:
    """How many windows hold no boundary, a false alarm, a miss, and one on both sides."""
    labelled, found = _window_counts(cuts, width)
    return np.bincount(2 * (labelled > 0) + (found > 0), minlength=4)


def boundary_counts(cuts: Cuts, tolerance: int = 0) -> tuple[int, int, int]:
    """Those labelled, found and right. Each is matched once, within `tolerance` units."""
    labelled, found = (each.tolist() for each in cuts.inner())
    right = free = 0
    for cut in labelled:
        while free < len(found) and found[free] < cut - tolerance:
            free += 1
        if free < len(found) and found[free] <= cut + tolerance:
            right, free = right + 1, free + 1
    return len(labelled), len(found), right


def nearest_cuts(positions: Floats, starts: Floats, ends: Floats) -> Longs:
    """For each position, the nearest gap among units that are in the order of their starts."""
    unit = (np.searchsorted(starts, positions, "right") - 1).clip(0)
    until = np.minimum(ends, np.r_[starts[1:], np.inf])
    return np.asarray(unit + (positions > (starts[unit] + until[unit]) / 2), np.int64)


def _half_a_story(cuts: Cuts) -> int:
    return round(cuts.units / (len(np.unique(cuts.inner()[0])) + 1) / 2)


def _window_counts(cuts: Cuts, width: int) -> list[Longs]:
    """For each run of `width` gaps, how many are cut on each side. One unit has one window, with none."""
    width = min(max(width, 1), cuts.units - 1)
    totals = [(np.bincount(each, minlength=cuts.units) > 0).cumsum() for each in cuts.inner()]
    return [total[width:] - total[: cuts.units - width] for total in totals]
