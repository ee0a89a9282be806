"""The best test at one node of a region tree: a cut in one column, or a region of two.

A region can follow far more noise than a cut, and the more the finer its grid. So tests compete by
their gain less a *cost*, the log of the number of tests of their kind. Both are in nats.
"""

from dataclasses import dataclass, replace
from functools import cache
from math import comb, log
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Floats, Ints
from incomplete.regions.families import RECTANGLE, RECTILINEAR_CONVEX, STAIRCASE, X_MONOTONE
from incomplete.regions.grid import make_axis, settle
from incomplete.regions.pixels import (
    GAP,
    SCREENING_BINS,
    Buckets,
    all_pairs,
    pixel_counts,
    pixel_gains,
)
from incomplete.regions.splitting import STEPS_AT_ONCE, Search, best_split
from incomplete.ruleset import Condition, InRegion
from incomplete.table import Table
from incomplete.table.gaps import N_GAP_CODES
from incomplete.trees.region_grids import BINS, bucket, grids_of
from incomplete.trees.region_lines import Lines, best_cuts, fill_lines
from incomplete.trees.tallying import Tally
from incomplete.trees.training import Records

# The shapes that each family tries beside cuts, and whether the two columns are swapped. Staircases
# belong to both curved families, and are tried apart because there are far fewer of them.
SHAPES = {
    "cut": (),
    "rectangle": ((RECTANGLE, False),),
    "staircase": ((STAIRCASE, False),),
    "x_monotone": ((STAIRCASE, False), (X_MONOTONE, False), (X_MONOTONE, True)),
    "rectilinear_convex": ((STAIRCASE, False), (RECTILINEAR_CONVEX, False)),
}
MOST_SCREENED_COLUMNS = 50
_ROUNDING = 1e-9


class Split(NamedTuple):
    branches: tuple[Condition, ...]
    gain: float
    cost: float


@dataclass(frozen=True)
class Options:
    family: str
    min_rows: float
    rows_per_pixel: float
    max_pairs: int | None


class Splitter:
    """What the searches at all the nodes share."""

    def __init__(self, table: Table, options: Options, n_labels: int) -> None:
        """A quantity has no labels."""
        self.attributes, self.codes = table.attributes, np.ascontiguousarray(table.codes)
        self.options, self.by_variance = options, not n_labels
        self.n_levels = np.array([each.n_levels for each in self.attributes], np.int64)
        self.unordered = np.array([not each.is_ordered for each in self.attributes])
        shapes = range(STAIRCASE + 1)
        self.searches = [Search(shape, self.by_variance, options.min_rows) for shape in shapes]
        self.tally = Tally.of(self.n_levels, n_labels or 2)
        self.room = np.full(self.n_levels.max() + N_GAP_CODES, GAP, np.uint8)

    def scan(self, cases: Records, n_classes: int) -> tuple[Lines, Floats, Ints]:
        """Each column's values in order, the gain of its best cut and the first place above it."""
        n_columns, n_places = len(self.codes), np.minimum(self.n_levels, len(cases)).sum()
        lines = Lines(
            np.zeros(n_columns + 1, np.int64),
            np.empty(n_places, np.int32),
            np.empty((n_places, n_classes)),
            np.empty((n_columns, n_classes)),
        )
        gains, starts = np.empty(n_columns), np.empty(n_columns, np.int64)
        step = 1 + STEPS_AT_ONCE // (len(cases) * n_classes)
        for first in range(0, n_columns, step):
            some, part = slice(first, first + step), lines.part(first, first + step)
            fill_lines(self.codes[some], self.n_levels[some], cases, self.tally, part)
            for a in self.unordered[some].nonzero()[0].tolist():
                part.order_by_classes(a)
            gains[some] = best_cuts(part, self.searches[RECTANGLE], starts[some])
        return lines, gains, starts


class _Region(NamedTuple):
    x: int  # among the paired columns
    y: int
    grid: int
    shape: int
    counts: Floats
    spans: Ints
    gain: float
    cost: float


class NodeSearch:
    """The search at one node. One unit of `split_gain` is `nats` nats."""

    def __init__(self, splitter: Splitter, cases: Records, n_classes: int, nats: float) -> None:
        self.splitter, self.cases, self.nats = splitter, cases, nats
        n_pixels = cases["weight"].sum() / splitter.options.rows_per_pixel + _ROUNDING
        self.most_pixels = int(min(n_pixels, BINS[-1] ** 2))
        self.lines, self.cut_gains, self.cut_starts = splitter.scan(cases, n_classes)
        self.n_places = self.lines.offsets[1:] - self.lines.offsets[:-1]
        # Putting categories in order by their classes is a choice to pay for.
        self.order_costs = splitter.unordered * np.maximum(self.n_places - 2, 0) * log(2)

    def best_split(self) -> Split | None:
        """The test with the greatest gain less cost, if any gains."""
        options, gains = self.splitter.options, self.nats * self.cut_gains
        n_cuts = np.where(self.order_costs, 2, np.maximum(self.n_places - 1, 1))
        costs = log(len(gains)) + self.order_costs + np.log(n_cuts)
        merits = np.where(gains > _ROUNDING, gains - costs, -np.inf)
        ranking = (-merits.round(9)).argsort(kind="stable")
        a = ranking[0]

        # A region has no branch for not-applicable cells, so a cut must set them apart first.
        usable = ranking[((self.n_places > 1) & ~self.lines.inapplicable.any(axis=1))[ranking]]
        if options.family != "cut" and len(usable) > 1 and self.most_pixels >= 4:
            paired = np.sort(usable[: MOST_SCREENED_COLUMNS if options.max_pairs else None])
            if region := self._best_region(paired, log(comb(len(usable), 2)), float(merits[a])):
                return region
        if gains[a] <= _ROUNDING:
            return None
        line = self.lines.line(a, self.splitter.attributes[a])
        return Split(line.branches(self.cut_starts[a]), gains[a], costs[a])

    def _best_region(self, paired: Ints, pair_cost: float, to_beat: float) -> Split | None:
        splitter, order_costs = self.splitter, self.order_costs[paired]
        buckets, firsts = bucket(paired, splitter.codes, self.cases, self.lines, splitter.room)
        n_places, winner = np.minimum(self.n_places[paired], BINS[-1]).tolist(), None
        for a, b in self._promising_pairs(buckets, order_costs):
            grids = grids_of(n_places[a], n_places[b], self.most_pixels)
            cost = pair_cost + float(order_costs[a] + order_costs[b])
            if found := self._best_of_pair(buckets.condensed(a, b), a, b, grids, cost, to_beat):
                winner, to_beat = found, found.gain - found.cost
        if winner is None:
            return None
        axes = []
        for c in (winner.x, winner.y):
            line = self.lines.line(paired[c], splitter.attributes[paired[c]])
            starts = firsts[c, winner.grid, 1 : buckets.maps[c, winner.grid, GAP]]
            axes.append(make_axis(line.attribute, line.levels, starts))
        spans = settle(winner.spans, winner.counts.sum(axis=0) > 0, winner.shape)
        inside = InRegion.on_grid(axes[0], axes[1], spans)
        return Split((inside, replace(inside, negated=True)), winner.gain, winner.cost)

    def _best_of_pair(
        self,
        buckets: Buckets,
        a: int,
        b: int,
        grids: tuple[int, ...],
        pair_cost: float,
        to_beat: float,
    ) -> _Region | None:
        """The best region on ever finer grids, if its gain less cost is more than `to_beat`."""
        splitter, winner = self.splitter, None
        tasks = np.array([(a, b, grid) for grid in grids], np.int64)
        ceilings = pixel_gains(*buckets, tasks, splitter.by_variance, 0.0).tolist()
        sizes = {c: buckets.maps[c, :, GAP].tolist() for c in (a, b)}
        for grid, ceiling in zip(grids, ceilings, strict=True):
            for shape, swapped in SHAPES[splitter.options.family]:
                x, y = (b, a) if swapped else (a, b)
                cost = pair_cost + log_size(shape, sizes[x][grid], sizes[y][grid])
                needed = (max(to_beat + cost, 0.0) + 1e-6) / self.nats
                if ceiling <= needed:
                    continue
                counts = pixel_counts(*buckets, x, y, grid)
                spans = np.zeros((sizes[x][grid], 2), np.int64)
                if (gain := best_split(counts, splitter.searches[shape], needed, spans)) > needed:
                    winner = _Region(x, y, grid, shape, counts, spans, gain * self.nats, cost)
                    to_beat = winner.gain - cost
        return winner

    def _promising_pairs(self, buckets: Buckets, order_costs: Floats) -> list[list[int]]:
        """The pairs whose pixels tell most beyond what they would by chance, the best first."""
        coarse = sum(n <= SCREENING_BINS and n * n <= self.most_pixels for n in BINS) - 1
        pairs = all_pairs(len(order_costs))
        promise = buckets.promise(pairs, coarse, self.splitter.by_variance, self.nats)
        promise -= order_costs[pairs].sum(axis=1)
        chosen = (-promise.round(6)).argsort(kind="stable")[: self.splitter.options.max_pairs]
        best: list[list[int]] = pairs[chosen].tolist()
        return best


@cache
def log_size(shape: int, width: int, height: int) -> float:
    """About the log of the number of ways in which regions of a shape split a grid."""
    intervals, outlines = comb(height + 1, 2), comb(width + height, width)
    if shape == RECTANGLE:
        return log(comb(width + 1, 2) * intervals)
    if shape == STAIRCASE:  # rising or falling
        return log(2 * outlines)
    if shape == X_MONOTONE:  # two thirds of all intervals touch a given one; either column is x
        return log(2 * intervals) + (width - 1) * log(2 * intervals / 3 + 1)
    return log(outlines**2 / 2)  # an upper and a lower outline
