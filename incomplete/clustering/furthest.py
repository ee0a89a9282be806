"""Clusters of small diameter, around points chosen as far apart as can be."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from incomplete.clustering.base import Clustering
from incomplete.clustering.space import approach, nearest_centre
from incomplete.errors import check_number
from incomplete.kernels import Floats, Ints


class FurthestPointClustering(Clustering):
    """Gonzalez's clustering: each new centre is the row furthest from the centres so far.

    On complete rows, the largest diameter is at most twice the least possible. It takes time
    rows x clusters x columns. Outlying rows become centres, so it suits covering a table better
    than finding its dense groups.

    Distance is Euclidean, and two categories lie 1 apart. A row is measured over its known cells
    only, so a gap never makes it far. A centre borrows each value that its own row lacks from the
    nearest row that has one. A row with nothing known joins cluster 0.

    Parameters
    ----------
    n_clusters : int
        There are fewer if there are fewer distinct rows.
    standardise : bool
        Whether to divide each ordered column by its standard deviation.
    random_state : int, RandomState or None
        Draws the first centre from the rows with fewest gaps. With None it is the first of them.

    Attributes
    ----------
    labels_ : the cluster of each row
    centre_rows_ : the position of each centre's row
    cluster_centers_ : clusters x coordinates
    radii_ : the distance from each centre to its furthest row

    Examples
    --------
    >>> X = [[0, 0], [1, 0], [9, 9], [None, 8]]
    >>> FurthestPointClustering(2).fit_predict(X).tolist()
    [0, 0, 1, 1]

    References
    ----------
    Gonzalez, "Clustering to minimize the maximum intercluster distance", Theoretical Computer
    Science 38, 1985. The treatment of gaps is our own.
    """

    def __init__(
        self, n_clusters: int = 8, *, standardise: bool = False, random_state: Any = None
    ) -> None:
        self.n_clusters = n_clusters
        self.standardise = standardise
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        check_number("n_clusters", self.n_clusters, 1, whole=True)
        points = self._training_points(X)
        labels, nearest = np.zeros(points.shape[1], np.int64), np.full(points.shape[1], np.inf)
        rows: list[int] = []
        centres, furthest = [], self._first_row(points)
        while len(rows) < self.n_clusters and nearest[furthest] > 0:
            rows.append(furthest)
            centres.append(_completed(points, furthest))
            approach(points, centres[-1], len(rows) - 1, nearest, labels)
            furthest = int(nearest.argmax())
        self.labels_, self.centre_rows_, self.centres_ = labels, np.array(rows), np.array(centres)
        self.radii_ = np.zeros(len(rows))
        np.maximum.at(self.radii_, labels, np.sqrt(nearest))
        return self

    def _first_row(self, points: Floats) -> int:
        n_gaps = np.isnan(points).sum(axis=0)
        if self.random_state is None:
            return int(n_gaps.argmin())
        fullest = np.flatnonzero(n_gaps == n_gaps.min())
        return int(check_random_state(self.random_state).choice(fullest))

    def _assign(self, points: Floats) -> Ints:
        return nearest_centre(points, self.centres_)[0]

    def _tightness(self) -> dict[str, Floats]:
        return {"radius": self.radii_}


def _completed(points: Floats, row: int) -> Floats:
    """The row's point, with each gap filled from the nearest row that knows that coordinate."""
    centre = points[:, row].copy()
    gaps = np.isnan(centre)
    if gaps.any():
        shared = (~np.isnan(points[~gaps])).sum(axis=0)
        squares = nearest_centre(points, centre[None])[1]
        distances = np.where(shared > 0, squares / np.maximum(shared, 1), np.finfo(float).max)
        for d in np.flatnonzero(gaps):
            centre[d] = points[d, np.where(np.isnan(points[d]), np.inf, distances).argmin()]
    return centre
