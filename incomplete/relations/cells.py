"""What a relation is given, and what it hands on, for one attribute."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Bools, Codes, Floats, Ints, Ragged, kernel
from incomplete.table import Attribute
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE


@dataclass(frozen=True)
class Cells:
    """An array of cells of one attribute. The arrays of two `Cells` broadcast together."""

    attribute: Attribute
    code: Codes  # equal for equal values, and negative at a gap
    column: Codes  # the codes of all the table's rows, for a relation that depends on them

    @property
    def known(self) -> Bools:
        return self.code >= 0

    @property
    def missing(self) -> Bools:
        return (self.code < 0) & np.not_equal(self.code, NOT_APPLICABLE)

    @property
    def number(self) -> Floats:
        """Numbers as they are, categories as their ranks, and NaN at a gap."""
        return self.attribute.lookup(self.attribute.numbers, np.nan)[self.code]

    @property
    def value(self) -> NDArray[Any]:
        """The user's own values, and None at a gap."""
        return self.attribute.lookup(self.attribute.levels.astype(object), None)[self.code]

    @property
    def shares(self) -> Floats:
        """Each level's share of the column's known cells."""
        counts = np.bincount(self.column[self.column >= 0], minlength=self.attribute.n_levels)
        return counts / max(int(counts.sum()), 1)

    def equals(self, other: Cells) -> Bools:
        """Where both cells hold the same known value."""
        return np.equal(self.code, other.code) & self.known


class AttributeRelation(NamedTuple):
    """A relation on one attribute, as data.

    Cells that the relation treats alike share a symbol: first come the levels, then the five
    kinds of gap, then any that the relation adds.
    """

    symbols: Codes  # by row
    related: Ragged  # by symbol x, the symbols in its neighbourhood, rising
    degrees: Floats  # beside `related.items`

    @classmethod
    def from_pairs(
        cls, symbols: Codes, n_symbols: int, x: Ints, y: Ints, degrees: Floats
    ) -> AttributeRelation:
        """From the related pairs of symbols, in any order."""
        order = np.lexsort((y, x))
        related = Ragged.from_lengths(
            np.bincount(x, minlength=n_symbols), y[order].astype(np.int32)
        )
        return cls(symbols, related, degrees[order].astype(np.float64))

    @property
    def counts(self) -> Ints:
        """By symbol, the number of rows."""
        return np.bincount(self.symbols, minlength=self.related.size)

    def pairs_among(self, wanted: Bools) -> tuple[Ints, Ints, Floats]:
        """The related pairs of the `wanted` symbols, and their degrees."""
        x, y = self.related.owners, self.related.items.astype(np.int64)
        kept = wanted[x] & wanted[y]
        return x[kept], y[kept], self.degrees[kept]

    def take(self, rows: Ints) -> AttributeRelation:
        return self._replace(symbols=self.symbols.take(rows))

    def neighbours_of(self, symbol: int) -> Bools:
        """By symbol, whether it is in the neighbourhood of `symbol`."""
        inside = np.zeros(self.related.size, np.bool_)
        inside[self.related.at(symbol)] = True
        return inside

    def between(self, x: Ints, y: Ints) -> Floats:
        """The degree of each pair of rows."""
        return _find_degrees(self.related, self.degrees, self.symbols, x, y)


def symbol_codes(attribute: Attribute) -> Codes:
    """The code that each level's symbol and each gap's symbol stands for."""
    codes = np.arange(attribute.n_levels + N_GAP_CODES, dtype=np.int32)
    codes[attribute.n_levels :] -= len(codes)
    return codes


def symbols_of(attribute: Attribute, codes: Codes) -> Codes:
    return np.arange(attribute.n_levels + N_GAP_CODES, dtype=np.int32).take(codes)


@kernel
def _find_degrees(related: Ragged, degrees: Floats, symbols: Codes, x: Ints, y: Ints) -> Floats:
    found = np.zeros(len(x))
    for pair in range(len(x)):
        low, end = related.offsets[symbols[x[pair]]], related.offsets[symbols[x[pair]] + 1]
        wanted, high = symbols[y[pair]], end
        while low < high:
            middle = (low + high) >> 1
            if related.items[middle] < wanted:
                low = middle + 1
            else:
                high = middle
        if low < end and related.items[low] == wanted:
            found[pair] = degrees[low]
    return found
