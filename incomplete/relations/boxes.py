"""A tree of boxes round the rows of each class: a k-d tree, with up to 32 boxes to a node.

A node's boxes lie side by side in memory, so that a search measures them all in one vector loop.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bools, Codes, Floats, Ints, kernel

FAN = 32
_SAMPLE = 16, 512  # the fewest and the most rows that choose a cut
_WEAK_CUT = 0.15  # its share of what cuts on all the attributes would gain


class Points(NamedTuple):
    """Rows x attributes."""

    position: Floats  # NaN at a missing cell
    to_gap: Floats  # the degree between the cell and a missing one

    def take(self, rows: Ints | slice) -> Points:
        return Points(self.position[rows], self.to_gap[rows])

    def select(self, attributes: Sequence[int]) -> Points:
        return Points(*(each.take(attributes, axis=1) for each in self))


class Boxes(NamedTuple):
    """Boxes as nodes x attributes x `FAN`. The leaves come first, and their boxes are rows."""

    edges: Floats  # the low edges of every node, then the high edges of those that are not leaves
    to_gap: Floats  # the largest in the box
    has_gap: Bools
    children: Ints  # nodes x `FAN`: rows or nodes, and -1 in a spare place
    roots: Ints  # by class
    n_leaves: int
    height: int


def arrange(rows: Points, classes: Codes | None = None) -> tuple[Ints, Ints]:
    """The rows by class and then in k-d order, and the size of the run cut just before each.

    That size is 0 inside a leaf, and beyond the number of rows where a class begins.
    """
    if classes is None:
        classes = np.zeros(len(rows.position), np.int32)
    order, cuts = np.argsort(classes, kind="stable"), np.zeros(len(classes), np.int64)
    cuts[np.flatnonzero(np.diff(classes[order], prepend=-1))] = len(order) + 1
    while _cut_runs(rows, order, cuts):
        pass
    return order, cuts


def grow(rows: Points, entries: Ints, cuts: Ints) -> Boxes:
    """Pack arranged rows into leaves, and nodes into nodes, until each class has one."""
    levels: list[Ints] = []
    while not levels or cuts.min() <= len(rows.position):
        starts = _pack(cuts, len(rows.position)) if levels else np.flatnonzero(cuts)
        sizes = np.diff(starts, append=len(entries))
        children = np.full((len(starts), FAN), -1)
        children[np.arange(FAN) < sizes[:, None]] = entries
        entries, cuts = sum(map(len, levels)) + np.arange(len(starts)), cuts[starts]
        levels.append(children)
    children, n_leaves = np.concatenate(levels), len(levels[0])
    shape = (len(children), rows.position.shape[1], FAN)
    edges = np.zeros((2 * len(children) - n_leaves, *shape[1:]))
    boxes = Boxes(
        edges, np.zeros(shape), np.zeros(shape, np.bool_), children, entries, n_leaves, len(levels)
    )
    _fill(boxes, rows)
    return boxes


def _pack(cuts: Ints, n_rows: int) -> Ints:
    """Where nodes start. Each is the largest part of the k-d tree that fits."""
    starts = cuts > n_rows
    while True:
        first, run = np.flatnonzero(starts), np.cumsum(starts) - 1
        crowded = np.diff(first, append=len(cuts)) > FAN
        if not crowded.any():
            return first
        inner = np.where(starts, 0, cuts)
        starts |= crowded[run] & (inner == np.maximum.reduceat(inner, first)[run])


@kernel
def _cut_runs(rows: Points, order: Ints, cuts: Ints) -> bool:
    """Cut each run that is too long for a leaf in two. Return whether there was one."""
    first, found = 0, False
    for stop in range(1, len(order) + 1):
        if stop == len(order) or cuts[stop]:
            if stop - first > FAN:
                cuts[first + _cut(rows, order[first:stop])] = stop - first
                found = True
            first = stop
    return found


@kernel
def _cut(rows: Points, run: Ints) -> int:
    """Move to the front the rows on one side of the best cut, and return how many they are."""
    best, best_bound, most, total = 0, 0.0, 0.0, 0.0
    for a in range(rows.position.shape[1]):
        gain, bound = _best_bound(rows, run, a)
        total += gain
        if gain > most:
            best, best_bound, most = a, bound, gain
    n_low = 0
    for i in range(len(run) if most else 0):
        row = run[i]
        run[i], run[n_low] = run[n_low], row
        n_low += rows.position[row, best] <= best_bound
    if n_low == 0:
        return FAN * max(1, len(run) // (2 * FAN))
    if len(run) > 8 * FAN or most > _WEAK_CUT * total:
        return n_low
    # Among many attributes a cut on one rules out little, and full leaves matter more.
    wanted = FAN * min(max(1, round(n_low / FAN)), (len(run) - 1) // FAN)
    _shift_cut(rows.position, run, best, n_low, wanted)
    return wanted


@kernel
def _shift_cut(position: Floats, run: Ints, a: int, n_low: int, wanted: int) -> None:
    """Bring the rows that are nearest to the cut across it, by a few steps of selection sort."""
    side, end = (1, len(run)) if wanted > n_low else (-1, -1)
    for place in range(n_low - (side < 0), wanted - (side < 0), side):
        for i in range(place, end, side):
            if side * position[run[i], a] < side * position[run[place], a]:
                run[i], run[place] = run[place], run[i]


@kernel
def _best_bound(rows: Points, run: Ints, a: int) -> tuple[float, float]:
    """Cut at the mean, or between the known cells and the gaps, which lie beyond every bound.

    The gain is the degree that the rows of a sample lose with the box across the cut.
    """
    sample = range(0, len(run), len(run) // min(max(len(run) // 16, _SAMPLE[0]), _SAMPLE[1]))
    n_known, total, from_gap = 0, 0.0, 0.0
    for i in sample:
        at = rows.position[run[i], a]
        n_known += at == at
        total += at if at == at else 0.0
        from_gap += 1 - rows.to_gap[run[i], a] if at == at else 0.0
    mean, n_low, low = total / n_known, 0, 0.0
    for i in sample:
        at = rows.position[run[i], a]
        n_low += at <= mean
        low += at if at <= mean else 0.0
    n_high = n_known - n_low
    apart = min(((total - low) / n_high - low / n_low) / 2, 1.0) if n_low and n_high else 0.0
    # A gap that matches everything loses nothing, but hides how far the rest of its box is.
    from_gap = max(from_gap, n_known * apart - from_gap)
    by_value, by_gap = n_low * n_high * apart, (len(sample) - n_known) * from_gap
    return (by_value, mean) if by_value > by_gap else (by_gap, np.inf)


@kernel
def high_edges(boxes: Boxes, node: int) -> int:
    """Where in `edges` a node's high edges are."""
    return node if node < boxes.n_leaves else node + len(boxes.children) - boxes.n_leaves


@kernel
def _fill(boxes: Boxes, rows: Points) -> None:
    """A box with no known cell lies at infinity, close to nothing."""
    edges, to_gap, has_gap, children, _, n_leaves, _ = boxes
    for node in range(len(children)):
        top = high_edges(boxes, node)
        for i in range(FAN):
            child = children[node, i]
            for a in range(edges.shape[1] if child >= 0 else 0):
                if node < n_leaves:
                    at = rows.position[child, a]
                    low = high = at if at == at else np.inf
                    most, gap = rows.to_gap[child, a], at != at
                else:
                    low, high, most, gap = _enclose(boxes, child, a)
                edges[node, a, i], edges[top, a, i] = low, high
                to_gap[node, a, i], has_gap[node, a, i] = most, gap


@kernel
def _enclose(boxes: Boxes, node: int, a: int) -> tuple[float, float, float, bool]:
    """On one attribute, the box round a node's boxes: its edges, `to_gap` and `has_gap`."""
    edges, top = boxes.edges, high_edges(boxes, node)
    low, high, most, gap = np.inf, -np.inf, 0.0, False
    for i in range(FAN):
        if boxes.children[node, i] >= 0:
            if edges[node, a, i] < np.inf:
                low, high = min(low, edges[node, a, i]), max(high, edges[top, a, i])
            most, gap = max(most, boxes.to_gap[node, a, i]), gap | boxes.has_gap[node, a, i]
    return low, high, most, gap
