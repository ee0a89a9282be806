"""Sequential covering: the loop that LEM2 and MODLEM share."""

from collections.abc import Callable, Iterator

import numpy as np

from incomplete.kernels import Bits, Bools, Ints, kernel
from incomplete.kernels.bitset import ZERO, bit, members, pack
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.rules.blocks import Blocks, Test

Grow = Callable[[Bits], list[Test] | int]
Search = Callable[[Blocks, Bits], Grow]
"""Given the rows left to cover and the rows outside the target, tests that some of the first pass
and none of the second. At a dead end, the first row that it was trying to cover."""


def cover(
    blocks: Blocks, neighbourhoods: Neighbourhoods, target: Bools, search: Search
) -> list[tuple[list[Test], Ints]]:
    """Rules that match only rows of `target` and together cover it, each with its rows."""
    left, outside = pack(target), pack(~target)
    rules: list[tuple[list[Test], Ints]] = []
    grow, centres = search(blocks, outside), None
    while left.any():
        tests = grow(left)
        if isinstance(tests, int):
            row = tests
            if centres is None:
                centres = np.flatnonzero(~neighbourhoods.reaches(~target[:, None]))
            repaired = next(_repairs(blocks, centres, row, outside), None)
            if repaired is None:  # the relation tells it from an outsider, but no condition does
                left[row >> 6] &= ~np.uint64(bit(row))
                continue
            tests = repaired
        matched = blocks.everyone.copy()
        needed = _drop_tests(blocks.rows(tests), outside, matched)
        rules.append(
            ([test for test, kept in zip(tests, needed, strict=True) if kept], members(matched))
        )
        left &= ~matched
    return _drop_rules(rules, len(target))


def _repairs(blocks: Blocks, centres: Ints, row: int, outside: Bits) -> Iterator[list[Test]]:
    """The values of the rows whose neighbourhood holds `row` and lies inside the target."""
    for part in blocks.parts:
        centres = centres[part.between(centres, np.full(len(centres), row)) > 0]
    for centre in centres:
        tests = blocks.describe(centre, row)
        matched = blocks.matching(tests)
        if matched[row >> 6] & np.uint64(bit(row)) and not (matched & outside).any():
            yield tests


@kernel
def _drop_tests(rows: Bits, outside: Bits, matched: Bits) -> Bools:
    """Which tests are needed, tried in order. `matched` is narrowed to the rows that pass those."""
    n_tests, n_words = rows.shape
    # Row t holds the outsiders that pass all the tests after t.
    later = np.empty((n_tests, n_words), np.uint64)
    for t in range(n_tests - 1, -1, -1):
        for w in range(n_words):
            later[t, w] = outside[w] if t == n_tests - 1 else later[t + 1, w] & rows[t + 1, w]
    needed = np.zeros(n_tests, np.bool_)
    n_needed = 0
    for t in range(n_tests):
        intruders = ZERO
        for w in range(n_words):
            intruders |= matched[w] & later[t, w]
        if intruders or (t == n_tests - 1 and n_needed == 0):
            needed[t] = True
            n_needed += 1
            for w in range(n_words):
                matched[w] &= rows[t, w]
    return needed


def _drop_rules(rules: list[tuple[list[Test], Ints]], n_rows: int) -> list[tuple[list[Test], Ints]]:
    """Drop, in order, each rule whose rows the others cover."""
    times_covered = np.zeros(n_rows, np.int64)
    for _, rows in rules:
        times_covered[rows] += 1
    kept = []
    for tests, rows in rules:
        if times_covered[rows].min() > 1:
            times_covered[rows] -= 1
        else:
            kept.append((tests, rows))
    return kept
