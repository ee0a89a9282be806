"""The region of best confidence or support on a grid of counts.

For rectangles this is exact. For the other families it is NP-hard: hand probing finds the two hull
vertices on either side of the threshold, and their chord bounds the optimum. Fixing a pixel on
which the two differ, once in and once out, gives two smaller problems of the same kind. That goes
on, highest bound first, until the optimum is proved or the probes run out.
"""

import heapq
from fractions import Fraction
from itertools import count
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Ints, kernel
from incomplete.regions.families import RECTANGLE, heaviest_region
from incomplete.regions.sweeps import best_confidence_run, best_support_run, is_surer
from incomplete.ruleset.region import as_mask

Fixed = tuple[tuple[int, int, bool], ...]  # the column and row of a pixel, and whether it is in


class Point(NamedTuple):
    rows: int
    hits: int
    spans: Ints


class Linear(NamedTuple):
    """A linear function of a region's rows and hits."""

    per_row: int
    per_hit: int
    constant: int = 0

    def at(self, point: Point) -> int:
        return self.per_row * point.rows + self.per_hit * point.hits + self.constant


def best_constrained(
    rows: Ints, hits: Ints, family: int, min_rows: int, min_confidence: Fraction | None, probes: int
) -> tuple[Ints, float]:
    """A region, and a bound on the objective: rows if `min_confidence` is set, else confidence.

    The bound is the region's own value if it is proved best, and 0 if none can qualify.
    """
    if min_rows > rows.sum():
        return np.zeros((len(rows), 2), np.int64), 0.0
    search = _Search(rows, hits, family, min_rows, min_confidence)
    bound = search.value(search.best) if family == RECTANGLE else search.run(probes)
    return search.best.spans, float(bound)


class _Search:
    def __init__(
        self, rows: Ints, hits: Ints, family: int, min_rows: int, share: Fraction | None
    ) -> None:
        self.rows, self.hits, self.family, self.min_rows = rows, hits, family, min_rows
        self.by_support = share is not None
        self.slack = Linear(1, 0, -min_rows)  # a region qualifies where this is not negative
        if share is not None:
            self.slack = Linear(-share.numerator, share.denominator)
        self.n_probes = 0
        self.best = self._best_rectangle()  # every family holds the rectangles

    def value(self, point: Point) -> Fraction:
        return Fraction(point.rows) if self.by_support else Fraction(point.hits, point.rows)

    def run(self, probes: int) -> Fraction:
        """Improve `best`, and return the least bound proved."""
        ticket = count()
        most = Fraction(int(self.rows.sum()))
        queue: list[tuple[Fraction, int, Fixed]] = [(-most, next(ticket), ())]
        while queue and -queue[0][0] > self.value(self.best):
            if self.n_probes > probes:
                return -queue[0][0]
            inherited, _, fixed = heapq.heappop(queue)
            bound, pixel = self._bound(fixed)
            if pixel is not None:
                for inside in (True, False):
                    branch = (*fixed, (*pixel, inside))
                    heapq.heappush(queue, (max(-bound, inherited), next(ticket), branch))
        return self.value(self.best)

    def _bound(self, fixed: Fixed) -> tuple[Fraction, tuple[int, int] | None]:
        """A bound on the regions that obey `fixed`, and a pixel to branch on if one may be best."""
        safe = self._probe(self.slack, fixed)
        if safe is None or self.slack.at(safe) < 0:
            return Fraction(0), None
        while True:  # what is better than the best so far depends on the best so far
            best = self.best
            lead = Linear(1, 0, -best.rows) if self.by_support else Linear(-best.hits, best.rows)
            bold = self._probe(lead, fixed)
            if bold is None or lead.at(bold) <= 0:
                return Fraction(0), None
            if self.slack.at(bold) < 0:
                break
        safe, bold = self._narrow(safe, bold, fixed)
        along = Fraction(self.slack.at(safe), self.slack.at(safe) - self.slack.at(bold))
        room = lead.at(safe) + along * (lead.at(bold) - lead.at(safe))
        if room < 1:  # a region's lead is a whole number
            return Fraction(0), None
        height = self.rows.shape[1]
        disputed = self.rows * (as_mask(safe.spans, height) ^ as_mask(bold.spans, height))
        scale = 1 if self.by_support else best.rows * self.min_rows
        return self.value(best) + Fraction(int(room), scale), divmod(int(disputed.argmax()), height)

    def _narrow(self, safe: Point, bold: Point, fixed: Fixed) -> tuple[Point, Point]:
        """Probe across the chord from a region that qualifies to one that does not, until they
        are neighbours on the hull."""
        while True:
            normal = Linear(safe.hits - bold.hits, bold.rows - safe.rows)
            if not self.by_support:
                normal = Linear(-normal.per_row, -normal.per_hit)
            found = self._probe(normal, fixed)
            if found is None or normal.at(found) <= normal.at(safe):
                return safe, bold
            safe, bold = (found, bold) if self.slack.at(found) >= 0 else (safe, found)

    def _probe(self, linear: Linear, fixed: Fixed) -> Point | None:
        """The region that obeys `fixed` and is highest on `linear`. It may become the best."""
        self.n_probes += 1
        weights = float(linear.per_row) * self.rows + float(linear.per_hit) * self.hits
        decisive = np.abs(weights).sum() + 1
        for column, row, inside in fixed:
            weights[column, row] += decisive if inside else -decisive
        spans = heaviest_region(weights, self.family)
        if any((spans[c, 0] <= row < spans[c, 1]) != inside for c, row, inside in fixed):
            return None
        point = self._point(spans)
        if self.slack.at(point) >= 0 and self.value(point) > self.value(self.best):
            self.best = point
        return point

    def _point(self, spans: Ints) -> Point:
        mask = as_mask(spans, self.rows.shape[1])
        return Point(int(self.rows[mask].sum()), int(self.hits[mask].sum()), spans)

    def _best_rectangle(self) -> Point:
        best = np.zeros(6, np.int64)
        min_rows = 0 if self.by_support else self.min_rows
        numerator, denominator = -self.slack.per_row, self.slack.per_hit
        for left in range(len(self.rows)):
            _improve(self.rows, self.hits, left, min_rows, numerator, denominator, best)
        spans = np.zeros((len(self.rows), 2), np.int64)
        spans[best[2] : best[3]] = best[4:]
        return self._point(spans)


@kernel
def _improve(
    rows: Ints, hits: Ints, left: int, min_rows: int, numerator: int, denominator: int, best: Ints
) -> None:
    """Solve the range problem on each band of columns from `left`: for confidence if `min_rows` is
    set, else for support. `best` holds a rectangle's rows, hits, left, right, low and high."""
    height = rows.shape[1]
    band = np.zeros((2, height), np.int64)
    sums = np.zeros((3, height + 1), np.int32)  # rows, hits and the end of each bucket with rows
    for right in range(left, len(rows)):
        n = 0
        for row in range(height):
            band[0, row] += rows[right, row]
            band[1, row] += hits[right, row]
            if band[0, row]:
                n += 1
                sums[0, n] = sums[0, n - 1] + band[0, row]
                sums[1, n] = sums[1, n - 1] + band[1, row]
                sums[2, n] = row + 1
        if min_rows:
            s, t = best_confidence_run(sums[0, : n + 1], sums[1, : n + 1], min_rows)
        else:
            s, t = best_support_run(sums[0, : n + 1], sums[1, : n + 1], numerator, denominator)
        n_rows, n_hits = sums[0, t] - sums[0, s], sums[1, t] - sums[1, s]
        is_larger = (n_rows, n_hits) > (best[0], best[1])
        if is_surer(n_rows, n_hits, best[0], best[1]) if min_rows else is_larger:
            best[0], best[1], best[2], best[3] = n_rows, n_hits, left, right + 1
            best[4], best[5] = sums[2, s], sums[2, t]
