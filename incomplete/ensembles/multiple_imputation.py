"""One classifier for each of several completions of the table."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state

from incomplete.ensembles.members import Rows, answers, fit_member, seeded
from incomplete.errors import DataWarning, InputError, check_number
from incomplete.imputation import ChainedImputer
from incomplete.imputation.chance import draw_seed
from incomplete.imputation.foreign import Numbering, keeps_known_cells, reads_tables
from incomplete.kernels import Floats
from incomplete.kernels.threads import in_threads
from incomplete.table import as_frame, encode
from incomplete.table.encoding import encode_column
from incomplete.table.estimator import TableClassifier
from incomplete.table.target import as_series
from incomplete.trees import C45Classifier


class MultipleImputationClassifier(TableClassifier):
    """Complete the table several times, fit a classifier to each copy, and average their answers.

    A new row is completed by each member's own imputer, without its class. So a gap that matters
    shows as disagreement among the members, and the probabilities are less sure.

    Parameters
    ----------
    estimator : classifier, optional
        `C45Classifier()` by default. One that takes only numbers gets categories as indicators.
        One without `predict_proba` casts a vote.
    imputer : imputer, optional
        `ChainedImputer()` by default. It should draw its values at random, or the members will
        all be alike. Each copy gets a seed of its own, whatever its `random_state`.
    n_estimators : int
        The number of completed tables.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads. The result does not depend on it.

    Attributes
    ----------
    imputers_, estimators_ : list
        The fitted members, in pairs.

    Examples
    --------
    >>> from incomplete import datasets
    >>> vote = datasets.load("vote")
    >>> model = MultipleImputationClassifier(random_state=0).fit(vote.X[:300], vote.y[:300])
    >>> bool(model.score(vote.X[300:], vote.y[300:]) > 0.9)
    True
    """

    def __init__(
        self,
        estimator: Any = None,
        imputer: Any = None,
        *,
        n_estimators: int = 5,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.imputer = imputer
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the members to the rows that have a class."""
        check_number("n_estimators", self.n_estimators, 1, whole=True)
        base = C45Classifier() if self.estimator is None else self.estimator
        filler = ChainedImputer() if self.imputer is None else self.imputer
        random = check_random_state(self.random_state)
        pairs = [
            (_reseeded(filler, random), seeded(base, random)) for _ in range(self.n_estimators)
        ]
        _, target = self._encode_labelled(X, y)
        frame = as_frame(X)
        frame = frame[encode_column(target.name, as_series(y, len(frame)))[1] >= 0]
        labels = pd.Series(target.classes[target.codes], frame.index, name=target.name)
        self.imputers_ = [imputer for imputer, _ in pairs]
        self.imputer_reads_, self.estimator_reads_ = reads_tables(filler), reads_tables(base)
        self.numbering_ = Numbering(frame)

        def fit(pair: tuple[Any, Any]) -> Any:
            imputer, estimator = pair
            rows = self._complete(frame, lambda given: imputer.fit_transform(given, labels))
            return fit_member(estimator, rows, target)

        with warnings.catch_warnings():  # the ensemble has already warned about the table
            warnings.simplefilter("ignore", DataWarning)
            self.estimators_ = in_threads(fit, pairs, self.n_jobs)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Rows x classes, in the order of `classes_`: the mean over the members."""
        frame = self._new_frame(X).set_axis([each.name for each in self.attributes_], axis=1)
        labels = self.classes_.tolist()

        def shares(pair: tuple[Any, Any]) -> Any:
            imputer, model = pair
            rows = self._complete(frame, imputer.transform)
            if not hasattr(model, "predict_proba"):
                return np.eye(len(labels))[answers(model, rows, labels)]
            return model.predict_proba(rows.frame)

        pairs = list(zip(self.imputers_, self.estimators_, strict=True))
        return np.asarray(np.mean(in_threads(shares, pairs, self.n_jobs), axis=0))

    def _complete(self, frame: pd.DataFrame, impute: Any) -> Rows:
        """The completed rows, in the form that the estimator reads."""
        if self.imputer_reads_:
            filled = pd.DataFrame(impute(frame))
        else:
            given = self.numbering_.numbers(frame)
            numbers = pd.DataFrame(impute(given.copy()))
            # The fills are read back beside the known cells, so both must be in the same units.
            if numbers.shape != given.shape or not keeps_known_cells(given, numbers):
                raise InputError(
                    "The imputer changed known cells or the number of columns, but it may only "
                    "fill gaps. Put steps such as scaling in the estimator."
                )
            filled = self.numbering_.filled(frame, numbers.to_numpy(np.float64))
        return Rows(
            encode(filled), filled if self.estimator_reads_ else self.numbering_.numbers(filled)
        )


def _reseeded(imputer: Any, random: np.random.RandomState) -> Any:
    if isinstance(imputer, type) or not hasattr(imputer, "fit_transform"):
        raise InputError(f"{imputer!r} is not an imputer. Give one such as ChainedImputer().")
    names = [name for name in imputer.get_params() if name.endswith("random_state")]
    return clone(imputer).set_params(**dict.fromkeys(names, draw_seed(random)))
