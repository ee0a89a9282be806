"""Sums of squares, for categories as for numbers."""

from typing import Any

import numpy as np
import pandas as pd

from incomplete.associations.categories import Categories
from incomplete.associations.counting import category_blocks, count_within, empty_blocks
from incomplete.associations.lattice import singles
from incomplete.errors import InputError
from incomplete.kernels import Bits, Codes, Floats, Ints
from incomplete.ruleset import Condition
from incomplete.table import Table, encode


def sums_of_squares(values: Any, groups: Any) -> pd.DataFrame:
    """A column's sum of squares, split over groups of rows into `within` and `between`.

    For categories with shares p, n rows have the sum of squares n/2 (1 - sum of p**2), and a group
    lies n/2 (sum of (p_group - p_all)**2) from the whole. For numbers they are the usual sums. All
    cells of the result add up to the total. Rows with a gap in either argument are left out.

    >>> values = ["yes"] * 760 + ["no"] * 40 + ["yes"] * 40 + ["no"] * 160
    >>> sums_of_squares(values, ["left"] * 800 + ["right"] * 200)
           rows  within  between
    left    800    38.0     18.0
    right   200    32.0     72.0
    """
    columns = [pd.Series(each).reset_index(drop=True) for each in (values, groups)]
    if len(columns[0]) != len(columns[1]):
        raise InputError("values and groups must have the same length.")
    table = encode(pd.DataFrame(dict(enumerate(columns))))
    table = table.take(np.flatnonzero(table.known.all(axis=0)))
    (measured, grouping), (codes, group) = table.attributes, table.codes
    sizes = np.bincount(group, minlength=grouping.n_levels)
    within: Any
    if measured.is_numeric:
        centred = table.numbers[0] - table.numbers[0].sum() / max(1, table.n_rows)
        means = np.bincount(group, centred, len(sizes)) / sizes.clip(1)
        within = np.bincount(group, (centred - means[group]) ** 2, len(sizes))
        between = sizes * means**2
    else:
        counts = np.zeros((len(sizes), measured.n_levels), np.int64)
        np.add.at(counts, (group, codes), 1)
        shares = Shares(counts, np.zeros(1, np.int64))
        whole = Shares(counts.sum(axis=0, keepdims=True), shares.starts)
        within, between = shares.within()[:, 0], shares.between(whole)[:, 0]
    labels = [grouping.value(code) for code in range(len(sizes))]
    return pd.DataFrame({"rows": sizes, "within": within, "between": between}, labels)[sizes > 0]


class Shares:
    """How sets of rows spread over the values of some variables, each among its known rows.

    `counts` is sets x values, and `starts` gives each variable's first value.
    """

    def __init__(self, counts: Ints, starts: Ints) -> None:
        self.counts, self.starts = counts, starts
        self.sizes = np.add.reduceat(counts, starts, axis=1)
        widths = np.diff(starts, append=counts.shape[1])
        self.shares: Floats = counts / self.sizes.clip(1).repeat(widths, axis=1)

    def __getitem__(self, sets: slice) -> Shares:
        return Shares(self.counts[sets], self.starts)

    def within(self) -> Floats:
        """Sets x variables: the sum of squares."""
        return np.asarray(
            self.sizes / 2 * (1 - np.add.reduceat(self.shares**2, self.starts, axis=1))
        )

    def between(self, upper: Shares, which: Any = slice(None)) -> Floats:
        """Sets x variables: the sum of squares between each set and its upper one."""
        moves = (self.shares - upper.shares[which]) ** 2
        return np.asarray(self.sizes / 2 * np.add.reduceat(moves, self.starts, axis=1))


class Variables:
    """Columns as categories, numbered in a row, with the rows of each."""

    def __init__(self, table: Table, columns: list[Categories]) -> None:
        self.columns = columns
        sizes = [max(1, column.size) for column in columns]  # an empty column has an empty value
        self.starts: Ints = np.cumsum([0, *sizes[:-1]])
        self.owners: Ints = np.repeat(np.arange(len(columns)), sizes)
        self.blocks: Bits = empty_blocks(sum(sizes), table.n_rows)
        for start, column in zip(self.starts, columns, strict=True):
            blocks = category_blocks(column.codes(table), column.size)[:-1]
            self.blocks[start : start + column.size] = blocks

    def condition(self, value: int, negated: bool = False) -> Condition:
        a = int(self.owners[value])
        return self.columns[a].condition([int(value - self.starts[a])], negated)

    def shares(self, conjunctions: Codes, blocks: Bits) -> Shares:
        return Shares(count_within(conjunctions, blocks, self.blocks), self.starts)

    def shares_in(self, rows: Bits) -> Shares:
        """The same for rows that are given as bit sets."""
        return self.shares(singles(len(rows)), rows)
