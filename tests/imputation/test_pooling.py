import numpy as np
import pandas as pd
import pytest

from incomplete import InputError
from incomplete.imputation import ChainedImputer, pool

ESTIMATES, VARIANCES = [1.2, 0.8, 1.5, 1.1], [0.20, 0.25, 0.22, 0.30]


@pytest.mark.parametrize(
    ("df", "expected"),
    [
        (np.inf, [1.15, 0.3466667, 33.22675, 0.3390997]),
        (20, [1.15, 0.3466667, 9.226685, 0.4149058]),
    ],
)
def test_against_the_r_package_mice(df, expected):
    pooled = pool(ESTIMATES, VARIANCES, df=df).iloc[0]
    found = [pooled.estimate, pooled.std_error**2, pooled.df, pooled.missing_information]
    assert found == pytest.approx(expected)


def test_tables_that_agree_give_the_ordinary_interval():
    pooled = pool([3, 3], [4, 4]).iloc[0]
    assert pooled.tolist() == pytest.approx([3, 2, np.inf, -0.919928, 6.919928, 0.1336144, 0])


def test_quantities_are_matched_by_label():
    estimates = [pd.Series({"a": 1.0, "b": 5.0}), pd.Series({"b": 5.0, "a": 1.0})]
    pooled = pool(estimates, [pd.Series({"b": 9.0, "a": 4.0})] * 2)
    assert pooled.std_error.to_dict() == {"a": 2, "b": 3}
    assert pool(estimates, np.array([[4, 9], [4, 9]])).equals(pooled)


@pytest.mark.parametrize(
    ("estimates", "variances", "message"),
    [
        ([1], [1], "at least 2"),
        ([1, 2], [1, 1, 1], "one variance for each"),
        ([{"a": 1}] * 2, [{"b": 1}] * 2, "same labels"),
        ([1, np.nan], [1, 1], "finite"),
        ([1, 2], [1, -1], "at least 0"),
    ],
)
def test_bad_input(estimates, variances, message):
    with pytest.raises(InputError, match=message):
        pool(estimates, variances)


def test_intervals_cover_the_true_mean_when_gaps_depend_on_another_column():
    covered = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=150)
        y = np.where(rng.random(150) < np.where(x > 0, 0.6, 0.2), np.nan, x + rng.normal(size=150))
        tables = ChainedImputer(max_iter=1, random_state=seed).complete(np.c_[x, y])
        columns = np.array(tables)[:, :, 1]
        pooled = pool(columns.mean(axis=1), columns.var(axis=1, ddof=1) / 150, df=149).iloc[0]
        covered.append(pooled.low < 0 < pooled.high)
    assert 0.88 <= np.mean(covered) < 1


def test_covariance_matrices_are_refused():
    with pytest.raises(InputError, match="diagonals"):
        pool([[1, 2], [1, 3]], [[[1, 0], [0, 1]]] * 2)
