"""The region of greatest weight on a grid, by one dynamic programme for each family.

A grid is indexed `[column, row]`. Every region is one interval in each column, so it is given as
*spans*: column c holds the rows from `spans[c, 0]` up to, but not including, `spans[c, 1]`. The
region is empty unless some region weighs more than 0.
"""

import numpy as np

from incomplete.errors import LimitError, check_choice
from incomplete.kernels import Floats, Ints, as_int, kernel
from incomplete.kernels.bitset import ONE

FAMILIES = ("rectangle", "x_monotone", "rectilinear_convex")
# Trees also look for staircases: the regions that one rising or falling outline cuts off the grid.
RECTANGLE, X_MONOTONE, RECTILINEAR_CONVEX, STAIRCASE = range(4)
# Buckets a side, for one probe and for a search of many. A kernel call then takes about a second at
# most. The last programme keeps 32 bytes for each interval of each column.
MOST_PROBED, MOST_SEARCHED = (1000, 4000, 200), (300, 1000, 128)

# Going right, each edge of a rectilinear-convex region first moves out and then turns in. A phase
# has a bit for each edge that has turned.
_WIDENING, _LOW_TURNED, _HIGH_TURNED, _NARROWING = range(4)


def family_code(family: str, n_bins: int = 1, most: tuple[int, ...] = MOST_SEARCHED) -> int:
    """The number by which kernels know a family, once it is seen to manage `n_bins` a side."""
    check_choice("family", family, FAMILIES)
    code = FAMILIES.index(family)
    if n_bins > most[code]:
        raise LimitError(
            f"The family {family!r} takes up to {most[code]:,} buckets a side, not {n_bins:,}."
        )
    return code


@kernel
def heaviest_region(weights: Floats, family: int) -> Ints:
    spans = np.zeros((len(weights), 2), np.int64)
    if family == RECTANGLE:
        _rectangle(weights, spans)
    elif family == X_MONOTONE:
        _x_monotone(weights, spans)
    elif family == RECTILINEAR_CONVEX:
        _rectilinear_convex(weights, spans)
    else:
        _staircase(weights, spans)
    return spans


@kernel
def _rectangle(weights: Floats, spans: Ints) -> None:
    """For each band of columns, the heaviest run of rows."""
    width, height = weights.shape
    band = np.empty(height)
    best, corners = 0.0, (0, 0, 0, 0)
    for left in range(width):
        band[:] = 0.0
        for right in range(left, width):
            run, low = 0.0, 0
            for row in range(height):
                band[row] += weights[right, row]
                low = low if run > 0 else row
                run = max(run, 0.0) + band[row]
                if run > best:
                    best, corners = run, (left, right + 1, low, row + 1)
    for column in range(corners[0], corners[1]):
        spans[column, 0], spans[column, 1] = corners[2], corners[3]


@kernel
def _x_monotone(weights: Floats, spans: Ints) -> None:
    """`ending[c + 1, r]` is the heaviest region that ends in column c and holds row r, or 0.

    That region's last interval holds r and a *link*, the row that it shares with the one before.
    """
    width, height = weights.shape
    ending = np.empty((width + 1, height))
    ending[0] = 0.0
    plain_below, linked_below = np.empty(height), np.empty(height)
    best, last, held = 0.0, -1, height - 1
    for column in range(width):
        weight, before, here = weights[column], ending[column], ending[column + 1]
        plain = linked = 0.0  # the heaviest intervals that end at this row, without and with a link
        for row in range(height):
            plain = max(plain, 0.0) + weight[row]
            linked = max(linked + weight[row], plain + before[row])
            plain_below[row], linked_below[row] = plain, linked
        plain = linked = 0.0  # the same, of those that start just above this row
        for row in range(height - 1, -1, -1):
            plain = max(plain, 0.0)
            here[row] = max(linked_below[row] + plain, plain_below[row] + linked, 0.0)
            if here[row] > best:
                best, last, held = here[row], column, row
            plain += weight[row]
            linked = max(linked + weight[row], plain + before[row])
    for column in range(last, -1, -1):
        held = _trace_interval(weights[column], ending[column], held, spans[column])
        if ending[column, held] <= 0:
            break


@kernel
def _trace_interval(weight: Floats, before: Floats, held: int, span: Ints) -> int:
    """Set `span` to the best interval that holds row `held`, and return its link."""
    best, link = -np.inf, held
    for step in (-1, 1):  # the link is below, or above
        linked, linked_end, linked_at = _reach(weight, before, held, step, 1.0)
        plain, plain_end, _ = _reach(weight, before, held, -step, 0.0)
        if linked + plain > best:
            best, link = linked + plain, linked_at
            span[0], span[1] = min(linked_end, plain_end), max(linked_end, plain_end) + 1
    return link


@kernel
def _reach(
    weight: Floats, before: Floats, row: int, step: int, worth: float
) -> tuple[float, int, int]:
    """How far to go from `row` in one direction: the total, the last row and the best link passed.

    A link counts `worth` times its region's weight.
    """
    total, link = 0.0, row
    best = (-np.inf, row, row)
    while 0 <= row < len(weight):
        total += weight[row]
        link = row if before[row] > before[link] else link
        if total + worth * before[link] > best[0]:
            best = (total + worth * before[link], row, link)
        row += step
    return best


@kernel
def _rectilinear_convex(weights: Floats, spans: Ints) -> None:
    """`ending[c + 1, s, t, phase]` is the heaviest region that ends in column c, rows s to t."""
    width, height = weights.shape
    ending = np.empty((width + 1, height, height, 4))
    ending[0] = -np.inf
    sums, running = np.zeros(height + 1), np.empty((2, height))
    best, last = 0.0, -1
    for column in range(width):
        for row in range(height):
            sums[row + 1] = sums[row] + weights[column, row]
        heaviest = max(
            _lower_low_edge(sums, ending, column, running),
            _raise_low_edge(sums, ending, column, running),
        )
        if heaviest > best:
            best, last = heaviest, column
    phase = as_int(_NARROWING)
    lows = highs = (as_int(0), height - 1)
    for column in range(last, -1, -1):
        total, s, t, reached = _best_interval(ending[column + 1], phase, lows, highs)
        if phase == _WIDENING and total <= 0:
            break
        spans[column, 0], spans[column, 1], phase = s, t + 1, reached
        lows = (0, s) if phase & _LOW_TURNED else (s, t)
        highs = (t, height - 1) if phase & _HIGH_TURNED else (s, t)


@kernel
def _lower_low_edge(sums: Floats, ending: Floats, c: int, running: Floats) -> float:
    """Column c of the two phases whose low edge still falls. Returns the greatest weight."""
    # Unsigned positions spare Numba its check for negative ones.
    height, before, here = np.uint64(ending.shape[1]), np.uint64(c), np.uint64(c + 1)
    for t in range(height):
        running[0, t], running[1, t] = 0.0, -np.inf  # a region starts by widening
    best = -np.inf
    for below_top in range(height):
        s = height - ONE - below_top
        inner = outer = -np.inf  # the best of the intervals from s that end below t, or above u
        for t in range(s, height):
            u = height - ONE + s - t
            inner = _max(inner, ending[before, s, t, _WIDENING])
            outer = _max(
                outer, _max(ending[before, s, u, _WIDENING], ending[before, s, u, _HIGH_TURNED])
            )
            running[0, t] = widening = _max(running[0, t], inner)
            running[1, u] = turned = _max(running[1, u], outer)
            widening += sums[t + ONE] - sums[s]
            turned += sums[u + ONE] - sums[s]
            ending[here, s, t, _WIDENING], ending[here, s, u, _HIGH_TURNED] = widening, turned
            best = _max(best, _max(widening, turned))
    return best


@kernel
def _raise_low_edge(sums: Floats, ending: Floats, c: int, running: Floats) -> float:
    """Column c of the two phases whose low edge has turned. Returns the greatest weight."""
    height, before, here = np.uint64(ending.shape[1]), np.uint64(c), np.uint64(c + 1)
    for t in range(height):
        running[0, t] = running[1, t] = -np.inf
    best = -np.inf
    for s in range(height):
        inner = outer = -np.inf
        for t in range(s, height):  # starting at s keeps neighbouring intervals in touch
            rising = _max(ending[before, s, t, _WIDENING], ending[before, s, t, _LOW_TURNED])
            falling = _max(ending[before, s, t, _HIGH_TURNED], ending[before, s, t, _NARROWING])
            running[0, t] = turned = _max(running[0, t], rising)
            running[1, t] = _max(running[1, t], _max(rising, falling))
            inner = _max(inner, turned)
            ending[here, s, t, _LOW_TURNED] = inner + (sums[t + ONE] - sums[s])
        for t in range(s, height):
            u = height - ONE + s - t
            outer = _max(outer, running[1, u])
            ending[here, s, u, _NARROWING] = narrowing = outer + (sums[u + ONE] - sums[s])
            best = _max(best, _max(ending[here, s, u, _LOW_TURNED], narrowing))
    return best


@kernel
def _max(first: float, second: float) -> float:
    """One instruction, where `max` takes several to handle NaN."""
    return first if first > second else second


@kernel
def _best_interval(
    ending: Floats, latest: int, lows: tuple[int, int], highs: tuple[int, int]
) -> tuple[float, int, int, int]:
    """The heaviest entry with edges in the given ranges and a phase that `latest` can follow."""
    best = (-np.inf, 0, 0, 0)
    for phase in range(latest + 1):
        if phase & latest == phase:
            for s in range(lows[0], lows[1] + 1):
                for t in range(max(s, highs[0]), highs[1] + 1):
                    if ending[s, t, phase] > best[0]:
                        best = (ending[s, t, phase], s, t, phase)
    return best


@kernel
def _staircase(weights: Floats, spans: Ints) -> None:
    """From each corner in turn, columns that never grow taller.

    `ending[c + 1, h]` is the heaviest staircase of c + 1 columns whose last has h rows or more.
    """
    width, height = weights.shape
    ending, sums = np.zeros((width + 1, height + 2)), np.zeros(height + 1)
    best = 0.0
    for from_right, from_top in ((False, False), (False, True), (True, False), (True, True)):
        for c in range(width):
            weight = weights[width - 1 - c if from_right else c]
            for h in range(height):
                sums[h + 1] = sums[h] + weight[height - 1 - h if from_top else h]
            ending[c + 1, height + 1] = -np.inf
            for h in range(height, -1, -1):
                ending[c + 1, h] = max(ending[c + 1, h + 1], ending[c, h] + sums[h])
        if ending[width, 0] > best:
            best, h = ending[width, 0], 0
            for c in range(width - 1, -1, -1):
                while ending[c + 1, h + 1] == ending[c + 1, h]:
                    h += 1
                span = spans[width - 1 - c if from_right else c]
                span[0], span[1] = (height - h, height) if from_top else (0, h)
