"""The lowest and highest support and confidence over all fillings of the gaps.

After Kryszkiewicz and Rybinski. Every column is taken to have at least two possible values.
"""

from typing import NamedTuple

import numpy as np

from incomplete.associations.counting import batches
from incomplete.associations.itemsets.rows import Rows
from incomplete.kernels import Bits, Floats, Ints, Ragged, kernel
from incomplete.kernels.bitset import count, count_common
from incomplete.ruleset.matching import intersect


class Overlaps(NamedTuple):
    """Rows of rules X -> Y. `sure_possible` are those that surely hold X and possibly Y."""

    sure: Ints
    sure_sure: Ints
    sure_possible: Ints
    sure_known: Ints
    possible: Ints
    possible_sure: Ints
    possible_possible: Ints

    @property
    def lowest_confidence(self) -> Floats:
        # With no row to count, every row that may hold X holds Y.
        rows = self.sure_sure + self.possible - self.possible_sure
        return np.where(rows > 0, self.sure_sure / rows.clip(1), 1.0)

    @property
    def highest_confidence(self) -> Floats:
        rows = self.possible_possible + self.sure - self.sure_possible
        return self.possible_possible / np.maximum(rows, 1)

    def measures(self, n_rows: int) -> dict[str, Floats | Ints]:
        """The four bounds, and the counts that every rule set has."""
        return {
            "lowest_support": self.sure_sure / n_rows,
            "highest_support": self.possible_possible / n_rows,
            "lowest_confidence": self.lowest_confidence,
            "highest_confidence": self.highest_confidence,
            "sure": self.sure,
            "sure_right": self.sure_sure,
            "possible": self.possible,
            "possible_right": self.possible_sure,
        }


def count_overlaps(premises: Ragged, conclusions: Ragged, rows: Rows) -> Ints:
    """The fields of `Overlaps` x rules, in one block of rows."""
    counts = np.empty((len(Overlaps._fields), premises.size), np.int64)
    blocks = rows.sure, rows.possible, rows.known, rows.every[0]
    for some in batches(premises.size, 32 * rows.every.size):
        _overlaps(premises, conclusions, some.start, min(some.stop, premises.size), *blocks, counts)
    return counts


@kernel
def _overlaps(
    premises: Ragged,
    conclusions: Ragged,
    start: int,
    stop: int,
    sure: Bits,
    possible: Bits,
    known: Bits,
    every: Bits,
    counts: Ints,
) -> None:
    sides = np.empty((5, len(every)), np.uint64)
    x_sure, x_possible = sides[0], sides[1]
    y_sure, y_possible, y_known = sides[2], sides[3], sides[4]
    for rule in range(start, stop):
        intersect(premises, rule, sure, every, x_sure)
        intersect(premises, rule, possible, every, x_possible)
        intersect(conclusions, rule, sure, every, y_sure)
        intersect(conclusions, rule, possible, every, y_possible)
        intersect(conclusions, rule, known, every, y_known)
        counts[0, rule] = count(x_sure)
        counts[1, rule] = count_common(x_sure, y_sure)
        counts[2, rule] = count_common(x_sure, y_possible)
        counts[3, rule] = count_common(x_sure, y_known)
        counts[4, rule] = count(x_possible)
        counts[5, rule] = count_common(x_possible, y_sure)
        counts[6, rule] = count_common(x_possible, y_possible)
