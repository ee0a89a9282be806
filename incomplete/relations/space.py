"""Rows as points, for relations whose degrees follow from distances, and the search among them.

The rows of each class fill a tree in which a node holds up to 32 boxes. A box's degree, that of
its most favourable point, bounds every row in it. A row is a box with no extent, so one kernel
gives both bounds and degrees, and the search is exact.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bools, Codes, Floats, Ints, kernel

T_NORMS = ("lukasiewicz", "min", "product", "mean")
_MINIMUM, _PRODUCT, _MEAN = 1, 2, 3
ROUNDING = 1e-12  # 1 - 1/3 - 2/3 leaves a little, which must not relate two rows

_FAN = 32
_CELLS_AT_ONCE = 2**27  # rows x rows x attributes, which keeps a call short enough for Ctrl-C
_PAIRS_AT_ONCE = 2**20


class Points(NamedTuple):
    """Rows x attributes."""

    position: Floats  # NaN at a missing cell
    to_gap: Floats  # the degree between the cell and a missing one

    def take(self, rows: Ints | slice) -> "Points":
        return Points(self.position[rows], self.to_gap[rows])

    def select(self, attributes: Sequence[int]) -> "Points":
        return Points(*(each.take(attributes, axis=1) for each in self))


class Space(NamedTuple):
    """A table's rows, the rows to compare with them, and how distances become degrees."""

    rows: Points
    queries: Points
    t_norm: int  # its place in `T_NORMS`
    gaussian: bool

    def blocks(self) -> Iterator[Floats]:
        """The degrees of queries x rows, a run of queries at a time."""
        n_rows = len(self.rows.position)
        tree = _grow(self.rows, np.arange(n_rows), np.zeros(n_rows, np.int32))
        for run in self._runs(_PAIRS_AT_ONCE // n_rows):
            queries = self.queries.take(run)
            degrees = np.empty((len(queries.position), tree.n_leaves, _FAN))
            _score_leaves(tree, queries, self.t_norm, self.gaussian, degrees)
            yield degrees.reshape(len(degrees), -1)[:, :n_rows]

    def search(self, classes: Codes, passed: Codes, best: Floats) -> None:
        """Fill `best[query, k]` with the query's largest degrees with rows of class k, falling.

        The class `passed[query]` is passed over. If `best` has one list a query, the rest share it.
        """
        order = _arrange(self.rows.position, classes)
        tree = _grow(self.rows, order, classes[order])
        for run in self._runs(len(best)):
            _search(
                tree, self.queries.take(run), self.t_norm, self.gaussian, passed[run], best[run]
            )

    def _runs(self, most: int) -> Iterator[slice]:
        step = max(1, min(most, _CELLS_AT_ONCE // max(1, self.rows.position.size)))
        return (slice(start, start + step) for start in range(0, len(self.queries.position), step))


class _Tree(NamedTuple):
    """Boxes as nodes x attributes x `_FAN`. The leaves come first, and their boxes are rows."""

    edges: Floats  # the low edges of every node, then the high edges of those that are not leaves
    to_gap: Floats  # the largest in the box
    has_gap: Bools
    children: Ints  # nodes x `_FAN`: rows or nodes, and -1 in a spare place
    roots: Ints  # by class
    n_leaves: int


def _arrange(position: Floats, classes: Codes) -> Ints:
    """The rows by class and then in k-d order: each run is halved along its widest attribute."""
    order = np.argsort(classes, kind="stable")
    counts = np.bincount(classes)
    place = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    size = _FAN << int((counts.max() - 1) // _FAN).bit_length()
    while size > _FAN and position.shape[1]:
        starts = np.append(np.flatnonzero(place % size == 0), len(order))
        order = order[np.argsort(_sort_keys(position, order, starts))]
        size //= 2
    return order


@kernel
def _sort_keys(position: Floats, order: Ints, starts: Ints) -> Floats:
    """Keys that keep each run in place, and sort it by the attribute that parts its rows most."""
    keys = np.empty(len(order))
    for run in range(len(starts) - 1):
        first, size = starts[run], starts[run + 1] - starts[run]
        spread = np.zeros(position.shape[1])
        for sample in range(24):
            x = order[first + sample * size // 24]
            y = order[first + (sample * 7 + 11) % 24 * size // 24]
            for a in range(len(spread)):
                distance = abs(position[x, a] - position[y, a])
                spread[a] += min(distance, 2.0) if distance == distance else 0.0
        widest = 0
        for a in range(len(spread)):
            widest = a if spread[a] > spread[widest] else widest
        for i in range(first, first + size):
            at = position[order[i], widest]
            keys[i] = 4 * run + (at / (1 + abs(at)) if at == at else 2.0)
    return keys


def _grow(rows: Points, order: Ints, classes: Codes) -> _Tree:
    """Pack the rows into leaves, and nodes into nodes, until each class has one."""
    counts, entries = np.bincount(classes), order
    levels: list[Ints] = []
    while not levels or counts.max() > 1:
        n_nodes = -(-counts // _FAN)
        spare = n_nodes * _FAN - counts
        children = np.full(n_nodes.sum() * _FAN, -1)
        children[np.arange(len(entries)) + np.repeat(np.cumsum(spare) - spare, counts)] = entries
        counts, entries = n_nodes, sum(map(len, levels)) + np.arange(n_nodes.sum())
        levels.append(children.reshape(-1, _FAN))
    children, n_leaves = np.concatenate(levels), len(levels[0])
    shape = (len(children), rows.position.shape[1], _FAN)
    edges = np.zeros((2 * len(children) - n_leaves, *shape[1:]))
    tree = _Tree(edges, np.zeros(shape), np.zeros(shape, np.bool_), children, entries, n_leaves)
    _fill_boxes(tree, rows)
    return tree


@kernel
def _high(tree: _Tree, node: int) -> int:
    """Where a node's high edges are."""
    return node if node < tree.n_leaves else node + len(tree.children) - tree.n_leaves


@kernel
def _fill_boxes(tree: _Tree, rows: Points) -> None:
    """A box with no known cell lies at infinity, close to nothing."""
    edges, to_gap, has_gap, children, _, n_leaves = tree
    for node in range(len(children)):
        for i in range(_FAN):
            child = children[node, i]
            if child < 0:
                break
            top, child_top = _high(tree, node), _high(tree, child)
            for a in range(edges.shape[1]):
                if node < n_leaves:
                    at = rows.position[child, a]
                    low = high = at if at == at else np.inf
                    most, gap = rows.to_gap[child, a], at != at
                else:
                    low, high, most, gap = np.inf, -np.inf, 0.0, False
                    for j in range(_FAN):
                        if children[child, j] >= 0:
                            if edges[child, a, j] < np.inf:
                                low = min(low, edges[child, a, j])
                                high = max(high, edges[child_top, a, j])
                            most, gap = max(most, to_gap[child, a, j]), gap | has_gap[child, a, j]
                edges[node, a, i], edges[top, a, i] = low, high
                to_gap[node, a, i], has_gap[node, a, i] = most, gap


@kernel
def closeness(distance: float, gaussian: bool) -> float:
    """The degree of two known cells."""
    return np.exp(-distance * distance / 2) if gaussian else max(1 - distance, 0.0)


@kernel
def _join(so_far: float, degree: float, t_norm: int) -> float:
    """Łukasiewicz's sum is left unclipped, since the mean is made from it too."""
    if t_norm == _MINIMUM:
        return min(so_far, degree)
    return so_far * degree if t_norm == _PRODUCT else so_far + (degree - 1)


@kernel
def _score(
    tree: _Tree, node: int, queries: Points, q: int, t_norm: int, gaussian: bool, out: Floats
) -> None:
    """The degree between a query and each of a node's boxes."""
    edges, to_gap, has_gap = tree.edges, tree.to_gap, tree.has_gap
    top, n_attributes = _high(tree, node), edges.shape[1]
    boxes = range(len(out))  # a loop of constant length would be unrolled, and not vectorised
    for i in boxes:
        out[i] = 1.0
    for a in range(n_attributes):
        at, at_gap = queries.position[q, a], queries.to_gap[q, a]
        if at != at:
            for i in boxes:
                out[i] = _join(out[i], to_gap[node, a, i], t_norm)
        elif gaussian:
            for i in boxes:
                near = closeness(max(edges[node, a, i] - at, at - edges[top, a, i], 0.0), True)
                out[i] = _join(out[i], max(near, at_gap * has_gap[node, a, i]), t_norm)
        else:  # apart, because exp cannot be vectorised
            for i in boxes:
                near = closeness(max(edges[node, a, i] - at, at - edges[top, a, i], 0.0), False)
                out[i] = _join(out[i], max(near, at_gap * has_gap[node, a, i]), t_norm)
    share = 1 / max(n_attributes, 1) if t_norm == _MEAN else 1.0
    if t_norm != _PRODUCT:
        for i in boxes:
            degree = 1 - (1 - out[i]) * share
            out[i] = degree if degree > ROUNDING else 0.0


@kernel
def _score_leaves(
    tree: _Tree, queries: Points, t_norm: int, gaussian: bool, degrees: Floats
) -> None:
    for leaf in range(tree.n_leaves):
        for q in range(len(degrees)):
            _score(tree, leaf, queries, q, t_norm, gaussian, degrees[q, leaf])


@kernel
def insert(best: Floats, query: int, into: int, degree: float) -> None:
    """Put a degree in its place in the falling list `best[query, into]`, whose last drops out."""
    place = best.shape[2] - 1
    while place > 0 and best[query, into, place - 1] < degree:
        best[query, into, place] = best[query, into, place - 1]
        place -= 1
    best[query, into, place] = degree


@kernel
def _search(
    tree: _Tree, queries: Points, t_norm: int, gaussian: bool, passed: Codes, best: Floats
) -> None:
    """Depth first, the most promising box first, past every box that cannot improve the list."""
    children, last = tree.children, best.shape[2] - 1
    degrees, bounds, nodes = (
        np.empty(children.shape[1]),
        np.empty(16 * _FAN),
        np.empty(16 * _FAN, np.int64),
    )
    for q in range(len(best)):
        for k in range(len(tree.roots)):
            into = min(k, best.shape[1] - 1)
            nodes[0], bounds[0], waiting = tree.roots[k], 1.0, 0 if k == passed[q] else 1
            while waiting:
                waiting -= 1
                node, floor, least = nodes[waiting], waiting, best[q, into, last]
                if bounds[waiting] <= least:
                    continue
                _score(tree, node, queries, q, t_norm, gaussian, degrees)
                for i in range(_FAN):
                    if degrees[i] <= least or children[node, i] < 0:
                        continue
                    if node >= tree.n_leaves:
                        place = waiting
                        while place > floor and bounds[place - 1] > degrees[i]:
                            nodes[place], bounds[place] = nodes[place - 1], bounds[place - 1]
                            place -= 1
                        nodes[place], bounds[place] = children[node, i], degrees[i]
                        waiting += 1
                    else:
                        insert(best, q, into, degrees[i])
                        least = best[q, into, last]
