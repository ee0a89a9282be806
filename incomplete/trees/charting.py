"""A test's conditions as data for the kernels, so that only the rows that reach it are tested."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.kernels import Bools, Ints
from incomplete.ruleset import Between, Condition, InRegion, IsGap
from incomplete.ruleset.region import Axis
from incomplete.table import Attribute, Table
from incomplete.table.gaps import MISSING, NOT_APPLICABLE
from incomplete.trees.routing import NOWHERE, UNKNOWN, Charts

_GAP_EDGES = (NOT_APPLICABLE, NOT_APPLICABLE + 1)  # the codes between these and 0 are all missing
_NO_BUCKET = -2  # as in `Axis.buckets`, where a missing cell is -1


class _Side(NamedTuple):
    column: Hashable
    edges: Ints
    steps: Ints


def can_chart(branches: tuple[Condition, ...]) -> bool:
    """Whether the conditions are regions of one grid, or tests of one column."""
    regions = [each for each in branches if isinstance(each, InRegion)]
    if regions:
        alike = all((each.x, each.y) == (regions[0].x, regions[0].y) for each in regions)
        return alike and len(regions) == len(branches)
    return len({name for each in branches for name in each.columns}) == 1


def chart(
    tests: Sequence[tuple[Condition, ...]], table: Table, positions: Mapping[Hashable, int]
) -> Charts:
    """The tests in the codes of `table`. `positions` says which row of codes a column will be."""
    sides, edges, steps, branches = [], [], [], []
    n_steps = n_branches = 0
    for conditions in tests:
        read = _regions if isinstance(conditions[0], InRegion) else _values
        x, y, passes = read(conditions, table)
        n_passed = passes.sum(axis=0)
        taken = np.where(n_passed == 1, passes.argmax(axis=0), np.where(n_passed, UNKNOWN, NOWHERE))
        for side in (x, y):
            sides.append((positions[side.column], n_steps, n_steps + len(side.edges)))
            edges.append(side.edges)
            n_steps += len(side.edges)
        width, height = taken.shape
        steps += [n_branches + x.steps % width * height, y.steps % height]
        branches.append(taken.ravel())
        n_branches += taken.size
    joined = (np.concatenate([np.empty(0, np.int64), *each]) for each in (edges, steps, branches))
    return Charts(np.array(sides, np.int64).reshape(-1, 2, 3), *joined)


def _regions(regions: Any, table: Table) -> tuple[_Side, _Side, Bools]:
    """Two sides, and branches x steps x steps: where a row may pass."""
    x, y = regions[0].x, regions[0].y
    passes = np.zeros((len(regions), x.n_buckets + 2, y.n_buckets + 2), np.bool_)
    passes[:, :_NO_BUCKET, :_NO_BUCKET] = [region.pixels() for region in regions]
    passes[:, MISSING] = passes.any(axis=1)
    passes[:, :, MISSING] = passes.any(axis=2)
    return _buckets(x, table), _buckets(y, table), passes


def _buckets(axis: Axis, table: Table) -> _Side:
    attribute, _ = table.column(axis.column)
    if attribute.is_numeric and attribute.n_levels and not axis.order:
        edges = np.array([*_GAP_EDGES, 0, *map(attribute.rank, axis.cuts)])
        return _Side(axis.column, edges, np.arange(_NO_BUCKET, axis.n_buckets))
    edges = np.append(_GAP_EDGES, np.arange(attribute.n_levels))
    buckets = axis.buckets(_specimens(attribute, edges))
    kept = _changes(buckets[None])
    return _Side(axis.column, edges[kept], buckets[kept].astype(np.int64))


def _values(conditions: tuple[Condition, ...], table: Table) -> tuple[_Side, _Side, Bools]:
    """The same for tests of one column, whose second side has one step."""
    attribute, _ = table.column(conditions[0].columns[0])
    ranges = [each for each in conditions if isinstance(each, Between) and not each.order]
    if len(ranges) + sum(isinstance(each, IsGap) for each in conditions) == len(conditions):
        ends = {0}.union(*(each.ranks(attribute) for each in ranges)) - {attribute.n_levels}
        edges = np.array([*_GAP_EDGES, *sorted(ends)])
    else:
        edges = np.append(_GAP_EDGES, np.arange(attribute.n_levels))
    specimens = _specimens(attribute, edges)
    passes = np.array([condition.possible(specimens) for condition in conditions])
    kept = _changes(passes)
    x = _Side(attribute.name, edges[kept], np.arange(len(kept)))
    return x, _Side(x.column, edges[:1], x.steps[:1]), passes[:, kept, None]


def _specimens(attribute: Attribute, codes: Ints) -> Table:
    return Table((attribute,), codes[None].astype(np.int32), pd.RangeIndex(len(codes)))


def _changes(values: NDArray[Any]) -> Ints:
    """The positions along axis 1 at which a step begins."""
    begins = np.ones(values.shape[1], np.bool_)
    begins[1:] = (values[:, 1:] != values[:, :-1]).any(axis=0)
    return begins.nonzero()[0]
