"""How LEM2 and MLEM2 grow one rule.

The best test keeps the most rows of the goal; then it has the smallest block; then it comes first.
Counts only fall as the goal shrinks, so a value is counted again only when its last count could
still win. On a ladder the best bound sheds the goal's highest key, which a histogram gives.
"""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bits, Codes, Ints, Ragged, as_int, kernel
from incomplete.kernels.bitset import ONE, bit, count, count_common, lowest_bit, members, n_words
from incomplete.rules.blocks import Blocks, Bound, Is, Ladders, Test, Values
from incomplete.ruleset.matching import every_row

_RENUMBER_BELOW = 0.7  # the share of the numbered rows that are still to be covered
_FEW_ROWS = 256  # which are not worth renumbering

# A test's cost is `_ROW` for each row of the goal that it sheds, plus the size of its block.
_ROW = 2**31
_CLOSED = 2**62

# The rows of a rule's `state`, which has a column for each ladder.
_BOUND, _TOP, _NEXT, _LEAST = range(4)


class Goal(NamedTuple):
    """The rows left to cover, numbered afresh so that a search pays for no others.

    Likewise the keys that they have, and the highest of each ladder, are numbered as slots.
    """

    left: Bits  # those that have not been covered since
    values: Bits  # values x words
    slots: Codes  # rows x ladders
    holders: Ragged  # by slot, its rows
    sizes: Codes  # by slot, how many of them are left
    bounds: Codes  # by slot, the bound that just keeps it
    blocks: Codes  # by slot, the size of that bound's block


class LEM2Search:
    """Grows rules that match no row of `outside`."""

    def __init__(self, blocks: Blocks, outside: Bits):
        self._blocks, self._outside = blocks, outside
        self._rows: Ints = np.zeros(0, np.int64)  # the table's row for each of the goal's
        self._values: list[Test] = [Is((v,)) for v in range(len(blocks.values.sizes))]

    def __call__(self, left: Bits) -> list[Test] | int:
        if not len(self._rows) or _FEW_ROWS < count(left) < _RENUMBER_BELOW * len(self._rows):
            self._renumber(left)
        _strike_off(self._goal, self._left, left, self._places)
        n_values, state = len(self._values), self._state.copy()
        steps = np.zeros(n_values + state.shape[1], np.int64)
        blocks, intruders = self._blocks, self._outside.copy()
        stuck = _grow(blocks.values, blocks.ladders, self._goal, intruders, state, steps)
        if stuck >= 0:
            return int(self._rows[stuck])
        # Of the bounds on one ladder only the last is kept: it makes the looser ones needless.
        used, bounds = steps.nonzero()[0], state[_BOUND].tolist()
        return [
            self._values[t] if t < n_values else Bound(t - n_values, bounds[t - n_values])
            for t in used[steps[used].argsort()].tolist()
        ]

    def _renumber(self, left: Bits) -> None:
        ladders, rows = self._blocks.ladders, members(left)
        self._left, self._rows = left.copy(), rows
        self._places = np.full(self._blocks.table.n_rows, -1, np.int32)
        self._places[rows] = np.arange(len(rows))
        values = np.zeros((len(self._values), n_words(len(rows))), np.uint64)
        _move_bits(self._blocks.values.rows, left, self._places, values)

        starts, offsets = ladders.starts, ladders.rows.offsets
        keys = ladders.keys[rows] + starts[:-1]
        sizes = np.bincount(keys.ravel(), minlength=starts[-1])
        used = sizes > 0
        used[starts[1:] - 1] = True
        slot_of, ends = used.cumsum(dtype=np.int32) - np.int32(1), used.nonzero()[0] + 1
        firsts = starts[starts.searchsorted(ends) - 1]
        holders = self._places[ladders.rows.items]
        self._goal = Goal(
            every_row(len(rows)),
            values,
            slot_of[keys],
            Ragged.from_lengths(sizes[used], holders[holders >= 0]),
            *np.array([sizes[used], ends - firsts, offsets[ends] - offsets[firsts]], np.int32),
        )
        tops = slot_of[starts[1:] - 1]
        least = offsets[starts[:-1] + 1] - offsets[starts[:-1]]
        self._state = np.array([np.diff(starts), tops, np.maximum(tops - 1, 0), least], np.int64)


@kernel
def _grow(
    values: Values, ladders: Ladders, whole: Goal, intruders: Bits, state: Ints, steps: Ints
) -> int:
    """Tighten the bounds in `state`, and note in `steps` when each value or ladder was last picked.

    Return -1 once no intruder is left or, at a dead end, the first row of the goal.
    """
    goal, sizes, ceilings = whole.left.copy(), whole.sizes.copy(), values.sizes.copy()
    n_values, size, holders = len(ceilings), count(goal), whole.holders.items
    highest, step, watched = size, 0, -1
    while True:
        d, cost = _best_ladder(ladders.starts, whole.bounds, whole.blocks, sizes, state, size)
        best, column = (n_values + d, ladders.columns[d]) if d >= 0 else (-1, -1)
        if highest >= size - cost // _ROW:
            highest = 0
            for v in range(n_values):
                if ceilings[v] >= max(size - cost // _ROW, 1):
                    ceilings[v] = count_common(goal, whole.values[v])
                    own = (size - ceilings[v]) * _ROW + values.sizes[v]
                    if own < cost or (own == cost and values.columns[v] < column):
                        best, cost, column = v, own, values.columns[v]
                highest = max(highest, ceilings[v])
        if best < 0:
            return members(goal)[0]  # type: ignore[no-any-return]

        step += 1
        steps[best], size = step, size - cost // _ROW
        if best < n_values:
            for v in range(n_values):
                if values.columns[v] == column:  # one value a column
                    ceilings[v] = 0
            _keep_value(goal, whole.values[best], whole.slots, sizes)
            for w in range(len(intruders)):
                intruders[w] &= values.rows[best, w]
        else:
            item = whole.holders.offsets[state[_TOP, d]]
            for _ in range(cost // _ROW):
                while not goal[holders[item] >> 6] & bit(as_int(holders[item])):
                    item += 1
                _shed(goal, as_int(holders[item]), whole.slots, sizes)
            _tighten(ladders.starts, ladders.rows.offsets, whole.bounds, state, d)
            if watched >= 0 and ladders.keys[watched, d] < state[_BOUND, d]:
                continue
        watched = _next_intruder(intruders, max(watched, 0) >> 6, ladders, state[_BOUND])
        if watched < 0:
            return -1


@kernel
def _best_ladder(
    starts: Ints, bounds: Codes, blocks: Codes, sizes: Codes, state: Ints, size: int
) -> tuple[int, int]:
    """The ladder on which it costs least to shed the top slot, or -1, and that cost."""
    best, least = -1, size * _ROW
    for d in range(state.shape[1]):
        slot = np.uint32(state[_NEXT, d])
        while not sizes[slot] and slot:
            state[_NEXT, d] = slot = np.uint32(slot - 1)
        cost = sizes[np.uint32(state[_TOP, d])] * _ROW + max(blocks[slot], state[_LEAST, d])
        if cost == least and d & 1 and best == d - 1:  # the lower cut comes first
            below = _next_bound(starts, bounds, state, d - 1)
            above = _next_bound(starts, bounds, state, d)
            best = d if starts[d + 1] - starts[d] - above < below else best
        if cost < least:
            best, least = d, cost
    return best, least


@kernel
def _next_bound(starts: Ints, bounds: Codes, state: Ints, d: int) -> int:
    """It keeps the next slot, and leaves some value between itself and the opposite bound."""
    tightest = starts[d + 1] - starts[d] - state[_BOUND, d ^ 1] + 1
    return max(bounds[state[_NEXT, d]], tightest)  # type: ignore[no-any-return]


@kernel
def _tighten(starts: Ints, offsets: Ints, bounds: Codes, state: Ints, d: int) -> None:
    state[_BOUND, d] = _next_bound(starts, bounds, state, d)
    state[_TOP, d], state[_NEXT, d] = state[_NEXT, d], max(state[_NEXT, d] - 1, 0)
    opposite, tightest = d ^ 1, starts[d + 1] - starts[d] - state[_BOUND, d] + 1
    state[_LEAST, opposite] = offsets[starts[opposite] + tightest] - offsets[starts[opposite]]
    if state[_BOUND, opposite] <= tightest:
        state[_LEAST, d] = state[_LEAST, opposite] = _CLOSED


@kernel
def _keep_value(goal: Bits, block: Bits, slots: Codes, sizes: Codes) -> None:
    for w in range(len(goal) if len(sizes) else 0):
        while goal[w] & ~block[w]:
            _shed(goal, 64 * w + lowest_bit(goal[w] & ~block[w]), slots, sizes)
    for w in range(len(goal)):
        goal[w] &= block[w]


@kernel
def _shed(goal: Bits, row: int, slots: Codes, sizes: Codes) -> None:
    goal[row >> 6] ^= bit(row)
    for d in range(slots.shape[1]):
        sizes[np.uint32(slots[row, d])] -= 1


@kernel
def _next_intruder(intruders: Bits, start: int, ladders: Ladders, bounds: Ints) -> int:
    """The first outsider within the bounds, from word `start` on, or -1. One is enough to go on."""
    offsets, starts, keys = ladders.rows.offsets, ladders.starts, ladders.keys
    above = np.empty(len(bounds), np.int64)  # the first landing that holds the whole block
    for d in range(len(bounds)):
        above[d] = -((offsets[starts[d]] - offsets[starts[d] + bounds[d]]) // ladders.stride)
    for w in range(start, len(intruders)):
        word = intruders[w]
        for d in range(len(bounds) if word else 0):
            word &= ladders.landings[d, above[d], w]
        while word:
            row = 64 * w + lowest_bit(word)
            inside = True
            for d in range(len(bounds)):
                inside &= keys[row, d] < bounds[d]
            if inside:
                return row
            word &= word - ONE
    return -1


@kernel
def _strike_off(goal: Goal, before: Bits, left: Bits, places: Codes) -> None:
    for w in range(len(left)):
        while before[w] != left[w]:
            row = 64 * w + lowest_bit(before[w] ^ left[w])
            before[w] ^= bit(row)
            _shed(goal.left, as_int(places[row]), goal.slots, goal.sizes)


@kernel
def _move_bits(blocks: Bits, rows: Bits, places: Codes, moved: Bits) -> None:
    for v in range(len(blocks)):
        for w in range(len(rows)):
            word = blocks[v, w] & rows[w]
            while word:
                place = as_int(places[64 * w + lowest_bit(word)])
                moved[v, place >> 6] |= bit(place)
                word &= word - ONE
