"""The region that best splits the rows of a grid in two, by hand probing.

`counts[k, column, row]` is the weight of class k in a pixel, so a region is a point with one
coordinate a class. Both gains are convex in that point, and are therefore greatest at a vertex of
the convex hull of all regions. A *probe* finds the vertex furthest in a direction, with one run of
the family's dynamic programme.

A quantity is searched as two classes: scaled to lie from 0 to 1, a row belongs to one class by its
value and to the other by the rest. The gain is then the drop in the sum of squared errors.
"""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Floats, Ints, kernel
from incomplete.kernels.weights import total, x_log_x
from incomplete.regions.families import STAIRCASE, heaviest_region

_ROUNDING = 1e-11
STEPS_AT_ONCE = 2**24  # keeps a kernel call short enough for Ctrl-C


class Search(NamedTuple):
    """What to look for."""

    family: int
    by_variance: bool  # or by entropy
    min_rows: float = 0.0  # on each side; above 0 the best region may lie inside the hull, unseen


@kernel
def split_gain(inside: Floats, totals: Floats, by_variance: bool) -> float:
    """The drop in squared error, or in entropy (in nats), summed over the rows."""
    n_inside, n_rows = total(inside), total(totals)
    n_outside = n_rows - n_inside
    if min(n_inside, n_outside) <= _ROUNDING * n_rows:
        return 0.0
    if by_variance:
        excess = inside[0] - n_inside * totals[0] / n_rows
        return float(excess * excess * n_rows / (n_inside * n_outside))
    gain = x_log_x(n_rows) - x_log_x(n_inside) - x_log_x(n_outside)
    for k in range(len(totals)):
        gain += x_log_x(inside[k]) + x_log_x(totals[k] - inside[k]) - x_log_x(totals[k])
    return gain


@kernel
def class_totals(counts: Floats) -> Floats:
    totals = np.zeros(len(counts))
    for k in range(len(counts)):
        for column in range(counts.shape[1]):
            totals[k] += total(counts[k, column])
    return totals


@kernel
def probe(counts: Floats, direction: Floats, family: int, point: Floats) -> Ints:
    """The region furthest in `direction`. Its class weights are left in `point`."""
    n_classes, width, height = counts.shape
    weights = np.zeros((width, height))
    for k in range(n_classes):
        for column in range(width):
            for row in range(height):
                weights[column, row] += direction[k] * counts[k, column, row]
    spans = heaviest_region(weights, family)
    for k in range(n_classes):
        point[k] = 0.0
        for column in range(width):
            for row in range(spans[column, 0], spans[column, 1]):
                point[k] += counts[k, column, row]
    return spans


@kernel
def _exceeds(gain: float, rival: float) -> bool:
    """A region and the rest of the grid gain the same. Rounding must not choose between them."""
    return gain > rival + _ROUNDING * abs(rival)


@kernel
def _offer(
    point: Floats, found: Ints, totals: Floats, search: Search, best: float, spans: Ints
) -> float:
    """Keep a region in `spans` if it gains more than `best`. Returns the better gain."""
    gain = split_gain(point, totals, search.by_variance)
    n_inside = total(point)
    if not _exceeds(gain, best) or min(n_inside, total(totals) - n_inside) < search.min_rows:
        return best
    for column in range(len(found)):
        spans[column, 0], spans[column, 1] = found[column, 0], found[column, 1]
    return gain


@kernel
def branch_and_bound(counts: Floats, search: Search, best: float, spans: Ints) -> float:
    """The greatest gain on two classes. If it beats `best`, its region is left in `spans`.

    An arc of the hull between the vertices a and b lies in a triangle whose apex z is where their
    supporting lines meet. Nothing on the arc gains more than a, b or z does.
    """
    totals = class_totals(counts)
    point, normal = np.empty(2), np.empty(2)
    # Points are complex numbers. The complement of a region is none, so both sides are searched,
    # first that of the hits.
    whole = complex(totals[0], totals[1])
    arcs = [
        (np.inf, whole, complex(0.0, totals[1]), 0j),
        (np.inf, 0j, complex(totals[0], 0.0), whole),
    ]
    while arcs:
        most_promising = 0
        for arc in range(len(arcs)):
            if _exceeds(arcs[arc][0], arcs[most_promising][0]):
                most_promising = arc
        bound, a, z, b = arcs[most_promising]
        arcs[most_promising] = arcs[-1]
        arcs.pop()
        if bound <= best:
            break
        normal[0], normal[1] = (b - a).imag, (a - b).real
        best = _offer(
            point, probe(counts, normal, search.family, point), totals, search, best, spans
        )
        c = complex(point[0], point[1])
        beyond = normal[0] * (c - a).real + normal[1] * (c - a).imag
        room = normal[0] * (z - a).real + normal[1] * (z - a).imag
        if min(beyond, room) <= _ROUNDING * abs(b - a) * abs(whole) / 1000:
            continue
        # The supporting line at c is parallel to the chord, and cuts the tip off the triangle.
        share = min(beyond / room, 1.0)
        for start, apex, end in ((a, a + share * (z - a), c), (c, b + share * (z - b), b)):
            point[0], point[1] = apex.real, apex.imag
            arcs.append((split_gain(point, totals, search.by_variance), start, apex, end))
    return best


@kernel
def climb(counts: Floats, search: Search, best: float, spans: Ints, first: int, stop: int) -> float:
    """Like `branch_and_bound`, for the entropy of more classes, but a local search.

    From each class against the rest, and the rest against each, it probes up the gradient of the
    gain for as long as that helps. It makes the starts from `first` up to `stop`, two to a class.
    """
    totals = class_totals(counts)
    point, direction, n_rows = np.empty(len(counts)), np.empty(len(counts)), total(totals)
    peaks = np.zeros((stop - first, 2))  # the gain and the rows at which each start has ended
    for start in range(first, stop):
        chosen, sign, reached = start // 2, 1 - 2 * (start % 2), 0.0
        if sign < 0 and search.family == STAIRCASE:  # the rest of a staircase is one too
            continue
        for k in range(len(counts)):
            direction[k] = sign * ((k == chosen) - totals[chosen] / n_rows)
        while True:
            found = probe(counts, direction, search.family, point)
            best = _offer(point, found, totals, search, best, spans)
            gain = split_gain(point, totals, search.by_variance)
            n_inside, is_known = total(point), False
            for earlier in range(start - first):
                is_known |= peaks[earlier, 0] == gain and peaks[earlier, 1] == n_inside
            if is_known or not _exceeds(gain, reached):
                break
            reached = peaks[start - first, 0] = gain
            peaks[start - first, 1] = n_inside
            for k in range(len(counts)):  # one average row on each side keeps it finite
                prior = max(totals[k] / n_rows, _ROUNDING)
                inside = (point[k] + prior) / (n_inside + 1)
                outside = (max(totals[k] - point[k], 0.0) + prior) / (n_rows - n_inside + 1)
                direction[k] = np.log(inside / outside)
    return best


def best_split(counts: Floats, search: Search, best: float, spans: Ints) -> float:
    if len(counts) == 2:
        return branch_and_bound(counts, search, best, spans)
    n_starts, step = 2 * len(counts), 1 + STEPS_AT_ONCE // (counts.size * counts.shape[2])
    for first in range(0, n_starts, step):
        best = climb(counts, search, best, spans, first, min(first + step, n_starts))
    return best
