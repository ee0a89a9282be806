"""The first pass over baskets: which items they hold, and then each basket in their terms."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import count
from operator import iadd, itemgetter
from struct import Struct
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from incomplete.associations.itemsets.rows import Frequencies
from incomplete.errors import InputError, unknown_name
from incomplete.kernels import Codes, Ints, Ragged, kernel
from incomplete.kernels.bitset import ZERO
from incomplete.ruleset import Condition, Contains
from incomplete.table import Gap

_BASKETS_AT_ONCE = 500  # few enough to stay in the cache while their items are numbered


class Baskets(NamedTuple):
    """A block of baskets, with the number of baskets that hold each label."""

    labels: list[Any]
    contents: Ragged
    counts: Ints

    @classmethod
    def of(cls, baskets: Sequence[Collection[Any]]) -> Baskets:
        """Items are joined, numbered and packed in C, which saves a Python step for each."""
        numbers: dict[Any, int] = defaultdict(count().__next__)
        lengths, codes = bytearray(), bytearray()
        try:
            for at in range(0, len(baskets), _BASKETS_AT_ONCE):
                some = _as_collections(baskets[at : at + _BASKETS_AT_ONCE])
                lengths += Struct(f"{len(some)}q").pack(*map(len, some))
                found = _look_up(reduce(iadd, some, []), numbers)
                codes += Struct(f"{len(found)}i").pack(*found)
        except TypeError, AttributeError:
            raise InputError("A basket is a list or a set of hashable items.") from None
        labels = list(numbers)
        if pd.isna(np.fromiter(labels, object)).any() or Gap in set(map(type, labels)):
            raise InputError("A list of baskets cannot hold gaps. Pass a table as a DataFrame.")
        contents = Ragged.from_lengths(np.frombuffer(lengths, "i8"), np.frombuffer(codes, "i4"))
        return cls._without_repeats(labels, *contents)

    @classmethod
    def of_matrix(cls, matrix: Any) -> Baskets:
        """A SciPy sparse matrix, whose items are the numbers of its columns."""
        matrix = matrix.tocsr(copy=True)
        if np.isnan(matrix.data).any():
            raise InputError("A sparse matrix cannot hold gaps. Pass a table as a DataFrame.")
        if not matrix.data.all():
            matrix.eliminate_zeros()
        matrix.check_format()
        offsets, codes = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
        return cls._without_repeats(list(range(matrix.shape[1])), offsets, codes)

    def marks(self, labels: Iterable[Any]) -> pd.DataFrame:
        """Baskets x `labels`: whether the basket holds the item."""
        wanted = {label: at for at, label in enumerate(dict.fromkeys(labels))}
        places = np.array([wanted.get(label, -1) for label in self.labels], np.int32)
        held = np.zeros((len(wanted) + 1, self.contents.size), np.bool_)  # the last takes the rest
        held[places[self.contents.items], self.contents.owners] = True
        return pd.DataFrame(held[:-1].T, columns=np.fromiter(wanted, object))

    @classmethod
    def _without_repeats(cls, labels: list[Any], offsets: Ints, codes: Codes) -> Baskets:
        counts = np.zeros(len(labels), np.int64)
        _drop_repeats(codes, offsets, counts)
        return cls(labels, Ragged(offsets, codes[: offsets[-1]]), counts)


def _look_up(items: list[Any], numbers: dict[Any, int]) -> Sequence[int]:
    if len(items) < 2:  # `itemgetter` would give no tuple
        return [numbers[item] for item in items]
    return itemgetter(*items)(numbers)  # type: ignore[no-any-return]


def _as_collections(baskets: Sequence[Any]) -> Sequence[Collection[Any]]:
    """Baskets that extend a list by `+=`, which would add an array's numbers up."""
    kinds = set(map(type, baskets))
    if kinds <= {list, tuple, set, frozenset}:
        return baskets
    if any(issubclass(kind, str | bytes) for kind in kinds):
        raise InputError("A basket is a list or a set of items, not one string.")
    if any(issubclass(kind, Mapping) for kind in kinds):
        raise InputError("A basket is a list or a set of items. Pass records as a DataFrame.")
    return [list(getattr(each, "tolist", each.__iter__)()) for each in baskets]


@dataclass(frozen=True, eq=False)
class BasketCensus:
    n_rows: int
    counts: Counter[Any]

    @classmethod
    def of(cls, baskets: Baskets) -> BasketCensus:
        counts = dict(zip(baskets.labels, baskets.counts.tolist(), strict=True))
        return cls(baskets.contents.size, Counter(counts))

    def __add__(self, other: BasketCensus) -> BasketCensus:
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


@kernel
def _drop_repeats(codes: Codes, offsets: Ints, counts: Ints) -> None:
    last_seen = np.zeros(len(counts), np.int64)
    start = end = ZERO
    for after in range(1, len(offsets)):
        stop = np.uint64(offsets[after])
        for at in range(start, stop):
            code = np.uint32(codes[at])
            is_new = last_seen[code] != after
            codes[end], last_seen[code] = code, after
            counts[code] += is_new
            end += np.uint64(is_new)
        start, offsets[after] = stop, end


@kernel
def _renumber(contents: Ragged, numbers: Codes, kept: Ragged) -> None:
    (starts, codes), (offsets, entries), end = contents, kept, ZERO
    for row in range(len(starts) - 1):
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            number = numbers[np.uint32(codes[at])]
            entries[end] = 2 * number
            end += np.uint64(number >= 0)
        offsets[row + 1] = end
