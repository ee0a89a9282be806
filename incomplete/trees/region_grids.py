"""The grids of pairs of columns at one node of a region tree.

A column is cut once, into *fine* buckets at the cuts of all its grids together. Each grid then
joins runs of those, so a large node reads its cases once for all the grids of a pair.
"""

from functools import lru_cache

import numpy as np

from incomplete.kernels import Codes, Floats, Ints, as_int, kernel
from incomplete.regions.pixels import GAP, Buckets, Bytes
from incomplete.trees.region_lines import Lines
from incomplete.trees.training import Records

BINS = (2, 3, 4, 6, 8, 12, 16, 24, 32)  # the most buckets a side of each grid; together, 48
FINE = len(BINS)  # the last grid, of the fine buckets themselves


def bucket(
    columns: Ints, codes: Codes, cases: Records, lines: Lines, by_code: Bytes
) -> tuple[Buckets, Ints]:
    """The buckets of some columns, and columns x grids x buckets: the first place of each.

    `by_code` is room for a bucket for each code of any column, and holds GAP at the negative ones.
    """
    maps = np.zeros((len(columns), FINE + 1, GAP + 1), np.uint8)
    fine, firsts = np.empty((len(columns), len(cases)), np.uint8), np.zeros(maps.shape, np.int64)
    _fill_buckets(columns, codes, cases, lines, by_code, fine, maps, firsts)
    classes, weights = cases["label"].copy(), cases["weight"].copy()
    return Buckets(fine, maps, classes, weights, lines.counts.shape[1]), firsts


@lru_cache(2**12)
def grids_of(width: int, height: int, most_pixels: int) -> tuple[int, ...]:
    """The grids of two columns with so many values, while they grow finer and have enough rows."""
    sizes = [0, *(min(width, n_bins) * min(height, n_bins) for n_bins in BINS)]
    return tuple(grid for grid in range(FINE) if sizes[grid] < sizes[grid + 1] <= most_pixels)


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
        _merge_grids(stop - first, maps[c], firsts[c])
        for each in range(maps[c, FINE, GAP]):
            for place in range(first + firsts[c, FINE, each], first + firsts[c, FINE, each + 1]):
                by_code[levels[place]] = each
        for i in range(len(cases)):
            fine[c, i] = by_code[codes[columns[c], np.uint64(cases[i]["row"])]]


@kernel
def _cut_grids(counts: Floats, maps: Bytes, firsts: Ints) -> None:
    """`grid.equal_depth` for all of BINS: each quantile moves to the nearest change of value."""
    middles, weight = np.empty(len(counts)), 0.0  # the weight up to the middle of each place
    for place in range(len(counts)):
        size = 0.0
        for k in range(counts.shape[1]):
            size += counts[place, k]
        middles[place], weight = weight + size / 2, weight + size
    for grid in range(FINE):
        n_bins, last = min(BINS[grid], len(counts)), 0
        for quantile in range(1, n_bins):
            start = quantile  # few values have a bucket each
            if n_bins < len(counts):
                start = _first_reaching(middles, quantile * weight / n_bins)
            last += start > firsts[grid, last]
            firsts[grid, last] = start
        firsts[grid, last + 1], maps[grid, GAP] = len(counts), last + 1


@kernel
def _first_reaching(middles: Floats, weight: float) -> int:
    """The first place after 0 whose middle is not below the weight, or else the last place."""
    low, high = 1, len(middles) - 1
    while low < high:
        between = (low + high) // 2
        if middles[between] < weight * (1 - 1e-12):  # sums of divided rows are not exact
            low = between + 1
        else:
            high = between
    return low


@kernel
def _merge_grids(n_places: int, maps: Bytes, firsts: Ints) -> None:
    """Start a fine bucket wherever any grid starts one, and map it to its bucket in each grid."""
    fine = 0
    while firsts[FINE, fine] < n_places:
        firsts[FINE, fine + 1], maps[FINE, fine] = n_places, fine
        for grid in range(FINE):
            own = as_int(maps[grid, max(fine - 1, 0)])
            own += firsts[grid, own + 1] == firsts[FINE, fine]
            maps[grid, fine] = own
            firsts[FINE, fine + 1] = min(firsts[FINE, fine + 1], firsts[grid, own + 1])
        fine += 1
    maps[FINE, GAP] = fine
