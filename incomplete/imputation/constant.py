"""Filling with a constant."""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError, check_number, unknown_name
from incomplete.imputation.decoding import Column, with_values
from incomplete.imputation.engine import Imputer
from incomplete.kernels import Bools, Floats
from incomplete.table import Attribute, Kind


class ConstantImputer(Imputer):
    """Fill every gap of a column with one constant, which makes "missing" a category of its own.

    This is the one imputer that brings in new values. A column whose dtype cannot hold the
    constant that you give, such as `Int64` with 0.5, is widened, and the constant is kept exact.

    Parameters
    ----------
    number : float
        For numeric columns. Dates and durations read it as seconds, dates from 1970.
    category : object
        For nominal and ordinal columns. Booleans have no room for a third value and get False;
        periods and intervals get their lowest value.
    by_column : dict, optional
        Constants for single columns, by name.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [30, None], "job": [None, "cook"]})
    >>> ConstantImputer(number=-1).fit_transform(X)
        age      job
    0  30.0  missing
    1  -1.0     cook
    """

    def __init__(
        self,
        number: float = 0,
        *,
        category: Any = "missing",
        by_column: Mapping[Hashable, Any] | None = None,
    ) -> None:
        self.number = number
        self.category = category
        self.by_column = by_column

    def _learn(self, cells: Floats) -> None:
        check_number("number", self.number)
        attributes = {attribute.name: attribute for attribute in self.attributes_}
        for name, value in (self.by_column or {}).items():
            if name not in attributes:
                raise unknown_name("column", name, attributes)
            if attributes[name].levels.dtype.kind in "iuf" and not isinstance(value, Real):
                raise InputError(f"Column {name!r} is numeric, so {value!r} cannot fill it.")

    def _estimate(self, cells: Floats) -> Floats:
        return cells  # a constant need not be a level, so `_fill_column` supplies it

    def _fill_column(self, column: pd.Series, a: int, gaps: Bools, estimates: Floats) -> Column:
        attribute, rows = self.attributes_[a], np.flatnonzero(gaps)
        constant = (self.by_column or {}).get(attribute.name, self._default(attribute, column))
        return with_values(column, attribute, rows, [constant], np.zeros_like(rows))

    def _default(self, attribute: Attribute, column: pd.Series) -> Any:
        if attribute.is_numeric:
            is_time = attribute.levels.dtype.kind in "Mm"
            return attribute.from_number(self.number) if is_time else self.number
        if attribute.kind is Kind.BOOLEAN:
            return False
        if isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype) and attribute.n_levels:
            return attribute.value(0)
        return self.category
