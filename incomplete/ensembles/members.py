"""Models of parts of a table: how any classifier is fitted to some rows and asked about others."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_random_state

from incomplete.errors import DataWarning, InputError, check_number
from incomplete.imputation.foreign import Numbering, reads_tables
from incomplete.kernels import Bools, Floats, Ints
from incomplete.kernels.threads import check_n_jobs
from incomplete.rules.voting import VotingModel, as_shares
from incomplete.table import Table, Target, as_frame, encode
from incomplete.table.encoding import encode_column
from incomplete.table.estimator import TableClassifier, with_seed
from incomplete.table.target import as_series

NO_ANSWER = -1


@dataclass(frozen=True)
class Rows:
    """Rows in the form that the members read: encoded or, if there is a `frame`, as that."""

    table: Table
    frame: pd.DataFrame | None = None
    sources: Ints | None = None  # the attribute behind each column of the frame

    def take(self, rows: Ints | Bools) -> Rows:
        frame = None if self.frame is None else self.frame.iloc[rows]
        return Rows(self.table.take(rows), frame, self.sources)

    def select(self, attributes: Bools) -> Rows:
        frame = None if self.frame is None else self.frame.loc[:, attributes[self.sources]]
        return Rows(self.table.select(np.flatnonzero(attributes).tolist()), frame)


class PartsClassifier(TableClassifier):
    """An ensemble of copies of one classifier. A subclass supplies `_base`, `fit` and `_shares`."""

    cv: int
    n_jobs: int | None
    random_state: Any
    estimators_: list[Any]
    class_shares_: Floats
    numbering_: Numbering | None = None  # for members that take nothing but numbers

    def predict_proba(self, X: Any) -> Floats:
        """Rows x classes, in the order of `classes_`."""
        return self._shares(self._new_rows(X))

    def _base(self) -> Any:
        raise NotImplementedError

    def _shares(self, rows: Rows) -> Floats:
        raise NotImplementedError

    def _begin(self, X: Any, y: Any) -> tuple[Any, Rows, Target, Ints]:
        """The classifier to copy, the rows that have a class, their classes, and their folds."""
        check_number("cv", self.cv, 2, whole=True)
        check_n_jobs(self.n_jobs)
        random = check_random_state(self.random_state)
        base = seeded(self._base(), random)
        table, target = self._encode_labelled(X, y)
        frame = as_frame(X)
        if len(frame) > table.n_rows:
            frame = frame[encode_column(target.name, as_series(y, len(frame)))[1] >= 0]
        self.numbering_ = None if reads_tables(base) else Numbering(frame)
        self.class_shares_ = target.sizes / target.sizes.sum()
        # Dealing each class round the folds stratifies even a class with fewer rows than folds.
        folds = np.empty(table.n_rows, np.int64)
        order = np.lexsort((random.permutation(table.n_rows), target.codes))
        folds[order] = np.arange(table.n_rows) % self.cv
        return base, self._rows(table, frame), target, folds

    def _new_rows(self, X: Any) -> Rows:
        frame = self._new_frame(X)
        return self._rows(encode(frame, like=self.attributes_), frame)

    def _rows(self, table: Table, frame: pd.DataFrame) -> Rows:
        base = type(self._base())
        # Ours can skip pandas, but a user's subclass may have a `fit` of its own.
        if hasattr(base, "_fit_table") and base.__module__.startswith("incomplete."):
            return Rows(table)
        if self.numbering_ is None:
            return Rows(table, frame.set_axis(table.names, axis=1), np.arange(table.n_attributes))
        return Rows(table, self.numbering_.numbers(frame), self.numbering_.design.owners)


def seeded(classifier: Any, random: np.random.RandomState) -> Any:
    """An unfitted copy. Where it has no `random_state` of its own, it takes one from `random`."""
    if (
        isinstance(classifier, type)
        or not hasattr(classifier, "__sklearn_tags__")
        or not is_classifier(classifier)
    ):
        raise InputError(f"{classifier!r} is not a classifier. Give one such as C45Classifier().")
    return with_seed(classifier, random.randint(2**31 - 1))


def fit_member(base: Any, rows: Rows, target: Target) -> Any:
    """A copy of `base`, fitted to the rows. Its classes are those that they have."""
    present = np.flatnonzero(target.sizes)
    with warnings.catch_warnings():
        # A column may well be empty in a part. The ensemble has warned about the whole table.
        warnings.simplefilter("ignore", DataWarning)
        if rows.frame is None:
            codes = np.searchsorted(present, target.codes).astype(np.int32)
            classes = target.classes[present]
            own = Target(target.name, classes, codes, target.weights, tuple(classes.tolist()))
            return clone(base)._fit_table(rows.table.compact(), own)
        model = clone(base) if len(present) > 1 else DummyClassifier()
        return model.fit(rows.frame, target.as_series(rows.frame.index))


def answers(model: Any, rows: Rows, labels: list[Any]) -> Ints:
    """A member's class for each row, as a position in `labels`. Rules with no say abstain."""
    positions: Ints = np.array([labels.index(label) for label in model.classes_.tolist()])
    if rows.frame is not None:
        best = pd.Index(model.classes_).get_indexer(model.predict(rows.frame))
    elif isinstance(model, VotingModel):
        votes = model._support(rows.table)
        best = as_shares(votes, model.class_shares_).argmax(axis=1)
        return np.where(votes.any(axis=1), positions[best], NO_ANSWER)
    else:
        best = model._probabilities(rows.table).argmax(axis=1)
    return np.asarray(positions[best])


def held_out_answers(base: Any, rows: Rows, target: Target, folds: Ints) -> Ints:
    """For each row, the answer of a member that was fitted to the other folds."""
    found = np.full(len(folds), NO_ANSWER)
    for fold in np.unique(folds):
        held = folds == fold
        if not held.all():
            model = fit_member(base, rows.take(~held), target.take(~held))
            found[held] = answers(model, rows.take(held), target.labels)
    return found
