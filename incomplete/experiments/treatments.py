"""The ways of dealing with gaps. Each learns from training rows, and never sees a test label."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from incomplete import imputation
from incomplete.errors import InputError, check_number
from incomplete.imputation.foreign import Numbering, keeps_known_cells, reads_tables, takes_gaps
from incomplete.kernels import Bools, Floats
from incomplete.relations import FuzzyCloseness, Relation
from incomplete.relations.names import as_relation
from incomplete.rules import FuzzyRoughClassifier
from incomplete.table import encode
from incomplete.table.estimator import TableEstimator, with_seed

_LEAST_CHANCE = 0.02  # of being complete, so that no row stands for more than 50


@dataclass(frozen=True, eq=False)
class Split:
    """The rows that a learner is fitted on, and those that it must then answer."""

    X_train: pd.DataFrame
    y_train: Any
    X_test: pd.DataFrame
    weights: Floats | None = None
    ensemble: Any = None  # which the learner is to be the estimator of

    def training_rows(self, rows: Any) -> Split:
        return Split(self.X_train.iloc[rows], self.y_train.iloc[rows], self.X_test)


class Treatment:
    """No imputation: a learner that accepts gaps reads them in its own way."""

    effort = 0
    """Among treatments that tie, the verdict takes the one of least effort."""
    fills = False
    """Whether it puts values in the gaps, so that it can be scored on their recovery."""

    def suits(self, learner: Any) -> bool:
        return takes_gaps(learner)

    def apply(self, split: Split, seed: int) -> Split:
        return split

    def adapt(self, learner: Any) -> Any:
        """The learner as it is to be fitted. It is a fresh clone, and may be changed."""
        return learner

    def __repr__(self) -> str:
        return "None"

    def about(self) -> str:
        return first_line(self)


@dataclass(frozen=True)
class Relate(Treatment):
    """No imputation: a learner that takes a `relation` reads gaps as this one does."""

    relation: Relation

    def suits(self, learner: Any) -> bool:
        if isinstance(learner, FuzzyRoughClassifier):  # it needs distances
            return isinstance(self.relation, FuzzyCloseness)
        own = relation_of(learner)
        accepts = "relation" in learner.get_params(deep=False)
        return accepts and self.relation.graded == (own is not None and own.graded)

    def adapt(self, learner: Any) -> Any:
        return learner.set_params(relation=self.relation)

    def __repr__(self) -> str:
        return repr(self.relation)

    def about(self) -> str:
        return f"No imputation, but a relation between rows. {first_line(self.relation)}"


class _Preparation(Treatment):
    """A change to the table, which any learner can follow."""

    def suits(self, learner: Any) -> bool:
        return True


@dataclass(frozen=True)
class DropRows(_Preparation):
    """Learn from the complete training rows. No test row is dropped.

    With `weighted`, each is weighted by the inverse of its probability of being complete, from a
    logistic regression on the target and on the columns that have no gaps.
    """

    weighted: bool = False

    @property
    def effort(self) -> int:  # type: ignore[override]
        return 3 if self.weighted else 2

    def about(self) -> str:
        weights = " Each is weighted by the inverse of its probability of being complete."
        return super().about() + weights * self.weighted

    def apply(self, split: Split, seed: int) -> Split:
        missing = encode(split.X_train).missing
        complete = missing.sum(axis=0) == 0
        if not complete.any():
            raise InputError("No training row is complete.")
        kept = split.training_rows(complete)
        if not self.weighted or complete.all():
            return kept
        causes = split.X_train.iloc[:, np.flatnonzero(~missing.any(axis=1))].copy()
        causes[_unused("target", causes)] = split.y_train.array
        return replace(kept, weights=_inverse_chances(causes, complete))


@dataclass(frozen=True)
class DropColumns(_Preparation):
    """Leave out the columns in which more than `max_missing` of the training cells are missing."""

    max_missing: float = 0.0
    effort = 2

    def __post_init__(self) -> None:
        check_number("max_missing", self.max_missing, 0, 1)

    def apply(self, split: Split, seed: int) -> Split:
        kept = encode(split.X_train).missing.mean(axis=1) <= self.max_missing
        if not kept.any():
            raise InputError("Every column has gaps, so none is left.")
        return replace(
            split, X_train=split.X_train.iloc[:, kept], X_test=split.X_test.iloc[:, kept]
        )


@dataclass(frozen=True)
class MarkGaps(_Preparation):
    """Fill by mean and mode, and add a yes-or-no column for each that has gaps in training.

    With `as_category`, a nominal column gets the value "missing" instead.
    """

    as_category: bool = False
    effort = 1

    def about(self) -> str:
        return (
            super().about()
            + ' A nominal column gets the value "missing" instead.' * self.as_category
        )

    def apply(self, split: Split, seed: int) -> Split:
        table = encode(split.X_train)
        gappy = table.missing.sum(axis=1) > 0
        named = gappy & [self.as_category and not each.is_ordered for each in table.attributes]
        by_mean = Impute(imputation.StatisticImputer()).apply(split, seed)
        by_name = Impute(imputation.ConstantImputer()).apply(split, seed) if named.any() else split

        def marked(part: str) -> pd.DataFrame:
            frame = getattr(by_mean, part).copy()
            for a in np.flatnonzero(named).tolist():
                frame.isetitem(a, getattr(by_name, part).iloc[:, a].array)
            missing = encode(getattr(split, part)).missing
            flags = {
                _unused(f"{table.names[a]} was missing", frame): missing[a]
                for a in np.flatnonzero(gappy & ~named)
            }
            return _beside(frame, pd.DataFrame(flags, frame.index))

        return replace(split, X_train=marked("X_train"), X_test=marked("X_test"))


@dataclass(frozen=True, eq=False)
class Impute(_Preparation):
    """Fill the gaps with any scikit-learn transformer, fitted on the training rows."""

    imputer: Any
    fills = True

    @property
    def effort(self) -> int:  # type: ignore[override]
        plain = (imputation.ConstantImputer, imputation.StatisticImputer, SimpleImputer)
        by_class = getattr(self.imputer, "by_class", False)
        return 1 if isinstance(self.imputer, plain) and not by_class else 3

    def apply(self, split: Split, seed: int) -> Split:
        imputer = with_seed(self.imputer, seed)
        numbering = None if reads_tables(imputer) else Numbering(split.X_train)
        frames = [split.X_train, split.X_test]
        given = [numbering.numbers(frame) if numbering else _with_nan(frame) for frame in frames]
        outputs = [imputer.fit_transform(given[0].copy(), split.y_train)]
        outputs.append(imputer.transform(given[1].copy()))
        if not isinstance(imputer, TableEstimator):
            outputs = _read_back(frames, given, outputs, numbering)
        return replace(split, X_train=outputs[0], X_test=outputs[1])

    def __repr__(self) -> str:
        return repr(self.imputer)

    def about(self) -> str:
        return first_line(self.imputer)


def first_line(thing: object) -> str:
    """What a treatment or an estimator says of itself."""
    first = (type(thing).__doc__ or "").strip().partition("\n\n")[0]
    return " ".join(first.replace("`", "").split())


def relation_of(learner: Any) -> Relation | None:
    own = learner.get_params(deep=False).get("relation")
    return as_relation(own) if isinstance(own, Relation | str) else None


def _inverse_chances(causes: pd.DataFrame, complete: Bools) -> Floats:
    """The weights of the complete rows, with a mean of 1."""
    numbers = Numbering(causes).numbers(causes)
    features = scale(numbers.fillna(numbers.mean()).to_numpy())
    model = LogisticRegression(max_iter=500).fit(features, complete)
    weights = 1 / np.maximum(model.predict_proba(features[complete])[:, 1], _LEAST_CHANCE)
    return np.asarray(weights / weights.mean())


def _read_back(
    frames: list[pd.DataFrame],
    given: list[pd.DataFrame],
    outputs: list[Any],
    numbering: Numbering | None,
) -> list[pd.DataFrame]:
    """A foreign transformer's outputs in the user's columns, with any extra ones after them.

    One that rescales or drops columns has not just filled gaps, so its output is all extra.
    """
    outputs = [pd.DataFrame(o.toarray() if hasattr(o, "toarray") else o) for o in outputs]
    width = given[0].shape[1] if all(map(keeps_known_cells, given, outputs, strict=True)) else 0
    results = []
    for frame, output in zip(frames, outputs, strict=True):
        output = output.set_axis(frame.index).infer_objects()
        names = [_unused(f"feature {n}", frame) for n in range(width, output.shape[1])]
        own, extra = output.iloc[:, :width], output.iloc[:, width:].set_axis(names, axis=1)
        if width and numbering:
            own = numbering.filled(frame, own.to_numpy(np.float64))
        elif width:
            own = own.set_axis(frame.columns, axis=1)
        results.append(_beside(own, extra))
    return results


def _with_nan(frame: pd.DataFrame) -> pd.DataFrame:
    """scikit-learn's imputers take None in a column of objects for a value."""
    objects = frame.loc[:, frame.dtypes == np.dtype(object)]
    frame = frame.copy()
    for name, column in objects.items():
        frame[name] = np.where(column.isna(), np.nan, column)
    return frame


def _beside(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    if right.shape[1] == 0:
        return left
    # scikit-learn refuses a frame that has both text and other names.
    return pd.concat([left.set_axis(list(map(str, left.columns)), axis=1), right], axis=1)


def _unused(name: str, frame: pd.DataFrame) -> str:
    while name in map(str, frame.columns):
        name += "_"
    return name
