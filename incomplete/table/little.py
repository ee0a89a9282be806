"""Little's test of whether gaps are missing completely at random."""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bools, Floats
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


class _Patterns(NamedTuple):
    """All that the normal likelihood needs of the rows, by pattern of known columns."""

    known: Bools
    sizes: Floats
    sums: Floats
    products: Floats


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
    patterns = _summarise(values)
    freedom = int(patterns.known.sum()) - values.shape[1]
    if freedom == 0:
        return None
    mean, covariance = _fit_normal(patterns)
    gaps = patterns.sums / patterns.sizes[:, None] - mean
    precisions = _precisions(covariance, patterns.known)
    statistic = float(np.einsum("k,ki,kij,kj->", patterns.sizes, gaps, precisions, gaps))
    return LittleTest(statistic, freedom, float(chdtrc(freedom, statistic)), len(values))


def distinct_rows(flags: Bools) -> tuple[Bools, np.ndarray]:
    """The distinct rows of a matrix of flags, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel() if packed.size else np.zeros(len(flags))
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return flags[first], which


def _sample(table: Table) -> Table:
    """The table, or as many of its rows as keep the number of patterns affordable."""
    most = _CELLS // table.n_attributes**2
    if table.n_rows <= most or len(distinct_rows(table.known.T)[0]) <= most:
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


def _summarise(values: Floats) -> _Patterns:
    known, which = distinct_rows(~np.isnan(values))
    sizes = np.bincount(which)
    groups = np.split(np.nan_to_num(values[np.argsort(which)]), np.cumsum(sizes)[:-1])
    return _Patterns(
        known,
        sizes.astype(np.float64),
        np.array([rows.sum(axis=0) for rows in groups]),
        np.array([rows.T @ rows for rows in groups]),
    )


def _fit_normal(patterns: _Patterns) -> tuple[Floats, Floats]:
    """The likeliest mean and covariance, by EM on the patterns' sums."""
    known, sizes, sums, products = patterns
    mean, covariance = np.zeros(known.shape[1]), np.eye(known.shape[1])
    for _ in range(100):
        precisions = _precisions(covariance, known)
        residuals = sums - sizes[:, None] * mean
        scatter = products - sums[:, :, None] * mean - mean[:, None] * residuals[:, None, :]
        surprise = precisions @ scatter @ precisions - sizes[:, None, None] * precisions
        shift = covariance @ np.einsum("kij,kj->i", precisions, residuals) / sizes.sum()
        change = covariance @ surprise.sum(axis=0) @ covariance / sizes.sum()
        change = (change + change.T) / 2 - np.outer(shift, shift)
        mean, covariance = mean + shift, covariance + change
        if max(np.abs(shift).max(), np.abs(change).max()) < 1e-5:
            break
    return mean, covariance


def _precisions(covariance: Floats, known: Bools) -> Floats:
    """For each pattern, the inverse covariance of its known columns, with zeros elsewhere."""
    both = known[:, :, None] & known[:, None, :]
    identity = np.eye(len(covariance))
    return np.asarray(
        np.linalg.inv(np.where(both, covariance + _RIDGE * identity, identity)) * both
    )
