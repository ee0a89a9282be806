"""Every condition that a covering may use, and the rows that pass each."""

from dataclasses import dataclass

import numpy as np

from incomplete.kernels import Bits, Bools, Ints, kernel
from incomplete.kernels.bitset import ZERO, bit, n_words
from incomplete.rules.scoring.bins import (
    GAP_TESTS,
    PASSING,
    Bytes,
    Layout,
    write_gap_test,
)


@dataclass(frozen=True)
class Vocabulary:
    """Condition c lets the bins `passes[c]` of column `columns[c]` pass.

    A column's narrow conditions (`= v` and the tests of gaps) come before its broad ones
    (`!= v`, `< cut` and `>= cut`), which start at `broad_from`.
    """

    columns: Ints
    passes: Bools
    starts: Ints
    broad_from: Ints

    @classmethod
    def of(cls, layout: Layout) -> Vocabulary:
        parts = [part for a in range(len(layout.sizes)) for part in _conditions(layout, a)]
        bounds = np.cumsum([0, *map(len, parts)])
        starts = bounds[::2].copy()
        columns = np.repeat(np.arange(len(layout.sizes)), np.diff(starts))
        return cls(columns, np.concatenate(parts), starts, bounds[1::2].copy())

    def blocks(self, cells: Bytes) -> Bits:
        """Conditions x words."""
        blocks = np.zeros((len(self.columns), n_words(len(cells))), np.uint64)
        _fill_blocks(np.ascontiguousarray(cells.T), self.starts, self.passes, blocks)
        return blocks


def _conditions(layout: Layout, a: int) -> tuple[Bools, Bools]:
    """A column's narrow and broad conditions, each as conditions x bins."""
    size, width = layout.sizes[a], layout.width
    bins, values = np.arange(width), np.arange(size - 1)[:, None]
    known, lenient = bins < size, bins == size + PASSING
    gaps = np.zeros((len(GAP_TESTS), width), np.bool_)
    for test in GAP_TESTS:
        write_gap_test(test, size, gaps[test])
    gaps = gaps[layout.gap_tests[a]]
    if layout.ordered[a]:
        return gaps, np.concatenate([bins <= values, known & (bins > values)]) | lenient
    unequal = (known & (bins != values)) | lenient
    return np.concatenate([(bins == values) | lenient, gaps]), unequal[: 0 if size == 3 else size]


@kernel
def _fill_blocks(columns: Bytes, starts: Ints, passes: Bools, blocks: Bits) -> None:
    in_bin = np.zeros((passes.shape[1], blocks.shape[1]), np.uint64)
    for a in range(len(columns)):
        for row in range(columns.shape[1]):
            in_bin[columns[a, row], row >> 6] |= bit(row)
        for c in range(starts[a], starts[a + 1]):
            for b in range(len(in_bin)):
                if passes[c, b]:
                    for w in range(blocks.shape[1]):
                        blocks[c, w] |= in_bin[b, w]
        for row in range(columns.shape[1]):
            in_bin[columns[a, row], row >> 6] = ZERO
