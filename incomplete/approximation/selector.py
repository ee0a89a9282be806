"""A reduct as a step of a pipeline."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from incomplete.approximation.reducts import reduct_of
from incomplete.kernels import Bools
from incomplete.relations import Relation
from incomplete.relations.names import as_relation
from incomplete.table.estimator import TableEstimator
from incomplete.table.target import encode_maybe_labelled


class ReductSelector(SelectorMixin, TableEstimator):
    """Keeps the columns of one reduct, with their dtypes and gaps. See `find_reduct`.

    Attributes
    ----------
    reduct_ : list of column names
    """

    def __init__(
        self,
        relation: Relation | str = "tolerance",
        preserve: str | None = None,
        epsilon: float = 0.0,
    ):
        self.relation = relation
        self.preserve = preserve
        self.epsilon = epsilon

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the reduct. Without `y`, it keeps the relation itself."""
        table, target = encode_maybe_labelled(X, y)
        self._remember(X, table)
        positions = reduct_of(
            table, target, as_relation(self.relation), self.preserve, self.epsilon
        )
        self.reduct_ = [table.attributes[a].name for a in positions]
        return self

    def transform(self, X: Any) -> Any:
        """The reduct's columns of `X`."""
        selected = self._new_frame(X).iloc[:, self.get_support()]
        names = [each.name for each in self.attributes_ if each.name in self.reduct_]
        return (
            selected.set_axis(names, axis=1) if isinstance(X, pd.DataFrame) else selected.to_numpy()
        )

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.array([attribute.name in self.reduct_ for attribute in self.attributes_])
