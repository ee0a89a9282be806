"""C4.5's choice of a node's test: the best gain ratio among the tests of at least average gain.

Information is kept in nats times weight, in which form the entropies of branches just add up.
"""

from math import log

import numpy as np

from incomplete.kernels import Codes, Floats, kernel
from incomplete.kernels.weights import total, x_log_x
from incomplete.table.gaps import N_GAP_CODES
from incomplete.trees.routing import LEAF, NO_CUT
from incomplete.trees.tallying import INAPPLICABLE, Tally, add_slots, clear, count_values, may_gain
from incomplete.trees.training import SLACK, Records, Sapling, Settings, Training

INVALID = -1.0  # in place of a gain
NEVER = 2**62  # in place of a depth
LN2 = log(2)


@kernel
def choose_test(
    training: Training, sapling: Sapling, settings: Settings, tally: Tally, v: int
) -> tuple[int, int]:
    """The attribute and the cut for node v, or LEAF.

    Weights only fall on the way down, so a column that cannot fill two branches here is *spent*:
    no node below this one counts it.
    """
    codes, n_levels, columns, numbers, n_declared = training
    node, weight, min_weight = sapling.nodes[v], total(sapling.counts[v]), settings.min_weight
    cases, depth = sapling.cases[node["start"] : node["stop"]], node["depth"]
    weights, inapplicable = tally.weights, tally.weights[INAPPLICABLE]
    gains, ratios = np.empty(len(codes)), np.empty(len(codes))
    cuts = np.empty(len(codes), np.int64)
    known, low = np.empty(len(inapplicable)), np.empty(len(inapplicable))
    for a in range(len(codes)):
        column, gains[a], cuts[a] = columns[a], INVALID, NO_CUT
        if column["spent_at"] < depth:
            continue
        first, stop = count_values(codes[a], n_levels[a], cases, tally)
        slots = tally.slots[first:stop]
        add_slots(weights, slots, known)
        gain, spread = INVALID, 0.0
        is_spent = total(known) + total(inapplicable) < 2 * (min_weight - 2 * SLACK)
        if not column["ordered"]:
            gain, spread = _score_categories(weights, slots, known, min_weight)
            is_spent = gain == INVALID
        elif not is_spent:
            levels = numbers[column["first_number"] :][: n_levels[a]]
            resolution = column["resolution"]
            gain, spread, cuts[a] = _score_cuts(
                weights, slots, known, low, levels, resolution, weight, min_weight, n_declared
            )
        column["spent_at"] = depth if is_spent else NEVER
        if gain != INVALID:
            gain, spread = _with_gaps(gain, spread, known, inapplicable, weight)
            gains[a] = gain / (weight * LN2)
            ratios[a] = gain / spread if spread > SLACK * LN2 else 0.0
        clear(weights, tally.slots[:stop])
    best = _best_ratio(gains, ratios, columns)
    if best != LEAF and not columns[best]["ordered"]:
        columns[best]["spent_at"] = depth
    return best, NO_CUT if best == LEAF else cuts[best]


@kernel
def _best_ratio(gains: Floats, ratios: Floats, columns: Records) -> int:
    gain_sum, n_averaged = 0.0, 0
    for a in range(len(gains)):
        if gains[a] != INVALID and columns[a]["averaged"]:
            gain_sum += gains[a]
            n_averaged += 1
    best, best_ratio = LEAF, 0.0
    for a in range(len(gains) if n_averaged else 0):
        if gains[a] >= gain_sum / n_averaged - 1e-3 and ratios[a] - best_ratio > SLACK:
            best, best_ratio = a, ratios[a]
    return best


@kernel
def threshold(levels: Floats, below: int, above: int) -> int:
    """The code of the largest training value that is not past the middle of two others."""
    middle = levels[below] / 2 + levels[above] / 2
    while above - below > 1:
        between = (below + above) // 2
        if levels[between] <= middle:
            below = between
        else:
            above = between
    return below


@kernel
def _score_categories(
    weights: Floats, slots: Codes, known: Floats, min_weight: float
) -> tuple[float, float]:
    """The gain and the split information, among the known values, of a branch for each."""
    n_heavy = int(total(weights[INAPPLICABLE]) > min_weight - SLACK)
    for slot in slots:
        n_heavy += total(weights[slot]) > min_weight - SLACK
    if n_heavy < 2:
        return INVALID, 0.0
    spread = gain = _x_log_x(total(known))
    for k in range(len(known)):
        gain -= _x_log_x(known[k])
    for slot in slots:
        branch = _x_log_x(total(weights[slot]))
        spread -= branch
        gain -= branch
        for k in range(len(known)):
            gain += _x_log_x(weights[slot, k])
    return gain, spread


@kernel
def _score_cuts(
    weights: Floats,
    slots: Codes,
    known: Floats,
    low: Floats,
    levels: Floats,
    resolution: float,
    weight: float,
    min_weight: float,
    n_declared: int,
) -> tuple[float, float, int]:
    """The same for the cut of most gain, less the cost of naming it; and that cut."""
    known_weight = total(known)
    least = 0.1 * known_weight / n_declared
    least = min_weight if least < min_weight + SLACK else min(least, 25.0)
    before = _x_log_x(known_weight)
    for k in range(len(known)):
        before -= _x_log_x(known[k])
        low[k] = 0.0
    n_cuts, best, best_gain, best_weight, low_weight = 0, 0, 0.0, 0.0, 0.0
    for i in range(len(slots) - 1):
        for k in range(len(known)):
            low[k] += weights[np.uint64(slots[i]), k]
            low_weight += weights[np.uint64(slots[i]), k]
        high_weight = known_weight - low_weight
        if high_weight <= least - SLACK:
            break
        below, above = slots[i] - N_GAP_CODES, slots[i + 1] - N_GAP_CODES
        if low_weight <= least - SLACK or levels[below] + resolution >= levels[above]:
            continue
        n_cuts += 1
        if not may_gain(low, known, low_weight, known_weight, best_gain):
            continue
        gain = before - _x_log_x(low_weight) - _x_log_x(high_weight)
        for k in range(len(known)):
            gain += _x_log_x(low[k]) + _x_log_x(known[k] - low[k])
        if gain - best_gain > SLACK * weight * LN2:
            best, best_gain, best_weight = i, gain, low_weight
    if n_cuts and best_gain - log(n_cuts) > SLACK * weight * LN2:
        cut = threshold(levels, slots[best] - N_GAP_CODES, slots[best + 1] - N_GAP_CODES)
        return best_gain - log(n_cuts), _parting(best_weight, known_weight - best_weight), cut
    if min(known_weight, total(weights[INAPPLICABLE])) > min_weight - SLACK:
        return 0.0, 0.0, len(levels)
    return INVALID, 0.0, NO_CUT


@kernel
def _with_gaps(
    gain: float, spread: float, known: Floats, inapplicable: Floats, weight: float
) -> tuple[float, float]:
    """Not-applicable cells are one more branch. Missing ones count in the split information."""
    known_weight, inapplicable_weight = total(known), total(inapplicable)
    if inapplicable_weight > 0:
        parting = _parting(known_weight, inapplicable_weight)
        gain += parting
        spread += parting
        for k in range(len(known)):
            gain -= _parting(known[k], inapplicable[k])
    placed = known_weight + inapplicable_weight
    return gain, spread + _parting(placed, weight - placed)


@kernel
def _parting(first: float, second: float) -> float:
    """The information in telling two weights apart."""
    return _x_log_x(first + second) - _x_log_x(first) - _x_log_x(second)


@kernel
def _x_log_x(x: float) -> float:
    """J48 takes a tiny weight for none, which can settle a tie between tests."""
    return x_log_x(x) if x >= SLACK else 0.0
