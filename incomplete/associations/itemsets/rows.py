"""Items, and a block of rows in terms of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from incomplete.associations.counting import empty_blocks
from incomplete.kernels import Bits, Codes, Floats, Ints, Ragged, kernel
from incomplete.kernels.bitset import bit
from incomplete.ruleset import Condition
from incomplete.ruleset.matching import every_row


class Frequencies(NamedTuple):
    """For every item that there is: its column, its rows, and its column's gaps and values."""

    columns: Ints
    counts: Ints
    n_missing: Ints
    n_known: Ints

    @property
    def shares(self) -> Floats:
        return self.counts / np.maximum(self.n_known, 1)


@dataclass(frozen=True, eq=False)
class Items:
    """The items that are worth counting, the rarest first, and the size of the whole table."""

    labels: tuple[Any, ...]  # (column, value), or a basket's own item
    conditions: tuple[Condition, ...]
    columns: Codes  # an itemset holds one item of a column at most
    shares: Floats  # among the rows where the column is known
    counts: Ints
    n_missing: Ints  # in its column
    n_rows: int

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False)
class Rows:
    """A block of rows. An entry is 2 * item where the row has it, and 1 more where it may have.

    `sure`, `missing` and `possible` are items x words: for each item, the rows that have it, those
    where its column is missing, and both. `every` is one line, of all the rows.
    """

    entries: Ragged
    shares: Floats

    @property
    def n_rows(self) -> int:
        return self.entries.size

    @cached_property
    def every(self) -> Bits:
        return every_row(self.n_rows)[None]

    @cached_property
    def sure(self) -> Bits:
        return self._blocks(0)

    @cached_property
    def missing(self) -> Bits:
        return self._blocks(1)

    @cached_property
    def possible(self) -> Bits:
        return self.sure | self.missing

    @cached_property
    def known(self) -> Bits:
        return ~self.missing & self.every

    def _blocks(self, parity: int) -> Bits:
        blocks = empty_blocks(len(self.shares), self.n_rows)
        _transpose(self.entries, parity, blocks)
        return blocks

    def part(self, start: int, size: int) -> Rows:
        offsets = self.entries.offsets[start : start + size + 1]
        entries = self.entries.items[offsets[0] : offsets[-1]]
        return Rows(Ragged(offsets - offsets[0], entries), self.shares)


@kernel
def _transpose(entries: Ragged, parity: int, blocks: Bits) -> None:
    offsets, items = entries
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            if items[at] & 1 == parity:
                blocks[items[at] >> 1, row >> 6] |= bit(row)
