"""The degrees of many pairs of rows that are known to be related, in few look-ups."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.relations.cells import AttributeRelation

Combine = Callable[[Floats, Floats], Floats]

_MOST_KINDS = 256  # keeps a table in the processor's cache


class DegreeTable(NamedTuple):
    """On some attributes, the degree of two related rows follows from the kind of each.

    Under valued tolerance, for one, it matters only which cells are missing.
    """

    kinds: Codes  # by row
    degrees: Floats  # kinds x kinds

    def between(self, x: Ints, y: Ints) -> Floats:
        found = np.empty(len(x))
        _look_up(self.kinds, self.degrees, x, y, found)
        return found

    def join(self, other: DegreeTable, combine: Combine) -> DegreeTable:
        first, second = np.divmod(
            np.arange(len(self.degrees) * len(other.degrees)), len(other.degrees)
        )
        degrees = combine(self.degrees[first][:, first], other.degrees[second][:, second])
        kinds = self.kinds * len(other.degrees) + other.kinds
        return DegreeTable(kinds, np.ascontiguousarray(degrees, np.float64))


def tabulate(
    parts: Sequence[AttributeRelation], combine: Combine
) -> list[AttributeRelation | DegreeTable]:
    """Fewer factors of the same degrees. A t-norm can join attributes in any order."""
    tables: list[DegreeTable] = []
    others = []
    for part in parts:
        if (table := _by_kind(part)) is None:
            others.append(part)
        elif tables and len(tables[-1].degrees) * len(table.degrees) <= _MOST_KINDS:
            tables[-1] = tables[-1].join(table, combine)
        else:
            tables.append(table)
    return [*tables, *others]


def _by_kind(part: AttributeRelation) -> DegreeTable | None:
    """Guess that symbols whose degrees have the same sum are of one kind, and check that."""
    x, y, degrees = part.pairs_among(occurring := part.counts > 0)
    sums = np.bincount(x, degrees, len(occurring))
    for guess in (sums, np.arange(len(sums))):
        distinct = np.unique(guess[occurring])
        if len(distinct) <= _MOST_KINDS:
            kinds = np.searchsorted(distinct, guess).astype(np.int32)
            table = np.zeros((len(distinct), len(distinct)))
            table[kinds[x], kinds[y]] = degrees
            if np.array_equal(table[kinds[x], kinds[y]], degrees):
                return DegreeTable(kinds.take(part.symbols), table)
    return None


@kernel
def _look_up(kinds: Codes, degrees: Floats, x: Ints, y: Ints, found: Floats) -> None:
    for pair in range(len(x)):
        found[pair] = degrees[kinds[x[pair]], kinds[y[pair]]]
