"""C4.5's choice of a node's test: the best gain ratio among the tests of at least average gain.

Information is kept in nats times weight, in which form the entropies of branches just add up.
"""

from math import log

import numpy as np

from incomplete.kernels import Codes, Floats, kernel
from incomplete.kernels.bitset import ONE, lowest_bit
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE
from incomplete.trees.routing import LEAF, NO_CUT
from incomplete.trees.training import SLACK, Records, Tally, Training, total

INAPPLICABLE = NOT_APPLICABLE + N_GAP_CODES  # the slot of the not-applicable cells
INVALID = -1.0  # in place of a gain
LN2 = log(2)


@kernel
def choose_test(
    training: Training, cases: Records, tally: Tally, weight: float, min_weight: float
) -> tuple[int, int]:
    """The attribute and the cut for a node with these cases, or LEAF."""
    codes, n_levels, columns, numbers, n_declared = training
    gains, ratios = np.empty(len(codes)), np.empty(len(codes))
    cuts = np.empty(len(codes), np.int64)
    sides = np.empty((2, tally.weights.shape[1]))
    gain_sum, n_averaged = 0.0, 0
    for a in range(len(codes)):
        first, stop = count_values(codes[a], cases, tally)
        slots = tally.slots[first:stop]
        add_slots(tally.weights, slots, sides[0])
        if columns[a]["ordered"]:
            levels = numbers[columns[a]["first_number"] :][: n_levels[a]]
            gain, spread, cuts[a] = _score_cuts(
                tally.weights,
                slots,
                sides,
                levels,
                columns[a]["resolution"],
                weight,
                min_weight,
                n_declared,
            )
        else:
            gain, spread = _score_categories(tally.weights, slots, sides[0], min_weight)
            cuts[a] = NO_CUT
        gains[a] = INVALID
        if gain != INVALID:
            gain, spread = _with_gaps(gain, spread, sides[0], tally.weights[INAPPLICABLE], weight)
            gains[a] = gain / (weight * LN2)
            ratios[a] = gain / spread if spread > SLACK * LN2 else 0.0
            if columns[a]["averaged"]:
                gain_sum += gains[a]
                n_averaged += 1
        clear(tally, stop)
    best, best_ratio = LEAF, 0.0
    for a in range(len(codes) if n_averaged else 0):
        if gains[a] >= gain_sum / n_averaged - 1e-3 and ratios[a] - best_ratio > SLACK:
            best, best_ratio = a, ratios[a]
    return best, NO_CUT if best == LEAF else cuts[best]


@kernel
def count_values(column: Codes, cases: Records, tally: Tally) -> tuple[int, int]:
    """Weigh the cases by value and label. The known values are `tally.slots[first:stop]`."""
    weights, marks, marked_words, slots = tally
    for i in range(np.uint64(len(cases))):
        # Unsigned positions spare Numba its check for negative ones, in the hottest loop here.
        slot = np.uint64(column[np.uint64(cases[i]["row"])] + N_GAP_CODES)
        weights[slot, np.uint64(cases[i]["label"])] += cases[i]["weight"]
        word, mark = slot >> np.uint64(6), ONE << (slot & np.uint64(63))
        if not marks[word] & mark:
            marks[word] |= mark
            marked_words[word >> np.uint64(6)] |= ONE << (word & np.uint64(63))
    first = stop = 0
    for group in range(len(marked_words)):
        while marked_words[group]:
            w = 64 * group + lowest_bit(marked_words[group])
            marked_words[group] &= marked_words[group] - ONE
            while marks[w]:
                slots[stop] = 64 * w + lowest_bit(marks[w])
                marks[w] &= marks[w] - ONE
                first += slots[stop] < N_GAP_CODES
                stop += 1
    return first, stop


@kernel
def add_slots(weights: Floats, slots: Codes, sums: Floats) -> None:
    for k in range(len(sums)):
        sums[k] = 0.0
    for slot in slots:
        for k in range(len(sums)):
            sums[k] += weights[slot, k]


@kernel
def clear(tally: Tally, stop: int) -> None:
    weights, slots = tally.weights, tally.slots
    for i in range(stop):
        for k in range(weights.shape[1]):
            weights[slots[i], k] = 0.0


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
    sides: Floats,
    levels: Floats,
    resolution: float,
    weight: float,
    min_weight: float,
    n_declared: int,
) -> tuple[float, float, int]:
    """The same for the cut of most gain, less the cost of naming it; and that cut."""
    known, low = sides[0], sides[1]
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
            low[k] += weights[slots[i], k]
            low_weight += weights[slots[i], k]
        high_weight = known_weight - low_weight
        apart = levels[slots[i] - N_GAP_CODES] + resolution < levels[slots[i + 1] - N_GAP_CODES]
        if not apart or min(low_weight, high_weight) <= least - SLACK:
            continue
        n_cuts += 1
        # No gain exceeds Pearson's chi-square, which takes no logarithms and rules out most cuts.
        squares = 0.0
        for k in range(len(known)):
            if known[k] > 0:
                squares += (low[k] * known_weight - known[k] * low_weight) ** 2 / known[k]
        if squares <= best_gain * low_weight * high_weight:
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
    return x * log(x) if x >= SLACK else 0.0
