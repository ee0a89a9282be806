"""The grids of pairs of columns at one node of a region tree.

A column is cut once, into *fine* buckets at the cuts of all its grids together. Each grid then
joins runs of those, so a large node reads its cases once for all the grids of a pair.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.kernels.weights import total, x_log_x
from incomplete.regions.splitting import class_totals
from incomplete.trees.region_lines import Lines
from incomplete.trees.training import CASE, Records

Bytes = NDArray[np.uint8]

BINS = (2, 3, 4, 6, 8, 12, 16, 24, 32)  # the most buckets a side, of each grid
FINE = len(BINS)  # in place of a grid: the fine buckets themselves
GAP = 63  # in place of a fine bucket; the quantiles of BINS make at most 48


class Buckets(NamedTuple):
    """A node's cases in the fine buckets of some columns."""

    fine: Bytes  # columns x cases
    maps: Bytes  # columns x grids x fine buckets: its bucket there; that of GAP is their number
    cases: Records
    n_classes: int

    def condensed(self, a: int, b: int) -> "Buckets":
        """Enough for the grids of one pair: a case for each class and fine pixel, if far fewer."""
        n_cells = self.n_classes * int(self.maps[a, FINE, GAP]) * int(self.maps[b, FINE, GAP])
        if len(self.cases) < 2 * n_cells + 1000:
            return self
        counts = pixel_counts(*self, a, b, FINE)
        labels, x, y = cells = counts.nonzero()
        fine, cases = np.empty((len(self.fine), len(x)), np.uint8), np.empty(len(x), CASE)
        fine[a], fine[b], cases["label"], cases["weight"] = x, y, labels, counts[cells]
        return self._replace(fine=fine, cases=cases)


def bucket(
    columns: Ints, codes: Codes, cases: Records, lines: Lines, room: Bytes
) -> tuple[Buckets, Ints]:
    """The buckets of some columns, and columns x grids x buckets: the first place of each.

    `room` has an entry for each code of any column, and holds GAP at the negative ones.
    """
    maps = np.zeros((len(columns), FINE + 1, GAP + 1), np.uint8)
    fine, firsts = np.empty((len(columns), len(cases)), np.uint8), np.zeros(maps.shape, np.int64)
    _fill_buckets(columns, codes, cases, lines, room, fine, maps, firsts)
    return Buckets(fine, maps, cases, lines.counts.shape[1]), firsts


@kernel
def _fill_buckets(
    columns: Ints,
    codes: Codes,
    cases: Records,
    lines: Lines,
    by_code: Bytes,
    fine: Bytes,
    maps: Bytes,
    firsts: Ints,
) -> None:
    offsets, levels, counts, _ = lines
    for c in range(len(columns)):
        first, stop = offsets[columns[c]], offsets[columns[c] + 1]
        _cut_grids(counts[first:stop], maps[c], firsts[c])
        for each in range(maps[c, FINE, GAP]):
            for place in range(first + firsts[c, FINE, each], first + firsts[c, FINE, each + 1]):
                by_code[levels[place]] = each
        for i in range(len(cases)):
            fine[c, i] = by_code[codes[columns[c], np.uint64(cases[i]["row"])]]


@kernel
def _cut_grids(counts: Floats, maps: Bytes, firsts: Ints) -> None:
    """`grid.bucket_starts` for all of BINS: each quantile moves to the nearest change of value."""
    middles, weight = np.empty(len(counts)), 0.0  # the weight up to the middle of each place
    for place in range(len(counts)):
        size = 0.0
        for k in range(counts.shape[1]):
            size += counts[place, k]
        middles[place], weight = weight + size / 2, weight + size
    for grid in range(FINE):
        n_bins, last = min(BINS[grid], len(counts)), 0
        for quantile in range(1, n_bins):
            low, high = (1, len(counts) - 1) if n_bins < len(counts) else (quantile, quantile)
            while low < high:
                if middles[(low + high) // 2] < quantile * weight / n_bins:
                    low = (low + high) // 2 + 1
                else:
                    high = (low + high) // 2
            last += low > firsts[grid, last]
            firsts[grid, last] = low
        firsts[grid, last + 1], maps[grid, GAP] = len(counts), last + 1
    each = 0
    while firsts[FINE, each] < len(counts):  # merge the grids' cuts
        firsts[FINE, each + 1], maps[FINE, each] = len(counts), each
        for grid in range(FINE):
            own = np.int64(maps[grid, max(each - 1, 0)])
            maps[grid, each] = own = own + (firsts[grid, own + 1] == firsts[FINE, each])
            firsts[FINE, each + 1] = min(firsts[FINE, each + 1], firsts[grid, own + 1])
        each += 1
    maps[FINE, GAP] = each


@kernel
def pixel_counts(
    fine: Bytes, maps: Bytes, cases: Records, n_classes: int, a: int, b: int, grid: int
) -> Floats:
    """Classes x columns x rows of a grid of two columns, of the cases that know both values."""
    x, y, x_map, y_map = fine[a], fine[b], maps[a, grid], maps[b, grid]
    width, height = np.int64(x_map[GAP]), np.int64(y_map[GAP])
    # Gaps are counted in a margin, since a test for them could not be predicted.
    wider = np.zeros((n_classes, width + 1, height + 1))
    for i in range(np.uint64(len(cases))):
        wider[np.uint64(cases[i]["label"]), x_map[x[i]], y_map[y[i]]] += cases[i]["weight"]
    counts = np.zeros((n_classes, width, height))
    for k in range(n_classes):
        for column in range(width):
            for row in range(height):
                counts[k, column, row] = wider[k, column, row]
    return counts


@kernel
def _pixel_gain(counts: Floats, by_variance: bool, chance: float) -> float:
    """The gain of telling all pixels apart, which no region passes, less `chance` for each used."""
    totals = class_totals(counts)
    n_rows = total(totals)
    if n_rows == 0:
        return 0.0
    gain = -(totals[0] ** 2) / n_rows if by_variance else x_log_x(n_rows)
    for k in range(0 if by_variance else len(counts)):
        gain -= x_log_x(totals[k])
    for column in range(counts.shape[1]):
        for row in range(counts.shape[2]):
            size = 0.0
            for k in range(len(counts)):
                size += counts[k, column, row]
                gain += 0.0 if by_variance else x_log_x(counts[k, column, row])
            if size > 0:
                gain += counts[0, column, row] ** 2 / size if by_variance else -x_log_x(size)
                gain -= chance
    return float(gain)


@kernel
def pixel_gains(
    fine: Bytes,
    maps: Bytes,
    cases: Records,
    n_classes: int,
    tasks: Ints,
    by_variance: bool,
    chance: float,
) -> Floats:
    """`_pixel_gain` for each task: two columns and a grid."""
    gains = np.empty(len(tasks))
    for task in range(len(tasks)):
        a, b, grid = tasks[task, 0], tasks[task, 1], tasks[task, 2]
        counts = pixel_counts(fine, maps, cases, n_classes, a, b, grid)
        gains[task] = _pixel_gain(counts, by_variance, chance)
    return gains
