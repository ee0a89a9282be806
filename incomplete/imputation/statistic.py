"""Filling with a column's mean, median or mode."""

import numpy as np

from incomplete.errors import check_choice
from incomplete.imputation.engine import Imputer, known, mean_and_spread
from incomplete.kernels import Floats
from incomplete.table import Attribute

STATISTICS = ("mean", "median", "mode")


class StatisticImputer(Imputer):
    """Fill each gap with the mean, median or mode of the column's known values.

    Nominal columns always take the mode, and a tie goes to the first category. It is the usual
    baseline, but it shrinks variances and weakens correlations.

    Parameters
    ----------
    statistic : {"mean", "median", "mode"}
        For numeric columns. Ordinal ones take the lower median under "median", else the mode.
    by_class : bool
        In `fit_transform(X, y)`, use the rows of the same class, or all rows if the class has no
        known value. `transform` has no labels and always uses all the training rows.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": [30, None, 40], "job": [None, "cook", "cook"]})
    >>> StatisticImputer().fit_transform(X)
        age   job
    0  30.0  cook
    1  35.0  cook
    2  40.0  cook
    """

    def __init__(self, statistic: str = "mean", *, by_class: bool = False) -> None:
        self.statistic = statistic
        self.by_class = by_class

    def _learn(self, cells: Floats) -> None:
        check_choice("statistic", self.statistic, STATISTICS)
        self.centres_ = centres(cells, self.attributes_, self.statistic)

    def _estimate(self, cells: Floats) -> Floats:
        return np.broadcast_to(self.centres_[:, None], cells.shape)


def centres(cells: Floats, attributes: tuple[Attribute, ...], statistic: str = "mean") -> Floats:
    """Each attribute's statistic; NaN where nothing is known."""
    pairs = zip(cells, attributes, strict=True)
    return np.array([_centre(known(column), attribute, statistic) for column, attribute in pairs])


def _centre(values: Floats, attribute: Attribute, statistic: str) -> float:
    if len(values) == 0:
        return np.nan
    if statistic == "mean" and attribute.is_numeric:
        return mean_and_spread(values)[0]
    if statistic == "median" and attribute.is_ordered:
        return float(np.quantile(values, 0.5, method="linear" if attribute.is_numeric else "lower"))
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])
