"""Tables as numbers, for other people's estimators that cannot read text."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import get_tags

from incomplete.imputation.decoding import with_estimates
from incomplete.imputation.design import Design
from incomplete.imputation.engine import as_cells
from incomplete.kernels import Floats
from incomplete.table import encode
from incomplete.table.attribute import show

MOST_DUMMIES = 64
_ENCODERS = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)


def reads_tables(estimator: Any) -> bool:
    """Whether the estimator takes the user's columns as they are, text included."""
    if isinstance(estimator, _ENCODERS) or isinstance(getattr(estimator, "fill_value", None), str):
        return True
    if isinstance(estimator, DummyClassifier | DummyRegressor):  # they never look
        return True
    parts = _parts(estimator)
    if any(isinstance(part, _ENCODERS) for part in parts):
        return True
    return get_tags(estimator).input_tags.string or any(map(reads_tables, parts[:1]))


def takes_gaps(estimator: Any) -> bool:
    """Whether a learner accepts missing cells. A pipeline does if it fills them in time."""
    if not isinstance(estimator, Pipeline):
        inner = _parts(estimator)
        return get_tags(estimator).input_tags.allow_nan or any(map(takes_gaps, inner))
    for step in _parts(estimator):
        if isinstance(step, ColumnTransformer) or "Imputer" in type(step).__name__:
            return True
        if not takes_gaps(step):
            return False
    return True


def keeps_known_cells(given: pd.DataFrame, output: pd.DataFrame) -> bool:
    """Whether an imputer's output starts with the given columns, changed only at their gaps."""
    if output.shape[1] < given.shape[1]:
        return False
    known = given.notna().to_numpy()
    before, after = given.to_numpy()[known], output.iloc[:, : given.shape[1]].to_numpy()[known]
    if before.dtype.kind == after.dtype.kind == "f":
        return bool(np.allclose(before, after))  # some work in single precision
    return not pd.isna(after).any() and bool((before == after).all())


def _parts(estimator: Any) -> list[Any]:
    """A pipeline's steps, or the estimator that a search or an ensemble hands its rows to."""
    if isinstance(estimator, Pipeline):
        return [step for _, step in estimator.steps if step not in (None, "passthrough")]
    is_learner = hasattr(estimator, "predict")
    inner = getattr(estimator, "estimator", None) if is_learner else None
    return [] if inner is None else [inner]


class Numbering:
    """Learns from training rows how to write each column as floats, with NaN at its gaps.

    An ordered column is one number. Any other is a 0/1 column for each of its commonest values,
    all 0 for a rarer or unseen one. A column with nothing known in training is left out.
    """

    def __init__(self, X_train: pd.DataFrame) -> None:
        table = encode(X_train)
        ordered = np.array([attribute.is_ordered for attribute in table.attributes])
        design = Design.of(as_cells(table, table.attributes), ordered, MOST_DUMMIES)
        self.attributes = table.attributes
        self.design = replace(design, means=np.zeros(design.size), units=np.ones(design.size))
        owners = [table.attributes[a] for a in design.owners]
        names = [
            str(owner.name) if owner.is_ordered else f"{owner.name}={show(owner.value(int(code)))}"
            for owner, code in zip(owners, design.categories, strict=True)
        ]
        self.names = names if len(set(names)) == len(names) else None

    def numbers(self, X: pd.DataFrame) -> pd.DataFrame:
        cells = as_cells(encode(X, like=self.attributes), self.attributes)
        return pd.DataFrame(self.design.encode(cells), X.index, self.names)

    def filled(self, X: pd.DataFrame, numbers: Floats) -> pd.DataFrame:
        """`X` with its gaps read back from `numbers`, each as the nearest value of its column."""
        missing, filled = encode(X, like=self.attributes).missing, X.copy()
        for a in self.design.present.tolist():
            attribute, block = self.attributes[a], numbers[:, self.design.span(a)]
            estimates = self.design.decode_column(a, block)
            if not attribute.is_numeric:
                estimates = estimates.round().clip(0, attribute.n_levels - 1)
            gaps = missing[a] & ~np.isnan(block).any(axis=1)
            column: Any = with_estimates(X.iloc[:, a], attribute, gaps, estimates)
            filled.isetitem(a, getattr(column, "array", column))
        return filled
