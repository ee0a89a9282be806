"""What every imputer shares: encode the table, ask the method for values, write them back.

A method sees only *cells*: floats indexed `[attribute, row]`. A number is itself, a category is
its code, a gap to fill is NaN, and a not-applicable cell is `ABSENT`. So "known" is "finite".
"""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from incomplete.errors import InputError
from incomplete.imputation.decoding import Column, with_estimates
from incomplete.kernels import Bools, Floats
from incomplete.kernels.threads import check_n_jobs
from incomplete.table import Attribute, Kind, Table, as_frame, encode
from incomplete.table.encoding import encode_column
from incomplete.table.estimator import TableEstimator
from incomplete.table.gaps import NOT_APPLICABLE
from incomplete.table.target import as_series

ABSENT = -np.inf
FARTHEST = 1e100  # in standard deviations; any further and a square could overflow
CELLS_AT_ONCE = 2_000_000


class Imputer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """An imputer, which supplies `_learn` and `_estimate`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the known cells of `X`. `y` is not used."""
        self._fit(self._encode_training(X))
        return self

    def transform(self, X: Any) -> Any:
        """A copy of `X` with its gaps filled, each row on its own, from the training rows."""
        frame = self._new_frame(X)
        table = encode(frame, like=self.attributes_)
        cells = as_cells(table, self.attributes_)
        return self._write(X, frame, table, self._estimate(cells) if table.missing.any() else cells)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn from `X` and return a filled copy. Only the `by_class` forms read `y`."""
        table = self._encode_training(X)
        cells = self._fit(table)
        estimates = self._estimate_training(cells) if table.missing.any() else cells
        if getattr(self, "by_class", False):
            estimates = self._estimate_by_class(cells, y, estimates)
        return self._write(X, as_frame(X), table, estimates)

    @property
    def _ordered(self) -> Bools:
        return np.array([attribute.is_ordered for attribute in self.attributes_])

    def _fit(self, table: Table) -> Floats:
        check_n_jobs(getattr(self, "n_jobs", None))
        cells = as_cells(table, self.attributes_)
        ordinals = (a for a, each in enumerate(table.attributes) if each.kind is Kind.ORDINAL)
        self.ranks_ = {a: np.unique(known(cells[a])) for a in ordinals}
        self._learn(cells)
        return cells

    def _learn(self, cells: Floats) -> None:
        """Check the parameters and set the fitted state. A column may have no known cell."""
        raise NotImplementedError

    def _estimate(self, cells: Floats) -> Floats:
        """Cells of the same shape, of which only the gaps are read; NaN leaves a gap open."""
        raise NotImplementedError

    def _estimate_training(self, cells: Floats) -> Floats:
        """`_estimate` for the very cells that were just learnt from."""
        return self._estimate(cells)

    def _estimate_by_class(self, cells: Floats, y: Any, overall: Floats) -> Floats:
        """Run the method within each class; `overall` serves where that gives nothing."""
        labels = as_series(y, cells.shape[1])
        target, classes = encode_column(labels.name, labels)
        if (target.numbers % 1).any():
            raise InputError(f"by_class needs classes, but {labels.name!r} is continuous.")
        estimates = cells.copy()
        for label in np.unique(classes[(classes >= 0) & np.isnan(cells).any(axis=0)]):
            rows = np.flatnonzero(classes == label)
            own, specialist = cells.take(rows, axis=1), copy(self)
            specialist._learn(own)
            estimates[:, rows] = specialist._estimate_training(own)
        return np.where(np.isnan(estimates), overall, estimates)

    def _fill_column(self, column: pd.Series, a: int, gaps: Bools, estimates: Floats) -> Column:
        if len(ranks := self.ranks_.get(a, ())):  # an estimated rank becomes the nearest seen
            gaps = gaps & ~np.isnan(estimates)
            estimates = np.take(ranks, np.searchsorted(np.diff(ranks) / 2 + ranks[:-1], estimates))
        return with_estimates(column, self.attributes_[a], gaps, estimates)

    def _write(self, X: Any, frame: pd.DataFrame, table: Table, estimates: Floats) -> Any:
        columns = {}
        for a, (_, column) in enumerate(frame.items()):
            gaps = table.missing[a]
            filled = self._fill_column(column, a, gaps, estimates[a]) if gaps.any() else column
            # With its dtype named, or pandas would turn an object column into text or dates.
            columns[a] = pd.Series(getattr(filled, "array", filled), dtype=filled.dtype, copy=False)
        result = pd.DataFrame(columns, copy=True)
        if not isinstance(X, pd.DataFrame):
            return _as_array(result, X)
        same_names = frame.columns.tolist() == table.names
        result.columns = frame.columns if same_names else pd.Index(table.names)
        result.index, result.attrs = frame.index, frame.attrs
        return result


def as_cells(table: Table, trained: Sequence[Attribute]) -> Floats:
    """The table's cells. All unseen categories share one code, whatever else is in the batch."""
    cells = table.numbers + 0.0  # a copy, without negative zeros
    for column, attribute in zip(cells, trained, strict=True):
        if attribute.n_levels == 0:
            column[:] = np.nan
        elif attribute.kind is Kind.ORDINAL:
            column[column >= attribute.n_levels] = np.nan  # an unseen value has no rank
        elif not attribute.is_numeric:
            np.minimum(column, attribute.n_levels, out=column)
    cells[table.codes == NOT_APPLICABLE] = ABSENT
    return cells


def known(column: Floats) -> Floats:
    """The known values among the cells of one attribute."""
    return column[np.isfinite(column)]


def mean_and_spread(values: Floats) -> tuple[float, float]:
    """The mean and standard deviation: exact for a constant, and safe for 1e200 or 1e-200."""
    low, high = values.min(), values.max()
    if low == high:
        return low, 0
    exponent = np.frexp(max(-low, high))[1]  # a power of two changes no digit
    scaled = np.ldexp(values, -exponent)
    return np.ldexp(scaled.mean(), exponent).clip(low, high), np.ldexp(scaled.std(), exponent)


def row_blocks(n_rows: int, width: int) -> list[slice]:
    """Runs of rows, short enough for their temporary arrays to take little memory."""
    step = 1 + CELLS_AT_ONCE // max(width, 1)
    return [slice(start, start + step) for start in range(0, max(n_rows, 1), step)]


def writable(parts: Iterable[Any]) -> list[Any]:
    """Arrays for a kernel, which would be compiled again for read-only, memory-mapped ones."""
    return [np.require(part, requirements=["W", "E"]) for part in parts]


def _as_array(result: pd.DataFrame, X: Any) -> Any:
    if not isinstance(X, np.ndarray):
        return result.infer_objects().to_numpy(copy=True)
    return result.to_numpy(X.dtype if X.dtype.kind in "OU" else None, copy=True)
