"""Approximate 2-clustering: two centres with a small sum of squared errors."""

import numpy as np

from incomplete.clustering.space import approach, centroid, centroids, nearest_centre
from incomplete.kernels import Floats, kernel

MOST_JUDGES = 512  # the rows on which the many candidates are compared
MOST_STEPS = 100
SETTLED = 1e-4  # a step of Lloyd's that lowers the error by a smaller share is the last


def halve(points: Floats, sample_size: int, n_draws: int, rng: np.random.RandomState) -> Floats:
    """Two centres, each nearest to some of the points, which must not all be equal."""
    n_points = points.shape[1]
    middle = centroid(points)
    judges = (
        points
        if n_points <= MOST_JUDGES
        else points.take(rng.randint(n_points, size=MOST_JUDGES), 1)
    )
    least, centres = np.inf, np.empty((2, len(points)))
    for _ in range(n_draws if n_points > sample_size else 1):
        drawn = rng.permutation(judges.shape[1])[:sample_size]
        least = _try_every_split(judges.take(drawn, 1), judges, middle, least, centres)
    if least == np.inf:  # the sample's rows were all alike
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


@kernel
def _try_every_split(
    sample: Floats, points: Floats, middle: Floats, least: float, best: Floats
) -> float:
    """Part the points by the centroids of each split of the sample. If that has an error below
    `least`, the centroids are left in `best`. Returns the least error."""
    sides, labels = np.zeros(sample.shape[1], np.int64), np.zeros(points.shape[1], np.int64)
    squares, defaults = np.empty(len(labels)), np.empty((2, len(middle)))
    for d in range(len(middle)):
        defaults[0, d] = defaults[1, d] = middle[d]
    for split in range(1, 2 ** (len(sides) - 1)):
        for i in range(len(sides)):
            sides[i] = (split >> i) & 1
        centres = centroids(sample, sides, defaults)
        squares[:] = np.inf
        for side in range(2):
            approach(points, centres[side], side, squares, labels)
        error, n_second = 0.0, 0
        for i in range(len(labels)):
            error, n_second = error + squares[i], n_second + labels[i]
        if error < least and 0 < n_second < len(labels):
            least = error
            for d in range(len(middle)):
                best[0, d], best[1, d] = centres[0, d], centres[1, d]
    return least
