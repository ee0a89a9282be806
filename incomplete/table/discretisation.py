"""Numeric columns as ordered intervals, with every gap left as it is."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from incomplete.kernels import Codes
from incomplete.table.attribute import Attribute, Kind
from incomplete.table.cuts import Method, bin_labels, bins_of, check_method, cut_points
from incomplete.table.encoding import encode_column
from incomplete.table.estimator import TableEstimator
from incomplete.table.gaps import GAP_CODES, N_GAP_CODES
from incomplete.table.table import Table
from incomplete.table.target import encode_labelled

__all__ = ["Discretiser", "cut_points", "cuts_of", "discretise"]

Cuts = dict[Hashable, tuple[Any, ...]]


def cuts_of(
    table: Table, method: Method = "quantile", n_bins: int = 5, classes: Codes | None = None
) -> Cuts:
    """The `cut_points` of every numeric column, by name."""
    check_method(method, n_bins)
    return {
        attribute.name: cut_points(attribute, codes, method, n_bins, classes)
        for attribute, codes in zip(table.attributes, table.codes, strict=True)
        if attribute.is_numeric
    }


def discretise(table: Table, cuts: Cuts) -> Table:
    """The table with the columns in `cuts` made ordinal: code b is the b-th interval."""
    attributes, codes = list(table.attributes), table.codes.copy()
    for name, points in cuts.items():
        a = table.position(name)
        attributes[a], codes[a] = _cut_column(attributes[a], codes[a], points)
    return Table(tuple(attributes), codes, table.index)


class Discretiser(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Cut each numeric column, dates and durations included, into intervals.

    A gap takes no part in choosing the cuts, and comes out as the same kind of gap. Other columns
    pass through. A DataFrame gives a DataFrame of ordered categories; an array gives an array of
    bin numbers. The outer intervals are open, so every new value has a bin.

    Parameters
    ----------
    method : {"mdl", "quantile", "width"}
        "mdl" cuts where the class entropy falls most, for as long as a cut shortens the description
        of the classes; it needs `y`, and may leave a column as the one interval "any". "quantile"
        gives bins of equal frequency, and fewer where values repeat. "width" divides the range.
    n_bins : int
        The number of bins for "quantile" and "width".

    Attributes
    ----------
    cuts_ : dict
        The rising cuts of each numeric column. A value equal to a cut belongs above it.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [20, 30, None, 50, 60]})
    >>> Discretiser("quantile", n_bins=2).fit_transform(X).age.tolist()
    ['under 40', 'under 40', nan, '40 and over', '40 and over']

    References
    ----------
    Fayyad and Irani (1993), Multi-interval discretization of continuous-valued attributes for
    classification learning.
    """

    cuts_: Cuts

    def __init__(self, method: Method = "mdl", n_bins: int = 5) -> None:
        self.method = method
        self.n_bins = n_bins

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.method == "mdl"
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.method == "mdl":
            table, target = encode_labelled(X, y)
            self.cuts_ = cuts_of(self._remember(X, table), "mdl", self.n_bins, target.codes)
        else:
            self.cuts_ = cuts_of(self._encode_training(X), self.method, self.n_bins)
        return self

    def transform(self, X: Any) -> Any:
        frame = self._new_frame(X).copy(deep=False)
        if frame.columns.tolist() != (names := [each.name for each in self.attributes_]):
            frame.columns = pd.Index(names)
        as_labels = isinstance(X, pd.DataFrame)
        for a, trained in enumerate(self.attributes_):
            if trained.name in self.cuts_:
                column = encode_column(trained.name, frame.iloc[:, a], trained)
                bins, codes = _cut_column(*column, self.cuts_[trained.name])
                cells = _as_cells(bins.levels if as_labels else bins.numbers, codes)
                frame.isetitem(a, cells if as_labels else np.asarray(cells))
        return frame if as_labels else frame.to_numpy()


def _cut_column(
    attribute: Attribute, codes: Codes, cuts: tuple[Any, ...]
) -> tuple[Attribute, Codes]:
    bins = attribute.lookup(bins_of(attribute, cuts).astype(np.int32), np.arange(-N_GAP_CODES, 0))
    return Attribute(attribute.name, Kind.ORDINAL, np.array(bin_labels(cuts), object)), bins[codes]


def _as_cells(levels: Any, codes: Codes) -> Any:
    """Ordered categories, followed by any `Gap` that occurs."""
    categories, positions = levels.tolist(), codes.copy()
    for gap, code in GAP_CODES.items():
        if (cells := codes == code).any():
            positions[cells] = len(categories)
            categories.append(gap)
    return pd.Categorical.from_codes(positions, pd.Index(categories), ordered=True)
