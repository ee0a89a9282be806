"""What the two clusterings share."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from incomplete.clustering.space import Space, centroid, centroids, spread
from incomplete.errors import DataWarning, listing
from incomplete.kernels import Floats, Ints
from incomplete.table import as_frame
from incomplete.table.estimator import TableEstimator


class Clustering(ClusterMixin, TableEstimator):
    """Supplies `fit`, which sets `labels_` and `centres_`, and `_assign`."""

    standardise: bool
    labels_: Ints
    centres_: Floats  # clusters x coordinates of `space_`

    @property
    def n_clusters_(self) -> int:
        return len(self.centres_)

    @property
    def cluster_centers_(self) -> Floats:
        """Clusters x coordinates, in the columns' own units. `summary()` names them."""
        return self.space_.as_frame(self.centres_).to_numpy()

    def predict(self, X: Any) -> Ints:
        """The cluster of each row."""
        frame = self._new_frame(X)
        return self._assign(self.space_.points(frame))

    def summary(self) -> pd.DataFrame:
        """A row a cluster: its rows, how tight it is, and its centre."""
        check_is_fitted(self, "centres_")
        figures = pd.DataFrame({"rows": np.bincount(self.labels_), **self._tightness()})
        return pd.concat([figures, self.space_.as_frame(self.centres_)], axis=1).rename_axis(
            "cluster"
        )

    def describe(self, X: Any, most: int = 3) -> list[str]:
        """For each cluster, the columns in which its rows in `X` differ most from all rows."""
        points = self.space_.points(self._new_frame(X))
        means = centroids(points, self._assign(points), np.full(self.centres_.shape, np.nan))
        overall = centroid(points)
        excess = (means - overall) / [spread(values) for values in points]
        names, words = self.space_.names(), []
        is_share = self.space_.shares()
        for own, shown in zip(excess, self.space_.as_frame(means).to_numpy(), strict=True):
            # A category speaks by being common; that the others are then rare says nothing new.
            strength = np.nan_to_num(np.where(is_share, own, np.abs(own)))
            leading = [d for d in np.argsort(-strength)[:most] if strength[d] > 1e-9]
            words.append(
                ", ".join(
                    f"{names[d]} ({shown[d]:.0%})"
                    if is_share[d]
                    else f"{'high' if own[d] > 0 else 'low'} {names[d]}"
                    for d in leading
                )
            )
        return words

    def _assign(self, points: Floats) -> Ints:
        raise NotImplementedError

    def _tightness(self) -> dict[str, Floats]:
        raise NotImplementedError

    def _training_points(self, X: Any) -> Floats:
        self.space_, points = Space.fit(as_frame(X), self.standardise)
        validate_data(self, X, skip_check_array=True)
        self.attributes_ = self.space_.attributes
        if empty := [each.name for each in self.attributes_ if not each.n_levels]:
            warnings.warn(f"No value is known in {listing(empty)}.", DataWarning, stacklevel=3)
        return points
