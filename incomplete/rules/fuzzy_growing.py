"""Fuzzy covering: rules grown a condition at a time, for the mean credibility."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import xlogy

from incomplete.kernels import Floats
from incomplete.rules.credibility import Premise, Supports

_LEAST_COVERED = 0.999  # rows that a rule must newly cover: one, but for rounding


def grown(
    supports: Supports, k: int, least: float, max_length: int, insist: bool
) -> Iterator[Premise]:
    """Rules for class k with a credibility of `least` or more.

    A row of the class that supports a rule by s keeps 1 - s of its weight for the next. With
    `insist`, a rule short of `least` takes conditions that may be chance, and a failure is passed.
    """
    inside = supports.target.codes == k
    weights = np.column_stack([inside, ~inside]).astype(np.float64)
    masses = supports.masses(np.arange(len(weights)), weights)

    def lacking(premise: Premise) -> bool:
        return supports.mean_credibility(premise, k) < least

    while premise := _grow(supports, weights, masses, max_length, lacking if insist else None):
        covered = supports.of(premise) * weights[:, 0]
        if covered.sum() < _LEAST_COVERED:
            return
        if not lacking(premise):
            yield premise
        elif not insist:
            return
        rows = np.flatnonzero(covered != 0)
        weights[:, 0] -= covered
        masses -= supports.masses(rows, np.column_stack([covered[rows], np.zeros(len(rows))]))


def _grow(
    supports: Supports,
    weights: Floats,
    masses: Floats,
    max_length: int,
    lacking: Callable[[Premise], bool] | None,
) -> Premise:
    """Add the condition with most FOIL gain while it is worth Schwarz's price of a parameter."""
    price = np.log(len(weights))
    rows, free = np.arange(len(weights)), np.ones(len(masses), np.bool_)
    premise: Premise = ()
    while len(premise) < max_length and free.any():
        if premise:
            masses = supports.masses(rows, weights)
        before = np.ones(len(rows)) @ weights
        gains = np.where(free, _foil_gains(masses, before), 0.0)
        best = int(np.argmax(gains > gains.max() - 1e-9))  # the first, whatever the rounding
        if gains[best] < 1e-6:
            break
        significant = _likelihood_ratio(masses[best], before - masses[best]) >= price
        if not (significant or (lacking and lacking(premise))):
            break
        premise += (best,)
        free &= supports.columns != supports.columns[best]
        degrees = supports.of_condition(best)[rows]
        kept = np.flatnonzero(degrees != 0)
        rows, weights = rows[kept], weights.take(kept, axis=0) * degrees[kept, None]
    return premise


def _foil_gains(masses: Floats, before: Floats) -> Floats:
    inside, outside = np.maximum(masses, 0).T
    with np.errstate(invalid="ignore", divide="ignore"):
        gains = xlogy(inside, inside / (inside + outside) * before.sum() / before[0])
    return np.where((inside > 1e-9) & (before[0] > 0), gains, 0.0)


def _likelihood_ratio(passing: Floats, failing: Floats) -> float:
    """The G statistic of the fourfold table."""
    cells = np.maximum([passing, failing], 0)
    expected = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / cells.sum()
    return float(2 * (xlogy(cells, cells) - xlogy(cells, expected)).sum())
