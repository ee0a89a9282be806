"""Adding up what rules give to their classes."""

import numpy as np

from incomplete.kernels import Bits, Codes, Floats, Ragged, kernel
from incomplete.kernels.bitset import ONE, lowest_bit
from incomplete.ruleset.matching import intersect


@kernel
def add_points(
    premises: Ragged, classes: Codes, points: Floats, blocks: Bits, rows: Bits, totals: Floats
) -> None:
    """Add `points[rule]` to `totals[row, classes[rule]]` for each of `rows` that a rule matches.

    Unlike `add_votes` it needs no table of rules x classes, which for a forest would be huge.
    """
    matched = np.empty(len(rows), np.uint64)
    for rule, k in enumerate(classes):
        intersect(premises, rule, blocks, rows, matched)
        for w, word in enumerate(matched):
            while word:
                totals[64 * w + lowest_bit(word), k] += points[rule]
                word &= word - ONE
