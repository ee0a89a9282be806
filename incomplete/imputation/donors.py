"""Imputers that take values from similar rows."""

from typing import Any

import numpy as np

from incomplete.errors import check_number
from incomplete.imputation.chance import Dice, RandomImputer, draw_seed
from incomplete.imputation.engine import ABSENT, FARTHEST, Imputer, known, mean_and_spread
from incomplete.imputation.search import DonorSearch, Places
from incomplete.kernels import Floats, Ints
from incomplete.kernels.threads import in_threads

CELLS_A_CALL = 500_000_000  # compared in about 0.1 s at worst, so that Ctrl-C is not kept waiting
DONORS_A_CALL = 2_000_000


class DonorImputer(Imputer):
    """Finds the nearest training rows that know each gap's attribute, by expected distance."""

    n_jobs: int | None
    _squared = True

    def _learn(self, cells: Floats) -> None:
        self.donors_ = cells
        scales = [
            self._scale(a) if is_ordered else (0, 1) for a, is_ordered in enumerate(self._ordered)
        ]
        self.means_, self.units_ = np.array(scales, np.float64).T
        self.search_ = DonorSearch(self._placed(cells), self._squared)

    def _scale(self, a: int) -> tuple[float, float]:
        """Two random values of a standardised attribute are 1 apart, on average, when squared."""
        values = known(self.donors_[a])
        if len(values) == 0:
            return 0, 1
        mean, spread = mean_and_spread(values)
        return mean, np.sqrt(2) * spread or np.inf

    def _placed(self, cells: Floats) -> Places:
        points = cells - self.means_[:, None]
        np.divide(points, self.units_[:, None], out=points, where=cells != ABSENT)
        points = np.where(cells == ABSENT, ABSENT, points.clip(-FARTHEST, FARTHEST))
        return Places.of(points, self._gap_costs(points), self._ordered)

    def _gap_costs(self, points: Floats) -> Floats:
        """What a donor's gap costs: the mean distance to the column's known values."""
        costs = points**2 + np.where(np.isinf(self.units_), 0, 0.5)[:, None]
        for a in np.flatnonzero(~self._ordered):
            codes = known(self.donors_[a]).astype(np.int64)
            shares = np.bincount(codes, minlength=self.attributes_[a].n_levels + 1) / (
                len(codes) or 1
            )
            costs[a] = 1 - shares[np.where(np.isfinite(points[a]), points[a], -1).astype(np.int64)]
        return np.where(points == ABSENT, 1.0, costs)

    def _from_donors(self, cells: Floats, k: int, origins: Ints, choose: Any) -> Floats:
        """Fill the gaps with `choose(values, attributes, rows)`.

        `values` is [gap, rank]: what the gap's k nearest donors hold, with NaN if there are fewer.
        """
        k = min(k, self.donors_.shape[1])
        estimates = cells.copy()
        gaps = np.isnan(cells) & np.isfinite(self.donors_).any(axis=1, keepdims=True)
        needy = np.flatnonzero(gaps.any(axis=0))
        if len(needy) == 0:
            return estimates
        placed = self._placed(cells.take(needy, axis=1))

        def fill(some: Ints) -> None:
            rows = needy[some]
            donors = self.search_.nearest(placed.take(some), gaps.T[rows], origins[rows], k)
            receivers, attributes = np.nonzero(gaps.T[rows])
            values = np.where(donors >= 0, self.donors_[attributes[:, None], donors], np.nan)
            estimates[attributes, rows[receivers]] = choose(values, attributes, rows[receivers])

        order, _ = placed.arranged()  # like rows visit the same boxes
        step = 1 + min(CELLS_A_CALL // self.donors_.size, DONORS_A_CALL // (k * len(cells)))
        in_threads(fill, np.split(order, range(step, len(order), step)), self.n_jobs)
        return estimates


class KNNImputer(DonorImputer):
    """Fill each gap from the k nearest training rows that know its column.

    A number gets their mean, and a category their most common value; a tie goes to the value of
    the nearer donor. The distance sums, over the columns that the receiving row knows:

    - for numbers and ordinal ranks, the squared difference over twice the column's variance;
    - for categories, 0 if they are equal and 1 if not;
    - where the donor has a gap, the mean of that cost over the column's known values.

    So no complete row is needed, and a donor does not come near by knowing little. Equally near
    donors count in the order of the training rows.

    Parameters
    ----------
    n_neighbors : int
    n_jobs : int, optional
        Threads. The result does not depend on it.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"height": [150, 152, 190, 151], "weight": [50, 54, 90, None]})
    >>> KNNImputer(n_neighbors=2).fit_transform(X).weight.tolist()
    [50.0, 54.0, 90.0, 52.0]
    """

    def __init__(self, n_neighbors: int = 5, *, n_jobs: int | None = None) -> None:
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs

    def _learn(self, cells: Floats) -> None:
        check_number("n_neighbors", self.n_neighbors, 1, whole=True)
        super()._learn(cells)

    def _estimate(self, cells: Floats) -> Floats:
        numeric = np.array([attribute.is_numeric for attribute in self.attributes_])

        def mean_or_mode(values: Floats, attributes: Ints, _: Ints) -> Floats:
            nearest = values[:, :1]  # measured from it, the mean of equal values is exact
            estimates: Floats = nearest[:, 0] + np.nanmean(values - nearest, axis=1)
            estimates[~numeric[attributes]] = _modes(values[~numeric[attributes]])
            return estimates

        origins = np.zeros(cells.shape[1], np.int64)
        return self._from_donors(cells, self.n_neighbors, origins, mean_or_mode)


class ClosestFitImputer(DonorImputer):
    """Copy each gap's value from the nearest training row that knows its column.

    The distance sums, over all columns: 1 if either cell is missing; 0 or 1 for categories; and
    for numbers and ordinal ranks the absolute difference over the column's range. A tie goes to
    the first row.

    Parameters
    ----------
    by_class : bool
        The concept form: in `fit_transform(X, y)`, search the rows of the same class, or all rows
        if none of them knows the column. `transform` always searches all the training rows.
    n_jobs : int, optional
        Threads. The result does not depend on it.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"fever": [36.5, 39.0, 38.6], "headache": ["no", "yes", None]})
    >>> ClosestFitImputer().fit_transform(X).headache.tolist()
    ['no', 'yes', 'yes']

    References
    ----------
    Grzymala-Busse, Grzymala-Busse and Goodwin (1999), A closest fit approach to missing attribute
    values in preterm birth data. There the nearest row is taken even if it has the same gap, and
    the search is repeated; here such a row is passed over.
    """

    _squared = False

    def __init__(self, *, by_class: bool = False, n_jobs: int | None = None) -> None:
        self.by_class = by_class
        self.n_jobs = n_jobs

    def _scale(self, a: int) -> tuple[float, float]:
        levels = self.attributes_[a].numbers  # of the whole table, also within a class
        if len(levels) == 0:
            return 0, 1
        return levels[0], levels[-1] - levels[0] or np.inf

    def _gap_costs(self, points: Floats) -> Floats:
        return np.ones(points.shape)

    def _estimate(self, cells: Floats) -> Floats:
        origins = np.zeros(cells.shape[1], np.int64)
        return self._from_donors(cells, 1, origins, lambda values, *_: values[:, 0])


class HotDeckImputer(RandomImputer, DonorImputer):
    """Copy each gap's value from a random one of the nearest training rows that know its column.

    Only real values are filled in, and they keep their spread. The distance is that of
    `KNNImputer`, with ties broken at random. A row's gaps share one donor where the nearest rows
    know them all.

    Parameters
    ----------
    n_neighbors : int or None
        The size of the deck. With None, each gap is a draw from the whole column.
    by_class : bool
        In `fit_transform(X, y)`, draw from the rows of the same class, or from all rows if none
        of them knows the column. `transform` always draws from all the training rows.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads. The result does not depend on it.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"height": [150, 152, 190, 151], "weight": [50, 54, 90, None]})
    >>> HotDeckImputer(n_neighbors=2).fit_transform(X).weight.tolist()[-1] in (50, 54)
    True

    References
    ----------
    Andridge and Little (2010), A review of hot deck imputation for survey non-response.
    """

    def __init__(
        self,
        n_neighbors: int | None = 10,
        *,
        by_class: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.by_class = by_class
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, cells: Floats) -> None:
        if self.n_neighbors is not None:
            check_number("n_neighbors", self.n_neighbors, 1, whole=True)
        self.seed_ = draw_seed(self.random_state)
        # Ties go to the rows after a random origin, which is fair only in a shuffled deck.
        shuffled = np.random.default_rng(self.seed_).permutation(cells.shape[1])
        super()._learn(cells.take(shuffled, axis=1))

    def _draw(self, cells: Floats, dice: Dice) -> Floats:
        if self.n_neighbors is None:
            return dice.draw_from(map(known, self.donors_), cells)
        origins = (dice.roll(...) * self.donors_.shape[1]).astype(np.int64)
        rolls = dice.roll(...)

        def any_one(values: Floats, _: Ints, rows: Ints) -> Floats:
            ranks = (rolls[rows] * np.isfinite(values).sum(axis=1)).astype(np.int64)
            return np.take_along_axis(values, ranks[:, None], 1)[:, 0]

        return self._from_donors(cells, self.n_neighbors, origins, any_one)


def _modes(codes: Floats) -> Floats:
    """The most common code in each row; of several, the one that comes first."""
    rows = np.arange(len(codes))
    keys = np.nan_to_num(codes, nan=-1).astype(np.int64) + 1 + (rows[:, None] << 32)
    _, which, counts = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    votes = counts[which].reshape(codes.shape) * np.isfinite(codes)
    return np.asarray(codes[rows, votes.argmax(axis=1)])
