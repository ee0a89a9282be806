"""For each gap, the nearest rows that know its attribute: an exact search of a k-d tree.

The distance is a sum of one cost for each attribute that the receiving row knows.
"""

from typing import NamedTuple

import numpy as np

from incomplete.imputation.engine import ABSENT, Positions, list_gaps
from incomplete.kernels import Bools, Floats, Ints, kernel

LEAF_SIZE = 256
GRAIN = 2.0**30  # distances are compared to nine decimals, so that rounding breaks no tie


class DonorTree(NamedTuple):
    """Node i holds the donors `rows[starts[i]:stops[i]]`. Node 0 is the root."""

    rows: Ints
    points: Floats  # each leaf's cells side by side, as [attribute, donor]
    starts: Ints
    stops: Ints
    children: Ints  # the first of two neighbouring nodes, or 0 at a leaf
    lows: Floats  # [node, attribute], infinite where no donor has a value
    highs: Floats
    has_gap: Bools
    first_rows: Ints
    last_rows: Ints


class Metric(NamedTuple):
    ordered: Bools  # a difference costs its size; for other attributes it costs 1
    squared: bool


def build_tree(points: Floats, ordered: Bools) -> DonorTree:
    rows = np.arange(points.shape[1])
    spans, children = [(0, len(rows))], []
    for start, stop in spans:  # which grows as nodes are split
        children.append(len(spans) if stop - start > LEAF_SIZE else 0)
        if children[-1]:
            rows[start:stop], middle = _split(points, ordered, rows[start:stop])
            spans += [(start, start + middle), (start + middle, stop)]
    arranged = points.take(rows, axis=1)
    blocks = [arranged[:, start:stop] for start, stop in spans]
    leaves = sorted(
        (node for node, child in enumerate(children) if not child), key=spans.__getitem__
    )
    starts, stops = np.array(spans).T.copy()
    return DonorTree(
        rows,
        np.concatenate([blocks[leaf].ravel() for leaf in leaves]),
        starts,
        stops,
        np.array(children),
        np.array([np.fmin.reduce(block, axis=1, initial=np.inf) for block in blocks]),
        np.array([np.fmax.reduce(block, axis=1, initial=-np.inf) for block in blocks]),
        np.array([np.isnan(block).any(axis=1) for block in blocks]),
        np.array([rows[start:stop].min() for start, stop in spans]),
        np.array([rows[start:stop].max() for start, stop in spans]),
    )


def _split(points: Floats, ordered: Bools, rows: Ints) -> tuple[Ints, int]:
    """The rows sorted by the attribute in which they differ most, and where to cut them."""
    sample = points[:, rows[:: len(rows) // 128]]
    sample = np.where(sample == ABSENT, np.nan, sample)
    differences = np.abs(sample - np.roll(sample, sample.shape[1] // 3, axis=1))
    spreads = np.nansum(np.minimum(differences, np.where(ordered, 2, 1)[:, None]), axis=1)
    if not spreads.any():
        return np.sort(rows), len(rows) // 2
    values = points[spreads.argmax(), rows]
    order = np.argsort(values, kind="stable")
    values = values[order]
    cuts = np.flatnonzero(values[1:] > values[:-1]) + 1
    return rows[order], int(cuts[np.abs(cuts - np.isfinite(values).sum() / 2).argmin()])


@kernel
def find_donors(
    tree: DonorTree, metric: Metric, points: Floats, gap_costs: Floats, origins: Ints, k: int
) -> Ints:
    """[gap, rank]: the k nearest donors of each NaN of `points`, row by row; -1 if too few.

    `points` and `gap_costs`, the price of a donor's gap, are [row, attribute]. Of equally near
    donors, those come first that follow the row's origin most closely, counting round.
    """
    n_gaps = 0
    for value in points.ravel():
        n_gaps += value != value
    turns = np.full((n_gaps, k), -1)
    gaps = np.empty(points.shape[1], np.uint32)
    done = 0
    for row in range(len(points)):
        count = list_gaps(points, row, gaps)
        found = turns[done : done + count]
        _search(tree, metric, points[row], gap_costs[row], origins[row], gaps[:count], found)
        for gap in range(count):
            for rank in range(k):
                if found[gap, rank] >= 0:
                    found[gap, rank] = (found[gap, rank] + origins[row]) % len(tree.rows)
        done += count
    return turns


@kernel
def _search(
    tree: DonorTree,
    metric: Metric,
    point: Floats,
    gap_costs: Floats,
    origin: int,
    gaps: Positions,
    turns: Ints,
) -> None:
    """Depth first, the nearer child first. A donor's turn is how far it follows the origin."""
    n_rows, width = len(tree.rows), len(point)
    nearest = np.full(turns.shape, np.inf)
    distances = np.empty(LEAF_SIZE)
    nodes, bounds = np.empty(len(tree.starts), np.int64), np.empty(len(tree.starts))
    nodes[0], bounds[0], depth = 0, 0.0, 1
    while depth:
        depth -= 1
        node, bound = nodes[depth], bounds[depth]
        soonest = (tree.first_rows[node] - origin) % n_rows
        if tree.first_rows[node] <= origin <= tree.last_rows[node]:
            soonest = 0
        promising = False
        for gap, a in enumerate(gaps):
            if tree.highs[node, a] > ABSENT:
                promising |= _before(bound, soonest, nearest[gap, -1], turns[gap, -1])
        if not promising:
            continue
        child = tree.children[node]
        if child:
            left = _bound(tree, metric, point, gap_costs, child)
            right = _bound(tree, metric, point, gap_costs, child + 1)
            nodes[depth], bounds[depth] = child + (left <= right), max(left, right)
            nodes[depth + 1], bounds[depth + 1] = child + (left > right), min(left, right)
            depth += 2
            continue
        start, stop = tree.starts[node], tree.stops[node]
        leaf = tree.points[start * width : stop * width].reshape(width, stop - start)
        measure(leaf, metric, point, gap_costs, distances)
        _admit(leaf, tree.rows[start:stop], distances, origin, n_rows, gaps, nearest, turns)


@kernel
def measure(donors: Floats, metric: Metric, point: Floats, gap_costs: Floats, out: Floats) -> None:
    """The distance from the point to each of `donors`, which are [attribute, donor]."""
    size = donors.shape[1]
    for i in range(size):
        out[i] = 0.0
    for a in range(len(point)):
        own, gap_cost = point[a], gap_costs[a]
        if np.isnan(own):
            continue
        if metric.ordered[a] and own != ABSENT:
            for i in range(size):
                other = donors[a, i]
                cost = abs(other - own)
                cost = cost * cost if metric.squared else cost
                cost = 1.0 if other == ABSENT else cost
                out[i] += cost if other == other else gap_cost
        else:
            for i in range(size):
                other = donors[a, i]
                cost = 0.0 if other == own else 1.0
                out[i] += cost if other == other else gap_cost
    for i in range(size):
        out[i] = np.rint(out[i] * GRAIN) / GRAIN


@kernel
def _bound(tree: DonorTree, metric: Metric, point: Floats, gap_costs: Floats, node: int) -> float:
    """No donor in the node is nearer than this."""
    total = 0.0
    for a in range(len(point)):
        own, low, high = point[a], tree.lows[node, a], tree.highs[node, a]
        if own < low or own > high:
            cost = 1.0
            if metric.ordered[a] and own != ABSENT:
                cost = low - own if own < low else own - high
                cost = cost * cost if metric.squared else cost
                cost = min(cost, 1.0) if low == ABSENT else cost
            total += min(cost, gap_costs[a]) if tree.has_gap[node, a] else cost
    return float(np.rint(total * GRAIN) / GRAIN)


@kernel
def _admit(
    leaf: Floats,
    rows: Ints,
    distances: Floats,
    origin: int,
    n_rows: int,
    gaps: Positions,
    nearest: Floats,
    turns: Ints,
) -> None:
    """Insert the leaf's donors into each gap's sorted list."""
    last = nearest.shape[1] - 1
    reach = 0.0
    for gap in range(len(gaps)):
        reach = max(reach, nearest[gap, last])
    n_close = 0
    for i in range(len(rows)):  # this loop is vectorised, and most leaves get no further
        n_close += distances[i] <= reach
    for i in range(len(rows) if n_close else 0):
        distance = distances[i]
        if distance > reach:
            continue
        turn = rows[i] - origin if rows[i] >= origin else rows[i] - origin + n_rows
        reach = 0.0
        for gap, a in enumerate(gaps):
            rank = last
            if leaf[a, i] > ABSENT and _before(
                distance, turn, nearest[gap, rank], turns[gap, rank]
            ):
                while rank and _before(
                    distance, turn, nearest[gap, rank - 1], turns[gap, rank - 1]
                ):
                    nearest[gap, rank] = nearest[gap, rank - 1]
                    turns[gap, rank] = turns[gap, rank - 1]
                    rank -= 1
                nearest[gap, rank], turns[gap, rank] = distance, turn
            reach = max(reach, nearest[gap, last])


@kernel
def _before(distance: float, turn: int, other_distance: float, other_turn: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (turn < other_turn))
