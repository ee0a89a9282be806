"""The test that two columns together fall in a region of their plane."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from incomplete.errors import InputError
from incomplete.kernels import Bools, Ints
from incomplete.ruleset.conditions import Between, Condition, ValueCondition
from incomplete.table import Table
from incomplete.table.cuts import bins_of
from incomplete.table.gaps import NOT_APPLICABLE

Box = tuple[ValueCondition, ValueCondition]
_UNKNOWN, _NOWHERE = -1, -2


@dataclass(frozen=True)
class Axis:
    """A column cut into buckets. A value equal to a cut belongs above it.

    For a column of categories, `order` lists them along the axis, and the cuts are among them.
    """

    column: Hashable
    cuts: tuple[Any, ...]
    order: tuple[Any, ...] = ()

    @property
    def n_buckets(self) -> int:
        return len(self.cuts) + 1

    def interval(self, start: int, stop: int) -> ValueCondition:
        """The test for the buckets from `start` up to, but not including, `stop`."""
        ends = (None, *self.cuts, None)
        between = Between(self.column, ends[start], ends[stop], order=self.order)
        return between.as_values() if self.order else between

    def buckets(self, table: Table) -> Ints:
        """Each row's bucket: -1 if it is missing, and -2 if it has no place on the axis."""
        attribute, codes = table.column(self.column)
        by_level = np.full(attribute.n_levels, _NOWHERE)
        if self.order:
            for bucket in range(self.n_buckets):
                by_level[self.interval(bucket, bucket + 1).holds(attribute)] = bucket
        elif attribute.is_numeric:
            by_level = bins_of(attribute, self.cuts)
        elif attribute.n_levels:
            raise InputError(f"A region needs numbers in column {self.column!r}.")
        by_code = attribute.lookup(by_level, _UNKNOWN)
        by_code[NOT_APPLICABLE] = _NOWHERE
        return by_code.take(codes)


@dataclass(frozen=True)
class InRegion(Condition):
    """`(age, balance) in {age < 30 and balance >= 500; 30 <= age < 40 and balance >= 900}`.

    In bucket i of `x`, the region holds the buckets of `y` from `spans[i][0]` up to, but not
    including, `spans[i][1]`. The outer buckets have no end.

    A row passes surely only if both cells are known, and possibly if some filling of its gaps
    would pass. A cell that is not applicable, or a category that is not on its axis, passes
    neither the test nor its negation.
    """

    x: Axis
    y: Axis
    spans: tuple[tuple[int, int], ...]
    negated: bool = False

    def __post_init__(self) -> None:
        if len(self.spans) != self.x.n_buckets or not all(
            0 <= start <= stop <= self.y.n_buckets for start, stop in self.spans
        ):
            raise InputError("A region needs one span of y's buckets for each bucket of x.")

    @classmethod
    def on_grid(cls, x: Axis, y: Axis, spans: Ints) -> InRegion:
        """The region, keeping only the cuts that its outline follows."""
        spans = np.where(spans[:, :1] < spans[:, 1:], spans, 0)
        steps = np.flatnonzero((spans[1:] != spans[:-1]).any(axis=1))
        edges = np.union1d(spans, [0, y.n_buckets])
        kept = np.searchsorted(edges, spans[[0, *(steps + 1)]]).tolist()
        return cls(
            Axis(x.column, tuple(x.cuts[step] for step in steps), x.order),
            Axis(y.column, tuple(y.cuts[edge - 1] for edge in edges[1:-1]), y.order),
            tuple((start, stop) for start, stop in kept),
        )

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return (self.x.column, self.y.column)

    def pixels(self) -> Bools:
        """Buckets of x by buckets of y: those that pass."""
        return as_mask(np.array(self.spans), self.y.n_buckets) ^ self.negated

    def boxes(self) -> tuple[Box, ...]:
        """The test as a union of disjoint boxes, each a test on x and a test on y."""
        if not self.negated:
            return tuple(self._boxes(self.spans))
        below = ((0, start) for start, _ in self.spans)
        above = ((stop, self.y.n_buckets) for _, stop in self.spans)
        return (*self._boxes(below), *self._boxes(above))

    def sure(self, table: Table) -> Bools:
        return np.pad(self.pixels(), (0, 2))[self.x.buckets(table), self.y.buckets(table)]

    def possible(self, table: Table) -> Bools:
        passes = np.pad(self.pixels(), (0, 2))
        passes[_UNKNOWN] = passes.any(axis=0)
        passes[:, _UNKNOWN] = passes.any(axis=1)
        return passes[self.x.buckets(table), self.y.buckets(table)]

    def describe_boxes(self) -> list[str]:
        """Each box of the region in words, whether or not the test is negated."""
        return [
            " and ".join(str(side) for side in box if side != Between(side.column)) or "anything"
            for box in self._boxes(self.spans)
        ]

    def __str__(self) -> str:
        relation = "not in" if self.negated else "in"
        boxes = "; ".join(self.describe_boxes())
        return f"({self.x.column}, {self.y.column}) {relation} {{{boxes}}}"

    def _boxes(self, spans: Iterable[tuple[int, int]]) -> Iterator[Box]:
        left = 0
        for (start, stop), run in groupby(spans):
            right = left + len(list(run))
            if start < stop:
                yield self.x.interval(left, right), self.y.interval(start, stop)
            left = right


def as_mask(spans: Ints, height: int) -> Bools:
    """Columns x rows of a grid: the pixels within each column's span."""
    rows = np.arange(height)
    return (spans[:, :1] <= rows) & (rows < spans[:, 1:])
