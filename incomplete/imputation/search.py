"""For each gap, the nearest rows that know its attribute: an exact search of a tree of boxes.

The distance is a sum of one cost for each attribute that the receiving row knows. A box's distance,
that of its most favourable point, bounds every donor in it, and a donor is a box with no extent.

Of equally near donors, the one with the earlier *turn* comes first. That is how far its row follows
the receiver's origin, counting round.
"""

from typing import NamedTuple

import numpy as np

from incomplete.imputation.engine import ABSENT, FARTHEST, writable
from incomplete.kernels import Bools, Floats, Ints, kernel
from incomplete.kernels.bitset import ONE, ZERO, bit, lowest_bit
from incomplete.relations.boxes import FAN, Boxes, Points, arrange, grow, high_edges

_GRAINS = 2.0**30  # in 1: distances are compared to nine decimals, so that rounding breaks no tie
_NOWHERE = -2 * FARTHEST  # where the not-applicable cells lie
_NEVER = 1e300  # the cost of a gap in a box that has none; a choice would not be vectorised
_CATEGORY_STEP = 2.0  # so far apart that the tree values every cut between categories in full
_ROW_STEP = 2.0**-100  # so near that the tree cuts by row only among equal donors


class Cells(NamedTuple):
    """Rows x attributes."""

    position: Floats  # NaN at a gap
    to_gap: Floats  # what a donor's gap costs
    most: Floats  # that a donor's value can cost

    @classmethod
    def of(cls, points: Floats, gap_costs: Floats, ordered: Bools) -> "Cells":
        """From arrays of attributes x rows."""
        absent = points.T == ABSENT
        position = np.where(absent, _NOWHERE, points.T * np.where(ordered, 1, _CATEGORY_STEP))
        most = np.where(ordered & ~absent, np.inf, 1.0)
        return cls(*map(np.ascontiguousarray, (position, gap_costs.T, most)))

    def take(self, rows: Ints) -> "Cells":
        return Cells(*(each.take(rows, axis=0) for each in self))

    def as_points(self) -> Points:
        """With the row as a last coordinate, so that a box knows its first and last."""
        rows = np.arange(len(self.position))[:, None] * _ROW_STEP
        alike = 1 - np.fmin(self.to_gap, 1)
        return Points(np.hstack([self.position, rows]), np.hstack([alike, rows]))


class _Lists(NamedTuple):
    """The nearest donors so far. The gaps of row r are `starts[r]` to `starts[r + 1]`."""

    starts: Ints
    attributes: Ints  # by gap
    distances: Floats  # gaps x ranks
    turns: Floats


class _Path(NamedTuple):
    """Levels x `FAN`: the boxes of each node on the way down, with the root's last."""

    distances: Floats
    turns: Floats  # the earliest in the box


class DonorSearch:
    """The donors in their boxes. With `squared`, a difference costs its square, not its size."""

    def __init__(self, donors: Cells, squared: bool):
        points = donors.as_points()
        self._n_rows, self._squared = len(points.position), squared
        # A gap's cost is the receiver's, so the donors' own served only to choose the cuts.
        self._tree = grow(points, *arrange(points))._replace(to_gap=np.zeros((0, 0, 0)))

    def nearest(self, receivers: Cells, gaps: Bools, origins: Ints, k: int) -> Ints:
        """Gaps x ranks: the k nearest donors of each of `gaps`, row by row; -1 if too few."""
        rows, attributes = np.divmod(np.flatnonzero(gaps), gaps.shape[1])
        starts = np.searchsorted(rows, np.arange(len(gaps) + 1))
        lists = _Lists(starts, attributes, *np.full((2, len(rows), k), np.inf))
        tree = Boxes._make([*writable(self._tree[:-2]), *self._tree[-2:]])
        path = _Path(*np.empty((2, tree.height, FAN)))
        _search(tree, receivers, self._squared, origins, self._n_rows, path, lists)
        found = np.isfinite(lists.turns)
        turns = np.where(found, lists.turns, 0).astype(np.int64)
        return np.where(found, (turns + origins[rows, None]) % self._n_rows, -1)


@kernel
def _search(
    tree: Boxes,
    receivers: Cells,
    squared: bool,
    origins: Ints,
    n_rows: int,
    path: _Path,
    lists: _Lists,
) -> None:
    """Depth first, the nearest box first, past every box that can improve no list."""
    nodes, unseen = np.empty(tree.height, np.int64), np.empty(tree.height, np.uint64)
    children, (distances, turns) = tree.children, path  # spares reference counts in the loop
    for row in range(len(origins)):
        level, reach, entering = len(nodes) - 1, np.inf, True
        nodes[level] = tree.roots[0]
        while level < len(nodes):
            node = nodes[level]
            if entering:
                _measure(tree, node, receivers, row, squared, distances, level)
                _find_turns(tree, node, origins[row], n_rows, turns, level)
                unseen[level], entering = ~ZERO, False
            close = unseen[level] & _within(reach, distances, level, children, node)
            if not close:
                level += 1
            elif node < tree.n_leaves:
                reach = _admit(tree, node, close, path, level, row, lists)
                level += 1
            else:
                i = _nearest_of(close, path, level)
                unseen[level] = close & ~bit(i)
                if _may_improve(tree, node, i, path, level, row, lists):
                    level, entering = level - 1, True
                    nodes[level] = children[node, i]


@kernel
def _measure(
    tree: Boxes, node: int, receivers: Cells, row: int, squared: bool, out: Floats, level: int
) -> None:
    """Write to `out[level]` the distance, in grains, from a receiver to each of a node's boxes."""
    edges, has_gap, top = tree.edges, tree.has_gap, high_edges(tree, node)
    places = range(out.shape[1])
    for i in places:
        out[level, i] = 0.0
    for a in range(receivers.position.shape[1]):
        at = receivers.position[row, a]
        to_gap, most = receivers.to_gap[row, a], receivers.most[row, a]
        if at != at:
            continue
        if node < tree.n_leaves:  # the same as below, in fewer steps
            for i in places:
                cost = _cost(abs(edges[node, a, i] - at), squared, edges[node, a, i], most)
                out[level, i] += to_gap if edges[node, a, i] == np.inf else cost
        else:
            for i in places:
                apart = max(edges[node, a, i] - at, at - edges[top, a, i], 0.0)
                cost = _cost(apart, squared, edges[node, a, i], most)
                out[level, i] += min(cost, to_gap + _NEVER * (1.0 - has_gap[node, a, i]))
    for i in places:
        out[level, i] = np.rint(out[level, i] * _GRAINS)


@kernel
def _cost(apart: float, squared: bool, low_edge: float, most: float) -> float:
    return min(apart * apart if squared else apart, 1.0 if low_edge == _NOWHERE else most)


@kernel
def _find_turns(tree: Boxes, node: int, origin: int, n_rows: int, out: Floats, level: int) -> None:
    top = high_edges(tree, node)
    for i in range(out.shape[1]):
        first, last = tree.edges[node, -1, i] / _ROW_STEP, tree.edges[top, -1, i] / _ROW_STEP
        out[level, i] = max(first - origin, 0.0) if last >= origin else first - origin + n_rows


@kernel
def _within(reach: float, distances: Floats, level: int, children: Ints, node: int) -> np.uint64:
    """The node's boxes that are no further than `reach`, as bits."""
    places = ZERO
    for i in range(children.shape[1]):
        is_close = (distances[level, i] <= reach) & (children[node, i] >= 0)
        places |= np.uint64(is_close) << np.uint64(i)
    return places


@kernel
def _nearest_of(places: np.uint64, path: _Path, level: int) -> int:
    nearest, distance, turn = 0, np.inf, np.inf
    while places:
        i = lowest_bit(places)
        places &= places - ONE
        if _before(path.distances[level, i], path.turns[level, i], distance, turn):
            nearest, distance, turn = i, path.distances[level, i], path.turns[level, i]
    return nearest


@kernel
def _may_improve(
    tree: Boxes, node: int, i: int, path: _Path, level: int, row: int, lists: _Lists
) -> bool:
    """Whether box i knows a gap's attribute, and comes before the last in that gap's list."""
    distance, turn, top = path.distances[level, i], path.turns[level, i], high_edges(tree, node)
    may = False
    for gap in range(lists.starts[row], lists.starts[row + 1]):
        knows = tree.edges[top, lists.attributes[gap], i] > _NOWHERE
        may |= knows & _before(distance, turn, lists.distances[gap, -1], lists.turns[gap, -1])
    return may


@kernel
def _admit(
    tree: Boxes, leaf: int, places: np.uint64, path: _Path, level: int, row: int, lists: _Lists
) -> float:
    """Insert some of a leaf's donors into the row's lists. Return how far those then reach."""
    starts, attributes, distances, turns = lists
    last, reach = distances.shape[1] - 1, 0.0
    for gap in range(starts[row], starts[row + 1]):
        a, better = attributes[gap], ZERO
        for i in range(path.turns.shape[1]):
            knows = abs(tree.edges[leaf, a, i]) <= FARTHEST
            distance, turn = path.distances[level, i], path.turns[level, i]
            is_better = knows & _before(distance, turn, distances[gap, last], turns[gap, last])
            better |= np.uint64(is_better) << np.uint64(i)
        better &= places
        while better:
            i, rank = lowest_bit(better), last
            better &= better - ONE
            distance, turn = path.distances[level, i], path.turns[level, i]
            if _before(distance, turn, distances[gap, last], turns[gap, last]):
                while rank and _before(
                    distance, turn, distances[gap, rank - 1], turns[gap, rank - 1]
                ):
                    distances[gap, rank] = distances[gap, rank - 1]
                    turns[gap, rank] = turns[gap, rank - 1]
                    rank -= 1
                distances[gap, rank], turns[gap, rank] = distance, turn
        reach = max(reach, distances[gap, last])
    return reach


@kernel
def _before(distance: float, turn: float, other_distance: float, other_turn: float) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (turn < other_turn))
