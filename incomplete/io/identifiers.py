"""Columns that name rows rather than describe them. Any of them would be a perfect reduct."""

import re
from string import digits

import numpy as np
import pandas as pd

_ID = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|identifier|unnamed: 0)|.*[a-z]I[dD]")
_LABEL = re.compile(
    r"(?i)(.*[\W_])?(no|nr|lp|number|index|row|rownames|case|object|record|key|code|name"
    r"|patient|subject|sample|instance)\.?|#|column1"
)
_ENOUGH_ROWS = 10  # for distinct values to be no accident


def is_named_id(name: str) -> bool:
    return bool(_ID.fullmatch(name))


def numbers_rows(name: str, column: pd.Series, *, is_first: bool) -> bool:
    """Whether a numeric column is an identifier: by its name, or by counting the rows."""
    is_labelled = is_named_id(name) or _LABEL.fullmatch(name)
    if column.dtype.kind not in "iuf" or not (is_labelled or is_first):
        return False
    if (column.iloc[:1000] % 1 > 0).any() or len(known := column.dropna()) < 2:
        return False
    if is_named_id(name):
        return _names_rows(known.nunique(), len(known))
    if known.iloc[0] in (0, 1) and (np.diff(known) == 1).all():
        return len(known) >= _ENOUGH_ROWS or (bool(is_labelled) and name != "column1")
    is_sorted = known.is_monotonic_increasing and known.is_unique
    return bool(is_labelled) and name != "column1" and is_sorted and len(known) >= _ENOUGH_ROWS


def labels_rows(name: str, column: pd.Series, n_levels: int, n_known: int) -> bool:
    """Whether a nominal column is an identifier or free text: most of its values occur once."""
    if n_levels < 2:
        return False
    if is_named_id(name):
        return _names_rows(n_levels, n_known)
    if n_levels < n_known:
        return n_levels >= 2 * _ENOUGH_ROWS and 2 * n_levels > n_known
    if n_known >= _ENOUGH_ROWS or (_LABEL.fullmatch(name) and name != "column1"):
        return True
    stems = {str(word).rstrip(digits) for word in column.dropna()}
    return n_known > 3 and len(stems) == 1  # x1, x2, x3, ...


def _names_rows(n_levels: int, n_known: int) -> bool:
    """A patient may have several rows, but a ward's number is a category."""
    return n_levels == n_known or (n_levels >= 2 * _ENOUGH_ROWS and 10 * n_levels >= n_known)
