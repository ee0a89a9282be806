"""Weighing a node's cases by their value in one column and by their label."""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bits, Codes, Floats, Ints, kernel
from incomplete.kernels.bitset import ONE, lowest_bit, n_words
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE
from incomplete.trees.training import Records, check_memory

INAPPLICABLE = NOT_APPLICABLE + N_GAP_CODES  # the slot of the not-applicable cells


class Tally(NamedTuple):
    """Room for the weights. It is all zero between uses."""

    weights: Floats  # slots x labels; a code's slot is N_GAP_CODES above it
    marks: Bits  # the slots in use
    marked_words: Bits  # the words of `marks` in use, so that small nodes skip the rest
    slots: Codes  # the slots in use, rising

    @classmethod
    def of(cls, n_levels: Ints, n_labels: int) -> Tally:
        n_slots = int(n_levels.max(initial=0)) + N_GAP_CODES
        check_memory(8 * n_slots * n_labels, f"{n_labels:,} classes against {n_slots:,} values")
        return cls(
            np.zeros((n_slots, n_labels)),
            np.zeros(n_words(n_slots), np.uint64),
            np.zeros(n_words(n_words(n_slots)), np.uint64),
            np.zeros(n_slots, np.int32),
        )


@kernel
def count_values(column: Codes, n_levels: int, cases: Records, tally: Tally) -> tuple[int, int]:
    """Weigh the cases by value and label. The known values are `tally.slots[first:stop]`."""
    weights, marks, marked_words, slots = tally
    # Marking a case costs as much as weighing it, so a few slots are looked through instead.
    is_sparse = len(cases) < n_levels * weights.shape[1]
    for i in range(np.uint64(len(cases))):
        # Unsigned positions spare Numba its check for negative ones, in the hottest loop here.
        slot = np.uint64(column[np.uint64(cases[i]["row"])] + N_GAP_CODES)
        weights[slot, np.uint64(cases[i]["label"])] += cases[i]["weight"]
        if is_sparse:
            word = slot >> np.uint64(6)
            marks[word] |= ONE << (slot & np.uint64(63))
            marked_words[word >> np.uint64(6)] |= ONE << (word & np.uint64(63))
    stop = 0
    for each in range(0 if is_sparse else n_levels + N_GAP_CODES):
        in_use = False
        for k in range(weights.shape[1]):
            in_use |= weights[each, k] > 0
        slots[stop] = each
        stop += in_use
    for group in range(len(marked_words)):
        while marked_words[group]:
            w = 64 * group + lowest_bit(marked_words[group])
            marked_words[group] &= marked_words[group] - ONE
            while marks[w]:
                slots[stop] = 64 * w + lowest_bit(marks[w])
                marks[w] &= marks[w] - ONE
                stop += 1
    first = 0
    while first < stop and slots[first] < N_GAP_CODES:
        first += 1
    return first, stop


@kernel
def may_gain(low: Floats, totals: Floats, low_weight: float, weight: float, gain: float) -> bool:
    """Whether a cut with the class weights `low` on one side could gain more than `gain` nats.

    No gain exceeds Pearson's chi-square, which takes no logarithms and rules out most cuts.
    """
    squares = 0.0
    for k in range(len(totals)):
        if totals[k] > 0:
            squares += (low[k] * weight - totals[k] * low_weight) ** 2 / totals[k]
    return squares > gain * low_weight * (weight - low_weight)


@kernel
def add_slots(weights: Floats, slots: Codes, sums: Floats) -> None:
    for k in range(len(sums)):
        weight = 0.0
        for i in range(len(slots)):
            weight += weights[np.uint64(slots[i]), k]
        sums[k] = weight


@kernel
def clear(weights: Floats, slots: Codes) -> None:
    for k in range(weights.shape[1]):  # outermost, or LLVM calls memset for each slot
        for i in range(len(slots)):
            weights[np.uint64(slots[i]), k] = 0.0
