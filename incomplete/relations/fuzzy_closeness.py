"""The graded relation of fuzzy-rough sets, for numeric and mixed columns."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from incomplete.errors import InputError, check_choice
from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.relations.base import Relation
from incomplete.relations.boxes import Points
from incomplete.relations.cells import Cells
from incomplete.relations.space import ROUNDING, T_NORMS, Space, closeness
from incomplete.table import Attribute, Table
from incomplete.table.gaps import NOT_APPLICABLE

_APART = 64.0  # a distance at which even the Gaussian is 0
_FAR = 1e100  # beyond every value, with a square that is still finite
_MOST_AVERAGED = 1_000  # values; more are pooled into about this many
_POSITIONS_AT_ONCE = 2_000  # which stay in the processor's cache


@dataclass(frozen=True)
class FuzzyCloseness(Relation):
    """Rows are related by how close their values are.

    Numbers, dates and the ranks of ordered categories are compared by `shape`. Other categories
    score 1 if equal and 0 if not, and a constant column scores 1. A row has degree 1 with itself.

    Parameters
    ----------
    shape : "triangle", "range" or "gaussian"
        For a difference d, max(0, 1 - d/sd), max(0, 1 - d/range) or exp(-d²/2sd²). The sample
        standard deviation and the range are those of the column's known cells.
    t_norm : "lukasiewicz", "min", "product" or "mean"
        How the columns' degrees are joined. The mean is no t-norm: one more column can bring two
        rows closer, so it has no reducts.
    gaps : "expected", "match" or "differ"
        The degree of a missing cell with any other: the mean degree over the column's known
        cells, 1, or 0. The last two bound every way of filling the gaps on the same scale.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": [20, 30, 60, None]})
    >>> FuzzyCloseness("range", gaps="match").matrix(X).loc[0].tolist()
    [1.0, 0.75, 0.0, 1.0]

    Jensen and Shen (2009), New approaches to fuzzy-rough feature selection. "expected" is our
    extension of valued tolerance.
    """

    shape: Literal["triangle", "range", "gaussian"] = "triangle"
    t_norm: Literal["lukasiewicz", "min", "product", "mean"] = "lukasiewicz"
    gaps: Literal["expected", "match", "differ"] = "expected"

    graded = True
    aggregation = "min"

    def __post_init__(self) -> None:
        check_choice("shape", self.shape, ["triangle", "range", "gaussian"])
        check_choice("t_norm", self.t_norm, T_NORMS)
        check_choice("gaps", self.gaps, ["expected", "match", "differ"])

    @property
    def monotone(self) -> bool:  # type: ignore[override]
        return self.t_norm != "mean"

    def relates(self, x: Cells, y: Cells) -> Floats:
        line = _Line(self, x.attribute, x.column)
        position, to_gap = line.place(x.attribute, bool(x.missing.any() or y.missing.any()))
        distance = np.abs(position[x.code] - position[y.code])
        known = _all_closeness(distance.ravel(), line.gaussian).reshape(distance.shape)
        return np.where(x.missing, to_gap[y.code], np.where(y.missing, to_gap[x.code], known))

    def combine(self, first: Floats, second: Floats) -> Floats:
        if self.t_norm == "mean":
            raise InputError("This needs a t-norm, and the mean is none. Use 'min' or 'product'.")
        if self.t_norm == "lukasiewicz":
            return np.where(first + second - 1 > ROUNDING, first + second - 1, 0.0)
        return np.minimum(first, second) if self.t_norm == "min" else first * second

    def dense(self, table: Table, classes: Codes | None = None) -> Floats:
        degrees, start = np.empty((table.n_rows, table.n_rows)), 0
        for block in self.blocks(table):
            degrees[start : start + len(block)] = block
            start += len(block)
        np.fill_diagonal(degrees, 1)
        return degrees

    def space(self, table: Table, new: Table | None = None) -> Space | None:
        if any(getattr(type(self), name) is not getattr(FuzzyCloseness, name) for name in _DEGREES):
            return None  # a subclass has degrees of its own
        tables = [table] if new is None else [table, new]
        with_gaps = np.any([each.missing.any(axis=1) for each in tables], axis=0)
        placed = [np.empty((2, *each.codes.shape)) for each in tables]
        for a, attribute in enumerate(table.attributes):
            line = _Line(self, attribute, table.codes[a])
            for each, cells in zip(tables, placed, strict=True):
                cells[:, a] = line.place(each.attributes[a], with_gaps[a]).take(each.codes[a], 1)
        points = [Points(*np.ascontiguousarray(cells.transpose(0, 2, 1))) for cells in placed]
        return Space(points[0], points[-1], T_NORMS.index(self.t_norm), self.shape == "gaussian")


_DEGREES = ("relates", "combine", "admits", "on_attribute")


class _Line:
    """One column's values laid on a line, where distance alone gives the degree."""

    def __init__(self, relation: FuzzyCloseness, attribute: Attribute, column: Codes):
        self.gaussian, self._gaps = relation.shape == "gaussian", relation.gaps
        self._trained = attribute
        self._counts = np.bincount(column[column >= 0], minlength=attribute.n_levels)
        self._low, self._unit = 0.0, np.inf
        if attribute.is_ordered and np.count_nonzero(self._counts) > 1:
            # Halved, so that no difference overflows.
            values, counts = attribute.numbers[self._counts > 0] / 2, self._counts[self._counts > 0]
            self._low, self._unit = values[0], (values[-1] - values[0]) or np.inf
            if relation.shape != "range" and self._unit < np.inf:
                shares = (values - self._low) / self._unit
                deviations = shares - counts @ shares / counts.sum()
                self._unit *= np.sqrt(counts @ deviations**2 / (counts.sum() - 1))

    def place(self, attribute: Attribute, with_gaps: bool) -> Floats:
        """Two arrays to index with codes: the position, and the degree with a missing cell."""
        positions = self._positions(attribute)
        position = attribute.lookup(positions, np.nan)
        to_gap = np.full(len(position), float(with_gaps and self._gaps != "differ"))
        if with_gaps and self._gaps == "expected" and self._counts.any():
            of_trained = self._expected(self._positions(self._trained))
            by_level = of_trained if attribute is self._trained else self._expected(positions)
            to_gap = attribute.lookup(by_level, self._counts @ of_trained / self._counts.sum())
        position[NOT_APPLICABLE], to_gap[NOT_APPLICABLE] = -2 * _FAR, 0.0
        return np.array([position, np.minimum(to_gap, 1.0)])

    def _positions(self, attribute: Attribute) -> Floats:
        if not self._trained.is_ordered:
            return np.arange(attribute.n_levels, dtype=np.float64) * _APART
        with np.errstate(over="ignore"):
            positions = np.clip((attribute.numbers / 2 - self._low) / self._unit, -_FAR, _FAR)
        if not attribute.is_numeric:
            positions[self._trained.n_levels :] = _FAR  # an unseen category has no rank
        return positions

    def _expected(self, positions: Floats) -> Floats:
        """The mean degree of each position with the column's known cells."""
        counts = self._counts
        if not self._trained.is_ordered:
            return np.append(counts / counts.sum(), np.zeros(len(positions) - len(counts)))
        values, counts = self._positions(self._trained)[counts > 0], counts[counts > 0]
        if len(values) > _MOST_AVERAGED:
            values, counts = _pooled(values, counts)
        runs = np.array_split(positions, len(positions) // _POSITIONS_AT_ONCE + 1)
        shares = counts / counts.sum()
        return np.concatenate([_mean_closeness(run, values, shares, self.gaussian) for run in runs])


def _pooled(values: Floats, counts: Ints) -> tuple[Floats, Ints]:
    """Runs of rising values as their means. A run spans little of the rows or of the line."""
    by_rank = (np.cumsum(counts) - counts) * _MOST_AVERAGED // (2 * counts.sum())
    by_place = np.floor((values - values[0]) * _MOST_AVERAGED / (2 * np.ptp(values) or 1))
    starts = np.flatnonzero(np.diff(by_rank + by_place, prepend=-1))
    totals = np.add.reduceat(counts, starts)
    return np.add.reduceat(values * counts, starts) / totals, totals


@kernel
def _mean_closeness(positions: Floats, values: Floats, shares: Floats, gaussian: bool) -> Floats:
    means = np.zeros(len(positions))
    for v in range(len(values)):
        for p in range(len(positions)):
            means[p] += shares[v] * closeness(abs(positions[p] - values[v]), gaussian)
    return means


@kernel
def _all_closeness(distances: Floats, gaussian: bool) -> Floats:
    degrees = np.empty(len(distances))
    for i in range(len(distances)):
        degrees[i] = closeness(distances[i], gaussian)
    return degrees
