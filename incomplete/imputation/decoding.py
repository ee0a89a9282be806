"""Writing estimates into a column, in the column's own dtype."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from incomplete.kernels import Bools, Floats, Ints
from incomplete.table import Attribute, Gap, Kind
from incomplete.table.attribute import show

Column = pd.Series | ExtensionArray | NDArray[Any]


def with_estimates(
    column: pd.Series, attribute: Attribute, gaps: Bools, estimates: Floats
) -> Column:
    """The column with estimates, which are cells of the training `attribute`, at its gaps."""
    rows = np.flatnonzero(gaps & np.isfinite(estimates))
    if len(rows) == 0:
        return column
    if attribute.levels.dtype.kind in "iuf" and column.dtype in (np.float64, np.float32):
        numbers = column.to_numpy(copy=True)
        numbers[rows] = estimates[rows]
        return numbers
    distinct, choices = np.unique(estimates[rows], return_inverse=True)
    # A value that was copied from a row is looked up: a float cannot hold every integer or time.
    codes = np.searchsorted(attribute.numbers, distinct).clip(max=attribute.n_levels - 1)
    values = [
        attribute.value(code) if is_level else attribute.from_number(number)
        for code, number, is_level in zip(
            codes, distinct, attribute.numbers[codes] == distinct, strict=True
        )
    ]
    if attribute.levels.dtype.kind == "M" and _are_days(attribute):
        values = [_nearest_day(value) for value in values]
    if attribute.is_numeric:
        values = _rounded(values, column)
    return with_values(column, attribute, rows, values, choices)


def with_values(
    column: pd.Series, attribute: Attribute, rows: Ints, values: list[Any], choices: Ints
) -> Column:
    """The column with `values[choices[i]]` in row `rows[i]`. It widens only if it has to."""
    if isinstance(column.array, pd.Categorical):
        return _with_categories(column.array, attribute, rows, values, choices)
    fitting = _cast(values, column.dtype, attribute)
    if fitting is None:
        objects = column.to_numpy(object, copy=True)
        objects[rows] = np.fromiter(values, object)[choices]
        widened = pd.Series(objects, dtype=object)
        return widened if column.dtype == object else widened.infer_objects()
    # Taking, unlike setting, works for every dtype.
    sources = np.arange(len(column))
    sources[rows] = len(column) + choices
    return pd.concat([column, fitting], ignore_index=True).take(sources)


def _rounded(values: list[Any], column: pd.Series) -> list[Any]:
    """The nearest numbers or times that the column can hold."""
    dtype: Any = getattr(column.dtype, "numpy_dtype", column.dtype)
    if isinstance(values[0], pd.Timestamp | pd.Timedelta):
        if _holds(column, date) and not _holds(column, datetime):
            return [value.date() for value in values]
        if dtype.kind in "Mm":
            unit = getattr(dtype, "unit", None) or np.datetime_data(dtype)[0]
            return [value.as_unit(unit) for value in values]
    elif dtype.kind in "iu":
        limits = np.iinfo(getattr(dtype, "subtype", dtype))
        return [min(max(round(value), limits.min), limits.max) for value in values]
    elif _holds(column, Decimal):
        places = getattr(getattr(column.dtype, "pyarrow_dtype", None), "scale", None)
        return [
            Decimal(show(value if places is None else round(value, places))) for value in values
        ]
    return values


def _are_days(attribute: Attribute) -> bool:
    moments = pd.DatetimeIndex(attribute.levels).tz_localize("UTC")
    return moments.tz_convert(attribute.timezone).is_normalized


def _nearest_day(moment: pd.Timestamp) -> pd.Timestamp:
    day = moment.tz_localize(None).round("D")
    return day.tz_localize(moment.tz, ambiguous=True, nonexistent="shift_forward")


def _holds(column: pd.Series, kind: type) -> bool:
    """Whether the column's first value is of this type."""
    values = (cell for cell in column if not (isinstance(cell, Gap) or pd.isna(cell)))
    return isinstance(next(values, None), kind)


def _cast(values: list[Any], dtype: Any, attribute: Attribute) -> pd.Series | None:
    """The values in this dtype, unless it would change them or is `object`."""
    if dtype == np.dtype(object) or (attribute.is_numeric and isinstance(dtype, pd.StringDtype)):
        return None
    if dtype.kind in "Mm" and not isinstance(values[0], date | pd.Timedelta):
        return None
    try:
        cast = pd.Series(values, dtype=dtype)
    except TypeError, ValueError, OverflowError:
        return None
    if attribute.is_numeric or list(map(show, cast)) == list(map(show, values)):
        return cast
    return None


def _with_categories(
    cells: pd.Categorical, attribute: Attribute, rows: Ints, values: list[Any], choices: Ints
) -> pd.Categorical:
    own = Attribute(attribute.name, Kind.NOMINAL, np.asarray(cells.categories, dtype=object))
    lacking = [value for value in values if own.find(value) is None]
    if lacking:
        categories = [*own.levels, *lacking]
        if cells.ordered:  # they go where they stood in training
            places = [attribute.find(category) for category in categories]
            if None not in places:
                categories = [attribute.value(place) for place in sorted(places)]  # type: ignore[type-var, arg-type]
        cells = cells.set_categories(categories)
        own = Attribute(attribute.name, Kind.NOMINAL, np.fromiter(categories, object))
    codes = cells.codes.copy()
    codes[rows] = np.array([own.find(value) for value in values])[choices]
    return pd.Categorical.from_codes(codes, dtype=cells.dtype, validate=False)
