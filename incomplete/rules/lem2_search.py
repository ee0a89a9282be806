"""How LEM2 and MLEM2 grow one rule.

The best test keeps the most rows of the goal; then it has the smallest block; then it comes first.
Counts only fall as the goal shrinks, so a value is counted again only when its last count could
still win. On a ladder the best bound sheds the goal's highest key, which a histogram gives.
"""

import numpy as np

from incomplete.kernels import Bits, Codes, Ints, kernel
from incomplete.kernels.bitset import ONE, bit, count, count_common, lowest_bit
from incomplete.rules.blocks import Blocks, Bound, Is, Ladders, Test, Values


def grow_lem2(blocks: Blocks, left: Bits, outside: Bits) -> list[Test] | int:
    n_values = len(blocks.values.sizes)
    bounds = np.diff(blocks.ladders.starts)
    steps = np.zeros(n_values + len(bounds), np.int64)
    stuck = _grow(blocks.values, blocks.ladders, left.copy(), outside.copy(), bounds, steps)
    if stuck >= 0:
        return stuck
    # Of the bounds on one ladder only the last is kept: it makes the looser ones needless.
    used = steps.nonzero()[0]
    return [
        Is((test,)) if test < n_values else Bound(test - n_values, int(bounds[test - n_values]))
        for test in used[steps[used].argsort()].tolist()
    ]


@kernel
def _grow(
    values: Values, ladders: Ladders, goal: Bits, intruders: Bits, bounds: Ints, steps: Ints
) -> int:
    """Tighten `bounds`, and note in `steps` when each value or ladder was last picked."""
    n_values, size = len(values.sizes), count(goal)
    keys, starts, offsets, by_key = (
        ladders.keys,
        ladders.starts,
        ladders.rows.offsets,
        ladders.rows.items,
    )
    ceilings, highest = values.sizes.copy(), size
    histogram = np.zeros(starts[-1], np.int32)
    for w in range(len(goal) if len(bounds) else 0):
        _tally(keys, starts, w, goal[w], 1, histogram)
    tops = bounds.copy()  # the goal's next highest key on each ladder, or above it
    step, watched = 0, 0
    while True:
        best, best_bound, rank = -1, 0, (0, 0, 0, 0)
        for d in range(len(bounds)):
            kept = size - histogram[starts[d] + bounds[d] - 1]
            n_levels = starts[d + 1] - starts[d]
            tightest = n_levels - bounds[d ^ 1] + 1  # any tighter, and no value is in between
            if kept > 0 and kept >= rank[0] and bounds[d] > tightest:
                tops[d] = min(tops[d], bounds[d] - 2)
                while histogram[starts[d] + tops[d]] == 0:
                    tops[d] -= 1
                bound = max(tops[d] + 1, tightest)
                block = offsets[starts[d] + bound] - offsets[starts[d]]
                place = 2 * (n_levels - bound) + 1 if d & 1 else 2 * bound
                if (kept, -block, -ladders.columns[d], -place) > rank:
                    best, best_bound = n_values + d, bound
                    rank = (kept, -block, -ladders.columns[d], -place)
        if highest >= rank[0]:
            highest = 0
            for v in range(n_values):
                if ceilings[v] >= max(rank[0], 1):
                    kept = ceilings[v] = count_common(goal, values.rows[v])
                    candidate = (kept, -values.sizes[v], -values.columns[v], -2 * starts[-1] - v)
                    if kept > 0 and candidate > rank:
                        best, rank = v, candidate
                highest = max(highest, ceilings[v])
        if best < 0:
            return _first(goal)

        step += 1
        steps[best], size = step, rank[0]
        if best < n_values:
            for v in range(n_values):
                if values.columns[v] == values.columns[best]:  # one value a column
                    ceilings[v] = 0
            for w in range(len(goal) if len(bounds) else 0):
                _tally(keys, starts, w, goal[w] & ~values.rows[best, w], -1, histogram)
            for w in range(len(goal)):
                goal[w] &= values.rows[best, w]
                intruders[w] &= values.rows[best, w]
        else:
            d = best - n_values
            shed = starts[d] + bounds[d] - 1
            bounds[d] = best_bound
            for i in range(offsets[shed], offsets[shed + 1] if histogram[shed] else 0):
                w = by_key[i] >> 6
                _tally(keys, starts, w, goal[w] & bit(by_key[i]), -1, histogram)
                goal[w] &= ~bit(by_key[i])
        watched = _next_intruder(intruders, watched, keys, bounds)
        if watched == len(intruders):
            return -1


@kernel
def _tally(
    keys: Codes, starts: Ints, w: int, word: np.uint64, change: int, histogram: Codes
) -> None:
    while word:
        row = 64 * w + lowest_bit(word)
        for d in range(keys.shape[1]):
            histogram[starts[d] + keys[row, d]] += change
        word &= word - ONE


@kernel
def _next_intruder(intruders: Bits, w: int, keys: Codes, bounds: Ints) -> int:
    """The first word, from `w` on, with an outsider within the bounds. One is enough to go on."""
    while w < len(intruders):
        while intruders[w]:
            row = 64 * w + lowest_bit(intruders[w])
            inside = True
            for d in range(len(bounds)):
                inside &= keys[row, d] < bounds[d]
            if inside:
                return w
            intruders[w] &= intruders[w] - ONE
        w += 1
    return w


@kernel
def _first(rows: Bits) -> int:
    w = 0
    while not rows[w]:
        w += 1
    return 64 * w + lowest_bit(rows[w])
