"""Cells as a matrix for linear models: standardised numbers and ranks, and indicators."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from incomplete.imputation.engine import ABSENT, FARTHEST, known, mean_and_spread, row_blocks
from incomplete.kernels import Bools, Floats, Ints

MOST_INDICATORS = 32  # for one attribute; rarer categories are told from the rest by none
MOST_CLASSES = 256  # trees choose among this many of an attribute's most common categories
MOST_PREDICTORS = 40
MOST_PREDICTOR_DIMENSIONS = 160


@dataclass(frozen=True, eq=False)
class Design:
    """Attribute a has the dimensions `offsets[a]:offsets[a + 1]`, each centred on its mean.

    An ordered attribute has one, a nominal one has an indicator for each common category, and an
    attribute with nothing known has none.
    """

    offsets: Ints
    ordered: Bools  # by attribute
    categories: Floats  # by dimension: the code that an indicator stands for
    means: Floats
    units: Floats  # 0 for a constant number

    @classmethod
    def of(cls, cells: Floats, ordered: Bools, most: int = MOST_INDICATORS) -> Design:
        parts = [_dimensions(known(c), o, most) for c, o in zip(cells, ordered, strict=True)]
        offsets = np.cumsum([0, *(part.shape[1] for part in parts)])
        return cls(offsets, ordered, *np.concatenate(parts, axis=1))

    @property
    def size(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def owners(self) -> Ints:
        """The attribute of each dimension."""
        return np.repeat(np.arange(len(self.ordered)), np.diff(self.offsets))

    @property
    def present(self) -> Ints:
        """The attributes that have dimensions."""
        return np.flatnonzero(np.diff(self.offsets))

    def span(self, a: int) -> slice:
        return slice(self.offsets[a], self.offsets[a + 1])

    def encode(self, cells: Floats) -> Floats:
        """[row, dimension], with NaN at gaps and at numbers that are not applicable."""
        points = np.empty((cells.shape[1], self.size))
        for rows in row_blocks(*points.shape):
            points[rows] = self._encode(cells[self.owners, rows], slice(None)).T
        return points

    def encode_column(self, a: int, column: Floats) -> Floats:
        return self._encode(column[None], self.span(a)).T

    def _encode(self, cells: Floats, span: slice) -> Floats:
        """[dimension, row], from the cells of each dimension's attribute."""
        categories, units = self.categories[span, None], self.units[span, None]
        points = np.where(np.isnan(categories), cells, cells == categories)
        np.copyto(points, np.nan, where=np.isnan(cells) | (points == ABSENT))
        points -= self.means[span, None]
        points /= np.where(units > 0, units, np.inf)
        return np.asarray(points.clip(-FARTHEST, FARTHEST, out=points))

    def decode(self, points: Floats) -> Floats:
        """Cells from points without NaN; an attribute without dimensions is NaN throughout."""
        cells = np.full((len(self.ordered), len(points)), np.nan)
        for a in self.present.tolist():
            cells[a] = self.decode_column(a, points[:, self.span(a)])
        return cells

    def decode_column(self, a: int, block: Floats) -> Floats:
        """Numbers and ranks in their own units, or the category with the highest indicator."""
        span = self.span(a)
        if self.ordered[a]:
            return np.asarray(block[:, 0] * self.units[span] + self.means[span])
        shares = (block + self.means[span]).round(9)  # so that rounding errors break no tie
        return np.asarray(self.categories[span][shares.argmax(axis=1)])

    def sample(self, cells: Floats) -> Floats:
        """The points of up to 10,000 rows, with 0, the mean, at their gaps."""
        return np.nan_to_num(self.encode(cells[:, :: 1 + cells.shape[1] // 10_000]), copy=False)

    def associations(self, cells: Floats) -> Floats:
        """[attribute, attribute]: the largest absolute correlation between their dimensions."""
        zeroed = self.sample(cells)
        zeroed /= np.linalg.norm(zeroed, axis=0) + 1e-12
        present = self.present
        strengths = np.zeros((len(self.ordered), len(self.ordered)))
        for rows in row_blocks(len(present), 4 * self.size):
            own = present[rows]
            starts, stop = self.offsets[own], self.offsets[own[-1] + 1]
            correlations = np.abs(zeroed[:, starts[0] : stop].T @ zeroed)
            correlations = np.maximum.reduceat(correlations, self.offsets[present], axis=1)
            strengths[np.ix_(own, present)] = np.maximum.reduceat(correlations, starts - starts[0])
        return strengths

    def predictors(self, cells: Floats) -> list[Ints]:
        """For each attribute the others; in a wide table, only those most related to it."""
        present, sizes = self.present, np.diff(self.offsets)
        if len(present) <= MOST_PREDICTORS and self.size <= MOST_PREDICTOR_DIMENSIONS:
            return [present[present != a] for a in range(len(sizes))]
        chosen = []
        for a, strengths in enumerate(self.associations(cells)):
            others = present[present != a]
            best = others[np.argsort(-strengths[others], kind="stable")[:MOST_PREDICTORS]]
            chosen.append(np.sort(best[np.cumsum(sizes[best]) <= MOST_PREDICTOR_DIMENSIONS]))
        return chosen


def _dimensions(values: Floats, ordered: bool, most: int) -> Floats:
    """Three rows: the categories, means and units of one attribute's dimensions."""
    if len(values) == 0:
        return np.empty((3, 0))
    if ordered:
        mean, unit = mean_and_spread(values)
        return np.array([[np.nan], [mean], [unit]])
    counts = np.bincount(values.astype(np.int64))
    common = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
    return np.array([common, counts[common] / len(values), np.ones(len(common))])
