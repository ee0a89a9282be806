"""The three questions, each scored apart: prediction, recovery and distribution."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.metrics import get_scorer, get_scorer_names

from incomplete.errors import InputError, unknown_name
from incomplete.kernels import Bools, Floats
from incomplete.table import Table, encode

Scorer = Callable[[Any, pd.DataFrame, pd.Series], float]

_MOST_ENERGY_ROWS = 500


def as_scorer(scoring: str | Scorer) -> Scorer:
    if callable(scoring):
        if getattr(scoring, "__module__", "").startswith("sklearn.metrics._") and not hasattr(
            scoring, "get_metadata_routing"
        ):
            raise InputError("scoring is a metric, not a scorer. Wrap it in make_scorer.")
        return scoring
    if scoring not in get_scorer_names():
        raise unknown_name("score", scoring, get_scorer_names())
    return _balanced_accuracy if scoring == "balanced_accuracy" else get_scorer(scoring)


def _balanced_accuracy(model: Any, X: pd.DataFrame, y: pd.Series) -> float:
    """The mean recall. scikit-learn's checks of its input take longer than a small fit."""
    classes = pd.factorize(y)[0]
    right = model.predict(X) == y.to_numpy()
    return float(np.mean(np.bincount(classes, right) / np.bincount(classes)))


class _Answered:
    """A fitted model that gives the answers that it has already worked out."""

    def __init__(self, model: Any, X: pd.DataFrame, answers: Any) -> None:
        self._model, self._X, self._answers = model, X, answers

    def predict(self, X: Any) -> Any:
        return self._answers if X is self._X else self._model.predict(X)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)


def score_predictions(
    model: Any, X: pd.DataFrame, y: pd.Series, incomplete: Bools, scorer: Scorer
) -> dict[str, float]:
    """The score on all rows and on the incomplete ones. No answer counts as a wrong one."""
    answers = np.asarray(model.predict(X)).reshape(len(X))
    abstained = pd.isna(answers)
    if abstained.any() and hasattr(model, "classes_"):
        first, last = model.classes_[0], model.classes_[-1]
        wrong = np.where(y.to_numpy() == first, last, first)
        answers = np.array(np.where(abstained, wrong, answers).tolist(), y.to_numpy().dtype)
    scores = {
        "score": float(scorer(_Answered(model, X, answers), X, y)),
        "coverage": float(1 - abstained.mean()),
    }
    if incomplete.any():
        part = X.iloc[incomplete]
        try:
            found = scorer(_Answered(model, part, answers[incomplete]), part, y.iloc[incomplete])
        except ValueError:  # these few rows may lack a class that the scorer needs
            found = np.nan
        scores["score_incomplete"] = float(found)
    return scores


def score_filling(
    whole: Table, rows: Any, hidden: Bools, filled: pd.DataFrame, plain: pd.DataFrame
) -> dict[str, float]:
    """How well `filled` restores the `hidden` cells of some `rows` of the `whole` table.

    `plain` is those rows filled by mean and mode. It stands in for any cell that was left empty.
    """
    truth = whole.take(rows)
    spreads = np.array(
        [np.std(row[~np.isnan(row)]) if (row == row).any() else 0 for row in whole.numbers]
    )
    spreads[spreads == 0] = 1
    numeric = np.array([attribute.is_numeric for attribute in whole.attributes])[:, None]
    baseline = encode(plain, like=whole.attributes).numbers
    hidden = hidden & ~np.isnan(baseline)  # a column with nothing left to learn from
    guesses = encode(filled, like=whole.attributes).numbers
    guesses = np.where(np.isnan(guesses), baseline, guesses)

    def losses(values: Floats) -> Floats:
        errors = (values - truth.numbers) / spreads[:, None]
        return np.asarray(np.where(numeric, errors**2, errors != 0))

    loss, worst = losses(guesses), losses(baseline)[hidden].sum()
    scores: dict[str, float] = {"recovery": 1 - loss[hidden].sum() / worst} if worst else {}
    if (hidden & numeric).any():
        scores["scaled_rmse"] = np.sqrt(loss[hidden & numeric].mean())
    if (hidden & ~numeric).any():
        scores["wrong_categories"] = loss[hidden & ~numeric].mean()
    changed = np.flatnonzero(hidden.any(axis=0))
    if len(changed) > 1:
        changed = changed[:: -(-len(changed) // _MOST_ENERGY_ROWS)]
        pair = (np.where(hidden, guesses, truth.numbers), truth.numbers)
        restored, true = (values[:, changed].T / spreads for values in pair)
        scores["energy_distance"] = energy_distance(restored, true, numeric[:, 0])
    return {name: float(score) for name, score in scores.items()}


def energy_distance(first: Floats, second: Floats, numeric: Bools) -> float:
    """`2 E|X - Y| - E|X - X'| - E|Y - Y'|` between two versions of the same rows.

    Distance is Euclidean, with unequal categories 1 apart; a NaN is its column's mean, or one
    more category. No row is compared with itself or its other version, since that would reward
    recovery and not distribution. The estimate is unbiased, so it can fall a little below 0.
    """
    centre = np.nansum(second, axis=0) / np.maximum(1, (~np.isnan(second)).sum(axis=0))
    first, second = (
        np.where(np.isnan(v), np.where(numeric, centre, -1), v) for v in (first, second)
    )

    def mean_distance(x: Floats, y: Floats) -> float:
        squares = cdist(x[:, numeric], y[:, numeric], "sqeuclidean")
        if not numeric.all():
            squares += cdist(x[:, ~numeric], y[:, ~numeric], "hamming") * (~numeric).sum()
        np.fill_diagonal(squares, 0)
        return float(np.sqrt(squares).sum() / (len(x) * (len(x) - 1)))

    within = mean_distance(first, first) + mean_distance(second, second)
    return 2 * mean_distance(first, second) - within
