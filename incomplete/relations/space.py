"""Rows as points, for relations whose degrees follow from distances, and the search among them.

A box's degree, that of its most favourable point, bounds every row in it. A row is a box with no
extent, so one kernel gives both bounds and degrees, and the search is exact.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.kernels.bitset import ONE, ZERO, lowest_bit
from incomplete.relations.boxes import FAN, Boxes, Points, arrange, grow, high_edges

T_NORMS = ("lukasiewicz", "min", "product", "mean")
_MINIMUM, _PRODUCT, _MEAN = 1, 2, 3
ROUNDING = 1e-12  # 1 - 1/3 - 2/3 leaves a little, which must not relate two rows

_CELLS_AT_ONCE = 2**27  # rows x rows x attributes, which keeps a call short enough for Ctrl-C
_PAIRS_AT_ONCE = 2**20
_CELLS_IN_CACHE = 2**16


class Space(NamedTuple):
    """A table's rows, the rows to compare with them, and how distances become degrees."""

    rows: Points
    queries: Points
    t_norm: int  # its place in `T_NORMS`
    gaussian: bool

    def blocks(self) -> Iterator[Floats]:
        """The degrees of queries x rows, a run of queries at a time."""
        n_rows = len(self.rows.position)
        in_order = np.arange(n_rows)
        boxes = grow(self.rows, in_order, np.where(in_order % FAN, 0, n_rows + 1))
        for run in self._runs(_PAIRS_AT_ONCE // n_rows):
            queries = self.queries.take(run)
            degrees = np.empty((len(queries.position), boxes.n_leaves, FAN))
            _score_leaves(boxes, queries, self.t_norm, self.gaussian, degrees)
            yield degrees.reshape(len(degrees), -1)[:, :n_rows]

    def search(self, classes: Codes, passed: Codes, best: Floats) -> None:
        """Fill `best[query, k]` with the query's largest degrees with rows of class k, falling.

        The class `passed[query]` is passed over. If `best` has one list a query, the rest share it.
        """
        boxes, asked = grow(self.rows, *arrange(self.rows, classes)), np.arange(len(best))
        if self.rows.position.size > _CELLS_IN_CACHE:  # like queries visit the same nodes
            asked, _ = arrange(self.queries)
        for run in self._runs(len(best)):
            _search(boxes, self.queries, asked[run], self.t_norm, self.gaussian, passed, best)

    def _runs(self, most: int) -> Iterator[slice]:
        step = max(1, min(most, _CELLS_AT_ONCE // max(1, self.rows.position.size)))
        return (slice(start, start + step) for start in range(0, len(self.queries.position), step))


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
    boxes: Boxes, node: int, queries: Points, q: int, t_norm: int, gaussian: bool, out: Floats
) -> None:
    """The degree between a query and each of a node's boxes."""
    edges, to_gap, has_gap = boxes.edges, boxes.to_gap, boxes.has_gap
    top, n_attributes = high_edges(boxes, node), edges.shape[1]
    places = range(len(out))  # a loop of constant length would be unrolled, and not vectorised
    sums_rows = node < boxes.n_leaves and t_norm not in (_MINIMUM, _PRODUCT)
    for i in places:
        out[i] = 1.0
    for a in range(n_attributes):
        at, at_gap = queries.position[q, a], queries.to_gap[q, a]
        if at != at:
            for i in places:
                out[i] = _join(out[i], to_gap[node, a, i], t_norm)
        elif gaussian:  # apart, because exp cannot be vectorised
            for i in places:
                near = closeness(max(edges[node, a, i] - at, at - edges[top, a, i], 0.0), True)
                out[i] = _join(out[i], max(near, at_gap * has_gap[node, a, i]), t_norm)
        elif sums_rows:  # the commonest case of what follows, with no choice of t-norm in the loop
            for i in places:
                near = closeness(abs(edges[node, a, i] - at), False)
                out[i] += (at_gap if edges[node, a, i] == np.inf else near) - 1
        else:
            for i in places:
                near = closeness(max(edges[node, a, i] - at, at - edges[top, a, i], 0.0), False)
                out[i] = _join(out[i], max(near, at_gap * has_gap[node, a, i]), t_norm)
    share = 1 / max(n_attributes, 1) if t_norm == _MEAN else 1.0
    if t_norm != _PRODUCT:
        for i in places:
            degree = 1 - (1 - out[i]) * share
            out[i] = degree if degree > ROUNDING else 0.0


@kernel
def _score_leaves(
    boxes: Boxes, queries: Points, t_norm: int, gaussian: bool, degrees: Floats
) -> None:
    for leaf in range(boxes.n_leaves):
        for q in range(len(degrees)):
            _score(boxes, leaf, queries, q, t_norm, gaussian, degrees[q, leaf])


@kernel
def insert(best: Floats, query: int, into: int, degree: float) -> None:
    """Put a degree in its place in the falling list `best[query, into]`, whose last drops out."""
    before = np.inf
    for place in range(best.shape[2]):  # with no branch to mispredict
        here = best[query, into, place]
        best[query, into, place] = max(here, min(before, degree))
        before = here


@kernel
def _above(degrees: Floats, least: float, children: Ints, node: int) -> np.uint64:
    """The node's boxes with a degree above `least`, as bits."""
    places = ZERO
    for i in range(len(degrees)):
        places |= np.uint64((degrees[i] > least) & (children[node, i] >= 0)) << np.uint64(i)
    return places


@kernel
def _search(
    boxes: Boxes,
    queries: Points,
    asked: Ints,
    t_norm: int,
    gaussian: bool,
    passed: Codes,
    best: Floats,
) -> None:
    """Depth first, the most promising box first, past every box that cannot improve the list."""
    children, last = boxes.children, best.shape[2] - 1
    degrees = np.empty(children.shape[1])
    bounds, nodes = np.empty(boxes.height * FAN), np.empty(boxes.height * FAN, np.int64)
    for q in asked:
        for k in range(len(boxes.roots)):
            into = min(k, best.shape[1] - 1)
            nodes[0], bounds[0], waiting = boxes.roots[k], 1.0, 0 if k == passed[q] else 1
            while waiting:
                waiting -= 1
                node, floor, least = nodes[waiting], waiting, best[q, into, last]
                if bounds[waiting] <= least:
                    continue
                _score(boxes, node, queries, q, t_norm, gaussian, degrees)
                better = _above(degrees, least, children, node)
                while better:
                    i = lowest_bit(better)
                    better &= better - ONE
                    if node < boxes.n_leaves:
                        if degrees[i] > best[q, into, last]:
                            insert(best, q, into, degrees[i])
                        continue
                    place = waiting
                    while place > floor and bounds[place - 1] > degrees[i]:
                        nodes[place], bounds[place] = nodes[place - 1], bounds[place - 1]
                        place -= 1
                    nodes[place], bounds[place] = children[node, i], degrees[i]
                    waiting += 1
