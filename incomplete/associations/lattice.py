"""Sets of items, level by level. The sets of one length are the sorted rows of a matrix."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Codes, Floats, Ints, Ragged, kernel

_AT_ONCE = 2**19


class Level(NamedTuple):
    """Itemsets of one length, each with rising items, and what was counted for each."""

    itemsets: Codes
    tallies: Floats


def singles(n_items: int) -> Codes:
    return np.arange(n_items, dtype=np.int32).reshape(-1, 1)


def as_ragged(matrices: list[Codes]) -> Ragged:
    """The rows of some matrices, one after another."""
    lengths = np.repeat([each.shape[1] for each in matrices], [len(each) for each in matrices] or 0)
    items = np.concatenate([np.empty(0, np.int32), *(each.ravel() for each in matrices)])
    return Ragged.from_lengths(lengths.astype(np.int64), items)


def locate(known: Codes, wanted: Codes) -> Ints:
    """The position of each row of `wanted` among the sorted rows of `known`, or -1."""
    positions = np.empty(len(wanted), np.int64)
    for start in range(0, len(wanted), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        _locate(known, np.ascontiguousarray(wanted[some]), positions[some])
    return positions


def locate_subsets(shorter: Codes, itemsets: Codes) -> Ints:
    """Items x itemsets: where the itemset without that item is in `shorter`."""
    return np.array(
        [locate(shorter, np.delete(itemsets, at, axis=1)) for at in range(itemsets.shape[1])]
    )


def each_up_to(sizes: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Every pair (i, j) with j < sizes[i], in batches, of which there is always one."""
    ends = np.cumsum(sizes)
    starts, total = ends - sizes, int(sizes.sum())
    for first in range(0, max(1, total), _AT_ONCE):
        stop = min(first + _AT_ONCE, total)
        some = np.arange(np.searchsorted(ends, first, side="right"), np.searchsorted(starts, stop))
        owners = np.repeat(some, ends[some].clip(max=stop) - starts[some].clip(min=first))
        yield owners, np.arange(first, stop) - starts[owners]


class Joins:
    """The pairs of itemsets that differ only in their last items, which are of different columns.

    `columns` gives each item's column. Each pair makes a set one item longer.
    """

    def __init__(self, itemsets: Codes, columns: Codes) -> None:
        self._itemsets, self._columns = itemsets, columns[itemsets[:, -1]]
        changes = np.flatnonzero((itemsets[1:, :-1] != itemsets[:-1, :-1]).any(axis=1)) + 1
        ends = np.append(changes, len(itemsets))
        self._partners = np.repeat(ends, np.diff(ends, prepend=0)) - np.arange(len(itemsets)) - 1
        self.most = int(self._partners.sum())

    def __iter__(self) -> Iterator[Codes]:
        """The longer sets, in sorted batches."""
        for left, step in each_up_to(self._partners):
            right = left + 1 + step
            apart = self._columns[left] != self._columns[right]
            yield np.hstack([self._itemsets[left[apart]], self._itemsets[right[apart], -1:]])


@kernel
def _locate(known: Codes, wanted: Codes, positions: Ints) -> None:
    length = known.shape[1]
    for row in range(len(wanted)):
        positions[row] = -1
        low, high = 0, len(known)
        while low < high:
            middle, at = (low + high) >> 1, 0
            while at < length and known[middle, at] == wanted[row, at]:
                at += 1
            if at == length:
                positions[row] = middle
                break
            if known[middle, at] < wanted[row, at]:
                low = middle + 1
            else:
                high = middle
