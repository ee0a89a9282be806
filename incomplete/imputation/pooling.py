"""Rubin's rules: one estimate and one standard error from several completed tables."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from incomplete.errors import InputError, check_number


def pool(
    estimates: Any, variances: Any, *, df: float = np.inf, level: float = 0.95
) -> pd.DataFrame:
    """Combine the results of one analysis on m completed tables.

    The estimate is their mean. Its variance is `W + (1 + 1/m) B`, where W is the mean of the
    `variances` and B is the sample variance of the `estimates`.

    Parameters
    ----------
    estimates, variances
        One entry a table: a number, or an array or Series with one number a quantity. The
        variances are squared standard errors. Series are matched by their labels.
    df : float
        The analysis's degrees of freedom had the table been complete, such as rows less
        coefficients. Giving it turns on Barnard and Rubin's correction for small samples.
    level : float
        Of the confidence interval.

    Returns
    -------
    DataFrame
        A row a quantity: `estimate`, `std_error`, `df`, the interval from `low` to `high`, the
        `p_value` against 0, and `missing_information`, the share that the gaps have cost.

    Examples
    --------
    >>> pool([9.0, 10.0, 11.0], [4.0, 4.0, 4.0]).round(2)[["estimate", "std_error", "df"]]
       estimate  std_error    df
    0      10.0       2.31  32.0

    References
    ----------
    Rubin (1987), Multiple Imputation for Nonresponse in Surveys; Barnard and Rubin (1999),
    Small-sample degrees of freedom with multiple imputation.
    """
    check_number("df", df, 1)
    check_number("level", level, 0, 1)
    estimates, variances = _aligned(estimates, variances)
    m, estimate = len(estimates), estimates.mean()
    between = (1 + 1 / m) * estimates.var()
    total = variances.mean() + between
    lost = (between / total).fillna(0)
    observed = np.inf if df == np.inf else (df + 1) / (df + 3) * df * (1 - lost)
    freedom = 1 / (lost**2 / (m - 1) + 1 / observed)
    error = np.sqrt(total)
    reach = (error * stdtrit(freedom, (1 + level) / 2)).where(freedom > 0, np.inf)
    columns = {
        "estimate": estimate,
        "std_error": error,
        "df": freedom,
        "low": estimate - reach,
        "high": estimate + reach,
        "p_value": (2 * stdtr(freedom, -(estimate / error).abs())).where(freedom > 0, 1),
        "missing_information": lost + (1 - lost) * 2 / (freedom + 3),
    }
    return pd.DataFrame(columns)


def _aligned(estimates: Any, variances: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both as tables x quantities, with the same columns."""
    if np.iterable(variances) and any(np.ndim(each) > 1 for each in variances):
        raise InputError("Pooling needs variances, not covariance matrices: give their diagonals.")
    first, second = (
        pd.DataFrame(each, dtype=float).reset_index(drop=True) for each in (estimates, variances)
    )
    if len(first) < 2:
        raise InputError("Pooling needs the estimates from at least 2 completed tables.")
    if first.shape == second.shape and isinstance(second.columns, pd.RangeIndex):
        second.columns = first.columns  # bare numbers go by position
    if first.shape != second.shape or set(first.columns) != set(second.columns):
        raise InputError("Pooling needs one variance for each estimate, with the same labels.")
    second = second[first.columns]
    if not (np.isfinite(first) & np.isfinite(second) & (second >= 0)).all(axis=None):
        raise InputError("Every table must give a finite estimate, and a variance of at least 0.")
    return first, second
