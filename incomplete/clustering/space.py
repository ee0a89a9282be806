"""Rows as points, and the distance from a point with gaps to a centre."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from incomplete.errors import InputError, LimitError
from incomplete.kernels import Floats, Ints, kernel
from incomplete.table import Attribute, Kind
from incomplete.table.attribute import show
from incomplete.table.encoding import encode_column
from incomplete.table.gaps import NOT_APPLICABLE

MOST_SPREAD_CELLS = 2**28  # that the categories of all columns may take
_APART = np.sqrt(0.5)  # two categories then lie 1 apart
_BLOCK = 1024  # rows whose sums stay in the cache


@dataclass(frozen=True, eq=False)
class Space:
    """A coordinate for each ordered or Boolean column, and one for each category of the others.

    Points are indexed `[coordinate, row]`, with NaN at the gaps. A column that had not-applicable
    cells in training has one more coordinate, which marks them.
    """

    attributes: tuple[Attribute, ...]
    inapplicable: tuple[bool, ...]
    units: tuple[float, ...]  # the length of 1 along each column

    @classmethod
    def fit(cls, frame: pd.DataFrame, standardise: bool) -> tuple[Space, Floats]:
        columns = [_read(name, column, None) for name, column in frame.items()]
        units = [
            spread(values) if standardise and attribute.is_ordered else 1.0
            for attribute, values, _ in columns
        ]
        attributes, _, marks = zip(*columns, strict=True)
        space = cls(attributes, tuple(bool(mark.any()) for mark in marks), tuple(units))
        return space, space._points(columns)

    def points(self, frame: pd.DataFrame) -> Floats:
        pairs = zip(self.attributes, frame.items(), strict=True)
        return self._points([_read(like.name, column, like) for like, (_, column) in pairs])

    def names(self) -> list[Hashable]:
        return [name for name, _, _ in self._coordinates()]

    def shares(self) -> list[bool]:
        """Which coordinates mark a category, so that their mean is a share of the rows."""
        return [code is not None for _, _, (_, code) in self._coordinates()]

    def mirrors(self) -> list[bool]:
        """Which coordinates mark the first of just two categories, and so repeat the next one."""
        return [
            code == 0 and self.attributes[a].n_levels == 2
            for _, _, (a, code) in self._coordinates()
        ]

    def as_frame(self, centres: Floats) -> pd.DataFrame:
        """Centres x coordinates, in the columns' own units, with a category as its share."""
        return pd.DataFrame(
            centres / [scale for _, scale, _ in self._coordinates()], columns=self.names()
        )

    def _coordinates(self) -> Iterator[tuple[Hashable, float, tuple[int, int | None]]]:
        """Each one's name and scale, its column, and the code that it marks, if any."""
        for a, attribute in enumerate(self.attributes):
            if attribute.kind is Kind.NOMINAL and attribute.n_levels:
                for code, level in enumerate(attribute.levels):
                    yield f"{attribute.name} = {show(level)}", _APART, (a, code)
            else:
                yield attribute.name, 1 / self.units[a], (a, None)
            if self.inapplicable[a]:
                scale = _APART if attribute.kind is Kind.NOMINAL else 1.0
                yield f"{attribute.name} is not applicable", scale, (a, NOT_APPLICABLE)

    def _points(self, columns: Sequence[tuple[Attribute, Floats, Floats]]) -> Floats:
        n_rows = len(columns[0][1])
        nominal = [each for each in self.attributes if each.kind is Kind.NOMINAL]
        if n_rows * sum(each.n_levels for each in nominal) > MOST_SPREAD_CELLS:
            widest = max(nominal, key=lambda each: each.n_levels)
            raise LimitError(
                f"Rows x categories may be up to {MOST_SPREAD_CELLS:,}, and column {widest.name!r} "
                f"has too many categories ({widest.n_levels:,}). Leave it out, or take a sample."
            )
        coordinates = list(self._coordinates())
        points = np.empty((len(coordinates), n_rows))
        for point, (_, scale, (a, code)) in zip(points, coordinates, strict=True):
            _, values, marks = columns[a]
            if code == NOT_APPLICABLE:
                values = marks
            elif code is not None:
                values = np.where(np.isnan(values) & (marks == 0), np.nan, values == code)
            np.multiply(values, scale if self.attributes[a].n_levels or code else np.nan, out=point)
        return points


def _read(
    name: Hashable, column: pd.Series, like: Attribute | None
) -> tuple[Attribute, Floats, Floats]:
    """The column's attribute, its cells as numbers, and 1 where they are not applicable."""
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
    if is_plain and (like is None or (like.is_numeric and like.levels.dtype.kind in "iuf")):
        # Ranking a million numbers would take longer than clustering them: encode the ends only.
        values = column.to_numpy(np.float64)
        ends = pd.Series([np.fmin.reduce(values), np.fmax.reduce(values)])
        attribute, marks = encode_column(name, ends, like)[0], np.zeros(1)
    else:
        attribute, codes = encode_column(name, column, like)
        numbers = attribute.numbers.copy()
        if like is not None and like.kind is Kind.ORDINAL:
            numbers[like.n_levels :] = np.nan  # an unseen level has no place in the order
        values, marks = attribute.lookup(numbers, np.nan)[codes], 1.0 * (codes == NOT_APPLICABLE)
    if attribute.is_numeric and attribute.n_levels:
        attribute = replace(attribute, levels=attribute.levels[[0, -1]])
        if np.abs(attribute.numbers).max() > 1e150:
            raise InputError(f"Column {name!r} holds numbers too large to square.")
    return attribute, values, marks


def spread(values: Floats) -> float:
    """The standard deviation of the known values, or 1 if they do not vary."""
    known = values[~np.isnan(values)]
    return float(known.std()) if len(known) and np.ptp(known) else 1.0


@kernel
def approach(points: Floats, centre: Floats, label: int, nearest: Floats, labels: Ints) -> None:
    """Give `label` to the points that are nearer to `centre` than their squared distance in
    `nearest`. A distance is taken over the coordinates that both know."""
    squares = np.empty(_BLOCK)
    for start in range(0, len(labels), _BLOCK):
        size = min(_BLOCK, len(labels) - start)
        squares[:] = 0.0
        for d in range(len(centre)):
            along, middle = points[d, start : start + size], centre[d]
            for i in range(size):
                square = (along[i] - middle) ** 2
                squares[i] += square if square == square else 0.0
        distances, owners = nearest[start : start + size], labels[start : start + size]
        for i in range(size):
            owners[i] = label if squares[i] < distances[i] else owners[i]
            distances[i] = min(squares[i], distances[i])


def nearest_centre(points: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each point's nearest centre, the first of equals, and its squared distance."""
    labels, nearest = np.zeros(points.shape[1], np.int64), np.full(points.shape[1], np.inf)
    for label, centre in enumerate(centres):
        approach(points, centre, label, nearest, labels)
    return labels, nearest


def centroid(points: Floats) -> Floats:
    """The mean of each coordinate's known values."""
    labels, unknown = np.zeros(points.shape[1], np.int64), np.full((1, len(points)), np.nan)
    return centroids(points, labels, unknown).ravel()


@kernel
def centroids(points: Floats, labels: Ints, defaults: Floats) -> Floats:
    """Each cluster's mean of the known values of each coordinate, or else its default."""
    means = defaults.copy()
    sums, counts = np.empty(len(means)), np.empty(len(means))
    for d in range(len(points)):
        sums[:], counts[:] = 0.0, 0.0
        for i in range(len(labels)):
            is_known = points[d, i] == points[d, i]  # a branch on it would often be mispredicted
            sums[labels[i]] += points[d, i] if is_known else 0.0
            counts[labels[i]] += is_known
        for label in range(len(means)):
            if counts[label]:
                means[label, d] = sums[label] / counts[label]
    return means
