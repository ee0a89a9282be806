"""The best region of two ordered columns."""

from dataclasses import dataclass, replace
from math import log
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import xlogy

from incomplete.errors import InputError, check_choice, check_number
from incomplete.kernels import Floats, Ints
from incomplete.regions.constrained import best_constrained
from incomplete.regions.families import X_MONOTONE, family_code, heaviest_region
from incomplete.regions.goals import Goal, as_column
from incomplete.regions.grid import default_bins, equal_depth, make_axis, settle
from incomplete.regions.outcomes import Outcome
from incomplete.regions.pairs import choose_pairs
from incomplete.regions.result import Grid, Region
from incomplete.regions.splitting import Search, best_split, branch_and_bound, split_gain
from incomplete.ruleset.region import InRegion, as_mask
from incomplete.table import Table, encode
from incomplete.table.attribute import show
from incomplete.table.target import warn_of_another_order

OBJECTIVES = ("gain", "confidence", "support", "entropy", "variance")
MOST_DEFAULT_BINS = 50


def optimal_region(
    X: Any,
    y: Any,
    *,
    family: str = "rectilinear_convex",
    objective: str | None = None,
    min_support: float | None = None,
    min_confidence: float | None = None,
    theta: float | None = None,
    hit: Any = None,
    n_bins: int | None = None,
    max_probes: int = 1000,
    max_pairs: int | None = None,
) -> Region:
    """The best region of two columns for the rule "if a row is in the region, it is a hit".

    Each column is cut into buckets of about equal depth, and the region is a set of the pixels.
    Rows with a gap in either column or in `y` are left out, also from the total that support is a
    share of. The result says whether it is `exact`, and gives a `bound` on the optimum.

    Parameters
    ----------
    X
        Two columns of numbers, dates, durations or ordered categories. Given more, it returns
        the best region of any pair of such columns. So that a pair gains nothing from its gaps,
        pairs are compared by totals over rows, and `min_support` is then a share of all rows.
    y
        True or false for each row; classes for "entropy"; numbers for "variance".
    family
        "rectangle"; "x_monotone", connected and one interval in each bucket of x, where either
        column may be x; or "rectilinear_convex", connected and so in both directions.
    objective
        "gain", hits - theta * rows; "confidence"; "support"; "entropy", the mean entropy of the
        classes inside and outside, in bits; or "variance", that of the two sides' means. By
        default it follows from the threshold given, and is otherwise "gain".
    min_support, min_confidence, theta, hit
        As in `optimal_range`.
    n_bins
        Buckets a side. The default gives about 10 rows a pixel, with at most 50 a side.
    max_probes
        How long to go on improving confidence or support beyond the convex hull, in the two
        families for which these are NP-hard. With 0 it stops at the hull.
    max_pairs
        If there are more pairs of columns than this, search only those whose coarse grids tell
        most about `y`. Another pair may then do better, and the result says so. By default every
        pair is searched, of up to 200 columns.

    Examples
    --------
    >>> points = pd.DataFrame({"a": [1, 1, 2, 2], "b": [1, 2, 1, 2]})
    >>> region = optimal_region(points, [True, True, True, False], n_bins=2)
    >>> print(region.condition, region.exact)
    (a, b) in {a < 1.5; a >= 1.5 and b < 1.5} True

    References
    ----------
    Fukuda, Morimoto, Morishita and Tokuyama, "Data mining using two-dimensional optimized
    association rules", SIGMOD 1996; Yoda and others, "Computing optimized rectilinear regions for
    association rules", KDD 1997. The recurrences are reconstructed, and checked against
    exhaustive search. Branching on pixels is our own.
    """
    check_choice("objective", objective, (None, *OBJECTIVES))
    check_number("max_probes", max_probes, 0, whole=True)
    if n_bins is not None:
        check_number("n_bins", n_bins, 2, whole=True)
    if max_pairs is not None:
        check_number("max_pairs", max_pairs, 1, whole=True)
    goal = Goal.of(objective, min_support=min_support, min_confidence=min_confidence, theta=theta)
    table, column = encode(X), as_column(y, "y")
    if len(column) != table.n_rows:
        raise InputError(f"X has {table.n_rows:,} rows, but y has {len(column):,}.")
    warn_of_another_order(X, y)
    outcome = Outcome.read(column, goal.objective, hit)
    either_way = family_code(family, n_bins or 1) == X_MONOTONE
    pairs, n_pairs = choose_pairs(table, outcome, max_pairs)
    planes = pairs + [(b, a) for a, b in pairs if either_way]
    n_compared = int(np.isfinite(outcome.values).sum()) if table.n_attributes > 2 else None
    problem = _Problem(outcome, goal, family, n_bins, n_compared)
    region = problem.describe(table, problem.best_of(table, planes, max_probes))
    return replace(region, n_pairs=n_pairs, n_pairs_searched=len(pairs))


class _Found(NamedTuple):
    """A region of one plane. Its merit is the objective as a total to maximise."""

    pair: tuple[int, int]
    spans: Ints
    merit: float
    ceiling: float


def _by_merit(found: _Found) -> tuple[float, bool]:
    return -found.merit, not found.spans.any()


@dataclass(frozen=True)
class _Problem:
    outcome: Outcome
    goal: Goal
    family: str
    n_bins: int | None
    n_compared: int | None  # the rows that `min_support` is a share of, if not the grid's

    def best_of(self, table: Table, planes: list[tuple[int, int]], probes: int) -> _Found:
        """Every plane is solved up to its hull, and the probes go to those that might still win."""
        found = sorted((self.solve(table, pair, 0) for pair in planes), key=_by_merit)
        rivals = [i for i, each in enumerate(found) if each.ceiling > found[0].merit][:4]
        for i in rivals if probes and self.goal.objective in ("confidence", "support") else ():
            found[i] = self.solve(table, found[i].pair, probes // len(rivals))
        return min(found, key=_by_merit)._replace(ceiling=max(each.ceiling for each in found))

    def solve(self, table: Table, pair: tuple[int, int], probes: int) -> _Found:
        grid, counts, spread = self._grid(table, pair)
        family, objective = family_code(self.family), self.goal.objective
        if objective in ("entropy", "variance"):
            spans, gain, ceiling = _split(counts, Search(family, objective == "variance"))
            return _Found(pair, spans, gain * spread**2, ceiling * spread**2)
        rows, hits = grid.rows, counts[1].astype(np.int64)
        share = self.goal.share(int(rows.sum()), int(hits.sum()))
        if objective == "gain":
            spans = heaviest_region(
                1.0 * (share.denominator * hits - share.numerator * rows), family
            )
        elif objective == "support":
            spans, ceiling = best_constrained(rows, hits, family, 1, share, probes)
        else:
            min_rows = self.goal.min_rows(self.n_compared or int(rows.sum()))
            spans, ceiling = best_constrained(rows, hits, family, min_rows, None, probes)
        mask = as_mask(spans, rows.shape[1])
        n_rows, n_hits = int(rows[mask].sum()), int(hits[mask].sum())
        if objective == "gain":
            gain = float(n_hits - share * n_rows)
            return _Found(pair, spans, gain, gain)
        merit = n_rows if objective == "support" else n_hits / max(n_rows, 1)
        return _Found(pair, spans, merit, ceiling)

    def describe(self, table: Table, found: _Found) -> Region:
        grid, counts, _ = self._grid(table, found.pair)
        spans = settle(found.spans, grid.rows > 0, family_code(self.family))
        mask = as_mask(spans, grid.y.n_buckets)
        sides = np.array([counts[:, side].sum(axis=1) for side in (mask, ~mask)])
        summary = pd.DataFrame(
            {"rows": np.rint(sides.sum(axis=1)).astype(int)}, ["inside", "outside"]
        )
        if labels := self.outcome.labels:
            by_class = pd.DataFrame(sides.astype(int), summary.index, list(labels))
            summary = pd.concat([summary, by_class], axis=1)
            excess = sides[0] * sides[1].sum() - sides[1] * sides[0].sum()
            k = self.outcome.hit or int(excess.argmax())
            words = self.outcome.name + ("" if labels[k] is True else f" = {show(labels[k])}")
            grid = replace(grid, sums=counts[k], outcome=f"share of {words}")
        else:
            summary["mean"] = [grid.sums[mask].sum(), grid.sums[~mask].sum()] / summary["rows"]
        value, bound = (self._as_objective(each, counts) for each in (found.merit, found.ceiling))
        return Region(
            InRegion.on_grid(grid.x, grid.y, spans),
            self.family,
            self.goal.objective,
            value,
            bound,
            grid,
            mask,
            int(grid.rows[mask].sum()),
            float(grid.sums[mask].sum()),
            table.n_rows - int(grid.rows.sum()),
            summary,
        )

    def _as_objective(self, merit: float, counts: Floats) -> float:
        n_rows = max(round(counts.sum()), 1)
        if self.goal.objective == "entropy":
            return max(_entropy(counts.sum(axis=(1, 2))) - merit, 0.0) / n_rows / log(2)
        return merit / n_rows if self.goal.objective in ("support", "variance") else merit

    def _grid(self, table: Table, pair: tuple[int, int]) -> tuple[Grid, Floats, float]:
        """The grid, its counts by class, and the range of a quantity that was scaled into them."""
        rows = table.known[list(pair)].all(axis=0) & np.isfinite(self.outcome.values)
        n_bins = self.n_bins or default_bins(int(rows.sum()), MOST_DEFAULT_BINS)
        x, y = (
            make_axis(table.attributes[a], *equal_depth(table.codes[a, rows], n_bins)) for a in pair
        )
        shape = (x.n_buckets, y.n_buckets)
        pixels = (x.buckets(table) * shape[1] + y.buckets(table))[rows]
        counts = self.outcome.counts(rows, pixels, shape[0] * shape[1]).reshape(-1, *shape)
        sizes = np.rint(counts.sum(axis=0)).astype(np.int64)
        low, spread = self.outcome.extent(rows)
        sums = low * sizes + spread * counts[-1]
        return Grid(x, y, sizes, sums, f"mean {self.outcome.name}"), counts, spread


def _split(counts: Floats, search: Search) -> tuple[Ints, float, float]:
    """The best region found, its gain, and a bound on the gain."""
    counts = counts if search.by_variance else counts[counts.any(axis=(1, 2))]
    spans = np.zeros((counts.shape[1], 2), np.int64)
    if len(counts) < 2:
        return spans, 0.0, 0.0
    gain = best_split(counts, search, 1e-12, spans)
    if len(counts) == 2:
        return (spans, gain, gain) if spans.any() else (spans, 0.0, 0.0)
    # No region tells more than its pixels do, nor more than one bit, nor more about all the
    # classes than the best regions tell about each against the rest.
    rows, totals, ceiling = counts.sum(axis=0), counts.sum(axis=(1, 2)), 0.0
    for own in counts:
        rival = np.zeros_like(spans)
        ceiling += branch_and_bound(np.array([own, rows - own]), search, 0.0, rival)
        inside = counts[:, as_mask(rival, rows.shape[1])].sum(axis=1)
        if (rival_gain := split_gain(inside, totals, False)) > gain:
            spans, gain = rival, rival_gain
    ceiling = min(ceiling, totals.sum() * log(2), _entropy(totals) - _entropy(counts))
    return spans, gain, ceiling if ceiling > gain + 1e-9 else gain


def _entropy(counts: Floats) -> float:
    """The entropy of the classes (axis 0) in nats, summed over the rows."""
    sizes = counts.sum(axis=0)
    return float(xlogy(sizes, sizes).sum() - xlogy(counts, counts).sum())
