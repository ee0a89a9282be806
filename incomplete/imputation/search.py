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

Rank = tuple[float, float]  # a distance and a turn

_GRAINS = 2.0**30  # in 1: distances are compared to nine decimals, so that rounding breaks no tie
_NOWHERE = -2 * FARTHEST  # where the not-applicable cells lie
_NEVER = 1e300  # the cost of a gap in a box that has none; a choice would not be vectorised
_MOST_APART = 8  # categories that a cut counts as wholly apart; more would take all the cuts
_ROW_STEP = 2.0**-100  # so near that the tree cuts by row only among equal donors


class Places(NamedTuple):
    """Where cells lie, and what a donor costs there. Rows x attributes."""

    position: Floats  # NaN at a gap
    gap_cost: Floats  # if the donor has a gap
    most: Floats  # if it has a value

    @classmethod
    def of(cls, points: Floats, gap_costs: Floats, ordered: Bools) -> Places:
        """From arrays of attributes x rows."""
        absent = points.T == ABSENT
        position = np.where(absent, _NOWHERE, points.T)
        most = np.where(ordered & ~absent, np.inf, 1.0)
        return cls(*map(np.ascontiguousarray, (position, gap_costs.T, most)))

    def take(self, rows: Ints) -> Places:
        return Places(*(each.take(rows, axis=0) for each in self))

    def arranged(self) -> tuple[Ints, Ints]:
        """The rows in k-d order, and the cuts between them."""
        n_codes = np.fmax.reduce(self.position, axis=0, initial=0) + 1
        steps = np.where((self.most == 1).all(axis=0), 2 * np.minimum(_MOST_APART / n_codes, 1), 1)
        alike = 1 - np.fmin(self.gap_cost, 1)
        return arrange(Points(_with_rows(self.position * steps), _with_rows(alike)))


def _with_rows(cells: Floats) -> Floats:
    """With the row as a last coordinate, so that a box knows its first and its last."""
    return np.column_stack([cells, np.arange(len(cells)) * _ROW_STEP])


class _Ranks(NamedTuple):
    """Two arrays of one shape. A box has the distance and the turn of its best possible donor."""

    distances: Floats
    turns: Floats


class _Lists(NamedTuple):
    """The nearest donors so far. The gaps of row r are `starts[r]` to `starts[r + 1]`."""

    starts: Ints
    attributes: Ints  # by gap
    ranks: _Ranks  # gaps x places
    last: int  # place


class DonorSearch:
    """The donors in their boxes. With `squared`, a difference costs its square, not its size."""

    def __init__(self, donors: Places, squared: bool):
        self._n_rows, self._squared = len(donors.position), squared
        position = _with_rows(donors.position)
        tree = grow(Points(position, np.zeros_like(position)), *donors.arranged())
        self._tree = tree._replace(to_gap=np.zeros((0, 0, 0)))  # here the receiver prices a gap

    def nearest(self, receivers: Places, gaps: Bools, origins: Ints, k: int) -> Ints:
        """Gaps x k: the k nearest donors of each of `gaps`, row by row; -1 if too few."""
        rows, attributes = np.divmod(np.flatnonzero(gaps), gaps.shape[1])
        starts = np.searchsorted(rows, np.arange(len(gaps) + 1))
        lists = _Lists(starts, attributes, _Ranks(*np.full((2, len(rows), k), np.inf)), int(k) - 1)
        tree = Boxes._make([*writable(self._tree[:-2]), *self._tree[-2:]])
        path = _Ranks(*np.empty((2, tree.height, FAN)))
        _search(tree, receivers, self._squared, origins, self._n_rows, path, lists)
        found = np.isfinite(lists.ranks.turns)
        turns = np.where(found, lists.ranks.turns, 0).astype(np.int64)
        return np.where(found, (turns + origins[rows, None]) % self._n_rows, -1)


@kernel
def _search(
    tree: Boxes,
    receivers: Places,
    squared: bool,
    origins: Ints,
    n_rows: int,
    path: _Ranks,
    lists: _Lists,
) -> None:
    """Depth first, the nearest box first, past every box that can improve no list.

    `path` is levels x `FAN`: the boxes of each node on the way down, with the root's last.
    """
    nodes, unseen = np.empty(tree.height, np.int64), np.empty(tree.height, np.uint64)
    children, (distances, turns) = tree.children, path  # spares reference counts in the loop
    for row in range(len(origins)):
        level, reach, entering = len(nodes) - 1, (np.inf, np.inf), True
        nodes[level] = tree.roots[0]
        while level < len(nodes):
            node = nodes[level]
            if entering:
                _measure(tree, node, receivers, row, squared, distances, level)
                _find_turns(tree, node, origins[row], n_rows, turns, level)
                unseen[level], entering = ~ZERO, False
            close = unseen[level] & _within(reach, path, level, children, node)
            if not close:
                level += 1
            elif node < tree.n_leaves:
                reach = _admit(tree, node, path, level, row, lists)
                level += 1
            else:
                i = _nearest_of(close, path, level)
                unseen[level] = close & ~bit(i)
                if _may_improve(tree, node, i, _rank(path, level, i), row, lists):
                    level, entering = level - 1, True
                    nodes[level] = children[node, i]


@kernel
def _measure(
    tree: Boxes, node: int, receivers: Places, row: int, squared: bool, out: Floats, level: int
) -> None:
    """Write to `out[level]` the distance, in grains, from a receiver to each of a node's boxes."""
    edges, has_gap, top = tree.edges, tree.has_gap, high_edges(tree, node)
    places = range(out.shape[1])
    for i in places:
        out[level, i] = 0.0
    for a in range(receivers.position.shape[1]):
        at = receivers.position[row, a]
        gap_cost, most = receivers.gap_cost[row, a], receivers.most[row, a]
        if at != at:
            continue
        if node < tree.n_leaves:  # the same as below, in fewer steps
            for i in places:
                cost = _cost(abs(edges[node, a, i] - at), squared, edges[node, a, i], most)
                out[level, i] += gap_cost if edges[node, a, i] == np.inf else cost
        else:
            for i in places:
                apart = max(edges[node, a, i] - at, at - edges[top, a, i], 0.0)
                cost = _cost(apart, squared, edges[node, a, i], most)
                out[level, i] += min(cost, gap_cost + _NEVER * (1.0 - has_gap[node, a, i]))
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
def _within(reach: Rank, path: _Ranks, level: int, children: Ints, node: int) -> np.uint64:
    """The node's boxes that come before `reach`, as bits."""
    places = ZERO
    for i in range(children.shape[1]):
        is_close = _before(_rank(path, level, i), reach) & (children[node, i] >= 0)
        places |= np.uint64(is_close) << np.uint64(i)
    return places


@kernel
def _nearest_of(places: np.uint64, path: _Ranks, level: int) -> int:
    nearest, best = 0, (np.inf, np.inf)
    while places:
        i = lowest_bit(places)
        places &= places - ONE
        if _before(_rank(path, level, i), best):
            nearest, best = i, _rank(path, level, i)
    return nearest


@kernel
def _may_improve(tree: Boxes, node: int, i: int, rank: Rank, row: int, lists: _Lists) -> bool:
    """Whether box i knows a gap's attribute, and comes before the last in that gap's list."""
    top, may = high_edges(tree, node), False
    for gap in range(lists.starts[row], lists.starts[row + 1]):
        knows = tree.edges[top, lists.attributes[gap], i] > _NOWHERE
        may |= knows & _before(rank, _rank(lists.ranks, gap, lists.last))
    return may


@kernel
def _admit(tree: Boxes, leaf: int, path: _Ranks, level: int, row: int, lists: _Lists) -> Rank:
    """Insert a leaf's donors into the row's lists. Return the last rank in any of them."""
    reach = (0.0, 0.0)
    for gap in range(lists.starts[row], lists.starts[row + 1]):
        a, better, last = lists.attributes[gap], ZERO, _rank(lists.ranks, gap, lists.last)
        for i in range(tree.children.shape[1]):
            knows = (abs(tree.edges[leaf, a, i]) <= FARTHEST) & (tree.children[leaf, i] >= 0)
            better |= np.uint64(knows & _before(_rank(path, level, i), last)) << np.uint64(i)
        while better:
            rank = _rank(path, level, lowest_bit(better))
            better &= better - ONE
            if _before(rank, last):
                _insert(rank, lists.ranks, gap)
                last = _rank(lists.ranks, gap, lists.last)
        reach = last if _before(reach, last) else reach
    return reach


@kernel
def _insert(rank: Rank, ranks: _Ranks, gap: int) -> None:
    """Put a rank in its place in a gap's list, whose last drops out."""
    distances, turns = ranks
    place = distances.shape[1] - 1
    while place and _before(rank, _rank(ranks, gap, place - 1)):
        distances[gap, place], turns[gap, place] = _rank(ranks, gap, place - 1)
        place -= 1
    distances[gap, place], turns[gap, place] = rank


@kernel
def _rank(ranks: _Ranks, at: int, place: int) -> Rank:
    return ranks.distances[at, place], ranks.turns[at, place]


@kernel
def _before(rank: Rank, other: Rank) -> bool:
    """`rank < other`, with no branch."""
    return (rank[0] < other[0]) | ((rank[0] == other[0]) & (rank[1] < other[1]))
