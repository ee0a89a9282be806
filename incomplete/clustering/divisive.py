"""Clusters of small variance, by halving the table again and again."""

import heapq
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from incomplete.clustering.base import Clustering
from incomplete.clustering.halving import halve
from incomplete.clustering.space import centroids, nearest_centre
from incomplete.errors import check_number
from incomplete.kernels import Floats, Ints, kernel


class DivisiveClustering(Clustering):
    """Halve every cluster whose variance is above a threshold, so that no k need be guessed.

    A cluster's variance is the mean squared distance of its rows from their centroid. To halve
    it, every split of a small random sample proposes two centres, and Lloyd's steps refine the
    pair that fits best. Clusters are numbered so that those parted last are neighbours.

    Distance is Euclidean, and two categories lie 1 apart. Means, variances and distances are
    taken over the known cells, column by column. A row that has no cell to decide by joins the
    larger half.

    Parameters
    ----------
    max_variance : float or None
        By default it is a quarter of the whole table's.
    max_clusters : int or None
        Stop at this many. The cluster with the largest squared error is always halved first.
    standardise : bool
        Whether to divide each ordered column by its standard deviation.
    sample_size, n_draws : int
        Each halving draws `n_draws` samples, and tries all 2^(sample_size - 1) - 1 splits of each.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_ : the cluster of each row
    cluster_centers_ : clusters x coordinates
    variances_ : of each cluster
    max_variance_ : the threshold used

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [0, None], [9, 9], [None, 8]]
    >>> DivisiveClustering(max_variance=1).fit_predict(X).tolist()
    [0, 0, 0, 1, 1]

    References
    ----------
    Inaba, Katoh and Imai, "Applications of weighted Voronoi diagrams and randomization to
    variance-based k-clustering", SoCG 1994. The procedure is reconstructed. It compares the
    proposals on at most 512 rows, and adds Lloyd's steps.
    """

    def __init__(
        self,
        max_variance: float | None = None,
        *,
        max_clusters: int | None = None,
        standardise: bool = False,
        sample_size: int = 8,
        n_draws: int = 3,
        random_state: Any = None,
    ) -> None:
        self.max_variance = max_variance
        self.max_clusters = max_clusters
        self.standardise = standardise
        self.sample_size = sample_size
        self.n_draws = n_draws
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        check_number("sample_size", self.sample_size, 2, 12, whole=True)
        check_number("n_draws", self.n_draws, 1, whole=True)
        if self.max_variance is not None:
            check_number("max_variance", self.max_variance, 0)
        if self.max_clusters is not None:
            check_number("max_clusters", self.max_clusters, 1, whole=True)
        points = self._training_points(X)
        given = self.max_variance
        self.max_variance_ = _variance(points) / 4 if given is None else float(given)
        self._divide(points)
        clusters = self._clusters(points)
        self.labels_ = _as_labels(clusters, points.shape[1])
        unknown = np.full((len(clusters), len(points)), np.nan)
        self.centres_ = centroids(points, self.labels_, unknown)
        self.variances_ = np.array([_variance(points.take(rows, 1)) for rows in clusters])
        return self

    def _divide(self, points: Floats) -> None:
        """The centres `halves_[h]` part node `halved_[h]` into nodes 2h + 1 and 2h + 2."""
        rng = check_random_state(self.random_state)
        waiting: list[tuple[float, int, Floats]] = []
        halved: list[int] = []
        halves = []

        def consider(node: int, part: Floats) -> None:
            if (variance := _variance(part)) > self.max_variance_ * (1 + 1e-12):
                heapq.heappush(waiting, (-variance * part.shape[1], node, part))

        consider(0, points)
        while waiting and len(halved) + 1 != self.max_clusters:
            _, node, part = heapq.heappop(waiting)
            centres = _larger_first(part, halve(part, self.sample_size, self.n_draws, rng))
            sides = nearest_centre(part, centres)[0]
            for side in (0, 1):
                consider(2 * len(halved) + 1 + side, part.compress(sides == side, 1))
            halved.append(node)
            halves.append(centres)
        self.halved_ = np.array(halved, np.int64)
        self.halves_ = np.reshape(halves, (len(halved), 2, len(points)))

    def _clusters(self, points: Floats) -> list[Ints]:
        """The points that reach each undivided node, from left to right."""
        halving_of = {node: h for h, node in enumerate(self.halved_.tolist())}
        clusters, waiting = [], [(0, np.arange(points.shape[1]))]
        while waiting:
            node, rows = waiting.pop()
            if (h := halving_of.get(node)) is None:
                clusters.append(rows)
                continue
            sides = nearest_centre(points.take(rows, 1), self.halves_[h])[0]
            waiting += [(2 * h + 1 + side, rows[sides == side]) for side in (1, 0)]
        return clusters

    def _assign(self, points: Floats) -> Ints:
        return _as_labels(self._clusters(points), points.shape[1])

    def _tightness(self) -> dict[str, Floats]:
        return {"variance": self.variances_}


@kernel
def _variance(points: Floats) -> float:
    """The sum of the coordinates' variances. It is exactly 0 if no known values differ."""
    variance = 0.0
    for d in range(len(points)):
        first, count, total, squares = np.nan, 0, 0.0, 0.0
        for value in points[d]:
            first = first if count else value  # measured from it, equal values add exactly 0
            count += value == value
            total += value - first if value == value else 0.0
        mean = total / count
        for value in points[d]:
            squares += (value - first - mean) ** 2 if value == value else 0.0
        variance += squares / max(count, 1)
    return variance


def _larger_first(points: Floats, centres: Floats) -> Floats:
    """The centres in the order that gives ties to the larger half, if both keep some points."""
    turned = centres[::-1].copy()
    n_second, n_first = (nearest_centre(points, each)[0].sum() for each in (centres, turned))
    return turned if 0 < n_first < n_second else centres


def _as_labels(clusters: list[Ints], n_rows: int) -> Ints:
    labels = np.empty(n_rows, np.int64)
    for label, rows in enumerate(clusters):
        labels[rows] = label
    return labels
