"""From a DataFrame or an array to a `Table`."""

from collections.abc import Hashable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.errors import InputError, counted, listing, unknown_name
from incomplete.kernels import Codes
from incomplete.table.attribute import Attribute, Kind
from incomplete.table.gaps import GAP_CODES, MISSING, Gap
from incomplete.table.table import Table


def as_frame(X: Any) -> pd.DataFrame:
    """`X` as a DataFrame with rows and distinct names. An array's columns are x0, x1, ..."""
    if not isinstance(X, pd.DataFrame):
        from sklearn.utils import check_array  # slow to import, and frames do without it

        # NumPy would turn the list [["a", nan]] into the strings "a" and "nan".
        array = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        array = check_array(array, dtype=None, ensure_all_finite=False)
        names = getattr(X, "columns", [f"x{position}" for position in range(array.shape[1])])
        frame = pd.DataFrame(array, columns=list(names))
        if np.ma.isMaskedArray(X):  # `check_array` has laid bare what the mask hid
            return frame.mask(np.ma.getmaskarray(X))
        return frame.infer_objects() if isinstance(X, list | tuple) else frame
    if 0 in X.shape:
        raise InputError(f"The table has no {'columns' if len(X) else 'rows'}.")
    if not X.columns.is_unique:
        repeated = X.columns[X.columns.duplicated()].unique()
        raise InputError(f"More than one column is named {listing(repeated)}.")
    return X


def columns_named(frame: pd.DataFrame, names: Sequence[Hashable]) -> pd.DataFrame:
    for name in names:
        if name not in frame.columns:
            raise unknown_name("column", name, frame.columns)
    # By position, because pandas would take the names True and False for a mask.
    return frame.take(np.array([frame.columns.get_loc(name) for name in names], int), axis=1)


def encode(X: Any, like: Sequence[Attribute] | None = None) -> Table:
    """Encode `X`, taking each column's kind from its dtype.

    With `like`, the attributes of a training table, the columns take those names and kinds by
    position. Categories keep their training codes, and unseen ones get the codes after them.
    Numeric codes are always ranks within `X`, so compare two tables through `Table.numbers`.
    """
    frame = as_frame(X)
    if like is not None and len(like) != frame.shape[1]:
        raise InputError(f"The table has {counted(frame.shape[1], 'column')}, not {len(like)}.")
    codes = np.empty(frame.shape[::-1], np.int32)
    attributes = []
    for position, (name, column) in enumerate(frame.items()):
        attribute, codes[position] = encode_column(name, column, like[position] if like else None)
        attributes.append(attribute)
    return Table(tuple(attributes), codes, frame.index)


def encode_column(
    name: Hashable, column: pd.Series, like: Attribute | None = None
) -> tuple[Attribute, Codes]:
    name = like.name if like else name
    found, values = _distinct(name, column)
    recode = np.full(len(values) + 1, MISSING, np.int32)  # the last is for pandas' own -1
    known: Any = slice(len(values))
    if values.dtype == object:
        recode[:-1] = [GAP_CODES[value] if isinstance(value, Gap) else 0 for value in values]
        known = np.flatnonzero(recode == 0)
    values = values[known]

    if like is not None and like.n_levels == 0:
        like = None  # a column with nothing known had no kind to keep
    kind = like.kind if like else _kind(column.dtype, values)
    if kind is Kind.NUMERIC:
        attribute, recode[known] = _rank(name, values, column.dtype, like)
    else:
        start = like or Attribute(name, kind, _first_levels(kind, column.dtype, values))
        attribute, recode[known] = _match(start, values)
    return attribute, recode[found]


def _distinct(name: Hashable, column: pd.Series) -> tuple[NDArray[Any], NDArray[Any]]:
    """The column's distinct values, and each cell's position among them, or -1 if it is missing."""
    cells: Any = column.array
    if isinstance(cells, pd.Categorical):
        return cells.codes, np.asarray(cells.categories, dtype=object)
    if column.dtype.kind == "c":
        raise InputError(f"Complex data not supported: see column {name!r}.")
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufO":
        cells = np.asarray(cells)
    try:
        found, values = pd.factorize(cells)
    except TypeError, NotImplementedError:
        raise InputError(f"Column {name!r} holds lists or the like, not single values.") from None
    if column.dtype.kind in "Mm":
        times = pd.DatetimeIndex(values) if column.dtype.kind == "M" else pd.TimedeltaIndex(values)
        return found, _naive(times)
    return found, np.asarray(values, dtype=None if column.dtype.kind in "iuf" else object)


def _kind(dtype: Any, values: NDArray[Any]) -> Kind:
    if isinstance(dtype, pd.CategoricalDtype):
        return Kind.ORDINAL if dtype.ordered else Kind.NOMINAL
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype):
        return Kind.ORDINAL
    if values.dtype != object:
        return Kind.NUMERIC
    types = set(map(type, values))
    if dtype.kind == "b" or (types and types <= {bool, np.bool_}):
        return Kind.BOOLEAN
    for family in (Real | Decimal, date, timedelta):
        if types and all(issubclass(each, family) for each in types):
            return Kind.NUMERIC
    return Kind.NOMINAL


def _first_levels(kind: Kind, dtype: Any, values: NDArray[Any]) -> NDArray[Any]:
    if kind is Kind.BOOLEAN:
        return np.array([False, True], dtype=object)
    return np.sort(values) if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype) else values


def _match(attribute: Attribute, values: NDArray[Any]) -> tuple[Attribute, Any]:
    """The codes of `values`, and the attribute with the unseen ones added."""
    if values is attribute.levels:
        return attribute, np.arange(len(values))
    cells = list(pd.Index(values)) if values.dtype.kind in "Mm" else values.tolist()
    codes = [attribute.find(cell) for cell in cells]
    if None not in codes:
        return attribute, codes
    levels = list(attribute.levels)
    for position, cell in enumerate(cells):
        if codes[position] is None:
            codes[position] = len(levels)
            levels.append(cell)
    return Attribute(attribute.name, attribute.kind, np.fromiter(levels, object)), codes


def _rank(
    name: Hashable, values: NDArray[Any], dtype: Any, like: Attribute | None
) -> tuple[Attribute, Any]:
    """A numeric attribute, and the rank of each of `values`."""
    if like is not None and len(values) == 0:
        return Attribute(name, Kind.NUMERIC, like.levels[:0], like.timezone), []
    timezone = getattr(dtype, "tz", None)
    if values.dtype == object:
        timezone = getattr(values[0], "tzinfo", None)
        values = _native(name, values)
    if values.dtype.kind == "f":
        values = values.astype(np.float64)
        if np.isinf(values).any():
            raise InputError(f"Column {name!r} holds infinity. Give a number or a gap instead.")
    elif values.dtype.kind in "iu" and values.itemsize < 8:
        values = values.astype(np.int64)
    elif values.dtype.name.endswith("[ns]") and not (values.view(np.int64) % 1000).any():
        # Compared with nanoseconds, a date such as 9999-12-31 would overflow without a word.
        values = values.astype(f"{values.dtype.kind}8[us]")
    levels, ranks = np.unique(values, return_inverse=True) if len(values) > 1 else (values, 0)
    attribute = Attribute(name, Kind.NUMERIC, levels, timezone)
    if like is not None and like.measure != attribute.measure:
        raise InputError(
            f"Column {name!r} held {like.measure} in training, not {attribute.measure}."
        )
    return attribute, ranks


def _native(name: Hashable, values: NDArray[Any]) -> NDArray[Any]:
    """Numbers, dates or durations that were kept as objects, in a NumPy dtype."""
    if all(isinstance(value, date) for value in values):
        return _naive(pd.to_datetime(values, utc=True))
    if all(isinstance(value, timedelta) for value in values):
        return pd.to_timedelta(values).to_numpy()
    for value in values:
        if not isinstance(value, Real | Decimal | np.bool_):
            raise InputError(f"Column {name!r} was numeric in training, but holds {value!r}.")
    numbers = np.array(values.tolist())
    return numbers if numbers.dtype.kind in "iuf" else numbers.astype(np.float64)


def _naive(times: Any) -> NDArray[Any]:
    """Times as NumPy keeps them: in UTC, without a zone."""
    return np.asarray(times.tz_convert(None) if getattr(times, "tz", None) else times)
