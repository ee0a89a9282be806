"""The class weights in the pixels of many grids, and how much each grid tells about the classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.kernels.weights import total, x_log_x
from incomplete.regions.splitting import STEPS_AT_ONCE, class_totals

Bytes = NDArray[np.uint8]

GAP = 63  # in place of a fine bucket
SCREENING_BINS = 8


class Buckets(NamedTuple):
    """Weighted cases in the *fine* buckets of some columns. A grid joins runs of those."""

    fine: Bytes  # columns x cases
    maps: Bytes  # columns x grids x fine buckets: its bucket there; that of GAP is their number
    classes: Codes
    weights: Floats
    n_classes: int

    def condensed(self, a: int, b: int) -> Buckets:
        """Enough for the grids of one pair: a case for each class and fine pixel, if far fewer.

        The last grid must be that of the fine buckets themselves.
        """
        n_cells = self.n_classes * self.maps.item(a, -1, GAP) * self.maps.item(b, -1, GAP)
        if len(self.classes) < 2 * n_cells + 1000:
            return self
        counts = pixel_counts(*self, a, b, -1)
        classes, x, y = cells = counts.nonzero()
        fine = np.empty((len(self.fine), len(classes)), np.uint8)
        fine[a], fine[b] = x, y
        return self._replace(fine=fine, classes=classes.astype(np.int32), weights=counts[cells])

    def promise(self, pairs: Ints, grid: int, by_variance: bool, nats: float) -> Floats:
        """The nats that each pair's pixels tell beyond chance. A unit of gain is `nats` nats."""
        tasks = np.column_stack([pairs, np.full(len(pairs), grid)])
        chance = (self.n_classes - 1) / 2 / nats
        step = 1 + STEPS_AT_ONCE // (len(self.classes) + 500 * self.n_classes)
        gains = [
            pixel_gains(*self, tasks[first : first + step], by_variance, chance)
            for first in range(0, len(tasks), step)
        ]
        return nats * np.concatenate(gains)


def all_pairs(n_columns: int) -> Ints:
    """(0, 1), (0, 2), (1, 2), (0, 3) and so on."""
    later, earlier = np.tri(n_columns, k=-1, dtype=np.bool_).nonzero()
    return np.array([earlier, later]).T.copy()


def as_two_classes(values: Floats, weights: Floats) -> tuple[Codes, Floats, float]:
    """A quantity as all its rows in one class and again in another, and the nats in a unit of gain.

    With normal errors, that factor turns a drop in squared error into one in log likelihood.
    """
    share, size = (values - values.min()) / np.ptp(values), weights.sum()
    variance = (share - share @ weights / size) ** 2 @ weights / size
    classes = np.arange(2, dtype=np.int32).repeat(len(values))
    return classes, np.append(weights * share, weights * (1 - share)), 1 / (2 * float(variance))


@kernel
def pixel_counts(
    fine: Bytes,
    maps: Bytes,
    classes: Codes,
    weights: Floats,
    n_classes: int,
    a: int,
    b: int,
    grid: int,
) -> Floats:
    """Classes x columns x rows of a grid of two columns, of the cases that know both values."""
    x, y, x_map, y_map = fine[a], fine[b], maps[a, grid], maps[b, grid]
    width, height = np.int64(x_map[GAP]), np.int64(y_map[GAP])
    # Gaps are counted in a margin, since a test for them could not be predicted.
    wider = np.zeros((n_classes, width + 1, height + 1))
    for i in range(np.uint64(len(classes))):
        wider[np.uint64(classes[i]), x_map[x[i]], y_map[y[i]]] += weights[i]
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
    classes: Codes,
    weights: Floats,
    n_classes: int,
    tasks: Ints,
    by_variance: bool,
    chance: float,
) -> Floats:
    """`_pixel_gain` for each task: two columns and a grid."""
    gains = np.empty(len(tasks))
    for task in range(len(tasks)):
        a, b, grid = tasks[task, 0], tasks[task, 1], tasks[task, 2]
        counts = pixel_counts(fine, maps, classes, weights, n_classes, a, b, grid)
        gains[task] = _pixel_gain(counts, by_variance, chance)
    return gains
