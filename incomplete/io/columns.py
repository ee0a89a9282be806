"""From a column's cells to its values: numbers, dates or categories."""

from typing import Any

import pandas as pd

from incomplete.io.categories import as_categorical, as_text
from incomplete.io.numbers import Notation
from incomplete.io.options import Wish
from incomplete.io.quantities import as_dates, as_numbers
from incomplete.io.sheet import Column, Sheet
from incomplete.io.vocabulary import Reading, Vocabulary, sentinels


def read_column(column: Column, sheet: Sheet, wish: Wish) -> Reading:
    cells, kind = column.cells, _declared_kind(column, wish)
    if isinstance(cells, pd.Series):
        if cells.dtype.kind in "iuf" and kind in (None, "numeric"):
            return _typed_numbers(cells, sheet, wish)
        if wish.kind is None and (cells.dtype.kind in "bMm" or not (wish.gaps or wish.like)):
            return _typed(cells)
        kind = kind or ("nominal" if cells.dtype == "category" else "text")
    words = Vocabulary(column, sheet, wish)
    if kind in ("nominal", "ordinal"):
        return as_categorical(words, kind)
    reading = None
    if kind in (None, "date"):
        reading = as_dates(words, required=kind == "date")
    if reading is None and kind in (None, "numeric"):
        reading = as_numbers(words, required=kind == "numeric")
    return reading or as_text(words)


def _declared_kind(column: Column, wish: Wish) -> str | None:
    """A model's word counts before the user's, and the user's before the file's."""
    like = wish.like
    if like is None or not like.n_levels:
        return wish.kind or column.kind
    if like.is_numeric:
        return {"M": "date", "m": "text"}.get(like.levels.dtype.kind, "numeric")
    return "nominal"


def _typed_numbers(cells: Any, sheet: Sheet, wish: Wish) -> Reading:
    for number, gap in sentinels(wish.gaps).items():
        if (hit := cells == number).any():
            cells = cells.astype(object).mask(hit, gap) if gap else cells.mask(hit)
    return Reading(cells.array, "numeric", Notation(sheet.decimal or ".").spell)


def _typed(cells: pd.Series) -> Reading:
    kind = {"M": "date", "m": "numeric"}.get(cells.dtype.kind, "nominal")
    n_levels = cells.nunique() if kind == "nominal" else 0
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        kind = "ordinal"
    return Reading(cells.array, kind, n_levels=n_levels)
