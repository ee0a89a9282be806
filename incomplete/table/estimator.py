"""scikit-learn's contract, for estimators that take mixed types and gaps."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from incomplete.errors import DataWarning, listing
from incomplete.kernels import Floats, Ints
from incomplete.table.attribute import Attribute
from incomplete.table.encoding import as_frame, columns_named, encode
from incomplete.table.table import Table
from incomplete.table.target import Target, encode_labelled


class TableEstimator(BaseEstimator):
    """Encodes its input at the door, and remembers the training columns in `attributes_`."""

    attributes_: tuple[Attribute, ...]
    _finds_columns = False  # scikit-learn refuses columns in another order; `load` need not

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _encode_training(self, X: Any) -> Table:
        return self._remember(X, encode(X))

    def _encode_new(self, X: Any) -> Table:
        return encode(self._new_frame(X), like=self.attributes_)

    def _new_frame(self, X: Any) -> pd.DataFrame:
        """New rows, checked to have the training columns in their order."""
        check_is_fitted(self, "attributes_")
        frame = as_frame(X)
        names = [attribute.name for attribute in self.attributes_]
        is_frame = isinstance(X, pd.DataFrame)
        if is_frame and frame.columns.tolist() == names:
            return frame
        # Columns that came as an array have no names but ours, and a frame need not use those.
        named = hasattr(self, "feature_names_in_") or not all(isinstance(n, str) for n in names)
        by_name = is_frame and (named or set(names) <= set(frame.columns))
        if by_name and self._finds_columns:
            return columns_named(frame, names)
        validate_data(self, X, reset=False, skip_check_array=True)
        # scikit-learn checks names only where they are text, and lets unnamed columns pass.
        if by_name and not hasattr(self, "feature_names_in_"):
            return columns_named(frame, names)
        return frame

    def _remember(self, X: Any, table: Table) -> Table:
        validate_data(self, X, skip_check_array=True)
        self.attributes_ = table.attributes
        empty = [table.attributes[a].name for a in np.flatnonzero(table.missing.all(axis=1))]
        if empty:
            warnings.warn(f"No value is known in {listing(empty)}.", DataWarning, stacklevel=4)
        return table


class TableClassifier(ClassifierMixin, TableEstimator):
    """A classifier, which supplies `fit` and `_probabilities`."""

    classes_: NDArray[Any]

    def predict_proba(self, X: Any) -> Floats:
        """Rows x classes, in the order of `classes_`."""
        return self._probabilities(self._encode_new(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        best: Ints = self.predict_proba(X).argmax(axis=1)
        return self.classes_.take(best)

    def _probabilities(self, table: Table) -> Floats:
        raise NotImplementedError

    def _encode_labelled(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[Table, Target]:
        table, target = encode_labelled(X, y, sample_weight)
        self.classes_ = target.classes
        return self._remember(X, table), target


def with_seed(estimator: Any, seed: int) -> Any:
    """A clone, with `seed` for each `random_state` in it that the user left open."""
    estimator = clone(estimator)
    open_states = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return estimator.set_params(**open_states)
