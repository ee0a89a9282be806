"""Tests for scores that come from shared folds, or from shared tables."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from incomplete.kernels import Floats

ALPHA = 0.05
DECIMALS = 12  # scores that agree this far are equal: the rest is rounding


class Estimate(NamedTuple):
    """A mean with its 95% interval, and the two-sided p-value of the mean being 0."""

    mean: float
    low: float
    high: float
    p_value: float


def corrected_t(values: Floats, test_to_train: float) -> Estimate:
    """Nadeau and Bengio's t-test on J folds' values, of which NaN are left out.

    Folds share training rows, so the variance of their mean is not s^2 / J. It is taken to be
    `(1/J + n_test/n_train) * s^2`, with J - 1 degrees of freedom.
    """
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else np.nan, np.nan, np.nan, np.nan)
    mean, freedom = float(values.mean()), len(values) - 1
    error = float(np.sqrt((1 / len(values) + test_to_train) * values.var(ddof=1)))
    if round(error, DECIMALS) == 0:
        return Estimate(mean, mean, mean, float(round(mean, DECIMALS) == 0))
    margin = error * float(stats.t.ppf(1 - ALPHA / 2, freedom))
    p_value = 2 * float(stats.t.sf(abs(mean) / error, freedom))
    return Estimate(mean, mean - margin, mean + margin, p_value)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment. NaN is no test, and stays NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def ranks(scores: Floats) -> Floats:
    """Tables x methods: 1 for a table's highest score, with ties sharing their mean rank."""
    return np.asarray(stats.rankdata(-scores.round(DECIMALS), axis=1), np.float64)


def friedman(scores: Floats) -> tuple[float, float]:
    """Friedman's statistic, corrected for ties, and its p-value, from tables x methods.

    Unlike SciPy's, it takes two methods, and gives p = 1 where all are tied on every table.
    """
    n_methods = scores.shape[1]
    centred = ranks(scores) - (n_methods + 1) / 2
    if not centred.any():
        return 0.0, 1.0
    statistic = float((n_methods - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum())
    return statistic, float(stats.chi2.sf(statistic, n_methods - 1))


def wilcoxon(differences: Floats) -> float:
    """The exact two-sided p-value of the signed-rank test. Zeros are left out.

    It counts the signings of the ranks by their sum, so tied ranks need no approximation.
    """
    differences = differences.round(DECIMALS)
    differences = differences[differences != 0]
    doubled = (2 * stats.rankdata(np.abs(differences))).astype(np.int64)  # tied ranks end in .5
    chances = np.ones(1)
    for rank in doubled:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    smaller = min(doubled[differences > 0].sum(), doubled[differences < 0].sum())
    return min(1.0, 2 * float(chances[: smaller + 1].sum()))
