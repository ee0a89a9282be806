"""Filling with conditional means under a normal distribution that is fitted by EM."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from incomplete.errors import check_number, counted
from incomplete.imputation.design import Design
from incomplete.imputation.engine import Imputer, row_blocks
from incomplete.imputation.groups import Groups
from incomplete.kernels import Floats
from incomplete.kernels.normals import Estimate, fit_normal

RIDGE = 0.05
# For one distribution over the whole table. A row costs the cube of its missing dimensions.
MOST_DIMENSIONS = 3000
MOST_GAPS = 200


class EMImputer(Imputer):
    """Fit one multivariate normal distribution by EM, and fill in its conditional means.

    Every known cell counts, so no row need be complete. A nominal column enters as one indicator
    a category and gets the category whose indicator is expected to be highest. An ordinal column
    enters as ranks.

    A table with over 3,000 numbers and indicators, or whose rows typically lack over 200, gets one
    distribution for each group of related columns, with principal components of the others.

    Parameters
    ----------
    ridge : float
        Imaginary rows with independent columns, for each number and indicator, and more in a
        very wide table. They keep the fit stable; 0 gives the maximum likelihood estimate.
    max_iter : int
    tol : float
        EM stops when the filled values move by less than this many standard deviations, as a
        root mean square.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"x": [1, 2, 3, 4, 5], "y": [3, 5, None, 9, 11]})
    >>> EMImputer().fit_transform(X).y.round(3).tolist()
    [3.0, 5.0, 7.0, 9.0, 11.0]

    References
    ----------
    Dempster, Laird and Rubin (1977), Maximum likelihood from incomplete data via the EM
    algorithm; Schafer (1997), Analysis of Incomplete Multivariate Data, for the ridge prior.
    """

    def __init__(self, ridge: float = RIDGE, *, max_iter: int = 200, tol: float = 1e-3) -> None:
        self.ridge = ridge
        self.max_iter = max_iter
        self.tol = tol

    def _learn(self, cells: Floats) -> None:
        check_number("ridge", self.ridge, 0)
        check_number("max_iter", self.max_iter, 1, whole=True)
        check_number("tol", self.tol, 0)
        whole = Design.of(cells, self._ordered)
        n_gaps = np.diff(whole.offsets).astype(np.float64) @ np.isnan(cells)
        is_too_wide = whole.size > MOST_DIMENSIONS or np.mean(n_gaps**3) > MOST_GAPS**3
        self.groups_ = Groups.related(whole, cells) if is_too_wide else Groups.whole(whole)
        self.normals_, self.n_iter_, converged = [], 0, True
        for _, own, ordered in self.groups_.parts(cells):
            design = Design.of(own, ordered)
            found = ridge_normal(design, own, self.ridge, self.max_iter, self.tol)
            self.normals_.append((design, found.normal))
            self.n_iter_ = max(self.n_iter_, found.n_iterations)
            converged &= found.converged
        if not converged:
            message = f"EM had not settled after {counted(self.max_iter, 'iteration')}."
            warnings.warn(f"{message} Raise max_iter or ridge.", ConvergenceWarning, stacklevel=4)

    def _estimate(self, cells: Floats) -> Floats:
        estimates = cells.copy()
        parts = self.groups_.parts(cells)
        for (attributes, own, _), (design, normal) in zip(parts, self.normals_, strict=True):
            for rows in row_blocks(cells.shape[1], design.size):
                filled = design.decode(normal.fill(design.encode(own[:, rows])))
                estimates[attributes, rows] = filled[: len(attributes)]
        return estimates


def ridge_normal(
    design: Design, cells: Floats, ridge: float, max_iter: int, tol: float
) -> Estimate:
    """A normal distribution for the design's points, with a prior as `EMImputer` describes it."""
    size, n_rows = design.size, np.isfinite(cells).any(axis=0).sum()
    prior_rows = max(ridge * size * (1 + size**2 / (50 * n_rows + 1)), 1e-6)
    parts = (design.encode(cells[:, rows]) for rows in row_blocks(cells.shape[1], size))
    return fit_normal(parts, prior_rows, max_iter, tol)
