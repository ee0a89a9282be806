"""Approximate 2-clustering: two centres with a small sum of squared errors."""

import numpy as np

from incomplete.clustering.space import centroid, centroids, nearest_centre
from incomplete.kernels import Floats, kernel

MOST_JUDGES = 512  # the rows on which the many candidates are compared
MOST_STEPS = 100
SETTLED = 1e-4  # a step of Lloyd's that lowers the error by a smaller share is the last
_COORDINATES_AT_ONCE = 16  # whose means stay in the cache


def halve(points: Floats, sample_size: int, n_draws: int, rng: np.random.RandomState) -> Floats:
    """Two centres, each nearest to some of the points, which must not all be equal."""
    n_points = points.shape[1]
    middle = centroid(points)
    judges = (
        points
        if n_points <= MOST_JUDGES
        else points.take(rng.randint(n_points, size=MOST_JUDGES), 1)
    )
    proposals = []
    for _ in range(n_draws if n_points > sample_size else 1):
        drawn = rng.permutation(judges.shape[1])[:sample_size]
        proposals.append(_best_split(judges.take(drawn, 1), judges, middle))
    error, centres = min(proposals, key=lambda proposal: proposal[0])
    if error == np.inf:  # the sample's rows were all alike
        centres = _far_apart(points)
    return _refined(points, centres)


def _far_apart(points: Floats) -> Floats:
    """Two centres at the ends of the widest coordinate, which alone tells them apart."""
    ends = np.array([np.fmin.reduce(points, axis=1), np.fmax.reduce(points, axis=1)])
    widest = np.nanargmax(ends[1] - ends[0])
    return np.where(np.arange(len(points)) == widest, ends, np.nan)


def _refined(points: Floats, centres: Floats) -> Floats:
    """Lloyd's steps, for as long as they help and leave both centres some points."""
    labels, squares = nearest_centre(points, centres)
    for _ in range(MOST_STEPS):
        error, moved = squares.sum(), centroids(points, labels, centres)
        labels, squares = nearest_centre(points, moved)
        if not 0 < labels.sum() < len(labels):
            break
        centres = moved
        if abs(error - squares.sum()) <= SETTLED * error:
            break
    return centres


def _best_split(sample: Floats, points: Floats, middle: Floats) -> tuple[float, Floats]:
    """Of the pairs of centroids of each split of the sample, the one that parts the points with
    the least error, and that error. It is infinite if every pair leaves a side empty."""
    n_subsets = 2 ** sample.shape[1]
    squares = np.zeros((points.shape[1], n_subsets))
    _measure_subsets(sample, points, middle, squares)
    first, second = squares[:, : n_subsets // 2 - 1 : -1], squares[:, : n_subsets // 2]
    is_second = second < first
    errors = np.minimum(first, second).sum(axis=0)
    errors[is_second.all(axis=0) | ~is_second.any(axis=0)] = np.inf
    errors[0] = np.inf  # the empty subset
    split = errors.argmin()
    sides = split >> np.arange(sample.shape[1]) & 1
    return errors[split], centroids(sample, sides, np.array([middle, middle]))


@kernel
def _measure_subsets(sample: Floats, points: Floats, middle: Floats, squares: Floats) -> None:
    """Add to `squares[i, s]` the squared distance of point i from the centroid of the sample's
    rows at the bits of s. Where those know no value, the centroid has that of `middle`."""
    n_subsets = squares.shape[1]
    means, counts = np.zeros((_COORDINATES_AT_ONCE, n_subsets)), np.zeros(n_subsets)
    for start in range(0, len(points), len(means)):
        size = min(len(means), len(points) - start)
        for d in range(size):
            _subset_means(sample[start + d], middle[start + d], means[d], counts)
        for i in range(len(squares)):
            for d in range(size):
                value = points[start + d, i]
                for s in range(n_subsets if value == value else 0):
                    squares[i, s] += (value - means[d, s]) ** 2


@kernel
def _subset_means(values: Floats, default: float, means: Floats, counts: Floats) -> None:
    """Each value in turn doubles the subsets."""
    means[0] = counts[0] = 0.0
    for i, value in enumerate(values):
        half, is_known = np.uint64(1 << i), value == value
        for s in range(half):
            means[half + s] = means[s] + (value if is_known else 0.0)
            counts[half + s] = counts[s] + is_known
    for s in range(len(means)):
        means[s] = means[s] / counts[s] if counts[s] else default
