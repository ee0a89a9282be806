"""The hot loops of a region tree's search at one node."""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.regions.splitting import Search, class_totals, split_gain, total_of, x_log_x


class Sample(NamedTuple):
    """The weighted rows at a node. A row with a quantity is two entries, one of each class."""

    classes: Codes
    weights: Floats
    n_classes: int


@kernel
def level_counts(codes: Codes, n_codes: int, sample: Sample) -> Floats:
    """Codes x classes. The negative codes of gaps count from the end."""
    classes, weights, n_classes = sample
    counts = np.zeros((n_codes, n_classes))
    for entry in range(len(codes)):
        counts[codes[entry], classes[entry]] += weights[entry]
    return counts


@kernel
def best_cut(counts: Floats, search: Search) -> tuple[float, int]:
    """The gain of the best cut in values x classes, and the first value above it."""
    totals, below = np.zeros(counts.shape[1]), np.zeros(counts.shape[1])
    for value in range(len(counts)):
        for k in range(len(totals)):
            totals[k] += counts[value, k]
    n_rows, best, start = total_of(totals), 0.0, 0
    for value in range(1, len(counts)):
        for k in range(len(totals)):
            below[k] += counts[value - 1, k]
        if search.min_rows <= total_of(below) <= n_rows - search.min_rows:
            gain = split_gain(below, totals, search.by_variance)
            if gain > best * (1 + 1e-9):
                best, start = gain, value
    return best, start


@kernel
def pixel_counts(x: Codes, y: Codes, width: int, height: int, sample: Sample) -> Floats:
    """Classes x columns x rows, of the entries whose two buckets are known."""
    classes, weights, n_classes = sample
    counts = np.zeros((n_classes, width, height))
    for entry in range(len(x)):
        if x[entry] >= 0 and y[entry] >= 0:
            counts[classes[entry], x[entry], y[entry]] += weights[entry]
    return counts


@kernel
def pixel_gain(counts: Floats, by_variance: bool) -> tuple[float, int]:
    """The gain of telling all pixels apart, which no region passes, and how many have rows."""
    totals = class_totals(counts)
    gain, n_occupied = -_purity(totals, by_variance), 0
    pixel = np.empty(len(counts))
    for column in range(counts.shape[1]):
        for row in range(counts.shape[2]):
            for k in range(len(counts)):
                pixel[k] = counts[k, column, row]
            gain += _purity(pixel, by_variance)
            n_occupied += total_of(pixel) > 0
    return gain, n_occupied


@kernel
def _purity(counts: Floats, by_variance: bool) -> float:
    n_rows = total_of(counts)
    if by_variance:
        return counts[0] * counts[0] / n_rows if n_rows > 0 else 0.0
    purity = -x_log_x(n_rows)
    for count in counts:
        purity += x_log_x(count)
    return purity


@kernel
def screen(
    buckets: Codes, sizes: Ints, a: int, sample: Sample, by_variance: bool, chance: float
) -> Floats:
    """For each attribute before `a`, the gain of their pixels less `chance` for each pixel."""
    promise = np.empty(a)
    for b in range(a):
        counts = pixel_counts(buckets[b], buckets[a], sizes[b], sizes[a], sample)
        gain, n_occupied = pixel_gain(counts, by_variance)
        promise[b] = gain - chance * n_occupied
    return promise
