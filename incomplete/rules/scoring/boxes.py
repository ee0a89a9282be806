"""The search for one rule of a scorecard.

A premise is a box: for each of a few columns, the bins that pass. It is climbed to, each step
changing the one column that helps most, whether by adding, moving or dropping its condition.
"""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bools, Floats, Ints, kernel
from incomplete.rules.scoring.bins import PASSING, Bytes, Layout, write_gap_test

RIDGE = 1.0  # shrinks a rule's weight
TOLL = 0.02  # the share of a rule's gain that each condition must add, on top of its price
N_OPENINGS = 12
VALUE_COST = 0.5  # of each category listed after the first; a bound costs 1
NEGATION_COST = 0.001  # only so that `= a` is preferred to `!= b`


class Box(NamedTuple):
    """Column a lets the bins `passes[a]` pass, unless `costs[a]` is 0: then it is not tested."""

    passes: Bools
    costs: Floats

    @property
    def columns(self) -> Ints:
        return np.flatnonzero(self.costs)

    def rows(self, cells: Bytes) -> Ints:
        rows = np.arange(len(cells))
        for a in self.columns:
            rows = rows[self.passes[a].take(cells[rows, a])]
        return rows

    def changed(self, a: int, other: Box) -> Box:
        """This box with the other's condition on column a."""
        passes, costs = self.passes.copy(), self.costs.copy()
        passes[a], costs[a] = other.passes[a], other.costs[a]
        return Box(passes, costs)


class Goal(NamedTuple):
    """What points for one class would do to the log loss, row by row."""

    slopes: Floats  # they sum to 0, since the class's base takes up the rest
    curvatures: Floats
    total_curvature: float
    price: float  # of a condition, in the units of the loss


class Search(NamedTuple):
    cells: Bytes
    layout: Layout
    max_length: int

    def empty(self) -> Box:
        n_columns = len(self.layout.sizes)
        return Box(np.ones((n_columns, self.layout.width), np.bool_), np.zeros(n_columns))

    def climb(self, goal: Goal, box: Box) -> tuple[float, Box]:
        """The box at which no step helps any more, and its worth: its gain less its price."""
        worth = -np.inf
        while True:
            worths, steps = self.steps(goal, box)
            a = int(worths.argmax())
            if not worths[a] > worth + 1e-6:
                return worth, box
            worth, box = float(worths[a]), box.changed(a, steps)

    def explore(self, goal: Goal) -> tuple[float, Box]:
        """Climb from several first conditions, to find columns that speak only together.

        Each opening puts one column round one of the rows that most need a rule.
        """
        columns = np.argsort(-self.steps(goal, self.empty())[0], kind="stable")[:N_OPENINGS]
        needy = np.argsort(-goal.slopes, kind="stable")
        found = [(-np.inf, self.empty())]
        for a, row in zip(columns, needy, strict=False):
            size, own = self.layout.sizes[a], self.cells[row, a]
            if own < size and size > 1:
                bins, box = np.arange(self.layout.width), self.empty()
                half = ((bins < size // 2) == (own < size // 2)) & (bins < size)
                box.passes[a] = half if self.layout.ordered[a] else bins == own
                box.passes[a, size + PASSING], box.costs[a] = True, 1
                if self.layout.ordered[a] or own < size - 1:
                    found.append(self.climb(goal, box))
        return max(found, key=lambda each: each[0])

    def steps(self, goal: Goal, box: Box) -> tuple[Floats, Box]:
        """For each column, the worth of the box with the best condition on it, and those."""
        tested, steps = box.columns, self.empty()
        sums = np.zeros((*box.passes.shape, 2))
        _sum_bins(self.cells, box.passes, tested, goal.slopes, goal.curvatures, sums)
        worths = np.empty(len(box.costs))
        _best_conditions(sums, self.layout, goal, box.costs, self.max_length, steps, worths)
        return worths, steps


@kernel
def _sum_bins(
    cells: Bytes, passes: Bools, tested: Ints, slopes: Floats, curvatures: Floats, sums: Floats
) -> None:
    """Add up the slopes and curvatures in each column's bins, over the rows that pass the
    conditions on all the other columns."""
    for row in range(len(cells)):
        n_failed = failed = 0
        for a in tested:
            fails = 1 - passes[a, cells[row, a]]
            n_failed += fails
            failed += fails * a
        slope, curvature = slopes[row], curvatures[row]
        if n_failed == 0:
            for a in range(cells.shape[1]):
                b = cells[row, a]
                sums[a, b, 0] += slope
                sums[a, b, 1] += curvature
        elif n_failed == 1:
            sums[failed, cells[row, failed], 0] += slope
            sums[failed, cells[row, failed], 1] += curvature


@kernel
def _worth(slope: float, curvature: float, cost: float, goal: Goal) -> float:
    """Newton's estimate of the fall in loss from giving points to some rows, less their price.

    Of a set of rows and its complement, the smaller wins, so that strange rows go with the many.
    """
    spread = curvature * (1 - 0.999 * curvature / goal.total_curvature)
    gain = 0.5 * slope * abs(slope) / (spread + RIDGE)
    return gain / (1 + TOLL * cost) - goal.price * cost


@kernel
def _best_conditions(
    sums: Floats, layout: Layout, goal: Goal, costs: Floats, most: int, steps: Box, worths: Floats
) -> None:
    length, cost = 0, 0.0
    for each in costs:
        length += each > 0
        cost += each
    order, trial = np.arange(sums.shape[1]), np.empty(sums.shape[1], np.bool_)
    for a in range(len(costs)):
        worths[a] = -np.inf
        if costs[a] == 0 and length == most:
            continue
        size, ordered, passes = layout.sizes[a], layout.ordered[a], steps.passes[a]
        others = cost - costs[a]
        _arrange(sums[a], size, ordered, order)
        worths[a], steps.costs[a] = _best_run(sums[a], order, size, ordered, others, goal, passes)
        for test in range(layout.gap_tests.shape[1]):
            if layout.gap_tests[a, test]:
                write_gap_test(test, size, trial)
                slope = curvature = 0.0
                for b in range(len(trial)):
                    slope += trial[b] * sums[a, b, 0]
                    curvature += trial[b] * sums[a, b, 1]
                worth = _worth(slope, curvature, others + 1, goal)
                if worth > worths[a] - 1e-9:
                    worths[a], steps.costs[a] = worth, 1.0
                    write_gap_test(test, size, passes)
        if length > (costs[a] > 0):  # some other column is tested, so this one need not be
            slope, curvature = _totals(sums[a])
            worth = _worth(slope, curvature, others, goal)
            if worth >= worths[a]:
                worths[a], steps.costs[a] = worth, 0.0


@kernel
def _totals(sums: Floats) -> tuple[float, float]:
    slope = curvature = 0.0
    for b in range(len(sums)):
        slope += sums[b, 0]
        curvature += sums[b, 1]
    return slope, curvature


@kernel
def _arrange(sums: Floats, size: int, ordered: bool, order: Ints) -> None:
    """Put a column's bins in an order in which the good conditions are runs.

    Categories go by how far they stand out from the column, so an empty one lands in the middle.
    """
    slope, curvature = _totals(sums)
    keys = np.zeros(size)
    for b in range(size):
        if not ordered:
            keys[b] = (sums[b, 0] - sums[b, 1] * slope / (curvature + RIDGE)) / (sums[b, 1] + RIDGE)
        place = b
        while place and keys[order[place - 1]] < keys[b]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = b


@kernel
def _best_run(
    sums: Floats, order: Ints, size: int, ordered: bool, others: float, goal: Goal, passes: Bools
) -> tuple[float, float]:
    """Write the best run of `order[:size]`, short of all, to `passes`; give its worth and cost."""
    best, best_cost, best_first, best_last = -np.inf, 1.0, 0, -1
    for first in range(size):
        slope, curvature = sums[size + PASSING, 0], sums[size + PASSING, 1]
        negated = False
        for last in range(first, size if first else size - 1):
            slope += sums[order[last], 0]
            curvature += sums[order[last], 1]
            if ordered:
                cost = 0.0 + (first > 0) + (last < size - 1)
            else:  # with the bin of all other categories in the run, those outside are listed
                negated |= order[last] == size - 1
                listed = size - (last - first + 1) if negated else last - first + 1
                cost = 1 + VALUE_COST * (listed - 1) + NEGATION_COST * negated
                if listed == size - 1 > 1:  # all that are known, or none
                    continue
            worth = _worth(slope, curvature, others + cost, goal)
            if worth > best:
                best, best_cost, best_first, best_last = worth, cost, first, last
    for b in range(len(passes)):
        passes[b] = b == size + PASSING
    for place in range(best_first, best_last + 1):
        passes[order[place]] = True
    return best, best_cost
