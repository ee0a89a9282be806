"""ROUSTIDA: filling a gap only where all the tolerant rows agree."""

from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import check_choice
from incomplete.imputation.engine import ABSENT, Imputer, known
from incomplete.imputation.statistic import STATISTICS, centres
from incomplete.kernels import Bools, Floats, Ints, kernel
from incomplete.relations import Tolerance
from incomplete.table import Attribute, Kind, Table
from incomplete.table.gaps import MISSING, NOT_APPLICABLE


class ToleranceImputer(Imputer):
    """Fill a gap where the rows that are tolerant with its row know exactly one value for it.

    Two rows are tolerant unless a column is known in both and differs. A round's fills are made
    together, and rounds go on until one fills nothing. Numbers are compared by equality, so the
    method suits nominal or discretised columns. New rows are compared with the training rows as
    those stood in each round, and never with one another.

    Parameters
    ----------
    fallback : {"mean", "median", "mode"} or None
        The `StatisticImputer` for the gaps that remain. None leaves them, for instance to the
        next imputer in a pipeline.
    by_class : bool
        In `fit_transform(X, y)`, count the class as one more column.

    Examples
    --------
    >>> X = pd.DataFrame({"make": list("aabbb"), "fuel": ["gas", None, "gas", "oil", None]})
    >>> ToleranceImputer(fallback=None).fit_transform(X).fuel.isna().tolist()
    [False, False, False, False, True]

    References
    ----------
    ROUSTIDA, the rough set theory based incomplete data analysis approach. The procedure is a
    reconstruction, and has not been checked against published results.
    """

    def __init__(self, fallback: str | None = "mean", *, by_class: bool = False) -> None:
        self.fallback = fallback
        self.by_class = by_class

    def _learn(self, cells: Floats) -> None:
        check_choice("fallback", self.fallback, [*STATISTICS, None])
        self.centres_ = np.full(len(cells), np.nan)
        if self.fallback:
            self.centres_ = centres(cells, self.attributes_, self.fallback)
        self.cells_ = cells.copy()
        self.rounds_ = np.zeros(cells.shape, np.int32)  # in which each cell was filled
        while (fresh := _fill_round(self.cells_)).any():
            self.rounds_[fresh] = self.rounds_.max() + 1

    def _estimate_training(self, cells: Floats) -> Floats:
        return self._fall_back(self.cells_)

    def _estimate_by_class(self, cells: Floats, y: Any, overall: Floats) -> Floats:
        return super()._estimate_by_class(cells, y, overall if self.fallback else cells)

    def _estimate(self, cells: Floats) -> Floats:
        rows = np.flatnonzero(np.isnan(cells).any(axis=0))
        new, done = cells.take(rows, axis=1), 0
        while True:
            donors = np.where(self.rounds_ <= done, self.cells_, np.nan)
            if not _fill_round(new, donors).any() and done >= self.rounds_.max():
                break
            done += 1
        estimates = cells.copy()
        estimates[:, rows] = new
        return self._fall_back(estimates)

    def _fall_back(self, cells: Floats) -> Floats:
        return np.where(np.isnan(cells), self.centres_[:, None], cells)


def _fill_round(cells: Floats, donors: Floats | None = None) -> Any:
    """Fill in place, from `donors` or else from the rows themselves. Return the filled cells."""
    gaps = np.isnan(cells)
    if not gaps.any():
        return gaps
    everyone, first_donor = cells, 0
    if donors is not None:
        for a in np.flatnonzero(~gaps.any(axis=1)):  # a small batch rules out most donors
            donors = donors[:, np.isnan(donors[a]) | np.isin(donors[a], cells[a])]
        everyone, first_donor = np.hstack([cells, donors]), cells.shape[1]
    found = Tolerance().neighbourhoods(_as_table(everyone))
    values = np.ascontiguousarray(everyone.T[found.examples])
    asks, gives = np.zeros((2, found.n_groups, 1), np.bool_)
    asks[found.groups[: cells.shape[1]]] = gives[found.groups[first_donor:]] = True
    seeks, offers = asks & np.isnan(values), gives & np.isfinite(values)
    agreed = np.full(values.shape, np.nan)
    for x, y, _ in found.witnesses(seeks, offers):
        _agree(x, y, values, seeks, agreed)
    agreed = agreed[found.groups[: cells.shape[1]]].T
    fresh = gaps & ~np.isnan(agreed)
    cells[fresh] = agreed[fresh]
    return fresh


def _as_table(cells: Floats) -> Table:
    attributes, codes = [], np.where(cells == ABSENT, NOT_APPLICABLE, MISSING).astype(np.int32)
    for a, column in enumerate(cells):
        levels, codes[a, np.isfinite(column)] = np.unique(known(column), return_inverse=True)
        attributes.append(Attribute(a, Kind.NUMERIC, levels))
    return Table(tuple(attributes), np.ascontiguousarray(codes), pd.RangeIndex(cells.shape[1]))


@kernel
def _agree(x: Ints, y: Ints, values: Floats, seeks: Bools, agreed: Floats) -> None:
    """For each pair, hear row y on the gaps of row x. A second value ends the search for a gap."""
    for pair in range(len(x)):
        own, other = x[pair], y[pair]
        for a in range(values.shape[1]):
            value = values[other, a]
            if seeks[own, a] and value > ABSENT:
                seeks[own, a] = np.isnan(agreed[own, a]) or agreed[own, a] == value
                agreed[own, a] = value if seeks[own, a] else np.nan
