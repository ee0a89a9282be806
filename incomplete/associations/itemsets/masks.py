"""The depth-first search among at most 64 items, where a row is two words and a weight.

Rows that agree on the items still to be tried are merged, so a few come to stand for thousands.
"""

import numpy as np

from incomplete.associations.itemsets.cells import FEW, accumulate, add_subsets, new_cells, tabulate
from incomplete.associations.itemsets.tree import HALT, SIZE, Family, Job, Masks, Tree, add_node
from incomplete.kernels import Bits, Codes, as_int, kernel
from incomplete.kernels.bitset import ONE, ZERO, bit, lowest_bit, popcount

MOST_MASKED = 64
HASH_BITS = 18
_SHORT_HASH_BITS = 12  # for few rows, to stay in the cache


@kernel
def search_masks(n_rows: int, family: Family, job: Job, tree: Tree) -> None:
    """Find every frequent superset within a family, whose rows are at the foot of `job.masks`."""
    items = family.items
    n_depths = max(1, min(len(items), job.max_length - family.length)) + 1
    masks, apart, cells = job.masks, _apart(items, job.columns), new_cells()
    # At each depth: its rows, the items yet to be extended, and the node of the next of them.
    bounds, nodes = np.zeros(n_depths + 1, np.int64), np.zeros(n_depths, np.int64)
    merged = np.full(n_depths, 2 * MOST_MASKED)  # the items left when the rows were last merged
    waiting = np.zeros(n_depths, np.uint64)
    for item in range(len(items)):
        waiting[0] |= bit(item)
    bounds[1], nodes[0], depth = n_rows, family.first, 0
    while depth >= 0 and not tree.state[HALT]:
        left, start = waiting[depth], bounds[depth]
        if popcount(left) <= FEW:
            rest = Family(items, nodes[depth], family.length + depth)
            tabulate(masks, start, bounds[depth + 1], left, job.width + 1, cells)
            accumulate(cells, left, rest, job)
            add_subsets(cells, left, apart, rest, job, tree)
            depth -= 1
            continue
        item, node = lowest_bit(left), nodes[depth]
        if popcount(left) <= 2 * merged[depth] // 3:  # enough have gone to be worth it
            merged[depth] = popcount(left)
            bounds[depth + 1] = _merge(masks, start, bounds[depth + 1], left, job.slots)
        waiting[depth], nodes[depth] = left & (left - ONE), node + 1
        others, start = waiting[depth] & apart[item], bounds[depth + 1]
        end = _select(masks, bounds[depth], start, item, others, job.gap_weights[items[item]])
        first, frequent, length = tree.state[SIZE], ZERO, family.length + depth + 1
        while others:  # two a sweep, to halve the loads; a call here would double the time
            one = _lowest(others)
            two = _lowest(others ^ one)
            others ^= one | two
            has_one = may_one = has_two = may_two = 0
            for row in range(np.uint64(start), np.uint64(end)):
                has, may, weight = masks.sure[row], masks.missing[row], masks.weights[row]
                has_one += weight if has & one else 0
                may_one += weight if may & one else 0
                has_two += weight if has & two else 0
                may_two += weight if may & two else 0
            for other, surely, perhaps in (one, has_one, may_one), (two, has_two, may_two):
                added = items[lowest_bit(other or one)]
                weight = surely + int(perhaps * job.gap_weights[added])
                if weight >= job.least and add_node(tree, node, added, length, weight):
                    frequent |= other
        if frequent & (frequent - ONE) and length < job.max_length:
            depth += 1
            waiting[depth], nodes[depth], merged[depth] = frequent, first, merged[depth - 1]
            bounds[depth + 1] = end


@kernel
def _lowest(items: np.uint64) -> np.uint64:
    """The lowest set bit alone, or 0."""
    return items & ~(items - ONE)


@kernel
def _apart(items: Codes, columns: Codes) -> Bits:
    """For each item, those of other columns."""
    apart = np.zeros(len(items), np.uint64)
    for item in range(len(items)):
        for other in range(len(items)):
            if columns[items[item]] != columns[items[other]]:
                apart[item] |= bit(other)
    return apart


@kernel
def _select(masks: Masks, start: int, end: int, item: int, others: np.uint64, share: float) -> int:
    """Put the rows that may have the item and one of `others` after `end`. Return their end."""
    sure, missing, weights = masks
    wanted, out = bit(item), np.uint64(end)
    doubted = wanted if share else ZERO
    for row in range(np.uint64(start), np.uint64(end)):
        sure[out] = row  # only listed at first, which is quicker where few are taken
        out += np.uint64(sure[row] & wanted | missing[row] & doubted != ZERO)
    listed, out = out, np.uint64(end)
    for at in range(out, listed):
        row = sure[at]
        has, may, weight = sure[row], missing[row], weights[row]
        sure[out], missing[out] = has, may
        weights[out] = np.int64(weight * (share if may & wanted else 1.0))
        out += np.uint64((has | may) & others != ZERO)
    return as_int(out)


@kernel
def _merge(masks: Masks, start: int, end: int, items: np.uint64, slots: Codes) -> int:
    """Merge rows that agree on `items`, and return the new end. A collision only misses a merge."""
    sure, missing, weights = masks
    is_few = 2 * (end - start) <= 1 << _SHORT_HASH_BITS
    shift = np.uint64(64 - (_SHORT_HASH_BITS if is_few else HASH_BITS))
    first = out = np.uint64(start)
    for row in range(first, np.uint64(end)):
        has, may, weight = sure[row] & items, missing[row] & items, weights[row]
        slot = (has * np.uint64(0x9E3779B97F4A7C15) + may * np.uint64(0xC2B2AE3D27D4EB4F)) >> shift
        twin = min(first + np.uint64(slots[slot]), out)
        sure[out], missing[out], weights[out] = has, may, 0
        home = twin if (sure[twin] ^ has) | (missing[twin] ^ may) == ZERO else out
        weights[home] += weight
        slots[slot] = home - first
        has_pair = (has | may) & ((has | may) - ONE) != ZERO  # single items are counted already
        out += np.uint64((home == out) & has_pair)
    return as_int(out)
