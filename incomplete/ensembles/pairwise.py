"""The n-squared classifier: a model for each pair of classes, trusted as far as it has earned."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from incomplete.ensembles.members import (
    NO_ANSWER,
    PartsClassifier,
    Rows,
    answers,
    fit_member,
    held_out_answers,
)
from incomplete.errors import InputError, LimitError
from incomplete.kernels import Codes, Floats, Ints
from incomplete.relations import Relation
from incomplete.rules import LEM2Classifier
from incomplete.rules.voting import as_shares
from incomplete.table import Target

MOST_CLASSES = 200


class PairwiseClassifier(PartsClassifier):
    """One model for each pair of classes, learnt from the rows of those two alone.

    When the model for i and j answers i, class i gains that answer's credibility: the share of
    such answers that were right in an inner cross-validation. The class with the largest sum
    wins, and a tie goes to the larger class. `predict_proba` gives shares of that vote.

    Gaps are passed on to the models. Rough-set rules gain from this, because a row with gaps need
    only be told from one other class at a time; if they have nothing to say, they abstain.

    Parameters
    ----------
    estimator : a classifier, or None for `LEM2Classifier`
        One that takes only numbers gets a 0/1 column for each category.
    relation : a crisp Relation, its name, or None for the default of `LEM2Classifier`
        What a gap means to the default estimator.
    cv : int
        The folds that estimate credibility. Each pair's model is then fitted to all its rows.
    random_state : int, RandomState or None
        Draws the folds, and seeds an estimator that has no seed.
    n_jobs : int or None
        The pairs to fit at once.

    Attributes
    ----------
    credibility_ : DataFrame
        The credibility of the row's class as an answer against the column's. It is 0 for an
        answer that was never given.
    pairs_ : list of pairs of classes
    estimators_ : list
        The model of each pair.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"legs": [0, 0, 0, 2, 2, 2, 4, 4, None]})
    >>> y = ["fish"] * 3 + ["bird"] * 3 + ["beast"] * 3
    >>> model = PairwiseClassifier(random_state=0).fit(X, y)
    >>> model.predict(pd.DataFrame({"legs": [2, 0]})).tolist()
    ['bird', 'fish']

    References
    ----------
    Jelonek and Stefanowski (1998), Experiments on solving multiclass learning problems by
    n2-classifier. The formulas are reconstructed, and the inner cross-validation is our choice.
    """

    precisions_: Floats  # `credibility_` as an array

    def __init__(
        self,
        estimator: Any = None,
        *,
        relation: Relation | str | None = None,
        cv: int = 3,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.relation = relation
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit and assess a model for each pair of classes."""
        base, rows, target, folds = self._begin(X, y)
        if target.n_classes > MOST_CLASSES:
            raise LimitError(
                f"The target {target.name!r} has {target.n_classes:,} classes, and a model for "
                f"each pair is limited to {MOST_CLASSES}. Merge the rare classes."
            )
        pairs = list(combinations(range(target.n_classes), 2))
        parts = (np.flatnonzero((target.codes == i) | (target.codes == j)) for i, j in pairs)
        fitted = Parallel(self.n_jobs)(
            delayed(_fit_pair)(base, rows.take(part), target.take(part), folds[part])
            for part in parts
        )
        table = np.zeros((target.n_classes, target.n_classes))
        for (i, j), (_, precisions) in zip(pairs, fitted, strict=True):
            table[i, j], table[j, i] = precisions[i], precisions[j]
        self.precisions_ = table
        self.estimators_ = [model for model, _ in fitted]
        return self

    @property
    def credibility_(self) -> pd.DataFrame:
        check_is_fitted(self, "precisions_")
        axes = (pd.Index(self.classes_, name=name) for name in ("answer", "against"))
        return pd.DataFrame(self.precisions_, *axes).mask(np.eye(len(self.classes_), dtype=bool))

    @property
    def pairs_(self) -> list[tuple[Any, Any]]:
        check_is_fitted(self, "precisions_")
        return list(combinations(self.classes_.tolist(), 2))

    def support(self, X: Any) -> Floats:
        """Rows x classes: the summed credibility of the answers for each class."""
        return self._support(self._new_rows(X))

    def _base(self) -> Any:
        if self.estimator is None:
            return LEM2Classifier() if self.relation is None else LEM2Classifier(self.relation)
        if self.relation is not None:
            raise InputError("relation is for the default estimator. Give yours its own instead.")
        return self.estimator

    def _shares(self, rows: Rows) -> Floats:
        return as_shares(self._support(rows), self.class_shares_)

    def _support(self, rows: Rows) -> Floats:
        labels = self.classes_.tolist()
        by_pair = (answers(model, rows, labels) for model in self.estimators_)
        return weigh_answers(by_pair, self.precisions_, rows.table.n_rows)


def credibility(said: Ints, truth: Codes, n_classes: int) -> Floats:
    """For each class, the share of the answers for it that are right, or 0 if there are none."""
    n_said = np.bincount(said[said != NO_ANSWER], minlength=n_classes)
    return np.bincount(said[said == truth], minlength=n_classes) / np.maximum(n_said, 1)


def weigh_answers(by_pair: Iterable[Ints], credibilities: Floats, n_rows: int) -> Floats:
    """Rows x classes, from the answers of the pairs (0, 1), (0, 2), ..., (1, 2), ..."""
    support = np.zeros((len(credibilities), n_rows))
    for (i, j), said in zip(combinations(range(len(credibilities)), 2), by_pair, strict=True):
        support[i] += (said == i) * credibilities[i, j]
        support[j] += (said == j) * credibilities[j, i]
    return support.T


def _fit_pair(base: Any, rows: Rows, target: Target, folds: Ints) -> tuple[Any, Floats]:
    said = held_out_answers(base, rows, target, folds)
    return fit_member(base, rows, target), credibility(said, target.codes, target.n_classes)
