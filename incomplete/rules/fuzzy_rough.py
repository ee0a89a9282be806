"""Fuzzy-rough nearest neighbours."""

from typing import Any, Self

import numpy as np
import pandas as pd

from incomplete.approximation.closest import check_owa, closest_to_new, soft_extremes
from incomplete.errors import InputError
from incomplete.kernels import Codes, Floats
from incomplete.relations import FuzzyCloseness, Relation
from incomplete.relations.names import as_relation
from incomplete.relations.space import Space
from incomplete.table import Table
from incomplete.table.estimator import TableClassifier

_DEGREES_AT_ONCE = 2**23
_TIE_BREAK = 1e-12  # given out by class size


class FuzzyRoughClassifier(TableClassifier):
    """Predicts the class whose lower and upper approximations hold the new row most.

    The upper degree is a weighted mean of the row's largest degrees with rows of the class, and the
    lower one is 1 minus the same over the other classes. The relation says what a gap means. There
    are no rules to read, and every column counts alike, so irrelevant ones do harm.

    `predict_proba` scales the sums of the two degrees to add up to 1. They rank well, but lie close
    together and are not calibrated. Ties go to the larger class.

    Parameters
    ----------
    relation : FuzzyCloseness
        The default is `FuzzyCloseness("range", "mean")`. Over many columns a t-norm relates a row
        to nothing. Ranges, deviations and expected degrees come from the training rows.
    n_neighbors : int
        How many rows of each side are weighed.
    owa : "linear", "exponential", "reciprocal" or None
        How weight falls with rank. None takes the closest row alone.

    >>> X = pd.DataFrame({"age": [20, 25, 60, None], "smokes": ["no", "no", "yes", "yes"]})
    >>> model = FuzzyRoughClassifier().fit(X, ["well", "well", "ill", "ill"])
    >>> model.predict(pd.DataFrame({"age": [58], "smokes": [None]})).tolist()
    ['ill']

    Jensen and Cornelis (2008), A new approach to fuzzy-rough nearest neighbour classification;
    Cornelis, Verbiest and Jensen (2010), Ordered weighted average based fuzzy rough sets.
    Neighbours are taken class by class, not once for all classes as in the first paper.
    """

    codes_: Codes  # the training table
    class_codes_: Codes

    def __init__(
        self,
        relation: Relation | str | None = None,
        n_neighbors: int = 20,
        owa: str | None = "linear",
    ) -> None:
        self.relation = relation
        self.n_neighbors = n_neighbors
        self.owa = owa

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows that have a class."""
        check_owa(self.owa, self.n_neighbors)
        table, target = self._encode_labelled(X, y)
        self.codes_, self.class_codes_ = table.codes, target.codes
        self._space(table.take(slice(1)), None)  # refuses a relation that gives none
        return self

    def approximations(self, X: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Rows x classes: the degree of each row in the lower, and in the upper approximations."""
        table = self._encode_new(X)
        lower, upper = (
            pd.DataFrame(each, table.index, self.classes_) for each in self._approximations(table)
        )
        return lower, upper

    def _probabilities(self, table: Table) -> Floats:
        sizes = np.bincount(self.class_codes_)
        scores = self._approximations(table).sum(axis=0) + _TIE_BREAK * sizes / sizes.sum()
        return scores / scores.sum(axis=1, keepdims=True)

    def _approximations(self, table: Table) -> Floats:
        training = Table(self.attributes_, self.codes_, pd.RangeIndex(len(self.class_codes_)))
        space, sizes = self._space(training, table), np.bincount(self.class_codes_)
        k = min(self.n_neighbors, training.n_rows) if self.owa else 1
        found = np.empty((2, table.n_rows, len(sizes)))
        step = max(1, _DEGREES_AT_ONCE // (k * len(sizes)))
        for rows in (slice(start, start + step) for start in range(0, table.n_rows, step)):
            part = space._replace(queries=space.queries.take(rows))
            best = closest_to_new(part, self.class_codes_, k)
            found[:, rows] = soft_extremes(best, sizes, self.owa)
        return found

    def _space(self, training: Table, new: Table | None) -> Space:
        default = FuzzyCloseness("range", "mean")
        relation = default if self.relation is None else as_relation(self.relation)
        space = relation.space(training, new)
        if space is None:
            raise InputError(
                f"Nearest neighbours need distances, which {relation!r} does not give. "
                "Use FuzzyCloseness."
            )
        return space
