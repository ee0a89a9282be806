"""The first pass over a table: which items it holds, and then each row in their terms."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from incomplete.associations.categories import Categories, Census
from incomplete.associations.itemsets.rows import Frequencies
from incomplete.errors import InputError, LimitError, unknown_name
from incomplete.kernels import Codes, Ints, Ragged, kernel
from incomplete.ruleset import Condition, Contains
from incomplete.table import Table
from incomplete.table.gaps import MISSING

MOST_GUESSES = 2**29  # pairs of a gap and a value that it may hide, in one block


@dataclass(frozen=True, eq=False)
class TableCensus:
    n_rows: int
    columns: list[Census]

    @classmethod
    def of(cls, table: Table) -> TableCensus:
        return cls(table.n_rows, list(map(Census.of, table.attributes, table.codes, strict=True)))

    def __add__(self, other: TableCensus) -> TableCensus:
        if not self.n_rows or not other.n_rows:
            return self if self.n_rows else other
        names = [[each.attribute.name for each in census.columns] for census in (self, other)]
        if names[0] != names[1]:
            raise InputError("Every block must have the same columns, in the same order.")
        sums = [a + b for a, b in zip(self.columns, other.columns, strict=True)]
        return TableCensus(self.n_rows + other.n_rows, sums)


class TableItems:
    """The categories of every column, numbered in a row. If `one_hot`, only True makes an item."""

    def __init__(self, census: TableCensus, n_bins: int | None, one_hot: bool) -> None:
        self.n_rows, self.one_hot = census.n_rows, one_hot
        self.columns = [column.categories(n_bins) for column in census.columns]
        sizes = [column.size for column in self.columns]
        self.starts = np.cumsum([0, *sizes])
        counts = [_true_counts(each) if one_hot else each.counts for each in self.columns]
        self.frequencies = Frequencies(
            np.repeat(np.arange(len(sizes)), sizes),
            np.concatenate(counts),
            np.repeat([column.n_missing for column in self.columns], sizes),
            np.repeat([column.counts.sum() for column in self.columns], sizes),
        )

    def describe(self, item: int) -> tuple[Any, Condition]:
        position = self.frequencies.columns[item]
        column, category = self.columns[position], item - self.starts[position]
        if self.one_hot:
            return column.name, Contains(column.name)
        return (column.name, column.label(category)), column.condition([category])

    def find(self, name: Any, values: Iterable[Any] | None) -> list[int]:
        names = [column.name for column in self.columns]
        if name not in names:
            raise unknown_name("column", name, names)
        column, start = self.columns[a := names.index(name)], self.starts[a]
        return [
            start + c for c in (range(column.size) if values is None else map(column.find, values))
        ]

    def entries(self, table: Table, numbers: Codes) -> Ragged:
        """The rows of a block, given each item's new number, or -1 for those that are left out."""
        if not table.n_rows:
            return Ragged.from_lists([])
        # What each code of each column stands for: its entry, MISSING, or less for nothing.
        meanings, guesses = [], []
        for a, column in enumerate(self.columns):
            own = numbers[self.starts[a] : self.starts[a + 1]]
            by_category = np.append(np.where(own >= 0, 2 * own, -2), [-2, -2, -2, -2, MISSING])
            meanings.append(by_category[column.by_code(table.attributes[a])])
            guesses.append(2 * own[own >= 0] + 1)
        n_guesses = [
            len(guessed) * int(np.count_nonzero(codes < 0)) if column.n_missing else 0
            for guessed, codes, column in zip(guesses, table.codes, self.columns, strict=True)
        ]
        if sum(n_guesses) > MOST_GUESSES:
            raise LimitError(
                f"The gaps could hide {sum(n_guesses):,} values, and the limit is {MOST_GUESSES:,}."
                f" Leave out column {table.names[np.argmax(n_guesses)]!r}, or raise min_support."
            )
        offsets = np.zeros(table.n_rows + 1, np.int64)
        entries = np.empty(table.codes.size + sum(n_guesses) + 1, np.int32)
        _list_entries(table.codes, _ragged(meanings), _ragged(guesses), offsets, entries)
        return Ragged(offsets, entries[: offsets[-1]])


def _true_counts(column: Categories) -> Ints:
    labels = column.labels
    if any(label not in (0, 1) for label in labels):
        raise InputError(f"Baskets hold True and False, or 1 and 0, unlike column {column.name!r}.")
    return column.counts * np.array(labels, np.int64)


def _ragged(arrays: list[Any]) -> Ragged:
    return Ragged.from_lengths(np.array([len(each) for each in arrays]), np.concatenate(arrays))


@kernel
def _list_entries(
    codes: Codes, meanings: Ragged, guesses: Ragged, offsets: Ints, entries: Codes
) -> None:
    end = 0
    for row in range(codes.shape[1]):
        for a in range(len(codes)):
            code = codes[a, row]  # a negative one counts back from the end of the column's list
            entry = entries[end] = meanings.items[meanings.offsets[a + (code < 0)] + code]
            end += entry >= 0
            if entry == MISSING:
                for at in range(guesses.offsets[a], guesses.offsets[a + 1]):
                    entries[end] = guesses.items[at]
                    end += 1
        offsets[row + 1] = end
