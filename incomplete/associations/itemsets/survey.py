"""The first pass: which items a table or some baskets hold, and then each row in their terms."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from incomplete.associations.categories import Categories, Census
from incomplete.errors import InputError, LimitError, unknown_name
from incomplete.kernels import Codes, Floats, Ints, Ragged, kernel
from incomplete.ruleset import Condition, Contains
from incomplete.table import Gap, Table
from incomplete.table.gaps import MISSING

MOST_GUESSES = 2**29  # pairs of a gap and a value that it may hide, in one block


class Frequencies(NamedTuple):
    """For every item that there is: its column, its rows, and its column's gaps and values."""

    columns: Ints
    counts: Ints
    n_missing: Ints
    n_known: Ints

    @property
    def shares(self) -> Floats:
        return self.counts / self.n_known.clip(1)


@dataclass(frozen=True, eq=False)
class TableCensus:
    n_rows: int
    columns: list[Census]

    @classmethod
    def of(cls, table: Table) -> "TableCensus":
        return cls(table.n_rows, list(map(Census.of, table.attributes, table.codes)))

    def __add__(self, other: "TableCensus") -> "TableCensus":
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
            len(guessed) * np.count_nonzero(codes < 0) if column.n_missing else 0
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


class Baskets(NamedTuple):
    """A block of baskets, with the number of baskets that hold each label."""

    labels: list[Any]
    contents: Ragged
    counts: Ints

    @classmethod
    def of(cls, baskets: Sequence[Collection[Any]]) -> "Baskets":
        if any(issubclass(kind, str | bytes) for kind in set(map(type, baskets))):
            raise InputError("A basket is a list or a set of items, not one string.")
        numbers: dict[Any, int] = defaultdict(count().__next__)
        try:
            lengths = np.fromiter(map(len, baskets), np.int64, len(baskets))
            items = map(numbers.__getitem__, chain.from_iterable(baskets))
            offsets, codes = Ragged.from_lengths(lengths, np.fromiter(items, "i4", lengths.sum()))
        except TypeError:
            raise InputError("A basket is a list or a set of hashable items.") from None
        labels = list(numbers)
        if pd.isna(np.fromiter(labels, object)).any() or Gap in set(map(type, labels)):
            raise InputError("A list of baskets cannot hold gaps. Pass a table as a DataFrame.")
        counts = np.zeros(len(labels), np.int64)
        _drop_repeats(codes, offsets, counts)
        return cls(labels, Ragged(offsets, codes[: offsets[-1]]), counts)


@dataclass(frozen=True, eq=False)
class BasketCensus:
    n_rows: int
    counts: Counter[Any]

    @classmethod
    def of(cls, baskets: Baskets) -> "BasketCensus":
        counts = dict(zip(baskets.labels, baskets.counts.tolist(), strict=True))
        return cls(baskets.contents.size, Counter(counts))

    def __add__(self, other: "BasketCensus") -> "BasketCensus":
        return BasketCensus(self.n_rows + other.n_rows, self.counts + other.counts)


class BasketItems:
    """The items of baskets. Each is a column of its own, and never missing."""

    def __init__(self, census: BasketCensus) -> None:
        self.n_rows, self.labels = census.n_rows, list(census.counts)
        self.positions = {label: position for position, label in enumerate(self.labels)}
        counts = np.fromiter(census.counts.values(), np.int64)
        known = np.full_like(counts, self.n_rows)
        self.frequencies = Frequencies(np.arange(len(counts)), counts, 0 * counts, known)

    def describe(self, item: int) -> tuple[Any, Condition]:
        return self.labels[item], Contains(self.labels[item])

    def find(self, name: Any, values: Iterable[Any] | None) -> list[int]:
        if name not in self.positions:
            raise unknown_name("item", name, self.labels)
        if values is not None:
            raise InputError("An item of a basket has no values. Give its name alone.")
        return [self.positions[name]]

    def entries(self, baskets: Baskets, numbers: Codes) -> Ragged:
        positions = [self.positions.get(label) for label in baskets.labels]
        if None in positions:
            raise InputError("The baskets changed between two passes over the data.")
        offsets, codes = baskets.contents
        kept = Ragged(np.zeros_like(offsets), np.empty(len(codes) + 1, np.int32))
        _renumber(baskets.contents, numbers[np.array(positions, np.int64)], kept)
        return Ragged(kept.offsets, kept.items[: kept.offsets[-1]])


def _true_counts(column: Categories) -> Ints:
    labels = [column.label(category) for category in range(column.size)]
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


@kernel
def _drop_repeats(codes: Codes, offsets: Ints, counts: Ints) -> None:
    last_seen = np.zeros(len(counts), np.int64)
    start = end = 0
    for after in range(1, len(offsets)):
        for at in range(start, offsets[after]):
            code = codes[end] = codes[at]
            if last_seen[code] != after:
                last_seen[code] = after
                counts[code] += 1
                end += 1
        start, offsets[after] = offsets[after], end


@kernel
def _renumber(contents: Ragged, numbers: Codes, kept: Ragged) -> None:
    end = 0
    for row in range(len(contents.offsets) - 1):
        for at in range(contents.offsets[row], contents.offsets[row + 1]):
            number = numbers[contents.items[at]]
            kept.items[end] = 2 * number
            end += number >= 0
        kept.offsets[row + 1] = end
