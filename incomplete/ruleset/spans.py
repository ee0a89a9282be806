"""The rows that pass each of many conditions, at the cost of a word for 64 rows.

The codes that pass a test on a value lie in spans. So its rows are the exclusive or, over the ends
of those spans, of the rows whose code is below that end. One pass over a column gives all of these.
"""

from collections.abc import Sequence

import numpy as np

from incomplete.kernels import Bits, Bools, Codes, Ints, Ragged, kernel
from incomplete.kernels.bitset import bit, n_words, pack
from incomplete.ruleset.conditions import Between, Condition, ValueCondition
from incomplete.table import Attribute, Table
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE

_MISSING = np.arange(-N_GAP_CODES, 0) != NOT_APPLICABLE


class Spans:
    """Conditions, read once against a table. Each method gives conditions x words for some rows."""

    def __init__(self, conditions: Sequence[Condition], table: Table):
        self._table = table
        self._others: dict[int, Condition] = {}
        positions, ends = [], []
        for c, condition in enumerate(conditions):
            if isinstance(condition, ValueCondition):
                positions.append(table.position(condition.column))
                ends.append(_ends(condition, table.attributes[positions[-1]]))
            else:
                self._others[c] = condition
                positions.append(-1)
                ends.append(())
        # The codes of the columns in use are laid end to end, each column's gaps before its levels.
        self._columns = np.array(sorted(set(positions) - {-1}), np.int64)
        sizes = [N_GAP_CODES + table.attributes[a].n_levels for a in self._columns]
        self._zeros = np.cumsum([N_GAP_CODES, *sizes])
        zeros = self._zeros[np.searchsorted(self._columns, positions)]
        spans = Ragged.from_lists(ends)
        places = zeros[spans.owners] + spans.items
        is_end = np.zeros(self._zeros[-1] + 1, np.bool_)
        is_end[places] = is_end[self._zeros[:, None] - np.arange(N_GAP_CODES + 1)] = True
        self._n_ends = is_end.cumsum(dtype=np.int32)  # up to and with each place
        self._ends = Ragged(spans.offsets, self._n_ends[places] - 1)
        self._first_gaps = self._n_ends[zeros - N_GAP_CODES] - 1

    def sure(self, rows: slice | Ints, passing_gaps: Bools | None = None) -> Bits:
        """`passing_gaps`, conditions x gap codes, lets some gaps pass the tests on values."""
        if passing_gaps is None:
            passing_gaps = np.zeros((self._ends.size, N_GAP_CODES), np.bool_)
        return self._blocks(rows, passing_gaps, "sure")

    def possible(self, rows: slice | Ints) -> Bits:
        return self._blocks(rows, np.tile(_MISSING, (self._ends.size, 1)), "possible")

    def _blocks(self, rows: slice | Ints, passing_gaps: Bools, method: str) -> Bits:
        codes = np.ascontiguousarray(self._table.codes[:, rows][self._columns])
        below = np.zeros((self._n_ends[-1] + 1, n_words(codes.shape[1])), np.uint64)
        blocks = np.zeros((self._ends.size, below.shape[1]), np.uint64)
        _fill_below(codes, self._zeros, self._n_ends, below)
        _join_spans(below, self._ends, self._first_gaps, np.ascontiguousarray(passing_gaps), blocks)
        if self._others:
            part = self._table.take(rows)
            passes = [getattr(condition, method)(part) for condition in self._others.values()]
            blocks[list(self._others)] = pack(np.array(passes))
        return blocks


def _ends(condition: ValueCondition, attribute: Attribute) -> Sequence[int]:
    """Where each span of passing levels starts and stops."""
    if isinstance(condition, Between) and not condition.order:
        start, stop = condition.ranks(attribute)
        return start, max(start, stop)
    passes = np.zeros(attribute.n_levels + 2, np.bool_)
    passes[1:-1] = condition.holds(attribute)
    return (passes[1:] != passes[:-1]).nonzero()[0].tolist()  # type: ignore[no-any-return]


@kernel
def _fill_below(codes: Codes, zeros: Ints, n_ends: Codes, below: Bits) -> None:
    """Earlier columns leave the same trace in all of a column's sets, which cancels in pairs."""
    for a in range(len(codes)):
        for row in range(codes.shape[1]):
            below[n_ends[zeros[a] + codes[a, row]], row >> 6] |= bit(row)
    for end in range(1, len(below)):
        for w in range(below.shape[1]):
            below[end, w] ^= below[end - 1, w]


@kernel
def _join_spans(
    below: Bits, ends: Ragged, first_gaps: Codes, passing_gaps: Bools, blocks: Bits
) -> None:
    for c in range(len(blocks)):
        for item in range(ends.offsets[c], ends.offsets[c + 1]):
            end = ends.items[item]
            for w in range(blocks.shape[1]):
                blocks[c, w] ^= below[end, w]
        for gap in range(N_GAP_CODES):
            if passing_gaps[c, gap]:
                end = first_gaps[c] + gap
                for w in range(blocks.shape[1]):
                    blocks[c, w] |= below[end, w] ^ below[end + 1, w]
