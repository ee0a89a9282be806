"""The best test at one node of a region tree: a cut in one column, or a region of two.

A region can follow far more noise than a cut, and the more the finer its grid. So tests compete by
their gain less a *cost*, the log of the number of tests of their kind. Both are in nats.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import comb, log
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Codes, Ints
from incomplete.regions.families import RECTANGLE, RECTILINEAR_CONVEX, STAIRCASE, X_MONOTONE
from incomplete.regions.grid import make_axis, settle
from incomplete.regions.splitting import Search, best_split, split_gain
from incomplete.ruleset import Condition, InRegion
from incomplete.trees.region_lines import Line
from incomplete.trees.region_scans import Sample, best_cut, pixel_counts, pixel_gain, screen

# The shapes that each family tries beside cuts, and whether the two columns are swapped. Staircases
# belong to both curved families, and are tried apart because there are far fewer of them.
SHAPES = {
    "cut": (),
    "rectangle": ((RECTANGLE, False),),
    "staircase": ((STAIRCASE, False),),
    "x_monotone": ((STAIRCASE, False), (X_MONOTONE, False), (X_MONOTONE, True)),
    "rectilinear_convex": ((STAIRCASE, False), (RECTILINEAR_CONVEX, False)),
}
BINS = (2, 3, 4, 6, 8, 12, 16, 24, 32)
SCREENING_BINS = 8
MOST_SCREENED_COLUMNS = 50
_ROUNDING = 1e-9


class Split(NamedTuple):
    branches: tuple[Condition, ...]
    gain: float
    cost: float


class _Side(NamedTuple):
    """A column cut into buckets."""

    line: Line
    starts: Ints
    buckets: Codes

    @property
    def size(self) -> int:
        return len(self.starts) + 1


@dataclass(frozen=True)
class Splitter:
    family: str
    min_rows: float
    rows_per_pixel: float
    max_pairs: int | None


class NodeSearch:
    """One unit of `split_gain` is `nats` nats."""

    def __init__(self, splitter: Splitter, sample: Sample, by_variance: bool, nats: float) -> None:
        self.splitter, self.sample, self.by_variance, self.nats = (
            splitter,
            sample,
            by_variance,
            nats,
        )
        self.most_pixels = sample.weights.sum() / splitter.rows_per_pixel + _ROUNDING

    def best_split(self, lines: list[Line]) -> Split | None:
        """The test with the greatest gain less cost, if any gains."""
        cuts = [self._cut(line) for line in lines]
        merits = [
            gain - line.cut_cost if gain else -np.inf
            for line, (gain, _) in zip(lines, cuts, strict=True)
        ]
        ranking = np.argsort(-np.round(merits, 9), kind="stable")
        line, (gain, start) = lines[ranking[0]], cuts[ranking[0]]
        cut = Split(line.branches(start), gain, log(len(lines)) + line.cut_cost) if gain else None

        # A region has no branch for not-applicable cells, so a cut must set them apart first.
        usable = [a for a in ranking if len(lines[a].levels) > 1 and lines[a].inapplicable is None]
        if self.splitter.family == "cut" or len(usable) < 2 or self.most_pixels < 4:
            return cut
        paired = usable[: MOST_SCREENED_COLUMNS if self.splitter.max_pairs else None]
        to_beat = cut.gain - cut.cost if cut else -np.inf
        pair_cost = log(comb(len(usable), 2))
        return self._best_region([lines[a] for a in sorted(paired)], pair_cost, to_beat) or cut

    def _search(self, shape: int) -> Search:
        return Search(shape, self.by_variance, self.splitter.min_rows)

    def _cut(self, line: Line) -> tuple[float, int]:
        gain, start = best_cut(line.counts, self._search(RECTANGLE))
        if line.inapplicable is not None:
            totals = line.inapplicable + line.counts.sum(axis=0)
            gain += split_gain(line.inapplicable, totals, self.by_variance)
        return (gain * self.nats if gain * self.nats > _ROUNDING else 0.0), start

    def _best_region(self, lines: list[Line], pair_cost: float, to_beat: float) -> Split | None:
        winner = None
        for first, second in self._grids(lines):
            counts = pixel_counts(
                first.buckets, second.buckets, first.size, second.size, self.sample
            )
            ceiling, _ = pixel_gain(counts, self.by_variance)
            grid_cost = pair_cost + first.line.order_cost + second.line.order_cost
            for shape, swapped in SHAPES[self.splitter.family]:
                x, y = (second, first) if swapped else (first, second)
                cost = grid_cost + log_size(shape, x.size, y.size)
                needed = (max(to_beat + cost, 0.0) + 1e-6) / self.nats
                if ceiling <= needed:
                    continue
                facing = counts.transpose(0, 2, 1).copy() if swapped else counts
                spans = np.zeros((x.size, 2), np.int64)
                if (gain := best_split(facing, self._search(shape), needed, spans)) > needed:
                    to_beat = gain * self.nats - cost
                    winner = x, y, shape, facing, spans, cost
        if winner is None:
            return None
        x, y, shape, counts, spans, cost = winner
        x_axis, y_axis = (make_axis(s.line.attribute, s.line.levels, s.starts) for s in (x, y))
        inside = InRegion.on_grid(x_axis, y_axis, settle(spans, counts.sum(axis=0) > 0, shape))
        return Split((inside, replace(inside, negated=True)), to_beat + cost, cost)

    def _grids(self, lines: list[Line]) -> Iterator[tuple[_Side, _Side]]:
        """Ever finer grids of the promising pairs, while their pixels have enough rows."""

        @cache
        def side(a: int, n_bins: int) -> _Side:
            return _Side(lines[a], *lines[a].bucket(n_bins))

        coarse = max(n for n in BINS if n <= SCREENING_BINS and n * n <= self.most_pixels)
        pairs = self._promising_pairs([side(a, coarse) for a in range(len(lines))])
        pixels_so_far = dict.fromkeys(pairs, 0)
        for n_bins in BINS:
            for a, b in pairs:
                pixels = min(len(lines[a].levels), n_bins) * min(len(lines[b].levels), n_bins)
                if pixels_so_far[a, b] < pixels <= self.most_pixels:
                    pixels_so_far[a, b] = pixels
                    yield side(a, n_bins), side(b, n_bins)

    def _promising_pairs(self, sides: list[_Side]) -> list[tuple[int, int]]:
        """The pairs whose pixels tell most beyond what they would by chance, the best first."""
        buckets, sizes = np.array([s.buckets for s in sides]), np.array([s.size for s in sides])
        chance = (self.sample.n_classes - 1) / 2 / self.nats
        promise = self.nats * np.concatenate(
            [
                screen(buckets, sizes, a, self.sample, self.by_variance, chance)
                for a in range(len(sides))
            ]
        )
        later, earlier = np.tril_indices(len(sides), -1)
        order_costs = np.array([s.line.order_cost for s in sides])
        promise -= order_costs[later] + order_costs[earlier]
        chosen = np.argsort(-promise.round(6), kind="stable")[: self.splitter.max_pairs]
        return list(zip(earlier[chosen].tolist(), later[chosen].tolist(), strict=True))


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
