"""What every estimator that grows one tree offers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from incomplete.kernels import Floats, Ints
from incomplete.ruleset import RuleSet
from incomplete.table import Table
from incomplete.table.estimator import TableClassifier, TableEstimator
from incomplete.trees.tree import Tree
from incomplete.trees.wording import likeliest


class TreeEstimator(TableEstimator):
    """An estimator whose `fit` sets `tree_`."""

    tree_: Tree

    @property
    def rules_(self) -> RuleSet:
        """One rule a leaf. `rules_.score(X, y)` adds the counts of sure and possible rows."""
        return self._fitted_tree().rules

    def get_n_leaves(self) -> int:
        """The number of leaves, with those that no training row reached."""
        return self._fitted_tree().n_leaves

    def get_depth(self) -> int:
        """The most tests on the way to a leaf."""
        return int(self._fitted_tree().depths[-1])

    def apply(self, X: Any) -> Ints:
        """The node at which each row ends, or -1 where gaps divide it among several."""
        return self._fitted_tree().route(self._encode_new(X))[1]

    def _fitted_tree(self) -> Tree:
        check_is_fitted(self, "tree_")
        return self.tree_


class TreeClassifier(TableClassifier, TreeEstimator):
    """A classifier whose `fit` sets `tree_`, with `classes_` in any order as its labels."""

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row. Ties go as they do in the printed tree."""
        shares, _ = self._fitted_tree().route(self._encode_new(X))
        return self.classes_.take(self._class_positions()).take(likeliest(shares))

    def _probabilities(self, table: Table) -> Floats:
        return self.tree_.route(table)[0].take(np.argsort(self._class_positions()), axis=1)

    def _class_positions(self) -> list[int]:
        positions = {label: position for position, label in enumerate(self.classes_.tolist())}
        return [positions[label] for label in self.tree_.labels]
