"""Little's test of whether gaps are missing completely at random."""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Floats
from incomplete.kernels.grouping import group_rows
from incomplete.kernels.normals import by_pattern, fit_normal
from incomplete.table.table import Table

MOST_COLUMNS = 100
_CELLS = 2**21  # patterns x columns x columns, above which rows are sampled
_RIDGE = 1e-6  # keeps the covariance of columns that repeat one another invertible


class LittleTest(NamedTuple):
    """The statistic is chi-squared if gaps are missing completely at random (MCAR)."""

    statistic: float
    degrees_of_freedom: int
    p_value: float
    n_rows: int

    def __str__(self) -> str:
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        figures = (
            f"chi-squared {self.statistic:,.1f} on {self.degrees_of_freedom:,} degrees of freedom, "
            f"{self.n_rows:,} rows, {p}"
        )
        if self.p_value < 0.05:
            return (
                f"Little's test rejects that the gaps are missing completely at random ({figures})."
                " Known cells cannot tell whether gaps also depend on the values that they hide."
            )
        return (
            f"Little's test does not reject that the gaps are missing completely at random "
            f"({figures}). That is no proof that they are."
        )


def little_test(table: Table) -> LittleTest | None:
    """Whether the means of the known cells differ between patterns of gaps (Little 1988).

    The paper treats numbers only. Here an ordinal column counts as its ranks, and a nominal one
    as whether it holds its commonest value. The result is None where the test does not apply: with
    a single pattern, no more rows than columns, or over `MOST_COLUMNS` columns.
    """
    from scipy.special import chdtrc  # slow to import

    if table.n_attributes > MOST_COLUMNS:
        return None
    values = _standardised(_sample(table))
    if not 1 < values.shape[1] < len(values):
        return None
    order, starts = by_pattern(values)
    sizes = np.diff(starts, append=len(values))
    means = np.add.reduceat(values[order], starts) / sizes[:, None]
    freedom = int(np.isfinite(means).sum()) - values.shape[1]
    if freedom == 0:
        return None
    normal = fit_normal([values], _RIDGE * len(values), max_iter=100, tol=1e-5).normal
    # With conditional means at its gaps, a point is as far out as its known cells alone are.
    offsets = normal.fill(means) - normal.means
    statistic = float(sizes @ (offsets @ normal.precisions[0] * offsets).sum(axis=1))
    return LittleTest(statistic, freedom, float(chdtrc(freedom, statistic)), len(values))


def _sample(table: Table) -> Table:
    """The table, or as many of its rows as keep the number of patterns affordable."""
    most = _CELLS // table.n_attributes**2
    if table.n_rows <= most or len(group_rows(table.known, table.n_rows)[1]) <= most:
        return table
    return table.take(np.random.default_rng(0).choice(table.n_rows, most, replace=False))


def _standardised(table: Table) -> Floats:
    """Rows x columns with NaN at gaps, less the columns that never vary and the empty rows."""
    columns = []
    for attribute, codes, numbers in zip(table.attributes, table.codes, table.numbers, strict=True):
        known = codes[codes >= 0]
        if len(known) == 0 or known.min() == known.max():
            continue
        if not attribute.is_ordered:
            numbers = np.where(codes < 0, np.nan, codes == np.bincount(known).argmax())
        columns.append((numbers - np.nanmean(numbers)) / np.nanstd(numbers))
    values = np.reshape(columns, (len(columns), table.n_rows)).T
    return values[~np.isnan(values).all(axis=1)]
