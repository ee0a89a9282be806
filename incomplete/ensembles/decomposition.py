"""Decomposition: a table with gaps, cut into overlapping tables without any."""

from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from incomplete.ensembles.members import (
    NO_ANSWER,
    PartsClassifier,
    Rows,
    answers,
    fit_member,
    held_out_answers,
    seeded,
)
from incomplete.ensembles.templates import find_templates
from incomplete.errors import check_choice, check_number
from incomplete.kernels import Bools, Floats, Ints
from incomplete.rules import LEM2Classifier
from incomplete.rules.voting import as_shares
from incomplete.table import Gap, Table, Target
from incomplete.table.estimator import TableEstimator
from incomplete.trees import C45Classifier


class DecompositionClassifier(PartsClassifier):
    """One model for each of a few gap-free sub-tables, so that no model ever sees a gap.

    A template is a set of columns, and a row fits it if none of them is missing. Templates are
    chosen greedily, by the most width ** alpha x rows that no earlier one fits. Each gets a model,
    learnt from all the rows that fit it, which answers only for rows that fit it. A row that fits
    no template gets the largest class. A not-applicable cell counts as a value.

    It suits gaps that come in blocks, such as a test that only some patients had. Gaps scattered
    at random leave only narrow templates.

    Parameters
    ----------
    estimator : a classifier, or None for `LEM2Classifier`
        It need not accept gaps. One that takes only numbers gets a 0/1 column for each category.
    combiner : "vote", "learn" or a classifier
        With "vote" each answer counts once, and ties go to the larger class. Otherwise the
        classifier (for "learn", `C45Classifier`) learns the class from out-of-fold answers, among
        which "not applicable" is a value.
    alpha : float
        More gives wider templates, which fewer rows fit.
    min_support : float
        The share of the rows that a template must fit. At 0, the last few rows get templates of
        their own, whose models have next to nothing to learn from.
    cv : int
        The folds that give a learnt combiner its answers.
    random_state : int, RandomState or None
        Draws the folds, and seeds a classifier that has no seed.
    n_jobs : int or None
        The templates to fit at once.

    Attributes
    ----------
    templates_ : DataFrame
    estimators_ : list
        The model of each template.
    combiner_ : the fitted combiner, or None for a vote

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": [20, 30, 60, 70, 80], "scan": [None, None, "a", "b", "a"]})
    >>> model = DecompositionClassifier().fit(X, ["well", "well", "ill", "well", "ill"])
    >>> model.templates_[["columns", "rows", "new_rows"]].to_numpy().tolist()
    [[('age', 'scan'), 3, 3], [('age',), 5, 2]]

    References
    ----------
    Latkowski (2003), On decomposition for incomplete data. The details are reconstructed; a beam
    search replaces the genetic one, and `min_support` is our addition.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        combiner: Any = "vote",
        alpha: float = 1.0,
        min_support: float = 0.1,
        cv: int = 3,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.combiner = combiner
        self.alpha = alpha
        self.min_support = min_support
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Find the templates, and fit their models and the combiner."""
        check_number("alpha", self.alpha, 0, 10)
        check_number("min_support", self.min_support, 0, 1)
        combiner = self._combiner()
        base, rows, target, folds = self._begin(X, y)
        min_rows = ceil(self.min_support * rows.table.n_rows - 1e-9)
        self.cover_ = find_templates(~rows.table.missing, float(self.alpha), min_rows)
        learning = combiner is not None and target.n_classes > 1 and len(self.cover_.columns) > 0
        parts = [(columns, _fitting(rows.table, columns)) for columns in self.cover_.columns]
        fitted = Parallel(self.n_jobs)(
            delayed(_fit_template)(
                base,
                rows.select(columns).take(part),
                target.take(part),
                folds[part] if learning else None,
            )
            for columns, part in parts
        )
        self.estimators_ = [model for model, _ in fitted]
        self.combiner_ = None
        if learning:
            said = np.full((len(parts), rows.table.n_rows), NO_ANSWER)
            for row, (_, part), (_, held_out) in zip(said, parts, fitted, strict=True):
                row[part] = held_out
            self.combiner_ = combiner.fit(self._for_combiner(combiner, said), target.as_series())
        return self

    @property
    def templates_(self) -> pd.DataFrame:
        """A row a template: its `columns`, their number, the training `rows` that fit it, the
        `new_rows` that fit no earlier one, and the `quality` for which it was chosen."""
        check_is_fitted(self, "cover_")
        columns, n_rows, n_new = self.cover_
        widths = columns.sum(axis=1)
        names = [tuple(self.attributes_[a].name for a in np.flatnonzero(each)) for each in columns]
        return pd.DataFrame(
            {
                "width": widths,
                "rows": n_rows,
                "new_rows": n_new,
                "quality": widths ** float(self.alpha) * n_new,
                "columns": names,
            },
            index=pd.RangeIndex(1, len(names) + 1, name="template"),
        )

    def answers(self, X: Any) -> pd.DataFrame:
        """Rows x templates: each model's class, or `Gap.NOT_APPLICABLE` where it gives none."""
        rows = self._new_rows(X)
        return self._as_frame(self._answers(rows)).set_axis(rows.table.index)

    def _base(self) -> Any:
        return LEM2Classifier() if self.estimator is None else self.estimator

    def _combiner(self) -> Any:
        if not isinstance(self.combiner, str):
            return seeded(self.combiner, check_random_state(self.random_state))
        check_choice("combiner", self.combiner, ("vote", "learn"))
        return C45Classifier() if self.combiner == "learn" else None

    def _answers(self, rows: Rows) -> Ints:
        """Templates x rows."""
        said = np.full((len(self.estimators_), rows.table.n_rows), NO_ANSWER)
        for row, columns, model in zip(said, self.cover_.columns, self.estimators_, strict=True):
            part = _fitting(rows.table, columns)
            if len(part):
                row[part] = answers(model, rows.select(columns).take(part), self.classes_.tolist())
        return said

    def _shares(self, rows: Rows) -> Floats:
        said = self._answers(rows)
        if self.combiner_ is None:
            return as_shares(self._as_votes(said).sum(axis=1, dtype=np.float64), self.class_shares_)
        inputs = self._for_combiner(self.combiner_, said)
        if hasattr(self.combiner_, "predict_proba"):
            return np.asarray(self.combiner_.predict_proba(inputs))
        return np.asarray(self.combiner_.predict(inputs)[:, None] == self.classes_, np.float64)

    def _for_combiner(self, combiner: Any, said: Ints) -> Any:
        if isinstance(combiner, TableEstimator):
            return self._as_frame(said)
        return self._as_votes(said).reshape(said.shape[1], -1).astype(np.float64)

    def _as_votes(self, said: Ints) -> Bools:
        """Rows x templates x classes."""
        votes: Bools = said.T[:, :, None] == np.arange(len(self.classes_))
        return votes

    def _as_frame(self, said: Ints) -> pd.DataFrame:
        values = pd.CategoricalDtype(pd.Index([*self.classes_.tolist(), Gap.NOT_APPLICABLE]))
        codes = np.where(said == NO_ANSWER, len(self.classes_), said)
        columns = {
            f"template {number}": pd.Categorical.from_codes(each, dtype=values)
            for number, each in enumerate(codes, 1)
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(said.shape[1]))


def _fitting(table: Table, columns: Bools) -> Ints:
    return np.flatnonzero(~table.missing[columns].any(axis=0))


def _fit_template(
    base: Any, rows: Rows, target: Target, folds: Ints | None
) -> tuple[Any, Ints | None]:
    held_out = None if folds is None else held_out_answers(base, rows, target, folds)
    return fit_member(base, rows, target), held_out
