"""Sets of items, level by level. The sets of one length are the sorted rows of a matrix."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from incomplete.associations.counting import batches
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


def locate(known: Codes, itemsets: Codes, parts: Ints) -> Ints:
    """Parts x itemsets: where the items at those places are in the sorted `known`, or -1."""
    found = np.empty((len(parts), len(itemsets)), np.int64)
    for part, positions in zip(parts, found, strict=True):
        for some in batches(len(itemsets), 1, _AT_ONCE):
            _locate(known, itemsets[some], part, positions[some])
    return found


def locate_subsets(shorter: Codes, itemsets: Codes) -> Ints:
    """Items x itemsets: where the itemset without that item is in `shorter`."""
    return locate(shorter, itemsets, all_but_one(itemsets.shape[1]))


def all_but_one(length: int) -> Ints:
    """For each place in a set, the other places."""
    return np.array([np.delete(np.arange(length), at) for at in range(length)])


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

    def candidates(self) -> Iterator[Codes]:
        """Those of the longer sets whose subsets are all among the itemsets."""
        parts = all_but_one(self._itemsets.shape[1] + 1)[:-2]  # the last two were joined
        for joined in self:
            for part in parts:
                joined = joined[locate(self._itemsets, joined, part[None])[0] >= 0]
            yield joined


@kernel
def _locate(known: Codes, itemsets: Codes, part: Ints, positions: Ints) -> None:
    """Start just after the last find, where the next usually is. Gallop, and then bisect."""
    last = 0
    for row in range(len(itemsets)):
        positions[row] = -1
        low, high, stride = 0, len(known), 1
        probe = min(last + 1, high - 1)
        while low < high:
            difference = 0
            for at in range(len(part)):
                difference = known[probe, at] - itemsets[row, part[at]]
                if difference:
                    break
            if not difference:
                positions[row] = probe
                break
            middle_after, middle_before = (probe + 1 + high) >> 1, (low + probe) >> 1
            if difference < 0:
                low, probe = probe + 1, min(probe + stride, middle_after)
            else:
                high, probe = probe, max(probe - stride, middle_before)
            stride = min(4 * stride, len(known))
        last = probe
