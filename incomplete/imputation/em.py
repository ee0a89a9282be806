"""Filling with conditional means under a normal distribution that is fitted by EM."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from incomplete.errors import LimitError, check_number, counted
from incomplete.imputation.design import Design
from incomplete.imputation.engine import Imputer, row_blocks
from incomplete.imputation.gaussian import RIDGE, fit_normal
from incomplete.kernels import Floats

MOST_DIMENSIONS = 3000


class EMImputer(Imputer):
    """Fit one multivariate normal distribution by EM, and fill in its conditional means.

    Every known cell counts, so no row need be complete. A nominal column enters as one indicator
    a category and gets the category whose indicator is expected to be highest. An ordinal column
    enters as ranks.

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
        self.design_ = Design.of(cells, self._ordered)
        if self.design_.size > MOST_DIMENSIONS:
            raise LimitError(
                f"EMImputer takes up to {MOST_DIMENSIONS:,} numeric columns and categories, and "
                f"this table has {self.design_.size:,}. ForestImputer and KNNImputer take more."
            )
        self.normal_, self.n_iter_, converged = fit_normal(
            self.design_.encode(cells), self.ridge, self.max_iter, self.tol
        )
        if not converged:
            message = f"EM had not settled after {counted(self.max_iter, 'iteration')}."
            warnings.warn(f"{message} Raise max_iter or ridge.", ConvergenceWarning, stacklevel=4)

    def _estimate(self, cells: Floats) -> Floats:
        blocks = (cells[:, rows] for rows in row_blocks(cells.shape[1], self.design_.size))
        filled = (self.normal_.fill(self.design_.encode(block)) for block in blocks)
        return np.hstack([self.design_.decode(points) for points in filled])
