"""Columns that name rows rather than describe them. Any of them would be a perfect reduct."""

import re
from collections.abc import Container, Hashable
from string import digits
from typing import Any

import numpy as np
import pandas as pd

from incomplete.io.sheet import Sheet, Spelt
from incomplete.io.vocabulary import Reading

_ID = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|identifier|unnamed: 0)|.*[a-z]I[dD]")
_LABEL = re.compile(
    r"(?i)(.*[\W_])?(no|nr|lp|number|index|row|rownames|case|object|record|key|code|name"
    r"|patient|subject|sample|instance)\.?|#"
)
_ENOUGH_ROWS = 10  # for distinct values to be no accident


def is_named_id(name: str) -> bool:
    return bool(_ID.fullmatch(name))


def is_identifier(name: str, reading: Reading, *, is_first: bool) -> bool:
    if reading.kind == "numeric":
        may_count = is_first or is_named_id(name) or _is_named_label(name)
        return may_count and _numbers_rows(name, pd.Series(reading.values, copy=False))
    return reading.kind == "nominal" and _labels_rows(name, reading)


def names_set_aside(sheet: Sheet, read: Container[Hashable]) -> dict[Hashable, Any]:
    """The columns that the file marks as ignored and that tell most of its rows apart."""
    names: dict[Hashable, Any] = {}
    for column in sheet.columns:
        if column.role == "ignore" and column.kind != "numeric" and column.name not in read:
            values = column.cells.texts() if isinstance(column.cells, Spelt) else column.cells.array
            if 2 * pd.Series(values).nunique() > sheet.n_rows:
                names[column.name] = values
    return names


def _is_named_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(name))


def _numbers_rows(name: str, column: pd.Series) -> bool:
    """Whether numbers are an identifier: by their name, or by counting the rows."""
    if column.dtype.kind not in "iuf" or (column.iloc[:1000] % 1 > 0).any():
        return False
    if len(known := column.dropna()) < 2:
        return False
    if is_named_id(name):
        return _names_rows(known.nunique(), len(known))
    if known.iloc[0] in (0, 1) and (np.diff(known) == 1).all():
        return len(known) >= _ENOUGH_ROWS or _is_named_label(name)
    is_sorted = known.is_monotonic_increasing and known.is_unique
    return _is_named_label(name) and is_sorted and len(known) >= _ENOUGH_ROWS


def _labels_rows(name: str, reading: Reading) -> bool:
    """Whether categories are an identifier or free text: most of them occur once."""
    n_levels, n_known = reading.n_levels, len(reading.gaps) - int(np.count_nonzero(reading.gaps))
    if n_levels < 2:
        return False
    if is_named_id(name):
        return _names_rows(n_levels, n_known)
    if n_levels < n_known:
        return n_levels >= 2 * _ENOUGH_ROWS and 2 * n_levels > n_known
    if n_known >= _ENOUGH_ROWS or _is_named_label(name):
        return True
    stems = {str(word).rstrip(digits) for word in pd.Series(reading.values).dropna()}
    return n_known > 3 and len(stems) == 1  # x1, x2, x3, ...


def _names_rows(n_levels: int, n_known: int) -> bool:
    """A patient may have several rows, but a ward's number is a category."""
    return n_levels == n_known or (n_levels >= 2 * _ENOUGH_ROWS and 10 * n_levels >= n_known)
