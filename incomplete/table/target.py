"""The class column, encoded."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.errors import DataWarning, InputError, LimitError, counted
from incomplete.kernels import Bools, Codes, Floats, Ints
from incomplete.table.attribute import Attribute, Kind, show
from incomplete.table.encoding import as_frame, encode, encode_column
from incomplete.table.table import Table

MOST_NUMBERED_CLASSES = 20
MANY_CLASSES = 1_000
MOST_CLASS_CELLS = 100_000_000  # rows x classes, if the classes are many


@dataclass(frozen=True, eq=False)
class Target:
    """Row r has class `classes[codes[r]]` and weighs `weights[r]`."""

    name: Hashable
    classes: NDArray[Any]  # those that occur, sorted, as scikit-learn wants them
    codes: Codes
    weights: Floats
    declared: tuple[Any, ...]  # a Categorical's categories, seen or not; otherwise `classes`

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @cached_property
    def labels(self) -> list[Any]:
        """`classes` as plain Python values."""
        return list(self.classes.tolist())

    @cached_property
    def sizes(self) -> Floats:
        """The weight of each class."""
        return np.bincount(self.codes, self.weights, self.n_classes).astype(np.float64)

    def as_table(self) -> Table:
        """The column as a table, on which the conclusions of rules can be tested."""
        attribute = Attribute(self.name, Kind.NOMINAL, self.classes.astype(object))
        return Table((attribute,), self.codes[None], pd.RangeIndex(len(self.codes)))

    def as_series(self, index: pd.Index | None = None) -> pd.Series:
        """The column again. It is categorical, so that classes such as 0.5 stay classes."""
        return pd.Series(self.classes[self.codes], index, "category", self.name)

    def take(self, rows: Ints | Bools) -> Target:
        """Some rows, with the whole column's classes."""
        return Target(self.name, self.classes, self.codes[rows], self.weights[rows], self.declared)


def as_series(y: Any, n_rows: int) -> pd.Series:
    """`y` as a named Series, which is matched to the table's rows by position."""
    if y is None:
        raise InputError("This method requires y to be passed, but the target y is None.")
    if not isinstance(y, pd.Series | pd.Categorical):
        from sklearn.utils import column_or_1d  # slow to import, and a Series does without it

        name = y.columns[0] if isinstance(y, pd.DataFrame) else None
        array = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
        hidden = np.ma.getmaskarray(y).ravel() if np.ma.isMaskedArray(y) else None
        y = pd.Series(column_or_1d(array, warn=True), name=name)
        y = y if hidden is None else y.astype(object).mask(hidden)
    column = pd.Series(y)
    if len(column) != n_rows:
        raise InputError(f"X has {counted(n_rows, 'row')}, but y has {len(column):,}.")
    return column if column.name is not None else column.rename("class")


def is_quantity(y: pd.Series) -> bool:
    """Whether a target measures something: it has fractions, or too many numbers to be classes."""
    attribute, _ = encode_column(y.name, y)
    return attribute.is_numeric and (
        attribute.n_levels > MOST_NUMBERED_CLASSES or bool((attribute.numbers % 1).any())
    )


def labelled_rows(y: pd.Series) -> Bools:
    """The rows whose target is known. The others are counted in a warning."""
    labelled = encode_column(y.name, y)[1] >= 0
    if not labelled.any():
        raise InputError(f"The target {y.name!r} is missing (NaN) in every row.")
    if not labelled.all():
        rows = counted(int((~labelled).sum()), "row")
        warnings.warn(f"Left out {rows} whose {y.name!r} is missing.", DataWarning, stacklevel=2)
    return labelled


def encode_labelled(X: Any, y: Any, sample_weight: Any = None) -> tuple[Table, Target]:
    """Encode the rows that have a class and a weight above 0."""
    frame = as_frame(X)
    column = as_series(y, len(frame))
    warn_of_another_order(X, y)
    weights = as_weights(sample_weight, len(frame))
    kept = labelled_rows(column) & (weights > 0)
    if not kept.any():
        raise InputError("Every sample weight is zero, so there is nothing to learn from.")
    if not kept.all():
        frame, column, weights = frame[kept], column[kept], weights[kept]
    return encode(frame), _encode_classes(column, weights)


def warn_of_another_order(X: Any, y: Any) -> None:
    """It is no error, because scikit-learn's permutation tests shuffle y in just this way."""
    if not (isinstance(X, pd.DataFrame) and isinstance(y, pd.Series)) or X.index.equals(y.index):
        return
    if X.index.is_unique and X.index.nlevels == y.index.nlevels and X.index.isin(y.index).all():
        message = (
            "X and y have the same index in different orders. Rows are matched by position, as in "
            "scikit-learn; pass y.loc[X.index] to match them by label."
        )
        warnings.warn(message, DataWarning, stacklevel=3)


def encode_maybe_labelled(X: Any, y: Any) -> tuple[Table, Target | None]:
    """`encode_labelled`, for methods that can do without classes."""
    return (encode(X), None) if y is None else encode_labelled(X, y)


def as_weights(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight).astype(np.float64)
    if weights.shape != (n_rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"sample_weight must hold {n_rows:,} numbers, none of them negative.")
    return weights


def _encode_classes(column: pd.Series, weights: Floats) -> Target:
    attribute, codes = encode_column(column.name, column)
    if attribute.is_numeric and (
        attribute.levels.dtype.kind in "Mm" or (attribute.numbers % 1).any()
    ):
        raise InputError(
            f"Unknown label type: the target {column.name!r} is continuous, but this method needs "
            "classes. Cut it into bands, or declare it nominal."
        )
    seen = np.flatnonzero(np.bincount(codes))
    if len(seen) > MANY_CLASSES and len(seen) * len(codes) > MOST_CLASS_CELLS:
        raise LimitError(
            f"The target {column.name!r} has {len(seen):,} classes in {len(codes):,} rows. Past "
            f"{MANY_CLASSES:,} classes, rows x classes is limited to {MOST_CLASS_CELLS:,}. Is it "
            "a quantity or an identifier?"
        )
    labels = [attribute.value(code) for code in seen.tolist()]
    try:
        order = sorted(range(len(labels)), key=labels.__getitem__)
    except TypeError:  # numbers among words
        order = sorted(range(len(labels)), key=lambda position: show(labels[position]))
    classes = pd.Series([labels[position] for position in order], dtype=object)
    recode = np.zeros(attribute.n_levels, np.int32)
    recode[seen[order]] = np.arange(len(seen))
    declared = attribute.levels if isinstance(column.dtype, pd.CategoricalDtype) else classes
    typed = classes.infer_objects()
    typed = classes if typed.dtype.kind in "Mm" else typed  # NumPy's times may list as integers
    return Target(column.name, np.array(typed), recode[codes], weights, tuple(declared))
