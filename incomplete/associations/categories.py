"""Columns as categories. A census of values adds up over blocks, so bins need no whole table."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError, check_number, unknown_name
from incomplete.kernels import Codes, Ints, kernel
from incomplete.ruleset import AnyOf, Between, Condition, OneOf
from incomplete.table import Attribute, Table
from incomplete.table.cuts import MOST_BINS, bin_labels, bins_of, equal_frequency
from incomplete.table.encoding import encode_column
from incomplete.table.gaps import MISSING, N_GAP_CODES, NOT_APPLICABLE

MOST_DISTINCT = 2**17  # numbers that a census keeps apart


@dataclass(frozen=True, eq=False)
class Categories:
    """A column's categories: its levels or, if it has `cuts`, the bins between them."""

    attribute: Attribute
    counts: Ints
    n_missing: int
    cuts: tuple[Any, ...] = ()

    @property
    def name(self) -> Hashable:
        return self.attribute.name

    @property
    def size(self) -> int:
        return len(self.counts)

    def label(self, category: int) -> Any:
        return self._bin_labels[category] if self.cuts else self.attribute.value(category)

    @property
    def labels(self) -> list[Any]:
        return [self.label(category) for category in range(self.size)]

    @cached_property
    def _bin_labels(self) -> list[str]:
        return bin_labels(self.cuts)

    def find(self, value: Any) -> int:
        """The category with this label, or the bin that holds this number."""
        if not self.cuts:
            category = self.attribute.find(value)
        elif isinstance(value, str):
            category = self._bin_labels.index(value) if value in self._bin_labels else None
        else:
            category = sum(cut <= value for cut in self.cuts)
        if category is None:
            raise unknown_name(f"value of {self.name!r} called", value, self.labels)
        return category

    def by_code(self, attribute: Attribute) -> Codes:
        """The category of each code of a block. A gap is `MISSING` or `NOT_APPLICABLE`."""
        found: Any
        if self.cuts:
            found = bins_of(attribute, self.cuts)
        elif attribute is self.attribute:
            found = range(self.size)
        else:
            found = [self.attribute.find(attribute.value(c)) for c in range(attribute.n_levels)]
            if None in found:
                raise InputError(f"Column {self.name!r} changed between two passes over the data.")
        categories = attribute.lookup(np.array(found, np.int32), MISSING)
        categories[NOT_APPLICABLE] = NOT_APPLICABLE
        return categories

    def codes(self, table: Table) -> Codes:
        """The category of each row."""
        attribute, codes = table.column(self.name)
        return self.by_code(attribute).take(codes)

    def condition(self, chosen: Sequence[int], negated: bool = False) -> Condition:
        """The test for being in one of some categories or, `negated`, in none of them."""
        if not self.cuts:
            return OneOf(self.name, tuple(map(self.label, chosen)), negated)
        edges = (None, *self.cuts, None)
        inside = {c for c in range(self.size) if (c in chosen) != negated}
        turns = [edge for c, edge in enumerate(edges) if (c in inside) != (c - 1 in inside)]
        parts = tuple(map(partial(Between, self.name), turns[::2], turns[1::2], strict=True))
        return parts[0] if len(parts) == 1 else AnyOf(parts)


@dataclass(frozen=True, eq=False)
class Census:
    """How often each value of a column occurs.

    Past `MOST_DISTINCT` numbers, those that differ only in their last `blur` bits are counted
    under the least of them. The outcome depends on the values alone, and not on the blocks.
    """

    attribute: Attribute
    counts: Ints
    n_missing: int
    blur: int = 0

    @classmethod
    def of(cls, attribute: Attribute, codes: Codes) -> Census:
        counts = np.zeros(attribute.n_levels + N_GAP_CODES, np.int64)
        count_codes(codes, counts)
        n_missing = int(counts[-N_GAP_CODES:].sum() - counts[NOT_APPLICABLE])
        return cls(attribute, counts[:-N_GAP_CODES], n_missing)

    def __add__(self, other: Census) -> Census:
        n_missing = self.n_missing + other.n_missing
        first, second = self.attribute, other.attribute
        if not first.n_levels or not second.n_levels:
            return replace(self if first.n_levels else other, n_missing=n_missing)
        if first.is_numeric != second.is_numeric:
            raise InputError(f"Column {first.name!r} holds numbers in some blocks only.")
        if first.is_numeric:
            levels, codes = np.unique(np.append(first.levels, second.levels), return_inverse=True)
            attribute = replace(first, levels=levels)
        else:
            attribute, added = encode_column(first.name, pd.Series(second.levels), first)
            codes = np.append(np.arange(first.n_levels), added)
        counts = np.bincount(codes, np.append(self.counts, other.counts)).astype(np.int64)
        return Census(attribute, counts, n_missing, max(self.blur, other.blur))._blurred()

    def categories(self, n_bins: int | None) -> Categories:
        """Numbers are cut into bins of equal frequency, unless there are no more than `n_bins`."""
        census = self._blurred()
        attribute, counts = census.attribute, census.counts
        if n_bins is not None:
            check_number("n_bins", n_bins, 2, MOST_BINS, whole=True)
        elif census.blur:
            raise InputError(
                f"Column {attribute.name!r} has over {MOST_DISTINCT:,} distinct numbers. "
                "Give n_bins, or leave the column out."
            )
        if not attribute.is_numeric or n_bins is None or attribute.n_levels <= n_bins:
            return Categories(attribute, counts, self.n_missing)
        starts = equal_frequency(counts, n_bins)
        cuts = tuple(
            attribute.value(start) if census.blur else attribute.midpoint(start - 1, start)
            for start in starts
        )
        return Categories(attribute, np.add.reduceat(counts, [0, *starts]), self.n_missing, cuts)

    def _blurred(self) -> Census:
        attribute, blur = self.attribute, self.blur
        if not attribute.is_numeric or (attribute.n_levels <= MOST_DISTINCT and not blur):
            return self
        bits = (attribute.numbers + 0.0).view(np.int64)  # adding 0 turns -0 into 0
        changes = bits[1:] ^ bits[:-1]
        blur = next(
            b for b in range(max(blur, 1), 64) if ((changes >> b) != 0).sum() < MOST_DISTINCT
        )
        starts = np.flatnonzero(np.append(1, changes >> blur))
        fewer = replace(attribute, levels=attribute.levels[starts])
        return Census(fewer, np.add.reduceat(self.counts, starts), self.n_missing, blur)


def categories_of(table: Table, n_bins: int | None) -> list[Categories]:
    columns = zip(table.attributes, table.codes, strict=True)
    return [Census.of(*column).categories(n_bins) for column in columns]


@kernel
def count_codes(codes: Codes, counts: Ints) -> None:
    for code in codes:
        counts[code] += 1
